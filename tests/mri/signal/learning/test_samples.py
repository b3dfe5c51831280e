import numpy as np
import pytest

from wetread.core.images import Fractions, Grid
from wetread.core.sequences import Sequence
from wetread.core.signal import Direction
from wetread.mri.anatomy.guides import Guide
from wetread.mri.geometry import translation
from wetread.mri.signal.inputs import GUIDED_CHANNELS
from wetread.mri.signal.learning.examples import Mark, painted_example
from wetread.mri.signal.learning.lessons import LESSONS
from wetread.mri.signal.learning.patches import UNSURE, Patch
from wetread.mri.signal.learning.recipes import slim_recipe
from wetread.mri.signal.learning.samples import LesionSamples
from wetread.mri.simulate.demo_head import demo_head
from wetread.mri.simulate.lesions import Change, SimulatedLesion
from wetread.mri.simulate.shapes import Shapes


@pytest.mark.parametrize("sequence", LESSONS)
def test_patches_of_every_sequence_hold_lesions_that_differ_from_the_rest(sequence):
    example = painted_example(np.random.default_rng(0), demo_head(), sequence, 3.0)
    layout = slim_recipe(sequence).architecture
    samples = LesionSamples((example,), sequence, layout, (24, 24, 16), simulate=True)
    inputs, labels = zip(*(samples(np.random.default_rng(n)) for n in range(40)), strict=True)
    # The first voxel of each block is the block's level and half of its own detail.
    signal = np.array(inputs)[:, 0] + np.array(inputs)[:, GUIDED_CHANNELS] / 2
    labels = np.array(labels)[:, ::2, ::2, ::2, 2]
    assert np.isfinite(inputs).all()
    if sequence is Sequence.GRE:
        assert np.median(signal[labels == Direction.DECREASED]) < -0.8
    else:
        assert np.median(signal[labels == Direction.INCREASED]) > 0.5


def white_patch(sequence, companion):
    grid = Grid.centred((4, 4, 4), 1.5)
    guides = Fractions(np.zeros((len(Guide), *grid.shape), np.float32), grid)
    ones, marks = np.ones(grid.shape, np.float32), np.zeros((len(Mark), *grid.shape), np.float32)
    return Patch(sequence, ones, ones.copy() if companion else None, marks, guides)


@pytest.mark.parametrize(
    ("sequence", "companion", "gains", "label"),
    [
        ("dwi", True, {"dwi": 1.6, "adc": 0.6}, Direction.INCREASED),
        ("dwi", True, {"dwi": 1.6, "adc": 1.6}, Direction.NORMAL),
        ("dwi", False, {"dwi": 1.6, "adc": 1.6}, Direction.INCREASED),
        ("t1c", True, {"t1c": 1.6}, Direction.INCREASED),
        ("t1c", True, {"t1": 1.6}, Direction.NORMAL),
        ("t1c", True, {"t1": 0.6, "t1c": 1.0}, Direction.NORMAL),
        ("flair", False, {"flair": 1.1}, UNSURE),
    ],
)
def test_a_simulated_lesion_is_marked_as_a_reader_would_call_it(sequence, companion, gains, label):
    patch = white_patch(Sequence(sequence), companion)
    patch.add_lesion(SimulatedLesion((Change(np.ones_like(patch.voxels), gains),)))
    assert (patch.labels() == label).all()


@pytest.mark.parametrize(("donors_x", "column"), [(20, 3), (-20, 0)])
def test_a_grafted_lesion_keeps_its_distance_from_the_midline(donors_x, column):
    patch, donor = (white_patch(Sequence.FLAIR, companion=False) for _ in range(2))
    for each, x in ((patch, 20), (donor, donors_x)):
        each.guides.data[Guide.TISSUE] = 1
        placed = each.guides.grid.moved(translation(np.array([x, 0, 0])))
        each.guides = Fractions(each.guides.data, placed)
    donor.voxels[3, 1, 1], donor.marks[Mark.INCREASED, 3, 1, 1] = 2, 1
    patch.graft(donor, Shapes(np.random.default_rng(0), patch.guides))
    assert np.argwhere(patch.marks[Mark.INCREASED]).tolist() == [[column, 1, 1]]
    assert patch.voxels[column, 1, 1] == 2


def test_a_grafted_lesion_takes_only_where_there_is_brain():
    patch, donor = (white_patch(Sequence.FLAIR, companion=False) for _ in range(2))
    patch.guides.data[Guide.TISSUE, :2] = 1
    donor.voxels[:], donor.marks[Mark.INCREASED] = 1.7, 1
    patch.graft(donor, Shapes(np.random.default_rng(0), patch.guides))
    assert patch.voxels[:, 0, 0] == pytest.approx([1.7, 1.7, 1, 1])
    assert patch.labels()[:, 0, 0, 2].tolist() == [Direction.INCREASED] * 2 + [Direction.NORMAL] * 2
