import csv
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetread.core.reports import FINDINGS, LONGEST_REPORT
from wetread.metrics.binary import Predictions, mean, micro_f1
from wetread.reports.labeler import Labeler
from wetread.reports.layout.lexicon import Lexicon
from wetread.reports.layout.words import spans, starts
from wetread.reports.states import PRESENT

LINES = Path(__file__).with_name("cases.txt").read_text("utf-8").splitlines()
CASES = [line.replace("\\n", "\n").rsplit(" |", 1) for line in LINES if line[0] != "#"]
TEXTS = [text.lstrip("~") for text, _ in CASES]
MISREAD = pytest.mark.xfail(reason="a known error of the shipped networks", strict=True)
REPORT = (
    "INDICATION: Fall, known meningioma, rule out fracture. FINDINGS: There is no evidence of "
    "acute intracranial hemorrhage, large territorial infarct, midline shift or hydrocephalus. "
    "A left parietal scalp hematoma is present. Patchy low attenuation of periventricular white "
    "matter is seen. The previously described pneumocephalus has resolved. IMPRESSION: Atrophy."
)


@pytest.fixture(scope="module")
def labeler():
    return Labeler()


@pytest.fixture(scope="module")
def labels_of(labeler):
    """The hard texts, labelled in one batch."""
    return dict(zip(TEXTS, labeler.label(TEXTS), strict=True))


def raised(labels):
    marks = {"present": "", "uncertain": "?"}
    return {marks[f.state] + key for key, f in labels.findings.items() if f.state in marks}


@pytest.mark.parametrize(
    ("text", "expected"),
    [pytest.param(*case, marks=MISREAD if case[0][0] == "~" else ()) for case in CASES],
    ids=[text[:50] for text in TEXTS],
)
def test_hard_text(labels_of, text, expected):
    findings, _, priorities = expected.partition("!")
    labels = labels_of[text.lstrip("~")]
    assert labels.status == "ok"
    assert raised(labels) == set(findings.split())
    assert not priorities or labels.priority in priorities.split("/")


def test_a_text_is_labelled_alike_alone_and_among_others(labeler, labels_of):
    for text in TEXTS[::5]:
        (alone,), together = labeler.label([text]), labels_of[text]
        assert (raised(alone), alone.priority) == (raised(together), together.priority), text


@pytest.mark.parametrize("width", [36, 45, 60, 72, 80])
@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_wrapping_and_capitals_change_nothing(labeler, width, case, line_end):
    text = line_end.join(textwrap.wrap(case(REPORT), width))
    assert raised(labeler.label([text])[0]) == {"white_matter", "volume_loss"}


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", "empty"),
        (" \n\t.", "empty"),
        ("Keine Blutung, kein Infarkt.", "not English"),
        ("No se observan signos de sangrado. Sistema ventricular normal.", "not English"),
        ("Hématome sous-dural aigu gauche.", "not English"),
        ("Острая субдуральная гематома", "not English"),
        ("左侧硬膜下血肿 CT", "not English"),
        ("See PACS", "not a report"),
        ("N/A", "not a report"),
        ("INDICATION: Fall, rule out bleed.\nFINDINGS:", "no findings section"),
        ("Normal. " * (LONGEST_REPORT // 7), "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_report_is_never_normal(labeler, text, status):
    (labels,) = labeler.label([text])
    assert (labels.status, labels.priority, labels.findings) == (status, None, {})


def test_evidence_is_the_deciding_sentence(labeler):
    text = "FINDINGS: No fracture.\r\n- A 2.5 cm left\r\nfrontal hematoma. Sinuses clear"
    findings = labeler.label([text])[0].findings
    assert text[slice(*findings["hemorrhage"].evidence)] == "A 2.5 cm left\r\nfrontal hematoma."
    assert text[slice(*findings["fracture"].evidence)] == "No fracture."
    assert findings["tumor"].evidence is None


PIECES = [
    *"\n\r.,:;-?()/*#\x01\x02\x1c\xa0é²İ",
    "no",
    "bleed",
    "SDH",
    "ADDENDUM",
    "History",
    "5",
    " ",
]
ANY_TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)


@given(st.lists(ANY_TEXT, min_size=1, max_size=5))
def test_any_text_gets_a_result_with_evidence_inside_it(labeler, texts):
    for text, labels in zip(texts, labeler.label(texts), strict=True):
        for finding in labels.findings.values():
            assert 0 < finding.probability < 1
            assert finding.state == "absent" or text[slice(*finding.evidence)].strip()


LEXICON = Lexicon()


@given(ANY_TEXT)
def test_each_word_has_its_place_in_the_text(text):
    assert len(spans(text)) == len(LEXICON.vocabulary.encode([text])) - 2
    expected = [start for start, _ in spans(text)] + [len(text)]
    assert starts(text, range(len(expected))) == expected


def test_targets_on_real_reports(labeler, real_data):
    with (real_data / "reports.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    batch = labeler.label_batch([row["text"] for row in rows])
    assert set(batch.statuses) == {"ok"}
    whole = np.array([row["kind"] == "ct_report" for row in rows])
    every, of_whole = [], []
    for at, key in enumerate(FINDINGS):
        truth = np.array([row[key] for row in rows])
        said = Predictions(
            truth == "present", batch.states[:, at] == PRESENT, batch.probabilities[:, at]
        )
        scored = np.isin(truth, ["present", "absent"])
        every.append(said.where(scored).scores())
        of_whole.append(said.where(scored & whole).scores())
    assert mean([scores.f1 for scores in every]) >= 0.92
    assert mean([scores.auroc for scores in every]) >= 0.98
    assert micro_f1(of_whole) >= 0.95


def test_the_guides_example():
    guide = (Path(__file__).parents[2] / "docs" / "reports.md").read_text("utf-8")
    exec(guide.split("```python")[1].split("```")[0], {})
