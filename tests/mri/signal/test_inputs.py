import numpy as np
import pytest

from wetread.core.images import Fractions, Grid
from wetread.mri.anatomy.guides import Guide
from wetread.mri.signal.inputs import Levels, mirrored, network_inputs


@pytest.mark.parametrize(("channels", "detail"), [(1, 1), (8, 1), (14, 1), (22, 2), (30, 2)])
def test_mirrored_inputs_are_those_of_the_mirrored_scans(channels, detail):
    rng, grid = np.random.default_rng(0), Grid.centred((4, 5, 6), 3.0)
    scan, companion = rng.uniform(0.5, 2, (2, *(detail * n for n in grid.shape)))
    guides = rng.uniform(0, 1, (len(Guide), *grid.shape))
    levels = Levels(1.0, 0.2, (0.9, 1.0, 1.1), 1.2)
    as_it_is = network_inputs(scan, companion, Fractions(guides, grid), levels, channels)
    flipped = scan[::-1], companion[::-1], Fractions(guides[:, ::-1], grid)
    assert mirrored(as_it_is) == pytest.approx(network_inputs(*flipped, levels, channels), abs=1e-5)
