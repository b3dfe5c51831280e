"""Abnormal signal, and how much of each nucleus shows it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, StrEnum

from wetread.core.anatomy import Region
from wetread.core.sequences import Sequence

WITHOUT_ADC = "With no ADC, restricted diffusion cannot be told from T2 shine-through."


class Direction(IntEnum):
    """The values of an abnormal signal mask."""

    NORMAL = 0
    INCREASED = 1
    DECREASED = 2


class Signal(StrEnum):
    """One kind of abnormal signal. Each has its own thresholds."""

    T1_INCREASED = "t1_increased"
    T1_DECREASED = "t1_decreased"
    FLAIR_INCREASED = "flair_increased"
    FLAIR_DECREASED = "flair_decreased"
    T2_INCREASED = "t2_increased"
    """Looked for only where there is no FLAIR. It takes in cavities of fluid too."""
    SUSCEPTIBILITY = "susceptibility"
    ENHANCEMENT = "enhancement"
    RESTRICTED_DIFFUSION = "restricted_diffusion"
    BRIGHT_DWI = "bright_dwi"
    """All that DWI can show with no ADC: restriction, or T2 shine-through."""

    @property
    def sequence(self) -> Sequence:
        return _SIGNALS[self][0]

    @property
    def direction(self) -> Direction:
        return _SIGNALS[self][1]

    @property
    def label(self) -> str:
        return _SIGNALS[self][2]


_SIGNALS = {
    Signal.T1_INCREASED: (Sequence.T1, Direction.INCREASED, "increased T1 signal"),
    Signal.T1_DECREASED: (Sequence.T1, Direction.DECREASED, "decreased T1 signal"),
    Signal.FLAIR_INCREASED: (Sequence.FLAIR, Direction.INCREASED, "increased FLAIR signal"),
    Signal.FLAIR_DECREASED: (Sequence.FLAIR, Direction.DECREASED, "decreased FLAIR signal"),
    Signal.T2_INCREASED: (Sequence.T2, Direction.INCREASED, "increased T2 signal"),
    Signal.SUSCEPTIBILITY: (Sequence.GRE, Direction.DECREASED, "susceptibility"),
    Signal.ENHANCEMENT: (Sequence.T1C, Direction.INCREASED, "enhancement"),
    Signal.RESTRICTED_DIFFUSION: (Sequence.DWI, Direction.INCREASED, "restricted diffusion"),
    Signal.BRIGHT_DWI: (Sequence.DWI, Direction.INCREASED, "bright DWI signal"),
}


@dataclass(frozen=True)
class Measurements:
    """All that the imaging features are made from."""

    volumes: Mapping[Region, float]
    """In millilitres."""
    percent: Mapping[Signal, Mapping[Region, float]]
    """The abnormal part of each nucleus, for just those signals that could be looked for."""

    def abnormal_volume(self, signal: Signal, region: Region) -> float:
        return self.percent[signal][region] * self.volumes[region] / 100
