"""A case's images: taken in by upload or over DICOM, and deleted with all that came of them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection

from wetread.core.errors import InputError
from wetread.core.features import FeatureValue, parse_values
from wetread.room.room import Room, flush_file, flush_folder
from wetread.room.store import cases, jobs, worklist
from wetread.room.store.cases import Case
from wetread.room.store.database import ConflictError
from wetread.room.store.worklist import Item

MOST_BYTES = 4 << 30
MOST_FILES = 20_000
_ADULT = 18
_WAITING = "not diagnosed yet"
_PLAIN_NAME = re.compile(r'[^\x00-\x1f\\:*?"<>|]*[^\x00-\x1f\\:*?"<>|. ]')


class TooLargeError(InputError):
    """Input past a stated limit."""


def relative_path(name: str) -> Path:
    """An uploaded file's name, if it stays inside its folder on every system."""
    parts = name.split("/")
    if len(parts) > 16 or not all(
        len(part.encode(errors="replace")) <= 200 and _PLAIN_NAME.fullmatch(part) for part in parts
    ):
        raise InputError(
            "A file's name is empty or too long, ends in a dot or holds one of \\ : * ? \" < > |. "
            "Rename it, or send a zip."
        )
    return Path(*parts)


def parse_features(room: Room, typed: Mapping[str, object]) -> dict[str, FeatureValue]:
    """As typed for a case with images, which cannot be an infant's."""
    values = parse_values(typed, room.table.states)
    if isinstance(age := values.get("age"), float) and age < _ADULT:
        from wetread.workflows.mri.anatomy import check_age  # it loads the MRI libraries

        check_age("Age", age)
    return values


def add_case(db: Connection, name: str, case: Case) -> int:
    [item] = worklist.add(db, [Item(0, "case", name, reason=_WAITING)])
    if not name:
        worklist.save(db, replace(item, name=f"Case {item.id}"))
    cases.save(db, replace(case, id=item.id))
    return item.id


def create(
    room: Room, name: str, features: Mapping[str, object], blinded: bool = False, history: str = ""
) -> int:
    """An empty case. `features` are the clinical facts, as typed."""
    given = parse_features(room, features)
    known = {feature: value for feature, value in given.items() if value is not None}
    with room.database.writing() as db:
        return add_case(db, name, Case(0, blinded=blinded, corrections=known, history=history))


def _with_file(case: Case, target: Path, size: int) -> Case:
    """The case as it would be with this file, if that is within the limits."""
    files, size = case.files + 1, case.bytes + size
    if target.is_file():  # it is replaced
        files, size = files - 1, size - target.stat().st_size
    if files > MOST_FILES or size > MOST_BYTES:
        raise TooLargeError(
            f"A case holds {MOST_FILES:,} files and {MOST_BYTES >> 30} GB. Send one study."
        )
    return replace(case, files=files, bytes=size)


def check_file(room: Room, id: int, name: Path, size: int) -> None:
    """Refuse it before it is sent."""
    with room.database.reading() as db:
        _with_file(cases.get(db, id), room.case_folder(id) / "input" / name, size)


def _move(staged: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(target)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise InputError("A file and a folder here have one name. Rename one.") from None


def add_files(room: Room, id: int, names: Mapping[Path, Path]) -> None:
    """Move each staged file in under its name. If one is refused, those before it stay.

    They share one transaction and one flush of each folder, since each of those waits for the disk.
    """
    for staged in names:
        flush_file(staged)
    with room.database.writing() as db:
        case, folders = cases.get(db, id), set()
        try:
            for staged, name in names.items():
                target = room.case_folder(id) / "input" / name
                grown = _with_file(case, target, staged.stat().st_size)
                _move(staged, target)
                case = grown
                folders.add(target.parent)
        finally:
            for folder in folders:
                flush_folder(folder)
            cases.save(db, case)
            db.commit()


def add_file(room: Room, id: int, staged: Path, name: Path) -> None:
    add_files(room, id, {staged: name})


def _queue(db: Connection, case: Case, delay: float = 0, subject: str = "") -> None:
    if case.result is None and (item := worklist.get(db, case.id)).reason != _WAITING:
        worklist.save(db, replace(item, reason=_WAITING))
    jobs.enqueue(db, "diagnose", case.id, subject, delay)


def diagnose(room: Room, id: int, series: Mapping[str, str] | None = None) -> None:
    """Queue the case. `series` is as for `wetread diagnose`; None keeps the earlier choices."""
    with room.database.writing() as db:
        case = cases.get(db, id)
        if not case.files:
            raise ConflictError("This case has no files yet. Add its images first.")
        if series is not None and case.blinded and case.result:
            raise ConflictError(
                "Every reader must be shown the same images. End the blinding to change the series."
            )
        # The choice goes with the job, since the case keeps its earlier one if this fails.
        _queue(db, case, subject="" if series is None else json.dumps(dict(series)))


def add_instance(room: Room, staged: Path, header: Mapping[str, str], quiet_seconds: float) -> None:
    """Store one DICOM object. Its study is diagnosed once no image has come for a while."""
    patient = header["PatientID"]
    study_key = room.key(header["StudyInstanceUID"], patient)
    name = Path(room.key(header["SOPInstanceUID"]) + ".dcm")
    # The job goes in first, since a resend of a file that is there would not queue it.
    with room.database.writing() as db:
        if (id := cases.find(db, study_key)) is None:
            case = Case(0, study_key, patient and room.key(patient))
            id = add_case(db, header["AccessionNumber"], case)
        job = jobs.latest(db, "diagnose", id)
        is_new = not (room.case_folder(id) / "input" / name).exists()
        if job is None or job.state == "queued" or (is_new and header["Modality"] == "MR"):
            _queue(db, cases.get(db, id), quiet_seconds)
    if is_new:
        add_file(room, id, staged, name)


def delete(room: Room, id: int, stop_worker: Callable[[], None]) -> None:
    """Images, results, corrections and readings, and their traces in the database's files."""
    with room.database.writing() as db:
        running = jobs.cancel(db, cases.get(db, id).id)
    if running:
        stop_worker()
    with room.scratch() as scratch, room.database.writing() as db:
        if room.case_folder(id).exists():
            room.case_folder(id).rename(scratch / "case")
        # A later case's comparison with this one holds its images too.
        for number, folder in enumerate(list(room.folder.glob(f"cases/*/changes/{id}"))):
            folder.rename(scratch / f"changes-{number}")
        worklist.delete(db, id)
    room.database.scrub()
