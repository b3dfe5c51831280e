import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import Dataset
from pydicom.uid import BasicTextSRStorage, ExplicitVRLittleEndian

from wetread.core.errors import InputError
from wetread.formats.fhir.reports import parse_resource
from wetread.formats.hl7.reports import parse_message
from wetread.formats.reports.columns import Columns
from wetread.formats.reports.files import sources
from wetread.reports.versions.settling import resolve
from wetread.workflows.reports.labeler import load_labeler


def read(path, **columns):
    return [report for source in sources([path], Columns(**columns)) for report in source.reports()]


def message(*lines, accession="0042", status="F"):
    order = ["OBR", "1", "", "FILLER", *[""] * 22]
    order[7], order[18], order[25] = "20240301", accession, status
    return [
        "MSH|^~\\&|RIS||||20240301120000||ORU^R01|77|P|2.5",
        "PID|1||P1||TEST^PATIENT||19600302",
        "|".join(order),
        *(f"OBX|{at}|TX|&GDT||{line}||||||F" for at, line in enumerate(lines)),
    ]


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n"])
@pytest.mark.parametrize(
    "frame", ["{0}{1}", "\x0b{0}\x1c\r\x0b{1}\x1c\r", "FHS|^~\\&\rBHS|^~\\&\r{0}{1}BTS|2\rFTS|1"]
)
def test_hl7_files(tmp_path, end, frame):
    one = end.join([*message("No acute", "bleed."), "ZDS|1.2.3^RIS", ""])
    two = end.join(message("Normal.", accession="", status="Preliminary"))
    (tmp_path / "a.txt").write_bytes(frame.format(one, two + end).encode())
    first, second = read(tmp_path / "a.txt")
    assert (first.id, first.text, first.study_uid) == ("0042", "No acute\nbleed.", "1.2.3")
    assert (first.age, first.stage, second.id, second.stage) == (
        63,
        "final",
        "FILLER",
        "preliminary",
    )


def test_hl7_escapes():
    (report,) = parse_message("\r".join(message(r"a~b\.br\c\X0D0A\d \T\ e\F\ 3\4 \E\ \H\x\N\ 2^3")))
    assert report.text == "a\nb\nc\r\nd & e| 3\\4 \\ x 2^3"


def test_hl7_without_a_readable_result():
    assert parse_message("MSH|^~\\&|||||||ADT^A01|9")[0].status == "not a result message"
    pdf = "\r".join([*message(), "OBX|1|ED|||^AP^PDF^Base64^JVBERg=="])
    assert parse_message(pdf)[0].status == "attachment is not text"


@given(st.lists(st.sampled_from([*"|^~\\&\r\nXF0", "OBX|", "OBR|", "PID|", "MSH|", "TX", "ED"])))
def test_any_hl7_gives_a_row(pieces):
    assert parse_message("MSH|^~\\&" + "".join(pieces))


RESOURCE = {
    "resourceType": "DiagnosticReport",
    "id": "r1",
    "status": "amended",
    "identifier": [{"type": {"coding": [{"code": "ACSN"}]}, "value": "007"}],
    "imagingStudy": [{"identifier": {"system": "urn:dicom:uid", "value": "urn:oid:1.2.3"}}],
    "presentedForm": [
        {"contentType": "text/html", "data": base64.b64encode(b"<p>Left <b>SDH</b></p>").decode()}
    ],
    "conclusion": "Bleed.",
}
BUNDLE = {
    "resourceType": "Bundle",
    "entry": [{"resource": {"resourceType": "Patient"}}, {"resource": RESOURCE}],
}


@pytest.mark.parametrize(
    "text", [json.dumps(RESOURCE, indent=1), json.dumps(BUNDLE), json.dumps(RESOURCE) + "\n\n"]
)
def test_fhir_files(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    (report,) = read(tmp_path / "a.json")
    assert (report.id, report.accession, report.study_uid) == ("r1", "007", "1.2.3")
    assert (report.text.split(), report.stage) == (
        ["Left", "SDH", "IMPRESSION:", "Bleed."],
        "corrected",
    )


def test_a_broken_fhir_line_is_a_row(tmp_path):
    (tmp_path / "a.ndjson").write_text(f'{json.dumps(RESOURCE)}\n{{"resou\n{json.dumps(RESOURCE)}')
    assert [r.status for r in read(tmp_path / "a.ndjson")] == ["ok", "not a FHIR resource", "ok"]


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["value", "data", "div"]), inner)
    ),
    max_leaves=4,
)


