"""The lesions of one brain: where each lies, how large it is, and what each sequence shows."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from wetread.core.signal import Signal


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    MIDLINE = "midline"
    """Small and central, as in the splenium or the middle of the pons."""
    BILATERAL = "bilateral"
    """One piece that reaches well into both halves."""


class Site(StrEnum):
    """The parts of the head. Every place inside the skull lies in exactly one."""

    FRONTAL = "frontal_lobe"
    PARIETAL = "parietal_lobe"
    TEMPORAL = "temporal_lobe"
    OCCIPITAL = "occipital_lobe"
    INSULA = "insula"
    MESIAL_TEMPORAL = "mesial_temporal_lobe"
    CORPUS_CALLOSUM = "corpus_callosum"
    INTERNAL_CAPSULE = "internal_capsule"
    CAUDATE = "caudate"
    PUTAMEN = "putamen"
    PALLIDUM = "pallidum"
    THALAMUS = "thalamus"
    HYPOTHALAMUS = "hypothalamus"
    MIDBRAIN = "midbrain"
    PONS = "pons"
    MEDULLA = "medulla"
    CEREBELLUM = "cerebellum"
    VENTRICLE = "ventricle"
    EXTRA_AXIAL = "extra_axial"

    @property
    def label(self) -> str:
        return _SITE_LABELS.get(self, self.replace("_", " "))


_SITE_LABELS = {
    Site.CAUDATE: "caudate nucleus",
    Site.PALLIDUM: "globus pallidus",
    Site.EXTRA_AXIAL: "extra-axial space",
}
LOBES = (Site.FRONTAL, Site.PARIETAL, Site.TEMPORAL, Site.OCCIPITAL, Site.INSULA)
DEEP_GRAY = (Site.CAUDATE, Site.PUTAMEN, Site.PALLIDUM, Site.THALAMUS)
BRAINSTEM = (Site.MIDBRAIN, Site.PONS, Site.MEDULLA)


class Depth(StrEnum):
    """How deep in a lobe, from the surface to the ventricle."""

    CORTEX = "cortex"
    JUXTACORTICAL = "juxtacortical"
    DEEP = "deep"
    PERIVENTRICULAR = "periventricular"

    @property
    def label(self) -> str:
        return "cortex" if self is Depth.CORTEX else f"{self} white matter"


class Landmark(StrEnum):
    """Small places within a site that point to particular diseases."""

    SPLENIUM = "splenium"
    TEMPORAL_POLE = "temporal_pole"
    EXTERNAL_CAPSULE = "external_capsule"
    PULVINAR = "pulvinar"
    PARAMEDIAN_THALAMUS = "paramedian_thalamus"
    CEREBELLAR_PEDUNCLE = "middle_cerebellar_peduncle"

    @property
    def label(self) -> str:
        return self.replace("_", " ")


class Territory(StrEnum):
    ANTERIOR = "anterior_cerebral"
    MIDDLE = "middle_cerebral"
    POSTERIOR = "posterior_cerebral"
    VERTEBROBASILAR = "vertebrobasilar"

    @property
    def label(self) -> str:
        if self is Territory.VERTEBROBASILAR:
            return "vertebrobasilar territory"
        return f"{self.replace('_', ' ')} artery territory"


class Enhancement(StrEnum):
    NONE = "none"
    SOLID = "solid"
    RING = "ring"
    OPEN_RING = "open_ring"
    PATCHY = "patchy"

    @property
    def label(self) -> str:
        return self.replace("_", "-")


_SPILL_ML, _UNCONFIRMED_ML = 3.0, 3.0
_MINERAL_SPECK_ML, _MINERAL_IMBALANCE = 0.2, 5.0
_OF_MINERAL = {
    Signal.SUSCEPTIBILITY,
    Signal.FLAIR_DECREASED,
    Signal.T1_INCREASED,
    Signal.T1_DECREASED,
}
# A signal raises an alert at this many millilitres in all, or in this many lesions.
_ALERT_AT = {
    Signal.RESTRICTED_DIFFUSION: (0.03, 2),
    Signal.BRIGHT_DWI: (0.15, 3),
    Signal.ENHANCEMENT: (0.03, 2),
    Signal.SUSCEPTIBILITY: (0.1, 2),
    Signal.FLAIR_INCREASED: (0.5, 5),
    Signal.T2_INCREASED: (0.5, 5),
}
_OTHERS_ALERT_AT = (1.0, 5)
LEAST_SHIFT_MM = 3.0
"""A smaller midline shift is within the error of its measurement."""
UNEQUAL_VENTRICLES = 1.3
"""The ratio of the two sides from which it may be a large lesion's doing."""


