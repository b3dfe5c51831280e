"""The regression that adapts the shipped model: it starts from that model's log odds."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from wetread.reports.layout.bits import Mask
from wetread.reports.states import Floats
from wetread.reports.training.classifiers import Arrays

_FIRST_SCALE, _REFITS = 0.25, 4
FEW_REPORTS = 100
"""Up to so many, `shares_of_reports` is the quicker way to fit a regression."""
_MOST_STEPS = 100


def fit_adapted(
    features: sparse.csr_array, present: Mask, strength: float, offset: Floats
) -> Arrays:
    """A site differs from the rules in a few words. Refitting with each feature scaled by its
    last weight lets those few take the credit, which plain L2 would share among thousands."""
    is_few = len(present) <= FEW_REPORTS
    table: Any = features.toarray() if is_few else features
    scale = np.full(features.shape[1], _FIRST_SCALE)
    for _ in range(_REFITS):
        live, weights = np.flatnonzero(scale > 0.02), np.zeros(len(scale))
        if is_few:
            scaled = table[:, live] * scale[live]
            fitted = shares_of_reports(scaled @ scaled.T, present, strength, offset) @ scaled
        else:
            scaled = table[:, live] @ sparse.diags_array(scale[live])
            fitted = fit_offset(scaled, present, strength, offset)
        weights[live] = fitted * scale[live]
        if not weights.any():
            break
        scale = np.abs(weights) / np.abs(weights).max()
    return {"weights": weights, "bias": np.zeros(1), "strength": np.array(strength)}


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
    found = minimize(loss, start, jac=True, hessp=bend, method="Newton-CG", tol=1e-4)
    return np.asarray(found.x)


def shares_of_reports(products: Floats, present: Mask, strength: float, offset: Floats) -> Floats:
    """The same regression, by Newton's method on one number a report.

    `products` is `features @ features.T`, and the weights are `shares @ features`.
    """
    shares = np.zeros(len(present))
    penalty, sign = strength * np.eye(len(present)), np.where(present, -1, 1)

    def loss(shares: Floats) -> float:
        added = products @ shares
        return float(np.logaddexp(0, sign * (offset + added)).sum() + strength * shares @ added / 2)

    lowest = loss(shares)
    for _ in range(_MOST_STEPS):
        chance = expit(offset + products @ shares)
        curvature = (chance * (1 - chance))[:, None] * products + penalty
        step = np.linalg.solve(curvature, present - chance - strength * shares)
        while (reached := loss(shares + step)) > lowest + 1e-9:
            step /= 2
        shares, gain, lowest = shares + step, lowest - reached, reached
        if gain < 1e-7:
            break
    return shares
