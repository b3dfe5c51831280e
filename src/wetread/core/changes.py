"""What has become of each lesion between two studies of one patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any

from wetread.core.lesions import Lesion
from wetread.core.sequences import Sequence
from wetread.core.signal import Signal

_WHOLE = 0.95


class Trend(StrEnum):
    """In the order in which a reader needs them."""

    NEW = "new"
    LARGER = "larger"
    SMALLER = "smaller"
    RESOLVED = "resolved"
    STABLE = "stable"


class VoxelState(IntEnum):
    """The values of the mask of changes."""

    NORMAL = 0
    KEPT = 1
    GAINED = 2
    LOST = 3
    NOT_COMPARED = 4


@dataclass(frozen=True)
class Volumes:
    """The millilitres that both studies show, and that only one of them does."""

    kept: float
    gained: float = 0.0
    lost: float = 0.0

    @property
    def earlier(self) -> float:
        return round(self.kept + self.lost, 3)

    @property
    def later(self) -> float:
        return round(self.kept + self.gained, 3)

    def to_json(self) -> dict[str, float]:
        return {
            "earlier_ml": self.earlier,
            "later_ml": self.later,
            "gained_ml": self.gained,
            "lost_ml": self.lost,
        }


def total(parts: list[Volumes]) -> Volumes:
    return Volumes(
        round(sum(part.kept for part in parts), 3),
        round(sum(part.gained for part in parts), 3),
        round(sum(part.lost for part in parts), 3),
    )


@dataclass(frozen=True)
class FollowedLesion:
    lesion: Lesion
    """As the later study shows it; if it has resolved, as the earlier one did."""
    change: Trend
    volumes: Volumes
    earlier_diameter_mm: float | None
    enhancing: Volumes | None
    """Of its enhancing part. None where enhancement could not be compared."""
    new_signals: tuple[Signal, ...]
    """Those that it shows now, and was seen not to show before."""
    new_enhancement: bool | None
    """Whether a part of it enhances that did not. None where that cannot be told."""
    shown_on: Sequence
    """The sequence that shows its change best."""
    change_mm: tuple[float, float, float]
    """A point in the part that has changed, or in a stable lesion."""
    partly_compared: bool = False
    """One of the studies does not cover all of it."""
    by_enhancement: bool = False
    """`change` is that of its enhancing part. Its whole size is stable, or has fallen."""

    def to_json(self) -> dict[str, Any]:
        return {
            "change": self.change,
            **self.lesion.to_json(),
            **self.volumes.to_json(),
            "earlier_diameter_mm": self.earlier_diameter_mm,
            "enhancing": self.enhancing and self.enhancing.to_json(),
            "new_enhancement": self.new_enhancement,
            "new_signals": list(self.new_signals),
            "shown_on": self.shown_on,
            "change_mm": list(self.change_mm),
            "partly_compared": self.partly_compared,
            "by_enhancement": self.by_enhancement,
        }


@dataclass(frozen=True)
class UncomparedLesion:
    """A lesion in a place, or on a sequence, that only one study shows."""

    lesion: Lesion
    study: str
    """The one that shows it: "earlier" or "later"."""

    @property
    def shown_on(self) -> Sequence:
        return next(iter(self.lesion.signals)).sequence

    def to_json(self) -> dict[str, Any]:
        return {"study": self.study, **self.lesion.to_json(), "shown_on": self.shown_on}


@dataclass(frozen=True)
class Changes:
    each: tuple[FollowedLesion, ...] = ()
    """In the order of `Trend`, and then largest first."""
    not_compared: tuple[UncomparedLesion, ...] = ()
    signals: tuple[Signal, ...] = ()
    """Those that were compared. Of a change in any other, nothing is known."""
    coverage: Mapping[Sequence, float] = field(default_factory=dict)
    """For each sequence that was compared, the share of the brain that both studies show."""
    midline_shift_mm: tuple[float | None, float | None] = (None, None)
    """In the earlier and the later study, to the right."""
    ventricles_ml: tuple[float | None, float | None] = (None, None)

    def that_are(self, change: Trend) -> tuple[FollowedLesion, ...]:
        return tuple(one for one in self.each if one.change is change)

    @property
    def partial_coverage(self) -> dict[Sequence, float]:
        return {sequence: share for sequence, share in self.coverage.items() if share < _WHOLE}

    @property
    def load(self) -> Volumes:
        """Of all the lesions that were compared."""
        return total([one.volumes for one in self.each])

    @property
    def new_enhancement(self) -> bool | None:
        """None where it cannot be told."""
        if any(one.new_enhancement for one in self.each):
            return True
        return False if Signal.ENHANCEMENT in self.signals else None

    @property
    def enhancing(self) -> Volumes | None:
        if Signal.ENHANCEMENT not in self.signals:
            return None
        return total([one.enhancing for one in self.each if one.enhancing])
