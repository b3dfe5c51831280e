"""From two matched scans of plain white matter, with balls in it, to each lesion's change."""

import numpy as np
import pytest
from scipy import ndimage

from wetread.core.images import Grid
from wetread.core.signal import Signal
from wetread.mri.changes.difference import SignedScan, appeared
from wetread.mri.changes.subtraction import SignalMasks
from wetread.mri.changes.tracks import find_tracks

GRID = Grid.centred((56, 48, 48), 1.0)
NOTHING, EVERYWHERE = np.zeros(GRID.shape, bool), np.ones(GRID.shape, bool)
OPPOSITE = {"new": "resolved", "larger": "smaller", "stable": "stable", None: None}


def ball(diameter, x=0.0):
    places = np.moveaxis(np.indices(GRID.shape), 0, -1) - [24 + x, 24, 24]
    return np.linalg.norm(places, axis=-1) <= diameter / 2


def scan(lesions, found=None, contrast=0.5):
    """`found` is what the detector outlines; by default, just the lesions."""
    voxels = ndimage.gaussian_filter(1 + contrast * lesions.astype(np.float32), 0.8)
    return SignedScan(voxels, lesions if found is None else found, normal=0.9)


def subtracted(before, after, compared=EVERYWHERE):
    noise, tissue = np.full(GRID.shape, 0.02, np.float32), np.ones(GRID.shape, np.float32)
    gained, beside_gain = appeared(before, after, noise, compared, tissue)
    lost, beside_loss = appeared(after, before, noise, compared, tissue)
    return SignalMasks(before.found, after.found, gained, lost, beside_gain | beside_loss, compared)


def tracks(before, after, compared=EVERYWHERE):
    return find_tracks({Signal.FLAIR_INCREASED: subtracted(before, after, compared)}, GRID)


CASES = {
    "a plaque appears": (scan(NOTHING), scan(ball(5)), ["new"]),
    "the detector misses it": (scan(NOTHING), scan(ball(5), NOTHING), ["new"]),
    "the detector draws it wide": (scan(NOTHING), scan(ball(5), ball(8)), ["new"]),
    "it touches an old one": (scan(ball(16)), scan(ball(16) | ball(6, 11)), ["new", "stable"]),
    "it lies in a stray outline": (scan(NOTHING), scan(ball(5), ball(16, 6)), ["new", "stable"]),
    "a plaque grows": (scan(ball(6)), scan(ball(11)), ["larger"]),
    "it was missed before": (scan(ball(7), NOTHING), scan(ball(12)), ["larger"]),
    "it was faint and missed": (scan(ball(6), NOTHING, 0.35), scan(ball(10)), ["larger"]),
    "both were missed": (scan(ball(6), NOTHING), scan(ball(11), NOTHING), ["larger"]),
    "only the outlines differ": (scan(ball(10), ball(7)), scan(ball(10), ball(13)), ["stable"]),
    "only one outline exists": (scan(ball(6), NOTHING), scan(ball(6)), ["stable"]),
    "a millimetre's misfit": (scan(ball(14)), scan(ball(14, 1)), ["stable"]),
    "more contrast": (scan(ball(8), NOTHING, 0.35), scan(ball(8)), ["stable"]),
}


@pytest.mark.parametrize("name", CASES)
def test_the_images_decide_and_swapping_them_gives_the_opposite(name):
    before, after, expected = CASES[name]
    assert sorted(track.trend for track in tracks(before, after)) == expected
    swapped = sorted(track.trend for track in tracks(after, before))
    assert swapped == sorted(OPPOSITE[trend] for trend in expected)


def test_the_volumes_are_those_of_the_balls():
    [track] = tracks(scan(ball(12)), scan(ball(20)))
    assert track.whole.volumes.earlier == pytest.approx(ball(12).sum() / 1000, rel=0.1)
    assert track.whole.volumes.later == pytest.approx(ball(20).sum() / 1000, rel=0.1)


def test_a_lobe_that_a_lesion_loses_has_not_resolved():
    cigar = np.any([ball(10, x) for x in range(-16, 16)], axis=0)
    [track] = tracks(scan(cigar), scan(cigar & ~ball(24, 19)))
    assert track.trend == "smaller"


def test_a_mass_whose_enhancement_grows_is_larger_though_its_edema_shrinks():
    signals = {
        Signal.FLAIR_INCREASED: subtracted(scan(ball(34)), scan(ball(26))),
        Signal.ENHANCEMENT: subtracted(scan(ball(10)), scan(ball(18))),
    }
    [track] = find_tracks(signals, GRID)
    assert track.trend == "larger" and track.whole.volumes.later < track.whole.volumes.earlier


def test_a_lesion_that_one_scan_does_not_cover_has_no_trend():
    [track] = tracks(scan(ball(8)), scan(NOTHING), compared=~ball(20))
    assert track.trend is None


def test_a_new_plaque_at_the_end_of_a_scan_is_not_called_stable():
    [track] = tracks(scan(NOTHING), scan(ball(4.6)), compared=ball(40, 19.5))
    assert track.trend is None and 0.5 < track.covered < 0.9


def test_a_dark_lesion_is_no_bright_one_that_has_gone():
    assert tracks(scan(NOTHING), scan(ball(20), NOTHING, contrast=-0.3)) == []


def test_a_bright_fold_that_is_pushed_aside_is_no_change():
    folds = ball(30, 22) | ball(6) | ball(6, -9)
    assert tracks(scan(folds, NOTHING), scan(np.roll(folds, 4, axis=1), NOTHING)) == []


def test_a_plaque_that_is_pushed_aside_is_neither_new_nor_resolved():
    fold, plaque = ball(30, 22), ball(6)
    moved = scan(np.roll(fold | plaque, -5, axis=0), np.roll(plaque, -5, axis=0))
    assert {track.trend for track in tracks(scan(fold | plaque, plaque), moved)} == {"stable"}


@pytest.mark.parametrize(
    ("before", "now", "trend"), [(10, 18, "larger"), (18, -1, "smaller"), (8, -1, "stable")]
)
def test_within_unchanged_edema_the_enhancing_part_decides(before, now, trend):
    signals = {
        Signal.FLAIR_INCREASED: subtracted(scan(ball(30)), scan(ball(30))),
        Signal.ENHANCEMENT: subtracted(scan(ball(before)), scan(ball(now))),
    }
    [track] = find_tracks(signals, GRID)
    assert track.trend == trend and track.whole.volumes.gained == 0
