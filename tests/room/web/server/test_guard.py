import os
import re
import socket
import stat
import sys

import pytest
import uvicorn

import wetread
from wetread.core.errors import InputError
from wetread.room.reports import worklist
from wetread.room.web import guard, owner, server, sessions
from wetread.room.web.access import Access, room_token

TOKEN = "a-token-for-the-tests"
SCREENS = ["/", "/worklist", "/cases", "/differential", "/review", "/review/models"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:8765", "LOCALHOST", "127.0.0.1", "[::1]:8765")),
        *((host, 400) for host in ("other.invalid", "localhost.invalid", "a@localhost", "")),
    ],
)
def test_only_its_own_names_are_answered(client, host, status):
    for path in ("/", "/api/worklist", "/static/room.js"):
        assert client.get(path, headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.invalid"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Origin": "http://127.0.0.1:9"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_other_sites_change_nothing(client, headers):
    assert client.post("/api/reports", json={"text": "Normal."}, headers=headers).status_code == 403
    assert client.names() == []


def test_other_sites_may_link_but_not_read(client):
    foreign = {"Sec-Fetch-Site": "cross-site"}
    assert client.get("/cases", headers={**foreign, "Sec-Fetch-Dest": "document"}).is_success
    assert client.get("/cases", headers={**foreign, "Sec-Fetch-Dest": "iframe"}).status_code == 403
    assert client.get("/api/worklist", headers=foreign).status_code == 403


def test_with_a_token_every_route_needs_it(make_client):
    client = make_client(Access(TOKEN))
    paths = client.app.openapi()["paths"]
    routes = [(method, re.sub("{.*?}", "1", path)) for path in paths for method in paths[path]]
    routes += [("get", path) for path in [*SCREENS, "/cases/1", "/api/openapi.json"]]
    for wrong in ({}, {"Authorization": "Bearer no"}, {"Cookie": "wetread_session=99999999999.0"}):
        opened = {
            path for m, path in routes if client.request(m, path, headers=wrong).status_code != 401
        }
        assert opened == {"/api/session"}
    assert client.get("/api/worklist", headers={"Authorization": f"Bearer {TOKEN}"}).is_success


def test_a_browser_logs_in_and_its_session_ends(make_client, monkeypatch):
    client = make_client(Access(TOKEN))
    assert client.get("/cases", headers={"Accept": "text/html"}).url.path == "/login"
    assert client.post("/api/session", json={"token": "wröng"}).status_code == 403
    cookie = client.post("/api/session", json={"token": TOKEN}).headers["set-cookie"]
    assert "HttpOnly" in cookie and TOKEN not in cookie
    assert client.get("/cases").is_success
    client.delete("/api/session")
    assert client.get("/cases").status_code == 401

    monkeypatch.setattr(sessions, "SESSION_SECONDS", -1)
    client.post("/api/session", json={"token": TOKEN})
    assert client.cookies and client.get("/cases").status_code == 401


def test_the_token_is_private_lasting_and_long(tmp_path, monkeypatch):
    monkeypatch.delenv("WETREAD_TOKEN", raising=False)
    assert room_token(tmp_path) == room_token(tmp_path)
    assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600
    monkeypatch.setenv("WETREAD_TOKEN", "short")
    with pytest.raises(InputError, match="too short"):
        room_token(tmp_path)


@pytest.mark.parametrize(
    ("loopback", "options", "needs_login"),
    [
        (True, {}, False),
        (False, {}, True),
        (True, {"login": True}, True),
        (True, {"host_names": ["room.invalid"]}, True),
    ],
)
def test_any_address_but_loopback_needs_the_token(
    tmp_path, monkeypatch, loopback, options, needs_login
):
    ran, lines = [], []
    if not loopback:  # pretended, so that the test itself stays on 127.0.0.1
        monkeypatch.setattr(server, "is_loopback", lambda listening: False)
    monkeypatch.setattr(uvicorn.Server, "run", lambda self, sockets: ran.append(self.config.app))
    wetread.serve(0, tmp_path, announce=lines.append, **options)
    token = ran[0].state.access.token
    assert ran[0].state.access.login is needs_login
    assert not [line for line in lines if "MLLP" in line or "DICOM" in line or token in line]


def test_a_busy_port_and_a_foreign_folder_are_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match="--port"):
        wetread.serve(busy.getsockname()[1], tmp_path)
    (tmp_path / "scratch" / "theirs").mkdir(parents=True)
    with pytest.raises(InputError, match="is no reading room"):
        wetread.serve(0, tmp_path)
    assert (tmp_path / "scratch" / "theirs").exists()


