"""Drawing training patches for the lesion networks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from wetread.core.images import Floats, Fractions, Grid, Image, Uint8s, transform_points
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.guides import NUCLEUS_GUIDES, Guide
from wetread.mri.geometry import translation
from wetread.mri.networks.plan import Architecture
from wetread.mri.signal.inputs import eighths, mirrored, network_inputs
from wetread.mri.signal.learning.examples import Example, Mark
from wetread.mri.signal.learning.lessons import LESSONS
from wetread.mri.signal.learning.patches import Patch
from wetread.mri.simulate.deform import Warp, draw_placement
from wetread.mri.simulate.hemispheric import HEMISPHERIC_KINDS
from wetread.mri.simulate.lesions import KINDS, SimulatedLesion
from wetread.mri.simulate.shapes import Shapes
from wetread.mri.simulate.variants import iron, with_variants, youth

_ALL_KINDS = {**KINDS, **HEMISPHERIC_KINDS}
_GRAFT = "graft"
"""A kind of lesion that is not simulated, but moved here from another patient's scan."""
_PLACES = {"brainstem_infarct": (0, -22, -28)}
"""The kinds that occur in one place only, and its middle in the standard pose."""
_ALSO_ELSEWHERE = ("bleed", "mass", "lacune")
_BRIGHT_MARROW = (Sequence.T1, Sequence.T1C, Sequence.FLAIR, Sequence.T2)
_DARK_FLUID = (Sequence.FLAIR, Sequence.DWI)


