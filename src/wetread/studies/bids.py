"""What the Brain Imaging Data Structure adds to a folder of NIfTI files."""

import json
import os
import re
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.features import parse_value
from wetread.core.text.ages import age_or_none
from wetread.core.text.dates import exam_date
from wetread.formats.nifti import SUFFIXES, stem
from wetread.formats.tables.reading import name_key, stream_table
from wetread.studies.series import Patient

_SUBJECT_OR_SESSION = re.compile(r"(?<![^_])(?:sub|ses)-[^_.]+")
_MOST_ENTITIES = 9
_OTHER_FOLDERS = {"fmap": "a field map", "func": "functional MRI", "perf": "perfusion"}


def subject_and_session(name: str) -> list[str]:
    return _SUBJECT_OR_SESSION.findall(name)


def without_subject(name: str) -> str:
    return _SUBJECT_OR_SESSION.sub("", name)


def _levels(file: Path) -> list[Path]:
    """From the file's own folder up to the data set's."""
    folders = file.absolute().parents[:4]
    subject = next((n for n, folder in enumerate(folders) if folder.name.startswith("sub-")), None)
    return [] if subject is None else list(folders[: subject + 2])


def inherited(file: Path, extension: str) -> list[Path]:
    """Side files of its suffix that name no other entity and are no scan's own, nearest first."""
    *entities, suffix = stem(file).split("_")[-_MOST_ENTITIES - 1 :]
    names = [
        "_".join((*kept, suffix))
        for count in range(len(entities), -1, -1)
        for kept in combinations(entities, count)
    ]
    found = (up / name for up in _levels(file) for name in names)
    return [
        Path(f"{side}{extension}")
        for side in found
        if os.path.isfile(f"{side}{extension}")
        and not any(os.path.lexists(f"{side}{scan}") for scan in SUFFIXES)
    ]


def other_kind(file: Path) -> str:
    """Field maps are named for the scans that they serve, as in `acq-dwi_epi`."""
    return _OTHER_FOLDERS.get(file.parent.name, "") if file.name.startswith("sub-") else ""


def _row(file: Path, table_name: str, column: str, value: str) -> dict[str, str]:
    """The filled cells, by `name_key`, of the nearest such table's row with this value."""
    path = next(filter(Path.is_file, (up / table_name for up in _levels(file))), None)
    if path is None:
        return {}
    with suppress(InputError):  # it is empty, or no table
        table = stream_table(path, [column])
        key = table.require(column)
        for row in table.rows:
            if row[key] in (value, value.partition("-")[2]) and not row.fault:
                cells = {name_key(name): row[name] for name in table.columns if row[name]}
                with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
                    units = json.loads(path.with_suffix(".json").read_bytes())["age"]["Units"]
                    cells["age"] += f" {units}"
                return cells
    return {}


def session_date(file: Path) -> str:
    """From the subject's sessions file, as `exam_date` writes it; empty if that does not tell."""
    subject, session = [*subject_and_session(file.name), "", ""][:2]
    row = _row(file, f"{subject}_sessions.tsv", "session_id", session)
    return exam_date(row.get(name_key("acq_time"), ""))


def patient_of(file: Path) -> Patient:
    """From `participants.tsv`, and the subject's sessions file, which wins."""
    subject, session = [*subject_and_session(file.name), "", ""][:2]
    row = _row(file, "participants.tsv", "participant_id", subject)
    row |= _row(file, f"{subject}_sessions.tsv", "session_id", session)
    sex = None
    with suppress(InputError):
        sex = parse_value("sex", row.get("sex", row.get("gender")))
    return Patient(age_or_none(row.get("age")), sex if isinstance(sex, str) else None)
