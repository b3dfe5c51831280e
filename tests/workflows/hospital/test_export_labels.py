import json

import hl7
import pytest
from fhir.resources.R4B.bundle import Bundle
from fhir.resources.R4B.observation import Observation

from wetread.core.errors import InputError
from wetread.core.reports import FINDINGS
from wetread.formats.tables.writing import write_table
from wetread.workflows.hospital.export_labels import export_labels

ODD_ID = "00|7^a~b\\c&\rOBX|é"


@pytest.fixture
def labels(tmp_path):
    def row(name, priority, state):
        cells = [(state, 0.97) if key == "hemorrhage" else ("absent", 0.01) for key in FINDINGS]
        return [name, *(cell for pair in cells for cell in pair), priority, "a | reason", "ok"]

    columns = ["id", *(f"{key}{end}" for key in FINDINGS for end in ("", "_probability"))]
    blank = [None] * (2 * len(FINDINGS) + 2)
    rows = [
        row(ODD_ID, "critical", "present"),
        row("002", "normal", "absent"),
        ["003", *blank, "empty"],
        ["004", *blank, "superseded"],
    ]
    write_table(
        tmp_path / "labels.jsonl", [*columns, "priority", "priority_reason", "status"], rows
    )
    return tmp_path / "labels.jsonl"


def test_hl7_as_another_library_reads_it(labels, tmp_path, run_wetread):
    assert run_wetread("export", "labels", labels, "-o", tmp_path / "out.hl7").returncode == 0
    critical, normal, failed = map(
        hl7.parse, hl7.split_file((tmp_path / "out.hl7").read_bytes().decode())
    )
    assert (critical["MSH.F9.R1.C3"], critical["MSH.F12"]) == ("ORU_R01", "2.5.1")
    assert critical["OBR.F18"] == ODD_ID
    assert (critical["OBR.F27.R1.C6"], critical["TQ1.F9"], critical["OBX1.F8"]) == ("S", "S", "AA")
    assert critical["OBX1.F5.R1.C4"] == "RID49480"
    assert critical["OBX2.F5"] == "a | reason"
    results = {str(obx[3][0][0]): str(obx[5]) for obx in critical.segments("OBX")}
    assert results["hemorrhage"].startswith("present^")
    assert float(results["hemorrhage_probability"]) == 0.97
    assert (normal["OBR.F3"], normal["TQ1.F9"], normal["OBX1.F8"]) == ("002", "R", "N")
    assert (failed["OBR.F25"], len(failed.segments("OBX")), failed["OBX.F5"]) == ("X", 1, "empty")


def test_fhir_as_another_library_reads_it(labels, tmp_path):
    assert export_labels(labels, tmp_path / "out.json") == 3
    export_labels(labels, tmp_path / "out.ndjson")
    bundle = Bundle.model_validate_json((tmp_path / "out.json").read_text())
    lines = [Observation.model_validate_json(line) for line in (tmp_path / "out.ndjson").open()]
    for found in ([entry.resource for entry in bundle.entry], lines):
        by_key = {(one.focus[0].identifier.value, one.code.coding[0].code): one for one in found}
        assert len(by_key) == len(found) == 2 * (len(FINDINGS) + 1) + 1
        assert by_key[ODD_ID, "hemorrhage"].valueCodeableConcept.coding[0].code == "present"
        assert float(by_key[ODD_ID, "hemorrhage"].component[0].valueQuantity.value) == 0.97
        assert by_key[ODD_ID, "priority"].interpretation[0].coding[0].code == "AA"
        assert by_key["003", "priority"].valueCodeableConcept is None
        assert by_key["003", "priority"].dataAbsentReason


def test_a_bad_table_leaves_no_output(labels, tmp_path):
    rows = [json.loads(line) for line in labels.open()]
    rows[1]["tumor"] = "perhaps"
    labels.write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(InputError, match="row"):
        export_labels(labels, tmp_path / "out.hl7")
    with pytest.raises(InputError, match="unknown output format"):
        export_labels(labels, tmp_path / "out.xml")
    assert list(tmp_path.iterdir()) == [labels]


def test_a_finding_of_your_own_is_exported_too(labels, tmp_path):
    own = {"abscess": "present", "abscess_probability": 0.9}
    labels.write_text("\n".join(json.dumps(json.loads(line) | own) for line in labels.open()))
    export_labels(labels, tmp_path / "out.hl7")
    assert "|abscess^Abscess^99WETREAD||present^" in (tmp_path / "out.hl7").read_text("utf-8")


def test_a_table_from_before_a_finding_was_added_is_exported_without_it(labels, tmp_path):
    def drop(column):
        rows = [json.loads(line) for line in labels.read_text().splitlines()]
        labels.write_text("\n".join(json.dumps({k: r[k] for k in r if k != column}) for r in rows))

    drop("tumor")
    with pytest.raises(InputError, match="no column named 'tumor'"):
        export_labels(labels, tmp_path / "out.hl7")
    drop("tumor_probability")
    assert export_labels(labels, tmp_path / "out.hl7") == 3
    sent = (tmp_path / "out.hl7").read_text("utf-8")
    assert "|hemorrhage^" in sent and "tumor" not in sent
