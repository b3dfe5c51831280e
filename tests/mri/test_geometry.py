import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from wetread.core.images import Grid, Image, LabelMap, bounding_window, transform_points
from wetread.mri.geometry import (
    fit_rigid,
    resample,
    resample_labels,
    rotation,
    scanned_part,
    translation,
    with_holes,
)


def triples(low, high):
    return st.tuples(*[st.floats(low, high)] * 3).map(np.array)


poses = st.builds(lambda t, r: translation(t) @ rotation(r), triples(-5, 5), triples(-180, 180))


def world_points(grid):
    return transform_points(grid.affine, np.moveaxis(np.indices(grid.shape), 0, -1))


@given(poses, poses, triples(1, 3), triples(0.5, 4))
def test_resampling_keeps_every_value_at_its_place_in_the_world(first, second, fine, coarse):
    source, target = (
        Grid.centred((70, 66, 62), fine, first),
        Grid.centred((4, 3, 2), coarse, second),
    )
    slope = np.array([1.0, -2.0, 3.0])
    image = Image((world_points(source) @ slope).astype(np.float32), source)
    np.testing.assert_allclose(
        resample(image, target).data, world_points(target) @ slope, atol=0.01
    )


@given(poses)
def test_labels_are_never_blended(pose):
    labels = np.random.default_rng(0).choice(np.array([10, 50], np.uint8), (30, 30, 30))
    moved = resample_labels(
        LabelMap(labels, Grid.centred(labels.shape, 1.0)), Grid.centred((8, 8, 8), 0.7, pose)
    )
    assert set(np.unique(moved.data)) == {10, 50}


@given(poses)
def test_a_rigid_fit_recovers_the_motion(pose):
    points = np.random.default_rng(0).normal(0, 20, (8, 3))
    np.testing.assert_allclose(fit_rigid(points, transform_points(pose, points)), pose, atol=1e-6)


def test_a_rigid_fit_never_mirrors():
    points = np.random.default_rng(0).normal(0, 20, (8, 3))
    assert np.linalg.det(fit_rigid(points, points * (-1, 1, 1))) == pytest.approx(1)


@given(poses, triples(0.5, 3))
def test_the_window_over_a_grid_holds_all_voxels_inside_it(pose, spacing):
    whole, part = Grid.centred((20, 20, 20), 1.5), Grid.centred((5, 6, 7), spacing, pose)
    indices = part.indices_of(world_points(whole))
    inside = ((indices > -0.499) & (indices < np.array(part.shape) - 0.501)).all(axis=-1)
    assert inside[whole.window_over(part)].sum() == inside.sum()


def test_a_grid_far_away_reads_zeros():
    image = Image(np.ones((4, 4, 4), np.float32), Grid.centred((4, 4, 4), 1.0))
    assert not resample(image, image.grid.moved(translation(np.full(3, 99.0)))).data.any()


def test_padding_is_unscanned_but_a_black_bleed_is_scanned():
    voxels = np.ones((12, 12, 12), np.float32)
    voxels[:, :, 9:] = voxels[4:6, 4:6, 4:6] = 0
    grid = Grid.centred(voxels.shape, 1.0)
    scanned = scanned_part(Image(voxels, grid), grid)
    assert scanned[:, :, :9].all()
    assert bounding_window(scanned)[2] == slice(0, 9)


def test_holes_are_filled_as_scipy_fills_them():
    mask = np.random.default_rng(0).random((12, 9, 10)) < 0.75
    assert with_holes(mask).sum() > mask.sum()
    np.testing.assert_array_equal(with_holes(mask), ndimage.binary_fill_holes(mask))
