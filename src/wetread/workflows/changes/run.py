"""`wetread changes`: what has changed between two brain MRIs of one patient."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from wetread import __version__
from wetread.core.errors import InputError, MirroredScanError, OtherHeadError, UnusableScanError
from wetread.core.host.cores import serial_blas, usable_cores
from wetread.core.host.memory import within_memory
from wetread.core.host.paths import File, Paths, as_paths
from wetread.core.images import LabelMap
from wetread.core.progress import Progress, silent
from wetread.core.sequences import Sequence
from wetread.core.signal import Signal
from wetread.core.study import Study
from wetread.formats.files import atomic_folder, check_folder
from wetread.mri.analysis import SearchedStudy, search_study
from wetread.mri.changes.compare import ComparedStudies, compare_studies
from wetread.mri.changes.pairing import UNLIKE, for_comparison
from wetread.mri.geometry import resample_labels
from wetread.mri.lesions.describe import label_lesions
from wetread.mri.signal.detectors import LEARNED
from wetread.pages.render import render
from wetread.studies.opening import OpenedStudy, open_study
from wetread.studies.survey import Overrides
from wetread.workflows.changes.result import (
    COMPARED_NAME,
    LESIONS_NAME,
    RESULT_FILES,
    RESULT_NAME,
    STATES_NAME,
    ChangesResult,
)
from wetread.workflows.changes.view import changes_view
from wetread.workflows.mri.anatomy import check_age, refusing
from wetread.workflows.mri.diagnose import sequence_warnings
from wetread.workflows.mri.models import Models

_STEPS = 4
_NOISY = 0.075  # of white matter's signal; a 5 mm plaque then hardly stands out


@contextmanager
def _about(study: str) -> Iterator[None]:
    """A remedy that was written for one study must name this command's option for it."""
    try:
        yield
    except InputError as error:
        texts = (
            text.replace("--t1 FILE", "--series t1=FILE").replace("--series", f"--{study}-series")
            for text in (error.message, error.by_option)
        )
        raise type(error)(*texts) from error


@contextmanager
def _refusing_pair(source: str) -> Iterator[None]:
    try:
        yield
    except UnusableScanError as error:
        remedy = "Give two studies that share FLAIR, T2, T1, DWI or GRE."
        if isinstance(error, OtherHeadError):
            remedy = "Give two studies of one patient."
        elif isinstance(error, MirroredScanError):
            remedy = error.remedy
        raise type(error)(f"{source}: cannot be compared: {error}. {remedy}") from error


def _interval(source: str, earlier: str, later: str) -> int | None:
    """In days, if both dates are known."""
    if not (earlier and later):
        return None
    first, second = datetime.fromisoformat(earlier), datetime.fromisoformat(later)
    days = (second.date() - first.date()).days
    has_times = first.time() != datetime.min.time() != second.time()
    if days < 0 or (days == 0 and has_times and second < first):
        gap = f"{-days} days" if days < -1 else "hours"
        raise InputError(
            f"{source}: are in the wrong order. By their dates, the first was made {gap} after the "
            "second.",
            "Swap them or, if the dates are wrong, give --ignore-dates.",
        )
    return days


def _search(
    source: str, paths: Mapping[str, Path], opened: Mapping[str, OpenedStudy], models: Models
) -> tuple[SearchedStudy, SearchedStudy, list[str]]:
    """Both studies at once, and the warnings of their checks."""

    def search(name: str, study: Study) -> SearchedStudy:
        with _about(name), refusing(paths[name]):
            networks = models.detectors(s for s in LEARNED if s in study.images)
            return search_study(study, models.anatomy, networks)

    whole = opened["earlier"].study, opened["later"].study
    with _refusing_pair(source):
        studies = for_comparison(*whole)
    with ThreadPoolExecutor(min(usable_cores(), 2)) as pool:
        earlier, later = pool.map(search, paths, studies)
        warnings = [
            f"In the {name} study: {warning}"
            for name, own, kept in zip(paths, (earlier, later), studies, strict=True)
            for warning in (
                *sequence_warnings(own, opened[name].study.images.keys() - kept.images.keys()),
                *opened[name].warnings,
            )
        ]
        # If a FLAIR has failed its checks, the T2 that was set aside for it is needed after all.
        others = for_comparison(*whole, spoilt={*earlier.dropped, *later.dropped})
        if others[1].images.keys() != studies[1].images.keys():
            earlier, later = pool.map(search, paths, others)
    return earlier, later, warnings


def _pair_warnings(opened: Mapping[str, OpenedStudy], compared: ComparedStudies) -> list[str]:
    found = []
    for name, other in (("earlier", "later"), ("later", "earlier")):
        lacking = [
            s.label for s in opened[name].study.images if s not in opened[other].study.images
        ]
        if lacking:
            found.append(f"Not compared, as only the {name} study has it: {', '.join(lacking)}.")
    found += [f"{s.label} was not compared: the two scans {UNLIKE}." for s in compared.unlike]
    if Sequence.T1C in compared.subtractions and Signal.ENHANCEMENT not in compared.pair.signals:
        found.append(f"Read the {Sequence.T1C.label} subtraction yourself: it decided nothing.")
    lead, subtraction = next(iter(compared.subtractions.items()))
    first, second = (own.study.images[lead].data for own in opened.values())
    if np.array_equal(first, second):
        found.append(f"Both studies hold the very same {lead.label} scan. Check what was given.")
    if lead not in (Sequence.FLAIR, Sequence.T2):
        found.append("No FLAIR or T2 was compared, so plaques and edema may have changed unseen.")
    elif subtraction.noise > _NOISY:
        found.append(f"The {lead.label} subtraction is noisy, so a small change may be missed.")
    if lead is Sequence.T2:
        found.append("Without FLAIR, a small change beside a sulcus or a ventricle is unsure.")
    return found


