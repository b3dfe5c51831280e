"""The four classifiers of Iorga et al., and the regression that adapts the shipped model.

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

from wetread.reports.layout.bits import Mask
from wetread.reports.states import Floats

Arrays = Mapping[str, NDArray[Any]]
_SEED = 0
_FIRST_SCALE, _REFITS = 0.25, 4


def fit_logistic(counts: sparse.csr_array, present: Mask, strength: float) -> Arrays:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=1 / strength, solver="liblinear", random_state=_SEED)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(counts, present)
    return {"weights": model.coef_[0], "bias": model.intercept_, "strength": np.array(strength)}


def fit_offset(
    features: sparse.csr_array, present: Mask, strength: float, offset: Floats
) -> Floats:
    """L2 logistic regression that starts from given log odds, which scikit-learn cannot do."""
    from scipy.optimize import minimize

    transposed, curvature = features.T, np.zeros(len(present))

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = offset + features @ weights
        chance = expit(scores)
        curvature[:] = chance * (1 - chance)
        fit = np.logaddexp(0, scores).sum() - scores[present].sum()
        slope = transposed @ (chance - present) + strength * weights
        return fit + strength * (weights @ weights) / 2, slope

    def bend(_: Floats, step: Floats) -> Floats:
        return np.asarray(transposed @ (curvature * (features @ step)) + strength * step)

    start = np.zeros(features.shape[1])
    found = minimize(loss, start, jac=True, hessp=bend, method="Newton-CG", tol=1e-5)
    return np.asarray(found.x)


def fit_adapted(
    features: sparse.csr_array, present: Mask, strength: float, offset: Floats
) -> Arrays:
    """A site differs from the rules in a few words. Refitting with each feature scaled by its
    last weight lets those few take the credit, which plain L2 would share among thousands."""
    scale = np.full(features.shape[1], _FIRST_SCALE)
    for _ in range(_REFITS):
        live, weights = np.flatnonzero(scale > 0.02), np.zeros(len(scale))
        scaled = features[:, live] @ sparse.diags_array(scale[live])
        weights[live] = fit_offset(scaled, present, strength, offset) * scale[live]
        if not weights.any():
            break
        scale = np.abs(weights) / np.abs(weights).max()
    return {"weights": weights, "bias": np.zeros(1), "strength": np.array(strength)}


def fit_svm(counts: sparse.csr_array, present: Mask) -> Arrays:
    from sklearn.svm import SVC

    # scikit-learn's default width. One sparse product is far quicker than its own kernel.
    variance = counts.power(2).mean() - counts.mean() ** 2
    gamma = np.array(1 / (counts.shape[1] * variance) if variance else 1.0)
    model = SVC(C=1, kernel="precomputed").fit(_radial(counts, counts, gamma), present)
    support = counts[model.support_]
    return {
        "data": support.data,
        "indices": support.indices,
        "indptr": support.indptr,
        "dual": model.dual_coef_[0],
        "bias": model.intercept_,
        "gamma": gamma,
    }


def fit_forest(counts: sparse.csr_array, present: Mask) -> tuple[Arrays, Floats]:
    """Also each report's score from the trees that did not draw it."""
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(100, criterion="gini", oob_score=True, random_state=_SEED)
    model.fit(counts, present)
    trees = [estimator.tree_ for estimator in model.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.concatenate([np.stack([t.children_left, t.children_right], 1) for t in trees])
    children += np.repeat(roots, sizes)[:, None]
    feature = np.concatenate([tree.feature for tree in trees])
    children[feature < 0] = np.flatnonzero(feature < 0)[:, None]  # a leaf leads to itself
    return {
        "roots": roots,
        "children": children,
        "feature": np.maximum(feature, 0),
        "split": np.concatenate([tree.threshold for tree in trees]),
        "share": np.concatenate([tree.value[:, 0, 1] for tree in trees]),
        "depth": np.array(max(tree.max_depth for tree in trees)),
    }, model.oob_decision_function_[:, 1]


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


def _radial(some: sparse.csr_array, others: sparse.csr_array, gamma: Floats) -> Floats:
    squares = some.power(2).sum(axis=1)[:, None] + others.power(2).sum(axis=1)
    return np.asarray(np.exp(-gamma * (squares - 2 * (some @ others.T).toarray())))


def _linear(model: Arrays, counts: sparse.csr_array) -> Floats:
    return np.asarray(counts @ model["weights"] + model["bias"])


def _svm(model: Arrays, counts: sparse.csr_array) -> Floats:
    shape = len(model["dual"]), counts.shape[1]
    support = sparse.csr_array((model["data"], model["indices"], model["indptr"]), shape)
    support.check_format()
    return np.asarray(_radial(counts, support, model["gamma"]) @ model["dual"] + model["bias"])


def _forest(model: Arrays, counts: sparse.csr_array) -> Floats:
    used, feature = np.unique(model["feature"], return_inverse=True)
    values, rows = counts[:, used].toarray(), np.arange(counts.shape[0])[:, None]
    node = np.tile(model["roots"], (len(values), 1))
    for _ in range(int(model["depth"])):
        right = values[rows, feature[node]] > model["split"][node]
        node = model["children"][node, right.astype(np.intp)]
    return np.asarray(model["share"][node].mean(axis=1))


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
