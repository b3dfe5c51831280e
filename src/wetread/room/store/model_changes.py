"""What another model would do to the worklist, and the priorities that are held against it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

from wetread.room.store.worklist import Item, Position

Effect = Literal["lowers", "raises", "reopens"]
"""The first two are of open reports."""
EFFECTS: tuple[Effect, ...] = ("lowers", "reopens", "raises")
_COLUMNS = "report, effect, was, priority, reason, band, turn"


@dataclass(frozen=True)
class PriorityChange:
    report: int
    effect: Effect
    was: str
    priority: str
    reason: str
    position: Position
    """The item's at the time. If it has moved since, the change is out of date."""


def clear(db: Connection) -> None:
    db.execute("DELETE FROM model_changes")


def add(db: Connection, changes: Iterable[PriorityChange]) -> None:
    """Those of reports that were deleted meanwhile are passed over."""
    db.executemany(
        f"REPLACE INTO model_changes ({_COLUMNS}) SELECT id, ?, ?, ?, ?, ?, ? FROM reports "
        "WHERE id = ?",
        ((c.effect, c.was, c.priority, c.reason, *c.position, c.report) for c in changes),
    )


def counts(db: Connection) -> dict[Effect, int]:
    found = dict(db.execute("SELECT effect, count(*) FROM model_changes GROUP BY 1").fetchall())
    return {effect: found.get(effect, 0) for effect in EFFECTS}


def listed(db: Connection, effect: Effect, most: int) -> list[PriorityChange]:
    """In the worklist's order."""
    query = f"SELECT {_COLUMNS} FROM model_changes WHERE effect = ? ORDER BY band, turn LIMIT ?"
    return [
        PriorityChange(report, effect, was, priority, reason, Position(*position))
        for report, _, was, priority, reason, *position in db.execute(query, [effect, most])
    ]


def agree(db: Connection, effects: Sequence[Effect]) -> None:
    """Keep only these changes, and have their reports labelled again."""
    among = ", ".join("?" * len(effects))
    db.execute(f"DELETE FROM model_changes WHERE effect NOT IN ({among})", effects)
    db.execute("UPDATE model_changes SET agreed = 1")
    db.execute("UPDATE reports SET labeler = '' WHERE id IN (SELECT report FROM model_changes)")


def take_agreed(db: Connection, before: Item, priority: str) -> bool:
    """Whether the user agreed to just this change. An agreement is used once."""
    taken = db.execute(
        "DELETE FROM model_changes WHERE report = ? AND agreed RETURNING band, turn, priority",
        [before.id],
    ).fetchone()
    return taken is not None and tuple(taken) == (*before.position, priority)


def held(db: Connection, report: int) -> tuple[str, str] | None:
    """A priority and its reason."""
    query = "SELECT priority, reason FROM held_priorities WHERE report = ?"
    row = db.execute(query, [report]).fetchone()
    return row and (row[0], row[1])


def hold(db: Connection, item: Item) -> None:
    db.execute(
        "REPLACE INTO held_priorities VALUES (?, ?, ?)", [item.id, item.priority, item.reason]
    )


def release(db: Connection, report: int) -> None:
    db.execute("DELETE FROM held_priorities WHERE report = ?", [report])


def held_count(db: Connection) -> int:
    """Of open reports."""
    query = (
        "SELECT count(*) FROM held_priorities JOIN items ON id = report WHERE acknowledged IS NULL"
    )
    return int(db.execute(query).fetchone()[0])
