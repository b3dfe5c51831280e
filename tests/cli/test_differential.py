import csv
import json

import pandas as pd
import polars as pl
import pytest

from wetread import InputError
from wetread.workflows.differential.rank import differential

CASES = """Teaching file export
ID;Name;Age;Sex;T1;FLAIR;Globus pallidus;Thalamus;Bilateral;Symmetric;Diagnosis
007;TEST^PATIENT;55 y;M;Increased;normal;Y;N;yes;yes;manganese_deposition

008;TEST^PATIENT;;;;;;;;;normal
009;TEST^PATIENT;40;F;;bright;no;yes;no;yes;wernicke
"""


@pytest.fixture
def cases(tmp_path):
    (tmp_path / "cases.csv").write_text(CASES)
    return tmp_path / "cases.csv"


def test_a_table_of_cases(run_wetread, cases, tmp_path):
    done = run_wetread("differential", cases, "-o", tmp_path / "ranked.csv")
    assert done.returncode == 0 and "no column for immunocompromised" in done.stderr
    written = (tmp_path / "ranked.csv").read_text()
    first, empty, contradictory = csv.DictReader(written.splitlines())
    assert (first["id"], first["diagnosis_1"]) == ("007", "manganese_deposition")
    assert empty["status"] == "too little is known to rank"
    assert contradictory["status"] == "symmetric but not bilateral"
    assert "wernicke" in contradictory["time_critical"].split() and "PATIENT" not in written

    same = {"age": 55, "sex": "M", "t1": "increased", "flair": "normal", "pallidum": True}
    same |= {"thalamus": False, "bilateral": True, "symmetric": True}
    fifth = differential(**same).ranking[4]
    assert first["diagnosis_5"] == fifth.diagnosis
    assert float(first["probability_5"]) == pytest.approx(fifth.probability, abs=1e-6)
    assert next(differential(pl.DataFrame([same])).rows())[5] == fifth.diagnosis


def test_one_case_as_options(run_wetread, tmp_path):
    options = "--t1 increased --flair normal --pallidum yes --symmetric yes --prior prevalence"
    done = run_wetread("differential", *options.split(), "-o", tmp_path / "case.json")
    assert done.stdout.startswith("1. Manganese deposition")
    result = json.loads((tmp_path / "case.json").read_text())
    assert (result["features"]["enhancement"], result["table"]["prior"]) == (None, "prevalence")


def test_export_train_and_evaluate(run_wetread, cases, tmp_path):
    table, tuned = tmp_path / "table.csv", tmp_path / "tuned.csv"
    assert run_wetread("table", "-o", table).returncode == 0
    trained = run_wetread("train", "differential", cases, "--table", table, "-o", tuned)
    assert "Tuned 3 diagnoses on 3 cases" in trained.stdout
    assert "3 cases" in run_wetread("evaluate", "differential", cases, "--table", tuned).stdout


def test_bad_input_exits_with_one_message_and_writes_nothing(run_wetread, cases, tmp_path):
    assert "is also an input" in run_wetread("differential", cases, "-o", cases).stderr
    assert "either a table" in run_wetread("differential", cases, "--age", "5").stderr
    cases.write_text(CASES.replace("bright", "patchy"))
    done = run_wetread("differential", cases, "-o", tmp_path / "ranked.csv")
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert "row 6, column flair: flair must be normal or increased or decreased" in done.stderr
    assert not (tmp_path / "ranked.csv").exists()


def test_a_text_is_shown_with_the_words_that_gave_each_feature(run_wetread):
    text = "An enhancing extra-axial mass with a dural tail. No \x1b[2J calcification."
    done = run_wetread("differential", "--text", text, "--feature", "hyperostosis=yes")
    assert done.stdout.startswith("1. Meningioma") and "\x1b" not in done.stdout
    assert ["dural_tail=yes", "dural", "tail"] in map(str.split, done.stdout.splitlines())


TEXTS = ["An enhancing extra-axial mass with a dural tail.", None]


@pytest.mark.parametrize(
    "given",
    [
        TEXTS,
        pd.Series(TEXTS),
        pl.Series(TEXTS),
        pl.LazyFrame({"text": TEXTS}),
        pd.DataFrame({"id": [1.0, 2.0], "text": TEXTS}),
    ],
)
def test_texts_in_memory_with_a_missing_one(given):
    ranked = differential(given)
    assert ranked.ids == ("1", "2") and next(ranked.rows())[1] == "meningioma"
    assert ranked.statuses == ("ok", "too little is known to rank")


def test_what_is_no_table_is_refused_without_quoting_it():
    with pytest.raises(InputError, match=r"^That is a text, and no file"):
        differential("Zyxwvut has a mass. " * 20)
    with pytest.raises(InputError, match="or as a data frame"):
        differential(pd.Series({"age": 50, "thalamus": "yes"}))


def test_words_in_another_column_are_not_passed_over_in_silence():
    ranked = differential([{"text": "Fever.", "Findings": "A mass."}])
    assert "no words were read from findings" in ranked.warnings[0]


def test_history_and_findings_are_read_where_nothing_else_describes_the_images():
    case = {"age": 60, "History": "Headache", "Findings": TEXTS[0]}
    ranked = differential([case])
    assert next(ranked.rows())[1] == "meningioma" and not ranked.warnings
    assert "no words were read" in str(differential([case | {"t1": "normal"}]).warnings)
