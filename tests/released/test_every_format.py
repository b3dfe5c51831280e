"""One file of each format from each release since 0.2.0, as scripts/released_files.py made them.

then.json holds what that release itself made of them.
"""

import csv
import gzip
import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import wetread
from wetread.core.anatomy import Region
from wetread.core.signal import Signal
from wetread.workflows.batch import state
from wetread.workflows.batch.summary import summarise
from wetread.workflows.mri.models import load_thresholds, read_network
from wetread.workflows.mri.result import read_result

RELEASES = {each.parent.name: each.parent for each in Path(__file__).parent.glob("*/then.json")}


@pytest.fixture(params=sorted(RELEASES))
def saved(request):
    return RELEASES[request.param]


def stored(saved, name="then.json"):
    return json.loads((saved / name).read_text("utf-8"))


def rows_of(table):
    with table.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_each_release_is_here():
    assert RELEASES.keys() >= {"0.2.0", "0.3.0", "0.4.0"}


def test_a_result(saved, tmp_path):
    result = stored(saved, "result.json")
    measurements, thresholds = read_result(saved / "result.json")
    assert {region.key: measurements.volumes[region] for region in Region} == {
        key: row["volume_ml"] for key, row in result["measurements"].items()
    }
    assert measurements.percent[Signal.RESTRICTED_DIFFUSION][Region.LEFT_PUTAMEN] > 30
    assert vars(thresholds).items() >= result["provenance"]["thresholds"].items()

    (tmp_path / "one").mkdir()
    shutil.copy(saved / "result.json", tmp_path / "one")
    [row] = rows_of(summarise(tmp_path, {"one": None}, 1, False).table)
    assert (row["status"], row["diagnosis_1"]) == ("ok", result["differential"][0]["diagnosis"])


def test_a_receipt(saved, tmp_path):
    """Of its outputs, only result.json is kept. A receipt of 0.2.0 has the study run again."""
    receipt = stored(saved, "receipt.json")
    receipt["outputs"] = {"result.json": receipt["outputs"]["result.json"]}
    (tmp_path / state.RECEIPT).write_text(json.dumps(receipt))
    shutil.copy(saved / "result.json", tmp_path)
    assert state.is_current(tmp_path, receipt["inputs"], True) == (saved.name != "0.2.0")
    assert not state.is_current(tmp_path, "other inputs", True)


def test_thresholds(saved):
    written = tomllib.loads((saved / "thresholds.toml").read_text("utf-8"))
    loaded = load_thresholds(saved / "thresholds.toml")
    assert loaded.percent["flair_increased"]["caudate"] == 7.25
    assert loaded.percent.items() >= written["percent"].items()
    assert vars(loaded).items() >= written["limits"].items()


def test_priority_rules(saved):
    labeler = wetread.load_labeler(priority_rules=saved / "priority.toml")
    herniated, normal = labeler.label(["Left uncal herniation.", "Normal head CT."])
    assert (herniated.priority_reason, normal.priority) == ("our own words", "normal")


def test_a_probability_table(saved, tmp_path):
    table, then = tmp_path / "table.csv", stored(saved)["table"]
    table.write_bytes(gzip.decompress((saved / "whole_table.csv.gz").read_bytes()))
    assert wetread.differential(then["case"], table=table).ranking[0].diagnosis == then["leader"]
    wetread.table(tmp_path / "again.csv", table=table)
    for before, after in zip(rows_of(table), rows_of(tmp_path / "again.csv"), strict=True):
        for column in (name for name in before if "=" in name or name == "share"):
            assert float(after[column] or 0) == pytest.approx(float(before[column] or 0), abs=1e-5)


@pytest.mark.parametrize("method", ["adapted", "logistic", "svm", "forest", "mlp", "ensemble"])
def test_a_labeler(saved, method):
    then = stored(saved)["labelers"]
    now = [
        [labels.findings[key].probability for key in ("hemorrhage", "abscess")]
        for labels in wetread.load_labeler(saved / f"labeler_{method}.npz").label(then["texts"])
    ]
    # An adapted model adds to the shipped one, which changes. The others stand alone.
    within = 0.1 if method == "adapted" else 1e-6
    np.testing.assert_allclose(now, then["probabilities"][method], rtol=0, atol=within)


def test_a_table_of_labels(saved, tmp_path):
    rows = rows_of(saved / "labels.csv")
    assert wetread.export_labels(saved / "labels.csv", tmp_path / "labels.hl7") == len(rows)
    sent = (tmp_path / "labels.hl7").read_text("utf-8")
    assert sent.count("|critical^") == sum(row["priority"] == "critical" for row in rows) > 0


def test_a_detector(saved, demo_inputs):
    network = read_network(saved / "flair.onnx")
    given = np.random.default_rng(0).normal(size=(network.plan.architecture.channels, 8, 8, 8))
    assert network(given)[:, 1, 2, 3] == pytest.approx(stored(saved)["network"], abs=1e-4)
    result = wetread.diagnose(flair=demo_inputs[0] / "flair.nii.gz", model=saved / "flair.onnx")
    assert network.digest in json.dumps(result.to_json()["provenance"])
