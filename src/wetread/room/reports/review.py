"""Label review: the report that the model is least sure of, and a person's word on it."""

from collections.abc import Mapping
from dataclasses import dataclass

from wetread.core.errors import InputError
from wetread.core.reports import OK, State
from wetread.room.reports.labelling import Labelling, counting, doubts, relabel, versions_of
from wetread.room.reports.worklist import Entry, check_revision, entry_of
from wetread.room.room import Room
from wetread.room.store import reports, reviews, worklist
from wetread.room.store.database import ConflictError

_REVIEWED_MEANWHILE = "This report's review changed meanwhile. Check the labels that it has now."


@dataclass(frozen=True)
class Desk:
    entry: Entry | None
    question: str | None
    """The finding that is most in doubt."""
    waiting: int
    reviewed: int
    previous: int | None
    """The report that this reader reviewed before."""
    history: list[reviews.Review]
    """The report's reviews, the latest first."""


def desk(room: Room, reader: str, skip: int = 0, id: int | None = None) -> Desk:
    """The most doubtful report after `skip` others, or the one asked for."""
    with room.database.reading() as db:
        previous = reviews.previous(db, reader, id)
        id = id or reports.most_doubtful(db, skip)
        entry = entry_of(db, worklist.get(db, id, "report")) if id else None
        doubt = doubts(entry.labels) if entry and entry.labels else {}
        question = max(doubt, key=doubt.__getitem__, default=None)
        counts = reports.unreviewed_count(db), reviews.count(db)
        reviewed = reviews.history(db, id) if id else []
        return Desk(entry if question else None, question, *counts, previous, reviewed)


def history(room: Room, id: int) -> list[reviews.Review]:
    with room.database.reading() as db:
        return reviews.history(db, id)


def _labelling_for(room: Room, id: int) -> Labelling:
    with room.database.reading() as db:
        return Labelling(room, [counting(versions_of(db, worklist.get(db, id, "report").id))])


def _check_latest(latest: reviews.Review | None, seen: int | None) -> None:
    """`seen` is the time of the latest review that the reader saw; 0 if they saw none."""
    if seen not in (None, latest.saved if latest else 0):
        raise ConflictError(_REVIEWED_MEANWHILE)


def review(
    room: Room,
    id: int,
    reader: str,
    states: Mapping[str, State],
    revision: int | None = None,
    reviewed: bool | None = None,
    follows: int | None = None,
) -> None:
    """Findings that `states` leaves out are confirmed as they stand. Earlier reviews are kept.

    `revision`, `reviewed` and `follows` are what the reader saw, since all readers are offered
    the same report.
    """
    labelling = _labelling_for(room, id)
    with room.database.writing() as db:
        entry = entry_of(db, worklist.get(db, id, "report"))
        check_revision(entry.item, revision)
        _check_latest(reviews.get(db, id), follows)
        if entry.review and reviewed is False:
            raise ConflictError(_REVIEWED_MEANWHILE)
        if entry.labels is None or entry.labels.status != OK:
            raise ConflictError("This report could not be labelled, so there is nothing to review.")
        if not states.keys() <= entry.states.keys():
            raise InputError(f"The findings are {', '.join(entry.states)}. Use those keys.")
        reviews.save(db, id, reader, entry.item.text, {**entry.states, **states})
        relabel(db, id, labelling)


def withdraw(room: Room, id: int, reader: str, seen: int | None = None) -> None:
    """Take back the reader's own review. The one before it, or the model, counts again."""
    labelling = _labelling_for(room, id)
    with room.database.writing() as db:
        _check_latest(latest := reviews.get(db, id), seen)
        if latest is None or latest.reader.casefold() != reader.casefold():
            raise ConflictError("Only the latest review can be withdrawn, by its own reviewer.")
        reviews.delete(db, latest)
        relabel(db, id, labelling)
