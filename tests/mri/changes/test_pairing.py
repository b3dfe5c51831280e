import numpy as np
import pytest

from wetread.core.errors import UnusableScanError
from wetread.core.images import Grid, Image
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.mri.changes.pairing import for_comparison


def study(names):
    image = Image(np.ones((2, 2, 2), np.float32), Grid.centred((2, 2, 2), 1.0))
    return Study({Sequence(name): image for name in names.split()})


@pytest.mark.parametrize(
    ("earlier", "later", "spoilt", "expected"),
    [
        ("t1 flair t2", "flair t2 gre", (), ["flair", "flair gre"]),
        ("t2", "flair t2", (), ["t2", "t2"]),
        ("flair t2", "flair t2", ("flair",), ["t2", "t2"]),
        ("dwi", "dwi adc", (), ["dwi", "dwi"]),
        ("flair", "flair dwi adc", (), ["flair", "flair dwi adc"]),
    ],
)
def test_both_studies_are_searched_for_the_same_signals(earlier, later, spoilt, expected):
    kept = for_comparison(study(earlier), study(later), spoilt)
    assert [" ".join(own.images) for own in kept] == expected


def test_a_sequence_that_shows_nothing_by_itself_is_not_enough():
    with pytest.raises(UnusableScanError, match="no sequence in common"):
        for_comparison(study("flair adc"), study("dwi adc"))