def test_sizes_and_rates_past_the_limits_are_refused(make_client, monkeypatch):
    client = make_client()
    declared = client.post("/api/imports?name=a.csv", headers={"Content-Length": str(2 << 30)})
    assert declared.status_code == 413 and "1,024 MB" in declared.json()["error"]
    monkeypatch.setitem(guard.BODIES, "/api/imports", 100)
    assert client.post("/api/imports?name=a.csv", content=iter([b"x" * 101])).status_code == 413
    assert client.post("/api/reports", json={"text": "x" * 200_001}).status_code == 422
    assert not any((client.room.folder / "scratch").iterdir())

    monkeypatch.setattr(guard, "BURST", 3)
    monkeypatch.setattr(guard, "REQUESTS_PER_SECOND", 0)
    client = make_client()
    assert [client.get("/api/cases").status_code for _ in range(4)] == [200, 200, 200, 429]


def test_screens_load_nothing_from_outside_and_are_not_cached(client):
    client.report("Acute subdural hematoma.")
    for path in SCREENS:
        page = client.get(path)
        assert "script-src 'self';" in page.headers["content-security-policy"]
        assert page.headers["cache-control"] == "no-store"
        assets = re.findall(r'<(?:link|script)[^>]* (?:href|src)="(.*?)"', page.text)
        assert assets and all(a.startswith("/static/") and client.get(a).is_success for a in assets)
    assert client.get("/docs").status_code == 404


def test_users_text_stays_text(client):
    markup = '"><img src=x onerror=alert(1)>'
    id = client.report(f"{markup} Acute subdural {markup} hematoma.", f"1{markup}")["id"]
    client.report(f"Acute infarct. {markup}", f"1{markup}", stage="corrected")
    client.json("PUT", f"/api/reports/{id}/review", {}, reader=markup)
    case = client.json("POST", "/api/cases", {"name": markup})["id"]
    for path in ("/worklist", "/review", "/cases", f"/cases/{case}"):
        page = client.get(path, params={"id": id, "search": markup, "reader": markup}).text
        assert "&lt;img" in page and "<img" not in page


def test_errors_and_logs_repeat_no_input(client, monkeypatch, caplog):
    secret = "TEST^PATIENT"
    refused = client.post("/api/reports", json={"text": [secret], "stage": secret})
    assert refused.status_code == 422 and secret not in refused.text

    def fail(*arguments):
        raise ValueError(secret)

    monkeypatch.setattr(worklist, "page", fail)
    failed = client.get("/api/worklist")
    assert failed.status_code == 500 and "ValueError" in caplog.text
    assert secret not in failed.text + caplog.text


def test_without_a_login_other_users_of_the_machine_need_the_token(make_client):
    client = make_client(Access(TOKEN, login=False))
    assert client.get("/api/worklist").is_success
    client.app_state["is_owner"] = lambda: False
    assert client.get("/api/worklist").status_code == 401
    assert client.get("/cases", headers={"Accept": "text/html"}).url.path == "/login"
    assert client.get("/api/worklist", headers={"Authorization": f"Bearer {TOKEN}"}).is_success


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whose a connection is")
def test_a_connection_is_the_owners_only_while_its_socket_is(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        with socket.create_connection(listening.getsockname()) as own:
            ends = own.getsockname(), own.getpeername()
            assert owner.is_owner(*ends)
            if os.geteuid() == 0:
                os.fchown(own.fileno(), 65534, -1)
            else:
                monkeypatch.setattr(os, "geteuid", lambda: 65534)
            assert not owner.is_owner(*ends)
        monkeypatch.undo()
        assert not owner.is_owner(*ends)  # a closed socket is listed as root's
