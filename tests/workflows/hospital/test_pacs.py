"""Against a real Orthanc on loopback, and a stand-in there for replies that Orthanc never gives."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pydicom
import pytest
import requests
from dicom_simulated import write_series

from wetread.core.errors import InputError
from wetread.core.images import Grid, Image, LabelMap
from wetread.core.sequences import Sequence
from wetread.formats.dicom import web as dicomweb
from wetread.formats.dicom.marks import Marks, read_sources
from wetread.formats.dicom.segmentation import MaskSegment, segmentation
from wetread.workflows.hospital.pacs import pull, push
from wetread.workflows.mri.series import series

LOGIN = ("tester", "not-a-real-secret")
IMAGE = Image(np.arange(120, dtype=np.float32).reshape(6, 5, 4), Grid.centred((6, 5, 4), 30))
PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")


@pytest.fixture(autouse=True)
def credentials(monkeypatch, tmp_path):
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv(dicomweb.TOKEN, raising=False)
    monkeypatch.setenv(dicomweb.USER, LOGIN[0])
    monkeypatch.setenv(dicomweb.PASSWORD, LOGIN[1])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Five MR series and a CT one, with a segmentation that wetread wrote."""
    folder = tmp_path_factory.mktemp("study")
    written = [write_series(IMAGE, sequence, folder / "mr") for sequence in list(Sequence)[:5]]
    write_series(IMAGE, Sequence.T1, folder / "ct", Modality="CT", SeriesNumber=9)
    for name in "ab":
        write_series(IMAGE, Sequence.T1, folder / name, study=name, AccessionNumber="TWICE")
    labels = LabelMap((IMAGE.data > 50).astype(int), IMAGE.grid)
    segments = [MaskSegment(1, "increased signal", (255, 0, 0))]
    result = segmentation(labels, segments, read_sources(written[0]), Marks("key"), 1, "test")
    result.save_as(folder / "result.dcm")
    return folder


