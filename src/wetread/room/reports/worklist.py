"""Reading the worklist, and acknowledging what is on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from sqlite3 import Connection

from wetread.core.errors import InputError
from wetread.core.reports import Labels, State
from wetread.room.reports.labelling import states_of
from wetread.room.room import Room
from wetread.room.store import jobs, reports, reviews, worklist
from wetread.room.store.database import ConflictError, now
from wetread.room.store.worklist import Filter, Item


@dataclass(frozen=True)
class Entry:
    item: Item
    labels: Labels | None = None
    """The model's, for a report."""
    states: Mapping[str, State] = field(default_factory=dict)
    """Those that count: the model's, or a reviewer's."""
    review: reviews.Review | None = None
    """If it is of the present text."""
    versions: tuple[reports.Version, ...] = ()

    @property
    def shown_labels(self) -> Labels | None:
        """The model's probabilities and sentences, with the states that count."""
        if self.labels is None:
            return None
        found = {
            key: finding
            if finding.state == self.states[key]
            else replace(finding, state=self.states[key])
            for key, finding in self.labels.findings.items()
        }
        return replace(self.labels, findings=found)


@dataclass(frozen=True)
class Page:
    entries: list[Entry]
    after: str | None
    """Where the next page starts, if there is one."""
    before: str | None
    """Likewise for the page before; empty if that is the first."""
    open_counts: dict[str, int]


def entry_of(db: Connection, item: Item, history: bool = False) -> Entry:
    if item.kind == "case":
        return Entry(item)
    versions = tuple(reports.versions(db, item.id)) if history else ()
    labels, review = reports.labels(db, item.id), reviews.get(db, item.id)
    current = review if review and review.text == item.text else None
    return Entry(item, labels, states_of(item.text, labels, review), current, versions)


def page(room: Room, wanted: Filter) -> Page:
    if wanted.finding and wanted.finding not in (findings := room.labeler()[0].findings):
        raise InputError(f"The findings are {', '.join(findings)}. Use one of those keys.")
    with room.database.reading() as db:
        items = worklist.page(db, replace(wanted, limit=wanted.limit + 1))
        after = str(items[wanted.limit - 1].position) if len(items) > wanted.limit else None
        entries = [entry_of(db, item) for item in items[: wanted.limit]]
        earlier = worklist.positions_before(db, wanted, wanted.limit + 1) if wanted.after else []
        before = str(earlier[-1]) if len(earlier) > wanted.limit else ""
        return Page(entries, after, before if earlier else None, worklist.open_counts(db))


def entry(room: Room, id: int, kind: worklist.ItemKind | None = None) -> Entry:
    with room.database.reading() as db:
        return entry_of(db, worklist.get(db, id, kind), history=True)


def check_revision(item: Item, seen: int | None) -> None:
    if seen not in (None, item.revision):
        raise ConflictError(f"This {item.kind} has changed since you opened it. Read it again.")


def acknowledge(room: Room, id: int, reader: str, revision: int | None = None) -> int | None:
    """Gives the time of this signature, or None if an earlier one stands."""
    with room.database.writing() as db:
        item = worklist.get(db, id)
        check_revision(item, revision)
        if item.acknowledged is not None:
            return None
        signed = now(db)
        worklist.save(db, replace(item, acknowledged=signed, acknowledged_by=reader))
        return signed


def reopen(room: Room, id: int, signed: int | None = None) -> None:
    """Undo the acknowledgement of that time, or any. The item goes back to its place."""
    with room.database.writing() as db:
        item = worklist.get(db, id)
        if signed is not None and item.acknowledged not in (None, signed):
            raise ConflictError(
                f"This {item.kind} was acknowledged again, by "
                f"{item.acknowledged_by or 'someone else'}. That acknowledgement stands."
            )
        worklist.save(db, replace(item, acknowledged=None, acknowledged_by=""))


def delete_report(room: Room, id: int) -> None:
    with room.database.writing() as db:
        worklist.delete(db, worklist.get(db, id, "report").id)
    room.database.scrub()


def is_empty(room: Room) -> bool:
    with room.database.reading() as db:
        return worklist.is_empty(db)


def job(room: Room, id: int) -> jobs.Job:
    with room.database.reading() as db:
        return jobs.get(db, id)


def latest_job(room: Room, kind: jobs.JobKind) -> jobs.Job | None:
    with room.database.reading() as db:
        return jobs.latest(db, kind)
