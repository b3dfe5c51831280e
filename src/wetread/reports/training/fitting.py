"""Fitting a model to labelled reports. Every choice is made by folds of the training reports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve, roc_auc_score

from wetread.core.errors import InputError
from wetread.reports.layout.bits import Index, Mask
from wetread.reports.states import PRESENT, UNLABELLED, Floats
from wetread.reports.training import classifiers
from wetread.reports.training.classifiers import SCORERS, Arrays
from wetread.reports.training.local import Encoded, LocalModel, Terms

METHODS = tuple(SCORERS)
SVM_REPORTS = 10_000
_INNER_FOLDS = 3
_FURTHEST_POWER = 4
# An n-gram of one report teaches the adapted model nothing, and triples the perceptron's time.
_FEWEST_TEXTS = {"adapted": 2, "mlp": 2}
_Fit = Callable[[Index], Arrays]


@dataclass(frozen=True)
class Examples:
    encoded: Encoded
    states: Index
    """By text and finding; UNLABELLED where the cell is empty."""
    groups: Index

    def take(self, rows: Index) -> "Examples":
        return Examples(self.encoded.take(rows), self.states[rows], self.groups[rows])


def groups_of(*keys: Sequence[str]) -> Index:
    """Reports are in one group if they share any key that is not empty, directly or via others."""
    links = []
    for names in keys:
        first: dict[str, int] = {}
        links += [(at, first.setdefault(name, at) if name else at) for at, name in enumerate(names)]
    graph = sparse.coo_array((np.ones(len(links)), tuple(np.array(links).T)), (len(keys[0]),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def folds_of(present: Mask, groups: Index, count: int) -> Index:
    """Whole groups are dealt out in order of their rarest finding, which spreads each evenly."""
    names, group = np.unique(groups, return_inverse=True)
    rarity = np.where(present, present.sum(axis=0), len(present) + 1).min(axis=1)
    rarest = np.full(len(names), len(present) + 1)
    np.minimum.at(rarest, group, rarity)
    order = np.lexsort((np.random.default_rng(0).permutation(len(names)), rarest))
    return np.asarray(np.argsort(order)[group] % count)


def splits(folds: Index) -> Iterator[tuple[Index, Index]]:
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def train(
    method: str, examples: Examples, terms: Terms, done: Callable[[], None] = lambda: None
) -> LocalModel:
    """`done` is called once for each finding."""
    if method == "svm" and len(examples.groups) > SVM_REPORTS:
        raise InputError(f"The SVM takes {SVM_REPORTS:,} reports at most. Choose another --method.")
    encoded = examples.encoded
    keys = encoded.counts(method).keys_in(_FEWEST_TEXTS.get(method, 1))
    keys = keys if len(keys) else encoded.counts(method).keys
    counts, fitted = encoded.counts(method).over(keys), {}
    for key, states in zip(encoded.findings, examples.states.T, strict=True):
        if len(rows := np.flatnonzero(states != UNLABELLED)):
            features, offset = encoded.inputs(method, counts, key)
            present = states[rows] == PRESENT
            folds = folds_of(present[:, None], examples.groups[rows], _INNER_FOLDS)
            problem = _Problem(features[rows], offset[rows], present, folds)
            if method == "adapted":
                fitted[key] = problem.adapted()
            elif _has_both(present):
                fitted[key] = problem.as_in_paper(method)
        done()
    return LocalModel(method, keys, fitted, terms)


def _has_both(present: Mask) -> bool:
    return bool(present.any() and not present.all())


def _best_strength(merit: Callable[[float], float], weakest: int = -_FURTHEST_POWER) -> float:
    """From 1, by factors of ten, for as long as that helps."""
    at = cache(lambda power: merit(10.0**power))
    power = 0
    for step in (1, -1):
        while weakest <= power + step <= _FURTHEST_POWER and at(power + step) > at(power) + 1e-4:
            power += step
    return 10.0**power


@dataclass(frozen=True)
class _Problem:
    """One finding's training set."""

    features: sparse.csr_array
    offset: Floats
    present: Mask
    folds: Index

    def _held_out(self, method: str, fit: _Fit) -> Floats:
        """Each report's score from a fit without its fold; NaN where none could be made."""
        scores = np.full(len(self.present), np.nan)
        for rest, held in splits(self.folds):
            if _has_both(self.present[rest]) or (method == "adapted" and len(rest)):
                scores[held] = self.offset[held] + SCORERS[method](fit(rest), self.features[held])
        return scores

    def adapted(self) -> Arrays:
        def fit(strength: float, rows: Index) -> Arrays:
            data = self.features[rows], self.present[rows]
            return classifiers.fit_adapted(*data, strength, self.offset[rows])

        def likelihood(strength: float) -> float:
            scores = np.nan_to_num(self._held_out("adapted", partial(fit, strength)))
            return -float(np.logaddexp(0, np.where(self.present, -scores, scores)).mean())

        # Weaker still, and a few labels that happen to be separable give false certainty.
        model = fit(_best_strength(likelihood, weakest=-1), np.arange(len(self.present)))
        return {**model, "calibration": np.array([1.0, 0.0]), "threshold": np.array(0.5)}

    def as_in_paper(self, method: str) -> Arrays:
        model, scores = self._with_held_out_scores(method)
        return {**model, **_calibrated(scores, self.present)}

    def _with_held_out_scores(self, method: str) -> tuple[Arrays, Floats]:
        if method == "forest":
            return classifiers.fit_forest(self.features, self.present)
        if method == "ensemble":
            (linear, odds), (forest, share) = map(
                self._with_held_out_scores, ("logistic", "forest")
            )
            return {**linear, **forest}, (expit(odds) + share) / 2

        def fit(strength: float, rows: Index) -> Arrays:
            data = self.features[rows], self.present[rows]
            if method == "logistic":
                return classifiers.fit_logistic(*data, strength)
            return classifiers.fit_svm(*data) if method == "svm" else classifiers.fit_mlp(*data)

        held_out = cache(lambda strength: self._held_out(method, partial(fit, strength)))

        def auroc(strength: float) -> float:
            pairs = [
                (self.present[held], held_out(strength)[held]) for _, held in splits(self.folds)
            ]
            usable = [pair for pair in pairs if _has_both(pair[0]) and np.isfinite(pair[1]).all()]
            return float(sum(roc_auc_score(*pair) for pair in usable))

        strength = _best_strength(auroc) if method == "logistic" else 1.0
        model, scores = fit(strength, np.arange(len(self.present))), held_out(strength)
        too_few = np.isnan(scores).any()  # of one class, to hold any out
        return model, SCORERS[method](model, self.features) if too_few else scores


def _calibrated(scores: Floats, present: Mask) -> Arrays:
    """Platt's scaling, and the probability at which the standard F1 is best."""
    center, spread = scores.mean(), scores.std() or 1.0
    scaling = LogisticRegression(C=10).fit(((scores - center) / spread)[:, None], present)
    slope = max(scaling.coef_[0, 0], 0.01) / spread  # noise must not turn the ranking over
    intercept = scaling.intercept_[0] - slope * center
    precision, recall, cuts = precision_recall_curve(present, expit(slope * scores + intercept))
    best = np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1])
    threshold = cuts[max(best - 1, 0) : best + 1].mean()
    return {"calibration": np.array([slope, intercept]), "threshold": threshold}
