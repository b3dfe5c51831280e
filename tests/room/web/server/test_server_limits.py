"""A real server under a memory cap takes what is within each limit, and refuses what is past it."""

import json
import socket
import sqlite3
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from caps import caps
from waiting import wait_for

from wetread.core.reports import LONGEST_REPORT
from wetread.room.cases import case_files
from wetread.room.reports import reports
from wetread.room.store import jobs
from wetread.room.web import guard, server
from wetread.room.web.listeners import dicom_receiver

MEMORY, CPU_SECONDS = 700 << 20, 30


def connect(running):
    return socket.create_connection(("127.0.0.1", running.http.base_url.port), 30)


def head(request, size=0):
    return f"{request} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n\r\n".encode()


def status_before_the_body(running, request, size):
    with connect(running) as connection:
        connection.sendall(head(request, size))
        return int(connection.recv(100).split()[1])


def check_sizes(running):
    http = running.http
    http.post("/api/cases", json={})
    http.put("/api/cases/1/files/a", content=b"12")
    for request, size, status in [
        ("PUT /api/cases/1/files/b", case_files.MOST_BYTES + 1, 413),
        ("PUT /api/cases/1/files/b", case_files.MOST_BYTES - 1, 413),
        ("PUT /api/cases/9/files/b", 1 << 30, 404),
        ("POST /api/imports?name=a.csv", (1 << 30) + 1, 413),
        ("POST /api/reports/batch", (16 << 20) + 1, 413),
        ("POST /api/differential", guard.USUAL_BODY + 1, 413),
    ]:
        assert status_before_the_body(running, request, size) == status
    assert http.post("/api/reports", content=iter([bytes(1 << 20)] * 17)).status_code == 413
    assert (
        http.get("/worklist", headers={"X-Query": "x" * guard.LONGEST_ADDRESS}).status_code == 414
    )
    for size, status in ((500, 200), (501, 422)):
        assert http.get("/api/worklist", params={"search": "x" * size}).status_code == status


def check_reports(http):
    text = "Acute subdural hematoma. " * (LONGEST_REPORT // 25)
    assert http.post("/api/reports", json={"text": text}).json()["priority"] == "critical"
    assert http.post("/api/reports", json={"text": f"{text}."}).status_code == 422
    for crowded in ({"reports": [{}] * 3_000_000}, dict.fromkeys(range(900_000), 0)):
        headers = {"Content-Type": "application/json"}
        refused = http.post("/api/reports/batch", content=json.dumps(crowded), headers=headers)
        assert refused.status_code in (413, 422)


def check_queue(http, database):
    with closing(sqlite3.connect(database)) as db, db:
        far_off = ([number] for number in range(jobs.MOST_QUEUED))
        db.executemany("INSERT INTO jobs (kind, subject, due) VALUES ('demo', ?, 1e12)", far_off)
    assert http.post("/api/cases/1/diagnosis").status_code == 429
    assert http.post("/api/imports?name=a.txt", content=b"Normal.").status_code == 429


def check_connections(running):
    with ExitStack() as stack:
        for _ in range(server.MOST_CONNECTIONS):
            stack.enter_context(connect(running))
        assert status_before_the_body(running, "GET /api/cases", 0) == 503


def check_rate(running):
    """These are the cheapest requests, yet a busy machine may answer fewer than are allowed."""
    started, answered = time.monotonic(), 0
    with connect(running) as connection:
        while time.monotonic() - started < 5:
            connection.sendall(head("GET /nothing"))
            reply = connection.recv(1 << 16)
            while not reply.endswith(b"}"):
                reply += connection.recv(1 << 16)
            if reply.startswith(b"HTTP/1.1 429"):
                assert answered >= guard.BURST - 100 and b"retry-after: 1" in reply
                return
            answered += 1
            assert answered <= guard.BURST + guard.REQUESTS_PER_SECOND * (
                time.monotonic() - started
            )


@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
def test_a_capped_server_refuses_and_goes_on(serve, tmp_path, monkeypatch):
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.setenv(name, "1")  # each thread reserves memory
    running = serve(preexec_fn=caps(MEMORY, CPU_SECONDS))
    check_sizes(running)
    check_reports(running.http)
    check_queue(running.http, tmp_path / "room" / "wetread.sqlite")
    check_rate(running)
    check_connections(running)
    wait_for(lambda: running.http.get("/api/worklist").is_success, 20)
    assert "Error" not in (tmp_path / "log").read_text()
    assert not list((tmp_path / "room").glob("imports/*"))


@pytest.mark.parametrize(
    "limit",
    [
        f"{case_files.MOST_BYTES >> 30} GB in {case_files.MOST_FILES:,} files",
        f"{LONGEST_REPORT:,} characters",
        f"| {reports.MOST_VERSIONS} |",
        f"| {guard.USUAL_BODY >> 10} kB |",
        f"| {guard.LONGEST_ADDRESS >> 10} kB |",
        f"| {jobs.MOST_QUEUED:,} |",
        f"{server.MOST_CONNECTIONS} HTTP",
        f"{dicom_receiver.MOST_ASSOCIATIONS} DICOM",
    ],
)
def test_the_guide_states_the_limits(limit):
    assert limit in (Path(__file__).parents[4] / "docs" / "web.md").read_text("utf-8")
