"""The figures and tables of Iorga et al., for the user's own reports."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from wetread.pages.charts import (
    Axis,
    Bar,
    Line,
    Plot,
    Side,
    bar_chart,
    heat_map,
    line_chart,
    shares,
)
from wetread.pages.render import render

_Floats = NDArray[np.float64]
_Curve = tuple[_Floats, _Floats]
_TITLES = {
    "shipped": "Shipped model",
    "model": "Your model",
    "adapted": "Shipped model, adapted",
    "logistic": "Logistic regression",
    "svm": "Support vector machine",
    "forest": "Random forest",
    "mlp": "Multilayer perceptron",
    "ensemble": "Regression and forest",
}
_MEASURES = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "f1": "F1",
}


class Curves(NamedTuple):
    roc: _Curve
    precision_recall: _Curve
    error: _Curve


class ScoredMethod(NamedTuple):
    name: str
    cross_validated: bool
    scores: Mapping[str, Mapping[str, float]]
    """By finding and measure."""
    summary: Mapping[str, float]
    curves: Mapping[str, Curves]


class Words(NamedTuple):
    findings: list[str]
    words: list[str]
    weights: _Floats


def evaluation_page(
    methods: Sequence[ScoredMethod],
    learning: Mapping[str, Mapping[int, float]],
    words: Words | None,
    reports: int,
    groups: int,
    statuses: Mapping[str, int],
) -> str:
    shipped = methods[0]
    return render(
        "label_evaluation.html",
        methods=list(zip(methods, map(_margins, methods), map(_curves, methods), strict=True)),
        titles=_TITLES,
        measures=_MEASURES,
        frequencies=_frequencies(shipped),
        learning=learning and _learning(learning, shipped.summary["f1"]),
        words=words and _heat_map(words),
        reports=reports,
        groups=groups,
        unused=sum(statuses.values()) - reports,
    )


def _margins(method: ScoredMethod) -> dict[str, float]:
    """Half the 95% interval of each mean over findings."""
    margins = {}
    for measure in _MEASURES:
        values = np.array([row[measure] for row in method.scores.values() if row["positives"]])
        if len(values := values[np.isfinite(values)]) > 1:
            error = values.std(ddof=1) / np.sqrt(len(values))
            margins[measure] = float(stdtrit(len(values) - 1, 0.975) * error)  # Student's t
    return margins


def _frequencies(method: ScoredMethod) -> str:
    bars = [
        Bar(key.replace("_", " "), row["positives"] / (row["positives"] + row["negatives"]))
        for key, row in method.scores.items()
    ]
    bars.sort(key=lambda bar: -bar.share)
    largest = max((bar.share for bar in bars), default=1)
    return bar_chart(bars, shares("Reports in which it is present", largest))


def _curves(method: ScoredMethod) -> str:
    if not method.curves:
        return ""
    rocs, steps, errors, worst = [], [], [], 0.0
    for key, (roc, (recall, precision), (removed, wrong)) in method.curves.items():
        label, shown = key.replace("_", " "), removed <= 0.9
        rocs.append(Line(label, *roc))
        steps.append(Line(label, recall.repeat(2)[1:], precision.repeat(2)[:-1]))
        errors.append(Line(label, removed[shown], wrong[shown]))
        worst = max(worst, wrong[shown].max())
    least_certain = "Error without the least certain"
    return line_chart(
        Plot(shares("1 - specificity"), shares("Sensitivity"), rocs, "ROC"),
        Plot(shares("Recall"), shares("Precision"), steps, "Precision and recall"),
        Plot(shares("Reports removed"), shares("Error", worst), errors, least_certain),
    )


def _learning(learning: Mapping[str, Mapping[int, float]], shipped: float) -> str:
    """The sizes lie on a logarithmic axis."""
    sizes = sorted({size for points in learning.values() for size in points})
    places = np.log(sizes).tolist()
    ends = {places[0] - 0.2: "", places[-1] + 0.2: ""}
    across = Axis(
        "Labelled training reports", dict(zip(places, map(str, sizes), strict=True)) | ends
    )
    lines = [
        Line(_TITLES[name], np.log(list(points)), list(points.values()), [""] * len(points))
        for name, points in learning.items()
    ]
    lines.append(Line("Shipped model, no training", list(ends), [shipped] * 2))
    return line_chart(Plot(across, shares("Macro-F1"), lines))


def _heat_map(words: Words) -> str:
    return heat_map(
        words.weights / (np.abs(words.weights).max() or 1),
        np.char.mod("%.1f", words.weights),
        Side("", [key.replace("_", " ") for key in words.findings]),
        Side("Normalised coefficient of each word", words.words),
    )
