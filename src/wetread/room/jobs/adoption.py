"""Changing the model: what that would do to the worklist, and then doing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from wetread.core.progress import Progress
from wetread.pages.wording import counted
from wetread.room.reports.labelling import (
    BATCH,
    Labelling,
    counting,
    labelled_item,
    relabel,
    versions_of,
)
from wetread.room.room import Room
from wetread.room.store import jobs, model_changes, reports, reviews, worklist
from wetread.room.store.database import ConflictError, MissingError, set_setting
from wetread.room.store.model_changes import EFFECTS, Effect, PriorityChange
from wetread.room.store.worklist import Item, is_alarming, is_lowered, outranks

MOST_LISTED = 200
"""Of each effect."""


@dataclass(frozen=True)
class Preview:
    """Its changes are known once its job is done."""

    model: int
    job: jobs.Job
    counts: dict[Effect, int]
    changes: dict[Effect, list[tuple[Item, PriorityChange]]]


def _check_exists(db: Connection, model: int) -> None:
    if model and model not in [each.id for each in reviews.models(db)]:
        raise MissingError(f"There is no model {model}.")


def queue_preview(room: Room, model: int) -> jobs.Job:
    with room.database.writing() as db:
        _check_exists(db, model)
        return jobs.enqueue(db, "preview", subject=str(model))


def _latest_preview(db: Connection) -> jobs.Job | None:
    """None if a model was adopted after it."""
    preview, adoption = jobs.latest(db, "preview"), jobs.latest(db, "relabel")
    return None if preview and adoption and adoption.due > preview.due else preview


def preview(room: Room) -> Preview | None:
    with room.database.reading() as db:
        if (job := _latest_preview(db)) is None:
            return None
        if job.state != "done":
            return Preview(int(job.subject), job, {}, {})
        changes = {
            effect: [
                (worklist.get(db, change.report), change)
                for change in model_changes.listed(db, effect, MOST_LISTED)
            ]
            for effect in EFFECTS
        }
        return Preview(int(job.subject), job, model_changes.counts(db), changes)


def adopt(room: Room, model: int, agreed: Sequence[Effect] = ()) -> jobs.Job:
    """Use this model from now on, and label what is stored afresh. An older one is a way back.

    `agreed` are the effects that the user accepts, for the reports that its preview found.
    """
    with room.database.writing() as db:
        _check_exists(db, model)
        shown = _latest_preview(db)
        if agreed and not (shown and shown.state == "done" and shown.subject == str(model)):
            raise ConflictError("Preview this model first, to see which reports it would change.")
        model_changes.agree(db, agreed)
        set_setting(db, "model", model)
        return jobs.enqueue(db, "relabel")


def outdated(room: Room) -> list[int]:
    """The reports that another model, or another release, labelled."""
    _, name = room.labeler()
    with room.database.reading() as db:
        return reports.labelled_otherwise(db, name)


def _batches(
    room: Room, ids: Sequence[int], model: int | None, progress: Progress
) -> Iterator[tuple[Sequence[int], Labelling]]:
    """These reports, some at a time, labelled by this model or by the one in use."""
    for start in range(0, len(ids), BATCH):
        progress("Labelling the stored reports", start, len(ids))
        some = ids[start : start + BATCH]
        with room.database.reading() as db:
            ahead = [counting(versions_of(db, item.id)) for item in worklist.those_of(db, some)]
        yield some, Labelling(room, ahead, model)


def _effect(before: Item, item: Item) -> Effect | None:
    if before.acknowledged is not None:
        return "reopens" if is_alarming(before, item) else None
    if is_lowered(before, item):
        return "lowers"
    return "raises" if outranks(item.priority, before.priority) else None


def _changes(db: Connection, ids: Sequence[int], labelling: Labelling) -> Iterator[PriorityChange]:
    for before in worklist.those_of(db, ids):
        versions, review = versions_of(db, before.id), reviews.get(db, before.id)
        item, _, _ = labelled_item(before, versions, review, labelling)
        if effect := _effect(before, item):
            yield PriorityChange(
                item.id, effect, before.priority, item.priority, item.reason, before.position
            )


def run_preview(room: Room, job: jobs.Job, progress: Progress) -> str:
    with room.database.writing() as db:
        model_changes.clear(db)
        ids = reports.every(db)
    for some, labelling in _batches(room, ids, int(job.subject), progress):
        with room.database.reading() as db:
            changes = list(_changes(db, some, labelling))
        with room.database.writing() as db:
            model_changes.add(db, changes)
    return f"Tried it on {counted(len(ids), 'report')}."


def run_relabel(room: Room, job: jobs.Job, progress: Progress) -> str:
    count, still_closed = 0, 0
    while ids := outdated(room):  # an import that was under way may have added to them
        for some, labelling in _batches(room, ids, None, progress):
            with room.database.writing() as db:
                for before in worklist.those_of(db, some):
                    item = relabel(db, before.id, labelling, model_alone=True)
                    if item.acknowledged and is_alarming(before, item):
                        still_closed += 1
        count += len(ids)
    said = f"Labelled {counted(count, 'report')} afresh."
    if still_closed:
        risen = counted(still_closed, "report")
        said += f" {risen} rose to urgent or critical, and stayed acknowledged."
    return said
