"""Training samples for the anatomy networks: any contrast, pose, resolution and disease."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wetread.core.images import Floats, Grid, Uint8s
from wetread.core.sequences import Sequence
from wetread.mri.anatomy import classes
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.pose import STANDARD_CENTRES
from wetread.mri.geometry import translation
from wetread.mri.simulate.acquisition import acquire, draw_resolution
from wetread.mri.simulate.contrast import draw_brightness, paint
from wetread.mri.simulate.deform import Bulge, Warp, draw_placement
from wetread.mri.simulate.fields import blob_distance, blur, smooth_noise, soft_inside
from wetread.mri.simulate.heads import STRUCTURE_OF, Head, Material

_CONTRASTS: dict[Sequence | None, float] = {
    Sequence.T1: 0.36,
    Sequence.T1C: 0.06,
    Sequence.FLAIR: 0.16,
    Sequence.T2: 0.08,
    Sequence.GRE: 0.07,
    Sequence.DWI: 0.08,
    Sequence.ADC: 0.04,
    None: 0.15,
}
_HEAD_GRID = Grid.centred(
    (80, 96, 80), classes.HEAD_SPACING, translation(np.array([0.0, -10.0, 0.0]))
)
_BOX_GRID = Grid.centred(classes.BOX_SHAPE, classes.BOX_SPACING)
_REAL_SHARE = 0.4


def _draw_bulges(rng: Generator, tumour: Bulge | None) -> list[Bulge]:
    bulges = [tumour] if tumour else []
    if rng.random() < 0.35:
        ventricles = np.array([rng.normal(0, 3), -5.0, 14.0])
        bulges.append(Bulge(ventricles, np.array([14.0, 35.0, 12.0]), rng.uniform(-0.3, 0.45)))
    return bulges


def _add_disease(
    rng: Generator, voxels: Floats, structures: Uint8s, grid: Grid, tumour: Bulge | None
) -> Floats:
    """Change the signal and leave the labels: a lesion in the thalamus is still thalamus."""
    tissue = structures > Structure.VENTRICLE
    if tumour:
        distance = blob_distance(rng, grid, tumour.centre, float(tumour.radii[0]))
        edema = soft_inside(distance / rng.uniform(1.1, 1.9), 0.25) * tissue
        voxels += rng.uniform(0.4, 0.9) * edema * (rng.uniform(0.55, 1.9) - voxels)
        for reach in (1.0, rng.uniform(0.3, 0.85)):
            layer = soft_inside(distance / reach, 0.2) * tissue
            voxels += rng.uniform(0.3, 1) * layer * (rng.uniform(0.3, 2.2) - voxels)
    if rng.random() < 0.3:
        centre = rng.choice(STANDARD_CENTRES) + rng.normal(0, 4, 3)
        spot = soft_inside(blob_distance(rng, grid, centre, rng.uniform(3, 13)), 0.3) * tissue
        voxels += spot * (rng.uniform(0.1, 2.2) - voxels)
    if rng.random() < 0.3:
        gains = np.where(rng.random(4) < 0.45, np.exp(rng.normal(0.1, 0.3)), 1).repeat(2)
        if rng.random() < 0.3:
            gains[int(rng.integers(2)) :: 2] = 1
        table = np.concatenate([np.ones(classes.FIRST_NUCLEUS), gains]).astype(np.float32)
        voxels *= blur(table.take(structures), 0.7 / float(grid.spacing[0]))
    return voxels


@dataclass(frozen=True)
class AnatomySamples:
    """Draws an input and its labels, for the whole head or for the deep gray box."""

    heads: tuple[Head, ...]
    whole_head: bool

    def __call__(self, rng: Generator) -> tuple[Floats, Uint8s]:
        if self.whole_head and rng.random() < 0.04:
            return self._not_a_head(rng)
        voxels, structures = self._scan(rng)
        if self.whole_head and rng.random() < 0.3:
            self._cut_field_of_view(rng, voxels, structures)
        if rng.random() < 0.5:
            voxels, structures = voxels[::-1], classes.MIRRORED.take(structures[::-1])
        scale = classes.scale_head if self.whole_head else classes.scale_box
        return scale(voxels)[None], structures

    def _scan(self, rng: Generator) -> tuple[Floats, Uint8s]:
        real = [head for head in self.heads if head.scans]
        use_real = bool(real) and rng.random() < _REAL_SHARE
        # Only label maps have the scalp and skull that a painted whole head needs.
        painted = [head for head in self.heads if not (head.scans and self.whole_head)]
        pool = real if use_real else painted
        head = pool[rng.integers(len(pool))]
        tumour = None
        if not use_real and rng.random() < 0.22:
            centre = rng.normal(0, (28, 28, 18))
            tumour = Bulge(centre, np.full(3, rng.uniform(9, 26)), rng.uniform(0.2, 0.8))
        if self.whole_head:
            grid, placement = _HEAD_GRID, draw_placement(rng, np.array([50, 32, 40]), 35, 0.17)
        else:
            grid, placement = _BOX_GRID, draw_placement(rng, np.array([16, 9, 9]), 6, 0.13)
        bulges = _draw_bulges(rng, tumour)
        warp = Warp(rng, grid, placement, head.materials.grid, rng.uniform(0.3, 2.2), bulges)
        materials = warp.nearest(head.materials.data)
        structures = STRUCTURE_OF.take(materials)
        if use_real:
            scans = list(head.scans.values())
            voxels = warp.linear(scans[rng.integers(len(scans))]) ** rng.uniform(0.6, 1.5)
            noise = rng.uniform(0, 0.025)
        else:
            contrast = list(_CONTRASTS)[rng.choice(len(_CONTRASTS), p=list(_CONTRASTS.values()))]
            brightness = draw_brightness(rng, contrast, rng.uniform(0.02, 0.08))
            voxels = paint(rng, materials, grid, brightness)
            noise = rng.uniform(0.005, 0.05)
        voxels = _add_disease(rng, voxels, structures, grid, tumour)
        bias = rng.uniform(0, 0.2 if self.whole_head else 0.1)
        voxels = acquire(rng, voxels, grid, draw_resolution(rng), bias=bias, noise=noise)
        if not use_real and rng.random() < 0.4:
            stripped = self._skull_stripped(rng, materials, grid)
            voxels *= stripped
            structures *= stripped
        return voxels, structures

    @staticmethod
    def _skull_stripped(rng: Generator, materials: Uint8s, grid: Grid) -> Uint8s:
        structures = STRUCTURE_OF.take(materials)
        near_brain = blur((structures > Structure.CSF).astype(np.float32), 3 / grid.spacing[0])
        return ((near_brain > rng.uniform(0.03, 0.45)) | (structures > Structure.CSF)).view(
            np.uint8
        )

    @staticmethod
    def _cut_field_of_view(rng: Generator, voxels: Floats, structures: Uint8s) -> None:
        axis = rng.choice(3, p=[0.15, 0.1, 0.75])
        for array, cuts in zip((voxels, structures), [rng.integers(0, 28, 2)] * 2, strict=True):
            slices = np.moveaxis(array, axis, 0)
            slices[: cuts[0]] = slices[len(slices) - cuts[1] :] = 0

    @staticmethod
    def _not_a_head(rng: Generator) -> tuple[Floats, Uint8s]:
        """Random anatomy of no kind, in which the network must find nothing."""
        grid = _HEAD_GRID
        pattern = smooth_noise(rng, grid, rng.uniform(4, 50)) * rng.uniform(0.5, 3)
        materials = np.clip(pattern + Material.CORTEX, 1, len(Material) - 1).astype(np.uint8)
        materials *= blob_distance(rng, grid, grid.centre, rng.uniform(45, 130)) < 1
        voxels = paint(rng, materials, grid, draw_brightness(rng, None, 0))
        voxels = acquire(rng, voxels, grid, draw_resolution(rng), bias=0.1, noise=rng.random() ** 4)
        return classes.scale_head(voxels)[None], np.zeros(grid.shape, np.uint8)