@dataclass(frozen=True)
class LesionSamples:
    """Draws patches of real lesions, of simulated ones, and of neither."""

    examples: tuple[Example, ...]
    sequence: Sequence
    architecture: Architecture
    patch: tuple[int, ...]
    simulate: bool
    """Add lesions, normal variants and scanner faults. The paper only deforms and flips."""
    infarcts: tuple[Image, ...] = ()

    def __call__(self, rng: Generator) -> tuple[Floats, Uint8s]:
        if not self.simulate:
            example, patch = self._as_in_the_paper(rng)
            levels = example.levels
        else:
            kind = None if rng.random() < self._real_share else self._draw_kind(rng)
            on_lesion = kind is None and rng.random() < 0.7
            example = self._choose(rng, on_lesion)
            patch = self._cut_for(rng, example, kind, on_lesion)
            steepest = 0.5 if example.real and self.sequence in (Sequence.T1, Sequence.T2) else 0.3
            power = float(np.exp(rng.uniform(-0.35, steepest)))
            self._vary(rng, patch, example, kind, power)
            levels = example.levels.raised(power)
        guides = patch.guides
        if self.architecture.detail == 2:
            guides = Fractions(eighths(guides.data).mean(axis=0), guides.grid.binned(2))
        channels = self.architecture.channels
        inputs = network_inputs(patch.voxels, patch.companion, guides, levels, channels)
        labels = patch.labels()
        return (mirrored(inputs), labels[::-1]) if rng.random() < 0.5 else (inputs, labels)

    def _cut_for(
        self, rng: Generator, example: Example, kind: str | None, on_lesion: bool
    ) -> Patch:
        """A patch where the kind of lesion belongs. A graft is put in at once."""
        if kind in _PLACES:
            return self._cut(rng, example, rng.normal(_PLACES[kind], 9))
        if kind != _GRAFT:
            at_nuclei = kind in KINDS and (kind not in _ALSO_ELSEWHERE or rng.random() < 0.5)
            return self._cut(rng, example, self._centre(rng, example, at_nuclei, on_lesion))
        donor = self._choose(rng, on_lesion=True)
        centre = self._centre(rng, donor, at_nuclei=False, on_lesion=True)
        patch = self._cut(rng, example, centre * (rng.choice([-1, 1]), 1, 1))
        lesions = self._cut(rng, donor, centre + rng.normal(0, 2, 3))
        patch.graft(lesions, self._shapes(rng, patch))
        return patch

    def _as_in_the_paper(self, rng: Generator) -> tuple[Example, Patch]:
        """As many patches with a lesion as without."""
        on_lesion = rng.random() < 0.5
        for _ in range(20):
            example = self._choose(rng, on_lesion)
            patch = self._cut(rng, example, self._centre(rng, example, False, on_lesion))
            if on_lesion == (patch.marks[: Mark.UNSURE] > 0.5).any():
                break
        return example, patch

    @cached_property
    def _real_share(self) -> float:
        with_lesions = sum(example.lesions.size > 0 for example in self.examples)
        return min(LESSONS[self.sequence].most_real, 0.1 + with_lesions / 20)

    def _draw_kind(self, rng: Generator) -> str:
        weights = dict.fromkeys(KINDS, 1.0) | dict(LESSONS[self.sequence].kinds)
        chances = np.array(list(weights.values()))
        return str(rng.choice(list(weights), p=chances / chances.sum()))

    def _choose(self, rng: Generator, on_lesion: bool) -> Example:
        pool = [example for example in self.examples if example.lesions.size]
        if not (on_lesion and pool):
            # One real GRE scan must not stand for all.
            real = rng.random() < min(0.8, sum(example.real for example in self.examples) / 14)
            pool = [example for example in self.examples if example.real == real]
        pool = pool or list(self.examples)
        # Many tumors must not crowd out a few scans with small lesions, nor the reverse.
        if self.sequence is Sequence.FLAIR:
            scattered = rng.random() < (0.55 if on_lesion else 0.3)
            pool = [example for example in pool if example.scattered == scattered] or pool
        # A scan with a single small lesion would be learnt by heart.
        weights = np.array([min(e.lesions.size, 600) + 150 if on_lesion else 1 for e in pool])
        return pool[rng.choice(len(pool), p=weights / weights.sum())]

    def _centre(self, rng: Generator, example: Example, at_nuclei: bool, on_lesion: bool) -> Floats:
        if at_nuclei:
            return rng.normal(0, (7, 6, 4))
        places = example.lesions if on_lesion and example.lesions.size else example.brain
        index = np.unravel_index(rng.choice(places), example.flat.shape)
        place = transform_points(example.guides.grid.affine, index)
        return 0.85 * place + rng.normal(0, 8, 3)  # a little inwards, so that less of it is air

    def _cut(self, rng: Generator, example: Example, centre: Floats) -> Patch:
        source = example.guides.grid
        if rng.random() < 0.35:  # straight from the voxels, so that some patches stay sharp
            first = np.rint(source.indices_of(centre) - np.array(self.patch) / 2).astype(int)
            grid = source.cropped(tuple(map(slice, first, first + self.patch)))
            warp = Warp(rng, grid, np.eye(4), source, elastic=0)
            read = warp.nearest
        else:
            turn = draw_placement(rng, np.full(3, 14), 4, 0.15)
            middle = transform_points(np.linalg.inv(turn), centre)
            grid = Grid.centred(self.patch, source.spacing, translation(middle))
            warp = Warp(rng, grid, turn, source, elastic=rng.uniform(0, 2.5))
            read = warp.linear
        marks = warp.nearest(example.marks).astype(np.float32)
        for mark in (Mark.INCREASED, Mark.DECREASED):
            if marks[mark].any():
                marks[mark] = read(example.marks[mark])
        companion = None if example.companion is None else read(example.companion)
        guides = Fractions(warp.nearest(example.guides.data).astype(np.float32), grid)
        return Patch(self.sequence, read(example.flat), companion, marks, guides)

    def _shapes(self, rng: Generator, patch: Patch) -> Shapes:
        """Where fluid is dark, the scan itself shows the sulci that a lesion must spare."""
        shapes, guides = Shapes(rng, patch.guides, self.infarcts), patch.guides.data
        if self.sequence in _DARK_FLUID:
            solid = np.clip((patch.voxels - 0.5) / 0.35, 0, 1)
            nuclei = guides[list(NUCLEUS_GUIDES)].sum(axis=0)
            shapes.tissue = np.maximum(solid * np.clip(5 * guides[Guide.TISSUE] - 1, 0, 1), nuclei)
        return shapes

    def _vary(
        self, rng: Generator, patch: Patch, example: Example, kind: str | None, power: float
    ) -> None:
        sequence, shapes, scanned = self.sequence, self._shapes(rng, patch), patch.voxels > 0
        if sequence is not Sequence.T1 and patch.marks[Mark.INCREASED].any():
            tumor = not example.scattered and sequence in (Sequence.FLAIR, Sequence.T2)
            patch.vary_drawn_lesions(shapes, tumor=tumor)
        patch.voxels = patch.voxels**power
        if sequence is Sequence.DWI and rng.random() < 0.35:
            patch.companion = None
        if sequence is Sequence.T1C and patch.companion is not None:
            patch.companion = patch.companion ** (power * rng.uniform(0.7, 1.4))
        elif patch.guides.data[list(NUCLEUS_GUIDES)].any():
            patch.voxels *= _other_iron(shapes, example, sequence, power)
        patch.voxels = with_variants(shapes, patch.voxels, sequence)
        if kind in _ALL_KINDS and rng.random() < (0.8 if kind in KINDS else 0.95):
            patch.add_lesion(SimulatedLesion(tuple(_ALL_KINDS[kind](shapes))))
        patch.voxels *= scanned
        patch.marks *= scanned
        if sequence in _BRIGHT_MARROW and rng.random() < 0.3:
            patch.add_marrow(shapes)
            scanned = patch.voxels > 0.01
        if rng.random() < (0.3 if sequence is Sequence.DWI else 0.12):
            patch.add_coil_shading(shapes)
        already_thick = example.thickness > 3 and kind is None
        patch.scan_again(rng, thick_share=0 if already_thick else 0.35)
        patch.misplace_guides(rng)
        patch.voxels *= scanned


def _other_iron(shapes: Shapes, example: Example, sequence: Sequence, power: float) -> Floats:
    """A gain for each voxel that makes the nuclei younger or older."""
    rng, gain = shapes.rng, np.ones(shapes.grid.shape, np.float32)
    if rng.random() < 0.35:
        gain *= youth(shapes, sequence, example.nuclei**power, example.levels.cortex**power)
    elif example.real and rng.random() < 0.5:
        gain *= iron(shapes, sequence, rng.uniform(-0.4, 0.25))
    for nucleus in shapes.guides.data[list(NUCLEUS_GUIDES)]:
        gain *= 1 + rng.normal(0, 0.02) * nucleus
    return gain
