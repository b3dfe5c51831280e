"""`wetread diagnose`: a brain MRI to a ranked, explained differential."""

import json
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from wetread import __version__
from wetread.core.differential import Method, Prior
from wetread.core.errors import InputError
from wetread.core.features import Features, parse_values
from wetread.core.host.memory import within_memory
from wetread.core.host.paths import File, Paths, as_paths
from wetread.core.progress import Progress, silent
from wetread.core.sequences import Sequence
from wetread.diagnoses.table import ProbabilityTable
from wetread.formats.files import atomic_folder, check_folder
from wetread.mri.analysis import Analysis, SearchedStudy, analyse
from wetread.mri.checks.contrast import ENHANCED_T1
from wetread.mri.checks.coverage import coverage_remarks
from wetread.mri.features.extract import ThresholdedSignal
from wetread.mri.features.remarks import image_detail
from wetread.mri.lesions.describe import label_lesions
from wetread.mri.signal.detectors import LEARNED
from wetread.pages.render import render
from wetread.studies.opening import OpenedStudy, open_study
from wetread.studies.survey import Overrides
from wetread.workflows.differential.probability_table import TableSource, load_table
from wetread.workflows.differential.rank import assess
from wetread.workflows.mri.anatomy import check_age, refusing
from wetread.workflows.mri.models import Models, load_thresholds
from wetread.workflows.mri.result import (
    ABNORMAL_NAME,
    LESIONS_NAME,
    MASK_FILES,
    REGIONS_NAME,
    RESULT_FILES,
    RESULT_NAME,
    DiagnosisResult,
)
from wetread.workflows.mri.views import study_view

Detector = Literal["network", "rule"]


def sequence_warnings(analysis: SearchedStudy, set_aside: Collection[Sequence] = ()) -> list[str]:
    """The study has the sequences that were `set_aside`, though they were not searched."""
    images = analysis.aligned.images.keys() - analysis.dropped.keys()
    found = [
        f"{sequence.label} was left out, and what it shows is unknown: {why}."
        for sequence, why in analysis.dropped.items()
    ]
    if analysis.contrast.t1_is_enhanced:
        found.append(f"T1: {ENHANCED_T1}. Only its dark signal was read.")
    for has, lacks, feature in (
        (Sequence.T1C, Sequence.T1, "enhancement"),
        (Sequence.DWI, Sequence.ADC, "restricted diffusion"),
        (Sequence.ADC, Sequence.DWI, "restricted diffusion"),
    ):
        if has in images and lacks not in {*images, *set_aside}:
            found.append(f"There is {has.label} but no {lacks.label}, so {feature} is unknown.")
    return found


def _quality(analysis: Analysis) -> dict[str, Any]:
    aligned = analysis.aligned
    return {
        "score": aligned.anatomy.quality["network_agreement"],
        "reference": aligned.reference,
        "anatomy": dict(aligned.anatomy.quality),
        "registration": {
            sequence: {
                "mutual_information": fit.information,
                "disagreement_mm": fit.disagreement,
                "likeness": fit.likeness,
                "to_reference": np.round(fit.transform, 4).tolist(),
            }
            for sequence, fit in aligned.registrations.items()
        },
        "coverage": {sequence: asdict(own) for sequence, own in analysis.coverage.items()},
        "dropped": analysis.dropped,
    }


def _write(
    output: Path,
    result: DiagnosisResult,
    opened: OpenedStudy,
    analysis: Analysis,
    reading: ThresholdedSignal,
    *,
    cohort_page: str | None,
    overwrite: bool = False,
) -> DiagnosisResult:
    def write_masks(folder: Path) -> None:
        for sequence in analysis.regions.keys() - {Sequence.T2} or analysis.regions:
            opened.write_labels(
                sequence, analysis.regions[sequence], folder / sequence / REGIONS_NAME
            )
        for sequence in result.detail.usable:  # elsewhere, zeros would pass for normal
            opened.write_labels(
                sequence, analysis.abnormal[sequence], folder / sequence / ABNORMAL_NAME
            )
        if analysis.lesions.searched:
            reference = analysis.aligned.reference
            numbers = label_lesions(analysis.lesion_masks, analysis.aligned.images[reference].grid)
            opened.write_labels(reference, numbers, folder / LESIONS_NAME)

    with (
        atomic_folder(output, MASK_FILES, last=RESULT_NAME, overwrite=overwrite) as folder,
        ThreadPoolExecutor(1) as pool,
    ):
        masks = pool.submit(write_masks, folder)
        view = study_view(analysis, reading)
        name = output.resolve().name  # the input's own name may be the patient's
        page = render(
            "diagnosis.html", result=result, view=view, name=name, cohort_page=cohort_page
        )
        (folder / "index.html").write_text(page, encoding="utf-8")
        (folder / RESULT_NAME).write_text(json.dumps(result.to_json(), indent=2), encoding="utf-8")
        masks.result()
    return replace(result, view=view)


def _told(history: str, table: ProbabilityTable) -> tuple[Features, tuple[str, ...]]:
    """The history's features, or a warning. A history that cannot be read holds up no study."""
    from wetread.workflows.differential import words  # it loads the report reader

    try:
        return words.read_history(history, table), ()
    except words.UnreadableTextError as error:
        return Features({}), (f"The history was left out: {error}",)


