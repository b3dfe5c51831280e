"""What the lesion networks see."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from scipy import ndimage

from wetread.core.images import Floats, Fractions, Grid, Image, Mask, bounding_window
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.alignment import AlignedStudy
from wetread.mri.anatomy.classes import TISSUE_CHANNELS, Structure
from wetread.mri.anatomy.guides import Guide, guides_of
from wetread.mri.anatomy.intensity import Shading
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.geometry import resample, translation, with_holes
from wetread.mri.networks.plan import Architecture

SPACING = 2.0
GUIDED_CHANNELS = 14
"""The scan against white matter and against the brain's spread, its gray-white contrast, four
nuclei, the ventricles, the brain's extent, three coordinates, and two of the companion scan.
Networks of release 0.2 take the first eight. The paper's take one: the scan, standardised."""
DETAIL_CHANNELS = 8
"""A network with a `detail` of 2 works on blocks of eight voxels, which is several times faster.
After the guided channels it takes each voxel of the block: the scan's, then the companion's."""

COMPANIONS = {Sequence.T1C: Sequence.T1, Sequence.DWI: Sequence.ADC}
"""The scan that another is read beside."""


def reads_companion(layout: Architecture) -> bool:
    """Whether a network has inputs for a second scan, at all of its detail."""
    return layout.channels in (GUIDED_CHANNELS, GUIDED_CHANNELS + 2 * DETAIL_CHANNELS)


def detection_grid(anatomy: Anatomy, spacing: float, multiple: int) -> Grid:
    """Just around the brain, in the standard pose."""
    brain = anatomy.brain
    tight = brain.grid.cropped(bounding_window(brain.data[Structure.OUTSIDE] < 0.8, margin=1))
    blocks = np.ceil(tight.spacing * tight.shape / spacing / multiple)
    pose = translation(tight.centre - anatomy.pose[:3, 3]) @ anatomy.pose
    return Grid.centred(tuple(int(n) * multiple for n in blocks), spacing, pose)


def with_whole_brain(anatomy: Anatomy) -> Anatomy:
    """Give back to the brain what a lesion hid: holes in it, and what only the other side has.

    The anatomy network can take a very bright infarct or a large cavity for scalp or air.
    """
    shares = anatomy.brain.data.copy()
    inside = 1 - shares[Structure.OUTSIDE]
    mirrored = inside[::-1]
    lost = ndimage.binary_erosion(mirrored > 0.5) & (inside < 0.5)
    whole = np.where(ndimage.binary_dilation(lost, iterations=2), mirrored, 0)
    whole[ndimage.binary_erosion(with_holes(np.maximum(whole, inside) > 0.5))] = 1
    middle = len(whole) // 2
    whole[middle - 2 : middle + 2] = 0  # holes on the midline are the great veins
    regained = np.maximum(whole - inside, 0)
    shares[Structure.OUTSIDE] -= regained
    shares[Structure.CSF] += regained  # not tissue, so that it sets no level of signal
    return replace(anatomy, brain=Fractions(shares, anatomy.brain.grid))


def posed_guides(anatomy: Anatomy, grid: Grid) -> Fractions:
    """The guides on `grid`, placed in the standard pose, where coordinates name a site."""
    return Fractions(guides_of(anatomy, grid).data, grid.moved(np.linalg.inv(anatomy.pose)))


def flattened(image: Image, shading: Shading, grid: Grid) -> Floats:
    """The scan on `grid`, with white matter at 1, and zero only where nothing was scanned."""
    flat = shading.removed_from(resample(image, grid)).data
    scanned = with_holes(flat != 0)  # blood can be as black as padding
    return np.where(scanned, flat.clip(1e-3, 8), 0)


def _relative_adc(adc: Image, anatomy: Anatomy, grid: Grid) -> Floats | None:
    """ADC is a measurement, with no shading to remove. Typical tissue is put at 1."""
    values = resample(adc, anatomy.brain.grid, average=False).data
    tissue = values[(anatomy.brain.of(*TISSUE_CHANNELS).data > 0.85) & (values > 0)]
    return (resample(adc, grid).data / np.median(tissue)).clip(0, 8) if tissue.size else None


def scan_and_companion(
    study: AlignedStudy, sequence: Sequence, grid: Grid
) -> tuple[Floats, Floats | None]:
    """A sequence's flattened scan on `grid`, and its companion if the study has that."""
    flat = flattened(study.images[sequence], study.shading(sequence), grid)
    companion = COMPANIONS.get(sequence)
    if companion is None or companion not in study.images:
        return flat, None
    if companion is Sequence.ADC:
        return flat, _relative_adc(study.images[companion], study.anatomy, grid)
    return flat, flattened(study.images[companion], study.shading(companion), grid)


