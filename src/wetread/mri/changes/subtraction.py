"""One sequence of two studies, subtracted: where each of its signals has come and gone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wetread.core.images import Floats, Grid, Image, Mask, Window
from wetread.core.sequences import Sequence
from wetread.core.signal import Direction, Signal
from wetread.mri.anatomy.classes import NUCLEUS_CHANNELS, TISSUE_CHANNELS, Structure
from wetread.mri.anatomy.labels import brain_shares
from wetread.mri.changes.difference import SignedScan, appeared
from wetread.mri.changes.fitting import ScanFit
from wetread.mri.changes.matching import MatchedScans, match_scans
from wetread.mri.changes.pairing import StudyPair
from wetread.mri.changes.voxels import grown, parts_of, union
from wetread.mri.geometry import resample
from wetread.mri.lesions.pieces import lesion_grid

# Vessels, fluid and distortion mimic the other signals, so a change in them needs the detector.
_PLAIN_BY_THEMSELVES = (
    Signal.FLAIR_INCREASED,
    Signal.T2_INCREASED,
    Signal.T1_DECREASED,
    Signal.ENHANCEMENT,
)
_UNFOLDED = (Structure.WHITE_MATTER, Structure.BRAINSTEM, *NUCLEUS_CHANNELS)
_RIM_MM = 2  # at the end of a scan, its voxels are blurred into the void
_SKULL_SLACK_MM = 4
_WHITE_MATTER_SPREAD, _ENHANCING = 0.1, 1.05
_DOUBT_BY_THICKNESS = ((4, 8), (0, 0.3))


@dataclass(frozen=True, eq=False)
class SignalMasks:
    """The voxels of one signal."""

    earlier: Mask
    later: Mask
    """Like `earlier`, what the detector outlines. Two such outlines differ by chance."""
    gained: Mask
    lost: Mask
    """Like `gained`, what the images themselves show."""
    lasting: Mask
    """Beside a change, and plainly abnormal in both scans."""
    compared: Mask
    """What both scans cover."""

    def within(self, window: Window, lesion: Mask) -> "SignalMasks":
        """Those of one lesion, whose mask fills the window."""
        return SignalMasks(**{name: mask[window] & lesion for name, mask in vars(self).items()})

    @property
    def ever(self) -> Mask:
        return self.earlier | self.later | self.gained | self.lost | self.lasting

    @property
    def kept(self) -> Mask:
        """One outline for both studies: the later one's, or the earlier's where it has none."""
        kept = self.later | self.lasting
        for window, part in parts_of(self.earlier):
            if not (part & self.later[window]).any():
                kept[window] |= part
        return kept & ~self.gained & ~self.lost


@dataclass(frozen=True, eq=False)
class Subtraction:
    fit: ScanFit
    difference: Image
    """Later less earlier, as a share of white matter's signal; zero where they are not compared."""
    noise: float
    compared: Mask
    coverage: float
    """The share of the brain that was compared."""
    signals: Mapping[Signal, SignalMasks]


def _with_doubt_between_slices(scans: MatchedScans, step: Floats) -> Floats:
    """Where both scans have thick slices, each shows things that lie between the other's.

    That adds to the noise only where the tissue differs from one slice to the next in both.
    """
    share = float(np.interp(np.linalg.norm(step), *_DOUBT_BY_THICKNESS))
    if not share:
        return scans.noise
    half = np.rint(step / 2).astype(int)
    earlier, later = (
        np.maximum(*(abs(np.roll(scan, way, axis=(0, 1, 2)) - scan) for way in (half, -half)))
        for scan in (scans.earlier, scans.later)
    )
    noise: Floats = np.hypot(scans.noise, share * np.minimum(earlier, later))
    return noise


def worth_subtracting(pair: StudyPair) -> list[Sequence]:
    """Where a change needs the detector, and that found nothing in either study, there is none."""
    worth = [pair.sequences[0]]
    for signal in pair.signals:
        found = any((s.signal.maps[signal].data > 0.5).any() for s in (pair.earlier, pair.later))
        if found or signal in _PLAIN_BY_THEMSELVES:
            worth.append(signal.sequence)
    if all(Sequence.T1C in study.trusted for study in (pair.earlier, pair.later)):
        worth.append(Sequence.T1C)  # with no plain T1 it decides nothing, but a reader needs it
    return list(dict.fromkeys(worth))


