"""Keeping a worker process alive for each kind of long work, for as long as there is any."""

import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace

from filelock import FileLock, Timeout

from wetread.core.errors import InputError
from wetread.core.host.cores import thread_settings
from wetread.room.cases.cases import rank_afresh
from wetread.room.faults import log_fault
from wetread.room.jobs.adoption import outdated
from wetread.room.jobs.imports import clear_imports
from wetread.room.jobs.worker import LANES, POLL_SECONDS, end, work
from wetread.room.reports.reports import file_inbox
from wetread.room.room import Room
from wetread.room.store import jobs
from wetread.workflows.workers.process import Worker

_HEAD_START_SECONDS = 5
_DIED = "Its worker crashed twice, perhaps for lack of memory. Free some, and try again."


class Lane:
    def __init__(self, room: Room, name: str) -> None:
        self._room, self._name = room, name
        # Its temporary files lie inside the room, as all patient data does.
        self._worker = Worker(thread_settings(), room.folder / "scratch", background=True)
        self._shift: Future[None] | None = None
        self._lock = threading.RLock()

    def wake(self) -> None:
        """Have a worker ready."""
        with self._lock:
            if self._shift is None:
                room = self._room
                self._shift = self._worker.submit(work, room.folder, room.options, self._name)

    def stop(self, blame: bool = False) -> None:
        """End the worker and its children. What it was doing goes back into the queue."""
        with self._lock:
            self._worker.stop()
            self._shift = None
            with self._room.database.reading() as db:
                interrupted = jobs.running(db, LANES[self._name])
                # A worker that cannot even start must not be started for ever.
                if blame and not interrupted and (due := jobs.next_due(db, LANES[self._name])):
                    interrupted = [due]
            for job in interrupted:
                if not blame:
                    end(self._room, replace(job, state="queued"))
                elif job.deaths:
                    end(self._room, replace(job, state="failed", message=_DIED))
                else:
                    end(self._room, replace(job, state="queued", deaths=1))

    def tend(self) -> None:
        with self._lock:
            if self._shift and self._shift.done():
                self.stop(blame=self._shift.exception() is not None)
            if self._shift is None:
                with self._room.database.reading() as db:
                    due = jobs.next_due(db, LANES[self._name], _HEAD_START_SECONDS)
                if due:
                    self.wake()


def _recover(room: Room, quiet_seconds: float) -> None:
    for left in (room.folder / "scratch").iterdir():
        shutil.rmtree(left, ignore_errors=True)
    room.database.scrub()
    clear_imports(room)
    file_inbox(room)
    rank_afresh(room)
    needs_labelling = outdated(room)
    with room.database.writing() as db:
        jobs.postpone_incoming(db, quiet_seconds)
        if needs_labelling:
            jobs.enqueue(db, "relabel")


@contextmanager
def working(room: Room, quiet_seconds: float) -> Iterator[dict[str, Lane]]:
    """Take up what the last run left, and do the room's jobs while the context lasts."""
    lock = FileLock(room.folder / "lock", timeout=2, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{room.folder}: another `wetread serve` uses it. Stop that one first."
        ) from None
    lanes, stopping = {name: Lane(room, name) for name in LANES}, threading.Event()

    def tend() -> None:
        pause = POLL_SECONDS
        while not stopping.wait(pause):
            try:
                file_inbox(room)
                for lane in lanes.values():
                    lane.tend()
                pause = POLL_SECONDS
            except Exception as error:
                log_fault(error)
                pause = 10

    tender = threading.Thread(target=tend, daemon=True)
    try:
        _recover(room, quiet_seconds)
        for lane in lanes.values():
            lane.stop()
        tender.start()
        yield lanes
    finally:
        stopping.set()
        if tender.is_alive():
            tender.join()
        for lane in lanes.values():
            lane.stop()
        lock.release()


def queue(room: Room, kind: jobs.JobKind) -> jobs.Job:
    """The demo or a retraining. Asking twice starts one."""
    with room.database.writing() as db:
        return next(iter(jobs.pending(db, [kind])), None) or jobs.enqueue(db, kind)