def diagnose(
    study: File = None,
    output: File = None,
    *,
    age: float | str | None = None,
    sex: str | None = None,
    acuity: str | None = None,
    immunocompromised: bool | str | None = None,
    history: str | None = None,
    t1: File = None,
    t1c: File = None,
    flair: File = None,
    t2: File = None,
    gre: File = None,
    dwi: File = None,
    adc: File = None,
    series: Overrides | None = None,
    overrides: Mapping[str, object] | None = None,
    table: TableSource = None,
    prior: Prior | None = None,
    method: Method = "patterns",
    thresholds: File = None,
    model: Paths = (),
    detector: Detector = "network",
    simulated: bool = False,
    cohort_page: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> DiagnosisResult:
    """Find the lesions in a brain MRI, and rank the diagnoses that could explain them.

    Parameters
    ----------
    study : path, optional
        A folder or zip of DICOM or NIfTI files, or a BIDS subject.
    output : path, optional
        A folder for the page, result.json and the masks. Without it, nothing is written. The page
        is headed with this folder's name.
    age : float or str, optional
        In years. Like `sex`, it wins over the study's headers.
    sex : {"female", "male"}, optional
    acuity : {"acute", "subacute", "chronic"}, optional
        Acute is under 7 days, and chronic over 3 months.
    immunocompromised : bool, optional
    history : str, optional
        The clinical history, in your own words. The options above win over what it says.
    t1, t1c, flair, t2, gre, dwi, adc : path, optional
        A NIfTI file for that sequence. It wins over what `study` holds.
    series : dict, optional
        Which series to use, as in ``{"t1": 5, "gre": "none", "study": 2}``.
    overrides : dict, optional
        Your own reading of features, which replaces wetread's: ``{"enhancement": "yes"}``.
    table : path or name, optional
        The table of probabilities. The default is the shipped one.
    prior, method : str
        How the diagnoses are weighed and ranked, as in `differential`.
    thresholds : path, optional
        Your own thresholds for abnormal signal, in the form that `thresholds` writes.
    model : path or list of paths
        Networks that you trained, or folders of them, in place of the shipped ones.
    detector : {"network", "rule"}
        "rule" marks abnormal signal by intensity alone, as a baseline.
    simulated : bool
        Mark the result as that of a simulated study.
    cohort_page : str, optional
        A relative address that the page links back to, as `batch` gives it.
    overwrite : bool
        Also replace an output that you made or edited.
    progress : callable
        Called with the name of each step, its number and the number of steps.

    Returns
    -------
    DiagnosisResult
        Read its `alerts` first, then `lesions`, `features` and `differential`.

    Raises
    ------
    InputError
        If the study cannot be read or trusted: its orientation is unknown or impossible, its
        scans are of different patients, no sequence passes the checks, the patient is under two,
        or memory runs out. Also if an option is invalid, or the output is your own work.

    Examples
    --------
    >>> result = diagnose("export.zip", "result", age=67, acuity="subacute")
    >>> print(result.alerts, result.differential[0].name)
    """
    if detector not in ("network", "rule"):
        raise InputError("detector must be network or rule.")
    probabilities, limits, models = (
        load_table(table),
        load_thresholds(thresholds),
        Models.load(model),
    )
    parse_values(overrides or {}, probabilities.states)
    typed = {"age": age, "sex": sex, "acuity": acuity, "immunocompromised": immunocompromised}
    given = {name: value for name, value in parse_values(typed).items() if value is not None}
    told, left_out = _told(history, probabilities) if history else (Features({}), ())
    named = zip(Sequence, (t1, t1c, flair, t2, gre, dwi, adc), strict=True)
    files = {sequence: Path(file) for sequence, file in named if file is not None}
    source = study or ", ".join(map(str, files.values()))
    if output is not None:
        inputs = [study, *files.values(), table, thresholds, *as_paths(model)]
        check_folder(output, RESULT_FILES, inputs, overwrite=overwrite)

    progress("Reading the study", 0, 4)
    with (
        within_memory(source),
        open_study(None if study is None else Path(study), files, series) as opened,
    ):
        clinical = Features({"age": opened.study.age, "sex": opened.study.sex, **given})
        clinical = clinical.filled_from(told)
        years = clinical.values["age"]
        check_age(source, None if years is None else float(years))
        learned = [s for s in LEARNED if s in opened.study.images and detector == "network"]
        networks = models.detectors(learned)
        with refusing(source):
            analysis = analyse(opened.study, models.anatomy, networks, progress)
        reading = ThresholdedSignal(analysis.measurements, limits)
        extracted = reading.features().filled_from(clinical)
        detail = image_detail(analysis, reading)
        used = {s: own for s, own in analysis.coverage.items() if s in detail.usable}
        detail = replace(
            detail,
            remarks=(*detail.remarks, *coverage_remarks(used)),
            coverage={sequence: own.brain for sequence, own in used.items()},
        )
        result = DiagnosisResult(
            assessment=assess(
                extracted, overrides, table=probabilities, prior=prior, method=method, detail=detail
            ),
            extracted=extracted,
            detail=detail,
            measurements=analysis.measurements,
            flagged={signal: reading.regions_with(signal) for signal in analysis.signal.maps},
            lesions=analysis.lesions,
            sequences={
                name: {
                    "label": Sequence(name).label,
                    "used": name not in analysis.dropped,
                    **described,
                }
                for name, described in opened.sequences.items()
            },
            quality=_quality(analysis),
            warnings=(*sequence_warnings(analysis), *opened.warnings, *left_out),
            provenance={
                "wetread": __version__,
                "detector": detector,
                "models": {task: models[task].digest for task in ("head", "nuclei", *learned)},
                "thresholds": asdict(limits),
            },
            simulated=simulated,
            offered=opened.offered,
        )
        if output is not None:
            progress("Writing the page and the masks", 3, 4)
            result = _write(
                Path(output),
                result,
                opened,
                analysis,
                reading,
                cohort_page=cohort_page,
                overwrite=overwrite,
            )
    return result