@pytest.fixture(scope="module")
def orthanc(tmp_path_factory, study):
    program = shutil.which("Orthanc", path=f"{os.environ['PATH']}:/usr/sbin")
    if not (program and PLUGIN.exists()):
        pytest.skip("Orthanc with its DICOMweb plugin is not installed")
    folder = tmp_path_factory.mktemp("orthanc")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "HttpPort": port,
        "HttpBindAddresses": ["127.0.0.1"],  # older releases go by the next line alone
        "RemoteAccessAllowed": False,
        "DicomServerEnabled": False,
        "AuthenticationEnabled": True,
        "RegisteredUsers": dict([LOGIN]),
        "StorageDirectory": str(folder),
        "SyncStorageArea": False,
        "Plugins": [str(PLUGIN)],
    }
    (folder / "orthanc.json").write_text(json.dumps(settings))
    session = requests.Session()
    session.auth, session.trust_env, url = LOGIN, False, f"http://127.0.0.1:{port}"
    with subprocess.Popen([program, folder / "orthanc.json"], stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(300):
                with suppress(requests.ConnectionError):
                    session.get(f"{url}/system").raise_for_status()
                    break
                time.sleep(0.1)
            for file in study.glob("*/*"):
                session.post(f"{url}/instances", file.read_bytes()).raise_for_status()
            yield f"{url}/dicom-web", lambda: session.get(f"{url}/statistics").json()
        finally:
            server.kill()


def pixels(folder):
    files = [pydicom.dcmread(file) for file in folder.rglob("*") if file.is_file()]
    return sorted((data.SOPInstanceUID, data.PixelData) for data in files)


def test_pull_by_accession_and_by_uid_in_pages(orthanc, study, tmp_path, run_wetread, monkeypatch):
    done = run_wetread("pull", orthanc[0], "--accession", "0012345", "-o", tmp_path / "a")
    assert done.returncode == 0, done.stderr
    assert LOGIN[1] not in done.stdout + done.stderr
    assert series(tmp_path / "a") == series(study / "mr")
    monkeypatch.setattr(dicomweb, "PAGE", 2)
    uid = pydicom.dcmread(study / "result.dcm").StudyInstanceUID
    for _ in range(2):
        assert pull(orthanc[0], tmp_path / "b", uid=uid) == 20
    assert pixels(tmp_path / "a") == pixels(tmp_path / "b") == pixels(study / "mr")
    anonymised = next((tmp_path / "b").rglob("*.dcm"))
    anonymised.write_bytes(anonymised.read_bytes().replace(b"TEST^PATIENT", b"ANON^NOBODY "))
    with pytest.raises(InputError, match="was edited"):
        pull(orthanc[0], tmp_path / "b", uid=uid)
    assert b"ANON^NOBODY" in anonymised.read_bytes()


def test_results_join_their_study_once(orthanc, study, run_wetread):
    url, statistics = orthanc
    before = statistics()
    assert push(url, study) == 1
    assert run_wetread("push", url, study).returncode == 0
    assert statistics()["CountInstances"] == before["CountInstances"] + 1
    assert statistics()["CountStudies"] == before["CountStudies"]


@pytest.mark.parametrize(
    ("accession", "message"), [("12345", "no study"), ("TWICE", "2 studies"), ("00*", "wildcards")]
)
def test_only_one_exact_match_is_pulled(orthanc, tmp_path, accession, message):
    with pytest.raises(InputError, match=message):
        pull(orthanc[0], tmp_path / "out", accession=accession)
    assert not (tmp_path / "out").exists()


def test_wrong_credentials_are_named_but_not_shown(orthanc, tmp_path, run_wetread, monkeypatch):
    monkeypatch.setenv(dicomweb.PASSWORD, "wrong-secret")
    done = run_wetread("pull", orthanc[0], "--accession", "0012345", "-o", tmp_path / "out")
    assert (done.returncode, "refused the credentials" in done.stderr) == (2, True)
    assert "wrong-secret" not in done.stderr
    monkeypatch.delenv(dicomweb.USER)
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login {} password {}".format(*LOGIN))
    assert pull(orthanc[0], tmp_path / "out", accession="0012345") == 20


@contextmanager
def stand_in(answer):
    """`answer(request)` gives a status, a body (JSON unless bytes) and perhaps headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body, *headers = answer(self)
            with suppress(OSError):
                self.send_response(status)
                for header in {"Content-Type": "application/dicom+json", **dict(headers)}.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def match(uid, accession):
    return {"0020000D": {"Value": [uid]}, "00080050": {"Value": [accession]}}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda _: (204, b""), "no study"),
        (lambda _: (200, [match("1.2", "other")]), "no study"),  # ignores filter and offset
        (lambda _: (200, b"<html>Log in</html>"), "not DICOMweb"),
        (lambda _: (200, [match("../x", "7")]), "not DICOMweb"),
        (lambda _: (500, b"TEST^PATIENT"), "HTTP 500. Ask its administrator.$"),
        (lambda _: (503, b""), "busy"),
        (lambda _: (307, b"", ("Location", "/elsewhere")), "redirects"),
        (lambda _: time.sleep(0.5) or (200, []), "did not answer within 0.2 s"),
    ],
)
def test_odd_replies(tmp_path, answer, message):
    with stand_in(answer) as url, pytest.raises(InputError, match=message):
        pull(url, tmp_path / "out", accession="7", timeout=0.2 if "within" in message else 9)


def test_short_pages_are_followed_and_a_token_is_sent(monkeypatch):
    monkeypatch.setenv(dicomweb.TOKEN, "abc")

    def answer(request):
        offset = int(request.path.partition("offset=")[2].partition("&")[0])
        page = [match("1.1", "70"), match("1.2", "71"), match("1.3", "7")][offset : offset + 1]
        return (200, page) if request.headers["Authorization"] == "Bearer abc" else (401, b"")

    with stand_in(answer) as url:
        assert dicomweb.Pacs(url, 9).find_study("7", None) == "1.3"


@pytest.mark.parametrize("ending", [b"\r\n--b--", b""])
def test_a_series_that_breaks_off_leaves_nothing(study, tmp_path, ending):
    file = next((study / "mr").iterdir())

    def answer(request):
        if "/series/" in request.path:
            content = file.read_bytes() if ending else file.read_bytes()[:-20]
            body = b"--b\r\nContent-Type: application/dicom\r\n\r\n" + content + ending
            return 200, body, ("Content-Type", "multipart/related; boundary=b")
        if "/series" in request.path:
            return 200, [
                {"0020000E": {"Value": ["1.5"]}, "00201209": {"Value": [4 if ending else 1]}}
            ]
        return 200, [match(pydicom.dcmread(file).StudyInstanceUID, "7")]

    with stand_in(answer) as url, pytest.raises(InputError, match="only part"):
        pull(url, tmp_path / "out", accession="7")
    assert not (tmp_path / "out").exists()


def test_a_store_that_fails_is_not_called_done(study):
    failed = {"00081198": {"vr": "SQ", "Value": [{"00081197": {"vr": "US", "Value": [290]}}]}}
    with stand_in(lambda _: (202, failed)) as url, pytest.raises(InputError, match="did not store"):
        push(url, study)


def test_unsafe_addresses_are_refused_before_any_request(monkeypatch):
    with stand_in(lambda _: (200, [])) as url:
        with pytest.raises(InputError, match="no credentials") as refusal:
            dicomweb.Pacs(url.replace("//", "//tester:secret@"), 9)
        assert "secret" not in str(refusal.value)
        monkeypatch.setattr(dicomweb, "_THIS_MACHINE", ())
        with pytest.raises(InputError, match="unencrypted"):
            dicomweb.Pacs(url, 9)
        assert dicomweb.Pacs(url, 9, allow_http=True).url == url


@pytest.mark.parametrize("fault", ["partial content", "twice", "header"])
def test_a_series_that_only_seems_whole_is_refused(study, tmp_path, fault):
    file = next((study / "mr").iterdir())
    content = file.read_bytes()
    parts = {"twice": [content] * 2, "header": [content[: content.index(b"\x28\0\2\0US")]]}

    def answer(request):
        if "/series/" in request.path:
            body = b"".join(b"--b\r\nA: b\r\n\r\n%b\r\n" % p for p in parts.get(fault, [content]))
            status = 200 if fault in parts else 206
            return status, body + b"--b--", ("Content-Type", "multipart/related; boundary=b")
        if "/series" in request.path:
            count = {"00201209": {"Value": [2]}} if fault == "twice" else {}
            return 200, [{"0020000E": {"Value": ["1.5"]}, **count}]
        return 200, [match(pydicom.dcmread(file).StudyInstanceUID, "7")]

    with stand_in(answer) as url, pytest.raises(InputError, match="only part"):
        pull(url, tmp_path / "out", accession="7")


@pytest.mark.parametrize("status", [202, 409])
def test_an_object_that_the_pacs_then_holds_is_stored(study, status):
    held = []

    def answer(request):
        return (status, b"") if request.command == "POST" else (200, held)

    with stand_in(answer) as url:
        with pytest.raises(InputError, match="did not store a Segmentation"):
            push(url, study)
        held.append({"00080018": {"Value": [pydicom.dcmread(study / "result.dcm").SOPInstanceUID]}})
        assert push(url, study) == 1
