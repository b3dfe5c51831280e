"""Joining the abnormal signal of every sequence into connected pieces."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from wetread.core.images import (
    Floats,
    Grid,
    Image,
    LabelMap,
    Mask,
    bounding_window,
    transform_points,
)
from wetread.core.lesions import fullness
from wetread.core.signal import Signal
from wetread.mri.geometry import resample, resample_labels, translation
from wetread.mri.lesions.shape import longest_diameter

VOXEL_ML = 0.001
LEAST_ML = 0.01
"""A little under the volume of a 3 mm ball."""
_FOCAL = (Signal.RESTRICTED_DIFFUSION, Signal.BRIGHT_DWI, Signal.ENHANCEMENT, Signal.SUSCEPTIBILITY)
_FOCAL_SHARE, _BAND_FULLNESS = 0.15, 0.08
_TOUCHING = np.ones((3, 3, 3), bool)
_MOST_POINTS = 4000
_COARSE_MM = 1.6


@dataclass(frozen=True, eq=False)
class LesionMask:
    """One lesion's voxels, on a tight 1 mm grid that follows the head's axes."""

    mask: Mask
    grid: Grid
    signals: Mapping[Signal, Mask]

    @cached_property
    def volume_ml(self) -> float:
        return int(np.count_nonzero(self.mask)) * VOXEL_ML

    @cached_property
    def points(self) -> Floats:
        """Its voxels' centres in the world; of a large piece, an even sample."""
        indices = np.flatnonzero(self.mask)
        if indices.size > _MOST_POINTS:
            indices = np.random.default_rng(0).choice(indices, _MOST_POINTS, replace=False)
        voxels = np.transpose(np.unravel_index(indices, self.mask.shape))
        return transform_points(self.grid.affine, voxels)

    @property
    def is_band(self) -> bool:
        """Long and thin, as white matter change is along the ventricles. A mass is far rounder."""
        return fullness(self.volume_ml, longest_diameter(self.mask)) <= _BAND_FULLNESS

    @property
    def marker(self) -> Floats:
        """The point nearest its centre that is not on its surface, if it has an inside."""
        inner = ndimage.binary_erosion(self.mask, iterations=2)
        voxels = np.argwhere(inner if inner.any() else self.mask)
        nearest = np.linalg.norm(voxels - voxels.mean(axis=0), axis=1).argmin()
        return transform_points(self.grid.affine, voxels[nearest])


def connected_pieces(
    abnormal: Mask, grid: Grid, signals: Mapping[Signal, Mask]
) -> list[LesionMask]:
    """The connected parts of `abnormal` that are large enough to count."""
    outer = bounding_window(abnormal)
    if not abnormal[outer].size:
        return []
    numbers, _ = ndimage.label(abnormal[outer], _TOUCHING)
    pieces = []
    for number, inner in enumerate(ndimage.find_objects(numbers), 1):
        mask = numbers[inner] == number
        if np.count_nonzero(mask) * VOXEL_ML >= LEAST_ML:
            own = {signal: whole[outer][inner] & mask for signal, whole in signals.items()}
            pieces.append(LesionMask(mask, grid.cropped(outer).cropped(inner), own))
    return pieces


def _foci_apart(piece: LesionMask) -> list[LesionMask]:
    """A small infarct, bleed or active plaque in a band of white matter change stands alone.

    The enhancing part of a mass is not: with its edema, a mass is far rounder than such a band.
    """
    focal = np.zeros_like(piece.mask)
    for signal in piece.signals.keys() & _FOCAL:
        focal |= piece.signals[signal]
    if not 0 < np.count_nonzero(focal) * VOXEL_ML < _FOCAL_SHARE * piece.volume_ml:
        return [piece]
    if not piece.is_band:
        return [piece]
    foci = connected_pieces(focal, piece.grid, piece.signals)
    return foci + connected_pieces(piece.mask & ~focal, piece.grid, piece.signals)


def lesion_grid(pose: Floats) -> Grid:
    """Holds any brain, in 1 mm voxels."""
    return Grid.centred((192, 240, 200), 1.0, pose @ translation(np.array([0, -12.0, -4.0])))


def found_on(grid: Grid, scores: Image, *, whole_voxels: bool = False) -> Mask:
    """Where on `grid` the scores are over a half.

    Interpolated, they give smooth outlines, but a fifth less volume in thick slices.
    """
    found = np.zeros(grid.shape, bool)
    part = scores.cropped(bounding_window(scores.data > 0.5, margin=1))
    if not part.data.size:
        return found
    window = grid.window_over(part.grid)
    if whole_voxels:
        own = LabelMap((part.data > 0.5).view(np.uint8), part.grid)
        found[window] = resample_labels(own, grid.cropped(window)).data
    else:
        found[window] = resample(part, grid.cropped(window)).data > 0.5
    return found


def find_pieces(maps: Mapping[Signal, Image], pose: Floats) -> list[LesionMask]:
    """Signals that overlap or touch are one piece. Largest first."""
    head = lesion_grid(pose)
    found = {
        signal: found_on(head, scores, whole_voxels=scores.grid.spacing.max() > _COARSE_MM)
        for signal, scores in maps.items()
    }
    return pieces_of(found, head)


def pieces_of(found: Mapping[Signal, Mask], grid: Grid) -> list[LesionMask]:
    """The same, from masks on a part of `lesion_grid`."""
    abnormal = np.zeros(grid.shape, bool)
    for mask in found.values():
        abnormal |= mask
    pieces = [
        each for piece in connected_pieces(abnormal, grid, found) for each in _foci_apart(piece)
    ]
    return sorted(pieces, key=lambda piece: -piece.volume_ml)