def raises_alert(signal: Signal, volumes: Iterable[float]) -> bool:
    """Whether lesions with these millilitres of a signal are more than healthy brains show."""
    found = [volume for volume in volumes if volume > 0]
    least_ml, least_count = _ALERT_AT.get(signal, _OTHERS_ALERT_AT)
    return sum(found) >= least_ml or len(found) >= least_count


def fullness(volume_ml: float, diameter_mm: float) -> float:
    """The share of a ball of that diameter that the volume fills. A band fills little of it."""
    return volume_ml / (math.pi / 6 * (diameter_mm / 10) ** 3)


@dataclass(frozen=True)
class Lesion:
    """One connected piece of abnormal signal, on any of the sequences."""

    volume_ml: float
    diameter_mm: float
    """The longest, in any direction."""
    extent_mm: tuple[float, float, float]
    """From side to side, front to back and top to bottom of the head."""
    centre_mm: tuple[float, float, float]
    """In the reference scan's world: to the right, front and top."""
    marker_mm: tuple[float, float, float]
    """Likewise, a point inside it. The centre of a crescent is not."""
    side: Side
    sites: Mapping[Site, float]
    """The millilitres in each site that it plainly involves, most first."""
    signals: Mapping[Signal, float]
    """The millilitres of each signal that it shows, most first."""
    depths: tuple[Depth, ...] = ()
    """Those that it plainly involves, the one that describes it best first. Only in the lobes."""
    landmarks: tuple[Landmark, ...] = ()
    territory: Territory | None = None
    """The one territory that holds nearly all of it, if any. It need not be an infarct."""
    enhancement: Enhancement | None = None
    """None where enhancement could not be looked for."""
    least_adc: float | None = None
    """In 1e-6 mm2/s. None with no ADC map, or one in units that cannot be told."""
    adc_ratio: float | None = None
    """The least ADC over that of normal white matter, whatever the units."""
    fluid_ml: float | None = None
    """How much of it is like fluid: a cyst, a cavity or necrosis. None where that is unknown."""
    perpendicular: bool = False
    """It is ovoid and points away from the body of a lateral ventricle, as a Dawson finger does."""

    def __post_init__(self) -> None:
        if self.volume_ml <= 0 or not self.sites or not self.signals:
            raise ValueError("expected a lesion with a volume, a site and a signal")

    @property
    def site(self) -> Site:
        return next(iter(self.sites))

    @property
    def depth(self) -> Depth | None:
        return self.depths[0] if self.depths else None

    @property
    def place(self) -> str:
        """In words: "left frontal lobe, deep white matter"."""
        if self.site is Site.VENTRICLE:
            return f"ventricles, {self.side}"
        depth = f", {self.depth.label}" if self.depth and self.site in LOBES else ""
        return f"{self.side} {self.site.label}{depth}"

    def load_in(self, site: Site) -> float:
        """Its volume, shared out among its sites so that their loads add up to the whole."""
        return self.volume_ml * self.sites.get(site, 0) / sum(self.sites.values())

    @property
    def share_outside_nuclei(self) -> float:
        """Zero for a lesion of the deep gray that only spills over its border."""
        outside = sum(self.load_in(site) for site in self.sites if site not in DEEP_GRAY)
        if self.site in DEEP_GRAY and outside < _SPILL_ML:
            return 0.0
        return outside / self.volume_ml

    def to_json(self) -> dict[str, Any]:
        return {
            "volume_ml": self.volume_ml,
            "diameter_mm": self.diameter_mm,
            "side": self.side,
            "site": self.site,
            "centre_mm": list(self.centre_mm),
            "signals": list(self.signals),
            "place": self.place,
            "marker_mm": list(self.marker_mm),
            "extent_mm": list(self.extent_mm),
            "sites_ml": dict(self.sites),
            "signals_ml": dict(self.signals),
            "depths": list(self.depths),
            "landmarks": list(self.landmarks),
            "territory": self.territory,
            "enhancement_pattern": self.enhancement,
            "least_adc": self.least_adc,
            "adc_ratio": self.adc_ratio,
            "fluid_ml": self.fluid_ml,
            "perpendicular": self.perpendicular,
        }


def _is_like_mineral(lesion: Lesion) -> bool:
    """It keeps to the pallidum, and shows nothing that iron or calcium would not."""
    in_pallidum = lesion.site is Site.PALLIDUM and not lesion.share_outside_nuclei
    return in_pallidum and lesion.signals.keys() <= _OF_MINERAL