def _sequences(opened: OpenedStudy) -> dict[str, Any]:
    return {name: {"label": Sequence(name).label, **own} for name, own in opened.sequences.items()}


def _quality(compared: ComparedStudies) -> dict[str, Any]:
    return {
        "reference": compared.pair.later.aligned.reference,
        "earlier_reference": compared.pair.earlier.aligned.reference,
        "earlier_to_later": np.round(compared.pair.transform, 4).tolist(),
        "anatomy_likeness": compared.pair.likeness,
        "subtractions": {
            sequence: {
                "likeness": own.fit.likeness,
                "noise": round(own.noise, 3),
            }
            for sequence, own in compared.subtractions.items()
        },
    }


def _write(
    output: Path,
    result: ChangesResult,
    later: OpenedStudy,
    compared: ComparedStudies,
    overwrite: bool,
) -> ChangesResult:
    def write_masks(folder: Path) -> None:
        aligned = compared.pair.later.aligned
        grid = aligned.images[aligned.reference].grid
        covered = next(iter(compared.subtractions.values())).compared
        masks = {
            STATES_NAME: resample_labels(compared.states, grid),
            LESIONS_NAME: label_lesions(compared.pieces, grid),
            COMPARED_NAME: resample_labels(
                LabelMap(covered.view(np.uint8), compared.states.grid), grid
            ),
        }
        for name, labels in masks.items():
            later.write_labels(aligned.reference, labels, folder / name)

    with (
        atomic_folder(output, last=RESULT_NAME, overwrite=overwrite) as folder,
        ThreadPoolExecutor(1) as pool,
    ):
        masks = pool.submit(write_masks, folder)
        view, stored = changes_view(compared), result.to_json()
        name = output.resolve().name  # the inputs' own names may be the patient's
        page = render("changes.html", result=stored, view=view, name=name)
        (folder / "index.html").write_text(page, encoding="utf-8")
        (folder / RESULT_NAME).write_text(json.dumps(stored, indent=2), encoding="utf-8")
        masks.result()
    return replace(result, view=view)


@serial_blas()
def changes(
    earlier: str | Path,
    later: str | Path,
    output: File = None,
    *,
    earlier_series: Overrides | None = None,
    later_series: Overrides | None = None,
    ignore_dates: bool = False,
    model: Paths = (),
    overwrite: bool = False,
    progress: Progress = silent,
) -> ChangesResult:
    """Say which lesions are new, larger, stable, smaller or resolved since an earlier brain MRI.

    Parameters
    ----------
    earlier, later : path
        Two studies of one patient, each as `diagnose` takes it: a folder or zip of DICOM or NIfTI
        files, or a BIDS session.
    output : path, optional
        A folder for the page, changes.json and the masks. Without it, nothing is written.
    earlier_series, later_series : dict, optional
        Which series of that study to use, as in ``{"flair": 5, "gre": "none", "study": 2}``.
    ignore_dates : bool
        Take the studies in the order given, whatever the dates in their headers.
    model : path or list of paths
        Networks that you trained, or folders of them, in place of the shipped ones.
    overwrite : bool
        Also replace an output that you made or edited.
    progress : callable
        Called with the name of each step, its number and the number of steps.

    Returns
    -------
    ChangesResult
        Read its `comparison` and `warnings` first, then `lesions` and `not_compared`.

    Raises
    ------
    InputError
        If `diagnose` would refuse either study, or if the two are of different patients, are in
        the wrong order, or share no sequence. Also if the output is your own work.

    Examples
    --------
    >>> result = changes("2024.zip", "2025.zip", "follow-up")
    >>> print(result.comparison)
    >>> [one.lesion.place for one in result.lesions if one.change == "new"]
    """
    models, source = Models.load(model), f"{earlier} and {later}"
    paths = {"earlier": Path(earlier), "later": Path(later)}
    series = {"earlier": earlier_series, "later": later_series}
    if output is not None:
        check_folder(output, RESULT_FILES, [earlier, later, *as_paths(model)], overwrite=overwrite)

    progress("Reading the studies", 0, _STEPS)
    with within_memory(source), ExitStack() as stack:
        opened: dict[str, OpenedStudy] = {}
        for name, path in paths.items():
            with _about(name):
                opened[name] = stack.enter_context(open_study(path, series=series[name]))
            check_age(path, opened[name].study.age)
        dates = (own.date for own in opened.values())
        interval = None if ignore_dates else _interval(source, *dates)
        progress("Finding the lesions of each study", 1, _STEPS)
        before, after, warnings = _search(source, paths, opened, models)
        progress("Aligning and subtracting the studies", 2, _STEPS)
        with _refusing_pair(source):
            compared = compare_studies(before, after, models.anatomy.head)
        tasks = ("head", "nuclei", *(s for s in LEARNED if s in after.aligned.images))
        result = ChangesResult(
            changes=compared.changes,
            interval_days=interval,
            warnings=(*warnings, *_pair_warnings(opened, compared)),
            sequences={name: _sequences(own) for name, own in opened.items()},
            quality=_quality(compared),
            provenance={
                "wetread": __version__,
                "models": {task: models[task].digest for task in tasks},
                "signals": {signal: signal.label for signal in Signal},
            },
        )
        if output is not None:
            progress("Writing the page and the masks", 3, _STEPS)
            result = _write(Path(output), result, opened["later"], compared, overwrite)
    return result
