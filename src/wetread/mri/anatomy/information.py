"""The mutual information of two scans, and the rigid motion that gives the most of it.

The measure is that of Mattes et al. (2003), as in ITK. It is worked out here because ITK's general
optimisers take several times as long over the last few millimetres, which are all that is left.
"""

from dataclasses import dataclass

import numpy as np

from wetread.core.images import Floats, Image, Mask, transform_points
from wetread.mri.geometry import rotation, translation

_SAMPLES, _FEWEST_SAMPLES = 48_000, 1000
_BINS = 28
_LEVELS = 8 * _BINS  # the moving scan's intensities are rounded to these, and spread over the bins
# How far a turn of one radian moves typical brain, in millimetres. Steps are measured in this unit.
_LEVER_ARM = 45.0
_LONGEST_STEP, _SHORTEST_STEP, _MOST_STEPS = 2.0, 0.005, 50


def _spread() -> Floats:
    """The share of each level that goes to each bin: a cubic B-spline, so that it has a slope."""
    levels = (np.arange(_LEVELS) + 0.5) * _BINS / _LEVELS
    distance = np.abs(levels[:, None] - np.arange(-1, _BINS + 2))
    shares: Floats = (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    return shares


_SPREAD = _spread()


def _interpolate(voxels: Floats, indices: Floats) -> tuple[Floats, Floats, Mask]:
    """At indices (3, points): the value, its slope along each axis, and whether it was scanned."""
    last = np.array(voxels.shape, np.float32)[:, None] - 2
    first = np.floor(indices).clip(0, last)
    x, y, z = offsets = indices - first
    strides = np.array([voxels.shape[1] * voxels.shape[2], voxels.shape[2], 1])
    corners = strides @ np.indices((2, 2, 2)).reshape(3, -1)
    cube = voxels.take(corners[:, None] + (strides @ first).astype(int)).reshape(2, 2, 2, -1)

    def between(pair: Floats, share: Floats) -> Floats:
        mixed: Floats = pair[0] + share * (pair[1] - pair[0])
        return mixed

    square = between(cube, x)
    line = between(square, y)
    slopes = np.stack(
        [
            between(between(cube[1] - cube[0], y), z),
            between(square[1] - square[0], z),
            line[1] - line[0],
        ]
    )
    scanned = ((offsets >= 0) & (offsets <= 1)).all(axis=0) & (cube.min(axis=(0, 1, 2)) > 0)
    return between(line, z), slopes, scanned


@dataclass(frozen=True, eq=False)
class FixedPoints:
    """Random points of the fixed scan, and the bin of its intensity at each."""

    points: Floats
    """In the fixed scan's world: (3, points)."""
    bins: Floats


def sample(fixed: Image, within: Mask) -> FixedPoints:
    """Points fall between voxels, or a scan on the same grid would seem to fit where it lies."""
    rng, voxels = np.random.default_rng(0), np.flatnonzero(within)
    chosen = np.sort(rng.permutation(voxels)[:_SAMPLES])
    indices = np.unravel_index(chosen, within.shape) + rng.uniform(-0.5, 0.5, (3, chosen.size))
    values, _, scanned = _interpolate(fixed.data, indices)
    bins = np.floor(values[scanned] * (_BINS - 0.01) / fixed.data.max())
    points = transform_points(fixed.grid.affine, indices.T[scanned])
    return FixedPoints(np.ascontiguousarray(points.T, np.float32), bins.astype(np.float32))


def _motion(step: Floats) -> Floats:
    """Of three shifts and three turns."""
    return translation(step[:3]) @ rotation(np.degrees(step[3:] / _LEVER_ARM))


class Comparison:
    """FixedPoints of one scan against another scan, which is zero where it has no data.

    Each transform goes from the samples' world, whose origin is in the brain, to the other scan's.
    """

    def __init__(self, fixed: FixedPoints, moving: Image) -> None:
        self._fixed, self._grid = fixed, moving.grid
        self._levels = moving.data * np.float32((_LEVELS - 0.01) / max(moving.data.max(), 1e-9))

    def _measure(self, transform: Floats) -> tuple[float, Floats]:
        """The information, and each sample's part in its slope along each of the six motions."""
        points = self._fixed.points
        to_index = (np.linalg.inv(self._grid.affine) @ transform)[:3].astype(np.float32)
        levels, slopes, scanned = _interpolate(
            self._levels, to_index[:, :3] @ points + to_index[:, 3:]
        )
        if (count := np.count_nonzero(scanned)) < _FEWEST_SAMPLES:
            return 0.0, np.zeros((6, 1))
        cells = (self._fixed.bins * _LEVELS + np.floor(levels).clip(0, _LEVELS - 1)).astype(int)
        counts = np.bincount(cells, scanned, _BINS * _LEVELS).reshape(_BINS, _LEVELS)
        joint = counts @ _SPREAD / count + 1e-9
        logs = np.log(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))
        # What a sample would add to the information if it were one level brighter.
        gains = np.gradient(logs @ _SPREAD.T, axis=1).astype(np.float32).take(cells) * scanned
        pulls = to_index[:, :3].T @ slopes * gains
        turns = np.cross(points, pulls, axis=0) / _LEVER_ARM
        return float((joint * logs).sum()), np.concatenate([pulls, turns]) / count

    def information(self, transform: Floats) -> float:
        """In nats; zero if the two scans hardly overlap."""
        return self._measure(transform)[0]

    def fit(self, start: Floats) -> tuple[Floats, float]:
        """The best transform near `start`, and its information. A quasi-Newton (BFGS) ascent."""
        transform, (information, parts) = start, self._measure(start)
        slope = parts.sum(axis=1)
        # The first guess at the curvature is the spread of the samples' slopes, as in a likelihood.
        curvature = parts @ parts.T * parts.shape[1] / 2 + 1e-9 * np.eye(6)
        reach = _LONGEST_STEP
        for _ in range(_MOST_STEPS):
            step = np.linalg.solve(curvature, slope)
            length = float(np.linalg.norm(step))
            if min(length, reach) < _SHORTEST_STEP:
                break
            step *= min(reach / length, 1)
            transform = transform @ _motion(step)
            information, parts = self._measure(transform)
            fall, expected = slope - parts.sum(axis=1), curvature @ step
            if fall @ step > 0:
                curvature += np.outer(fall, fall) / (fall @ step)
                curvature -= np.outer(expected, expected) / (expected @ step)
            else:  # still far from the top, where the slope steepens
                curvature /= 2
            slope = parts.sum(axis=1)
            if slope @ step < 0:  # it went past the top
                reach *= 0.6
        return transform, information
