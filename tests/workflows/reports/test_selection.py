"""Cohorts: conditions, each patient's first, and the patients and dates that they rest on."""

import csv
import json
import os

import pytest
from split_reports import obr, obx, oru
from typer.testing import CliRunner

import wetread
from wetread.cli import app

BLEED, NORMAL = "Acute left subdural hematoma.", "Normal head CT."
BLED = "hemorrhage = 'present'"
HEAD = ["Accession", "MRN", "Exam Date", "Status", "Report"]
EXPORT = [
    ["A1", "007", "25/03/2024 18:00", "final", BLEED],
    ["A2", "007", "25/03/2024 9:05", "final", BLEED],
    ["A3", "007", "01/02/2024", "final", NORMAL],
    ["A4", "008", "02/04/2024", "preliminary", BLEED],
    ["A4", "008", "02/04/2024", "final", NORMAL],
    ["A5", "009", "03/04/2024", "final", ""],
    ["A6", "010", "04/05/2024", "final", BLEED],
]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labelled(rows, head=HEAD, run=wetread.label, **options):
    with open("in.csv", "w", newline="") as file:
        csv.writer(file).writerows([head, *rows])
    return written("in.csv", run, **options)


def written(inputs, run=wetread.label, **options):
    summary = run(inputs, "out.csv", **options)
    with open("out.csv") as file:
        return list(csv.DictReader(file)), summary


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_each_patients_first_match_is_selected_and_the_rest_is_counted_aloud():
    rows, _ = labelled(EXPORT, where=BLED, first_per_patient=True)
    expected = [("A2", "007", "2024-03-25"), ("A6", "010", "2024-05-04")]
    assert cells(rows, "id", "patient", "exam_date") == expected
    line = ["label", "in.csv", "-o", "-", "--where", BLED, "--first-per-patient"]
    said = " ".join(CliRunner().invoke(app, line).stderr.split())
    for part in ("(1 empty)", "not counted again: 1.", "first match: 1.", "Selected 2 of 5"):
        assert part in said


def test_a_range_of_dates_includes_its_last_day():
    rows, _ = labelled(
        EXPORT, patients=True, where="exam_date BETWEEN '2024-03-01' AND '2024-03-25'"
    )
    assert cells(rows, "id") == [("A1",), ("A2",)]


def test_no_patient_or_date_is_written_unasked():
    rows, summary = labelled(EXPORT, where=BLED)
    assert (summary.selected, {"patient", "exam_date"} & set(rows[0])) == (3, set())


def test_a_batch_selects_as_label_does_and_labels_once_for_any_condition(tmp_path):
    options = {"first_per_patient": True, "pseudonymize": "a.key", "workers": 1}
    shards = []
    for where in (BLED, "priority = 'normal'"):
        rows, _ = labelled(EXPORT, run=wetread.batch_label, where=where, **options)
        assert rows == written("in.csv", where=where, **options)[0] != []
        shards += [(s, s.stat().st_mtime_ns) for s in tmp_path.glob("out.csv.shards/*.shard")]
    assert shards[0] == shards[1]
    assert os.name != "posix" or not shards[0][0].parent.stat().st_mode & 0o077
    assert not any(raw in shards[0][0].read_text() for raw in ('"A1"', '"007"', "2024-03-25"))


def test_a_condition_on_an_empty_cell_is_counted():
    rows = [["1", "70", BLEED], ["2", "", BLEED], ["3", "", NORMAL], ["4", "9", BLEED]]
    where = f"{BLED} AND TRY_CAST(age AS FLOAT) > 65 AND priority IN ('critical', 'urgent')"
    rows, summary = labelled(rows, ["id", "age", "text"], keep=["age"], where=where)
    assert cells(rows, "id") == [("1",)]
    assert [warning[-4:] for warning in summary.warnings if "empty cell" in warning] == [": 1."]


@pytest.mark.parametrize(
    "where",
    ["subdural_mm > 7.5", "subdural_mm = 7.6", "subdural_mm >= 76e-1 AND edema_probability < .5"],
)
def test_a_condition_may_hold_decimals(where):
    texts = [f"Acute left subdural hematoma measuring {size} mm." for size in (7.5, 7.6)]
    assert wetread.label(texts, where=where)["id"].to_list() == ["2"]


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("hemorrhage = 'yes'", "never 'yes'"),
        ("priority NOT IN ('normal', 'Routine')", "never 'Routine'"),
        ("hemorrhage_side = 'Left'", "Choose from left, right"),
        ("hemorrhage = present", "single quotes"),
        ("haemorrhage = 'present'", "no column haemorrhage"),
        ("hemorrhage > 3", "cannot compare"),
        ("hemorrhage_probability", "true or false"),
        ("edema_probability > avg(edema_probability)", "each report alone"),
        (f"{BLED}; DROP TABLE labels", "in SQL"),
        ("id IN (SELECT Accession FROM read_csv('in.csv'))", "--where"),
        ("", "in SQL"),
        ("subdural_mm < 2 cm", "in millimetres"),
        ("5 < subdural_mm < 10", "BETWEEN"),
        ("subdural_mm = NULL", "IS NULL"),
        ("follow_up = true", "labels are words"),
        ("priority >= 'urgent'", "by the alphabet"),
        (f"{BLED} midline_shift", "in SQL"),
        ("exam_date BETWEEN '2024-01-01' AND '01/04/2024'", "write each date"),
        ("exam_date > 2024-03-31", "write each date"),
        ("CAST(id AS INT) > 1", "TRY_CAST"),
    ],
)
def test_a_slip_in_the_condition_is_named(where, cause, tmp_path):
    with pytest.raises(wetread.InputError, match=cause) as refusal:
        labelled(EXPORT, where=where, patients=True)
    assert "A1" not in str(refusal.value) and not (tmp_path / "out.csv").exists()


