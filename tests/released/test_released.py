"""What a release stored opens whole today. The files were made by that release, and never change.

Their input was the demo's simulated study and model-written reports. view.json has lost its
pictures and most outlines, to keep it small.
"""

import csv
import gzip
import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from wetread.core.anatomy import Region
from wetread.core.signal import Signal
from wetread.room.jobs.lanes import working
from wetread.room.room import Room
from wetread.room.web.access import Access
from wetread.room.web.app import create_app
from wetread.workflows.mri.result import read_result
from wetread.workflows.reports.labeler import load_labeler

RELEASED = Path(__file__).parent / "0.1.0"
RESULT = json.loads((RELEASED / "result.json").read_text("utf-8"))
PLACES = {
    "labeler.npz": "labelers/2.npz",
    "view.json": "cases/1/view.json",
    "changes.json": "cases/5/changes/1/changes.json",
    "changes_view.json": "cases/5/changes/1/view.json",
}


@pytest.fixture
def get(tmp_path, request):
    release = RELEASED.parent / request.param
    if (packed := release / "room.sqlite.gz").exists():
        (tmp_path / "wetread.sqlite").write_bytes(gzip.decompress(packed.read_bytes()))
    else:
        with closing(sqlite3.connect(tmp_path / "wetread.sqlite")) as db:
            db.executescript(f"BEGIN; {(release / 'room.sql').read_text('utf-8')} COMMIT")
    for name, place in PLACES.items():
        if (release / name).exists():
            (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(release / name, tmp_path / place)
    room = Room(tmp_path)
    with working(room, 30) as lanes:
        app = create_app(room, lanes, Access("token"))
        client = TestClient(app, "http://localhost", headers={"Authorization": "Bearer token"})
        yield lambda path: client.get(path).raise_for_status()


@pytest.mark.parametrize("get", ["0.1.0"], indirect=True)
def test_a_reading_room(get):
    report = get("/api/reports/2").json()
    assert [each["stage"] for each in report["versions"]] == ["preliminary", "final", "addendum"]
    assert (report["priority"], report["acknowledged_by"]) == ("critical", "AB")
    assert report["findings"]["hemorrhage"]["evidence"] == "Acute left subdural hematoma, 4 mm."
    assert [
        item["id"]
        for item in get("/api/worklist?show=acknowledged&search=subdural").json()["items"]
    ] == [2]
    assert get("/api/worklist").json()["open"]["other"] == 0
    assert len(get("/api/worklist?show=all").json()["items"]) == 22
    [from_inbox] = get("/api/worklist?search=cerebellar").json()["items"]
    assert (from_inbox["name"], from_inbox["id"]) == ("D1", 23)  # 22 was deleted

    reviews = csv.DictReader(io.StringIO(get("/api/exports/labels.csv").text))
    assert [row["hemorrhage"] for row in reviews] == ["absent", "present"] * 9
    assert get("/api/labelers").json()["in_use"] == 2

    assert get("/api/cases/1").json()["result"] is None  # blinded
    case = get("/api/cases/1?reader=AB").json()
    assert case["final_diagnosis"] == case["readings"][0]["diagnoses"][0] == "wernicke"
    corrections = {"sex": "female", "acuity": "subacute", "enhancement": "no"}
    assert case["result"]["features"].items() >= (RESULT["features"] | corrections).items()
    assert case["result"]["measurements"] == RESULT["measurements"]
    for page in ("/cases/1", "/api/cases/1/page", "/worklist"):
        assert "Creutzfeldt" in get(f"{page}?open=1&reader=AB").text
    assert "Model 2" in get("/review/models").text


@pytest.mark.parametrize("get", ["0.2.0"], indirect=True)
def test_a_reading_room_of_the_second_release(get):
    items = {item["name"]: item for item in get("/api/worklist?show=all").json()["items"]}
    assert {name: item["priority"] for name, item in items.items()} == {
        "Simulated": "unranked",
        "A1": "critical",
        "A2": "urgent",
        "A3": "routine",
        "A4": "urgent",
    }
    assert [items[name]["acknowledged_by"] for name in ("Simulated", "A1")] == ["AB", "AB"]
    assert len(get("/api/reports/2").json()["versions"]) == 2
    assert get("/api/worklist?search=abscess").json()["items"] == [items["A4"]]

    reviews = csv.DictReader(io.StringIO(get("/api/exports/labels.csv").text))
    assert [(r["reviewer"], r["hemorrhage"]) for r in reviews] == [
        ("CD", "uncertain"),
        ("AB", "absent"),
    ]
    case = get("/api/cases/1?reader=AB").json()
    assert (case["final_diagnosis"], case["readings"][0]["group"]) == ("wernicke", "resident")
    assert case["result"]["features"]["enhancement"] == "no"
    assert "wernicke" in get("/api/exports/cases.csv?features=extracted").text
    for page in ("/cases/1", "/api/cases/1/page"):
        assert "Creutzfeldt" in get(f"{page}?reader=AB").text
    assert "by <b>CD</b>" in get("/review?id=3").text


@pytest.mark.parametrize(("get", "release"), [2 * ["0.3.0"], 2 * ["0.4.0"]], indirect=["get"])
def test_a_reading_room_of_a_later_release(get, release):
    then = json.loads((RELEASED.parent / release / "then.json").read_text("utf-8"))["room"]
    case, now = then.pop("/cases/1?reader=AB"), get("/api/cases/1?reader=AB").json()
    assert now["result"].items() >= case.pop("result").items()
    assert now.items() >= case.items()
    assert now["result"]["features"]["enhancement"] == "no"
    for page in ("/cases/1", "/api/cases/1/page"):
        assert "Creutzfeldt" in get(f"{page}?reader=AB").text

    for path, report in then.items():
        now = get(f"/api{path}").json()
        for key in ("accession", "text", "priority", "acknowledged_by", "details", "reviews"):
            assert now[key] == report[key]
        assert [v["text"] for v in now["versions"]] == [v["text"] for v in report["versions"]]
    [found] = get("/api/worklist?show=all&search=subdural&detail=subdural_mm:4").json()["items"]
    assert found["acknowledged_by"] == "AB"


@pytest.mark.parametrize("get", ["0.4.0"], indirect=True)
def test_a_comparison_in_a_reading_room(get):
    then = json.loads((RELEASED.parent / "0.4.0/changes.json").read_text("utf-8"))
    assert get("/api/cases/5/changes/1?reader=AB").json()["result"] == then
    for page in ("/cases/5/changes/1", "/api/cases/5/changes/1/page"):
        assert then["comparison"].partition(".")[0] in get(f"{page}?reader=AB").text


def test_a_result():
    measurements, thresholds = read_result(RELEASED / "result.json")
    assert {region.key: measurements.volumes[region] for region in Region} == {
        key: row["volume_ml"] for key, row in RESULT["measurements"].items()
    }
    assert measurements.percent[Signal("restricted_diffusion")][Region.LEFT_PUTAMEN] == 62
    assert vars(thresholds).items() >= RESULT["provenance"]["thresholds"].items()


def test_a_trained_labeler():
    """It learned a phrase that no shipped model knows."""
    labels = load_labeler(RELEASED / "labeler.npz").label(
        ["Study 40. Code zorb.", "Study 41. Fine."]
    )
    assert [each.findings["hemorrhage"].probability for each in labels] == pytest.approx(
        [0.96, 0], abs=0.05
    )
