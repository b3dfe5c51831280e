import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from wetread.mri.changes.voxels import grown, parts_of

masks = arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=9))


@given(masks, st.integers(1, 4))
def test_growing_is_a_dilation(mask, steps):
    assert (grown(mask, steps) == ndimage.binary_dilation(mask, iterations=steps)).all()


@given(masks, st.integers(0, 4))
def test_the_parts_of_a_mask_add_up_to_it(mask, margin):
    total, parts = np.zeros(mask.shape, int), list(parts_of(mask, margin))
    for window, part in parts:
        total[window] += part
    assert (total == mask).all() and len(parts) == ndimage.label(mask)[1]
