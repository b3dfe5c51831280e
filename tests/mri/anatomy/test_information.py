import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from wetread.core.images import Grid, Image, transform_points
from wetread.mri.anatomy.information import Comparison, sample
from wetread.mri.geometry import rotation, translation

GRID = Grid.centred((50, 50, 50), 2.0)
NOISE = np.random.default_rng(0).normal(size=(2, *GRID.shape)).astype(np.float32)
PATTERN = np.tanh(40 * ndimage.gaussian_filter(NOISE[0], 3))
FIXED = Image(1 + PATTERN, GRID)
# A contrast that no straight line gives, with noise of its own.
OTHER = Image(np.abs(np.abs(PATTERN - 0.3) + 0.05 * NOISE[1]), GRID)
SAMPLES = sample(FIXED, np.ones(GRID.shape, bool))
small = st.tuples(*[st.floats(-3, 3)] * 3).map(np.array)


@settings(max_examples=8)
@given(small, small)
def test_a_motion_is_found_across_contrasts(shift, turn):
    motion = translation(shift) @ rotation(turn)
    found, _ = Comparison(SAMPLES, OTHER.moved(motion)).fit(np.eye(4))
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * 60
    assert np.abs(transform_points(found - motion, corners)).max() < 0.15


def test_the_information_is_about_that_of_itk():
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(32)
    method.SetInitialTransform(sitk.TranslationTransform(3, (0.25, 0.25, 0.25)))
    expected = -method.MetricEvaluate(*(sitk.GetImageFromArray(i.data) for i in (FIXED, OTHER)))
    found = Comparison(SAMPLES, OTHER).information(translation(np.full(3, 0.5)))
    assert found == pytest.approx(expected, rel=0.1)


def test_scans_that_do_not_overlap_share_nothing():
    far = OTHER.moved(translation(np.array([500.0, 0, 0])))
    assert Comparison(SAMPLES, far).fit(np.eye(4))[1] == 0
