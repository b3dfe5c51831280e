"""What every request passes first: its host, origin, rate, login and size are checked."""

import re
import time
from functools import lru_cache
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wetread.room.cases import bundles
from wetread.room.cases.case_files import MOST_BYTES
from wetread.room.faults import log_fault
from wetread.room.web.access import Access

REQUESTS_PER_SECOND, BURST = 500, 2000
"""For each client address."""
LONGEST_ADDRESS = 64 << 10
"""With the header X-Query, which must hold the longest text that the differential reads."""
USUAL_BODY = 64 << 10
BODIES = {
    r"/api/cases/\d+/files(/.+)?": MOST_BYTES,
    r"/api/cases/\d+/bundles": bundles.MOST_BYTES,
    "/api/imports": 1 << 30,
    "/api/reports(/batch)?": 16 << 20,
}
_OPEN_TO_ALL = re.compile(r"/login|/api/session|/static/[\w.]+")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(status: int, message: str, **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse({"error": message}, status, named)


def _host(request: Request) -> str | None:
    named = re.fullmatch(r"(?:\[([\w:.]+)\]|([\w.-]+))(?::\d+)?", request.headers.get("host", ""))
    return named and (named[1] or named[2]).lower()


def _is_cross_site(request: Request) -> bool:
    """Following a link from elsewhere is fine. Programs send neither header."""
    headers = request.headers
    if request.method == "GET" and headers.get("sec-fetch-dest") == "document":
        return False
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers["host"]


def _login_address(request: Request) -> str:
    """It leads back to the page that was asked for."""
    path, query = request.scope["path"], request.scope["query_string"].decode("latin_1")
    if path == "/":
        return "/login"
    return "/login?" + urlencode({"then": f"{path}?{query}" if query else path})


class _Allowance:
    def __init__(self) -> None:
        self._left, self._at = float(BURST), time.monotonic()

    def take(self) -> bool:
        now = time.monotonic()
        self._left = min(self._left + (now - self._at) * REQUESTS_PER_SECOND, BURST)
        self._at = now
        if self._left < 1:
            return False
        self._left -= 1
        return True


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._allowance = lru_cache(1000)(lambda client: _Allowance())

    def _objection(self, request: Request, limit: int) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if not self._access.is_own(_host(request), request.scope["server"][0]):
            return refusal(400, "That is not this server's name. Start it with --host-name NAME.")
        if _is_cross_site(request):
            return refusal(403, "Requests from other sites are refused.")
        if not self._access.login and ("forwarded" in headers or "x-forwarded-for" in headers):
            return refusal(403, "Behind a proxy, the server needs a login. Start it with --login.")
        if not self._allowance(request.client and request.client.host).take():
            message = f"The limit is {REQUESTS_PER_SECOND} requests a second. Send them in batches."
            return refusal(429, message, Retry_After="1")
        if not (_OPEN_TO_ALL.fullmatch(path) or self._access.admits(request)):
            if request.method == "GET" and "text/html" in headers.get("accept", ""):
                return RedirectResponse(_login_address(request), 303)
            message = "Log in, or send the header Authorization: Bearer TOKEN."
            return refusal(401, message, WWW_Authenticate="Bearer")
        if len(path) + len(request.scope["query_string"]) > LONGEST_ADDRESS:
            size = f"{LONGEST_ADDRESS >> 10} kB"
            return refusal(414, f"The text or the address is longer than {size}. Shorten it.")
        if int(headers.get("content-length", 0)) > limit:
            size = f"{limit >> 20:,} MB" if limit >> 20 else f"{limit >> 10} kB"
            return refusal(413, f"This is larger than the limit of {size}.")
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, answering = scope["path"], False
        limit = next((n for paths, n in BODIES.items() if re.fullmatch(paths, path)), USUAL_BODY)
        # Browsers and proxies keep addresses, so searches and file names travel in a header.
        if private := dict(scope["headers"]).get(b"x-query"):
            scope["query_string"] += b"&" + private

        async def answer(message: Message) -> None:
            nonlocal answering
            if message["type"] == "http.response.start":
                answering = True
                # Patients' data stays out of the browser's cache on disk.
                caching = "no-cache" if path.startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update({**_HEADERS, "Cache-Control": caching})
            await send(message)

        app = self._objection(Request(scope), limit) or RequestBodyLimitMiddleware(self._app, limit)
        try:
            await app(scope, receive, answer)
        except ClientDisconnect:
            pass
        except Exception as error:
            message = log_fault(error)
            if not answering:
                await refusal(500, message)(scope, receive, answer)
