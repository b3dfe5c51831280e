"""Scans made ready for training a lesion network: flat, in the standard pose, and marked."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from wetread.core.images import Floats, Fractions, Image, LabelMap, Mask, bounding_window
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.alignment import AlignedStudy
from wetread.mri.anatomy.guides import NUCLEUS_GUIDES, Guide, guides_of_labels
from wetread.mri.geometry import resample
from wetread.mri.signal.inputs import (
    COMPANIONS,
    Levels,
    detection_grid,
    posed_guides,
    scan_and_companion,
    with_whole_brain,
)
from wetread.mri.signal.learning.lessons import LESSONS
from wetread.mri.simulate.contrast import draw_brightness, paint
from wetread.mri.simulate.fields import blur
from wetread.mri.simulate.heads import STRUCTURE_OF, Head, Material
from wetread.mri.simulate.shapes import Shapes
from wetread.mri.simulate.variants import iron

# A mask with this many pieces is taken to hold every lesion; one with fewer, only the tumor.
_MANY_PIECES, _LEAST_PIECE_MM3, _LARGEST_SCATTERED = 5, 10, 0.97


class Mark(IntEnum):
    """The channels of an example's marks. Each holds a share of the voxel."""

    INCREASED = 0
    DECREASED = 1
    UNSURE = 2


@dataclass(frozen=True, eq=False)
class Example:
    flat: Floats
    companion: Floats | None
    marks: Floats
    guides: Fractions
    real: bool
    thickness: float = 1.0
    """Of the scan's slices, in millimetres."""

    @cached_property
    def levels(self) -> Levels:
        return Levels.measure(self.flat, self.guides.data)

    @cached_property
    def nuclei(self) -> Floats:
        """The healthy level of each."""
        spared = (self.guides.data[list(NUCLEUS_GUIDES)] > 0.7) & ~self.marks.any(axis=0)
        return np.array([np.median(self.flat[part]) if part.any() else 1.0 for part in spared])

    @cached_property
    def lesions(self) -> NDArray[np.intp]:
        """Voxels of lesions, thinned so that large lesions do not crowd out small ones."""
        pieces, _ = ndimage.label(self.marks[: Mark.UNSURE].sum(axis=0) > 0.5)
        places = np.flatnonzero(pieces)
        sizes = np.bincount(pieces.flat[places])[pieces.flat[places]]
        kept: Mask = np.random.default_rng(0).random(places.size) < 3 / sizes**0.35
        return places[kept]

    @cached_property
    def scattered(self) -> bool:
        """Whether it shows many lesions, as multiple sclerosis does, and not one mass."""
        lesion = self.marks[: Mark.UNSURE].sum(axis=0) > 0.5
        return _is_scattered(lesion, self.guides.grid.voxel_volume)

    @cached_property
    def brain(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.guides.data[Guide.INTRACRANIAL] > 0.5)[::11]


def _is_scattered(lesion: Mask, voxel_volume: float) -> bool:
    sizes = np.bincount(ndimage.label(lesion)[0][lesion]) * voxel_volume
    if np.count_nonzero(sizes > _LEAST_PIECE_MM3) < _MANY_PIECES:
        return False
    return bool(sizes.max() < _LARGEST_SCATTERED * sizes.sum())


def _suspects(flat: Floats, guides: Fractions, sequence: Sequence) -> Mask:
    """What may be a lesion that nobody drew."""
    shapes = Shapes(np.random.default_rng(0), guides)
    shift = round(2 * float(guides.grid.centre[0] / guides.grid.spacing[0]))
    other_side = ndimage.maximum_filter(np.roll(flat[::-1], -shift, axis=0), 5)
    if sequence is Sequence.DWI:  # artifacts are bright on both sides, and infarcts on one
        deep = ndimage.binary_erosion(shapes.tissue > 0.5, iterations=4)
        artifact = ~deep & ((shapes.z < -20) | (shapes.y > 50)) & (other_side > 0.8 * flat)
        spot = (flat > 1.2) & (flat > other_side + 0.08) & ~artifact
        found = ndimage.binary_propagation(spot & (flat > other_side + 0.2), mask=spot)
        found |= (shapes.brainstem() > 0.3) & (flat > 1.25)  # on the midline it has no other side
    elif sequence in (Sequence.FLAIR, Sequence.T2):
        cortex = np.percentile(flat[guides.data[Guide.CORTEX] > 0.5], 90)
        usual = max(1.28, cortex) if sequence is Sequence.FLAIR else 1.45
        white = (shapes.white > 0.6) & (guides.data[Guide.CORTEX] < 0.3)
        deep = shapes.blurred(guides.data[Guide.CORTEX], 3) < 0.35
        found = white & deep & (flat > usual) & (flat < 2.4) & (np.abs(shapes.x) > 5)
        # Thin caps on the horns of both ventricles are normal.
        thick = ndimage.binary_erosion(found, iterations=2)
        found = ndimage.binary_propagation(found & (thick | (flat > other_side + 0.1)), mask=found)
    else:
        return np.zeros(flat.shape, bool)
    grown: Mask = ndimage.binary_dilation(found, np.ones((3, 3, 3), bool))
    return grown


