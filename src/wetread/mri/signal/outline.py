"""From a network's scores to an outline in the scan's own voxels."""

import numpy as np
from scipy import ndimage

from wetread.core.images import Floats, Image, bounding_window
from wetread.core.signal import Direction, Signal
from wetread.mri.geometry import resample

# A lesion reaches as far as the first score, and is kept if it rises to the second somewhere.
_CUT_OFFS = {
    Signal.T1_INCREASED: (0.45, 0.97),  # flowing blood leaves bright ghosts
    Signal.T1_DECREASED: (0.45, 0.99),  # gray matter and fluid are dark too
    Signal.FLAIR_INCREASED: (0.42, 0.5),
    Signal.RESTRICTED_DIFFUSION: (0.38, 0.6),
    Signal.BRIGHT_DWI: (0.38, 0.6),
    Signal.ENHANCEMENT: (0.5, 0.8),
}
_USUAL_CUT_OFFS = (0.45, 0.7)
_FINEST_MM = 0.7
_DETAIL_MM = 0.75  # about what the way to a network's grid and back blurs away
_DETAIL_WEIGHT = 3.5
_SURROUNDINGS_MM = 13


def _sure_lesions(scores: Floats, edge: float, sure: float) -> Floats:
    """The scores in and around each lesion that is sure enough, and zero elsewhere."""
    pieces, count = ndimage.label(scores > edge)
    kept = np.zeros(count + 1, bool)
    kept[pieces[scores > sure]] = True
    inside, result = kept[pieces], np.zeros_like(scores)
    window = bounding_window(inside, margin=1)
    result[window] = np.where(ndimage.maximum_filter(inside[window], 3), scores[window], 0)
    return result


def _detail(scan: Image) -> Floats:
    """How much brighter each voxel is than its nearest neighbours, as a share of them."""
    around = ndimage.gaussian_filter(scan.data, _DETAIL_MM / scan.grid.spacing, truncate=2.5)
    ratio = np.divide(scan.data, around, out=np.ones_like(around), where=around > 0)
    detail: Floats = np.clip(ratio - 1, -0.2, 0.2)
    return detail


def outlined(signal: Signal, scores: Image, scan: Image) -> Image:
    """Scores that are over a half in a lesion, on a part of the scan's grid that holds them all.

    Each slice of a thick scan is judged at its middle, and the edges of small lesions follow the
    scan's own detail, which the network's coarser grid has lost.
    """
    edge, sure = _CUT_OFFS.get(signal, _USUAL_CUT_OFFS)
    if not (scores.data > sure).any():
        return Image(np.zeros_like(scores.data), scores.grid)
    found = Image(_sure_lesions(scores.data, edge, sure), scores.grid)
    found = found.cropped(bounding_window(found.data > 0, margin=3))
    whole = scan.grid.binned(np.ceil(_FINEST_MM / scan.grid.spacing - 0.05).clip(1).astype(int))
    grid = whole.cropped(whole.window_over(found.grid, margin=1))
    # The edge of a large lesion is gradual, and detail would only add noise to it.
    crowded = ndimage.uniform_filter(found.data, round(_SURROUNDINGS_MM / found.grid.spacing[0]))
    doubt = 4 * found.data * (1 - found.data) * np.clip(1 - 2.2 * crowded, 0, 1)
    weight = _DETAIL_WEIGHT if signal.direction is Direction.INCREASED else -_DETAIL_WEIGHT
    fine = resample(Image(doubt * weight, found.grid), grid, average=False).data
    fine = fine * _detail(resample(scan, grid)) + resample(found, grid, average=False).data
    return Image(np.clip(fine * (0.5 / edge), 0, 1), grid)
