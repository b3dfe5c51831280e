"""`wetread export dicom`: a diagnosis as DICOM objects in the study that it was made from."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from pydicom import Dataset

from wetread.core.anatomy import Region
from wetread.core.errors import InputError
from wetread.core.host.cores import serial_blas, usable_cores
from wetread.core.images import LabelMap, Uint8s
from wetread.core.sequences import Sequence
from wetread.formats.dicom.key_images import key_images
from wetread.formats.dicom.lesions import lesion_segmentation
from wetread.formats.dicom.marks import NOTICE, Marks, read_sources
from wetread.formats.dicom.report import Conclusions, structured_report
from wetread.formats.dicom.segmentation import MaskSegment, segmentation
from wetread.formats.files import atomic_folder, check_folder
from wetread.formats.nifti import open_nifti
from wetread.pages.key_images import NUCLEUS_COLOURS, SIGNAL_COLOURS, key_image
from wetread.studies.choice import Choice
from wetread.studies.images import read_series
from wetread.studies.opening import series_key
from wetread.studies.series import Series
from wetread.studies.survey import Survey, survey
from wetread.workflows.fingerprints import contents, fingerprint
from wetread.workflows.mri.result import (
    ABNORMAL_NAME,
    LESIONS_NAME,
    MASK_FILES,
    REGIONS_NAME,
    RESULT_NAME,
    read_result,
)

LEADERS = 5
_FILES = (
    "nuclei.dcm", "lesions.dcm", "report.dcm", "key-objects.dcm",
    *(f"{kind}-{sequence}.dcm" for kind in ("abnormal", "key-image") for sequence in Sequence),
)  # fmt: skip
_NUCLEI, _LESIONS, _REPORT, _KEY_IMAGES = 1, 19, 20, 21  # series numbers; abnormal signal is from 2


@dataclass(frozen=True, eq=False)
class _Layer:
    """One sequence: its files, its mask of abnormal signal, and its key image if it has one."""

    sequence: Sequence
    series: Series
    abnormal: LabelMap
    picture: Uint8s | None


def _read_stored(result: Path) -> tuple[Conclusions, dict[Sequence, tuple[str, str]], Marks]:
    """Also gives the key and number of each sequence's DICOM series, the anatomy's first."""
    file = result / RESULT_NAME
    measurements, content = read_result(file)[0], file.read_bytes()
    try:
        stored = json.loads(content)
        ranked = [(d["diagnosis"], d["name"], d["probability"]) for d in stored["differential"]]
        simulated = ["This study is simulated."] if stored["simulated"] else []
        cautions = (*simulated, *stored["warnings"], *stored["explanation"]["cautions"])
        sequences = sorted(
            stored["sequences"].items(), key=lambda s: s[0] != stored["quality"]["reference"]
        )
        series = {
            Sequence(name): (one["series_key"], one["series"])
            for name, one in sequences
            if "series_key" in one and one["used"] and not one.get("computed")
        }
        conclusions = Conclusions(
            measurements,
            stored["features"],
            tuple(ranked[:LEADERS]),
            cautions,
            draft=stored["explanation"]["findings"],
            lesions=stored.get("lesions", ()),
            brain=stored.get("brain"),
        )
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{file}: is incomplete. Run `wetread diagnose` again.") from None
    if len(series) > 1 and not (result / Sequence.T2 / REGIONS_NAME).exists():
        series.pop(Sequence.T2, None)  # it has masks only where it was searched
    if not series:
        raise InputError(f"{file}: was not made from DICOM. Run `wetread diagnose` on the DICOM.")
    # A PACS would keep the old object if corrected masks came under the same UIDs.
    key = fingerprint(contents([file, *(result / name for name in MASK_FILES)]))
    return conclusions, series, Marks(key)


@contextmanager
def _copying_headers(study: Path) -> Iterator[None]:
    """Replace highdicom's objections to the study's headers, which would quote their values."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError):
        raise InputError(
            f"{study}: its headers break the DICOM standard in a way that may not be copied. "
            "Check its patient and study attributes with dciodvfy."
        ) from None


def _layer(study: Path, result: Path, sequence: Sequence, series: Series) -> _Layer:
    image = read_series(study, Choice(series, sequence, "")).image
    regions = open_nifti(result / sequence / REGIONS_NAME).labels()
    abnormal = LabelMap(np.zeros_like(regions.data), regions.grid)  # exports no segment
    if (mask := result / sequence / ABNORMAL_NAME).exists():
        abnormal = open_nifti(mask).labels()
    if not (regions.grid.matches(image.grid) and abnormal.grid.matches(image.grid)):
        raise InputError(
            f"{result / sequence}: its masks do not lie on series {series.id} of {study}. "
            "Run `wetread diagnose` again."
        )
    picture = None
    if regions.data.any():
        picture = key_image(image, regions, abnormal, sequence.label, NOTICE)
    return _Layer(sequence, series, abnormal, picture)


