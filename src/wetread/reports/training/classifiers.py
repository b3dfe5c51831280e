"""The four classifiers of Iorga et al.

scikit-learn fits them. Each is then kept as plain arrays and scored from those, so that a model
file holds no code. A score rises with the odds of present.
"""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from wetread.reports.layout.bits import Index, Mask
from wetread.reports.states import Floats

Arrays = Mapping[str, NDArray[Any]]
_SEED = 0
_TREES = 100
MANY_REPORTS = 1000
_ROWS_AT_ONCE = 500
_DENSE_NGRAMS = 500


def fit_logistic(counts: sparse.csr_array, present: Mask, strength: float) -> Arrays:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    # With far more n-grams than reports, the dual problem is solved several times sooner.
    model = LogisticRegression(
        C=1 / strength, solver="liblinear", dual=True, tol=0.1, max_iter=1000, random_state=_SEED
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(counts, present)
    return {"weights": model.coef_[0], "bias": model.intercept_, "strength": np.array(strength)}


class RadialSvm:
    """Its kernel takes longer than a fit, so it is made once for all findings and folds."""

    def __init__(self, counts: sparse.csr_array) -> None:
        variance = counts.power(2).mean() - counts.mean() ** 2  # scikit-learn's default width
        self._counts = counts
        self._gamma = np.array(1 / (counts.shape[1] * variance) if variance else 1.0)
        self._kernel = _radial(counts, counts, self._gamma)

    def _fitted(self, rows: Index, present: Mask) -> Any:
        from sklearn.svm import SVC

        is_whole = len(rows) == len(self._kernel)  # copying it takes longer than the fit
        kernel = self._kernel if is_whole else self._kernel[np.ix_(rows, rows)]
        return SVC(C=1, kernel="precomputed").fit(kernel, present)

    def fit(self, rows: Index, present: Mask) -> Arrays:
        model = self._fitted(rows, present)
        support = self._counts[rows[model.support_]]
        return {
            "data": support.data,
            "indices": support.indices,
            "indptr": support.indptr,
            "dual": model.dual_coef_[0],
            "bias": model.intercept_,
            "gamma": self._gamma,
        }

    def scores(self, rows: Index, present: Mask, others: Index) -> Floats:
        """Of the other reports, from a fit to these rows."""
        model = self._fitted(rows, present)
        kernel = self._kernel[np.ix_(others, rows[model.support_])]
        return np.asarray(kernel @ model.dual_coef_[0] + model.intercept_)


def fit_forest(counts: sparse.csr_array, present: Mask) -> tuple[Arrays, Floats]:
    """Also each report's score from the trees that did not draw it.

    scikit-learn's own forest spends most of a small fit on checks, so its trees are grown here.
    A regression tree on 0 and 1 splits as Gini's impurity does.
    """
    from sklearn.tree import DecisionTreeRegressor

    # N-grams that under one report in a thousand holds take most of the time, and teach nothing.
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    columns = np.flatnonzero(texts >= min(len(present) / MANY_REPORTS, texts.max()))
    features, truth = counts[:, columns].astype(np.float32), present.astype(np.float64)
    dice = np.random.RandomState(_SEED)
    draws = dice.multinomial(len(truth), np.full(len(truth), 1 / len(truth)), _TREES)
    grower = DecisionTreeRegressor(max_features="sqrt", random_state=dice)
    by_column = features.tocsc()
    trees = [grower.fit(by_column, truth, drawn, check_input=False).tree_ for drawn in draws]
    shares = np.array([tree.predict(features).ravel() for tree in trees])
    return _as_arrays(trees, columns), np.ma.array(shares, mask=draws > 0).mean(axis=0).filled(0)


def _as_arrays(trees: list[Any], columns: Index) -> Arrays:
    """The nodes of all the trees, one after another."""
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.concatenate([np.stack([t.children_left, t.children_right], 1) for t in trees])
    children += np.repeat(roots, sizes)[:, None]
    feature = np.concatenate([tree.feature for tree in trees])
    children[feature < 0] = np.flatnonzero(feature < 0)[:, None]  # a leaf leads to itself
    return {
        "roots": roots,
        "children": children,
        "feature": columns[np.maximum(feature, 0)],
        "split": np.concatenate([tree.threshold for tree in trees]),
        "share": np.concatenate([tree.value[:, 0, 0] for tree in trees]),
        "depth": np.array(max(tree.max_depth for tree in trees)),
    }


def fit_mlp(counts: sparse.csr_array, present: Mask) -> Arrays:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(
        (32, 32, 32),
        learning_rate_init=1e-4,
        alpha=1e-5,
        batch_size=min(100, len(present)),
        random_state=_SEED,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(counts.astype(np.float32), present)
    layers = {f"layer{at}": weights for at, weights in enumerate(model.coefs_)}
    return layers | {f"bias{at}": bias for at, bias in enumerate(model.intercepts_)}


def _products(some: sparse.csr_array, others: sparse.csr_array) -> Floats:
    """Of each pair of reports. The commonest n-grams are most of the work, and go as dense."""
    by_frequency = np.argsort(-np.bincount(others.indices, minlength=others.shape[1]))
    common, rare = by_frequency[:_DENSE_NGRAMS], by_frequency[_DENSE_NGRAMS:]
    across_common, across_rare = others[:, common].toarray().T, others[:, rare].T.tocsr()
    products = np.empty((some.shape[0], others.shape[0]))
    for start in range(0, len(products), _ROWS_AT_ONCE):  # a whole sparse product is larger still
        part, rows = some[start : start + _ROWS_AT_ONCE], products[start : start + _ROWS_AT_ONCE]
        rows[:] = part[:, common].toarray() @ across_common
        rows += (part[:, rare] @ across_rare).toarray()
    return products


def _radial(some: sparse.csr_array, others: sparse.csr_array, gamma: Floats) -> Floats:
    """Made in place, and far sooner than scikit-learn's kernel."""
    kernel = _products(some, others)
    kernel *= 2
    kernel -= some.power(2).sum(axis=1)[:, None]
    kernel -= others.power(2).sum(axis=1)
    kernel *= gamma
    return np.asarray(np.exp(kernel, out=kernel))


def _linear(model: Arrays, counts: sparse.csr_array) -> Floats:
    return np.asarray(counts @ model["weights"] + model["bias"])


def _svm(model: Arrays, counts: sparse.csr_array) -> Floats:
    shape = len(model["dual"]), counts.shape[1]
    support = sparse.csr_array((model["data"], model["indices"], model["indptr"]), shape)
    support.check_format()
    return np.asarray(_radial(counts, support, model["gamma"]) @ model["dual"] + model["bias"])


def _forest(model: Arrays, counts: sparse.csr_array) -> Floats:
    used, feature = np.unique(model["feature"], return_inverse=True)
    values, trees = counts[:, used].astype(np.float32).toarray(), len(model["roots"])
    children, split = model["children"], model["split"]
    # One walk for each report and tree. Most reach a leaf long before the deepest does.
    node = np.tile(model["roots"], len(values))
    walking = np.arange(len(node))
    for _ in range(int(model["depth"])):
        at = node[walking]
        right = values[walking // trees, feature[at]] > split[at]
        node[walking] = children[at, right.astype(np.intp)]
        walking = walking[node[walking] != at]
    return np.asarray(model["share"][node].reshape(-1, trees).mean(axis=1))


def _mlp(model: Arrays, counts: sparse.csr_array) -> Floats:
    values = counts @ model["layer0"] + model["bias0"]
    for at in range(1, 4):
        values = np.maximum(values, 0) @ model[f"layer{at}"] + model[f"bias{at}"]
    return np.asarray(values[:, 0])


def _ensemble(model: Arrays, counts: sparse.csr_array) -> Floats:
    return np.asarray((expit(_linear(model, counts)) + _forest(model, counts)) / 2)


SCORERS: Mapping[str, Callable[[Arrays, sparse.csr_array], Floats]] = {
    "adapted": _linear,
    "logistic": _linear,
    "svm": _svm,
    "forest": _forest,
    "mlp": _mlp,
    "ensemble": _ensemble,
}