def _marks(flat: Floats, lesion: Floats, guides: Fractions, sequence: Sequence) -> Floats:
    """Masks say where a lesion is; the scan says which way its signal went."""
    normal = np.ones_like(flat)
    for share in guides.data[list(NUCLEUS_GUIDES)]:
        spared = flat[(share > 0.7) & (lesion < 0.1)]
        normal += share * (np.median(spared) - 1 if spared.size else 0)
    ratio = blur(flat, 1.2 / float(guides.grid.spacing[0])) / np.maximum(normal, 0.1)
    low, high = LESSONS[sequence].mask_limits
    return lesion * np.stack([ratio >= high, ratio < low, (ratio >= low) & (ratio < high)])


def real_example(
    study: AlignedStudy, mask: LabelMap | None, sequence: Sequence, spacing: float
) -> Example:
    """`mask` is non-zero on lesions, or None if nobody drew any that the scan may show."""
    anatomy = with_whole_brain(study.anatomy)
    grid, image = detection_grid(anatomy, spacing, 1), study.images[sequence]
    guides = posed_guides(anatomy, grid)
    flat, companion = scan_and_companion(study, sequence, grid)
    lesion = np.zeros_like(flat)
    if mask is not None:
        lesion = resample(Image((mask.data > 0).astype(np.float32), mask.grid), grid).data
    marks = _marks(flat, lesion, guides, sequence)
    # Whoever outlines a tumor leaves out the patient's small vessel disease.
    one_mass = lesion.any() and not _is_scattered(lesion > 0.5, grid.voxel_volume)
    if mask is None or (one_mass and sequence is not Sequence.DWI):
        beside = ndimage.binary_dilation(lesion > 0.1, iterations=round(5 / spacing))
        marks[Mark.UNSURE][_suspects(flat, guides, sequence) & ~beside] = 1
    compact = Fractions(guides.data.astype(np.float16), guides.grid)
    thickness = float(image.grid.spacing.max())
    return Example(flat, companion, marks.astype(np.float16), compact, True, thickness)


def _unjudged(marks: Floats) -> Floats:
    """Marks for a scan that stands in for another, which would show its lesions differently."""
    unsure = np.zeros_like(marks)
    unsure[Mark.UNSURE] = ndimage.binary_dilation(marks.any(axis=0), iterations=2)
    return unsure


def gre_from_t2(rng: Generator, t2: Example) -> Example:
    """Real GRE scans are scarce. T2 with its bright end pressed down lends them real texture."""
    flat = t2.flat ** np.where(t2.flat > 1, rng.uniform(0.1, 0.5), rng.uniform(0.6, 1.0))
    return replace(t2, flat=flat.astype(np.float32), marks=_unjudged(t2.marks), real=False)


def dwi_from_flair(flair: Example, t2: Example) -> Example:
    """Real DWI scans are scarce. Blurred FLAIR looks much like DWI, and T2 like its ADC."""
    excess = t2.flat - 1
    adc = 1 + excess * np.clip(excess / 1.5, 0.25, 1.2)
    width = 0.9 / float(flair.guides.grid.spacing[0])
    scanned = flair.flat != 0
    dwi, adc = blur(flair.flat, width) * scanned, blur(adc, width) * scanned
    return replace(flair, flat=dwi, companion=adc, marks=_unjudged(flair.marks), real=False)


def post_contrast_from_t1(t1: Example) -> Example:
    """Public post-contrast scans lack the skull. The simulator adds vessels to a plain T1."""
    return replace(t1, companion=t1.flat, marks=np.zeros_like(t1.marks), real=False)


def painted_example(rng: Generator, head: Head, sequence: Sequence, spacing: float) -> Example:
    structures = LabelMap(STRUCTURE_OF[head.materials.data], head.materials.grid)
    window = bounding_window(structures.data > 0, margin=2)
    materials = head.materials.cropped(window)
    grid = materials.grid.binned(spacing)
    shares = guides_of_labels(structures.cropped(window), grid).data
    # As soft as the anatomy networks leave them.
    widths = [(0.9 if guide in NUCLEUS_GUIDES else 2.0) / spacing for guide in Guide]
    guides = Fractions(np.stack(list(map(blur, shares, widths))), grid)
    age = rng.uniform(0.3, 1)

    def painted(name: Sequence) -> Floats:
        brightness = draw_brightness(rng, name, jitter=0.025)
        fine = paint(rng, materials.data.astype(np.uint8), materials.grid, brightness)
        coarse = resample(Image(fine, materials.grid), grid).data
        return coarse * iron(Shapes(rng, guides), name, age)

    speckled = Image((materials.data == Material.WHITE_LESION).astype(np.float32), materials.grid)
    marks = np.zeros((len(Mark), *grid.shape), np.float16)
    marks[Mark.UNSURE] = resample(speckled, grid).data > 0.1
    companion = painted(COMPANIONS[sequence]) if sequence in COMPANIONS else None
    compact = Fractions(guides.data.astype(np.float16), grid)
    return Example(painted(sequence), companion, marks, compact, real=False)
