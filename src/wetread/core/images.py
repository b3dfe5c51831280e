"""Voxels and where they lie. World coordinates are millimetres to the right, front and top."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Uint8s = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Shape = tuple[int, ...]
Window = tuple[slice, ...]


def transform_points(affine: Floats, points: ArrayLike) -> Floats:
    """Apply a 4x4 matrix to points whose last axis holds the coordinates."""
    moved: Floats = np.asarray(points) @ affine[:3, :3].T + affine[:3, 3]
    return moved


def bounding_window(mask: Mask, margin: int = 0) -> Window:
    """The slices that hold every true voxel; empty slices if there is none."""
    plane = np.asarray(mask.any(axis=0))
    profiles = (mask.any(axis=(1, 2)), plane.any(axis=1), plane.any(axis=0))
    return tuple(
        slice(max(int(hits[0]) - margin, 0), min(int(hits[-1]) + 1 + margin, size))
        if hits.size
        else slice(0, 0)
        for hits, size in zip(map(np.flatnonzero, profiles), mask.shape, strict=True)
    )


@dataclass(frozen=True, eq=False)
class Grid:
    """A shape, and the matrix from voxel indices to the world."""

    shape: Shape
    affine: Floats

    def __post_init__(self) -> None:
        if len(self.shape) != 3 or self.affine.shape != (4, 4):
            raise ValueError(f"expected three axes and a 4x4 affine, got shape {self.shape}")
        if not np.isfinite(self.affine).all() or self.voxel_volume < 1e-9:
            raise ValueError("the affine gives voxels no volume")

    @classmethod
    def centred(cls, shape: Shape, spacing: ArrayLike, pose: Floats | None = None) -> Self:
        """A grid whose middle and axes are the origin and axes of `pose`."""
        steps = np.broadcast_to(spacing, 3)
        affine = np.diag([*steps, 1.0])
        affine[:3, 3] = -(np.array(shape) - 1) / 2 * steps
        return cls(shape, affine if pose is None else pose @ affine)

    @property
    def spacing(self) -> Floats:
        lengths: Floats = np.linalg.norm(self.affine[:3, :3], axis=0)
        return lengths

    @property
    def voxel_volume(self) -> float:
        """In cubic millimetres."""
        return float(abs(np.linalg.det(self.affine[:3, :3])))

    @property
    def centre(self) -> Floats:
        return transform_points(self.affine, (np.array(self.shape) - 1) / 2)

    def indices_of(self, points: ArrayLike) -> Floats:
        return transform_points(np.linalg.inv(self.affine), points)

    def moved(self, transform: Floats) -> "Grid":
        return Grid(self.shape, transform @ self.affine)

    def cropped(self, window: Window) -> "Grid":
        affine = self.affine.copy()
        affine[:3, 3] = transform_points(self.affine, [part.start for part in window])
        return Grid(tuple(part.stop - part.start for part in window), affine)

    def binned(self, factors: ArrayLike) -> "Grid":
        """The grid whose voxels are blocks of this one's."""
        blocks = np.broadcast_to(factors, 3)
        scale = np.diag([*blocks, 1.0])
        scale[:3, 3] = (blocks - 1) / 2
        return Grid(tuple(int(n) for n in np.array(self.shape) // blocks), self.affine @ scale)

    def window_over(self, other: "Grid", margin: int = 0) -> Window:
        """The smallest part of this grid that holds all it shares with `other`."""
        corners = np.indices((2, 2, 2)).reshape(3, -1).T * other.shape - 0.5
        indices = self.indices_of(transform_points(other.affine, corners))
        first = np.clip(np.ceil(indices.min(axis=0)) - margin, 0, self.shape).astype(int)
        last = np.clip(np.floor(indices.max(axis=0)) + 1 + margin, first, self.shape).astype(int)
        return tuple(slice(int(a), int(b)) for a, b in zip(first, last, strict=True))

    def matches(self, other: "Grid") -> bool:
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)


@dataclass(frozen=True, eq=False)
class Volume:
    """An array on a grid."""

    data: NDArray[Any]
    grid: Grid

    def __post_init__(self) -> None:
        if self.data.shape != self.grid.shape:
            raise ValueError(f"expected voxels of shape {self.grid.shape}, got {self.data.shape}")

    def moved(self, transform: Floats) -> Self:
        """The same voxels, placed elsewhere in the world."""
        return replace(self, grid=self.grid.moved(transform))

    def cropped(self, window: Window) -> Self:
        return replace(self, data=self.data[window], grid=self.grid.cropped(window))


@dataclass(frozen=True, eq=False)
class Image(Volume):
    """Intensities, which may be interpolated."""

    data: Floats


@dataclass(frozen=True, eq=False)
class LabelMap(Volume):
    """Class numbers, which must never be interpolated."""

    data: NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Fractions:
    """For each class, the share of each voxel that it fills: (classes, x, y, z)."""

    data: Floats
    grid: Grid

    def of(self, *classes: int) -> Image:
        return Image(self.data[list(classes)].sum(axis=0), self.grid)
