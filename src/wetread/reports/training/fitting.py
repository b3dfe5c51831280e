"""Fitting a model to labelled reports. Every choice is made by folds of the training reports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from wetread.core.auroc import auroc
from wetread.core.errors import InputError
from wetread.reports.layout.bits import Index, Mask
from wetread.reports.states import PRESENT, UNLABELLED, Floats
from wetread.reports.training import classifiers
from wetread.reports.training.adapting import FEW_REPORTS, fit_adapted, shares_of_reports
from wetread.reports.training.classifiers import MANY_REPORTS, SCORERS, Arrays, RadialSvm
from wetread.reports.training.local import Encoded, LocalModel, Terms

METHODS = tuple(SCORERS)
ENSEMBLE_AND_PARTS = ("logistic", "forest", "ensemble")
SVM_REPORTS = 10_000
_INNER_FOLDS = 3
_FURTHEST_POWER, _LEAST_GAIN = 4, 1e-4
# An n-gram of one report teaches the adapted model nothing, and triples the perceptron's time.
_FEWEST_TEXTS = {"adapted": 2, "mlp": 2}
_Scored = tuple[Arrays, Floats]
"""A classifier, and the scores of its training reports from fits that did not see them."""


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
    return train_together([method], examples, terms, done)[method]


def train_together(
    methods: Sequence[str],
    examples: Examples,
    terms: Terms,
    done: Callable[[], None] = lambda: None,
) -> dict[str, LocalModel]:
    """One method, or several of `ENSEMBLE_AND_PARTS`, whose fits are then made only once."""
    if "svm" in methods and len(examples.groups) > SVM_REPORTS:
        raise InputError(f"The SVM takes {SVM_REPORTS:,} reports at most. Choose another --method.")
    encoded, first = examples.encoded, methods[0]
    keys = encoded.counts(first).keys_in(_FEWEST_TEXTS.get(first, 1))
    keys = keys if len(keys) else encoded.counts(first).keys
    counts = encoded.counts(first).over(keys)
    svm = RadialSvm(counts) if first == "svm" else None
    fitted: dict[str, dict[str, Arrays]] = {method: {} for method in methods}
    for key, states in zip(encoded.findings, examples.states.T, strict=True):
        if len(rows := np.flatnonzero(states != UNLABELLED)):
            features, offset = encoded.inputs(first, counts, key)
            present = states[rows] == PRESENT
            folds = folds_of(present[:, None], examples.groups[rows], _INNER_FOLDS)
            problem = _Problem(features[rows], offset[rows], present, folds)
            if first == "adapted":
                fitted[first][key] = problem.adapted()
            elif _has_both(present):
                for method in methods:
                    model, scores = problem.svm(svm, rows) if svm else getattr(problem, method)
                    fitted[method][key] = {**model, **_calibrated(scores, present)}
        done()
    return {method: LocalModel(method, keys, fitted[method], terms) for method in methods}


def _has_both(present: Mask) -> bool:
    return bool(present.any() and not present.all())


def _best_strength(
    merit: Callable[[float], float], weakest: int = -_FURTHEST_POWER, gain: float = _LEAST_GAIN
) -> float:
    """From 1, by factors of ten, for as long as each step brings that `gain`."""
    at = cache(lambda power: merit(10.0**power))
    power = 0
    for step in (1, -1):
        while weakest <= power + step <= _FURTHEST_POWER and at(power + step) > at(power) + gain:
            power += step
    return 10.0**power


@dataclass(frozen=True)
class _Problem:
    """One finding's training set, whole or in part."""

    features: sparse.csr_array
    offset: Floats
    present: Mask
    folds: Index

    def _take(self, rows: Index) -> "_Problem":
        return _Problem(
            self.features[rows], self.offset[rows], self.present[rows], self.folds[rows]
        )

    @cached_property
    def _splits(self) -> list[tuple["_Problem", "_Problem", Index]]:
        """For each fold: the rest, the fold, and its rows."""
        return [(self._take(rest), self._take(held), held) for rest, held in splits(self.folds)]

    def _held_out(self, method: str, fit: Callable[["_Problem"], Arrays]) -> Floats:
        """Each report's score from a fit without its fold; NaN where none could be made."""
        scores = np.full(len(self.present), np.nan)
        for rest, held, rows in self._splits:
            if _has_both(rest.present):
                scores[rows] = held.offset + SCORERS[method](fit(rest), held.features)
        return scores

    def _scored(self, method: str, model: Arrays, held_out: Floats) -> _Scored:
        too_few = np.isnan(held_out).any()  # of one class, to hold any out
        return model, SCORERS[method](model, self.features) if too_few else held_out

    def adapted(self) -> Arrays:
        def fit(strength: float, part: _Problem) -> Arrays:
            return fit_adapted(part.features, part.present, strength, part.offset)

        # One fold of many reports is enough to choose by.
        pairs = [(rest, held) for rest, held, _ in self._splits if len(rest.present)]
        pairs = pairs[:1] if len(self.present) > _INNER_FOLDS * MANY_REPORTS else pairs

        def likelihood(strength: float) -> float:
            loss, reports = 0.0, 0
            for rest, held in pairs:
                scores = held.offset + SCORERS["adapted"](fit(strength, rest), held.features)
                loss += np.logaddexp(0, np.where(held.present, -scores, scores)).sum()
                reports += len(scores)
            return -loss / max(reports, 1)

        # Weaker still, and a few labels that happen to be separable give false certainty.
        model = fit(_best_strength(likelihood, weakest=-1), self)
        return {**model, "calibration": np.array([1.0, 0.0]), "threshold": np.array(0.5)}

    @cached_property
    def _products(self) -> Floats:
        """Of each pair of reports' features. The 1 is the bias, which liblinear also treats so."""
        return np.asarray((self.features @ self.features.T).toarray() + 1)

    def regression(self, strength: float) -> Arrays:
        """On a few reports, scikit-learn's checks take longer than the fit, so it is made here."""
        if len(self.present) > FEW_REPORTS:
            return classifiers.fit_logistic(self.features, self.present, strength)
        shares = shares_of_reports(self._products, self.present, strength, self.offset)
        weights, bias = shares @ self.features, shares.sum(keepdims=True)
        return {"weights": weights, "bias": bias, "strength": np.array(strength)}

    @cached_property
    def logistic(self) -> _Scored:
        def fit(strength: float, part: _Problem) -> Arrays:
            return part.regression(strength)

        held_out = cache(lambda strength: self._held_out("logistic", partial(fit, strength)))

        def merit(strength: float) -> float:
            pairs = [(held.present, held_out(strength)[rows]) for _, held, rows in self._splits]
            return sum(auroc(*p) for p in pairs if _has_both(p[0]) and np.isfinite(p[1]).all())

        # On many reports, the weakest fits are slow, and a thousandth of AUROC is not worth them.
        is_many = len(self.present) > MANY_REPORTS
        strength = _best_strength(merit, gain=_INNER_FOLDS / 1000 if is_many else _LEAST_GAIN)
        return self._scored("logistic", fit(strength, self), held_out(strength))

    @cached_property
    def forest(self) -> _Scored:
        return classifiers.fit_forest(self.features, self.present)

    @property
    def ensemble(self) -> _Scored:
        (linear, odds), (forest, share) = self.logistic, self.forest
        return {**linear, **forest}, (expit(odds) + share) / 2

    @property
    def mlp(self) -> _Scored:
        def fit(part: _Problem) -> Arrays:
            return classifiers.fit_mlp(part.features, part.present)

        return self._scored("mlp", fit(self), self._held_out("mlp", fit))

    def svm(self, svm: RadialSvm, rows: Index) -> _Scored:
        """`rows` are this problem's, among the reports of the kernel."""
        scores = np.full(len(rows), np.nan)
        for rest, held in splits(self.folds):
            if _has_both(self.present[rest]):
                scores[held] = svm.scores(rows[rest], self.present[rest], rows[held])
        return self._scored("svm", svm.fit(rows, self.present), scores)


