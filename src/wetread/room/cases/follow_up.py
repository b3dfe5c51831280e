"""Comparing a case with an earlier one: asking for it, and what a reader may see of it."""

import json
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from wetread.core.errors import InputError
from wetread.room.cases.cases import VIEW_NAME, is_hidden
from wetread.room.room import Room
from wetread.room.store import cases, jobs, worklist
from wetread.room.store.database import ConflictError, MissingError
from wetread.workflows.changes.result import RESULT_NAME

IGNORE_DATES = "ignore dates"
"""A job's subject is the earlier case's number, and then perhaps these words."""
_MOST_OFFERED = 200


@dataclass(frozen=True)
class FollowUp:
    earlier: worklist.Item
    later: worklist.Item
    job: jobs.Job
    outdated: bool
    """One of the two was diagnosed again afterwards, perhaps with other images."""
    folder: Path

    @property
    def state(self) -> str:
        return "ready" if self.job.state == "done" else self.job.state

    def _read(self, name: str) -> dict[str, Any]:
        if self.state != "ready":
            raise ConflictError("These cases have not been compared yet. Wait for the result.")
        stored: dict[str, Any] = json.loads((self.folder / name).read_bytes())
        return stored

    def result(self) -> dict[str, Any]:
        """The changes.json of `changes`."""
        return self._read(RESULT_NAME)

    def slices(self) -> dict[str, Any]:
        return self._read(VIEW_NAME)


def _find(room: Room, db: Connection, later: int, earlier: int, reader: str) -> FollowUp | None:
    if any(is_hidden(db, cases.get(db, id), reader) for id in (later, earlier)):
        raise ConflictError("One of these cases is blinded for this reader. Read it first.")
    if (job := jobs.latest_comparison(db, later, earlier)) is None:
        return None
    diagnoses = (jobs.latest(db, "diagnose", id) for id in (later, earlier))
    outdated = any(diagnosis and diagnosis.id > job.id for diagnosis in diagnoses)
    items = worklist.get(db, earlier), worklist.get(db, later)
    return FollowUp(*items, job, outdated, room.changes_folder(later, earlier))


def view(room: Room, later: int, earlier: int, reader: str) -> FollowUp:
    with room.database.reading() as db:
        if (found := _find(room, db, later, earlier, reader)) is None:
            raise MissingError(f"Case {later} has not been compared with case {earlier}.")
        return found


def ask(room: Room, later: int, earlier: int, reader: str, *, ignore_dates: bool) -> None:
    """Queue the comparison, unless it is under way or done already."""
    if later == earlier:
        raise InputError("A case cannot be compared with itself. Choose an earlier one.")
    with room.database.writing() as db:
        known = _find(room, db, later, earlier, reader)
        if any(cases.get(db, id).result is None for id in (later, earlier)):
            raise ConflictError("Both cases must be diagnosed first. Wait for their results.")
        if known is None or known.outdated or known.state == "failed":
            subject = f"{earlier} {IGNORE_DATES}" if ignore_dates else str(earlier)
            jobs.enqueue(db, "changes", later, subject)


def others(room: Room, id: int) -> list[tuple[worklist.Item, bool]]:
    """The cases to choose from, and whether each is known to be the same patient's."""
    with room.database.reading() as db:
        found = cases.comparable(db, cases.get(db, id), _MOST_OFFERED)
        return [(worklist.get(db, other), same_patient) for other, same_patient in found]
