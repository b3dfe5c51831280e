"""Anatomy as label maps on a scan's own grid."""

import numpy as np

from wetread.core.anatomy import Region, Tissue
from wetread.core.images import Floats, Grid, Image, LabelMap, Mask, bounding_window
from wetread.mri.anatomy.classes import FIRST_NUCLEUS, NUCLEUS_CHANNELS, Structure
from wetread.mri.anatomy.intensity import fit_shading, robust_spread
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.geometry import resample, resample_labels, with_holes

_TISSUE_PARTS = {
    Tissue.CSF: (Structure.CSF, Structure.VENTRICLE),
    Tissue.CORTEX: (Structure.CORTEX, Structure.ACCUMBENS),
    Tissue.WHITE_MATTER: (Structure.WHITE_MATTER, *NUCLEUS_CHANNELS),
    Tissue.BRAINSTEM: (Structure.BRAINSTEM,),
    Tissue.CEREBELLUM: (Structure.CEREBELLUM,),
}


def _tight(shares: Image) -> Image:
    return shares.cropped(bounding_window(shares.data > 0.05, margin=1))


def label_regions(anatomy: Anatomy, grid: Grid) -> LabelMap:
    """The eight nuclei. Shares are interpolated, not labels, so edges suit any voxel size."""
    labels = np.zeros(grid.shape, np.uint8)
    window = grid.window_over(_tight(anatomy.box.of(*NUCLEUS_CHANNELS)).grid)
    part, inner = grid.cropped(window), labels[window]
    best, total = np.zeros((2, *part.shape), np.float32)
    windows = {}
    for channel, region in enumerate(Region, FIRST_NUCLEUS):
        nucleus = anatomy.box.of(channel)
        here = windows[region] = part.window_over(_tight(nucleus).grid)
        shares = resample(nucleus, part.cropped(here)).data
        inner[here][shares > best[here]] = region
        best[here] = np.maximum(best[here], shares)
        total[here] += shares
    inner[total < 0.5] = 0
    for region, here in windows.items():
        if inner[here].size:
            filled = with_holes(inner[here] == region)
            inner[here][filled & (inner[here] == 0)] = region
    return LabelMap(labels, grid)


def brain_shares(anatomy: Anatomy) -> Image:
    """The share of each voxel that is inside the skull."""
    return _tight(Image(1 - anatomy.brain.data[Structure.OUTSIDE], anatomy.brain.grid))


def _log_likelihood(values: Floats, prior: Floats) -> Floats:
    """A heavy-tailed bell around the values where the network is surest of the tissue."""
    sample, weights = values[::11], prior[::11]
    sure = sample[weights >= 0.8 * np.quantile(weights, 0.998)]
    spread = max(robust_spread(sure), 0.03)
    score: Floats = -3 * np.log1p(((values - np.median(sure)) / spread) ** 2 / 5) - float(
        np.log(spread)
    )
    return score


def label_tissues(anatomy: Anatomy, image: Image, regions: LabelMap) -> LabelMap:
    """The six tissues: the network says roughly where, and intensity draws the edges."""
    inside = brain_shares(anatomy)
    fine = image.grid.cropped(image.grid.window_over(inside.grid))
    grid = fine.binned(np.maximum((1.2 / fine.spacing).astype(int), 1))
    scan = resample(image, grid)
    brain: Mask = (resample(inside, grid).data > 0.5) & (scan.data != 0)
    values = fit_shading(image, anatomy.brain).removed_from(scan).data[brain]
    best = np.full(values.shape, -np.inf, np.float32)
    chosen = np.zeros(values.shape, np.uint8)
    for tissue, parts in _TISSUE_PARTS.items():
        prior = resample(anatomy.brain.of(*parts), grid).data[brain]
        score = np.log(prior + 1e-6) + _log_likelihood(values, prior)
        chosen[score > best] = tissue
        best = np.maximum(best, score)
    labels = np.zeros(grid.shape, np.uint8)
    labels[brain] = chosen
    tissues = resample_labels(LabelMap(labels, grid), image.grid).data
    tissues[regions.data > 0] = Tissue.DEEP_GRAY
    return LabelMap(tissues, image.grid)
