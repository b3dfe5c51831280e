import numpy as np
import pytest

from wetread.core.images import Fractions, Grid
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.guides import Guide
from wetread.mri.geometry import translation
from wetread.mri.signal.spots import confirm_spots


@pytest.mark.parametrize(
    ("sequence", "score", "level", "beside", "confirmed"),
    [
        ("flair", 0.3, 1.5, None, True),
        ("flair", 0.3, 1.15, None, False),
        ("flair", 0.3, 1.35, None, True),
        ("flair", 0.01, 1.35, None, False),
        ("flair", 0.01, 1.5, None, True),
        ("dwi", 0.01, 1.5, None, False),
        ("flair", 0.3, 1.5, Guide.VENTRICLE, False),
        ("flair", 0.3, 1.5, Guide.CORTEX, False),
        ("dwi", 0.3, 1.5, Guide.CORTEX, True),
        ("t1", 0.3, 1.5, None, False),
    ],
)
def test_a_doubtful_spot_is_confirmed_if_it_stands_out(sequence, score, level, beside, confirmed):
    blocks = Grid.centred((8, 8, 8), 2.4, translation(np.array([25, 0, 30])))
    guides = np.zeros((len(Guide), *blocks.shape))
    guides[[Guide.TISSUE, Guide.INTRACRANIAL, beside or Guide.TISSUE]] = 1
    flat, bright = np.ones((16, 16, 16)), np.zeros((16, 16, 16))
    flat[::4] = 1.12  # the unevenness of the surroundings
    flat[7:9, 7:9, 7:9], bright[7:9, 7:9, 7:9] = level, score
    confirm_spots(Sequence(sequence), bright, flat, Fractions(guides, blocks))
    assert ((bright > 0.8) == ((flat > 1.12) & confirmed)).all()
