"""Tables of readers, studies and probabilities, as people type them."""

import pytest

import wetread
from wetread.core.errors import InputError
from wetread.diagnoses.table_rows import to_rows
from wetread.formats.tables.writing import write_table
from wetread.workflows.batch.cohort import read_cohort
from wetread.workflows.differential.case_tables import CaseTable
from wetread.workflows.differential.probability_table import load_table
from wetread.workflows.differential.reader_tables import read_readers
from wetread.workflows.mri.reference_features import evaluate_features


def test_a_reader_is_one_reader_however_spelled(tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,reader,group,diagnosis_1\n1,R1,Fellow,normal\n2,r1.,fellow,normal\n"
    )
    cases = CaseTable.read([{"id": "1"}, {"id": "2"}])
    groups = read_readers([tmp_path / "a.csv"], cases, load_table())
    assert {name: [r.reader for r in own] for name, own in groups.items()} == {"Fellow": ["R1"]}


def test_a_cohort_typed_on_windows(tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,path,series\n1,exports\\a,flair = 7; gre=none\n2,~nobody0/\0,"
    )
    member, _ = read_cohort(tmp_path / "a.csv", tmp_path / "out")
    assert (member.path, member.series) == (tmp_path / "exports/a", {"flair": "7", "gre": "none"})


def test_a_column_of_remarks_is_passed_over_but_a_misspelled_one_is_not(tmp_path):
    rows = to_rows(load_table())
    for name in ("Remarks", "time_critcal"):
        cells = ([*row.values(), "ask"] for row in rows)
        write_table(tmp_path / f"{name}.csv", [*rows[0], name], cells)
    assert len(load_table(tmp_path / "Remarks.csv").diagnoses) == len(load_table().diagnoses)
    with pytest.raises(InputError, match="time_critcal: is not understood"):
        load_table(tmp_path / "time_critcal.csv")


def test_no_study_is_scored_twice(tmp_path):
    (tmp_path / "a.csv").write_text("id,flair\n1,normal\n1,normal\n")
    with pytest.raises(InputError, match="row 3: repeats an id"):
        evaluate_features(tmp_path, tmp_path / "a.csv")


def test_a_patient_is_known_by_the_usual_columns_and_remarks_may_repeat(tmp_path):
    (tmp_path / "a.csv").write_text("id,Patient ID,note,note\n1,P,a,b\n2,P,,\n")
    assert CaseTable.read(tmp_path / "a.csv").patients == ["P", "P"]


def test_labels_of_reports_are_not_taken_for_an_image_model(tmp_path):
    (tmp_path / "a.csv").write_text("text\nA tiny bleed cannot be excluded.\n")
    wetread.label(tmp_path / "a.csv", tmp_path / "labels.csv")
    with pytest.raises(InputError, match="--priority-rules"):
        wetread.prioritize(tmp_path / "labels.csv", "-")


def test_a_bad_label_is_found_without_naming_the_patient(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,tumor\n1,,0\nTEST^PATIENT,Normal.,maybe\n")
    with pytest.raises(InputError, match=r"a\.csv, report 2 \(from 1\), column 'tumor'"):
        wetread.train_labeler(tmp_path / "a.csv", tmp_path / "model.npz")


def test_an_output_that_cannot_be_is_refused_before_any_work(tmp_path):
    (tmp_path / "a.csv").write_text("text\nNo bleed.\n")  # reading it would fail for want of labels
    with pytest.raises(InputError, match="is not a folder"):
        wetread.evaluate_labels(tmp_path / "a.csv", tmp_path / "a.csv")
    with pytest.raises(InputError, match="cannot be printed"):
        wetread.train_labeler(tmp_path / "a.csv", "-")
