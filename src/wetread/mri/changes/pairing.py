"""Two studies in one world: what they have in common, and whether they show one head."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from wetread.core.errors import MirroredScanError, OtherHeadError, UnusableScanError
from wetread.core.images import Floats, Grid, Image, Mask
from wetread.core.sequences import Sequence
from wetread.core.signal import Signal
from wetread.core.study import Study
from wetread.mri.analysis import SearchedStudy
from wetread.mri.anatomy.classes import TISSUE_CHANNELS, Structure
from wetread.mri.anatomy.registration import Registrar
from wetread.mri.changes.fitting import ScanFit, fit_scans
from wetread.mri.changes.voxels import grown, union
from wetread.mri.geometry import resample
from wetread.mri.lesions.pieces import found_on
from wetread.mri.networks.runtime import Network
from wetread.mri.signal.detect import signals_in
from wetread.mri.signal.inputs import flattened

# The first of these that both studies have aligns them, and leads the page.
_PREFERRED = (Sequence.FLAIR, Sequence.T2, Sequence.T1C, Sequence.T1, Sequence.DWI, Sequence.GRE)
_SHOW_EDEMA = (Signal.FLAIR_INCREASED, Signal.T2_INCREASED)
_MUCH_THICKER = 1.5
# Two scans of one patient are 0.9 alike or more, and scans of two patients at most 0.6.
_LEAST_LIKENESS = 0.72
# In the anatomy that the network finds, two patients are under 0.4 alike.
_SURE_ANATOMY = 0.5
_LEAST_TO_SUBTRACT = 0.6
UNLIKE = "differ too much in contrast, motion or distortion to be subtracted"
_STRANGERS = "the folds of the two brains do not match, so they seem to be of different patients"


def _nothing_in_common(earlier: Collection[Sequence], later: Collection[Sequence]) -> str:
    first, second = (", ".join(s.label for s in own) for own in (earlier, later))
    return (
        "they have no sequence in common that can show a lesion "
        f"(the earlier has {first}, and the later has {second})"
    )


def for_comparison(
    earlier: Study, later: Study, spoilt: Collection[Sequence] = ()
) -> tuple[Study, Study]:
    """Without the scans that would only cost time, or have the two searched for different signals.

    The later study keeps the sequences that it alone has, since what they show must be reported.
    A `spoilt` sequence has failed its checks in one of the two, and gives way to another.
    """
    common = earlier.images.keys() & later.images.keys()
    if not signals_in(common):
        raise UnusableScanError(_nothing_in_common(earlier.images, later.images))
    unwanted = set()
    if Sequence.FLAIR in common and Sequence.FLAIR not in spoilt:
        unwanted.add(Sequence.T2)
    elif Sequence.T2 in common:
        unwanted.add(Sequence.FLAIR)
    if Sequence.DWI in common and (Sequence.ADC not in common or Sequence.ADC in spoilt):
        unwanted.add(Sequence.ADC)
    return (
        replace(earlier, images={s: earlier.images[s] for s in common - unwanted}),
        replace(later, images={s: later.images[s] for s in later.images.keys() - unwanted}),
    )


def adds_nothing(signal: Signal, searched: Collection[Signal]) -> bool:
    """What is dark on T1 is bright on FLAIR and T2 too, and far plainer there."""
    return signal is Signal.T1_DECREASED and any(own in searched for own in _SHOW_EDEMA)


def _in_slices_of(other: Grid, scan: Image) -> Image:
    """The scan in the other's slices, if those are much thicker, so that both miss the same."""
    if other.spacing.max() < _MUCH_THICKER * max(scan.grid.spacing.max(), 1.5):
        return scan
    return resample(scan, other.binned(np.maximum(1 / other.spacing, 1)))


