import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

import hl7
import psutil
import pytest
from dicom_simulated import write_series
from hl7.client import MLLPClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from waiting import wait_for

from wetread.core.sequences import Sequence
from wetread.room.reports.reports import file_inbox
from wetread.room.web.addresses import Senders
from wetread.room.web.listeners import dicom_receiver, mllp
from wetread.studies.opening import open_scan

BLEED = "Acute left subdural hematoma."
needs_dcmtk = pytest.mark.skipif(
    not shutil.which("dcmdump"), reason="DCMTK, whose storescu is the sender, is not installed"
)


def msa(reply):
    return [str(field) for field in hl7.parse(reply.strip(b"\x0b\x1c\r").decode()).segment("MSA")]


def port_of(address):
    return int(address.rpartition(":")[2])


def storescu(port, *files):
    """DCMTK's, which lies beside dcmdump: pynetdicom installs a script of the same name."""
    program = shutil.which("dcmdump").replace("dcmdump", "storescu")
    command = [program, "127.0.0.1", str(port), *files]
    return subprocess.run(command, capture_output=True, timeout=120, check=False).returncode


@pytest.fixture(scope="module")
def flair_files(demo_inputs, tmp_path_factory):
    with open_scan(demo_inputs[0] / "flair.nii.gz") as opened:
        image = opened.study.images[Sequence.FLAIR]
    return write_series(image, Sequence.FLAIR, tmp_path_factory.mktemp("dicom"))


def test_mllp_stores_once_and_keeps_history(client, oru):
    messages = [
        oru("A1", "Normal head CT."),
        oru("A1", "Normal head CT.", sent="20240506094500"),
        oru("A1", f"{BLEED} Measures 4 µm, naïve.", "C").encode("cp1252"),
        oru("A2", "Normal head CT.") + oru("A3", "Normal head CT."),
    ]
    with (
        mllp.mllp_listener(client.room, "127.0.0.1", 0, Senders()) as address,
        MLLPClient("127.0.0.1", port_of(address)) as sender,
    ):
        replies = [sender.send_message(message) for message in messages]
        admission = sender.send_message(oru("A4", BLEED).replace("ORU^R01", "ADT^A01"))
    assert [msa(reply)[1] for reply in replies] == ["AA"] * 4 and msa(replies[0])[2] == "MA1"
    assert b"MSH|^~\\&|WETREAD|ROOM|RIS|SITE|" in replies[0] and b"|ACK^R01^ACK|" in replies[0]
    assert msa(admission)[1:] == ["AR", "MA4", "not a result message"]
    file_inbox(client.room)
    stored = client.json("GET", "/api/reports/1")
    assert client.names() == ["A1", "A2", "A3"] and stored["text"].endswith("4 µm, naïve.")
    assert [version["stage"] for version in stored["versions"]] == ["final", "corrected"]
    assert client.files_with(b"TEST^PATIENT") == client.files_with(b"TEST0001") == []


def test_what_was_not_stored_is_not_accepted(client, oru, monkeypatch):
    message = oru("A1", BLEED).encode()
    with client.room.database.writing() as db:
        db.execute("DROP TABLE inbox")
    assert msa(mllp.answer(client.room, message))[1] == "AR"
    monkeypatch.setattr(mllp, "LONGEST_MESSAGE", len(message) - 1)
    assert msa(mllp.answer(client.room, message))[1:3] == ["AE", "MA1"]


def frames_of(*chunks):
    pieces = iter([*chunks, b""])
    return list(
        mllp.frames(SimpleNamespace(recv=lambda n: next(pieces), settimeout=lambda s: None))
    )


@given(st.lists(st.binary().filter(lambda b: b"\x1c" not in b), max_size=4), st.integers(1, 9))
def test_frames_are_the_same_however_the_stream_is_cut(messages, size):
    stream = b"".join(b"\x0b" + message + b"\x1c\r" for message in messages) + b"\x0bcut off"
    assert frames_of(*(stream[at : at + size] for at in range(0, len(stream), size))) == messages


