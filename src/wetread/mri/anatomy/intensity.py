"""Putting a scan on a flat, known scale, with the anatomy as the guide."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from wetread.core.images import Floats, Fractions, Grid, Image, transform_points
from wetread.mri.anatomy.classes import Structure
from wetread.mri.geometry import resample

# The field is quadratic: each term is a product of two of x, y, z and 1. The constant comes first.
_TERMS = list(combinations_with_replacement((3, 0, 1, 2), 2))
_TUKEY_WIDTH = 2.5
# For each round, the pull to zero on terms that differ from left to right, and on the others.
# The first rounds are symmetric, so that a tumor that fills a hemisphere is not taken for shading.
_PULLS = [(1e6, 30.0)] * 5 + [(30.0, 3.0)] * 3


@dataclass(frozen=True, eq=False)
class Shading:
    """What healthy white matter would measure at each place in a scan."""

    form: Floats
    """At the point p = (x, y, z, 1) of the world, the level's logarithm is p @ form @ p."""

    def removed_from(self, image: Image) -> Image:
        """The image with white matter at 1 everywhere."""
        form = image.grid.affine.T @ (self.form + self.form.T) @ image.grid.affine
        x, y, z = np.indices(image.grid.shape, np.float32, sparse=True)
        (xx, xy, xz, x1), (_, yy, yz, y1), (*_, zz, z1), (*_, level) = form.tolist()
        # Grouped so that few steps are as large as the image.
        in_plane = x * (xx / 2 * x + xy * y + x1) + y * (yy / 2 * y + y1) + level / 2
        logs = in_plane + z * ((xz * x + yz * y + z1) + zz / 2 * z)
        return Image(image.data / np.exp(logs), image.grid)


def robust_spread(values: Floats) -> float:
    """The standard deviation that the middle half of the values implies."""
    return 1.4826 * float(np.median(np.abs(values - np.median(values))))


def fit_shading(image: Image, brain: Fractions) -> Shading:
    """Fit a smooth field and a level per tissue, ignoring lesions as outliers."""
    voxels = resample(image, brain.grid).data
    solid = (brain.data[Structure.WHITE_MATTER :].sum(axis=0) > 0.85) & (voxels > 0)
    # Each axis runs from -1 to 1.
    axes = Grid.centred(brain.grid.shape, 2 / (np.array(brain.grid.shape) - 1))
    places = [*transform_points(axes.affine, np.argwhere(solid)).T, np.ones(solid.sum())]
    # White matter is left out of the tissue terms, so the field itself is its level.
    others = [Structure.CSF, Structure.VENTRICLE, *range(Structure.CORTEX, len(Structure))]
    terms = (places[a] * places[b] for a, b in _TERMS)
    design = np.array([*terms, *(brain.data[part][solid] for part in others)], np.float64)
    logs = np.log(voxels[solid])
    fit = np.zeros(len(design))
    fit[0] = np.median(logs) if logs.size else 0.0
    sideways = [term.count(0) == 1 for term in _TERMS[1:]]
    for pull_sideways, pull in _PULLS if logs.size else ():
        damping = np.diag([1e-9, *np.where(sideways, pull_sideways, pull), *[0.3] * len(others)])
        misfit = logs - fit @ design
        width = _TUKEY_WIDTH * max(robust_spread(misfit), 1e-3)
        weighted = design * np.maximum(1 - (misfit / width) ** 2, 0) ** 2
        fit = np.linalg.solve(weighted @ design.T + damping, weighted @ logs)
    form = np.zeros((4, 4))
    for (a, b), weight in zip(_TERMS, fit, strict=False):
        form[a, b] = weight
    to_axes = axes.affine @ np.linalg.inv(brain.grid.affine)
    return Shading(to_axes.T @ form @ to_axes)