@dataclass(frozen=True)
class Lesions:
    """Every lesion of one study, and what they do to the brain as a whole."""

    each: tuple[Lesion, ...] = ()
    """Largest first."""
    searched: tuple[Signal, ...] = ()
    """The signals that could be looked for. Of the others, nothing is known."""
    symmetry: float | None = None
    """The share of the lesions' volume that has a lesion near its mirror image, from 0 to 1."""
    midline_shift_mm: float | None = None
    """How far the brain's midline lies to the right of the skull's; negative to the left."""
    ventricles_ml: float | None = None
    brain_ml: float | None = None
    """Brain tissue, without its fluid."""
    load_by_side: Mapping[Side, float] = field(default_factory=dict)
    """The millilitres of lesion in the left and in the right half."""
    ventricles_by_side: Mapping[Side, float] = field(default_factory=dict)
    """Likewise of the ventricles. Empty where they are unknown."""

    @property
    def volume_ml(self) -> float:
        return round(sum(lesion.volume_ml for lesion in self.each), 3)

    @property
    def paired_symmetry(self) -> float:
        """As far as both sides share the lesions. One beside the midline is near its own image."""
        volumes = {s: sum(one.volume_ml for one in self.each if one.side is s) for s in Side}
        paired = volumes[Side.BILATERAL] + 2 * min(volumes[Side.LEFT], volumes[Side.RIGHT])
        return (self.symmetry or 0.0) if paired > self.volume_ml / 2 else 0.0

    def ventricle_ratio(self, side: Side) -> float | None:
        """That side's ventricles over the other's. A mass lowers it, and lost tissue raises it."""
        own = self.ventricles_by_side.get(side)
        if own is None or not (other := sum(self.ventricles_by_side.values()) - own):
            return None
        return own / other

    def at(self, *sites: Site) -> tuple[Lesion, ...]:
        """Those that involve any of these sites."""
        return tuple(each for each in self.each if not each.sites.keys().isdisjoint(sites))

    def showing(self, *signals: Signal) -> tuple[Lesion, ...]:
        """Those that show any of these signals."""
        return tuple(each for each in self.each if not each.signals.keys().isdisjoint(signals))

    def is_mineral(self, lesion: Lesion) -> bool:
        """Iron or calcium in the pallidum. Far more of it on one side may be a bleed."""
        if not _is_like_mineral(lesion):
            return False
        alike = [one for one in self.at(Site.PALLIDUM) if _is_like_mineral(one)]
        own = sum(one.volume_ml for one in alike if one.side is lesion.side)
        opposite = sum(one.volume_ml for one in alike) - own
        return own < _MINERAL_SPECK_ML + _MINERAL_IMBALANCE * opposite

    def _may_be_normal(self, lesion: Lesion) -> bool:
        """Mineral in the pallidum, or a small patch that is dark on T1 where FLAIR is clear."""
        if list(lesion.signals) == [Signal.SUSCEPTIBILITY]:
            return self.is_mineral(lesion)
        return (
            list(lesion.signals) == [Signal.T1_DECREASED]
            and Signal.FLAIR_INCREASED in self.searched
            and lesion.volume_ml < _UNCONFIRMED_ML
            and (lesion.fluid_ml or 0) < lesion.volume_ml / 2
        )

    @property
    def alerting(self) -> tuple[Signal, ...]:
        """The signals that raise an alert."""
        counted = [each for each in self.each if not self._may_be_normal(each)]
        return tuple(
            signal
            for signal in self.searched
            if raises_alert(signal, (each.signals.get(signal, 0) for each in counted))
        )

    @property
    def notable(self) -> bool:
        """True where the study must not pass for normal."""
        return bool(self.alerting)

    def elsewhere(self) -> list[dict[str, Any]]:
        """For each signal that raises an alert outside the nuclei, its largest lesion there."""
        found: list[dict[str, Any]] = []
        for signal in self.alerting:
            volumes = [one.signals.get(signal, 0) * one.share_outside_nuclei for one in self.each]
            if raises_alert(signal, volumes):
                side = self.each[volumes.index(max(volumes))].side
                found.append(
                    {
                        "signal": signal,
                        "volume_ml": max(round(max(volumes), 1), 0.1),
                        "side": Side.MIDLINE if side is Side.BILATERAL else side,
                    }
                )
        return sorted(found, key=lambda entry: -entry["volume_ml"])

    def summary(self) -> dict[str, Any]:
        """The `brain` of result.json. A lesion counts in each site that it involves."""
        by_site = {
            site: {
                "count": len(self.at(site)),
                "volume_ml": round(sum(one.load_in(site) for one in self.each), 3),
            }
            for site in Site
            if self.at(site)
        }
        return {
            "lesion_count": len(self.each) if self.searched else None,
            "lesion_ml": self.volume_ml if self.searched else None,
            "by_site": by_site,
            "by_depth": {depth: sum(one.depth is depth for one in self.each) for depth in Depth},
            "by_side_ml": dict(self.load_by_side),
            "symmetry": self.symmetry,
            "midline_shift_mm": self.midline_shift_mm,
            "ventricles_ml": self.ventricles_ml,
            "ventricles_by_side_ml": dict(self.ventricles_by_side) or None,
            "brain_ml": self.brain_ml,
        }