@dataclass(frozen=True)
class Levels:
    """The statistics of a whole brain whose white matter is at 1."""

    mean: float
    deviation: float
    quartiles: tuple[float, ...]
    """Of brain tissue."""
    cortex: float

    @classmethod
    def measure(cls, flat: Floats, guides: Floats) -> Self:
        def within(guide: Guide, least: float) -> Floats:
            values: Floats = flat[(guides[guide] > least) & (flat != 0)][::3]
            return values if values.size else np.ones(1)

        brain = within(Guide.INTRACRANIAL, 0.5)
        quartiles = tuple(np.percentile(within(Guide.TISSUE, 0.8), [25, 50, 75]).tolist())
        cortex = float(np.median(within(Guide.CORTEX, 0.6)))
        return cls(float(brain.mean()), float(brain.std()), quartiles, cortex)

    def raised(self, power: float) -> Self:
        """After the scan is raised to a power, which changes its contrast."""
        quartiles = tuple(value**power for value in self.quartiles)
        return replace(self, quartiles=quartiles, cortex=self.cortex**power)


def within_skull(guides: Floats) -> Mask:
    """Generous, so that a lesion against the skull is not cut off."""
    mask: Mask = guides[Guide.INTRACRANIAL] > 0.3
    return mask


def _brain(flat: Floats, guides: Floats) -> Mask:
    mask: Mask = within_skull(guides) & (flat != 0)
    return mask


def _places(grid: Grid) -> list[Floats]:
    """Distance from the midline, and to the front and top, in units of 50 mm."""
    indices = np.indices(grid.shape, np.float32, sparse=True)
    x, y, z = (
        (index * float(grid.affine[axis, axis]) + float(grid.affine[axis, 3])) / 50
        for axis, index in enumerate(indices)
    )
    return [np.abs(x) - 0.6, y + 0.3, z]


def _against_white(flat: Floats) -> Floats:
    """Zero for white matter, and with the extremes pressed in."""
    level: Floats = np.arcsinh(3 * (flat - 1))
    return level


def _guided_inputs(
    flat: Floats, companion: Floats | None, guides: Fractions, levels: Levels
) -> Floats:
    low, middle, high = levels.quartiles
    inputs = np.zeros((GUIDED_CHANNELS, *flat.shape), np.float32)
    inputs[0] = _against_white(flat)
    inputs[1] = np.arcsinh((flat - middle) / (2 * max(high - low, 0.03)))
    inputs[2] = 4 * (levels.cortex - 1)
    inputs[8] = 1
    inputs[9], inputs[10], inputs[11] = _places(guides.grid)
    if companion is not None:
        inputs[12] = _against_white(companion)
        inputs[13] = np.arcsinh(3 * (flat - companion))
        inputs[12:] *= companion != 0
    inputs *= _brain(flat, guides.data)
    inputs[3:8] = guides.data[: Guide.CORTEX]
    return inputs


def eighths(voxels: Floats) -> Floats:
    """For each block of 2 by 2 by 2 voxels, its eight voxels along a new first axis."""
    return np.stack([voxels[..., x::2, y::2, z::2] for x, y, z in product((0, 1), repeat=3)])


def _detailed_inputs(
    flat: Floats, companion: Floats | None, guides: Fractions, levels: Levels
) -> Floats:
    parts = [eighths(scan) for scan in (flat, companion) if scan is not None]
    blocks = [each.mean(axis=0) for each in parts]
    inputs = np.zeros((GUIDED_CHANNELS + 2 * DETAIL_CHANNELS, *guides.grid.shape), np.float32)
    beside = None if companion is None else blocks[1]
    inputs[:GUIDED_CHANNELS] = _guided_inputs(blocks[0], beside, guides, levels)
    weight = np.where(_brain(blocks[0], guides.data), np.float32(2), np.float32(0))
    details = inputs[GUIDED_CHANNELS:].reshape(2, DETAIL_CHANNELS, *weight.shape)
    for detail, voxels, block in zip(details, parts, blocks, strict=False):
        detail[:] = weight * (_against_white(voxels) - _against_white(block))
    return inputs


def network_inputs(
    flat: Floats, companion: Floats | None, guides: Fractions, levels: Levels, channels: int
) -> Floats:
    """The first `channels` inputs, on the grid of `guides`, which lie in the standard pose.

    For more than `GUIDED_CHANNELS`, the scans must be twice as fine as the guides.
    """
    if channels == 1:
        standard: Floats = (flat - levels.mean) / max(levels.deviation, 1e-3)
        return np.where(_brain(flat, guides.data), standard, 0)[None]
    inputs = _detailed_inputs if channels > GUIDED_CHANNELS else _guided_inputs
    return inputs(flat, companion, guides, levels)[:channels]


def mirrored(inputs: Floats) -> Floats:
    """The inputs of the same head with left and right exchanged, within each block too."""
    order = np.arange(len(inputs))
    halves = order[GUIDED_CHANNELS:].reshape(-1, 2, DETAIL_CHANNELS // 2)
    order[GUIDED_CHANNELS:] = halves[:, ::-1].flatten()
    return inputs[order, ::-1]
