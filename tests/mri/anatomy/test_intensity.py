import numpy as np

from wetread.core.images import Grid, Image, transform_points
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.intensity import fit_shading
from wetread.mri.geometry import resample, rotation, translation


def test_a_coils_shading_is_removed_on_any_grid(template_anatomy):
    pose = translation(np.array([3, -15, 8])) @ rotation(np.array([20, -10, 30]))
    grid = Grid.centred((110, 90, 60), (2, 2.5, 3.5), pose)
    points = transform_points(grid.affine, np.moveaxis(np.indices(grid.shape), 0, -1))
    x, y, z = np.moveaxis(points, -1, 0) / 100
    shaded = 700 * np.exp(0.1 * x - 0.2 * y + 0.15 * y * z - 0.2 * z * z)
    scan = Image(shaded.astype(np.float32), grid)

    flat = fit_shading(scan, template_anatomy.brain).removed_from(scan).data

    white = resample(template_anatomy.brain.of(Structure.WHITE_MATTER), grid).data > 0.5
    assert np.ptp(shaded[white]) > 200
    assert flat.dtype == np.float32
    np.testing.assert_allclose(flat[white], 1, atol=0.02)
