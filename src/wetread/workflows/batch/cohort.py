"""The studies of a cohort: a folder of studies, a BIDS data set, or a table."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.features import CLINICAL_STATES, feature_name
from wetread.core.sequences import Sequence
from wetread.formats import archives
from wetread.formats.dicom.files import START_BYTES, is_dicom
from wetread.formats.folders import entries, walk
from wetread.formats.nifti import is_nifti, stem
from wetread.studies.folder import NOT_SCANS
from wetread.workflows.batch.state import LOCK

SUMMARY, PAGE = "summary.csv", "index.html"
_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".iso")
_UNSAFE_ID = re.compile(r'^[. ]|[. ]$|[\x00-\x1f/\\:*?"<>|]|^$|^.{121}', re.DOTALL)
_PATH = re.compile(r"\w\w[/\\]\w\w|\w\.[a-z]\w+$", re.IGNORECASE)


@dataclass(frozen=True)
class Member:
    id: str
    path: Path | None
    clinical: Mapping[str, str] = field(default_factory=dict)
    """As typed: a bad value fails its own study only."""
    files: Mapping[Sequence, Path] = field(default_factory=dict)
    series: Mapping[str, str] = field(default_factory=dict)
    fault: str = ""


def _first_dicom(path: Path) -> bytes | None:
    if not path.is_dir():
        return archives.first_dicom(path)
    for file in walk(path, (*NOT_SCANS, "dicomdir")):
        if is_dicom(file):
            with file.open("rb") as opened:
                return opened.read(START_BYTES)
        if file.suffix.lower() == ".zip" and (start := archives.first_dicom(file)):
            return start
    return None


def _safe_id(path: Path, name: str, output: Path) -> str:
    """The name, unless it identifies the patient of its first DICOM file, as exports' often do."""
    with suppress(InputError, OSError):
        if start := _first_dicom(path):
            from wetread.studies.dicom.identifiers import disguise

            if digits := disguise(path.name, start):
                # Up to 0.4.0 the hash had no key. A study keeps the folder that it got then.
                earlier = f"study-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:10]}"
                return earlier if (output / earlier).is_dir() else f"study-{digits}"
    return name


def _from_folder(folder: Path, output: Path, keep_names: bool) -> list[Member]:
    inside = [Path(entry.path) for entry in entries(folder, NOT_SCANS)]
    is_bids = (folder / "dataset_description.json").is_file()

    def member(path: Path, name: str) -> Member:
        return Member(name if keep_names else _safe_id(path, name, output), path)

    members = []
    for path in inside:
        if path.suffix.lower() == ".zip" and not path.is_dir():
            name = path.name if path.with_suffix("") in inside else stem(path)
            members.append(member(path, name))
        elif path.is_symlink() and not path.exists():
            members.append(Member(path.name, path))
        elif not path.is_dir() or path.resolve() == output or (path / LOCK).is_file():
            continue
        elif path.name.startswith("sub-") and (sessions := sorted(path.glob("ses-*/"))):
            members += [Member(f"{path.name}_{session.name}", session) for session in sessions]
        elif path.name.startswith("sub-") or not is_bids:
            members.append(member(path, path.name))
    return members


def passed_over(cohort: Path) -> list[str]:
    """A warning, if files in the cohort's folder may be studies, but are none that it takes."""
    files = [Path(entry.path) for entry in entries(cohort)] if cohort.is_dir() else []
    count = sum(is_nifti(file) or file.suffix.lower() in _ARCHIVES for file in files)
    warning = f"Loose scans and archives that were left out: {count}. Give each a folder or a zip."
    return [warning] if count else []


def _from_table(file: Path) -> list[Member]:
    from wetread.formats.tables.reading import stream_table

    table = stream_table(file, ["id", "path"])
    id_column = table.require("id", "study id", "subject", "participant id")
    path_column = table.column("path", "folder", "study")
    by_sequence = {s: column for s in Sequence if (column := table.column(s, f"{s} path"))}
    if not (path_column or by_sequence):
        table.require("path")
    clinical = [c for c in table.columns if feature_name(c) in ("age", *CLINICAL_STATES)]

    def located(cell: str) -> Path:
        """The cell's path, from the table's folder. It may have been typed on Windows."""
        path = file.parent / os.path.expanduser(cell.replace("\0", ""))
        return path if os.path.lexists(path) else Path(str(path).replace("\\", "/"))

    members = []
    for row in table.rows:
        if _UNSAFE_ID.search(row[id_column]):
            raise InputError(
                f"{table.where(row, id_column)}: cannot name a folder. Use letters and digits."
            )
        pairs = [
            pair.partition("=") for pair in re.split("[;,]", row[table.column("series")]) if pair
        ]
        files = {s: row[c] for s, c in by_sequence.items() if is_nifti(Path(row[c]))}
        # A column such as flair may also hold a reader's finding, which is no path.
        odd = [c for s, c in by_sequence.items() if s not in files and _PATH.search(row[c])]
        fault = row.fault
        if odd and not fault:
            fault = f"has no .nii or .nii.gz file under {odd[0]}"
        members.append(
            Member(
                row[id_column],
                located(row[path_column]) if row[path_column] else None,
                {feature_name(column): row[column] for column in clinical},
                {sequence: located(cell) for sequence, cell in files.items()},
                {name.strip(): value.strip() for name, _, value in pairs},
                f"its row {fault}. Correct the table." if fault else "",
            )
        )
    return members


def read_cohort(cohort: Path, output: Path, keep_names: bool = False) -> list[Member]:
    """List the studies. Their paths are absolute, as workers may start in another folder."""
    if not cohort.exists():
        raise InputError(f"{cohort}: no such file or folder. Check the path.")
    source, output = cohort.absolute(), output.resolve()
    if output == source.resolve() or (output / SUMMARY) == source.resolve():
        raise InputError(f"{output}: would be written over the cohort. Choose another folder.")
    members = _from_folder(source, output, keep_names) if cohort.is_dir() else _from_table(source)
    if not members:
        raise InputError(
            f"{cohort}: holds no studies. Give a folder with a subfolder or zip for each, a BIDS "
            "data set, or a table with id and path. For one study, use `wetread diagnose`."
        )
    counts = Counter([SUMMARY, PAGE, *(member.id.casefold() for member in members)])
    if repeated := [n for n, member in enumerate(members, 1) if counts[member.id.casefold()] > 1]:
        raise InputError(
            f"{cohort}: the ids of studies {', '.join(map(str, repeated[:5]))} (from 1) are "
            "taken already, or differ only in case. Give each study its own."
        )
    for member in members:
        own = output / member.id
        for path in (path.resolve() for path in (member.path, *member.files.values()) if path):
            if path.is_relative_to(own) or own.is_relative_to(path):
                raise InputError(f"{output}: would be written into a study. Choose another folder.")
    return members
