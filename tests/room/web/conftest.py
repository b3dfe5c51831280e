import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import httpx2 as httpx
import pytest
from fastapi.testclient import TestClient

from wetread.room.jobs.lanes import LANES
from wetread.room.jobs.worker import run_next
from wetread.room.room import Room
from wetread.room.store import reviews
from wetread.room.web.access import Access
from wetread.room.web.app import create_app

BLEED, NORMAL = "Acute subdural hematoma.", "Normal head CT."
FULL_SPEED = Path(__file__).parents[2] / "support" / "full_speed"
SCORES = {"all": {"present": 1, "missed": 0, "false": 0, "f1": 1}}


class Client(TestClient):
    """The application without sockets or workers. `work` does the jobs that are due."""

    def __init__(self, folder, access=None):
        self.room = Room(folder)
        idle = SimpleNamespace(wake=lambda: None, stop=lambda: None)
        app = create_app(
            self.room, defaultdict(lambda: idle), access or Access("unused", login=False)
        )
        super().__init__(app, "http://127.0.0.1:8765")
        self.app_state["is_owner"] = lambda: True

    def work(self):
        while any(run_next(self.room, lane) for lane in LANES):
            pass

    def json(self, method, path, body=None, **parameters):
        response = self.request(method, path, json=body, params=parameters)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def report(self, text, accession="A1", **fields):
        return self.json("POST", "/api/reports", {"text": text, "accession": accession, **fields})

    def names(self, **wanted):
        return [item["name"] for item in self.json("GET", "/api/worklist", **wanted)["items"]]

    def files_with(self, needle):
        files = (file for file in self.room.folder.rglob("*") if file.is_file())
        return [file.name for file in files if needle.lower() in file.read_bytes().lower()]


@pytest.fixture
def make_client(tmp_path):
    return lambda access=None: Client(tmp_path / "room", access)


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture
def stand_in_model(client):
    """Model 7 stands in for a retrained one. It swaps two sentences before it reads a report.

    So it would lower A1, raise A2, and reopen A3, which AB has acknowledged.
    """
    shipped = client.room.labeler_of(0)

    def swapped(texts, exams):
        other = [
            t.replace(BLEED, NORMAL) if BLEED in t else t.replace(NORMAL, BLEED) for t in texts
        ]
        return shipped.label(other, evidence=False, exams=exams)

    models = {0: shipped, 7: SimpleNamespace(label=swapped, findings=shipped.findings)}
    client.room.labeler_of = models.get
    with client.room.database.writing() as db:
        counts = {"training": 10, "held_out": 3, "against": 0}
        reviews.add_model(db, 7, {**counts, "before": SCORES, "after": SCORES})
    for number, text in enumerate((BLEED, NORMAL, NORMAL), 1):
        client.report(text, f"A{number}")
    client.json("PUT", "/api/worklist/3/acknowledgement", reader="AB")


def diagnose_in_a_room(study, folder):
    client = Client(folder)
    new = {"name": "Zyxwvut", "features": {"age": "67", "sex": "F", "acuity": "subacute"}}
    assert client.json("POST", "/api/cases", new) == {"id": 1}
    for name in ("flair.nii.gz", "dwi.nii.gz", "adc.nii.gz"):
        client.put(f"/api/cases/1/files/{name}", content=(study / name).read_bytes())
    assert client.json("POST", "/api/cases/1/diagnosis")["state"] == "queued"
    client.work()
    assert client.json("GET", "/api/cases/1")["message"] == "Diagnosed."
    client.room.database.close()


@pytest.fixture(scope="session")
def diagnosed_folder(made_once, demo_inputs):
    """A room whose case 1 is three sequences of the simulated study, uploaded and diagnosed."""
    return made_once("diagnosed", partial(diagnose_in_a_room, demo_inputs[0]))


@pytest.fixture
def diagnosed(diagnosed_folder, tmp_path):
    return Client(shutil.copytree(diagnosed_folder, tmp_path / "room"))


def stop(process):
    process.terminate()
    try:
        process.wait(60)
    finally:
        process.kill()


@pytest.fixture
def serve(tmp_path):
    """Start `wetread serve` on free ports of 127.0.0.1, on the same folder each time."""

    def start(*options, **process_options):
        command = [sys.executable, "-m", "wetread", "serve", "--port", "0", *options]
        paths = [str(FULL_SPEED), *filter(None, [os.environ.get("PYTHONPATH")])]
        log = stack.enter_context((tmp_path / "log").open("a"))
        process = stack.enter_context(
            subprocess.Popen(
                [*command, "--data", tmp_path / "room"],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                **process_options,
            )
        )
        stack.callback(stop, process)
        ports = {}
        while "The" not in ports:
            line = process.stdout.readline()
            assert line, (tmp_path / "log").read_text()
            if port := re.search(r"127\.0\.0\.1:(\d+)", line):
                ports[line.split()[0]] = int(port[1])
        url = f"http://127.0.0.1:{ports.pop('The')}"
        http = stack.enter_context(httpx.Client(base_url=url, timeout=60, trust_env=False))
        return SimpleNamespace(process=process, url=url, http=http, ports=ports)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def oru():
    def message(accession, text, status="F", sent="20240506093000"):
        return (
            f"MSH|^~\\&|RIS|SITE|WETREAD|ROOM|{sent}||ORU^R01|M{accession}|P|2.4\r"
            "PID|||TEST0001||TEST^PATIENT\r"
            f"OBR|1||{accession}{'|' * 22}{status}\rOBX|1|TX|||{text}\r"
        )

    return message
