import base64
import json

import pytest

from wetread.core.errors import InputError
from wetread.core.reports import LATER_UNREAD
from wetread.formats import json_files
from wetread.formats.fhir.reports import parse_resource, read_fhir
from wetread.formats.reports.columns import Columns
from wetread.formats.tables.reading import read_table
from wetread.workflows.reports.inputs import ReportInputs
from wetread.workflows.reports.label import label


def attachment(text, kind="text/plain"):
    return {"contentType": kind, "data": base64.b64encode(text.encode()).decode()}


def report(**members):
    return {"resourceType": "DiagnosticReport", "id": "r", **members}


def observation(id, name, **value):
    return {"resourceType": "Observation", "id": id, "code": {"text": name}, **value}


DOCUMENT = {"resourceType": "DocumentReference", "content": [{"attachment": attachment("SDH.")}]}


@pytest.mark.parametrize(
    "resources",
    [
        [DOCUMENT],
        [DOCUMENT, report(conclusion="SDH.")],
        [report(conclusionCode=[{"coding": [{"display": "SDH"}]}])],
        [report(presentedForm=[attachment("SDH.")], conclusion=None, result=None, subject=None)],
        [report(presentedForm=[attachment("<title>CT</title>SDH.", "application/xhtml+xml")])],
        [
            report(presentedForm=[{"url": "https://example.org/Binary/1"}] * 2),
            {"resourceType": "Binary", "id": "1", **attachment("SDH.")},
        ],
    ],
)
def test_wherever_the_text_is(resources):
    assert [each.text for each in parse_resource(resources)] == ["SDH."]


@pytest.mark.parametrize(
    ("members", "stage"),
    [
        ({"status": "current", "docStatus": "preliminary"}, "preliminary"),
        ({"status": "entered-in-error", "docStatus": "final"}, "cancelled"),
        ({"docStatus": "final", "relatesTo": [{"code": "appends"}]}, "addendum"),
    ],
)
def test_the_stage_of_a_document(members, stage):
    assert parse_resource({**DOCUMENT, **members})[0].stage == stage


def test_observations_keep_their_names():
    contained = [
        observation("1", "Clinical history", valueString="Glioma."),
        observation("2", "Hemorrhage", valueCodeableConcept={"text": "Present"}),
    ]
    (found,) = parse_resource(
        report(contained=contained, result=[{"reference": "#1"}, {"reference": "#2"}])
    )
    assert found.text == "HISTORY:\nGlioma.\nFINDINGS:\nHemorrhage: Present."


def test_a_sign_for_less_is_no_tag():
    div = "<div>Shift < 5 mm. Acute SDH > 1 cm.</div>"
    assert "Acute SDH" in parse_resource(report(text={"div": div}))[0].text


def test_half_a_surrogate_pair_stops_no_output(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(report(id="\ud800", conclusion="SDH. Done \ud800")))
    label(tmp_path / "a.json", tmp_path / "out.parquet", evidence=True)
    assert [row["hemorrhage"] for row in read_table(tmp_path / "out.parquet").rows] == ["present"]


def test_documents_have_a_limit_and_lines_have_none(tmp_path, monkeypatch):
    monkeypatch.setattr(json_files, "MOST_DOCUMENT_BYTES", 10)
    (tmp_path / "lines.json").write_text(f"{json.dumps(report())}\n" * 2)
    assert len(list(read_fhir(tmp_path / "lines.json"))) == 2
    (tmp_path / "a.json").write_text(json.dumps([report()], indent=1))
    for read in (read_fhir, read_table):
        with pytest.raises(InputError, match="JSON Lines"):
            list(read(tmp_path / "a.json"))


def test_a_code_does_not_stand_in_for_an_unread_report():
    form, code = attachment("%PDF", "application/pdf"), {"text": "Abnormal"}
    (found,) = parse_resource(report(presentedForm=[form], conclusionCode=[code]))
    assert found.status == "attachment is not text"


def document(id, text, relation=None, **members):
    relates = [{"code": relation, "target": {"reference": "DocumentReference/a"}}]
    content = [{"attachment": attachment(text, "application/rtf")}]
    members |= {"relatesTo": relates} if relation else {}
    return {**DOCUMENT, "id": id, "content": content, **members}


@pytest.mark.parametrize("lines", [True, False])
@pytest.mark.parametrize(
    ("resources", "counting"),
    [
        ([document("b", "{\\rtf1 Normal.}", "replaces"), document("a", "SDH.")], ["Normal."]),
        ([document("a", "SDH.", status="superseded"), document("c", "Edema.")], ["Edema."]),
        ([document("a", "SDH."), document("b", "Seen.", "appends")], ["SDH.\n\nADDENDUM: Seen."]),
        (
            [document("a", "SDH."), document("b", "Addendum: Seen.", "replaces")],
            ["SDH.\n\nAddendum: Seen."],
        ),
        ([document("a", "SDH."), document("b", "", "replaces")], ["SDH."]),
    ],
)
def test_documents_that_replace_or_add_to_others(tmp_path, resources, counting, lines):
    text = "\n".join(map(json.dumps, resources)) if lines else json.dumps(resources, indent=1)
    (tmp_path / "a.json").write_text(text)
    reports = list(ReportInputs(tmp_path / "a.json", Columns()))
    assert len(reports) == 2
    assert [each.text for each in reports if each.status in ("ok", LATER_UNREAD)] == counting


@pytest.mark.parametrize(
    ("members", "warned"),
    [({"link": [{"relation": "next"}]}, True), ({"total": 2}, True), ({"total": 1}, False)],
)
def test_one_page_of_a_search(tmp_path, members, warned):
    entry = [{"resource": report(conclusion="SDH.", code={"text": "CT head"})}]
    (tmp_path / "a.json").write_text(
        json.dumps({"resourceType": "Bundle", "entry": entry, **members})
    )
    inputs = ReportInputs(tmp_path / "a.json", Columns())
    assert [each.exam for each in inputs] == ["CT head"]
    assert ["one page" in warning for warning in inputs.warnings] == ([True] if warned else [])