@dataclass(frozen=True, eq=False)
class StudyPair:
    earlier: SearchedStudy
    later: SearchedStudy
    signals: tuple[Signal, ...]
    """Those that can be compared, in the order of their sequences' preference."""
    transform: Floats
    """From the earlier study's world to the later's. Each sequence refines it."""
    likeness: float
    """Up to 1: how alike the anatomy is that the network finds in each."""

    @property
    def sequences(self) -> tuple[Sequence, ...]:
        return tuple(dict.fromkeys(signal.sequence for signal in self.signals))

    def flat_scans(self, sequence: Sequence, moved: Floats, grid: Grid) -> tuple[Image, Image]:
        """Both on a grid of the later study, with white matter at 1."""
        earlier, later = self.earlier.aligned, self.later.aligned
        back = np.linalg.inv(moved)
        before, after = earlier.images[sequence], later.images[sequence]
        before, after = (
            _in_slices_of(after.grid.moved(back), before),
            _in_slices_of(before.grid.moved(moved), after),
        )
        return (
            Image(flattened(before, earlier.shading(sequence), grid.moved(back)), grid),
            Image(flattened(after, later.shading(sequence), grid), grid),
        )

    def slice_step(self, sequence: Sequence, grid: Grid) -> Floats:
        """From one slice to the next of the scan with the thinner ones, in voxels of `grid`."""
        grids = (
            self.earlier.aligned.images[sequence].grid.moved(self.transform),
            self.later.aligned.images[sequence].grid,
        )
        thinner = min(grids, key=lambda own: own.spacing.max())
        step: Floats = (np.linalg.inv(grid.affine) @ thinner.affine)[:3, thinner.spacing.argmax()]
        return step

    def found(self, signal: Signal, moved: Floats, grid: Grid) -> tuple[Mask, Mask]:
        """What the detector outlines in each, on a grid of the later study."""
        earlier, later = self.earlier.signal.maps[signal], self.later.signal.maps[signal]
        return found_on(grid, earlier.moved(moved)), found_on(grid, later)

    def fit(self, sequence: Sequence, grid: Grid) -> ScanFit:
        """The whole way from the earlier scan to the later one. `grid` has 2 mm voxels."""
        earlier, later = self.flat_scans(sequence, self.transform, grid)
        brain = self.later.aligned.anatomy.brain.of(Structure.VENTRICLE, *TISSUE_CHANNELS)
        unfit = (earlier.data == 0) | (later.data == 0)
        for signal in self.signals:
            unfit |= union(self.found(signal, self.transform, grid))
        fit = fit_scans(earlier, later, (resample(brain, grid).data > 0.5) & ~grown(unfit, 2))
        return replace(fit, transform=fit.transform @ self.transform)


def usable_fits(pair: StudyPair, fits: Mapping[Sequence, ScanFit]) -> dict[Sequence, ScanFit]:
    """Those of the scans that are alike enough to subtract. Refuses two patients' studies.

    Surgery or a mass can change the anatomy, and motion can spoil a scan, so either may vouch.
    """
    if pair.likeness < _SURE_ANATOMY and all(f.likeness < _LEAST_LIKENESS for f in fits.values()):
        raise OtherHeadError(_STRANGERS)
    usable = {s: fit for s, fit in fits.items() if fit.likeness >= _LEAST_TO_SUBTRACT}
    if usable.keys().isdisjoint(pair.sequences):
        raise UnusableScanError(f"their scans {UNLIKE}, or are of different patients")
    return usable


def pair_studies(earlier: SearchedStudy, later: SearchedStudy, head: Network) -> StudyPair:
    """Raises UnusableScanError if they have nothing to compare, or cannot be aligned."""
    common = [signal for signal in later.signal.maps if signal in earlier.signal.maps]
    signals = [signal for signal in common if not adds_nothing(signal, common)]
    if not signals:
        causes = [
            f"; the {name} {sequence.label} was left out: {why}"
            for name, study in (("earlier", earlier), ("later", later))
            for sequence, why in study.dropped.items()
        ]
        raise UnusableScanError(
            _nothing_in_common(earlier.trusted, later.trusted) + "".join(causes)
        )
    signals.sort(key=lambda signal: _PREFERRED.index(signal.sequence))
    sequence = signals[0].sequence
    register = Registrar(later.aligned.images[sequence], later.aligned.anatomy, head)
    try:
        # Surgery changes the ventricles that this check leans on, so `usable_fits` decides.
        registration = register.with_head(
            earlier.aligned.images[sequence], earlier.aligned.anatomy.brain, least_likeness=-1
        )
    except MirroredScanError as error:
        raise MirroredScanError(
            "they are mirror images, so left cannot be told from right"
        ) from error
    except UnusableScanError as error:
        raise OtherHeadError(_STRANGERS) from error
    return StudyPair(earlier, later, tuple(signals), registration.transform, registration.likeness)
