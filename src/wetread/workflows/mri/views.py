"""Cutting a study into the slices that its pages show, with the head set straight."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from wetread.core.anatomy import NUCLEI, Region
from wetread.core.host.cores import usable_cores
from wetread.core.images import Floats, Grid, Image, LabelMap, Mask, bounding_window
from wetread.core.sequences import Sequence
from wetread.core.signal import Direction
from wetread.mri.analysis import Analysis
from wetread.mri.anatomy.labels import brain_shares, label_regions
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.features.extract import ThresholdedSignal
from wetread.mri.geometry import resample, resample_labels, translation
from wetread.pages.slices import Plane, Sheet, outline, scan_sheet, tissue_sheet

_FINEST_PIXEL, _COARSEST_PIXEL = 0.5, 1.0
_THINNEST_SLICE, _THICKEST_SLICE = 1.0, 2.0
_PAGE_VOXELS = 14e6  # slices are made thicker to stay near this, which keeps a page quick to write


@dataclass(frozen=True)
class StudyView:
    """What the `viewer` macro shows."""

    sheets: tuple[Sheet, ...]
    nuclei: dict[str, str]
    centre: tuple[int, int]
    """Of the nuclei, in millimetres from a slice's top left corner."""
    start: int
    jumps: tuple[tuple[str, int], ...]
    """Each finding, and the slice that shows most of it."""
    step: float
    """Millimetres between slices."""
    from_world: list[list[float]]
    """Three rows of the matrix from the reference's world to column, row and slice."""


def shown_part(anatomy: Anatomy, grid: Grid) -> Mask:
    return resample(brain_shares(anatomy), grid).data > 0.35


def _nucleus_outlines(regions: LabelMap, plane: Plane = "axial") -> dict[str, str]:
    return {
        nucleus: "".join(outline(regions.data == side, plane) for side in Region.pair(nucleus))
        for nucleus in NUCLEI
    }


def _brain_slices(anatomy: Anatomy, step: float) -> Grid:
    inside = brain_shares(anatomy)
    tight = inside.grid.cropped(bounding_window(inside.data > 0.3))
    spacing = np.array([1.0, 1.0, step])
    shape = tuple(int(n) for n in (tight.spacing * tight.shape + (14, 10, 0)) / spacing)
    pose = translation(tight.centre - anatomy.pose[:3, 3]) @ anatomy.pose
    return Grid.centred(shape, spacing, pose)


def sampling_of(image: Image, pose: Floats) -> tuple[float, float]:
    """The pixel size and the slice step that show all the scan's detail, within reason."""
    directions = np.linalg.inv(pose[:3, :3]) @ (image.grid.affine[:3, :3] / image.grid.spacing)
    across, along, up = image.grid.spacing[np.abs(directions).argmax(axis=1)]
    return float(np.clip(min(across, along), _FINEST_PIXEL, _COARSEST_PIXEL)), float(up)


def with_pixels(grid: Grid, pixel: float) -> Grid:
    """The same slices and field of view, in finer pixels."""
    width, height, count = grid.shape
    shape = (round(width / pixel), round(height / pixel), count)
    return Grid(shape, grid.binned(np.divide(grid.shape, shape)).affine)


def view_grid(anatomy: Anatomy, samplings: list[tuple[float, float]]) -> Grid:
    per_millimetre = sum(pixel**-2 for pixel, _ in samplings)
    voxels = per_millimetre * float(np.prod(_brain_slices(anatomy, 1.0).shape))
    step = max(min(step for _, step in samplings), voxels / _PAGE_VOXELS)
    return _brain_slices(anatomy, float(np.clip(step, _THINNEST_SLICE, _THICKEST_SLICE)))


def slice_matrix(grid: Grid) -> Floats:
    """Slices are drawn with the front up and the patient's right on the left."""
    drawn = np.diag([-1.0, -1, 1, 1])
    drawn[:2, 3] = np.subtract(grid.shape[:2], 0.5)
    matrix: Floats = drawn @ np.linalg.inv(grid.affine)
    return matrix


