"""Lesions of one kind, which a report describes together."""

from dataclasses import dataclass

from wetread.core.lesions import LOBES, Depth, Lesion, Lesions, Site, Territory, fullness
from wetread.core.signal import Signal
from wetread.diagnoses.draft.words import is_fluid

DIFFUSION = (Signal.RESTRICTED_DIFFUSION, Signal.BRIGHT_DWI)
# A lesion's kind is the first of these that it plainly shows, or else its largest signal.
_TELLING = (Signal.ENHANCEMENT, *DIFFUSION, Signal.FLAIR_INCREASED, Signal.T2_INCREASED)
_PLAIN_SHARE, _PLAIN_ML = 0.05, 3.0
# A millilitre of these matters as much as this many of any other.
_WEIGHTS = dict.fromkeys((Signal.ENHANCEMENT, *DIFFUSION), 30) | {Signal.SUSCEPTIBILITY: 5}
_BAND_MM, _BAND_ML, _BAND_FULLNESS = 35, 2.0, 0.12
_MANY, _VESSEL_ML = 5, 0.15
_DOMINANT_SHARE, _ONE_TERRITORY = 0.7, 0.9


@dataclass(frozen=True)
class LesionGroup:
    signal: Signal
    lesions: tuple[Lesion, ...]
    """Largest first."""
    notable: bool
    """False for no more than healthy brains and artifacts show."""

    @property
    def volume_ml(self) -> float:
        return sum(lesion.volume_ml for lesion in self.lesions)

    @property
    def dominant(self) -> Lesion | None:
        """The one lesion that dwarfs the rest, if there is one. Among many, it must be large."""
        largest = self.lesions[0]
        if len(self.lesions) >= _MANY and largest.volume_ml < _PLAIN_ML:
            return None
        return largest if largest.volume_ml >= _DOMINANT_SHARE * self.volume_ml else None

    @property
    def diameter_mm(self) -> float:
        return max(lesion.diameter_mm for lesion in self.lesions)

    @property
    def is_cavity(self) -> bool:
        """Mostly fluid and not enhancing, as an old infarct or a cyst is."""
        return self.signal is not Signal.ENHANCEMENT and is_fluid(self.lesions[0], 0.5)

    @property
    def territory(self) -> Territory | None:
        """Only for what looks like an infarct, fresh or old."""
        is_scar = self.is_cavity and Depth.CORTEX in self.lesions[0].depths
        return self.shared_territory if self.signal in DIFFUSION or is_scar else None

    @property
    def shared_territory(self) -> Territory | None:
        """The one that holds nearly all of them, on one side unless it is the basilar artery's."""
        placed = [lesion for lesion in self.lesions if lesion.territory]  # others lie on a border
        if not placed:
            return None
        first = placed[0]
        alike_ml = sum(
            lesion.volume_ml
            for lesion in placed
            if lesion.territory is first.territory
            and (lesion.side is first.side or first.territory is Territory.VERTEBROBASILAR)
        )
        placed_ml = sum(lesion.volume_ml for lesion in placed)
        enough = alike_ml >= max(_ONE_TERRITORY * placed_ml, _DOMINANT_SHARE * self.volume_ml)
        return first.territory if enough else None


def plainly_shows(lesion: Lesion, signal: Signal) -> bool:
    return lesion.signals.get(signal, 0) >= min(_PLAIN_SHARE * lesion.volume_ml, _PLAIN_ML)


def _kind(lesion: Lesion) -> Signal:
    plain = [signal for signal in _TELLING if plainly_shows(lesion, signal)]
    return [*plain, *lesion.signals][0]


def is_confluent(lesion: Lesion) -> bool:
    """Bands of white matter change along the ventricles, which no one would call one mass."""
    return (
        lesion.site in LOBES
        and lesion.depth is Depth.PERIVENTRICULAR
        and Depth.CORTEX not in lesion.depths
        and lesion.diameter_mm >= _BAND_MM
        and lesion.volume_ml >= _BAND_ML
        and fullness(lesion.volume_ml, lesion.diameter_mm) < _BAND_FULLNESS
    )


def may_be_vessel(lesion: Lesion) -> bool:
    """A speck at the surface that enhances, and shows nothing else."""
    return (
        list(lesion.signals) == [Signal.ENHANCEMENT]
        and lesion.volume_ml < _VESSEL_ML
        and lesion.depth in (Depth.CORTEX, Depth.JUXTACORTICAL)
    )


def may_be_marrow(lesion: Lesion) -> bool:
    """A thin sheet at the surface that is bright on T1 alone. Subdural blood can be so too."""
    return (
        list(lesion.signals) == [Signal.T1_INCREASED]
        and (lesion.depths == (Depth.CORTEX,) or lesion.site is Site.EXTRA_AXIAL)
        and fullness(lesion.volume_ml, lesion.diameter_mm) < _BAND_FULLNESS
    )


def groups_of(lesions: Lesions) -> list[LesionGroup]:
    """What matters most comes first."""
    by_kind: dict[Signal, list[Lesion]] = {}
    for lesion in lesions.each:
        by_kind.setdefault(_kind(lesion), []).append(lesion)
    groups = [
        LesionGroup(signal, tuple(members), Lesions(tuple(members), lesions.searched).notable)
        for signal, members in by_kind.items()
    ]
    return sorted(groups, key=lambda g: (not g.notable, -g.volume_ml * _WEIGHTS.get(g.signal, 1)))
