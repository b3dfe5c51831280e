"""Where simulated lesions lie. Each shape is a share from 0 to 1, in the standard pose."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from wetread.core.images import Floats, Fractions, Image, transform_points
from wetread.mri.anatomy.guides import NUCLEUS_GUIDES, Guide
from wetread.mri.geometry import resample, translation
from wetread.mri.simulate.fields import blob_distance, blur, smooth_noise, soft_inside


class Shapes:
    def __init__(self, rng: Generator, guides: Fractions, infarcts: tuple[Image, ...] = ()) -> None:
        """`infarcts` are real infarct masks in the standard pose."""
        self.rng, self.guides, self.grid, self._infarcts = rng, guides, guides.grid, infarcts
        self.tissue = np.clip(2 * guides.data[Guide.TISSUE] - 0.6, 0, 1)
        self.x, self.y, self.z = (
            (self.grid.affine[axis, axis] * index + self.grid.affine[axis, 3]).astype(np.float32)
            for axis, index in enumerate(np.indices(self.grid.shape, sparse=True))
        )

    def blurred(self, share: Floats, millimetres: float) -> Floats:
        return blur(share, millimetres / float(self.grid.spacing[0]))

    def nuclei(self, which: Iterable[Guide], *, one_side: bool = False) -> Floats:
        """Whole nuclei; their edges never quite follow those of the segmentation."""
        rng = self.rng
        share = self.blurred(self.guides.data[list(which)].sum(axis=0), rng.uniform(0.5, 1.5))
        edge = rng.uniform(0.35, 0.6) + 0.08 * smooth_noise(rng, self.grid, 8)
        share = np.clip((share - edge) / rng.uniform(0.4, 0.8) + 0.5, 0, 1) * (share > 0.05)
        if one_side:
            share *= rng.choice([-1, 1]) * self.x > 0
        shape: Floats = share
        return shape

    def patchy(self, share: Floats) -> Floats:
        """Leave the share whole, or fade it from front to back, or break it up."""
        rng, choice = self.rng, self.rng.random()
        if choice < 0.55:
            return share
        if choice < 0.75:
            unevenness = rng.choice([-1, 1]) * (self.y - 5) / 25
        else:
            unevenness = smooth_noise(rng, self.grid, rng.uniform(6, 16))
        shape: Floats = share * np.clip(0.8 + unevenness, 0, 1)
        return shape

    def medial_thalami(self) -> Floats:
        """Beside the third ventricle, and sometimes the pulvinars too."""
        rng = self.rng
        part = np.clip((rng.uniform(4, 11) - np.abs(self.x)) / 2.5 + 0.5, 0, 1)
        if rng.random() < 0.35:
            pulvinar = np.clip((rng.uniform(-23, -17) - self.y) / 3 + 0.5, 0, 1)
            part = np.maximum(part, pulvinar) if rng.random() < 0.6 else pulvinar
        shape: Floats = self.nuclei([Guide.THALAMUS]) * part
        return shape

    def point(self, in_nuclei: float) -> Floats:
        """A place in a nucleus with the given chance, else anywhere in the brain."""
        guide = self.rng.choice(NUCLEUS_GUIDES) if self.rng.random() < in_nuclei else Guide.TISSUE
        places = np.flatnonzero(self.guides.data[guide] > 0.8)
        return self.among(places) if places.size else self.somewhere(self.tissue)

    def somewhere(self, share: Floats) -> Floats:
        """A place where `share` is over a half, or the middle of the grid if there is none."""
        places = np.flatnonzero(share > 0.5)
        return self.among(places) if places.size else self.grid.centre

    def among(self, places: NDArray[np.intp]) -> Floats:
        index = np.unravel_index(self.rng.choice(places), self.grid.shape)
        return transform_points(self.grid.affine, index)

    def distance(self, centre: Floats, radius: float) -> Floats:
        return blob_distance(self.rng, self.grid, centre, radius)

    def inside(self, distance: Floats, edge: float = 0.3) -> Floats:
        shape: Floats = soft_inside(distance, edge) * self.tissue
        return shape

    @property
    def white(self) -> Floats:
        """White matter up to the cortex, with the brainstem and cerebellum."""
        others = self.guides.data[[*NUCLEUS_GUIDES, Guide.CORTEX, Guide.VENTRICLE]].sum(axis=0)
        share: Floats = self.tissue * np.clip(2.2 - 3 * others, 0, 1)
        septum = (np.abs(self.x) < 4) & (self.guides.data[Guide.VENTRICLE] > 0.15)
        share[septum] = 0
        return share

    def spots(self, where: Floats, most: int, radii: tuple[float, float]) -> Floats:
        """Each voxel's distance to the nearest of one to `most` ovals, in that oval's radii."""
        rng, places = self.rng, np.flatnonzero(where > 0.5)
        nearest = np.full(self.grid.shape, 9, np.float32)
        for _ in range(rng.integers(1, most + 1) if places.size else 0):
            reach = np.exp(rng.uniform(*np.log(radii)) + rng.normal(0, 0.25, 3)).astype(np.float32)
            x, y, z = self.among(places).astype(np.float32)
            across, ahead = (self.x - x) / reach[0], (self.y - y) / reach[1]
            slanted = across + np.float32(rng.normal(0, 0.4)) * ahead
            nearest = np.minimum(nearest, slanted**2 + ahead**2 + ((self.z - z) / reach[2]) ** 2)
        lumps = rng.uniform(0.03, 0.2) * smooth_noise(rng, self.grid, rng.uniform(4, 8))
        distance: Floats = np.sqrt(nearest) * np.maximum(1 + lumps, 0.5)
        return distance

    def brainstem(self) -> Floats:
        """Roughly, from the midbrain to the medulla."""
        behind = -20 + 0.25 * np.minimum(self.z + 20, 0)  # it slopes back on its way down
        near = (np.abs(self.x) < 14) & (np.abs(self.y - behind) < 14) & (self.z < -10)
        share: Floats = self.tissue * near
        return share

    def territory(self) -> Floats:
        """A large part of the brain, anywhere, with a ragged edge."""
        rng = self.rng
        radius = np.exp(rng.uniform(np.log(7), np.log(45)))
        distance = self.distance(self.somewhere(self.tissue), radius)
        distance += rng.uniform(0, 0.25) * smooth_noise(rng, self.grid, rng.uniform(5, 14))
        share = self.inside(distance, edge=rng.uniform(1.5, 5) / radius)
        if rng.random() < 0.8:  # an artery feeds one side
            share *= np.sign((share * self.x).sum()) * self.x > 0
        return share

    def infarct(self) -> Floats:
        """A real infarct's shape where there are any, else a blob."""
        rng = self.rng
        if not self._infarcts or rng.random() < 0.25:
            return self.inside(self.distance(self.point(0.8), rng.uniform(3.5, 14)))
        mask = self._infarcts[rng.integers(len(self._infarcts))]
        mirror = np.diag([rng.choice([-1.0, 1.0]), 1, 1, 1])
        placed = resample(mask.moved(mirror @ translation(rng.normal(0, 2, 3))), self.grid)
        shape: Floats = self.blurred(placed.data, 0.8) * self.tissue
        return shape