@given(st.sampled_from([*list(RESOURCE)[1:], "subject", "result", "text", "issued"]), JSON)
def test_any_field_of_a_report_may_be_wrong(key, value):
    (report,) = parse_resource({**RESOURCE, key: value})
    assert isinstance(report.text, str)


def item(title, kind, relationship="CONTAINS", **values):
    data, name = Dataset(), Dataset()
    name.CodeMeaning = title
    data.update({"ValueType": kind, "RelationshipType": relationship, **values})
    data.ConceptNameCodeSequence = [name]
    return data


def test_a_folder_of_mixed_files(tmp_path):
    data = Dataset()
    data.update(
        {"SOPClassUID": BasicTextSRStorage, "SOPInstanceUID": "1.2", "AccessionNumber": "09"}
    )
    data.ContentSequence = [
        item("Observer", "TEXT", "HAS OBS CONTEXT", TextValue="TEST^READER"),
        item("Findings", "CONTAINER", ContentSequence=[item("Finding", "TEXT", TextValue="SDH.")]),
    ]
    data.ensure_file_meta()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    (tmp_path / "sub").mkdir()
    data.save_as(tmp_path / "sub" / "SR1", enforce_file_format=True)
    (tmp_path / "001.txt").write_text("Œdème, no bleed", "utf-16")
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.4")
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert [(r.id, r.text, r.status) for r in read(tmp_path)] == [
        ("001", "Œdème, no bleed", "ok"),
        ("scan", "", "is not plain text"),
        ("09", "Findings:\nFinding:\nSDH.\n", "ok"),
    ]


def test_export_columns_are_found(tmp_path):
    (tmp_path / "a.txt").write_text("Patient Age\tAccession Number\tReport Text\n045Y\t007\tNormal")
    (report,) = read(tmp_path / "a.txt")
    assert (report.id, report.accession, report.text, report.age) == ("007", "007", "Normal", 45)
    (tmp_path / "b.csv").write_text("Findings,Impression\nNo bleed,Atrophy")
    assert read(tmp_path / "b.csv")[0].text == "No bleed\n\nIMPRESSION: Atrophy"


def test_a_missing_text_column_is_named_without_patient_data(tmp_path):
    (tmp_path / "a.csv").write_text("TEST^PATIENT,Large bleed\n")
    with pytest.raises(InputError, match="--text-column") as error:
        read(tmp_path / "a.csv")
    assert "PATIENT" not in str(error.value)


@pytest.mark.parametrize(
    "date",
    ["1 Mar 2024", "01-MAR-24", "March 1st, 2024", "Fri, 1 March 2024", "Fri Mar 1 2024", "45352"],
)
def test_dates_in_words_or_as_serial_numbers_still_order_versions(tmp_path, date):
    rows = f'Accession,Report Date,text\n7,"{date}",Bleed\n7,2024-02-13,Normal\n'
    (tmp_path / "a.csv").write_text(rows)
    assert [r.status for r in resolve(lambda: read(tmp_path / "a.csv"))] == ["ok", "superseded"]


def test_a_man_of_67_is_no_child(tmp_path):
    (tmp_path / "a.csv").write_text("age,text\n67M,a\n018M,a\n>89,a\n")
    assert [report.age for report in read(tmp_path / "a.csv")] == [None, 1.5, 89]


@pytest.mark.parametrize("data", ["A^l\\XE9\\ger", "Hex^6CE9676572", "Base64^bMOpZ2Vy"])
def test_hl7_attachments_in_each_encoding(data):
    (report,) = parse_message("\r".join([*message(), f"OBX|1|ED|||^TEXT^plain^{data}"]))
    assert report.text == "léger"


def test_hl7_results_sent_for_the_wrong_patient_are_withdrawn():
    text = "\r".join(message("Bleed.", status="C")).replace("||F", "||W").replace("P1", "P1~X9")
    (report,) = parse_message(text)
    assert (report.text, report.stage, report.patient) == ("", "cancelled", "P1")


