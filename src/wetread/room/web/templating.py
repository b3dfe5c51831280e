"""The room's templates, on top of those that the offline pages use."""

import math
import re
import time
from functools import cache
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from wetread.core.features import KINDS, PAPERS
from wetread.core.reports import Priority
from wetread.diagnoses.overrides import implied_by
from wetread.pages.labels import PRIORITY, Piece, highlighted
from wetread.pages.render import environment
from wetread.room.reports.worklist import Entry
from wetread.room.web.parameters import moment

_CONCLUSION = re.compile(r"\b(?:impression|conclusion)s? *[:\n]", re.IGNORECASE)


def _waited(since: int) -> str:
    minutes = max(int(time.time() - since / 1e6) // 60, 0)
    if minutes < 120:
        return f"{minutes} min" if minutes else "just now"
    return f"{minutes // 60} h" if minutes < 48 * 60 else f"{minutes // (24 * 60)} d"


def _evidence(entry: Entry) -> list[Piece]:
    """The deciding sentences, led by those behind the priority; else the report's conclusion."""
    item, labels = entry.item, entry.shown_labels
    pieces = [piece for piece in highlighted(item.text, labels) if piece.state] if labels else []
    reason = item.reason.replace(" ", "_")
    leading = [p for p in pieces if any(key == PRIORITY or key in reason for key in p.findings)]
    if leading or (pieces and item.priority == Priority.ROUTINE):
        return [*leading, *(piece for piece in pieces if piece not in leading)]
    return [Piece(_CONCLUSION.split(item.text)[-1].strip() or item.text)]


@cache
def _templates() -> Environment:
    shared = environment()
    assert shared.loader is not None
    own = shared.overlay(loader=ChoiceLoader([PackageLoader("wetread.room.web"), shared.loader]))
    own.auto_reload = False
    own.globals = {
        **shared.globals,
        "highlighted": highlighted,
        "log": math.log,
        "kinds": KINDS,
        "papers": PAPERS,
        "implied_by": implied_by,
    }
    own.filters = {
        **shared.filters,
        "label": lambda key: key.replace("_", " ").capitalize(),
        "evidence": _evidence,
        "waited": _waited,
        "clock": lambda microseconds: f"{moment(microseconds):%Y-%m-%d %H:%M}",
    }
    return own


def show(request: Request, template: str, status: int = 200, **context: object) -> HTMLResponse:
    def link(**changes: object) -> str:
        """This page's address with some parameters changed, or dropped if empty. No search."""
        asked = {**request.query_params, **changes, "search": ""}
        return "?" + urlencode({name: value for name, value in asked.items() if value})

    has_login = request.app.state.access.login
    page = (
        _templates()
        .get_template(template)
        .render(context, link=link, is_refresh="x-live" in request.headers, has_login=has_login)
    )
    return HTMLResponse(page, status)
