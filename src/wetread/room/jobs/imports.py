"""Files of reports, kept until a worker has read them."""

import hashlib
import secrets
import shutil
from collections import Counter
from itertools import islice
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.progress import Progress
from wetread.core.reports import OK
from wetread.core.text.markup import has_markup
from wetread.formats.reports.columns import Columns
from wetread.formats.reports.files import read_sources, sources, warnings_of
from wetread.pages.wording import counted
from wetread.room.labelling import BATCH
from wetread.room.reports import UPLOAD, receive
from wetread.room.room import Room, keep, without_folder
from wetread.room.store import jobs


def _folder(room: Room, job: jobs.Job) -> Path:
    return room.folder / "imports" / job.subject


def queue_import(room: Room, staged: Path) -> jobs.Job:
    with room.database.writing() as db:
        job = jobs.enqueue(db, "import", subject=secrets.token_hex(8))
        keep(staged, _folder(room, job) / staged.name)
        return job


def import_file(room: Room, file: Path, source: str, progress: Progress) -> str:
    """Any file that `wetread label` reads. Importing it again adds nothing."""
    found = sources([file], Columns())
    origin = ""
    if any(each.is_numbered for each in found):
        with file.open("rb") as content:
            origin = hashlib.file_digest(content, "sha256").hexdigest()
    stream, unread = read_sources(found), 0
    outcomes: Counter[str] = Counter()
    try:
        while some := list(islice(stream, BATCH)):
            outcomes.update(receipt.outcome for receipt in receive(room, some, source, origin))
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
        message = without_folder(error, folder, "The upload")
        remedy = "Name the column that holds the reports"
        raise InputError(
            message.replace(f"{remedy} with --text-column", f"{remedy} 'text'")
        ) from None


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
