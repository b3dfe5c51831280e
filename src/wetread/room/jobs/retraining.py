"""Learning from the reviews, and comparing the models that came of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wetread.core.errors import InputError
from wetread.core.progress import Progress
from wetread.core.reports import State
from wetread.reports.labeler import STATES, Labeler
from wetread.room.exports import reviewed, split, write_reviews
from wetread.room.room import Room, keep, without_folder
from wetread.room.store import jobs, model_changes, reviews
from wetread.room.store.database import setting
from wetread.room.store.reviews import Review, TrainedLabeler
from wetread.workflows.reports.labeler import load_labeler

FEWEST_TRAINING, FEWEST_HELD_OUT = 10, 3


@dataclass(frozen=True)
class Labelers:
    in_use: int
    """0 for the one that the room started with."""
    trained: list[TrainedLabeler]
    retraining: jobs.Job | None
    relabelling: jobs.Job | None
    held: int
    """Open reports that keep the higher priority of an earlier model."""


def models(room: Room) -> Labelers:
    with room.database.reading() as db:
        latest = jobs.latest(db, "retrain"), jobs.latest(db, "relabel")
        return Labelers(
            setting(db, "model"), reviews.models(db), *latest, model_changes.held_count(db)
        )


def score(labeler: Labeler, held: Sequence[Review]) -> dict[str, dict[str, Any]]:
    """By finding and for `all`. Cells that the reviewer called uncertain are left out."""
    batch = labeler.label_batch([review.text for review in held])
    said = batch.states == STATES.index(State.PRESENT)
    truth = np.array([[review.states.get(key, "") for key in batch.findings] for review in held])
    present, absent = truth == State.PRESENT, truth == State.ABSENT
    counts = np.stack([present & said, present & ~said, absent & said]).sum(axis=1)
    columns = {"all": counts.sum(axis=1), **dict(zip(batch.findings, counts.T, strict=True))}
    return {key: _scores(*column.tolist()) for key, column in columns.items()}


def _scores(found: int, missed: int, false: int) -> dict[str, Any]:
    f1 = 2 * found / (2 * found + missed + false) if found + missed + false else None
    return {"present": found + missed, "missed": missed, "false": false, "f1": f1}


def run_retraining(room: Room, job: jobs.Job, progress: Progress) -> str:
    from wetread.workflows.reports.learning.train import train_labeler

    training, held = split(reviewed(room))
    if len(training) < FEWEST_TRAINING or len(held) < FEWEST_HELD_OUT:
        raise InputError(
            f"It takes {FEWEST_TRAINING} reviewed reports for training and {FEWEST_HELD_OUT} "
            f"held out, and there are {len(training)} and {len(held)}. Review some more."
        )
    in_use, target = models(room).in_use, room.labeler_file(job.id)
    with room.scratch() as scratch:
        write_reviews(training, scratch / "reviews.jsonl")
        try:
            train_labeler(scratch / "reviews.jsonl", scratch / target.name, progress=progress)
        except InputError as error:
            raise InputError(without_folder(str(error), scratch, "The reviews")) from None
        keep(scratch / target.name, target)
    progress("Comparing on the held-out reports", 0, None)
    comparison = {
        "training": len(training),
        "held_out": len(held),
        "against": in_use,
        "before": score(room.labeler_of(in_use), held),
        "after": score(load_labeler(target), held),
    }
    with room.database.writing() as db:
        reviews.add_model(db, job.id, comparison)
    return f"Trained model {job.id} on {len(training):,} reports."
