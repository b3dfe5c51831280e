"""Cases, with what was corrected, and their readers' blinded differentials."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from sqlite3 import Connection, Row
from typing import Any

from wetread.core.features import FeatureValue
from wetread.room.store.database import MissingError


@dataclass(frozen=True)
class Case:
    id: int
    study_key: str | None = None
    """Joins the images of a study that arrives over DICOM."""
    patient_key: str = ""
    simulated: bool = False
    blinded: bool = False
    files: int = 0
    bytes: int = 0
    final_diagnosis: str = ""
    corrections: Mapping[str, FeatureValue] = field(default_factory=dict)
    """The clinical facts as given, and the imaging features that a radiologist changed."""
    series: Mapping[str, str] = field(default_factory=dict)
    """The user's own choices of series."""
    offered: Sequence[Mapping[str, Any]] = ()
    """Every series of the study, as `wetread series` lists them."""
    result: Mapping[str, Any] | None = None
    history: str = ""
    """The clinical history, in words."""


@dataclass(frozen=True)
class Reading:
    case: int
    reader: str
    group: str
    diagnoses: tuple[str, ...]


_FIELDS = [field.name for field in fields(Case)]
_AS_JSON = ("corrections", "series", "offered", "result")
_SAVE = (
    f"INSERT INTO cases ({', '.join(_FIELDS)}) VALUES ({', '.join('?' * len(_FIELDS))}) "
    f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{n} = excluded.{n}' for n in _FIELDS[1:])}"
)


def _case(row: Row) -> Case:
    flags = {name: bool(row[name]) for name in ("simulated", "blinded")}
    return Case(**{**dict(row), **flags, **{name: json.loads(row[name]) for name in _AS_JSON}})


def save(db: Connection, case: Case) -> None:
    values = vars(case)
    db.execute(_SAVE, [json.dumps(values[n]) if n in _AS_JSON else values[n] for n in _FIELDS])


def get(db: Connection, id: int) -> Case:
    row = db.execute("SELECT * FROM cases WHERE id = ?", [id]).fetchone()
    if row is None:
        raise MissingError(f"There is no case {id}. It may have been deleted.")
    return _case(row)


def find(db: Connection, study_key: str) -> int | None:
    row = db.execute("SELECT id FROM cases WHERE study_key = ?", [study_key]).fetchone()
    return row and int(row[0])


def newest(db: Connection, before: int | None = None, limit: int = -1) -> list[int]:
    query = "SELECT id FROM cases WHERE id < ifnull(?, 1 << 62) ORDER BY id DESC LIMIT ?"
    return [id for (id,) in db.execute(query, [before, limit])]


def comparable(db: Connection, case: Case, limit: int) -> list[tuple[int, bool]]:
    """The other diagnosed cases that are not blinded, and whether each has this patient's key.

    Those that have it come first, and then the newest.
    """
    rows = db.execute(
        "SELECT id, patient_key != '' AND patient_key = ? AS same FROM cases "
        "WHERE id != ? AND NOT blinded AND result != 'null' ORDER BY same DESC, id DESC LIMIT ?",
        [case.patient_key, case.id, limit],
    )
    return [(id, bool(same)) for id, same in rows]


def concluded(db: Connection) -> list[Case]:
    """Those with a final diagnosis."""
    return list(map(_case, db.execute("SELECT * FROM cases WHERE final_diagnosis != ''")))


def add_reading(db: Connection, reading: Reading) -> None:
    """A reader's name and group are the same in all their readings."""
    query = 'SELECT reader, "group" FROM readings WHERE reader = ?'
    reader, group = db.execute(query, [reading.reader]).fetchone() or (reading.reader, "other")
    group = reading.group or group
    db.execute(
        "INSERT INTO readings VALUES (?, ?, ?, ?)",
        [reading.case, reader, group, json.dumps(reading.diagnoses)],
    )
    db.execute('UPDATE readings SET "group" = ? WHERE reader = ?', [group, reader])


def readings(db: Connection, id: int) -> list[Reading]:
    rows = db.execute('SELECT * FROM readings WHERE "case" = ? ORDER BY rowid', [id])
    return [Reading(id, reader, group, tuple(json.loads(top))) for _, reader, group, top in rows]


def has_read(db: Connection, id: int, reader: str) -> bool:
    query = 'SELECT 1 FROM readings WHERE "case" = ? AND reader = ?'
    return db.execute(query, [id, reader]).fetchone() is not None


def read_by(db: Connection, reader: str) -> set[int]:
    return {id for (id,) in db.execute('SELECT "case" FROM readings WHERE reader = ?', [reader])}


def group_of(db: Connection, reader: str) -> str:
    row = db.execute('SELECT "group" FROM readings WHERE reader = ?', [reader]).fetchone()
    return str(row[0]) if row else ""


def next_unread(db: Connection, reader: str, besides: int) -> int | None:
    """The oldest blinded case that is ready, and that this reader has yet to read."""
    row = db.execute(
        "SELECT id FROM cases WHERE blinded AND id != ? AND result != 'null' AND NOT EXISTS "
        '(SELECT 1 FROM readings WHERE "case" = id AND reader = ?) ORDER BY id LIMIT 1',
        [besides, reader],
    ).fetchone()
    return row and int(row[0])
