"""Fitting the thresholds to reference features, for the highest accuracy (Appendix E6)."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from wetread.core.anatomy import NUCLEI, Region
from wetread.core.features import IMAGING_STATES, FeatureValue
from wetread.core.signal import Measurements, Signal
from wetread.mri.features.extract import ThresholdedSignal
from wetread.mri.features.thresholds import Thresholds

ReadCase = tuple[Measurements, Mapping[str, FeatureValue]]
"""What was measured, and the features that a reader saw."""

_PERCENTAGES = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5, 6.0, 8.0, 11.0, 15.0, 20.0)
_RATIOS = {
    "unilateral_ratio": (5.0, 10.0, 15.0, 20.0, 30.0, 50.0),
    "symmetric_ratio": (2.0, 3.0, 4.0, 5.0, 7.0, 10.0),
}


def agreements(case: ReadCase, thresholds: Thresholds) -> list[bool]:
    """For each imaging feature that both know, whether they agree."""
    measurements, reference = case
    found = ThresholdedSignal(measurements, thresholds).features().values
    return [found[f] == reference[f] for f in IMAGING_STATES if found[f] and reference.get(f)]


def _best(current: float, candidates: Iterable[float], score: Callable[[float], int]) -> float:
    """Among equals, the nearest to the current value: few cases must not move it far."""
    return max({current, *candidates}, key=lambda c: (score(c), -abs(math.log(c / current)), c))


def _fit_percent(
    cases: Sequence[ReadCase], now: Thresholds, signal: Signal, nucleus: str
) -> Thresholds:
    def at(value: float) -> Thresholds:
        return replace(
            now, percent={**now.percent, signal: {**now.percent[signal], nucleus: value}}
        )

    scores = dict.fromkeys([now.percent[signal][nucleus], *_PERCENTAGES], 0)
    unit, tried = at(1.0), {value: at(value) for value in scores}
    for case in (case for case in cases if signal in case[0].percent):
        # A case's features change only when a side crosses the threshold.
        left, right = (
            ThresholdedSignal(case[0], unit).ratio(signal, r) for r in Region.pair(nucleus)
        )
        sides = {value: len([side for side in (left, right) if side > value]) for value in scores}
        one_for_each = {count: tried[value] for value, count in sides.items()}
        if len(one_for_each) > 1:
            hits = {count: sum(agreements(case, each)) for count, each in one_for_each.items()}
            for value, count in sides.items():
                scores[value] += hits[count]
    return at(_best(now.percent[signal][nucleus], _PERCENTAGES, scores.__getitem__))


def _fit_ratio(cases: Sequence[ReadCase], now: Thresholds, name: str) -> Thresholds:
    def at(value: float) -> Thresholds:
        return replace(now, **{name: value})  # type: ignore[arg-type]

    def score(value: float) -> int:
        return sum(sum(agreements(case, at(value))) for case in cases)

    return at(_best(getattr(now, name), _RATIOS[name], score))


def fit_thresholds(cases: Sequence[ReadCase], start: Thresholds) -> Thresholds:
    """One threshold at a time, until none moves."""
    fitted = start
    while True:
        before = fitted
        for signal in Signal:
            for nucleus in NUCLEI:
                fitted = _fit_percent(cases, fitted, signal, nucleus)
        for name in _RATIOS:
            fitted = _fit_ratio(cases, fitted, name)
        if fitted == before:
            return fitted
