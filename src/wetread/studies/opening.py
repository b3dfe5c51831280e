"""The one way in for MRI: NIfTI files, a BIDS subject, or DICOM in a folder or zip."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from wetread.core.errors import InputError
from wetread.core.host.cores import usable_cores
from wetread.core.images import LabelMap
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.formats.nifti import NiftiFile, is_nifti
from wetread.studies import bids
from wetread.studies.choice import ASKED, Choice
from wetread.studies.folder import nifti_series
from wetread.studies.images import SequenceImage, complete_diffusion, read_series, series_error
from wetread.studies.kinds import UNKNOWN, recognise
from wetread.studies.series import Patient, Series
from wetread.studies.survey import Overrides, Survey, survey
from wetread.studies.vocabulary import known_words

_ASSUMED = "the only scan, taken as T1 since nothing names its sequence"


@dataclass(frozen=True, eq=False)
class OpenedStudy:
    study: Study
    warnings: tuple[str, ...]
    """Free of identifiers, and of file and folder names, as is `sequences`."""
    sequences: dict[str, dict[str, Any]]
    _files: Mapping[Sequence, NiftiFile]
    offered: tuple[Mapping[str, Any], ...] = ()
    """Every series in the folder, as `wetread series` lists them."""
    date: str = ""
    """As in 2024-03-01T14:30:00, or empty. It can identify a patient, so it is never stored."""

    def write_labels(self, sequence: Sequence, labels: LabelMap, path: Path) -> None:
        """Write labels that lie on the sequence's image, in its stored axis order and geometry."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self._files[sequence].write_like(labels, path)


def series_key(series: Series) -> str:
    """Finds a DICOM series again, but does not lead to the patient as its UID would."""
    return hashlib.sha256(series.uid.encode()).hexdigest()[:16]


def _describe(read: SequenceImage) -> dict[str, Any]:
    series, grid = read.choice.series, read.image.grid
    described = {
        "source": "dicom" if series.uid else "nifti",
        "reason": read.choice.reason,
        "shape": list(grid.shape),
        "spacing_mm": [round(float(step), 3) for step in grid.spacing],
    }
    if series.uid:
        described |= {
            "series": series.id,
            "description": known_words(series.headers.description),
            "series_key": series_key(series),
        }
    return {**described, **read.details}


def _one_study(path: Path, found: Survey) -> tuple[Choice, ...]:
    if found.used is None:
        raise InputError(
            f"{path}: holds {len(found.studies)} studies or patients, which are never mixed.",
            "Give one study's folder, pick one with --series study=N (`wetread series` numbers "
            "them), or use `wetread batch`.",
        )
    return found.studies[found.used]


def _refuse_doubts(path: Path, choices: list[Choice]) -> None:
    for choice in choices:
        series, sequence = choice.series, choice.sequence
        if not (choice.doubt and sequence):
            continue
        if series.uid:
            raise series_error(path, choice, choice.doubt)
        if choice.doubt == series.fault:
            raise InputError(series.fault)
        raise InputError(
            f"{path}: for {sequence.label}, {choice.doubt}.",
            f"Keep one study in a folder, or name the file with --series {sequence}=FILE.",
        )


def _nothing_usable(path: Path | None, choices: tuple[Choice, ...]) -> InputError:
    if not choices:
        return InputError("No scan was given.", "Name a study, or files as in --t1 FILE.")
    reasons = Counter(choice.reason for choice in choices).most_common(3)
    remedy = (
        "Give a brain MRI, or pick a series as in --series t1=NUMBER (`wetread series` lists them)"
        if choices[0].series.uid
        else "Name the files t1, t1c, flair, swi, dwi and adc (.nii.gz), or give them as --t1 FILE"
    )
    return InputError(
        f"{path}: holds no T1, FLAIR, T2, GRE or diffusion MRI "
        f"({'; '.join(reason for reason, _ in reasons)}).",
        f"{remedy}.",
    )


def _choice_warnings(choices: tuple[Choice, ...], used: set[Sequence]) -> list[str]:
    warnings = []
    for sequence in Sequence:
        rivals = [choice for choice in choices if choice.sequence is sequence and not choice.lacks]
        best = next((choice for choice in rivals if choice.chosen), None)
        if best and sequence in used and not best.series.uid and len(rivals) > 1:
            warnings.append(f"{sequence.label}: several files fit. The one used is {best.reason}.")
        warnings += [
            f"{sequence.label}: series {choice.series.id} was passed over: {choice.series.fault}."
            for choice in rivals
            if best and choice.series.uid and choice.series.fault
        ]
        lacking = [c.lacks for c in choices if c.sequence is sequence and c.lacks]
        if lacking and not rivals and sequence not in used:
            warnings.append(f"{sequence.label} was left out: {lacking[0]}.")
    if unknown := sum(not c.series.uid and c.reason == UNKNOWN for c in choices):
        warnings.append(f"Files left out, as their names show no sequence: {unknown}.")
    return warnings


