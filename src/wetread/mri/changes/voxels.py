"""Masks of a few lesions in a whole brain, worked on only where they have voxels."""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np
from scipy import ndimage

from wetread.core.images import Mask, Window, bounding_window


def grown(mask: Mask, steps: int) -> Mask:
    """With every voxel that lies within so many steps along the axes."""
    window, result = bounding_window(mask, margin=steps), mask.copy()
    for _ in range(steps):  # shifting views is ten times as quick as scipy's dilation
        part = result[window].copy()
        for axis in range(3):
            source, target = np.moveaxis(part, axis, 0), np.moveaxis(result[window], axis, 0)
            target[1:] |= source[:-1]
            target[:-1] |= source[1:]
    return result


def parts_of(
    mask: Mask, margin: int = 0, holding: Mask | None = None, at_least: int = 1
) -> Iterator[tuple[Window, Mask]]:
    """Each connected part with `at_least` so many voxels of `holding`: a window, and its mask."""
    outer = bounding_window(mask)
    if not mask[outer].size:
        return
    numbers, count = ndimage.label(mask[outer])
    held = np.bincount(numbers[(mask if holding is None else holding)[outer]], minlength=count + 1)
    for number, inner in enumerate(ndimage.find_objects(numbers), 1):
        if held[number] >= at_least:
            first = np.array([a.start + b.start for a, b in zip(outer, inner, strict=True)])
            own = numbers[inner] == number
            ahead = np.minimum(first, margin)
            behind = np.minimum(mask.shape - first - own.shape, margin)
            window = tuple(
                map(slice, (first - ahead).tolist(), (first + own.shape + behind).tolist())
            )
            yield window, np.pad(own, np.column_stack([ahead, behind]))


def union(masks: Iterable[Mask]) -> Mask:
    joined: Mask = reduce(np.logical_or, masks)
    return joined.copy()
