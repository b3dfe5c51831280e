"""Putting a scan on a flat, known scale, with the anatomy as the guide."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from wetread.core.images import Floats, Fractions, Image
from wetread.mri.anatomy.classes import Structure
from wetread.mri.geometry import resample

# The field is quadratic: each term is a product of two of 1, x, y and z.
_TERMS = list(combinations_with_replacement(range(4), 2))
_TUKEY_WIDTH = 2.5
# For each round, the pull to zero on terms that differ from left to right, and on the others.
# The first rounds are symmetric, so that a tumor that fills a hemisphere is not taken for shading.
_PULLS = [(1e6, 30.0)] * 5 + [(30.0, 3.0)] * 3


@dataclass(frozen=True, eq=False)
class Shading:
    """What healthy white matter would measure at each place in a scan."""

    white_matter: Image

    def removed_from(self, image: Image) -> Image:
        """The image with white matter at 1 everywhere."""
        level = resample(self.white_matter, image.grid).data
        flat = np.divide(image.data, level, out=np.zeros_like(level), where=level > 0)
        return Image(flat, image.grid)


def robust_spread(values: Floats) -> float:
    """The standard deviation that the middle half of the values implies."""
    return 1.4826 * float(np.median(np.abs(values - np.median(values))))


def _terms(x: Floats, y: Floats, z: Floats) -> list[Floats]:
    factors = [np.ones_like(x), x, y, z]
    return [factors[a] * factors[b] for a, b in _TERMS]


def fit_shading(image: Image, brain: Fractions) -> Shading:
    """Fit a smooth field and a level per tissue, ignoring lesions as outliers."""
    voxels = resample(image, brain.grid).data
    solid = (brain.data[Structure.WHITE_MATTER :].sum(axis=0) > 0.85) & (voxels > 0)
    # Each axis runs from -1 to 1.
    axes = [np.linspace(-1, 1, size, dtype=np.float32) for size in brain.grid.shape]
    places = (axis[index] for axis, index in zip(axes, np.nonzero(solid), strict=True))
    # White matter is left out of the tissue terms, so the field itself is its level.
    others = [Structure.CSF, Structure.VENTRICLE, *range(Structure.CORTEX, len(Structure))]
    design = np.array([*_terms(*places), *(brain.data[part][solid] for part in others)], np.float64)
    logs = np.log(voxels[solid])
    fit = np.zeros(len(design))
    fit[0] = np.median(logs) if logs.size else 0.0
    sideways = [term.count(1) == 1 for term in _TERMS[1:]]
    for pull_sideways, pull in _PULLS if logs.size else ():
        damping = np.diag([1e-9, *np.where(sideways, pull_sideways, pull), *[0.3] * len(others)])
        misfit = logs - fit @ design
        width = _TUKEY_WIDTH * max(robust_spread(misfit), 1e-3)
        weighted = design * np.maximum(1 - (misfit / width) ** 2, 0) ** 2
        fit = np.linalg.solve(weighted @ design.T + damping, weighted @ logs)
    field = sum(
        float(weight) * term for weight, term in zip(fit, _terms(*np.ix_(*axes)), strict=False)
    )
    return Shading(Image(np.exp(field, dtype=np.float32), brain.grid))
