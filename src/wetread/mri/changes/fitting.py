"""The last fraction of a millimetre: fitting two scans of one sequence to each other.

Scans of one contrast can be compared value for value, which is far more exact than mutual
information. The fit is affine, since scanners differ in scale by a percent or two.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from wetread.core.images import Floats, Image, Mask, transform_points
from wetread.mri.anatomy.intensity import robust_spread
from wetread.mri.geometry import translation
from wetread.mri.lesions.frame import values_at

_SMOOTHING_MM, _BROAD_MM = 1.2, 2.0
_MOST_SAMPLES, _FEWEST_SAMPLES = 20_000, 500
_MOST_ROUNDS, _SETTLED_MM = 12, 0.03
_LEVER_ARM = 50.0  # places are given in this unit, so that every unknown is a shift in millimetres
_BLOCK_MM, _FEWEST_IN_BLOCK = 40, 100


@dataclass(frozen=True, eq=False)
class ScanFit:
    transform: Floats
    """Moves the earlier scan onto the later one."""
    softer: Floats
    """Along each axis of the grid, the variance in mm2 of the blur that the later scan has beyond
    the earlier one. Negative where it is the sharper."""
    likeness: float
    """Up to 1: how alike the folds of the brain are, in the half that has changed least."""


def _smoothed(image: Image, millimetres: float) -> Image:
    widths = millimetres / image.grid.spacing
    return Image(ndimage.gaussian_filter(image.data, widths, truncate=3), image.grid)


def _slopes_and_bends(image: Image, points: Floats) -> tuple[Floats, Floats]:
    """The first and second derivatives at the points, along each axis of the image's grid."""
    here, slopes, bends = values_at(image, points), [], []
    for step, length in zip(image.grid.affine[:3, :3].T, image.grid.spacing, strict=True):
        ahead, behind = values_at(image, points + step), values_at(image, points - step)
        slopes.append((ahead - behind) / (2 * length))
        bends.append((ahead + behind - 2 * here) / length**2)
    return np.stack(slopes, axis=1), np.stack(bends, axis=1)


def _robust_solution(design: Floats, misfit: Floats) -> Floats:
    """Least squares, with little weight where the scans plainly differ, as in a new lesion."""
    solution: Floats = np.zeros(design.shape[1])
    for _ in range(3):
        left = misfit - design @ solution
        weighted = design.T / (1 + (left / max(2 * robust_spread(left), 0.01)) ** 2)
        damping = 1e-3 * np.eye(design.shape[1])
        solution = np.linalg.solve(weighted @ design + damping, weighted @ misfit)
    return solution


def _likeness(earlier: Floats, later: Floats, points: Floats) -> float:
    """The mean correlation in the better half of the brain, which is cut into blocks."""
    blocks = np.unique((points - points.mean(axis=0)) // _BLOCK_MM, axis=0, return_inverse=True)[1]
    correlations = []
    for block in np.flatnonzero(np.bincount(blocks.ravel()) >= _FEWEST_IN_BLOCK):
        first, second = (values[blocks.ravel() == block] for values in (earlier, later))
        correlations.append(
            first @ second / max(np.sqrt((first @ first) * (second @ second)), 1e-9)
        )
    better = sorted(correlations)[len(correlations) // 2 :]
    return round(float(np.mean(better)), 3) if better else 0.0


def fit_scans(earlier: Image, later: Image, healthy: Mask) -> ScanFit:
    """Both lie on one grid, within a few millimetres of each other, with white matter at 1.

    Only the `healthy` voxels are fitted, so that a lesion's growth is not fitted away.
    """
    grid, voxels = later.grid, np.argwhere(healthy)
    if len(voxels) < _FEWEST_SAMPLES:
        return ScanFit(np.eye(4), np.zeros(3), 0.0)
    points = transform_points(grid.affine, voxels[:: len(voxels) // _MOST_SAMPLES + 1])
    earlier, later = _smoothed(earlier, _SMOOTHING_MM), _smoothed(later, _SMOOTHING_MM)
    target = values_at(later, points)
    slopes, bends = _slopes_and_bends(later, points)
    slopes = slopes @ (grid.affine[:3, :3] / grid.spacing).T  # now along the world's axes
    places = np.column_stack([(points - grid.centre) / _LEVER_ARM, np.ones(len(points))])
    motions = (slopes[:, :, None] * places[:, None, :]).reshape(-1, 12)
    to_places = np.diag([*[1 / _LEVER_ARM] * 3, 1]) @ translation(-grid.centre)

    def differences(sampled: Floats, own_bends: Floats) -> Floats:
        """What else may differ between two scans: their blur, and their contrast."""
        middle = (sampled + target) / 2 - 1
        return np.column_stack([(bends + own_bends) / 4, np.ones_like(middle), middle, middle**2])

    back = np.eye(4)  # from the later scan's world to the earlier's
    for _ in range(_MOST_ROUNDS):
        sampled = values_at(earlier, transform_points(back, points))
        design = np.hstack([motions, differences(sampled, bends)])
        step = _robust_solution(design, target - sampled)[:12].reshape(3, 4)
        back = back @ (np.eye(4) + np.vstack([step @ to_places, np.zeros(4)]))
        if np.abs(step).max() < _SETTLED_MM:
            break

    there = transform_points(back, points)
    sampled = values_at(earlier, there)
    design = differences(sampled, _slopes_and_bends(earlier, there)[1])
    likeness = _likeness(
        sampled - values_at(_smoothed(earlier, _BROAD_MM), there),
        target - values_at(_smoothed(later, _BROAD_MM), points),
        points,
    )
    return ScanFit(np.linalg.inv(back), _robust_solution(design, target - sampled)[:3], likeness)
