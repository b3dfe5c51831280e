"""Scores for top-three differentials, as in Appendices E11 and E12 of Rudie et al.

For the ROC curve every pair of a case and a diagnosis is an item. It scores 3 as first choice,
2 as second, 1 as third and otherwise 0, and is positive if the diagnosis is the true one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wetread.metrics import roc
from wetread.metrics.bootstrap import Estimate, bootstrap

TOP = 3
NO_CHOICE = -1
_Floats = NDArray[np.float64]
_Whole = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class ReaderChoices:
    """One reader's choices, for the cases that they read."""

    reader: str
    cases: _Whole
    choices: _Whole
    """A row of up to three diagnoses for each of `cases`, best first."""

    def scores(self, diagnoses: int) -> NDArray[np.int8]:
        scores = np.zeros((len(self.cases), diagnoses + 1), np.int8)  # the last takes NO_CHOICE
        for rank in reversed(range(self.choices.shape[1])):
            scores[np.arange(len(scores)), self.choices[:, rank]] = TOP - rank
        return scores[:, :-1]

    def counts(self, truth: _Whole, diagnoses: int) -> _Floats:
        """All cases, by positives and negatives, by score. Zeros for a case that was not read."""
        scores = self.scores(diagnoses)
        positives = np.eye(TOP + 1)[scores[np.arange(len(scores)), truth[self.cases]]]
        every = np.column_stack([(scores == score).sum(axis=1) for score in range(TOP + 1)])
        counts = np.zeros((len(truth), 2, TOP + 1))
        counts[self.cases] = np.stack([positives, every - positives], axis=1)
        return counts


@dataclass(frozen=True)
class Performance:
    """Of one reader, or of a group: its readings pooled, and its readers' ROC curves averaged."""

    name: str
    readers: int
    readings: int
    top: tuple[Estimate, ...]
    """The share with the true diagnosis in the first one, two and three."""
    auc: Estimate
    false_positive_rates: tuple[float, ...]
    true_positive_rates: tuple[float, ...]


@dataclass(frozen=True)
class AreaDifference:
    """DeLong's test of the first's area minus the second's, on the cases that both read."""

    first: str
    second: str
    cases: int
    difference: float
    standard_error: float
    p: float


def top_choices(probabilities: _Floats, most: int = TOP) -> _Whole:
    """Best first; of equals, the earlier. A few passes are much quicker than a full sort."""
    left, choices = probabilities.copy(), []
    for _ in range(min(most, left.shape[1])):
        choices.append(left.argmax(axis=1))
        left[np.arange(len(left)), choices[-1]] = -1
    return np.column_stack(choices)


def rank_of_truth(probabilities: _Floats, truth: _Whole) -> _Whole:
    """From 1, with equals ordered as in `top_choices`."""
    own = np.take_along_axis(probabilities, truth[:, None], axis=1)
    earlier = np.arange(probabilities.shape[1]) < truth[:, None]
    ahead: _Whole = ((probabilities > own) | ((probabilities == own) & earlier)).sum(axis=1)
    return ahead + 1


def _widened(estimate: Estimate, cases: int, worst: float = 0) -> Estimate:
    """Resampling cases that all agree finds no doubt, however few they are.

    Clopper and Pearson's bound then gives the share of cases that may be unlike them, and those
    may be at either extreme.
    """
    if estimate.high - estimate.low > 1e-12:
        return estimate
    value, unlike = estimate.value, 1 - 0.025 ** (1 / cases)
    return Estimate(value, value - unlike * max(value - worst, 0), value + unlike * (1 - value))


def performance(
    name: str, readings: Sequence[ReaderChoices], truth: _Whole, diagnoses: int, resamples: int
) -> Performance:
    """Intervals resample cases, each with all its readings."""
    counts = np.stack([reading.counts(truth, diagnoses) for reading in readings], axis=1)
    counts = counts[counts.any(axis=(1, 2, 3))]
    within = counts[:, :, 0, ::-1].sum(axis=1).cumsum(axis=1)  # the last column is all readings

    def mean_area(totals: _Floats) -> _Floats:
        by_reader = totals.reshape(len(totals), *counts.shape[1:])
        with np.errstate(invalid="ignore"):  # a resample may miss all of one reader's cases
            return np.asarray(np.nanmean(roc.area(by_reader[:, :, 0], by_reader[:, :, 1]), axis=1))

    false, true = np.mean([roc.curve(*totals) for totals in counts.sum(axis=0)], axis=0)
    top = (
        bootstrap(within[:, [k, -1]], lambda totals: totals[:, 0] / totals[:, 1], resamples)
        for k in range(TOP)
    )
    auc = bootstrap(counts.reshape(len(counts), -1), mean_area, resamples)
    area_of_a_miss = max(1 - TOP / max(diagnoses - 1, 1), 0) / 2  # it ties with the unchosen
    return Performance(
        name=name,
        readers=len(readings),
        readings=int(within[:, -1].sum()),
        top=tuple(_widened(share, len(counts)) for share in top),
        auc=_widened(auc, len(counts), area_of_a_miss),
        false_positive_rates=tuple(false.tolist()),
        true_positive_rates=tuple(true.tolist()),
    )


def hits_by_diagnosis(readings: Sequence[ReaderChoices], truth: _Whole, diagnoses: int) -> _Floats:
    """True diagnoses by: right in the first one, two and three, then all readings."""
    hits = np.zeros((diagnoses, TOP + 1))
    for reading in readings:
        np.add.at(hits, truth, reading.counts(truth, diagnoses)[:, 0, ::-1])
    return hits.cumsum(axis=1)


def confusion(readings: Sequence[ReaderChoices], truth: _Whole, diagnoses: int) -> _Whole:
    """True diagnoses by first choices."""
    matrix = np.zeros((diagnoses, diagnoses + 1), np.intp)
    for reading in readings:
        np.add.at(matrix, (truth[reading.cases], reading.choices[:, 0]), 1)
    return matrix[:, :-1]


def compare_areas(
    groups: dict[str, Sequence[ReaderChoices]],
    first: str,
    second: str,
    truth: _Whole,
    diagnoses: int,
) -> AreaDifference | None:
    """None if the two have fewer than two cases in common."""
    read = [np.concatenate([reading.cases for reading in groups[name]]) for name in (first, second)]
    common = np.intersect1d(read[0], read[1])
    if len(common) < 2:
        return None
    positive = np.eye(diagnoses, dtype=bool)[truth[common]]
    one, other = (_placements(groups[name], common, positive) for name in (first, second))
    gaps = one - other
    return AreaDifference(first, second, len(common), *roc.delong(gaps[positive], gaps[~positive]))


def _placements(
    readings: Sequence[ReaderChoices], common: _Whole, positive: NDArray[np.bool_]
) -> _Floats:
    """Each item's placement, averaged over the readers of its case."""
    total, readers = np.zeros(positive.shape), np.zeros((len(common), 1))
    for reading in readings:
        _, at, own = np.intersect1d(common, reading.cases, return_indices=True)
        if at.size:
            scores, true = reading.scores(positive.shape[1])[own], positive[at]
            counts = [np.bincount(scores[kind], minlength=TOP + 1) for kind in (true, ~true)]
            of_positives, of_negatives = roc.placements(*np.array(counts, float))
            total[at] += np.where(true, of_positives[scores], of_negatives[scores])
            readers[at] += 1
    return total / readers