def test_fhir_members_in_any_order_and_references_in_any_form(tmp_path):
    report = {
        "conclusion": "Bleed.",
        "effectivePeriod": {"start": "2024-03-01T10:00:00Z"},
        "presentedForm": [{"contentType": "application/pdf", "data": "A" * 8000}],
        "resourceType": "DiagnosticReport",
        "result": [{"reference": "Observation/1"}],
        "subject": {"reference": "https://example.org/fhir/Patient/1/_history/2"},
    }
    others = [
        {"resourceType": "Patient", "id": "1", "birthDate": "1960-01-01"},
        {
            "resourceType": "Observation",
            "id": "1",
            "status": "entered-in-error",
            "valueString": "x",
        },
    ]
    bundle = {"entry": [{"resource": r} for r in (report, *others)], "resourceType": "Bundle"}
    (tmp_path / "a.json").write_text(json.dumps(bundle))
    assert [(r.text, r.age) for r in read(tmp_path / "a.json")] == [("Bleed.", 64)]


def test_coded_findings_of_an_unsigned_dicom_report(tmp_path):
    def coded(title, meaning, relationship="CONTAINS", **values):
        code = Dataset()
        code.CodeMeaning = meaning
        return item(title, "CODE", relationship, ConceptCodeSequence=[code], **values)

    data, denial = Dataset(), coded("Presence", "Absent", "HAS PROPERTIES")
    data.update({"CompletionFlag": "COMPLETE", "VerificationFlag": "UNVERIFIED"})
    data.ContentSequence = [
        coded("Finding", "Subdural hematoma"),
        coded("Finding", "Skull fracture", ContentSequence=[denial]),
    ]
    data.save_as(tmp_path / "a.dcm", implicit_vr=True)
    (report,) = read(tmp_path / "a.dcm")
    found = load_labeler().label([report.text])[0].findings
    assert (found["hemorrhage"].state, found["fracture"].state) == ("present", "absent")
    assert report.stage == "preliminary"


@pytest.mark.parametrize(
    "table",
    [
        "ReportText,ImpressionText\nNo fracture.,SDH.",
        "Note,Findings,Impression\nCalled,No fracture.,SDH.",
        'text,Impression\n"No fracture.\n\nIMPRESSION: SDH.",SDH.',
    ],
)
def test_an_impression_in_its_own_column_is_read_once(tmp_path, table):
    (tmp_path / "a.csv").write_bytes(table.encode())
    assert read(tmp_path / "a.csv")[0].text == "No fracture.\n\nIMPRESSION: SDH."


def test_a_table_saved_as_text_in_a_folder_is_not_one_report(tmp_path):
    (tmp_path / "a.txt").write_text("Accession\tReport\n1\tNormal.\n2\tSDH.\n")
    (tmp_path / "b.txt").write_text("Report Text\tNormal.")
    assert [report.id for report in read(tmp_path)] == ["1", "2", "b"]


def test_a_measurement_in_a_dicom_report(tmp_path):
    data, measured, unit = Dataset(), Dataset(), Dataset()
    unit.CodeValue = "mm"
    measured.update({"NumericValue": "6", "MeasurementUnitsCodeSequence": [unit]})
    data.ContentSequence = [item("Midline shift", "NUM", MeasuredValueSequence=[measured])]
    data.save_as(tmp_path / "a.dcm", implicit_vr=True)
    assert read(tmp_path / "a.dcm")[0].text == "Midline shift: 6 mm.\n"


@pytest.mark.parametrize("impression", ["Thin subdural hematoma.", "Left subdural hematoma."])
def test_an_impression_column_does_not_undo_an_addendum(tmp_path, impression):
    text = "IMPRESSION: Thin\nsubdural hematoma.\nADDENDUM: There is no subdural hematoma."
    (tmp_path / "a.csv").write_text(f'text,Impression\n"{text}",{impression}')
    (labels,) = load_labeler().label([read(tmp_path / "a.csv")[0].text])
    assert labels.findings["hemorrhage"].state == "absent"


@pytest.mark.parametrize("row", ["SDH.,abnormal", "Head,SDH."])
def test_either_of_body_and_findings_may_hold_the_report(tmp_path, row):
    (tmp_path / "a.csv").write_text(f"Body,Findings\n{row}")
    assert "SDH." in read(tmp_path / "a.csv")[0].text


def test_a_table_saved_as_text_on_an_old_mac(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"id\ttext\r1\tNormal.\r2\tSDH.\r")
    assert [report.text for report in read(tmp_path / "a.txt")] == ["Normal.", "SDH."]


def test_a_line_of_fields_above_a_report_is_no_header(tmp_path):
    text = "Accession\t12345\tReport\tFinal\nFINDINGS: SDH."
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert [report.text for report in read(tmp_path)] == [text]
