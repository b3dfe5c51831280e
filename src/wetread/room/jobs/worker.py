"""What a lane's worker process does: take the jobs that are due, and record how they went."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from wetread.core.errors import InputError
from wetread.core.progress import Progress
from wetread.room.cases.cases import save
from wetread.room.faults import log_fault
from wetread.room.jobs.imports import discard_upload
from wetread.room.room import Options, Room
from wetread.room.store import cases, jobs

# Each lane has a worker, so that a critical report never waits behind studies or a training.
LANES: dict[str, tuple[jobs.JobKind, ...]] = {
    "studies": ("diagnose", "changes", "demo"),
    "imports": ("import",),
    "labelers": ("retrain", "preview", "relabel"),
}
POLL_SECONDS = 0.1
_RUNNERS = {
    "diagnose": "studies:run_diagnosis",
    "changes": "changes:run_changes",
    "demo": "studies:run_demo",
    "import": "imports:run_import",
    "preview": "adoption:run_preview",
    "relabel": "adoption:run_relabel",
    "retrain": "retraining:run_retraining",
}
_IDLE_SECONDS = 300
"""Then it exits, which gives its memory back."""


def end(room: Room, job: jobs.Job) -> None:
    """Record how a job went. A case that failed keeps its earlier result, marked as such."""
    with room.database.writing() as db:
        if jobs.update(db, job) and job.state == "failed" and job.kind == "diagnose" and job.item:
            save(room, db, cases.get(db, job.item), news=True)
    if job.kind == "import" and not job.pending:
        discard_upload(room, job)


def _runner(kind: jobs.JobKind) -> Callable[[Room, jobs.Job, Progress], str]:
    """Imported only now, so that each lane loads only its own libraries."""
    return resolve_name(f"wetread.room.jobs.{_RUNNERS[kind]}")  # type: ignore[no-any-return]


def run_next(room: Room, lane: str) -> bool:
    """False if no job is due."""
    with room.database.reading() as db:
        if jobs.next_due(db, LANES[lane]) is None:
            return False
    with room.database.writing() as db:
        if (due := jobs.next_due(db, LANES[lane])) is None:
            return False
        job = replace(due, state="running", message="Starting", done=0, total=None)
        jobs.update(db, job)

    def progress(step: str, done: int, total: int | None) -> None:
        with room.database.writing() as db:
            jobs.update(db, replace(job, message=step, done=done, total=total))

    try:
        end(room, replace(job, state="done", message=_runner(job.kind)(room, job, progress)))
    except InputError as error:
        end(room, replace(job, state="failed", message=str(error)))
    except Exception as error:
        end(room, replace(job, state="failed", message=log_fault(error)))
    return True


def work(folder: Path, options: Options, lane: str) -> None:
    """Do the lane's jobs until none has come for a while."""
    try:
        room = Room(folder, options)
        _runner(LANES[lane][0])  # loads the libraries while the files are still arriving
        busy_at = time.monotonic()
        while time.monotonic() - busy_at < _IDLE_SECONDS:
            if run_next(room, lane):
                busy_at = time.monotonic()
            else:
                time.sleep(POLL_SECONDS)
    except Exception as error:
        log_fault(error)
        raise
