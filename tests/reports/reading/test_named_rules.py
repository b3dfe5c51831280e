"""Each rule of the reader reads its example rightly, and is needed to."""

import doctest

import pytest

from wetread.reports import labeler
from wetread.reports.layout.lexicon import rules
from wetread.reports.layout.named_rules import watching

LABELER = labeler.Labeler()
EXAMPLES = {name: pair for group in rules("examples").values() for name, pair in group.items()}


def reading(text):
    """In the notation of examples.toml."""
    (labels,) = LABELER.label(text)
    if labels.status != "ok":
        return labels.status
    marks = {"present": "", "uncertain": "?"}
    raised = [marks[f.state] + key for key, f in labels.findings.items() if f.state in marks]
    return " ".join([*raised, f"!{labels.priority}"])


def details(text):
    """With what the rules alone make of it, since the network may cover for a missing rule."""
    read = LABELER.read([text])[0]
    mentions = read.mentions
    seen = mentions.concept, mentions.assertion, mentions.course, mentions.marked, mentions.doubt
    return reading(text), [each.tolist() for each in (*seen, read.incomplete, read.unexplained)]


@pytest.mark.parametrize("name", EXAMPLES)
def test_rule(name):
    text, expected = EXAMPLES[name]
    usual = details(text)
    assert usual[0] == expected
    with watching(without=name):
        assert details(text) != usual


def test_every_rule_has_an_example():
    with watching() as seen:
        LABELER.label([text for text, _ in EXAMPLES.values()])
    assert {*seen, *(rewrite["name"] for rewrite in rules("terms")["rewrites"])} == set(EXAMPLES)


def test_explanations():
    text = (
        "HISTORY: Bleed?\nFINDINGS: No fracture. Scalp hematoma. Old infarct. Edema.\n"
        "Subdural hematoma, not seen yesterday."
    )
    lines = list(map(str, LABELER.explain(text)[0]))
    assert any(line.startswith('"Old infarct.": infarct, asserted, old [network') for line in lines)
    assert [line for line in lines if "[network" not in line] == [
        '"Bleed": skipped [history or method]',
        '"fracture": fracture, denied [denial ahead]',
        '"hematoma": other, asserted [site in front]',
        '"infarct": infarct, asserted, old [called old]',
        '"Edema": edema, asserted [plain statement]',
        '"hematoma": subdural_blood, asserted, new [not seen earlier; site in front; called new]',
    ]


def test_the_labelers_documented_examples():
    failed, tried = doctest.testmod(labeler)
    assert (failed, tried > 0) == (0, True)
