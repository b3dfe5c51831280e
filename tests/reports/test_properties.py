"""What must hold of the section, clause, phrase and date parsers, whatever the words."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wetread.core.reports import FINDINGS, LONGEST_REPORT, Report
from wetread.reports.labeler import Labeler
from wetread.reports.opinion import Opinion
from wetread.reports.search import CaseSearch
from wetread.reports.states import ABSENT, PRESENT
from wetread.reports.training.local import with_own_findings
from wetread.reports.versions.settling import resolve

LINES = Path(__file__).with_name("cases.txt").read_text("utf-8").splitlines()
WORDS = sorted({word for line in LINES for word in line.split(" |")[0].split()} - {"#"})
SIGNS = ["\n", "\r\n", "\n-", ":", ".", ",", "(", "?", "\nFINDINGS:", "History:", "\nADDENDUM:"]
SALAD = st.lists(st.sampled_from(WORDS) | st.sampled_from(SIGNS), max_size=40).map(" ".join)
CLAUSE_WORDS = """no not without possible likely versus or and but with , ; the is was seen resolved
old new small left scalp brain hematoma infarct edema mass fracture shift after for of in"""
CLAUSE = st.lists(st.sampled_from(CLAUSE_WORDS.split()), min_size=1, max_size=15).map(" ".join)


@pytest.fixture(scope="module")
def labeler():
    return Labeler()


@pytest.fixture(scope="module")
def search():
    return CaseSearch(uncertain=True)


@given(st.lists(SALAD, min_size=2, max_size=3))
def test_no_text_bears_on_its_neighbours(labeler, search, texts):
    assert labeler.label(texts) == [labeler.label([text])[0] for text in texts]
    assert search.search(texts, True) == [search.search([text], True)[0] for text in texts]


@given(CLAUSE)
def test_a_history_raises_no_finding(labeler, clause):
    batch = labeler.label_batch([f"HISTORY: {clause}.\nFINDINGS: Normal study."])
    assert (batch.states == ABSENT).all()
    assert batch.rules[0].priority == "normal"


@given(CLAUSE, CLAUSE)
def test_no_denial_or_hedge_leaves_its_sentence(labeler, one, other):
    text = f"FINDINGS: {one.capitalize()}. There is pneumocephalus. {other.capitalize()}."
    finding = labeler.label([text])[0].findings["pneumocephalus"]
    assert finding.state == "present"
    assert text[slice(*finding.evidence)] == "There is pneumocephalus."


@settings(max_examples=12)  # each one compiles the rules anew
@given(st.text("abs1éßİ-*?|/.',_ ", max_size=12))
@example("post-traumatic")
@example("Rathke's cleft")
@example("1.5 T CT/MR")
@example("1 2 3 4 5 6 7 8 9 10 11 12")
def test_an_own_phrase_finds_itself(phrase):
    phrase = f"zyx {phrase} xyz"
    texts = [f"There is {phrase}.", f"There is no {phrase}."]
    nothing = np.zeros((2, len(FINDINGS)), np.int8)
    own = with_own_findings(Opinion(FINDINGS, nothing, nothing, None), texts, {"own": [phrase]})
    assert own.states[:, -1].tolist() == [PRESENT, ABSENT]


STAGES = st.sampled_from(["", "preliminary", "final", "corrected", "addendum"])
STAMPS = st.text("0129-/:+. TZpm٣", max_size=26) | st.datetimes().map(str)


@given(st.lists(st.tuples(STAGES, STAMPS), min_size=1, max_size=4))
def test_one_version_of_a_study_stands(versions):
    reports = [Report("1", "SDH", accession="1", stage=s, issued=time) for s, time in versions]
    assert [report.status for report in resolve(lambda: reports)].count("ok") == 1


@pytest.mark.parametrize(
    "unit", ["a", "no ", "lymphoma ", "FINDINGS:\n", "Addendum: SDH. No bleed.\n", "Edema: ", "\r"]
)
def test_the_longest_report_of_one_repeated_piece(labeler, search, unit):
    text = ("Hydrocephalus. " + unit * (LONGEST_REPORT // len(unit)))[:LONGEST_REPORT]
    assert labeler.label([text])[0].findings["hydrocephalus"].state == "present"
    assert search.search([text], evidence=True)[0].status == "ok"
