"""People's labels for reports, and the models that were trained on them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

from wetread.core.reports import State
from wetread.room.store.database import now

_SELECT = (
    "SELECT report, name, patient_key, simulated, reader, reviewed, reviews.text, states "
    "FROM reviews JOIN reports ON reports.id = report JOIN items ON items.id = report"
)
_COUNTS = "reviewed = (SELECT max(reviewed) FROM reviews AS own WHERE own.report = reviews.report)"
"""Of a report's reviews, the latest counts."""


@dataclass(frozen=True)
class Review:
    report: int
    name: str
    patient_key: str
    simulated: bool
    reader: str
    saved: int
    """When. No two reviews have the same time."""
    text: str
    states: Mapping[str, State]


@dataclass(frozen=True)
class TrainedLabeler:
    id: int
    trained: int
    comparison: Mapping[str, Any]


def _select(db: Connection, clause: str, *values: int) -> list[Review]:
    return [
        Review(
            *row[:-1],  # type: ignore[misc]
            states={key: State(state) for key, state in json.loads(row[-1]).items()},
        )
        for row in db.execute(f"{_SELECT} {clause}", values)
    ]


def save(db: Connection, report: int, reader: str, text: str, states: Mapping[str, State]) -> None:
    db.execute(
        "INSERT INTO reviews VALUES (?, ?, ?, ?, ?)",
        [report, reader, now(db), json.dumps(dict(states)), text],
    )


def delete(db: Connection, review: Review) -> None:
    query = "DELETE FROM reviews WHERE report = ? AND reviewed = ?"
    db.execute(query, [review.report, review.saved])


def history(db: Connection, report: int) -> list[Review]:
    """The latest first."""
    return _select(db, "WHERE report = ? ORDER BY reviewed DESC", report)


def get(db: Connection, report: int) -> Review | None:
    """The one that counts. It may be of an earlier text."""
    return next(iter(history(db, report)), None)


def every(db: Connection) -> list[Review]:
    """One for each report."""
    return _select(db, f"WHERE {_COUNTS} ORDER BY report")


def count(db: Connection) -> int:
    return int(db.execute("SELECT count(DISTINCT report) FROM reviews").fetchone()[0])


def previous(db: Connection, reader: str, shown: int | None) -> int | None:
    """The report that this reader reviewed before the one shown, or else their last."""
    row = db.execute(
        "SELECT report, max(reviewed) AS last FROM reviews WHERE reader = ?1 GROUP BY report "
        "HAVING last < ifnull((SELECT max(reviewed) FROM reviews WHERE reader = ?1 "
        "AND report = ?2), 1 << 62) ORDER BY last DESC LIMIT 1",
        [reader, shown],
    ).fetchone()
    return row and int(row[0])


def add_model(db: Connection, id: int, comparison: Mapping[str, Any]) -> None:
    db.execute("REPLACE INTO models VALUES (?, ?, ?)", [id, now(db), json.dumps(comparison)])


def models(db: Connection) -> list[TrainedLabeler]:
    """The latest first."""
    rows = db.execute("SELECT * FROM models ORDER BY id DESC")
    return [TrainedLabeler(id, trained, json.loads(comparison)) for id, trained, comparison in rows]