def test_a_web_page_cannot_post_a_frame():
    assert frames_of(b"POST / HTTP/1.1\r\n\r\n\x0bMSH|^~\\&|\x1c\r") == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary() | st.text("MSH|^~\\&\rOBX1").map(lambda text: b"MSH|^~\\&" + text.encode()))
def test_any_frame_gets_a_verdict(client, frame):
    reply = mllp.answer(client.room, frame)
    assert b"\rMSA|AA|" in reply or b"\rMSA|AR|" in reply


def test_listeners_hear_only_the_named_senders(client):
    assert "127.0.0.1" in Senders() and "10.1.2.3" not in Senders()
    assert "10.1.2.3" in Senders.parse(["10.1.2.0/24"])
    others = Senders.parse(["127.0.0.2"])
    for listener in (
        mllp.mllp_listener(client.room, "127.0.0.1", 0, others),
        dicom_receiver.dicom_receiver(client.room, "127.0.0.1", 0, others, 1),
    ):
        with (
            listener as address,
            socket.create_connection(("127.0.0.1", port_of(address)), 5) as own,
        ):
            assert own.recv(1) == b""


def test_nothing_acknowledged_is_lost_across_a_kill(serve, oru):
    server, accepted = serve("--mllp-port", "0"), set()
    with suppress(OSError), MLLPClient("127.0.0.1", server.ports["HL7"]) as sender:
        for number in count(1):
            if b"MSA|AA" not in sender.send_message(oru(f"A{number}", BLEED)) or number > 450:
                break
            accepted.add(f"A{number}")
            if number == 100:
                threading.Timer(0.02, server.process.kill).start()
    assert server.process.wait(10) == -9
    items = serve().http.get("/api/worklist?limit=500").json()["items"]
    assert len(accepted) >= 100 and accepted <= {item["name"] for item in items}
    assert len(items) <= len(accepted) + 1


@needs_dcmtk
def test_c_store_sorts_by_study_and_patient_and_adds_no_resend(
    client, flair_files, tmp_path, monkeypatch
):
    other = shutil.copy(flair_files[0], tmp_path / "other")
    subprocess.run(["dcmodify", "-nb", "-m", "PatientID=TEST0002", other], check=True)
    with dicom_receiver.dicom_receiver(client.room, "127.0.0.1", 0, Senders(), 600) as address:
        assert storescu(port_of(address), *flair_files[:3], flair_files[0], other) == 0
        monkeypatch.setattr(dicom_receiver, "LARGEST_INSTANCE", 30_000)
        assert storescu(port_of(address), flair_files[4]) != 0
    client.work()
    cases = client.json("GET", "/api/cases")
    assert [(case["files"], case["state"]) for case in cases] == [(1, "queued"), (3, "queued")]


@needs_dcmtk
def test_a_pushed_study_is_diagnosed_even_if_the_server_is_killed_meanwhile(
    serve, flair_files, run_wetread, tmp_path
):
    options = "--dicom-port", "0", "--quiet-seconds", "2"
    server = serve(*options)
    second = run_wetread("serve", "--port", 0, "--data", tmp_path / "room", timeout=60)
    assert second.returncode == 2 and "another `wetread serve`" in second.stderr
    assert storescu(server.ports["DICOM"], *flair_files) == 0
    server.http.patch("/api/cases/1/features", json={"acuity": "acute"})
    wait_for(lambda: server.http.get("/api/cases/1").json()["state"] == "running")
    children = psutil.Process(server.process.pid).children()
    server.process.kill()
    wait_for(
        lambda: all(not c.is_running() or c.status() == psutil.STATUS_ZOMBIE for c in children)
    )

    http = serve(*options).http
    wait_for(lambda: http.get("/api/cases/1").json()["state"] in ("ready", "failed"))
    case = http.get("/api/cases/1").json()
    assert (case["state"], case["name"], case["files"]) == ("ready", "0012345", len(flair_files))
    features = case["result"]["features"]
    assert (int(features["age"]), features["sex"], features["acuity"]) == (64, "female", "acute")
    assert "TEST" not in (tmp_path / "log").read_text()
