"""`wetread anatomy`: tissues, nuclei and their volumes, from one scan of any sequence."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wetread.core.anatomy import NUCLEI, Region, Tissue
from wetread.core.errors import (
    InputError,
    OtherHeadError,
    UnusableScanError,
)
from wetread.core.host.cores import serial_blas
from wetread.core.host.memory import within_memory
from wetread.core.host.paths import Paths
from wetread.core.images import Image, LabelMap
from wetread.core.progress import Progress, silent
from wetread.formats.files import atomic_folder, check_folder
from wetread.formats.tables.writing import write_table
from wetread.mri.anatomy import upsampling
from wetread.mri.anatomy.alignment import AlignedStudy
from wetread.mri.anatomy.labels import label_regions, label_tissues
from wetread.mri.anatomy.locate import as_magnitude
from wetread.mri.anatomy.model import Anatomy, AnatomyModel
from wetread.mri.anatomy.registration import Registrar
from wetread.mri.anatomy.segment import box_grid, find_anatomy
from wetread.mri.checks.coverage import coverage_remarks, measure_coverage
from wetread.mri.signal.measure import region_volumes
from wetread.pages.render import render
from wetread.pages.slices import TISSUE_COLOURS
from wetread.studies.opening import open_scan
from wetread.studies.survey import Overrides
from wetread.workflows.mri.models import Models
from wetread.workflows.mri.views import nucleus_mosaics, tissue_mosaics

YOUNGEST = 2
_FILES = ("regions.nii.gz", "tissues.nii.gz", "volumes.csv", "index.html")


class VolumeRow(NamedTuple):
    structure: str
    left_ml: float | None
    right_ml: float | None
    volume_ml: float
    asymmetry_percent: float | None
    """Left minus right, as a percentage of their mean."""


@dataclass(frozen=True, eq=False)
class AnatomyResult:
    regions: LabelMap
    tissues: LabelMap
    """Like `regions`, with axes turned to right, front, top. The files keep the input's own."""
    volumes: tuple[VolumeRow, ...]
    quality: Mapping[str, float]
    warnings: tuple[str, ...]


@contextmanager
def refusing(source: object) -> Iterator[None]:
    """Give the cause of an unusable scan its file and its remedy."""
    try:
        yield
    except UnusableScanError as error:
        leave_out = "Or leave one out, as in --series flair=none."
        raise type(error)(
            f"{source}: cannot be used: {error}. {error.remedy}",
            leave_out if isinstance(error, OtherHeadError) else "",
        ) from error


def check_age(source: object, age: float | None) -> None:
    if age is not None and age < YOUNGEST:
        raise InputError(
            f"{source}: the patient is under {YOUNGEST} years old, and the image models are not "
            "made for unmyelinated brains. Read the features yourself, and give them to "
            "`wetread differential`."
        )


def _volume_rows(regions: LabelMap, tissues: LabelMap) -> tuple[VolumeRow, ...]:
    volumes, rows = region_volumes(regions), []
    for nucleus in NUCLEI:
        left, right = (volumes[region] for region in Region.pair(nucleus))
        asymmetry = round(200 * (left - right) / (left + right), 1)
        rows.append(
            VolumeRow(nucleus, round(left, 3), round(right, 3), round(left + right, 3), asymmetry)
        )
    counts = np.bincount(tissues.data[tissues.data > 0], minlength=len(Tissue) + 1)
    for tissue in Tissue:
        volume = round(float(counts[tissue]) * tissues.grid.voxel_volume / 1000, 3)
        rows.append(VolumeRow(tissue.name.lower(), None, None, volume, None))
    return tuple(rows)


def _upsampled(
    image: Image, rough: Anatomy, guides: Iterable[Path], model: AnatomyModel
) -> Anatomy:
    register, aligned = Registrar(image, rough, model.head), []
    for path in guides:
        with open_scan(path) as opened, refusing(path):
            guide = as_magnitude(*opened.study.images.values())
            aligned.append(guide.moved(register(guide).transform))
    return find_anatomy(image, model, upsampling.upsample(image, box_grid(rough.pose), aligned))


@serial_blas()
def anatomy(
    image: str | Path,
    output: str | Path | None = None,
    *,
    upsample: bool = False,
    guides: Iterable[str | Path] = (),
    model: Paths = (),
    series: Overrides | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> AnatomyResult:
    """Label the tissues and the deep gray nuclei in one scan, and measure their volumes.

    Parameters
    ----------
    image : path
        A NIfTI file of any sequence, or a study, whose best scan is then used.
    output : path, optional
        A folder for the label images, volumes.csv and the page. Without it, nothing is written.
    upsample : bool
        First thin the slices of a thick scan. This is slower, and gains little.
    guides : list of paths
        Other sequences of the same head, which steer `upsample` and imply it.
    model : path or list of paths
        Networks that you trained, or folders of them, in place of the shipped ones.
    series : dict, optional
        Which series of a study to use, as in ``{"flair": 7}``.
    overwrite : bool
        Also replace an output that you made or edited.
    progress : callable
        Called with the name of each step, its number and the number of steps.

    Returns
    -------
    AnatomyResult
        The label maps, the volumes, the quality scores and any warnings.

    Raises
    ------
    InputError
        If the scan cannot be read, does not show the nuclei, has an unknown or impossible
        orientation, is of a child under two or does not fit in memory, or if the output is your
        own work.

    Examples
    --------
    >>> for row in anatomy("t1.nii.gz").volumes:
    ...     print(row.structure, row.volume_ml)
    """
    networks, guide_paths = Models.load(model).anatomy, [Path(path) for path in guides]
    if output is not None:
        check_folder(output, _FILES, [image, *guide_paths], overwrite=overwrite)
    progress("Reading the scan", 0, 3)
    with within_memory(image), open_scan(Path(image), series) as opened, refusing(image):
        check_age(image, opened.study.age)
        [(sequence, stored)] = opened.study.images.items()
        progress("Finding the nuclei", 1, 3)
        scan = as_magnitude(stored)
        found = find_anatomy(scan, networks)
        if upsample or guide_paths:
            found = _upsampled(scan, found, guide_paths, networks)
        regions = label_regions(found, scan.grid)
        progress("Labelling the tissues", 2, 3)
        with ThreadPoolExecutor(1) as background:
            mosaics = background.submit(nucleus_mosaics, found, scan, regions) if output else None
            tissues = label_tissues(found, scan, regions)
        coverage = measure_coverage(AlignedStudy(sequence, found, {sequence: scan}, {}, {}))
        quality = {**found.quality, "brain_coverage": coverage[sequence].brain}
        warnings = (*coverage_remarks(coverage), *opened.warnings)
        result = AnatomyResult(regions, tissues, _volume_rows(regions, tissues), quality, warnings)
        if output is None or mosaics is None:
            return result
        with atomic_folder(Path(output), last="index.html", overwrite=overwrite) as folder:
            opened.write_labels(sequence, regions, folder / "regions.nii.gz")
            opened.write_labels(sequence, tissues, folder / "tissues.nii.gz")
            write_table(folder / "volumes.csv", VolumeRow._fields, result.volumes)
            page = render(
                "anatomy.html",
                name=Path(output).resolve().name,
                result=result,
                nuclei=mosaics.result(),
                tissues=tissue_mosaics(found, scan, tissues),
                tissue_key=[(t.name.lower().replace("_", " "), TISSUE_COLOURS[t]) for t in Tissue],
            )
            (folder / "index.html").write_text(page, encoding="utf-8")
    return result
