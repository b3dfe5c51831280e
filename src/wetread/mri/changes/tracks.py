"""From the voxels that have changed to whole lesions, each followed from one study to the other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from wetread.core.changes import Trend, Volumes
from wetread.core.images import Grid, Mask, bounding_window
from wetread.core.signal import Signal
from wetread.mri.changes.subtraction import SignalMasks
from wetread.mri.changes.voxels import grown, parts_of, union
from wetread.mri.lesions.pieces import LEAST_ML, VOXEL_ML, LesionMask, pieces_of

# A lesion has changed if its edge has moved this far on average, and by this many millilitres.
_LEAST_SHELL_MM, _LEAST_CHANGE_ML = 0.3, 0.05
# Of a lesion that is new or gone, the images must confirm this share, and deny under that one.
_CONFIRMED, _DENIED = 0.2, 0.05
# A spot with so little of its surface on an older lesion is a lesion of its own. On a mass it must
# be small too, and the mass must not be changing elsewhere.
_SPOT_CONTACT, _LEAST_SPOT_ML, _BUD_ML, _CHANGING_ML = 0.25, 0.025, 1.0, 2.0
_WAIST, _WAIST_REACH_MM = 0.75, 10
_LEAST_COVERED, _FULLY_COVERED = 0.5, 0.9


def _millilitres(mask: Mask) -> float:
    return round(int(np.count_nonzero(mask)) * VOXEL_ML, 3)


def _least_change(volume_ml: float) -> float:
    """The volume of a thin shell around a ball of that size."""
    surface_cm2 = (36 * np.pi * volume_ml**2) ** (1 / 3)
    return max(float(surface_cm2) * _LEAST_SHELL_MM / 10, _LEAST_CHANGE_ML)


def trend_of(volumes: Volumes) -> Trend:
    """Where a lesion has both grown and receded, the greater of the two decides."""
    if not volumes.earlier:
        return Trend.NEW
    if not volumes.later:
        return Trend.RESOLVED
    if max(volumes.gained, volumes.lost) < _least_change(min(volumes.earlier, volumes.later)):
        return Trend.STABLE
    return Trend.LARGER if volumes.gained >= volumes.lost else Trend.SMALLER


def _trend_of_enhancement(volumes: Volumes) -> Trend:
    if volumes.earlier and volumes.later:
        return trend_of(volumes)
    if max(volumes.earlier, volumes.later) < _CHANGING_ML:
        return Trend.STABLE
    return Trend.LARGER if volumes.later else Trend.SMALLER


def _is_alone(changed: Mask, other_study: Mask, whole: Mask) -> bool:
    """Whether a lesion is in one study only."""
    confirmed = _millilitres(changed)
    denied = _millilitres(other_study)
    return confirmed > _CONFIRMED * _millilitres(whole) and denied < max(
        LEAST_ML, _DENIED * confirmed
    )


@dataclass(frozen=True, eq=False)
class Extent:
    """What is abnormal in each study. The two differ only where the images do."""

    earlier: Mask
    later: Mask

    @property
    def volumes(self) -> Volumes:
        parts = self.earlier & self.later, self.later & ~self.earlier, self.earlier & ~self.later
        return Volumes(*map(_millilitres, parts))


def _extent(signals: list[SignalMasks]) -> Extent:
    """Of one lesion's signals together."""
    kept = union(own.kept for own in signals)
    gained, lost = union(own.gained for own in signals), union(own.lost for own in signals)
    earlier, later = kept | lost, kept | gained
    # A detector's outline is wider than the change that the images confirm. The rim that is
    # left over would make a new lesion pass for a grown one.
    nothing, unseen = np.zeros_like(kept), union(own.ever & ~own.compared for own in signals)
    if _is_alone(
        gained, union(own.earlier | own.lost | own.lasting for own in signals) | unseen, later
    ):
        return Extent(nothing, later)
    if _is_alone(
        lost, union(own.later | own.gained | own.lasting for own in signals) | unseen, earlier
    ):
        return Extent(earlier, nothing)
    return Extent(earlier, later)