def test_placeholders_are_no_patient_and_no_date():
    people = ["N/A", "N/A", "0", "0", "1.23457E+11", "1.23457E+11", "unknown", "unknown"]
    rows = [[f"A{n + 1}", who, "2024-01-01", "", BLEED] for n, who in enumerate(people)]
    rows += [["B1", "7", "1900-01-01", "", BLEED], ["B2", "7", "2024-01-01", "", BLEED]]
    rows, summary = labelled(rows, first_per_patient=True)
    assert cells(rows, "patient") == [("",)] * 8 + [("7",)] and rows[-1]["id"] == "B2"
    assert "each kept as a first: 8." in str(summary.warnings)
    assert "is not sure: 1." in str(summary.warnings)


def test_dates_that_the_column_does_not_settle_are_refused():
    rows = [["A1", "7", "01/02/2024", "", BLEED]]
    with pytest.raises(wetread.InputError, match=r"'Exam Date'.*day or the month.*--date-order"):
        labelled(rows, patients=True)
    assert labelled(rows)[0][0]["status"] == "ok"
    assert labelled(rows, date_order="day-first")[0][0]["exam_date"] == "2024-02-01"
    assert labelled(rows, date_order="month-first")[0][0]["exam_date"] == "2024-01-02"
    rows += [["A2", "7", "13/02/2024", "", BLEED], ["A3", "7", "02/13/2024", "", BLEED]]
    with pytest.raises(wetread.InputError, match="day first and dates with the month first"):
        labelled(rows, patients=True)


def test_columns_are_found_by_name_or_asked_for():
    head = ["id", "Patient", "MRN", "StudyDate", "StudyTime", "text"]
    rows = [
        ["1", "Doe", "7", "20240301", "140000", BLEED],
        ["2", "Doe", "7", "20240301", "93000", BLEED],
    ]
    assert cells(labelled(rows, head, first_per_patient=True)[0], "id", "patient") == [("2", "7")]
    head[1:4] = "who", "number", "when"
    with pytest.raises(wetread.InputError, match="--patient-column"):
        labelled(rows, head, first_per_patient=True)
    with pytest.raises(wetread.InputError, match="--date-column"):
        labelled(rows, head, first_per_patient=True, patient_column="number")
    rows, _ = labelled(rows, head, patient_column="number", date_column="when")
    assert cells(rows, "patient", "exam_date") == [("7", "2024-03-01")] * 2


def test_one_patient_and_local_day_in_hl7_fhir_and_dicom(tmp_path):
    import pydicom

    message = oru(obr(f7="202403012330-0500"), obx(BLEED), patient="55^^^^SS~007^^^H^MR")
    (tmp_path / "a.hl7").write_text(message, newline="")

    def resource(*identifiers):
        return {
            "resourceType": "DiagnosticReport",
            "contained": [{"resourceType": "Patient", "id": "p1", "identifier": identifiers}],
            "subject": {"reference": "#p1"},
            "effectiveDateTime": "2024-03-01T23:30:00-05:00",
            "conclusion": BLEED,
        }

    number = {"type": {"coding": [{"code": "MR"}]}, "value": "007"}
    (tmp_path / "b.json").write_text(json.dumps([resource({"value": "55"}, number), resource()]))
    data, item = pydicom.Dataset(), pydicom.Dataset()
    item.ValueType, item.TextValue = "TEXT", BLEED
    data.PatientID, data.StudyDate, data.ContentSequence = "007", "20240301", [item]
    data.save_as(tmp_path / "c.dcm", implicit_vr=True)
    rows, _ = written(["a.hl7", "b.json", "c.dcm"], patients=True)
    assert [row["patient"] for row in rows] == ["007", "007", "", "007"]
    assert {row["exam_date"] for row in rows} == {"2024-03-01"}


@pytest.mark.parametrize(
    "later",
    [
        oru(obr(status="C"), obx("^application^pdf^Base64^JVBERi0xLjQK", kind="ED"), id="2"),
        oru(obr(status="C"), obx(r"{\E\rtf1 Acute subdural hema"), id="2"),
        oru(obr(status="C"), obx("Krwiak podtwardowkowy po stronie lewej oraz obrzek."), id="2"),
        oru(obr(), obx("Acute"), "DSC|W1", id="2"),
    ],
)
def test_an_unread_later_version_leaves_no_normal_standing(later, tmp_path):
    (tmp_path / "a.hl7").write_text(oru(obr(), obx(NORMAL)) + later, newline="")
    assert ("ok", "normal") not in cells(written("a.hl7")[0], "status", "priority")


def test_but_a_bleed_stands_and_so_does_a_report_after_an_unread_draft(tmp_path):
    def pdf(status):
        return oru(obr(status=status), obx("^application^pdf^Base64^JVBERi0xLjQK", kind="ED"))

    (tmp_path / "a.hl7").write_text(oru(obr(), obx(BLEED)) + pdf("C"), newline="")
    first, _ = written("a.hl7")[0]
    assert (first["status"], first["priority"]) == ("ok", "critical")
    assert first["priority_reason"].endswith("a later version could not be read")
    (tmp_path / "a.hl7").write_text(oru(obr(), obx(NORMAL)) + pdf("P"), newline="")
    assert written("a.hl7")[0][0]["priority"] == "normal"
