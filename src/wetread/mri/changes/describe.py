"""From tracks to the lesions of a comparison, each described by the study that shows it."""

from collections.abc import Collection, Mapping

import numpy as np

from wetread.core.changes import FollowedLesion, Trend, UncomparedLesion
from wetread.core.images import Floats, Fractions, Mask
from wetread.core.lesions import Lesion
from wetread.core.signal import Signal
from wetread.mri.analysis import SearchedStudy
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.changes.tracks import Track, trend_of
from wetread.mri.changes.voxels import grown, parts_of
from wetread.mri.geometry import largest_component
from wetread.mri.lesions import whole_brain
from wetread.mri.lesions.contents import Contents
from wetread.mri.lesions.describe import describe_pieces, rounded_point
from wetread.mri.lesions.pieces import LEAST_ML, VOXEL_ML, LesionMask, found_on
from wetread.mri.lesions.places import Locator
from wetread.mri.lesions.shape import longest_diameter

_APART_MM = 2


class Describer:
    """Describes the lesions of one study, in the later study's world."""

    def __init__(self, study: SearchedStudy, moved: Floats, compared: Collection[Signal]) -> None:
        own = study.aligned.anatomy
        brain, box = (Fractions(part.data, part.grid.moved(moved)) for part in (own.brain, own.box))
        anatomy = Anatomy(moved @ own.pose, brain, box, own.quality)
        self._locate = Locator(anatomy)
        self._contents = Contents(
            {s: scan.moved(moved) for s, scan in study.trusted.items()}, anatomy
        )
        self._contrast_given = Signal.ENHANCEMENT in study.signal.maps
        self.own_maps = {
            signal: scores.moved(moved)
            for signal, scores in study.signal.maps.items()
            if signal not in compared
        }
        """Of the signals that were looked for in this study, but not compared."""
        self.midline_shift_mm = whole_brain.midline_shift(anatomy, self._locate.frame)
        self.ventricles_ml: float | None = whole_brain.volume_of(anatomy, Structure.VENTRICLE)
        if study.coverage[study.aligned.reference].is_partial:
            self.ventricles_ml = None

    def piece(self, track: Track, mask: Mask, signals: Mapping[Signal, Mask]) -> LesionMask:
        """With the signals that were compared, and any other that this study shows there."""
        others = {signal: found_on(track.grid, scores) for signal, scores in self.own_maps.items()}
        return track.piece(mask, {**signals, **others})

    def __call__(self, pieces: Collection[LesionMask]) -> list[Lesion]:
        described = describe_pieces(
            pieces, self._locate, self._contents, contrast_given=self._contrast_given
        )
        return [lesion for lesion, _ in described]


def is_of_the_past(track: Track) -> bool:
    """Whether only the earlier study shows it: it has resolved, or the later does not cover it."""
    if track.trend is None:
        return not any(own.later.any() for own in track.signals.values())
    return track.trend is Trend.RESOLVED


def describe_track(track: Track, earlier: Describer, later: Describer) -> Lesion:
    if is_of_the_past(track):
        signals = {signal: own.earlier for signal, own in track.by_signal.items()}
        return earlier([earlier.piece(track, track.whole.earlier, signals)])[0]
    signals = {signal: own.later for signal, own in track.by_signal.items()}
    return later([later.piece(track, track.whole.later, signals)])[0]


def uncompared(track: Track, lesion: Lesion) -> UncomparedLesion:
    return UncomparedLesion(lesion, "earlier" if is_of_the_past(track) else "later")


def _enhances_anew(track: Track, lesion: Lesion) -> bool | None:
    if track.trend is Trend.RESOLVED:
        return False
    if lesion.enhancement is None:
        return None
    if track.trend is Trend.NEW or Signal.ENHANCEMENT not in lesion.signals:
        return Signal.ENHANCEMENT in lesion.signals
    if Signal.ENHANCEMENT not in track.by_signal:
        return None
    enhancing = track.by_signal[Signal.ENHANCEMENT]
    if trend_of(enhancing.volumes) in (Trend.NEW, Trend.LARGER):
        return True
    # A ring that shrinks enhances in new places too. Only a nodule apart from it is new.
    near = grown(enhancing.earlier, _APART_MM)
    nodules = parts_of(enhancing.later, at_least=round(LEAST_ML / VOXEL_ML))
    return any(not near[window][nodule].any() for window, nodule in nodules)


def _where_to_look(track: Track, lesion: Lesion, enhances_anew: bool) -> tuple[Signal, Floats]:
    """The signal that has changed most, and a point in the largest part of its change."""
    changed = {}
    for signal, own in track.by_signal.items():
        gained, lost = own.later & ~own.earlier, own.earlier & ~own.later
        changed[signal] = lost if track.trend in (Trend.SMALLER, Trend.RESOLVED) else gained
    signal = max(changed, key=lambda signal: np.count_nonzero(changed[signal]))
    if enhances_anew and changed.get(Signal.ENHANCEMENT, np.zeros(0)).any():
        signal = Signal.ENHANCEMENT
    elif track.trend is Trend.STABLE or not changed[signal].any():
        shown = next((own for own in lesion.signals if own in changed), signal)
        return shown, np.array(lesion.marker_mm)
    return signal, track.piece(largest_component(changed[signal]), {}).marker


def followed(track: Track, trend: Trend, lesion: Lesion) -> FollowedLesion:
    earlier, enhancement = track.whole.earlier, track.by_signal.get(Signal.ENHANCEMENT)
    enhances_anew = _enhances_anew(track, lesion)
    signal, point = _where_to_look(track, lesion, bool(enhances_anew))
    new = [s for s, own in track.by_signal.items() if own.later.any() and not own.earlier.any()]
    return FollowedLesion(
        lesion=lesion,
        change=trend,
        volumes=track.whole.volumes,
        earlier_diameter_mm=(
            round(longest_diameter(track.piece(earlier, {}).mask), 1) if earlier.any() else None
        ),
        enhancing=enhancement.volumes if enhancement else None,
        new_signals=tuple(signal for signal in lesion.signals if signal in new),
        new_enhancement=enhances_anew,
        shown_on=signal.sequence,
        change_mm=rounded_point(point),
        partly_compared=track.is_partly_compared,
        by_enhancement=trend is not trend_of(track.whole.volumes),
    )
