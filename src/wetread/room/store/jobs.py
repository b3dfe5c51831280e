"""The queue of long work. A job stays in it until it has ended, so a crash loses none."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

from wetread.core.errors import InputError
from wetread.room.store.database import MissingError

JobKind = Literal["diagnose", "changes", "demo", "import", "retrain", "preview", "relabel"]
MOST_QUEUED = 10_000
_PENDING = "state IN ('queued', 'running')"
# The subject of a comparison starts with the number of the earlier case.
_COMPARES_WITH = "kind = 'changes' AND CAST(subject AS INTEGER) = ?"


class QueueFullError(InputError):
    """It can be asked for again later."""


@dataclass(frozen=True)
class Job:
    id: int
    kind: JobKind
    item: int | None
    subject: str
    state: Literal["queued", "running", "done", "failed"]
    due: float
    deaths: int
    """How often a worker died of it."""
    message: str
    """The step under way, and afterwards the outcome."""
    done: int
    total: int | None

    @property
    def pending(self) -> bool:
        return self.state in ("queued", "running")


def _select(db: Connection, clause: str, *values: object) -> list[Job]:
    return [Job(*row) for row in db.execute(f"SELECT * FROM jobs WHERE {clause}", values)]


def _among(kinds: Sequence[JobKind]) -> str:
    return f"kind IN ({', '.join('?' * len(kinds))})"


def enqueue(
    db: Connection, kind: JobKind, item: int | None = None, subject: str = "", delay: float = 0
) -> Job:
    """If the same job is still queued, only its time moves."""
    same = "kind = ? AND item IS ? AND subject = ? AND state = 'queued'"
    values = [time.time() + delay, kind, item, subject]
    if not db.execute(f"UPDATE jobs SET due = ? WHERE {same}", values).rowcount:
        [queued] = db.execute("SELECT count(*) FROM jobs WHERE state = 'queued'").fetchone()
        if queued >= MOST_QUEUED and kind in ("diagnose", "import"):
            raise QueueFullError(f"{MOST_QUEUED:,} studies and files are waiting. Send it later.")
        db.execute("INSERT INTO jobs (due, kind, item, subject) VALUES (?, ?, ?, ?)", values)
    return _select(db, same, *values[1:])[0]


def get(db: Connection, id: int) -> Job:
    if not (found := _select(db, "id = ?", id)):
        raise MissingError(f"There is no job {id}.")
    return found[0]


def latest(db: Connection, kind: JobKind, item: int | None = None) -> Job | None:
    found = _select(db, "kind = ? AND item IS ? ORDER BY id DESC LIMIT 1", kind, item)
    return found[0] if found else None


def latest_comparison(db: Connection, later: int, earlier: int) -> Job | None:
    found = _select(db, f"item = ? AND {_COMPARES_WITH} ORDER BY id DESC LIMIT 1", later, earlier)
    return found[0] if found else None


def pending(db: Connection, kinds: Sequence[JobKind]) -> list[Job]:
    return _select(db, f"{_PENDING} AND {_among(kinds)} ORDER BY id", *kinds)


def failed(db: Connection, kind: JobKind) -> list[Job]:
    return _select(db, "state = 'failed' AND kind = ? ORDER BY id", kind)


def forget_failed(db: Connection, kind: JobKind) -> None:
    db.execute("DELETE FROM jobs WHERE state = 'failed' AND kind = ?", [kind])


def running(db: Connection, kinds: Sequence[JobKind]) -> list[Job]:
    return _select(db, f"state = 'running' AND {_among(kinds)}", *kinds)


def next_due(db: Connection, kinds: Sequence[JobKind], within: float = 0) -> Job | None:
    clause = f"state = 'queued' AND due <= ? AND {_among(kinds)} ORDER BY due LIMIT 1"
    found = _select(db, clause, time.time() + within, *kinds)
    return found[0] if found else None


def update(db: Connection, job: Job) -> bool:
    """False if it was cancelled meanwhile."""
    updated = db.execute(
        "UPDATE jobs SET state = ?, deaths = ?, message = ?, done = ?, total = ? WHERE id = ?",
        [job.state, job.deaths, job.message, job.done, job.total, job.id],
    )
    return bool(updated.rowcount)


def cancel(db: Connection, item: int) -> bool:
    """True if one of the item's jobs, or a comparison with it, is running."""
    query = f"DELETE FROM jobs WHERE item = ? OR ({_COMPARES_WITH}) RETURNING state"
    states = db.execute(query, [item, item]).fetchall()
    return any(state == "running" for (state,) in states)


def postpone_incoming(db: Connection, delay: float) -> None:
    """For the studies that were still arriving over DICOM."""
    db.execute(
        "UPDATE jobs SET due = ? WHERE state = 'queued' "
        "AND item IN (SELECT id FROM cases WHERE study_key IS NOT NULL)",
        [time.time() + delay],
    )
