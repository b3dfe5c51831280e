"""What a scanner does to a clean picture: bias, motion, thick slices and noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from wetread.core.images import Floats, Grid
from wetread.mri.simulate.fields import filter_axes, interpolation_matrix, smooth_noise

MAX_SLICE_THICKNESS = 7.5


def draw_resolution(
    rng: Generator, thick_share: float = 0.55, coarse_share: float = 0.12, coarsest: float = 2.4
) -> Floats:
    """A voxel size in millimetres, as clinical scans have them."""
    size = np.full(3, rng.uniform(1.4, coarsest) if rng.random() < coarse_share else 1.0)
    if rng.random() < thick_share:
        size[rng.choice(3, p=[0.18, 0.12, 0.7])] = rng.uniform(2.5, MAX_SLICE_THICKNESS)
    return size


def _slicing(rng: Generator, size: int, thickness: float) -> tuple[Floats, Floats]:
    """Matrices that average a line of voxels into slices, and interpolate it back."""
    if thickness <= 1:
        return np.eye(size), np.eye(size)
    centres = np.arange(-rng.uniform(0, thickness), size + thickness, thickness)
    width = max(thickness * rng.uniform(0.75, 1.0), 1)  # scanners leave gaps
    distance = np.abs(np.clip(centres, 0, size - 1)[:, None] - np.arange(size))
    weights = np.clip(width / 2 + 0.5 - distance, 0, 1)
    back = interpolation_matrix((np.arange(size) - centres[0]) / thickness, len(centres))
    return weights / weights.sum(axis=1, keepdims=True), back


@dataclass(frozen=True, eq=False)
class Slicing:
    """One way to cut a grid into a scanner's voxels, which a scan and its mask can share."""

    into: tuple[Floats, ...]
    back: tuple[Floats, ...]

    @classmethod
    def draw(cls, rng: Generator, grid: Grid, resolution: Floats) -> Self:
        axes = zip(grid.shape, resolution / grid.spacing, strict=True)
        into, back = zip(*(_slicing(rng, size, float(width)) for size, width in axes), strict=True)
        return cls(into, back)

    def scanned(self, rng: Generator, voxels: Floats, noise: float) -> Floats:
        """Average into slices, add noise, and interpolate back onto the grid."""
        slices = filter_axes(voxels, self.into)
        if noise:
            slices += noise * rng.standard_normal(slices.shape, np.float32)
        return filter_axes(np.abs(slices), self.back)


def acquire(
    rng: Generator, voxels: Floats, grid: Grid, resolution: Floats, *, bias: float, noise: float
) -> Floats:
    """Scan a clean picture at `resolution`, and interpolate the result back onto its grid."""
    voxels = voxels * np.exp(bias * smooth_noise(rng, grid, rng.uniform(60, 140)))
    if rng.random() < 0.15:
        ghost = np.roll(voxels, int(rng.integers(1, 12)), axis=int(rng.integers(2)))
        voxels += rng.uniform(0.02, 0.12) * (ghost - voxels)
    return Slicing.draw(rng, grid, resolution).scanned(rng, voxels, noise)