def study_view(analysis: Analysis, reading: ThresholdedSignal) -> StudyView:
    anatomy, images = analysis.aligned.anatomy, analysis.aligned.images
    samplings = {name: sampling_of(image, anatomy.pose) for name, image in images.items()}
    grid = view_grid(anatomy, list(samplings.values()))
    shown, regions = shown_part(anatomy, grid), label_regions(anatomy, grid)

    def sheet(sequence: Sequence) -> tuple[Sheet, LabelMap]:
        abnormal = analysis.signal.labels(sequence, grid)
        outlines = {way.name.lower(): outline(abnormal.data == way) for way in Direction if way}
        fine = with_pixels(grid, samplings[sequence][0])
        voxels = resample(images[sequence], fine).data
        label = f"{sequence.label} (not used)" if sequence in analysis.dropped else sequence.label
        return scan_sheet(sequence, label, voxels, shown, outlines), abnormal

    with ThreadPoolExecutor(usable_cores()) as pool:
        drawn = dict(zip(images, pool.map(sheet, images), strict=True))

    def slice_at(point: Floats) -> int:
        return int(np.clip(np.rint(grid.indices_of(point)[2]), 0, grid.shape[2] - 1))

    window, jumps = bounding_window(regions.data > 0), []
    for signal in reading.measurements.percent:
        if flagged := reading.regions_with(signal):
            found = drawn[signal.sequence][1].data[window] == signal.direction
            areas = (found & np.isin(regions.data[window], flagged)).sum(axis=(0, 1))
            jumps.append((areas.sum(), signal.label, window[2].start + int(areas.argmax())))
    findings = [(label, number) for _, label, number in sorted(jumps, reverse=True)]
    if analysis.lesions.notable:
        findings.insert(
            0, ("largest lesion", slice_at(np.array(analysis.lesions.each[0].marker_mm)))
        )
    findings.append(("nuclei", slice_at(anatomy.pose[:3, 3]) - 1))
    x, y, _ = np.array(grid.shape) - 1 - grid.indices_of(anatomy.pose[:3, 3])
    sheets = tuple(each for each, _ in drawn.values())
    return StudyView(
        sheets=sheets,
        nuclei=_nucleus_outlines(regions),
        centre=(round(x), round(y)),
        start=findings[0][1],
        jumps=tuple(findings),
        step=round(float(grid.spacing[2]), 4),
        from_world=slice_matrix(grid)[:3].round(4).tolist(),
    )


def nucleus_mosaics(anatomy: Anatomy, image: Image, regions: LabelMap) -> list[Sheet]:
    """The labels as written, over the scan, in all three planes."""
    planes: dict[Plane, Grid] = {
        "axial": Grid.centred((104, 104, 6), (1, 1, 6), anatomy.pose),
        "coronal": Grid.centred((104, 6, 80), (1, 9, 1), anatomy.pose),
        "sagittal": Grid.centred((6, 104, 80), (11, 1, 1), anatomy.pose),
    }
    sheets = []
    for plane, grid in planes.items():
        outlines = _nucleus_outlines(resample_labels(regions, grid), plane)
        voxels = resample(image, grid, average=False).data
        sheets.append(scan_sheet(plane, plane, voxels, shown_part(anatomy, grid), outlines, plane))
    return sheets


def tissue_mosaics(anatomy: Anatomy, image: Image, tissues: LabelMap) -> list[Sheet]:
    grid = _brain_slices(anatomy, _brain_slices(anatomy, 1.0).shape[2] / 6.5)
    voxels = resample(image, grid, average=False).data
    labels = resample_labels(tissues, grid).data.astype(np.uint8)
    return [
        scan_sheet("brain", "Scan", voxels, shown_part(anatomy, grid), {}),
        tissue_sheet("tissues", labels, "axial"),
    ]
