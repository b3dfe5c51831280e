"""How much of the brain each scan shows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from wetread.core.images import Floats, Image, Mask, bounding_window, transform_points
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.alignment import AlignedStudy
from wetread.mri.anatomy.classes import NUCLEUS_CHANNELS, TISSUE_CHANNELS, Structure
from wetread.mri.anatomy.pose import centre_of_mass
from wetread.mri.geometry import resample, scanned_part

WHOLE = 0.95
"""The share of the brain from which a scan counts as showing all of it."""
# An average brain, which stands in for what no sequence shows: the centres and half axes of three
# ellipsoids, in millimetres in the standard pose, mirrored to the left.
_AVERAGE_BRAIN = (
    ((15, -11, 8), (43, 78, 47)),
    ((33, -17, 1), (31, 59, 47)),
    ((16, -50, -8), (37, 37, 54)),
)
_AVERAGE_MIDDLE, _AVERAGE_SIZE = (0, -10, -2), (124, 160, 120)
_CURVATURE = 70  # mm, the radius of the brain's surface
_LEAST_CUT = 4000  # square millimetres; the end of a whole brain is smaller
_CUT_PIXEL = 2.1  # mm at most; finer ones would add nothing to the anatomy's 4 mm
_SMALL_BRAIN = 0.88  # of the expected size
_PARTS = (("left side", "right side"), ("back", "front"), ("base", "top"))


@dataclass(frozen=True)
class Coverage:
    """The shares, from 0 to 1, of the brain and of the deep gray nuclei that a scan shows."""

    brain: float
    nuclei: float
    missing: tuple[str, ...] = ()
    """The parts of the brain that are cut off, such as "top"."""

    @property
    def is_partial(self) -> bool:
        return self.brain < WHOLE


def coverage_remarks(coverage: Mapping[Sequence, Coverage]) -> tuple[str, ...]:
    """One sentence on the scans that show only part of the brain; none if there are none."""
    partial = []
    for sequence, own in coverage.items():
        if own.is_partial:
            missing = f" (not its {' or '.join(own.missing)})" if own.missing else ""
            partial.append(f"{sequence.label} covers about {own.brain:.0%}{missing}")
    if not partial:
        return ()
    return (
        f"Only part of the brain was scanned: {', '.join(partial)}. "
        "What a sequence does not cover is unknown, not normal.",
    )


def _average_brain(places: Floats) -> Mask:
    x, y, z = np.moveaxis(places, -1, 0)
    inside = np.zeros(x.shape, bool)
    for (a, b, c), (width, length, height) in _AVERAGE_BRAIN:
        inside |= ((abs(x) - a) / width) ** 2 + ((y - b) / length) ** 2 + (
            (z - c) / height
        ) ** 2 < 1
    return inside


def _scale(brain: Floats) -> Floats:
    """The patient's brain over the average along each axis, from the places that it was found at.

    Width and length may not differ much, since one of them may have been cut off.
    """
    across = np.ptp(brain[:, :2], axis=0) / _AVERAGE_SIZE[:2]
    across = np.maximum(across, max(0.92 * across.max(), 0.8))
    return np.append(across, across.mean())


def _beyond(image: Image, points: Floats) -> Mask:
    """Which points lie outside the scan's field of view."""
    voxels = image.grid.indices_of(points)
    outside: Mask = np.any((voxels < -0.5) | (voxels + 0.5 > image.grid.shape), axis=-1)
    return outside


def _thick_parts(gap: Mask, within: Mask) -> Mask:
    """The parts of `gap` that are more than a rim, grown as far as `within` allows.

    Skull stripping leaves a rim of zeros, which is no missing brain.
    """
    core = ndimage.binary_erosion(gap)
    grown: Mask = ndimage.binary_dilation(core, np.ones((3, 3, 3)), iterations=4, mask=within)
    return grown


def _part(place: Floats) -> str:
    """The side of the brain that a place in the standard pose lies on."""
    offset = (place - _AVERAGE_MIDDLE) / _AVERAGE_SIZE
    axis = int(np.abs(offset).argmax())
    low, high = _PARTS[axis]
    return high if offset[axis] > 0 else low


def _caps(image: Image, brain: Image, pose: Floats) -> Counter[str]:
    """The cubic millimetres that lie beyond each end of the scan that passes through the brain.

    The area of the cut gives the size of the dome over it, however tall this patient's head is.
    """
    filled = bounding_window(image.data != 0)
    caps: Counter[str] = Counter()
    for axis, span in enumerate(filled):
        inset = int(2 / image.grid.spacing[axis])
        for end in (span.start + inset, span.stop - 1 - inset):
            face = image.grid.cropped((*filled[:axis], slice(end, end + 1), *filled[axis + 1 :]))
            face = face.binned(np.clip(_CUT_PIXEL // face.spacing, 1, face.shape))
            cut = (resample(brain, face).data > 0.5).astype(np.float32)
            area = cut.sum() * face.voxel_volume / face.spacing[axis]
            if area > _LEAST_CUT:
                middle = transform_points(np.linalg.inv(pose), centre_of_mass(cut, face))
                caps[_part(middle)] += round(area**2 / (4 * np.pi * _CURVATURE))
    return caps


def measure_coverage(study: AlignedStudy) -> dict[Sequence, Coverage]:
    """Each scan's share of the patient's brain, completed by an average one where it is cut off."""
    anatomy, grid = study.anatomy, study.anatomy.brain.grid
    points = transform_points(grid.affine, np.moveaxis(np.indices(grid.shape), 0, -1))
    places = transform_points(np.linalg.inv(anatomy.pose), points)
    scanned = {sequence: scanned_part(image, grid) for sequence, image in study.images.items()}
    tissue = anatomy.brain.of(Structure.VENTRICLE, *TISSUE_CHANNELS)
    found = tissue.data > 0.5
    nuclei = anatomy.brain.of(*NUCLEUS_CHANNELS).data > 0.5

    # What the reference cuts off: the expected brain outside its field of view, or in its padding.
    scaled, unseen = places / _scale(places[found]), ~scanned[study.reference]
    expected = unseen & _average_brain(scaled)
    cut_off = _thick_parts(unseen & _average_brain(scaled / _SMALL_BRAIN), expected)
    cut_off |= expected & _beyond(study.images[study.reference], points)
    brain = found | cut_off

    coverage = {}
    for sequence, image in study.images.items():
        gap = brain & ~scanned[sequence]
        missing = (gap & cut_off) | _thick_parts(gap, gap)
        missing[gap] |= _beyond(image, points[gap])
        lost = Counter(map(_part, places[missing]))
        lost = Counter({part: round(count * grid.voxel_volume) for part, count in lost.items()})
        lost |= _caps(image, tissue, anatomy.pose)  # keeps the larger estimate for each part
        shown = (brain & ~missing).sum() * grid.voxel_volume
        share = round(float(shown / (shown + lost.total())), 2)
        parts = tuple(part for part, size in lost.most_common() if size > lost.total() / 4)
        of_nuclei = round(float(scanned[sequence][nuclei].mean()), 2)
        coverage[sequence] = Coverage(share, of_nuclei, parts if share < WHOLE else ())
    return coverage
