import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pytest
from waiting import wait_for

from wetread.room.cases import case_files
from wetread.room.jobs.lanes import Lane
from wetread.room.store import jobs


@pytest.fixture
def worker_that(monkeypatch):
    """Stands a function in for what the worker does."""
    return lambda work: monkeypatch.setattr("wetread.room.jobs.lanes.work", work)


@pytest.fixture
def queued(client):
    client.json("POST", "/api/cases", {})
    client.put("/api/cases/1/files/t1.nii", content=b"x")
    client.json("POST", "/api/cases/1/diagnosis")
    return client


def test_a_job_whose_worker_dies_is_tried_twice(queued, worker_that, tmp_path):
    def dies(*_):
        with open(tmp_path / "starts", "a") as file:
            file.write("\n")
        os._exit(1)

    worker_that(dies)
    lane = Lane(queued.room, "studies")
    wait_for(lambda: lane.tend() or queued.json("GET", "/api/cases/1")["state"] == "failed")
    assert (tmp_path / "starts").read_text() == "\n\n"
    assert queued.json("GET", "/api/cases/1")["reason"] == "could not be diagnosed"


def test_a_worker_yields_to_the_server(queued, worker_that, tmp_path):
    worker_that(lambda *_: (tmp_path / str(os.nice(0))).with_suffix(".nice").touch())
    lane = Lane(queued.room, "studies")
    lane.wake()
    [noted] = wait_for(lambda: list(tmp_path.glob("*.nice")))
    lane.stop()
    assert int(noted.stem) > min(os.nice(0), 18)


def test_deleting_a_case_stops_its_worker_and_clears_what_it_unpacked(queued, worker_that):
    def unpacks(*_):
        Path(tempfile.gettempdir(), "unpacked").write_text("zyxwvut")
        time.sleep(60)

    worker_that(unpacks)
    lane = Lane(queued.room, "studies")
    lane.tend()
    with queued.room.database.writing() as db:
        jobs.update(db, replace(jobs.latest(db, "diagnose", 1), state="running"))
    wait_for(lambda: queued.files_with(b"zyxwvut"))
    case_files.delete(queued.room, 1, lane.stop)
    assert not list(queued.room.folder.glob("*/*"))
