"""The worklist's rows, in order of priority and then of waiting time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields, replace
from operator import attrgetter
from sqlite3 import Connection
from typing import Literal, NamedTuple

from wetread.core.reports import Priority
from wetread.room.store.database import MissingError, now, set_setting

UNRANKED = "unranked"
"""Not read yet, unreadable or blinded. It may be anything, so it comes before the routine."""
OTHER = "other"
"""A report of another part of the body. It is not ours to rank, so it comes last."""
PRIORITIES = (
    Priority.CRITICAL,
    Priority.URGENT,
    UNRANKED,
    Priority.ROUTINE,
    Priority.NORMAL,
    OTHER,
)
ItemKind = Literal["report", "case"]
_ACKNOWLEDGED = len(PRIORITIES)
"""The last band."""
_MOST_TERMS = 12
_HAS_DETAIL = (
    "EXISTS (SELECT 1 FROM details WHERE report = items.id AND detail = ? "
    "AND value = ifnull(?, value) AND value >= ifnull(?, value))"
)


class Position(NamedTuple):
    """A place on the worklist. No two items have the same."""

    band: int
    """Each of `PRIORITIES` has one, in their order, and the acknowledged items have the last."""
    turn: int
    """The order within the band."""

    def __str__(self) -> str:
        return f"{self.band}_{self.turn}"


@dataclass(frozen=True)
class Item:
    id: int
    kind: ItemKind
    name: str
    priority: str = UNRANKED
    reason: str = ""
    findings: str = ""
    """The keys of those that are present or uncertain, with spaces between."""
    since: int = 0
    """When it began to wait."""
    revision: int = 1
    """Rises with each change that must be seen before the item is acknowledged."""
    acknowledged: int | None = None
    acknowledged_by: str = ""
    text: str = ""
    accession: str = ""

    @property
    def position(self) -> Position:
        """Open items by priority and age; after them the acknowledged, latest first."""
        if self.acknowledged is None:
            return Position(PRIORITIES.index(self.priority), self.since)
        return Position(_ACKNOWLEDGED, -self.acknowledged)


@dataclass(frozen=True)
class DetailFilter:
    """Reports that state this detail: at all, as this `value`, or as at `least` this much."""

    detail: str
    value: str | None = None
    least: float | None = None


@dataclass(frozen=True)
class Filter:
    search: str = ""
    """Words that must all occur; "a phrase" in quotes; a closing * for any ending."""
    priority: str = ""
    kind: str = ""
    finding: str = ""
    show: Literal["open", "acknowledged", "all"] = "open"
    after: Position | None = None
    """The position of the last row of the page before."""
    limit: int = 50
    details: tuple[DetailFilter, ...] = ()


_FIELDS = [field.name for field in fields(Item)]
_COLUMNS = ", ".join(f"items.{name}" for name in _FIELDS)
_STORED = [*_FIELDS[1:], *Position._fields]
_values = attrgetter(*_FIELDS[1:], "position.band", "position.turn", "id")
_UPDATE = f"UPDATE items SET {', '.join(f'{name} = ?' for name in _STORED)} WHERE id = ?"


def add(db: Connection, items: Sequence[Item]) -> list[Item]:
    """They get their ids and their times of arrival here."""
    [last] = db.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = 'items'").fetchone()
    first, since = (last or 0) + 1, now(db, len(items))
    added = [replace(item, id=first + n, since=since + n) for n, item in enumerate(items)]
    # The search index writes a segment for each statement, so all go in with one.
    columns = ", ".join([*_STORED, "id"])
    db.execute(f"CREATE TEMP TABLE IF NOT EXISTS added ({columns})")
    db.executemany(f"INSERT INTO added VALUES ({'?, ' * len(_STORED)}?)", map(_values, added))
    db.execute(f"INSERT INTO items ({columns}) SELECT * FROM added")
    db.execute("DELETE FROM added")
    return added


def save(db: Connection, item: Item) -> None:
    db.execute(_UPDATE, _values(item))


def outranks(priority: str, other: str) -> bool:
    return PRIORITIES.index(priority) < PRIORITIES.index(other)


def is_alarming(before: Item, item: Item) -> bool:
    """Whether it rose to urgent or critical."""
    return outranks(item.priority, before.priority) and outranks(item.priority, UNRANKED)


def is_lowered(before: Item, item: Item) -> bool:
    """Whether an open item would lose rank. One that was unranked had none to lose."""
    is_ranked = before.acknowledged is None and before.priority != UNRANKED
    return is_ranked and outranks(before.priority, item.priority)


def update(
    db: Connection, before: Item, item: Item, news: bool = False, may_reopen: bool = True
) -> Item:
    """News, and a rise to urgent or critical, must be acknowledged again.

    One that is still waiting keeps its place in the queue.
    """
    if (news or is_alarming(before, item)) and (may_reopen or item.acknowledged is None):
        since = item.since if item.acknowledged is None else now(db)
        item = replace(
            item, since=since, revision=item.revision + 1, acknowledged=None, acknowledged_by=""
        )
    if item != before:
        save(db, item)
    return item


def get(db: Connection, id: int, kind: ItemKind | None = None) -> Item:
    row = db.execute(f"SELECT {_COLUMNS} FROM items WHERE id = ?", [id]).fetchone()
    if row is None or kind not in (None, row["kind"]):
        raise MissingError(f"There is no {kind or 'item'} {id}. It may have been deleted.")
    return Item(*row)


def those_of(db: Connection, ids: Sequence[int]) -> list[Item]:
    """Those that still exist."""
    query = f"SELECT {_COLUMNS} FROM items WHERE id IN ({', '.join('?' * len(ids))})"
    return [Item(*row) for row in db.execute(query, ids)]


def delete(db: Connection, id: int) -> None:
    """With everything that refers to it. `Database.scrub` must follow."""
    db.execute("DELETE FROM items WHERE id = ?", [id])
    set_setting(db, "unscrubbed", id)


def is_empty(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM items LIMIT 1").fetchone() is None


def open_counts(db: Connection) -> dict[str, int]:
    query = "SELECT count(*) FROM items WHERE band = ?"
    return {
        priority: db.execute(query, [band]).fetchone()[0]
        for band, priority in enumerate(PRIORITIES)
    }


def _phrase(typed: str) -> str:
    """Only words reach the index, so nothing typed is taken for its query language."""
    return '"{}"'.format(" ".join(re.findall(r"[^\W_]+", typed)[:_MOST_TERMS]))


def _match(wanted: Filter) -> str:
    terms = re.findall(r'["“”][^"“”]*["“”]?|\S+', wanted.search)[:_MOST_TERMS]
    parts = []
    for term in terms:
        if re.search(r"[^\W_]", term):
            any_ending = "*" if re.search(r"[^\W_]{3}\*$", term) else ""
            parts.append(f"{{name accession text}}: {_phrase(term)}{any_ending}")
    if wanted.finding:
        parts.append(f"findings: {_phrase(wanted.finding)}")
    return " AND ".join(parts)


def _conditions(wanted: Filter) -> Iterator[tuple[str, Sequence[object]]]:
    """What a row must meet, in SQL, each with its values."""
    if wanted.show != "all":
        yield "band < ?" if wanted.show == "open" else "band = ?", [_ACKNOWLEDGED]
    if wanted.priority:
        yield "priority = ?", [wanted.priority]
    if wanted.kind:
        yield "kind = ?", [wanted.kind]
    if match := _match(wanted):
        yield "id IN (SELECT rowid FROM search WHERE search MATCH ?)", [match]
    for detail in wanted.details:
        yield _HAS_DETAIL, astuple(detail)


def _rows(db: Connection, wanted: Filter, side: str, order: str, most: int) -> list[Item]:
    """Those that match, on one `side` of the filter's position.

    It walks the index of the order. SQLite would else read and sort every row that a word finds.
    """
    conditions = [(f"(band, turn) {side} (?, ?)", wanted.after or (0, 0)), *_conditions(wanted)]
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM items INDEXED BY items_in_order "
        f"WHERE {' AND '.join(sql for sql, _ in conditions)} "
        f"ORDER BY band {order}, turn {order} LIMIT ?",
        [*(value for _, values in conditions for value in values), most],
    )
    return [Item(*row) for row in rows]


def page(db: Connection, wanted: Filter) -> list[Item]:
    return _rows(db, wanted, ">", "ASC", wanted.limit)


def positions_before(db: Connection, wanted: Filter, most: int) -> list[Position]:
    """Of the rows above this page, the nearest first."""
    return [item.position for item in _rows(db, wanted, "<=", "DESC", most)]
