import numpy as np

from wetread.core.images import Grid, Image
from wetread.mri.changes.fitting import ScanFit
from wetread.mri.changes.matching import match_scans
from wetread.mri.simulate.fields import smooth_noise


def test_contrast_and_shading_go_and_a_cavity_changes_nothing_around_it():
    grid, rng = Grid.centred((72, 64, 64), 1.0), np.random.default_rng(0)
    earlier = (1 + 0.2 * smooth_noise(rng, grid, 5)).clip(0.2, None)
    later = earlier**1.2 * np.exp(0.03 * smooth_noise(rng, grid, 60))
    later[:10] = 0.25
    scans = match_scans(
        *(Image(voxels.astype(np.float32), grid) for voxels in (earlier, later)),
        ScanFit(np.eye(4), np.zeros(3), 1.0),
        np.ones(grid.shape, bool),
    )
    difference = scans.later - scans.earlier
    assert np.percentile(abs(difference[36:]), 99) < 0.04
    assert np.median(difference[:8]) < -0.35