def _read(
    path: Path | None,
    chosen: list[Choice],
    offered: tuple[Choice, ...],
    warnings: list[str],
    only_one: bool = False,
) -> OpenedStudy:
    if not chosen:
        raise _nothing_usable(path, offered)
    with ThreadPoolExecutor(usable_cores()) as pool:
        images = list(pool.map(partial(read_series, path), chosen))
    by_sequence = {read.sequence: read for read in images}
    notes: list[str] = []
    if not only_one:
        by_sequence, notes = complete_diffusion(path, by_sequence, offered)
    if not by_sequence:
        raise InputError(f"{path or chosen[0].series.files[0]}: {notes[0]} Give another sequence.")
    warnings = [*warnings, *_choice_warnings(offered, {*by_sequence}), *notes]
    warnings += [f"{s.label}: {text}." for s, r in by_sequence.items() for text in r.warnings]
    patients = [
        c.series.patient if c.series.uid else bids.patient_of(c.series.files[0]) for c in chosen
    ]
    patient = next((patient for patient in patients if patient != Patient()), Patient())
    dates = [c.series.date or bids.session_date(c.series.files[0]) for c in chosen]
    study = Study({s: read.image for s, read in by_sequence.items()}, patient.age, patient.sex)
    return OpenedStudy(
        study,
        tuple(warnings),
        {sequence.value: _describe(by_sequence[sequence]) for sequence in study.images},
        {sequence: read.file for sequence, read in by_sequence.items()},
        date=min(filter(None, dates), default=""),
    )


def _given(sequence: Sequence, file: Path) -> Choice:
    return Choice(nifti_series(Path(file)), Sequence(sequence), "given by the user", chosen=True)


@contextmanager
def open_study(
    path: Path | None, files: Mapping[Sequence, Path] | None = None, series: Overrides | None = None
) -> Iterator[OpenedStudy]:
    """Read the best image of each sequence. `files` win over what `path` holds."""
    given = [_given(sequence, file) for sequence, file in (files or {}).items()]
    with ExitStack() as stack:
        offered: tuple[Choice, ...] = ()
        warnings: list[str] = []
        rows: list[dict[str, Any]] = []
        if path is not None:
            unwanted = {str(sequence): "none" for sequence in files or {}}
            overrides = {**{str(name): value for name, value in (series or {}).items()}, **unwanted}
            found = stack.enter_context(survey(path, overrides))
            taken = {choice.series.files[0].resolve() for choice in given}
            offered = tuple(
                c for c in _one_study(path, found) if c.series.files[0].resolve() not in taken
            )
            _refuse_doubts(path, list(offered))
            warnings, rows = list(found.warnings), found.rows()
        chosen = [*given, *(choice for choice in offered if choice.chosen)]
        yield replace(_read(path, chosen, offered, warnings), offered=tuple(rows))


def _assumed(series: Series) -> Choice:
    sequence = recognise(series.headers).sequence
    return Choice(series, sequence or Sequence.T1, "the only scan" if sequence else _ASSUMED, True)


@contextmanager
def open_scan(path: Path, series: Overrides | None = None) -> Iterator[OpenedStudy]:
    """Read one image: the file given, or the study's best for finding the anatomy."""
    with ExitStack() as stack:
        offered: tuple[Choice, ...] = ()
        warnings: list[str] = []
        if is_nifti(path) and not path.is_dir():
            best = [_assumed(nifti_series(path))]
        else:
            found = stack.enter_context(survey(path, series or {}))
            offered, warnings = _one_study(path, found), [*found.warnings]
            usable = [choice for choice in offered if choice.chosen or choice.doubt]
            order: list[Sequence | None] = list(Sequence)
            best = sorted(
                usable, key=lambda c: (not c.reason.startswith(ASKED), order.index(c.sequence))
            )[:1]
            scans = [choice.series for choice in offered if not choice.series.unsuitable]
            if not best and len(scans) == 1 and not series:
                best = [replace(_assumed(scans[0]), doubt=scans[0].fault)]
            _refuse_doubts(path, best)
        opened = _read(path, best, offered, warnings, only_one=True)
        for described in opened.sequences.values():
            described["assumed"] = described["reason"] == _ASSUMED
        yield opened
