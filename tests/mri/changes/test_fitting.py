import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from wetread.core.images import Grid, Image, transform_points
from wetread.mri.changes.fitting import fit_scans
from wetread.mri.geometry import resample, rotation, translation

INSIDE = np.pad(np.ones((26, 26, 26), bool), 7)


def folds(seed, grid):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=grid.shape), 1.5)
    return Image((1 + 0.15 * noise / noise.std()).astype(np.float32), grid)


def three(limit):
    return st.tuples(*[st.floats(-limit, limit)] * 3).map(np.array)


@settings(max_examples=8)
@given(three(60), three(100), three(1.2), three(1.5), three(0.015))
def test_a_small_misfit_is_found_however_the_head_lies(turn, place, tilt, shift, stretch):
    pose = translation(place) @ rotation(turn)
    later = folds(0, Grid.centred((40, 40, 40), 2.0, pose))
    misfit = translation(shift) @ rotation(tilt) @ np.diag([*(1 + stretch), 1])
    misfit = pose @ misfit @ np.linalg.inv(pose)
    earlier = resample(later.moved(misfit), later.grid, cubic=True)
    fit = fit_scans(Image(0.7 * earlier.data + 0.3, later.grid), later, INSIDE)
    points = transform_points(later.grid.affine, np.argwhere(INSIDE)[::97])
    left = transform_points(fit.transform @ misfit, points) - points
    assert np.linalg.norm(left, axis=1).max() < 0.3 and fit.likeness > 0.95


def test_the_softer_scan_and_its_axis_are_told():
    sharp = folds(0, Grid.centred((40, 40, 40), 2.0))
    soft = Image(ndimage.gaussian_filter1d(sharp.data, 1.0, axis=2), sharp.grid)  # 4 mm2
    assert np.allclose(fit_scans(sharp, soft, INSIDE).softer, [0, 0, 4], atol=1)
    assert np.allclose(fit_scans(soft, sharp, INSIDE).softer, [0, 0, -4], atol=1)


def test_other_folds_are_not_alike():
    grid = Grid.centred((40, 40, 40), 2.0)
    assert fit_scans(folds(0, grid), folds(1, grid), INSIDE).likeness < 0.4