def _series(
    study: Path, result: Path, found: Survey, wanted: dict[Sequence, tuple[str, str]]
) -> list[Series]:
    every = (choice.series for own in found.studies for choice in own)
    offered = {(series_key(series), series.id): series for series in every}
    if not offered.keys() >= {*wanted.values()}:
        raise InputError(f"{study}: is not the study that {result} was made from. Give that one.")
    return [offered[key] for key in wanted.values()]


def _sources(study: Path, series: Series) -> list[Dataset]:
    sources = read_sources(series.files)
    if not sources[0].get("FrameOfReferenceUID"):
        raise InputError(
            f"{study}: series {series.id} has no Frame of Reference UID, so a viewer could "
            "not place a segmentation on it. Export the study with that attribute."
        )
    return sources


def _signal_segments(layer: _Layer) -> list[MaskSegment]:
    return [
        MaskSegment(way, f"{way.name.lower()} {layer.sequence.label} signal", colour)
        for way, colour in SIGNAL_COLOURS.items()
        if (layer.abnormal.data == way).any()
    ]


def _objects(
    study: Path, result: Path, layers: Iterator[_Layer], conclusions: Conclusions, marks: Marks
) -> dict[str, Dataset]:
    """By file name. All but the abnormal signal lie on the first layer, which gave the anatomy."""
    reference = next(layers)
    sources = _sources(study, reference.series)
    segments = [MaskSegment(r, r.label, NUCLEUS_COLOURS[r.nucleus], r) for r in Region]
    regions = open_nifti(result / reference.sequence / REGIONS_NAME).labels()
    nuclei = segmentation(regions, segments, sources, marks, _NUCLEI, "nuclei")
    objects: dict[str, Dataset] = {"nuclei": nuclei}
    lesions = None
    numbers = open_nifti(result / LESIONS_NAME) if (result / LESIONS_NAME).exists() else None
    if numbers and numbers.grid.matches(regions.grid):
        lesions = lesion_segmentation(numbers.labels(), sources, marks, _LESIONS)
    if lesions is not None:
        objects["lesions"] = lesions
    objects["report"] = structured_report(conclusions, nuclei, lesions, sources, marks, _REPORT)
    pictures = {}
    for number, layer in enumerate(chain([reference], layers), _NUCLEI + 1):
        if layer.picture is not None:
            pictures[f"key-image-{layer.sequence}"] = layer.picture
        if segments := _signal_segments(layer):
            own = sources if layer is reference else _sources(study, layer.series)
            objects[f"abnormal-{layer.sequence}"] = segmentation(
                layer.abnormal, segments, own, marks, number, f"abnormal {layer.sequence.label}"
            )
    keys = key_images(list(pictures.values()), sources[0], marks, _KEY_IMAGES)
    return objects | dict(zip([*pictures, "key-objects"], keys, strict=True))


def export_dicom(
    study: str | Path, result: str | Path, output: str | Path, *, overwrite: bool = False
) -> list[Path]:
    """Write a diagnosis as DICOM segmentations, a report and key images.

    They name the patient, as DICOM must.

    Parameters
    ----------
    study : path
        The DICOM folder or zip that was diagnosed.
    result : path
        The folder that `diagnose` wrote. Masks that you corrected there are exported as they are.
    output : path
        A folder for the objects.
    overwrite : bool
        Also replace an output that you made or edited.

    Returns
    -------
    list of Path
        The files written.

    Raises
    ------
    InputError
        If the result was not made from this study, the study's headers may not be copied, or the
        output is an input or your own work.

    Examples
    --------
    >>> files = export_dicom("study", "result", "objects")
    """
    study, result, output = Path(study), Path(result), Path(output)
    if result.name == RESULT_NAME:
        result = result.parent
    check_folder(output, _FILES, [study], overwrite=overwrite)
    conclusions, wanted, marks = _read_stored(result)
    with survey(study, {}) as found, serial_blas(), ThreadPoolExecutor(usable_cores()) as pool:
        # The later layers are made while highdicom, which keeps one core busy, takes the first.
        series = _series(study, result, found, wanted)
        layers = pool.map(partial(_layer, study, result), wanted, series)
        with _copying_headers(study):
            objects = _objects(study, result, layers, conclusions, marks)
    with atomic_folder(output, _FILES, overwrite=overwrite) as folder:
        for name, data in objects.items():
            data.save_as(folder / f"{name}.dcm")
    return [output / f"{name}.dcm" for name in objects]
