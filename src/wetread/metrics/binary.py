"""Scores of yes-or-no predictions. One that is undefined, for want of a class, is NaN.

SciPy's statistics and scikit-learn are imported late, so that a worker can start meanwhile.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wetread.core.auroc import auroc

_Floats = NDArray[np.float64]
_Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Scores:
    positives: int
    negatives: int
    missed: int
    false_alarms: int
    accuracy: float
    sensitivity: float
    specificity: float
    auroc: float
    auprc: float
    f1: float
    """The harmonic mean of precision and sensitivity."""
    fisher_p: float
    brier: float


@dataclass(frozen=True)
class Predictions:
    truth: _Mask
    said: _Mask
    probability: _Floats

    def where(self, keep: _Mask) -> "Predictions":
        return Predictions(self.truth[keep], self.said[keep], self.probability[keep])

    @property
    def has_both(self) -> bool:
        return bool(self.truth.any() and not self.truth.all())

    def _counts(self) -> tuple[int, int, int, int]:
        """Found, missed, falsely raised, and rightly left alone."""
        found, missed = (int(np.sum(self.truth & said)) for said in (self.said, ~self.said))
        false, quiet = (int(np.sum(~self.truth & said)) for said in (self.said, ~self.said))
        return found, missed, false, quiet

    def _rates(self) -> dict[str, float]:
        found, missed, false, quiet = self._counts()
        return {
            "accuracy": _share(found + quiet, missed + false),
            "sensitivity": _share(found, missed),
            "specificity": _share(quiet, false),
            "auroc": auroc(self.truth, self.probability) if self.has_both else np.nan,
            "auprc": self._average_precision() if self.has_both else np.nan,
        }

    def _average_precision(self) -> float:
        """The mean, over the true cases, of the precision among all that score as high."""
        true = np.sort(self.probability[self.truth])
        true_as_high = len(true) - np.searchsorted(true, true)
        all_as_high = len(self.truth) - np.searchsorted(np.sort(self.probability), true)
        return float(np.mean(true_as_high / all_as_high))

    def scores(self) -> Scores:
        from scipy.stats import fisher_exact

        found, missed, false, quiet = self._counts()
        return Scores(
            positives=found + missed,
            negatives=quiet + false,
            missed=missed,
            false_alarms=false,
            f1=_share(2 * found, missed + false),
            fisher_p=float(fisher_exact([[quiet, false], [missed, found]]).pvalue),
            brier=mean((self.probability - self.truth) ** 2),
            **self._rates(),
        )

    def scores_across(self, folds: NDArray[np.integer]) -> Scores:
        """As in Iorga et al., rates and areas are means over the folds. The rest is pooled."""
        each = [self.where(folds == fold)._rates() for fold in np.unique(folds)]
        means = {name: mean([rates[name] for rates in each]) for name in each[0]}
        return replace(self.scores(), **means)  # type: ignore[arg-type]

    def roc(self) -> tuple[_Floats, _Floats]:
        from sklearn.metrics import roc_curve

        false, true, _ = roc_curve(self.truth, self.probability)
        return false, true

    def precision_recall(self) -> tuple[_Floats, _Floats]:
        """Recall, then precision."""
        from sklearn.metrics import precision_recall_curve

        precision, recall, _ = precision_recall_curve(self.truth, self.probability)
        return recall, precision

    def error_without_uncertain(self, margin: _Floats) -> tuple[_Floats, _Floats]:
        """The share removed, nearest the decision boundary first, and the error of the rest."""
        wrong = (self.truth != self.said)[np.argsort(-margin, kind="stable")]
        kept = np.arange(1, len(wrong) + 1)
        return (1 - kept / len(wrong))[::-1], (np.cumsum(wrong) / kept)[::-1]


def mean(values: list[float] | _Floats) -> float:
    """Of those that are defined."""
    defined = np.asarray(values, np.float64)[np.isfinite(values)]
    return float(defined.mean()) if len(defined) else np.nan


def micro_f1(scores: list[Scores]) -> float:
    found = sum(each.positives - each.missed for each in scores)
    return _share(2 * found, sum(each.missed + each.false_alarms for each in scores))


def _share(right: int, wrong: int) -> float:
    return right / (right + wrong) if right + wrong else np.nan
