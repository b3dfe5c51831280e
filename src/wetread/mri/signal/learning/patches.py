"""One training patch, and the changes that make it look like another patient's."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wetread.core.images import Floats, Fractions, Uint8s
from wetread.core.sequences import Sequence
from wetread.core.signal import Direction
from wetread.mri.anatomy.guides import NUCLEUS_GUIDES, Guide
from wetread.mri.signal.inputs import COMPANIONS
from wetread.mri.signal.learning.examples import Mark
from wetread.mri.signal.learning.lessons import LESSONS
from wetread.mri.simulate.acquisition import Slicing, draw_resolution
from wetread.mri.simulate.fields import smooth_noise
from wetread.mri.simulate.lesions import SimulatedLesion
from wetread.mri.simulate.shapes import Shapes
from wetread.mri.simulate.variants import coil_shading, skull_marrow

UNSURE = len(Direction)
"""The label of voxels that training takes no account of."""

# A voxel is labelled in quarters, so that a network learns how much of it a lesion fills.
_QUARTERS = np.array([0.2, 0.4, 0.6, 0.8], np.float32)


@dataclass(eq=False)
class Patch:
    """Its methods change it in place."""

    sequence: Sequence
    voxels: Floats
    companion: Floats | None
    marks: Floats
    guides: Fractions

    def labels(self) -> Uint8s:
        """The class of each quarter of each voxel."""
        labels = np.zeros((*self.voxels.shape, len(_QUARTERS)), np.uint8)
        increased, decreased, unsure = self.marks
        near = self.marks.sum(axis=0) > _QUARTERS[0]
        bright, dark = increased[near][:, None], decreased[near][:, None]
        way = np.where(bright > dark, Direction.INCREASED, Direction.DECREASED)
        rest = np.where(unsure[near][:, None] > 0.3, UNSURE, Direction.NORMAL)
        labels[near] = np.where(bright + dark > _QUARTERS, way, rest)
        return labels

    def graft(self, donor: "Patch", shapes: Shapes) -> None:
        """Take over another patient's bright lesions, with the outlines that a reader drew."""
        other_side = donor.guides.grid.centre[0] * self.guides.grid.centre[0] < 0
        across = slice(None, None, -1 if other_side else 1)
        drawn = donor.marks[Mark.INCREASED, across]
        share = np.minimum(np.maximum(3 * shapes.blurred(drawn, 1.2), drawn), 1) * shapes.tissue
        if self.companion is not None and donor.companion is not None:
            self.companion = self.companion + share * (donor.companion[across] - self.companion)
        else:
            self.companion = None
        self.voxels = self.voxels + share * (donor.voxels[across] - self.voxels)
        self.marks[Mark.INCREASED] = np.maximum(self.marks[Mark.INCREASED], drawn * shapes.tissue)

    def add_lesion(self, lesion: SimulatedLesion) -> None:
        """Paint it in, and mark the part that a reader could see."""
        lesson, share = LESSONS[self.sequence], lesion.share
        before, self.voxels = self.voxels, lesion.applied(self.voxels, self.sequence)
        gained = self.voxels - before
        bright_enough = self.voxels > lesson.bright_above
        if self.companion is not None:
            after = lesion.applied(self.companion, COMPANIONS[self.sequence])
            if self.sequence is Sequence.T1C:  # what is as bright before contrast does not enhance
                gained -= np.maximum(after - self.companion, 0)
            else:  # a fall in ADC shows even in a dark pallidum, and a rise is shine-through
                fallen = after < 0.85 * self.companion
                gained *= after < 1.05 * self.companion
                bright_enough |= fallen & (self.voxels > 0.7)
            self.companion = after
        # The change as it would be in a voxel that the lesion filled.
        change = gained / np.maximum(before, 0.3) / np.maximum(share, 0.5)
        *in_nuclei, elsewhere = lesson.darkest_normal
        nuclei = self.guides.data[list(NUCLEUS_GUIDES)]
        darkest = elsewhere + np.tensordot(np.subtract(in_nuclei, elsewhere, dtype="f4"), nuclei, 1)
        filled = np.minimum(1.3 * share, 1)  # readers draw a little beyond the half-way line
        increased = filled * ((change > lesson.visible_change) & bright_enough)
        decreased = filled * ((change < -lesson.visible_change) & (self.voxels < darkest))
        # A change that leaves the signal in the normal range cannot be learnt, only guessed at.
        faint = (change > lesson.visible_change / 2.5) & np.isfinite(lesson.bright_above)
        faint |= (change < -lesson.visible_change / 2.5) & (elsewhere > 0)
        unsure = faint & (share > 0.3) & (increased + decreased == 0)
        self.marks = np.maximum(self.marks, np.stack([increased, decreased, unsure]))

    def vary_drawn_lesions(self, shapes: Shapes, *, tumor: bool) -> None:
        """The hard lesions are the faint ones, and tumors with a core as gray as brain."""
        rng, bright = shapes.rng, self.marks[Mark.INCREASED]
        near = np.minimum(shapes.blurred(bright, 3) if tumor else 2 * shapes.blurred(bright, 1), 1)
        excess = near * np.maximum(self.voxels - 1.05, 0)
        self.voxels = self.voxels + rng.uniform(-0.45 if tumor else -0.25, 0.5) * excess
        if tumor and self.sequence is Sequence.FLAIR and rng.random() < 0.25:
            depth = shapes.blurred(bright, rng.uniform(4, 8))
            depth += 0.08 * smooth_noise(rng, shapes.grid, 20)
            core = np.clip(6 * (depth - rng.uniform(0.65, 0.85)), 0, 0.85) * bright
            self.voxels += core * (rng.uniform(0.8, 1.25) - self.voxels)

    def add_marrow(self, shapes: Shapes) -> None:
        """Bright marrow that the anatomy network took for part of the brain."""
        marrow = skull_marrow(shapes, self.voxels)
        added = marrow * shapes.rng.uniform(0.8, 2.3) * (1 - self.marks.max(axis=0))
        taken_in = np.minimum(4 * shapes.blurred(marrow, 2.5), 1)
        added = np.where(taken_in > 0.2, added + 0.1, added)  # bone is dark, but not unscanned
        self.voxels = np.maximum(self.voxels, added)
        if self.companion is not None:
            self.companion = np.maximum(self.companion, added)
        inside = self.guides.data[Guide.INTRACRANIAL]
        np.maximum(inside, taken_in * shapes.rng.uniform(0.3, 1), out=inside)

    def scan_again(self, rng: Generator, *, thick_share: float) -> None:
        """Add a scanner's faults. The marks are sliced too, as a reader would draw them."""
        grid = self.guides.grid
        if self.sequence is Sequence.DWI:
            resolution = draw_resolution(rng, thick_share, coarse_share=0.6, coarsest=3)
        else:
            resolution = draw_resolution(rng, thick_share)
        slicing = Slicing.draw(rng, grid, resolution)
        bias = rng.uniform(0, 0.05) * smooth_noise(rng, grid, rng.uniform(40, 140))
        gain = np.exp(bias + rng.normal(0, 0.025))
        noise = 0.06 * rng.random() ** 2
        self.voxels = slicing.scanned(rng, self.voxels * gain, noise)
        if self.companion is not None:
            self.companion = slicing.scanned(rng, self.companion * rng.normal(1, 0.03), noise)
        # A lesion shows in a thick slice, and is drawn there, even if it fills less than half.
        generosity = 1.03 + 0.07 * float(resolution.max())
        for mark in self.marks:
            if mark.any():
                mark[:] = generosity * slicing.scanned(rng, mark, 0)

    def add_coil_shading(self, shapes: Shapes) -> None:
        """What is too steep for the flattening to remove. ADC is a ratio, and has none."""
        gain = coil_shading(shapes)
        if self.sequence is not Sequence.DWI:
            gain = np.sqrt(gain)
        self.voxels = self.voxels * gain
        if self.sequence is Sequence.T1C and self.companion is not None:
            self.companion = self.companion * gain

    def misplace_guides(self, rng: Generator) -> None:
        """Registration and segmentation are never exact."""

        def nudged(voxels: Floats, most: float) -> Floats:
            moved = np.roll(voxels, rng.choice([-1, 1]), -rng.integers(1, 4))
            result: Floats = voxels + rng.uniform(0, most) * (moved - voxels)
            return result

        guides = self.guides.data
        if rng.random() < 0.3:
            guides[: Guide.CORTEX] = nudged(guides[: Guide.CORTEX], 1.0)
        guides[Guide.INTRACRANIAL] *= np.exp(rng.uniform(-0.4, 1.5))  # to let in more skull
        if self.sequence is Sequence.T1C and self.companion is not None and rng.random() < 0.4:
            self.companion = nudged(self.companion, 0.7)