class Subtractor:
    """Subtracts the sequences of one pair, on one 1 mm grid. Safe to call from several threads."""

    def __init__(self, pair: StudyPair) -> None:
        self._pair = pair
        anatomy = pair.later.aligned.anatomy
        insides = (
            brain_shares(pair.earlier.aligned.anatomy).moved(pair.transform),
            brain_shares(anatomy),
        )
        head = lesion_grid(anatomy.pose)
        first, second = (head.window_over(inside.grid) for inside in insides)
        self.grid: Grid = head.cropped(
            tuple(
                slice(min(a.start, b.start), max(a.stop, b.stop))
                for a, b in zip(first, second, strict=True)
            )
        )
        self.insides: list[Mask] = [resample(inside, self.grid).data > 0.4 for inside in insides]
        """What lies inside the skull, as each study's anatomy has it."""
        self._tissue = resample(anatomy.brain.of(*TISSUE_CHANNELS), self.grid).data

        before = pair.earlier.aligned.anatomy.brain.of(*TISSUE_CHANNELS).moved(pair.transform)
        self.brain: Mask = (self._tissue > 0.5) | (resample(before, self.grid).data > 0.5)
        """What either study shows of it."""

    def _where_plain(self, signal: Signal) -> Floats:
        """The share of brain tissue, where a change may count without the detector; else zero."""
        if signal not in _PLAIN_BY_THEMSELVES:
            return np.zeros_like(self._tissue)
        if signal is Signal.FLAIR_INCREASED:
            return self._tissue
        # On the other sequences, the fluid or the vessels in the folds look like lesions.
        pair = self._pair
        deep = resample(pair.later.aligned.anatomy.brain.of(*_UNFOLDED), self.grid).data
        if signal is Signal.ENHANCEMENT and Signal.T1_INCREASED in pair.signals:
            blood = union(pair.found(Signal.T1_INCREASED, pair.transform, self.grid))
            return np.where(grown(blood, _RIM_MM), 0, deep)
        return deep

    def __call__(self, sequence: Sequence, fit: ScanFit) -> Subtraction:
        pair, grid = self._pair, self.grid
        earlier, later = pair.flat_scans(sequence, fit.transform, grid)
        found = {
            s: pair.found(s, fit.transform, grid) for s in pair.signals if s.sequence is sequence
        }
        scanned = (earlier.data != 0) & (later.data != 0)
        compared = ~grown(~scanned, _RIM_MM)
        # Where one study shows no head, it may hold noise in place of zeros.
        for study, inside in enumerate(self.insides):
            head = union([inside, *(outlines[study] for outlines in found.values())])
            compared &= grown(head, _SKULL_SLACK_MM)
        alike = compared & self.insides[0] & self.insides[1]
        for before, after in found.values():
            alike &= before == after
        scans = match_scans(earlier, later, fit, alike)

        noise = _with_doubt_between_slices(scans, pair.slice_step(sequence, grid))
        signals = {}
        for signal, (before, after) in found.items():
            sign = 1 if signal.direction is Direction.INCREASED else -1
            normal = _ENHANCING if signal is Signal.ENHANCEMENT else sign - _WHITE_MATTER_SPREAD
            was = SignedScan(sign * scans.earlier, before, normal)
            now = SignedScan(sign * scans.later, after, normal)
            tissue = self._where_plain(signal)
            gained, beside_gain = appeared(was, now, noise, compared, tissue)
            lost, beside_loss = appeared(now, was, noise, compared, tissue)
            lasting = beside_gain | beside_loss
            signals[signal] = SignalMasks(before, after, gained, lost, lasting, compared)
        coverage = round(float(scanned[self.brain].mean()), 2)
        difference = Image((scans.later - scans.earlier) * compared, grid)
        return Subtraction(
            fit, difference, float(np.median(scans.noise[alike][::50])), compared, coverage, signals
        )
