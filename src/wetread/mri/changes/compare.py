"""The stages of a comparison in order: align, subtract, follow each lesion, and describe it."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wetread.core.changes import Changes, FollowedLesion, Trend, UncomparedLesion, VoxelState
from wetread.core.host.cores import serial_blas, usable_cores
from wetread.core.images import Grid, LabelMap, Mask
from wetread.core.sequences import Sequence
from wetread.mri.analysis import SearchedStudy
from wetread.mri.changes.describe import Describer, describe_track, followed, uncompared
from wetread.mri.changes.pairing import StudyPair, adds_nothing, pair_studies, usable_fits
from wetread.mri.changes.subtraction import Subtraction, Subtractor, worth_subtracting
from wetread.mri.changes.tracks import Extent, Track, find_tracks
from wetread.mri.lesions.pieces import LesionMask, found_on, pieces_of
from wetread.mri.networks.runtime import Network


@dataclass(frozen=True, eq=False)
class ComparedStudies:
    """All of it lies in the later study's world."""

    pair: StudyPair
    subtractions: Mapping[Sequence, Subtraction]
    unlike: tuple[Sequence, ...]
    """The sequences whose two scans could not be subtracted."""
    changes: Changes
    tracks: tuple[Track, ...]
    """The voxels of each of the lesions that were followed."""
    states: LabelMap
    """The `VoxelState` of each voxel."""

    @property
    def pieces(self) -> list[LesionMask]:
        """Each of the lesions that were followed, as far as it reaches in either study."""
        return [track.piece(track.whole.earlier | track.whole.later, {}) for track in self.tracks]

    def states_on(self, sequence: Sequence) -> LabelMap:
        """Like `states`, for the signals of one sequence alone."""
        unknown = self.states.data == VoxelState.NOT_COMPARED
        states = LabelMap(np.where(unknown, self.states.data, 0), self.states.grid)
        for track in self.tracks:
            for signal, extent in track.by_signal.items():
                if signal.sequence is sequence:
                    _paint(states, track, extent)
        return states


def _on_later_sequences(
    later: Describer, pair: StudyPair, taken: Mask, grid: Grid
) -> list[LesionMask]:
    """The lesions that only show on sequences which the earlier study lacks."""
    found = {
        signal: found_on(grid, scores)
        for signal, scores in later.own_maps.items()
        if not adds_nothing(signal, pair.signals)
    }
    pieces = pieces_of(found, grid)
    return [
        piece for piece in pieces if taken[grid.window_over(piece.grid)][piece.mask].mean() < 0.5
    ]


def _paint(states: LabelMap, track: Track, extent: Extent) -> None:
    part = states.data[states.grid.window_over(track.grid)]
    earlier, later = extent.earlier, extent.later
    if track.trend is None:
        part[earlier | later] = VoxelState.NOT_COMPARED
    else:
        part[earlier] = VoxelState.LOST
        part[later] = VoxelState.GAINED
        part[earlier & later] = VoxelState.KEPT


def _coverage(pair: StudyPair, sequence: Sequence, subtraction: Subtraction | None) -> float:
    """A part that neither scan shows is known only from each one's own estimate."""
    own = [study.coverage[sequence].brain for study in (pair.earlier, pair.later)]
    return min(*own, subtraction.coverage if subtraction else 1.0)


@serial_blas()
def compare_studies(earlier: SearchedStudy, later: SearchedStudy, head: Network) -> ComparedStudies:
    """Raises UnusableScanError if they cannot be compared, or are not of one patient."""
    pair = pair_studies(earlier, later, head)
    subtract, sequences = Subtractor(pair), worth_subtracting(pair)
    with ThreadPoolExecutor(usable_cores()) as pool:
        fitted = pool.map(partial(pair.fit, grid=subtract.grid.binned(2)), sequences)
        fits = usable_fits(pair, dict(zip(sequences, fitted, strict=True)))
        unlike = tuple(sequence for sequence in sequences if sequence not in fits)
        pair = replace(pair, signals=tuple(s for s in pair.signals if s.sequence not in unlike))
        pending = pool.map(subtract, fits, fits.values())
        then = Describer(earlier, pair.transform, pair.signals)
        now = Describer(later, np.eye(4), pair.signals)
        subtractions = dict(zip(fits, pending, strict=True))
    masks = {signal: own for each in subtractions.values() for signal, own in each.signals.items()}
    grid, brain = subtract.grid, subtract.brain

    states = LabelMap(np.zeros(grid.shape, np.uint8), grid)
    states.data[brain & ~next(iter(subtractions.values())).compared] = VoxelState.NOT_COMPARED
    taken = np.zeros(grid.shape, bool)
    rows: list[tuple[FollowedLesion, Track]] = []
    left_out: list[UncomparedLesion] = []
    for track in find_tracks(masks, grid):
        _paint(states, track, track.whole)
        taken[grid.window_over(track.grid)] |= track.whole.later
        lesion = describe_track(track, then, now)
        if track.trend is None:
            left_out.append(uncompared(track, lesion))
        else:
            rows.append((followed(track, track.trend, lesion), track))
    for piece in _on_later_sequences(now, pair, taken, grid):
        left_out.append(UncomparedLesion(now([piece])[0], "later"))
        window = grid.window_over(piece.grid)
        states.data[window][piece.mask & ~taken[window]] = VoxelState.NOT_COMPARED

    rows.sort(key=lambda row: (list(Trend).index(row[0].change), -row[0].lesion.volume_ml))
    changes = Changes(
        each=tuple(lesion for lesion, _ in rows),
        not_compared=tuple(sorted(left_out, key=lambda one: -one.lesion.volume_ml)),
        signals=pair.signals,
        coverage={s: _coverage(pair, s, subtractions.get(s)) for s in pair.sequences},
        midline_shift_mm=(then.midline_shift_mm, now.midline_shift_mm),
        ventricles_ml=(then.ventricles_ml, now.ventricles_ml),
    )
    return ComparedStudies(
        pair, subtractions, unlike, changes, tuple(track for _, track in rows), states
    )
