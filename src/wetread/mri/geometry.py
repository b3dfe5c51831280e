"""Moving voxels from one grid to another."""

from functools import reduce
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

from wetread.core.images import Floats, Grid, Image, LabelMap, Mask, Volume

_MARGIN = 4  # voxels that a cubic interpolation leans on


def _sample(volume: Volume, grid: Grid, interpolator: int) -> NDArray[Any]:
    # ITK sees bare arrays and an index-to-index matrix, so it never judges a header's geometry.
    source = volume.cropped(volume.grid.window_over(grid, margin=_MARGIN))
    if 0 in source.grid.shape + grid.shape:
        return np.zeros(grid.shape, volume.data.dtype)
    matrix = np.linalg.inv(source.grid.affine) @ grid.affine
    transform = sitk.AffineTransform(
        matrix[2::-1, 2::-1].ravel().tolist(), matrix[2::-1, 3].tolist()
    )
    size = [int(n) for n in grid.shape[::-1]]
    sampled = sitk.Resample(sitk.GetImageFromArray(source.data), size, transform, interpolator)
    return sitk.GetArrayFromImage(sampled)


def _averaged(image: Image, grid: Grid) -> Image:
    """Average blocks of voxels much finer than `grid`, which sampling alone would alias."""
    reach = np.abs(np.linalg.inv(image.grid.affine) @ grid.affine)[:3, :3].max(axis=1)
    factors = np.clip((reach + 0.25).astype(int), 1, image.grid.shape)
    if (factors == 1).all():
        return image
    binned = image.grid.binned(factors)
    needed = binned.window_over(grid, margin=_MARGIN)
    sums = image.data[
        tuple(slice(s.start * n, s.stop * n) for s, n in zip(needed, factors, strict=True))
    ]
    for axis, step in enumerate(factors):  # adding strided views is far quicker than a mean
        sums = reduce(
            np.add, (sums[(*[slice(None)] * axis, slice(n, None, step))] for n in range(step))
        )
    return Image(sums / int(factors.prod()), binned.cropped(needed))


def resample(image: Image, grid: Grid, *, cubic: bool = False, average: bool = True) -> Image:
    """The image on another grid; zero where it does not reach.

    Without `average`, a coarse grid picks out thin slices rather than make thick ones.
    """
    if image.grid.matches(grid):
        return image
    interpolator = sitk.sitkBSpline if cubic else sitk.sitkLinear
    return Image(_sample(_averaged(image, grid) if average else image, grid, interpolator), grid)


def resample_labels(labels: LabelMap, grid: Grid) -> LabelMap:
    if labels.grid.matches(grid):
        return labels
    return LabelMap(_sample(labels, grid, sitk.sitkNearestNeighbor), grid)


def translation(offset: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def rotation(degrees: Floats) -> Floats:
    """Turn about the x, y and z axes, in that order."""
    matrix = np.eye(4)
    for (a, b), angle in zip([(1, 2), (2, 0), (0, 1)], np.radians(degrees), strict=True):
        turn = np.eye(4)
        turn[[a, a, b, b], [a, b, a, b]] = (
            np.cos(angle),
            -np.sin(angle),
            np.sin(angle),
            np.cos(angle),
        )
        matrix = turn @ matrix
    return matrix


def fit_rigid(source: Floats, target: Floats) -> Floats:
    """The rotation and shift that best carry points onto their partners. Never a mirror."""
    left, _, right = np.linalg.svd((target - target.mean(0)).T @ (source - source.mean(0)))
    matrix = np.eye(4)
    matrix[:3, :3] = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    matrix[:3, 3] = target.mean(0) - matrix[:3, :3] @ source.mean(0)
    return matrix


def largest_component(mask: Mask) -> Mask:
    components, count = ndimage.label(mask)
    largest: Mask = components == np.bincount(components[mask]).argmax() if count else mask
    return largest


def with_holes(mask: Mask) -> Mask:
    """The mask and all that it encloses: scipy's `binary_fill_holes`, but several times faster."""
    gaps, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    filled: Mask = gaps[1:-1, 1:-1, 1:-1] != gaps[0, 0, 0]
    return filled


def scanned_part(image: Image, grid: Grid) -> Mask:
    """Where on `grid` the image has data: inside its field of view, and not padded with zeros."""
    near = image.cropped(image.grid.window_over(grid, margin=1))
    signal = LabelMap((near.data != 0).view(np.uint8), near.grid)
    return with_holes(resample_labels(signal, grid).data > 0)
