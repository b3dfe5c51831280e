import numpy as np
import pytest

from wetread.core.images import Fractions, Grid
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.guides import Guide
from wetread.mri.geometry import translation
from wetread.mri.signal.mimics import drop_mimics

BRAIN = {Guide.INTRACRANIAL: 1, Guide.TISSUE: 1}
FLUID = {Guide.INTRACRANIAL: 1}
PINEAL, ELSEWHERE = (0, -32, 0), (30, 0, 20)


@pytest.mark.parametrize(
    ("sequence", "anatomy", "centre", "score", "adc", "kept"),
    [
        ("flair", BRAIN, ELSEWHERE, 0.7, None, True),
        ("flair", {Guide.INTRACRANIAL: 0.6, Guide.TISSUE: 0.2}, ELSEWHERE, 1, None, False),
        ("flair", FLUID, ELSEWHERE, 0.7, None, True),
        ("flair", BRAIN | {Guide.CORTEX: 0.8}, ELSEWHERE, 0.7, None, False),
        ("flair", BRAIN | {Guide.CORTEX: 0.8}, ELSEWHERE, 0.999, None, True),
        ("flair", FLUID, (0, -20, -50), 1, None, False),
        ("flair", FLUID, (0, -10, -22), 1, None, True),
        ("dwi", BRAIN, ELSEWHERE, 1, 1.5, False),
        ("dwi", BRAIN, ELSEWHERE, 1, 1.0, True),
        ("gre", FLUID, PINEAL, 1, None, False),
        ("gre", BRAIN, PINEAL, 1, None, True),
        ("gre", FLUID, ELSEWHERE, 1, None, True),
    ],
)
def test_only_normal_findings_are_dropped(sequence, anatomy, centre, score, adc, kept):
    grid = Grid.centred((4, 4, 4), 2.0, translation(np.array(centre)))
    guides, shares = np.zeros((len(Guide), *grid.shape)), np.zeros((3, *grid.shape))
    for guide, share in anatomy.items():
        guides[guide] = share
    shares[2 if sequence == "gre" else 1] = score
    companion = None if adc is None else np.full(grid.shape, adc)
    drop_mimics(Sequence(sequence), shares, np.ones(grid.shape), companion, Fractions(guides, grid))
    assert shares.any() == kept


@pytest.mark.parametrize(("level", "kept"), [(1.2, False), (1.6, True)])
def test_cortex_that_is_no_brighter_than_the_rest_needs_a_very_high_score(level, kept):
    grid = Grid.centred((12, 12, 12), 2.0, translation(np.array(ELSEWHERE)))
    guides, shares = np.ones((len(Guide), *grid.shape)), np.zeros((3, *grid.shape))
    flat = np.full(grid.shape, 1.2)
    flat[:3, :3, :3], shares[1, :3, :3, :3] = level, 0.97
    drop_mimics(Sequence.FLAIR, shares, flat, None, Fractions(guides, grid))
    assert shares.any() == kept


@pytest.mark.parametrize(("around", "kept"), [(1.3, False), (1.0, True)])
def test_a_piece_of_the_hindbrain_must_be_brighter_than_the_tissue_around_it(around, kept):
    grid = Grid.centred((12, 12, 12), 2.0, translation(np.array([0, -25, -35])))
    guides, shares = np.zeros((len(Guide), *grid.shape)), np.zeros((3, *grid.shape))
    guides[list(BRAIN)] = 1
    flat = np.full(grid.shape, around)
    flat[4:8, 4:8, 4:8], shares[1, 4:8, 4:8, 4:8] = 1.35, 0.97
    drop_mimics(Sequence.FLAIR, shares, flat, None, Fractions(guides, grid))
    assert shares.any() == kept


def is_kept(sequence, centre, size, level=1.0, adc=None, inside=1.0, lowest_slice=False):
    """A sure piece of `size` voxels of 2 mm, in tissue at 1 and beside cortex at 1.2."""
    grid = Grid.centred((32, 12, 16), 2.0, translation(np.array(centre)))
    piece = tuple(slice((n - k) // 2, (n + k) // 2) for n, k in zip(grid.shape, size, strict=True))
    guides, shares = np.zeros((len(Guide), *grid.shape)), np.zeros((3, *grid.shape))
    guides[Guide.TISSUE], guides[Guide.INTRACRANIAL], guides[Guide.CORTEX, 0] = 1, inside, 1
    flat = np.ones(grid.shape)
    flat[0], flat[piece], shares[1][piece] = 1.2, level, 1
    if lowest_slice:
        flat[..., : piece[2].start] = 0
    companion = None if adc is None else np.full(grid.shape, adc)
    drop_mimics(Sequence(sequence), shares, flat, companion, Fractions(guides, grid))
    return shares.any()


def test_the_periaqueductal_gray_must_be_plainly_brighter_than_cortex():
    assert not is_kept("flair", (0, -26, -20), (4, 4, 4), level=1.35)
    assert is_kept("flair", (0, -26, -20), (4, 4, 4), level=1.5)
    assert is_kept("flair", (8, -26, -20), (4, 4, 4), level=1.35)


def test_a_bright_band_on_t1_is_a_ghost_only_right_across_the_lowest_slice():
    assert not is_kept("t1", (0, -50, -50), (28, 6, 2), lowest_slice=True)
    assert is_kept("t1", (0, -50, -50), (28, 6, 2))
    assert is_kept("t1", (0, -50, -50), (10, 6, 2), lowest_slice=True)


def test_dwi_that_heaps_up_beside_air_is_dropped_and_an_infarct_there_is_not():
    pons, pole = (0, -20, -36), (-6, 62, -5)
    assert not is_kept("dwi", pons, (8, 2, 2), inside=0.5)
    assert is_kept("dwi", pons, (2, 8, 2), inside=0.5)
    assert is_kept("dwi", pons, (8, 2, 2))
    assert not is_kept("dwi", pole, (4, 2, 2), adc=1.0, inside=0.5)
    assert is_kept("dwi", pole, (4, 2, 2), adc=0.6, inside=0.5)
    assert is_kept("dwi", pole, (4, 2, 2), inside=0.5)
