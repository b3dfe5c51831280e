"""The job that compares two cases. Like `studies`, only the worker imports it."""

from wetread.core.errors import InputError
from wetread.core.progress import Progress
from wetread.room.cases.follow_up import IGNORE_DATES
from wetread.room.jobs.studies import keep_view
from wetread.room.room import Room, without_folder
from wetread.room.store import cases, jobs
from wetread.workflows.changes.run import changes


def _for_the_page(room: Room, error: InputError, earlier: int, later: int) -> str:
    """Without the room's folders, or a remedy that names an option of the command line."""
    first, second = (room.case_folder(id) / "input" for id in (earlier, later))
    message = error.without_options().replace(f"{first} and {second}:", "The two studies")
    for folder, name in ((first, "The earlier study"), (second, "The later study")):
        message = without_folder(message, folder, name)
    return message


def run_changes(room: Room, job: jobs.Job, progress: Progress) -> str:
    """Each study is read with the series that its diagnosis was made from."""
    number, _, option = job.subject.partition(" ")
    with room.database.reading() as db:
        earlier, later = cases.get(db, int(number)), cases.get(db, job.item or 0)
    folder = room.changes_folder(later.id, earlier.id)
    try:
        result = changes(
            room.case_folder(earlier.id) / "input",
            room.case_folder(later.id) / "input",
            folder,
            earlier_series=earlier.series,
            later_series=later.series,
            ignore_dates=option == IGNORE_DATES,
            model=room.options.models,
            overwrite=True,
            progress=progress,
        )
    except InputError as error:
        raise InputError(_for_the_page(room, error, earlier.id, later.id)) from None
    assert result.view is not None
    keep_view(room, result.view, folder)
    return "Compared."
