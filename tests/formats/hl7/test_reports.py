"""The rules of HL7 v2, and the ways in which senders bend them."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st
from split_reports import obx, segment

from wetread.core.reports import Finding, Labels, Priority, Report, State
from wetread.formats.hl7 import labels as labels_hl7
from wetread.formats.hl7.reports import parse_message, read_hl7
from wetread.formats.hl7.segments import messages
from wetread.workflows.reports.labeler import load_labeler

MSH = "MSH|^~\\&|RIS||||20240301120000||ORU^R01|77|P|2.5"


def parsed(*segments, status="F", header=MSH):
    (report,) = parse_message("\r".join([header, segment("OBR", f3="A1", f25=status), *segments]))
    return report


HTML = base64.b64encode(b"<style>p {}</style><p>Acute SDH</p>").decode()


@pytest.mark.parametrize(
    "segments",
    [
        [obx("Acute\nSDH")],
        ["OBX|1|TX|||Acute", "SDH", "||||||F"],
        [obx("Acute|SDH")],
        [obx("Acute\x0bSDH")],
        ["OBX|1|TX|||Acute S", "ADD|D", "ADD|H||||||F"],
        [obx(r"\C2842\Acute \Zbold\SDH")],
        [obx(f"^TEXT^HTML^Base64^{HTML}", kind="ED")],
        [obx("r/o stroke", "O"), obx("Acute SDH")],
        [obx("Acute SDH"), obx("Wrong", "W"), "NTE|1||About the wrong one"],
        [obx("Acute SDH"), "PID|2||P2", "NTE|1||About another patient"],
    ],
)
def test_the_text_is_whole_and_holds_nothing_else(segments):
    assert parsed(*segments).text.split() == ["Acute", "SDH"]


def test_the_name_of_a_result_gives_its_section():
    report = parsed(
        obx("Known glioblastoma.", code="H^HISTORY^L"),
        obx("No fracture.", code="R^REPORT^L"),
        obx("1^Subdural hematoma^L~2^Hydrocephalus^L", kind="CWE", code="I^Findings^L"),
        obx("70450^CT stroke protocol^C4", kind="CE", code="P^PROCEDURE^L"),
    )
    found = load_labeler().label([report.text])[0].findings
    assert {key for key in found if found[key].state != "absent"} == {"hemorrhage", "hydrocephalus"}


@pytest.mark.parametrize(
    ("order", "results", "stage"),
    [
        ("A", "FI", "preliminary"),
        ("A", "FF", "addendum"),
        ("I", "F", "preliminary"),
        ("", "FX", "final"),
        ("", "CF", "corrected"),
        ("", "SF", "preliminary"),
    ],
)
def test_stages(order, results, stage):
    assert parsed(*(obx("Normal.", code) for code in results), status=order).stage == stage


@pytest.mark.parametrize(
    ("event", "completion", "availability", "stage"),
    [
        ("T02", "AU", "AV", "final"),
        ("T02", "PA", "AV", "preliminary"),
        ("T06", "AU", "AV", "addendum"),
        ("T10", "LA", "AV", "corrected"),
        ("T04", "AU", "CA", "cancelled"),
    ],
)
def test_documents(event, completion, availability, stage):
    document = segment("TXA", f15="A7", f17=completion, f19=availability)
    header = MSH.replace("ORU^R01", f"MDM^{event}")
    (report,) = parse_message("\r".join([header, document, obx("Normal.")]))
    assert (report.accession, report.stage) == ("A7", stage)


def test_the_start_of_a_report_does_not_pass_for_all_of_it():
    assert parsed(obx("No fracture."), "DSC|W4").status == "continued in another message"


def test_other_encoding_characters():
    (report,) = parse_message("MSH*$%!*******ORU$R01\rOBX*1*TX***a%b!F!!S!!T!!E!")
    assert report.text == "a\nb*$&!"


def test_a_log_of_files_joined_end_to_end(tmp_path):
    one = "\n".join([MSH, obx("Normal."), ""])
    (tmp_path / "a.hl7").write_text(f"Channel started\n{one}\ufeff{one}", "utf-8")
    assert [report.text for report in read_hl7(tmp_path / "a.hl7")] == ["Normal."] * 2


@given(st.text(min_size=1).filter(lambda text: text != '""'))
def test_any_text_stays_in_its_field(text):
    labels = Labels("ok", {text: Finding(State.ABSENT, 0)}, Priority.NORMAL, text)
    (message,) = messages(labels_hl7.message(Report(text, ""), labels, "2024").split("\r"))
    _, request, _, _, _, reason, finding, _ = message.segments
    assert message.text(request[18]) == message.text(reason[5]) == text
    assert message.text(finding[3].split("^")[0]) == text


def test_a_code_does_not_stand_in_for_an_unread_report():
    document = obx("^AP^PDF^Base64^AAAA", kind="ED")
    code = obx("A^Abnormal", kind="CE", code="^Critical finding")
    assert parsed(document, code).status == "attachment is not text"


@pytest.mark.parametrize(("sent", "uid"), [("1.2.3^RIS", "1.2.3"), ("PERFORM|1^TEST^DOCTOR", "")])
def test_zds_holds_a_study_uid_or_a_signature(sent, uid):
    assert parsed(obx("Normal."), f"ZDS|{sent}").study_uid == uid