def _platt(scores: Floats, present: Mask) -> Floats:
    """Slope and intercept of scikit-learn's `LogisticRegression(C=10)`, in a tenth of its time."""
    design, penalty = np.column_stack([scores, np.ones(len(scores))]), np.diag([0.1, 1e-9])
    fit: Floats = np.zeros(2)
    for _ in range(100):  # Newton's method, with steps that cannot overshoot far
        chance = expit(design @ fit)
        curvature = design.T * (chance * (1 - chance)) @ design + penalty
        step = np.linalg.solve(curvature, design.T @ (present - chance) - penalty @ fit)
        fit += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-6:
            break
    return fit


def _calibrated(scores: Floats, present: Mask) -> Arrays:
    """Platt's scaling, and the probability at which the standard F1 is best."""
    from sklearn.metrics import precision_recall_curve

    center, spread = scores.mean(), scores.std() or 1.0
    slope, intercept = _platt((scores - center) / spread, present)
    slope = max(slope, 0.01) / spread  # noise must not turn the ranking over
    intercept -= slope * center
    precision, recall, cuts = precision_recall_curve(present, expit(slope * scores + intercept))
    best = np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1])
    threshold = cuts[max(best - 1, 0) : best + 1].mean()
    return {"calibration": np.array([slope, intercept]), "threshold": threshold}
