from pathlib import Path

import pytest

import wetread
from wetread.diagnoses.table import without_stage

LINES = (Path(__file__).parent / "textbook_cases.tsv").read_text(encoding="utf-8").splitlines()
CASES = [line.split("\t") for line in LINES]


def test_every_disease_has_a_case_and_its_words():
    table = wetread.load_table()
    assert {disease for disease, _ in CASES} == set(table.by_disease.keys)
    for each in table.diagnoses:
        assert each.name and each.distinguishing and each.confirmation, each.key
    assert all(feature.help for feature in table.declared.values())


@pytest.mark.parametrize(("disease", "text"), CASES, ids=[disease for disease, _ in CASES])
def test_a_textbook_case_ranks_first(disease, text):
    assessment = wetread.differential(text=text)
    assert (without_stage(assessment.ranking[0].diagnosis), assessment.fit) == (disease, "good")
