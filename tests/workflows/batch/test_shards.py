import csv
from pathlib import Path

import pytest

import wetread
from wetread.workflows.batch import label as labelling
from wetread.workflows.workers.failures import Failure


@pytest.fixture
def reports(tmp_path, monkeypatch):
    monkeypatch.setattr("wetread.workflows.reports.inputs._BATCH_REPORTS", 10)
    texts = ["No hemorrhage.", "Acute left subdural hematoma.", "", "Old right cerebellar infarct."]
    rows = "".join(f"{number:03},{texts[number % 4]}\n" for number in range(45))
    (tmp_path / "reports.csv").write_text(f"id,text\n{rows}")
    wetread.label(tmp_path / "reports.csv", tmp_path / "single.csv", evidence=True)
    return tmp_path / "reports.csv"


@pytest.mark.parametrize("on_dask", [False, True])
def test_sharded_labels_equal_a_single_run_and_resume(reports, tmp_path, on_dask, request):
    where = {"scheduler": request.getfixturevalue("scheduler")} if on_dask else {"workers": 1}
    out = tmp_path / "labels.csv"
    labelling.batch_label(reports, out, evidence=True, **where)
    assert out.read_text() == (tmp_path / "single.csv").read_text()
    before = {(file, file.stat().st_mtime_ns) for file in Path(f"{out}.shards").glob("*.shard")}
    reports.write_text(reports.read_text().replace("044,No hemorrhage.", "044,Skull fracture."))
    labelling.batch_label(reports, out, evidence=True, **where)
    after = {(file, file.stat().st_mtime_ns) for file in Path(f"{out}.shards").glob("*.shard")}
    assert (len(before & after), len(after)) == (4, 5)
    assert "Skull fracture." in out.read_text()


def test_a_failed_shard_keeps_its_rows_without_labels(reports, tmp_path, monkeypatch):
    def first_fails(work, tasks, _):
        return ((task, work(task) if n else Failure("died")) for n, task in enumerate(tasks))

    monkeypatch.setattr("wetread.workflows.workers.tasks._locally", first_fails)
    counts = labelling.batch_label(reports, tmp_path / "labels.csv")
    assert (counts.statuses["failed"], counts.reports) == (10, 45)
    first = next(csv.DictReader((tmp_path / "labels.csv").open()))
    assert (first["id"], first["priority"], first["hemorrhage"]) == ("000", "", "")
