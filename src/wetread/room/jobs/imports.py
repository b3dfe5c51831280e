"""Files of reports, kept until a worker has read them."""

import hashlib
import secrets
import shutil
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.progress import Progress
from wetread.core.reports import OK, Report
from wetread.core.text.markup import has_markup
from wetread.formats.reports.columns import Columns
from wetread.formats.reports.files import read_sources, sources, warnings_of
from wetread.pages.wording import counted
from wetread.reports.labeler import Batch
from wetread.room.reports.labelling import BATCH, LabelsAhead
from wetread.room.reports.reports import UPLOAD, receive
from wetread.room.room import Room, keep, without_folder
from wetread.room.store import jobs
from wetread.workflows.reports.labeler import LabelJob, ReportTexts, labelled_in_order

_PARALLEL_BYTES = 5_000_000


def _folder(room: Room, job: jobs.Job) -> Path:
    return room.folder / "imports" / job.subject


def queue_import(room: Room, staged: Path) -> jobs.Job:
    with room.database.writing() as db:
        job = jobs.enqueue(db, "import", subject=secrets.token_hex(8))
        keep(staged, _folder(room, job) / staged.name)
        return job


def _try_to_label(job: LabelJob, reports: ReportTexts) -> Batch | None:
    """Runs in any process. Texts that trip the labeler are left for `receive` to single out."""
    with suppress(Exception):
        return job.label(reports)
    return None


def _in_transactions(
    room: Room, reports: Iterator[Report], is_large: bool
) -> Generator[tuple[list[Report], LabelsAhead | None], None, None]:
    """The reports, some at a time. Those of a large file are labelled ahead, on all cores."""
    if not is_large:
        while some := list(islice(reports, BATCH)):
            yield some, None
        return
    model = room.model_in_use()
    _, name = room.labeler(model)
    work = partial(_try_to_label, room.label_job(model))
    for some, batch in labelled_in_order(work, reports, workers=None):
        readable = [(at, each) for at, each in enumerate(some) if each.status == OK]
        known = {(each.text, each.exam): batch.labels(at) for at, each in readable} if batch else {}
        for start in range(0, len(some), BATCH):
            yield some[start : start + BATCH], LabelsAhead(name, known)


def import_file(room: Room, file: Path, source: str, progress: Progress) -> str:
    """Any file that `wetread label` reads. Importing it again adds nothing."""
    found = sources([file], Columns())
    origin = ""
    if any(each.is_numbered for each in found):
        with file.open("rb") as content:
            origin = hashlib.file_digest(content, "sha256").hexdigest()
    unread, outcomes = 0, Counter[str]()
    is_large = file.stat().st_size > _PARALLEL_BYTES
    try:
        with closing(_in_transactions(room, read_sources(found), is_large)) as transactions:
            for some, ahead in transactions:
                outcomes.update(each.outcome for each in receive(room, some, source, origin, ahead))
                unread += sum(report.status != OK or has_markup(report.text) for report in some)
                progress(f"Labelling reports: {outcomes.total():,} so far", outcomes.total(), None)
    except InputError as error:
        kept = f" Imported before that: {counted(outcomes.total(), 'report')}." if outcomes else ""
        raise InputError(f"{error}{kept}") from None
    if not outcomes:
        raise InputError(f"{file}: holds no reports. Check that the export has rows.")
    said = [
        f"Imported {counted(outcomes.total(), 'report')}: "
        f"{outcomes['new']:,} new, {outcomes['updated']:,} updated, "
        f"{outcomes['duplicate']:,} already here."
    ]
    if unread:
        said.append(f"{unread:,} could not be read; the worklist shows their text, and why.")
    return " ".join([*said, *warnings_of(found)])


def run_import(room: Room, job: jobs.Job, progress: Progress) -> str:
    folder = _folder(room, job)
    try:
        return import_file(room, next(folder.iterdir()), UPLOAD, progress)
    except InputError as error:
        message = error.without_options("Name the column that holds the reports 'text'.")
        raise InputError(without_folder(message, folder, "The upload")) from None


def unfinished(room: Room) -> tuple[list[jobs.Job], list[jobs.Job]]:
    """The imports that are under way, and those that failed and have not been dismissed."""
    with room.database.reading() as db:
        return jobs.pending(db, ["import"]), jobs.failed(db, "import")


def dismiss_failed(room: Room) -> None:
    with room.database.writing() as db:
        jobs.forget_failed(db, "import")


def discard_upload(room: Room, job: jobs.Job) -> None:
    """Uploads hold more about patients than we store, so they go when their job has ended."""
    shutil.rmtree(_folder(room, job), ignore_errors=True)


def clear_imports(room: Room) -> None:
    """Those that a crash left."""
    needed = {_folder(room, job) for job in unfinished(room)[0]}
    for folder in {*(room.folder / "imports").iterdir()} - needed:
        shutil.rmtree(folder, ignore_errors=True)