@dataclass(frozen=True, eq=False)
class Track:
    """One lesion in both studies, on a tight 1 mm grid."""

    grid: Grid
    signals: Mapping[Signal, SignalMasks]

    @cached_property
    def whole(self) -> Extent:
        return _extent(list(self.signals.values()))

    @cached_property
    def by_signal(self) -> dict[Signal, Extent]:
        """A signal that shows a lesion only faintly follows the others, if it is new or gone."""
        extents = {signal: _extent([own]) for signal, own in self.signals.items()}
        return {
            signal: Extent(own.earlier & self.whole.earlier, own.later & self.whole.later)
            for signal, own in extents.items()
        }

    @cached_property
    def covered(self) -> float:
        """The share of it that both studies cover."""
        seen = union(own.ever & own.compared for own in self.signals.values())
        return float(seen.sum() / union(own.ever for own in self.signals.values()).sum())

    @property
    def is_partly_compared(self) -> bool:
        return self.covered < _FULLY_COVERED

    @cached_property
    def trend(self) -> Trend | None:
        """None if too little of it was compared to call it stable.

        A mass whose enhancing part has changed is not stable, though its edema or a cavity hides
        that. A plaque that only begins or ceases to enhance is. And a mass whose enhancing part
        has grown is larger, though steroids have dried up more of its edema.
        """
        trend = trend_of(self.whole.volumes)
        if Signal.ENHANCEMENT in self.by_signal:
            enhancing = _trend_of_enhancement(self.by_signal[Signal.ENHANCEMENT].volumes)
            if trend is Trend.STABLE or (trend is Trend.SMALLER and enhancing is Trend.LARGER):
                trend = enhancing
        volumes = self.whole.volumes
        differs_in_part = (
            self.is_partly_compared and volumes.gained + volumes.lost > volumes.kept / 2
        )
        is_unsure = differs_in_part or self.covered < _LEAST_COVERED
        return None if trend is Trend.STABLE and is_unsure else trend

    def part(self, mask: Mask) -> "Track":
        window = bounding_window(mask)
        signals = {s: own.within(window, mask[window]) for s, own in self.signals.items()}
        return Track(self.grid.cropped(window), signals)

    def piece(self, mask: Mask, signals: Mapping[Signal, Mask]) -> LesionMask:
        window = bounding_window(mask)
        shown = {signal: (own & mask)[window] for signal, own in signals.items()}
        return LesionMask(mask[window], self.grid.cropped(window), shown)


def _spots(changed: Mask, other_study: Mask, largest_ml: float) -> Iterator[Mask]:
    """The parts of a change that only touch the lesion that the other study shows."""
    for window, spot in parts_of(changed, margin=2):
        contact = other_study[window][grown(spot, 2) & ~spot]
        if _LEAST_SPOT_ML <= _millilitres(spot) < largest_ml and contact.mean() < _SPOT_CONTACT:
            whole = np.zeros_like(changed)
            whole[window] = spot
            yield whole


def _had_a_waist(lesion: Mask, spot: Mask, remnant: Mask) -> bool:
    """Whether a lesion narrowed between a lost spot and its remnant, as two that touch do."""
    window = bounding_window(spot, margin=_WAIST_REACH_MM)
    spot = spot[window]
    lesion = lesion[window] & grown(spot | remnant[window], 2)
    depth = ndimage.distance_transform_edt(np.pad(lesion, 1))[1:-1, 1:-1, 1:-1]
    return bool(depth[grown(spot, 1) & ~spot].max() < _WAIST * depth[spot].max())


def _spots_apart(track: Track, *, of_band: bool) -> list[Track]:
    """A new plaque is new, though it touches an old one. The same goes for one that is gone."""
    signals, (earlier, later) = track.signals.values(), (track.whole.earlier, track.whole.later)
    if not (earlier.any() and later.any()):
        return [track]
    rest, apart = union(own.ever for own in signals), []
    for changed, other_study in (
        (later & ~earlier, union(own.earlier | own.lasting for own in signals)),
        (earlier & ~later, union(own.later | own.lasting for own in signals)),
    ):
        old_ml = _millilitres(other_study | (earlier & later))
        for spot in _spots(changed, other_study, old_ml if of_band else min(old_ml, _BUD_ML)):
            # What a shrinking lesion has lost is no lesion that has resolved.
            if earlier[spot].any() and not _had_a_waist(earlier, spot, other_study):
                continue
            own = spot | (grown(spot, 2) & rest & ~grown(other_study, 1) & ~changed)
            apart.append(track.part(own))
            rest &= ~own
    if not of_band and _millilitres((earlier ^ later) & rest) >= _CHANGING_ML:
        return [track]
    return [*apart, track.part(rest)] if rest.any() else apart


def find_tracks(signals: Mapping[Signal, SignalMasks], grid: Grid) -> list[Track]:
    """Whatever either study shows, joined into lesions as it is for one study."""
    tracks = []
    for piece in pieces_of({signal: own.ever for signal, own in signals.items()}, grid):
        window = grid.window_over(piece.grid)
        own = {signal: masks.within(window, piece.mask) for signal, masks in signals.items()}
        tracks += _spots_apart(Track(piece.grid, own), of_band=piece.is_band)
    return [t for t in tracks if _millilitres(t.whole.earlier | t.whole.later) >= LEAST_ML]
