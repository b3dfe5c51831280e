"""The series in a folder or zip, sorted into studies, with a choice for each sequence."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from wetread.core.errors import InputError
from wetread.core.sequences import Sequence
from wetread.formats import archives
from wetread.formats.dicom.files import is_dicom
from wetread.formats.nifti import is_nifti
from wetread.formats.scratch import scratch_folder
from wetread.studies.choice import Choice, choose
from wetread.studies.folder import folder_series, list_files, nifti_series
from wetread.studies.kinds import recognise
from wetread.studies.series import Series

Overrides = Mapping[str, str | int] | Mapping[Sequence, str | int]
"""A series number, description or "none" for a sequence; under "study", which of several."""


@dataclass(frozen=True, eq=False)
class Survey:
    studies: tuple[tuple[Choice, ...], ...]
    used: int | None
    """Which of them is meant; None where there are several and nothing says which."""
    warnings: tuple[str, ...]

    def rows(self) -> list[dict[str, Any]]:
        """One for each series, as `wetread series` lists them."""
        return [
            {
                "study": number,
                "series": choice.series.id,
                "description": choice.series.headers.description
                or choice.series.headers.protocol
                or choice.series.headers.file_name,
                "sequence": choice.sequence and choice.sequence.value,
                "chosen": choice.chosen,
                "reason": choice.reason,
                "files": len(choice.series.files),
            }
            for number, choices in enumerate(self.studies, 1)
            for choice in choices
        ]


class _Found(NamedTuple):
    series: list[Series]
    damaged: int = 0
    """The number of DICOM files that are."""
    unopened: int = 0
    """The number of zips that are, since images lie loose beside them."""


def _is_known(series: Series) -> bool:
    return not series.unsuitable and recognise(series.headers).sequence is not None


def _find(path: Path, scratch: Path, unpacker: archives.Unpacker) -> _Found:
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder. Check the path.")
    if path.is_file() and is_nifti(path):
        return _Found([nifti_series(path)])
    if path.is_file() and not is_dicom(path):
        if not archives.is_zip(path):
            raise InputError(f"{path}: is not NIfTI, DICOM or a zip. Give the study's folder.")
        return _find(unpacker.unpack([path], path), scratch, unpacker)
    if path.name.upper() == "DICOMDIR" and path.is_file():
        path = path.parent
    files = list_files(path) if path.is_dir() else [path]
    niftis = folder_series(path, list(filter(is_nifti, files)))
    zips = [file for file in files if file.suffix.lower() == ".zip"]
    # NIfTI files at the top were put there to be used; deeper ones are conversions or references.
    if any(_is_known(series) and series.files[0].parent == path for series in niftis):
        return _Found(niftis, unopened=len(zips))
    others = [file for file in files if not is_nifti(file) and file.name.upper() != "DICOMDIR"]
    found: list[Series] = []
    damaged = 0
    if dicoms := list(filter(is_dicom, others)):
        from wetread.studies.dicom.series import dicom_series

        found, damaged = dicom_series(dicoms, scratch)
    if any(not series.unsuitable for series in found):
        return _Found(found, damaged, len(zips))
    if zips and not any(map(_is_known, niftis)):
        inside = _find(unpacker.unpack(zips, path), scratch, unpacker)
        if inside.series:
            return inside
    return _Found(niftis, unopened=len(zips)) if niftis else _Found(found, damaged)


def _parse(overrides: Overrides) -> tuple[dict[Sequence, str], str | None]:
    typed = {str(name).strip().lower(): str(value).strip() for name, value in overrides.items()}
    study = typed.pop("study", None)
    try:
        return {Sequence({"swi": "gre"}.get(k, k)): value for k, value in typed.items()}, study
    except ValueError:
        raise InputError(f"--series takes study or one of {', '.join(Sequence)}.") from None


def _studies(found: list[Series]) -> list[list[Series]]:
    """Those with a sequence that we read come first, oldest first."""
    grouped: dict[tuple[str, ...], list[Series]] = {}
    for series in found:
        grouped.setdefault(series.study, []).append(series)
    return sorted(
        grouped.values(), key=lambda study: (not any(map(_is_known, study)), study[0].study)
    )


def _meant(studies: list[list[Series]], typed: str | None) -> int | None:
    if typed is not None:
        if not (typed.isdecimal() and 1 <= int(typed) <= len(studies)):
            raise InputError(f"has no study {typed}. Use a number from 1 to {len(studies)}.")
        return int(typed) - 1
    first = studies[0][0].study
    # A folder's own NIfTI files are the study; its subfolders hold other things.
    rivals = [
        study
        for study in studies[1:]
        if study[0].study[: len(first)] != first
        and any(not series.unsuitable if series.uid else _is_known(series) for series in study)
    ]
    return None if rivals else 0


@contextmanager
def survey(path: Path, overrides: Overrides) -> Iterator[Survey]:
    """Series can be opened while the context lasts. Unpacked files go when it ends."""
    asked, study = _parse(overrides)
    with scratch_folder() as scratch:
        unpacker = archives.Unpacker(path, scratch)
        try:
            found, damaged, unopened = _find(path, scratch, unpacker)
            if not found:
                cause = (
                    "its DICOM files are damaged" if damaged else "holds no NIfTI or DICOM files"
                )
                raise InputError(f"{path}: {cause}. Give a study's folder, as it was exported.")
            studies = _studies(found)
            try:
                used = _meant(studies, study)
                verdicts = [choose(s, asked if n == used else {}) for n, s in enumerate(studies)]
            except InputError as error:
                raise InputError(f"{path}: {error.message}", error.by_option) from None
            verdicts = [
                [replace(c, reason=unpacker.as_given(c.reason)) for c in own] for own in verdicts
            ]
            note = "one of several studies here" if used is None else "not of the study in use"
            verdicts = [
                own
                if n == used
                else [replace(c, reason=f"{c.reason}; {note}", chosen=False) for c in own]
                for n, own in enumerate(verdicts)
            ]
            warnings = [f"DICOM files left out as damaged: {damaged}."] if damaged else []
            if unopened:
                warnings.append(f"Zips left unopened, as images lie loose beside them: {unopened}.")
            yield Survey(tuple(map(tuple, verdicts)), used, tuple(warnings))
        except InputError as error:
            if (message := unpacker.as_given(error.message)) == error.message:
                raise
            raise type(error)(message, error.by_option) from None
