"""The connected pieces of a network's scores, each with its anatomy and surroundings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from wetread.core.images import Floats, Fractions, Grid, transform_points

Voxels = tuple[NDArray[np.intp], ...]
"""Their indices along each axis."""
_LEAST_SCORE = 0.35


@dataclass(frozen=True, eq=False)
class Piece:
    """A piece that may be a lesion. `guides` lie in the standard pose, and may be coarser."""

    voxels: Voxels
    grid: Grid
    guides: Fractions

    def guides_at(self, voxels: Voxels) -> Floats:
        """Guides by voxels."""
        x, y, z = (index // (self.grid.shape[0] // self.guides.grid.shape[0]) for index in voxels)
        return self.guides.data[:, x, y, z]

    @cached_property
    def shares(self) -> Floats:
        """The mean of each guide in it."""
        return np.asarray(self.guides_at(self.voxels).mean(axis=1))

    @property
    def volume_ml(self) -> float:
        return self.voxels[0].size * self.grid.voxel_volume / 1000

    @cached_property
    def centre(self) -> Floats:
        """Millimetres to the right, front and top of the standard origin."""
        return transform_points(self.grid.affine, np.mean(self.voxels, axis=1))

    @property
    def extent_mm(self) -> Floats:
        """From side to side, front to back and top to bottom."""
        return np.asarray((np.ptp(self.voxels, axis=1) + 1) * self.grid.spacing)

    def around(self, nearest_mm: float, farthest_mm: float) -> Voxels:
        """The voxels that lie so far from it. Its own lie at zero."""
        margin = int(farthest_mm / self.grid.spacing.min())
        starts = np.maximum(np.min(self.voxels, axis=1) - margin, 0)
        stops = np.minimum(np.max(self.voxels, axis=1) + margin + 1, self.grid.shape)
        outside = np.ones(stops - starts, bool)
        outside[tuple(self.voxels - starts[:, None])] = False
        distance = ndimage.distance_transform_edt(outside, self.grid.spacing)
        chosen = np.nonzero((distance >= nearest_mm) & (distance <= farthest_mm))
        return tuple(chosen + starts[:, None])


def candidates(scores: Floats, guides: Fractions) -> Iterator[Piece]:
    grid = guides.grid.binned(guides.grid.shape[0] / len(scores))
    pieces, _ = ndimage.label(scores > _LEAST_SCORE)
    for number, window in enumerate(ndimage.find_objects(pieces), 1):
        inside = np.nonzero(pieces[window] == number)
        voxels = tuple(index + part.start for index, part in zip(inside, window, strict=True))
        yield Piece(voxels, grid, guides)
