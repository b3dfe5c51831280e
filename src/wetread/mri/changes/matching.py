"""Making two scans of one sequence alike in all but disease: place, sharpness and contrast."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from wetread.core.images import Floats, Grid, Image, Mask
from wetread.mri.anatomy.intensity import robust_spread
from wetread.mri.changes.fitting import ScanFit
from wetread.mri.simulate.fields import filter_axes, interpolation_matrix

_LEAST_BLUR_MM = 0.7  # takes the edge off noise, and leaves a 3 mm lesion
_PERCENTILES = (0.5, 2, 5, 10, 20, 35, 50, 65, 80, 90, 95, 98, 99.5)
_LEVELS, _PLAINLY_CHANGED = 100, 0.3
_STRIDE = 3
_SPARSE = (slice(_STRIDE // 2, None, _STRIDE),) * 3
_SHADING_MM, _NOISE_MM = 10.0, 9.0
_SHADING_STEPS = (0.2, 0.1, 0.1, 0.05)
_DARKEST_TISSUE = 0.7
_LEAST_NOISE, _NOISE_ROUNDS = 0.015, 3
_LIKE_WHITE_MATTER = 0.2  # noise is measured there, since at edges misfit would swamp it


@dataclass(frozen=True, eq=False)
class MatchedScans:
    """Two scans on one 1 mm grid, with white matter at 1."""

    earlier: Floats
    later: Floats
    noise: Floats
    """The standard deviation of their difference around each voxel."""


def _blurred(voxels: Floats, variances: Floats) -> Floats:
    widths = np.sqrt(_LEAST_BLUR_MM**2 + variances.clip(0, None))
    blurred: Floats = ndimage.gaussian_filter(voxels, widths, truncate=2.5)
    return blurred


def _is_usual(values: Floats, others: Floats) -> Mask:
    """Whether each value is near those of the voxels that are as bright in the other scan."""
    usual = np.empty_like(values)
    for level in np.array_split(np.argsort(others), _LEVELS):
        usual[level] = np.median(values[level])
    near: Mask = np.abs(values - usual) < _PLAINLY_CHANGED * np.maximum(usual, 1)
    return near


def _with_contrast_of(later: Floats, earlier: Floats, sample: Mask) -> Floats:
    """The earlier scan on the later one's gray scale, by matching their percentiles."""
    before, after = earlier[_SPARSE][sample], later[_SPARSE][sample]
    # A cavity or a bleed that no detector has outlined would bend the scale for the whole brain.
    unchanged = _is_usual(after, before) & _is_usual(before, after)
    own, wanted = (np.percentile(values[unchanged], _PERCENTILES) for values in (before, after))
    # Above the last percentile, the contrast against typical tissue keeps its ratio.
    middle = _PERCENTILES.index(50)
    slope = np.clip((wanted[-1] - wanted[middle]) / max(own[-1] - own[middle], 1e-3), 0.5, 2)
    levels = np.arange(4096) / 512
    table = np.interp(levels, [0, *own, own[-1] + 8], [0, *wanted, wanted[-1] + 8 * slope])
    matched: Floats = table.astype(np.float32)[(earlier * 512 + 0.5).clip(0, 4095).astype(np.int16)]
    return matched


def _local_mean(values: Floats, sample: Mask, millimetres: float, otherwise: float) -> Floats:
    """The mean of the sampled values around each voxel; `otherwise`, far from any sample."""
    width, weights = millimetres / _STRIDE, sample.astype(np.float32)
    sums = ndimage.gaussian_filter((values - otherwise) * weights, width, truncate=2.5)
    means: Floats = otherwise + sums / (
        ndimage.gaussian_filter(weights, width, truncate=2.5) + 0.02
    )
    return means


def _filled_in(sparse: Floats, grid: Grid) -> Floats:
    """Back on the whole grid."""
    places = ((np.arange(size) - _STRIDE // 2) / _STRIDE for size in grid.shape)
    return filter_axes(sparse.astype(np.float32), map(interpolation_matrix, places, sparse.shape))


def _gain(before: Floats, after: Floats, sample: Mask) -> Floats:
    """What is left of the two coils' shading: the broad part of the ratio of the scans.

    Each round can move it only so far, so that a small lesion has no say.
    """
    tissue = sample & (np.maximum(before, after) > _DARKEST_TISSUE)
    ratio = np.log(np.maximum(after, 0.05) / np.maximum(before, 0.05))
    field = np.zeros_like(ratio)
    for reach in _SHADING_STEPS:
        field += _local_mean((ratio - field).clip(-reach, reach), tissue, _SHADING_MM, 0.0)
    gain: Floats = np.exp(field)
    return gain


def _noise(before: Floats, after: Floats, sample: Mask) -> Floats:
    """Noise, flow and distortion are not even. Clipping keeps lesions out of the measure."""
    difference = after - before
    level = sample & (np.abs((before + after) / 2 - 1) < _LIKE_WHITE_MATTER)
    spread = max(robust_spread(difference[level]), _LEAST_NOISE)
    noise: Floats = np.full_like(difference, spread)
    for _ in range(_NOISE_ROUNDS):
        squares = np.minimum(np.abs(difference), 2.2 * np.maximum(noise, spread)) ** 2
        noise = np.sqrt(_local_mean(squares, level, _NOISE_MM, spread**2))
    return noise.clip(_LEAST_NOISE, None)


def match_scans(earlier: Image, later: Image, fit: ScanFit, alike: Mask) -> MatchedScans:
    """Both are flattened, and fitted on one 1 mm grid. `alike` is the brain less known changes."""
    before, after = _blurred(earlier.data, fit.softer), _blurred(later.data, -fit.softer)
    sample = alike[_SPARSE]
    before = _with_contrast_of(after, before, sample)
    before *= _filled_in(_gain(before[_SPARSE], after[_SPARSE], sample), later.grid)
    noise = _noise(before[_SPARSE], after[_SPARSE], sample)
    return MatchedScans(before, after, _filled_in(noise, later.grid))
