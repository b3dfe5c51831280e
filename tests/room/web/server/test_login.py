"""Logging in and out: directly, over HTTPS and behind a proxy. All of it stays on 127.0.0.1."""

import shutil
import ssl
import subprocess
import threading
import webbrowser
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from urllib.parse import urlsplit

import httpx2 as httpx
import pytest
import uvicorn
from fastapi.testclient import TestClient

import wetread
from wetread.room.web import server
from wetread.room.web.access import Access

TOKEN = "a-token-for-the-tests"
PAGE = {"Accept": "text/html"}


def log_in_work_and_log_out(browser):
    """Gives the cookie's header."""
    origin = {"Origin": str(browser.base_url).rstrip("/")}
    login = browser.get("/cases?before=7", headers=PAGE, follow_redirects=True)
    assert login.url.path == "/login" and login.url.scheme == browser.base_url.scheme
    assert 'data-then="/cases?before=7"' in login.text
    cookie = browser.post("/api/session", json={"token": TOKEN}, headers=origin).headers[
        "set-cookie"
    ]
    assert browser.post("/api/reports", json={"text": "Normal."}, headers=origin).is_success
    assert browser.delete("/api/session", headers=origin).is_success
    kept = {"Cookie": cookie.partition(";")[0]}
    assert browser.get("/api/worklist", headers=kept).status_code == 401
    return cookie


def test_a_cookie_is_worthless_after_logging_out(make_client):
    assert "Secure" not in log_in_work_and_log_out(make_client(Access(TOKEN)))


def test_a_session_outlasts_a_restart_but_not_its_token(make_client):
    first = make_client(Access(TOKEN))
    first.post("/api/session", json={"token": TOKEN})
    for token, status in ((TOKEN, 200), (f"{TOKEN}-new", 401)):
        restarted = make_client(Access(token))
        restarted.cookies = first.cookies
        assert restarted.get("/api/worklist").status_code == status


@pytest.mark.parametrize("then", ["//a.invalid", "/\\a.invalid", "/\t/a.invalid", "javascript:0"])
def test_a_login_leads_to_no_other_site(make_client, then):
    assert 'data-then="/"' in make_client(Access(TOKEN)).get("/login", params={"then": then}).text


def test_where_the_owner_cannot_be_told_the_browser_gets_a_link_that_logs_in_once(
    tmp_path, monkeypatch
):
    opened, statuses = Queue(), []

    def run(self, sockets):
        link = urlsplit(opened.get(timeout=10))
        assert link.path == "/login" and link.fragment != self.config.app.state.access.token
        for _ in range(2):
            browser = TestClient(self.config.app, "http://127.0.0.1")
            browser.post("/api/session", json={"token": link.fragment})
            statuses.append(browser.get("/api/worklist").status_code)

    monkeypatch.setattr(server, "can_tell_owner", lambda: False)  # as on macOS and Windows
    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setattr(uvicorn.Server, "run", run)
    wetread.serve(0, tmp_path, browser=True)
    assert statuses == [200, 401]


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    monkeypatch.setenv("WETREAD_TOKEN", TOKEN)
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout - -out -"
    )
    pem = subprocess.run(command.split(), check=True, capture_output=True, timeout=60).stdout
    (tmp_path / "room.pem").write_bytes(pem)
    return tmp_path / "room.pem"


def trusting(certificate, url):
    context = ssl.create_default_context(cafile=certificate)
    return httpx.Client(base_url=url, verify=context, timeout=60, trust_env=False)


def test_over_https(serve, certificate):
    url = serve("--login", "--certificate", certificate).url.replace("http:", "https:")
    with trusting(certificate, url) as browser:
        assert "Secure" in log_in_work_and_log_out(browser)


@contextmanager
def https_proxy(certificate, upstream):
    """It passes on the headers that the guide asks of a proxy."""

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            added = {"X-Forwarded-For": "127.0.0.1", "X-Forwarded-Proto": "https"}
            connection = HTTPConnection(urlsplit(upstream).netloc, timeout=60)
            connection.request(self.command, self.path, body, {**self.headers, **added})
            reply = connection.getresponse()
            self.send_response_only(reply.status)
            for header in reply.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.read())
            connection.close()

        do_GET = do_POST = do_DELETE = relay

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"https://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


def test_behind_a_proxy(serve, certificate):
    with (
        https_proxy(certificate, serve("--login").url) as url,
        trusting(certificate, url) as browser,
    ):
        assert "Secure" in log_in_work_and_log_out(browser)
