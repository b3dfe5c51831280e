"""The figures and tables of Iorga et al., for the user's own reports."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import NullLocator, PercentFormatter
from numpy.typing import NDArray
from scipy import stats

from wetread.pages.charts import ACCENT, DANGER, MUTED, PANEL, SERIES, dark_figure, inline_image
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
        methods=list(zip(methods, map(_margins, methods), _curves(methods), strict=True)),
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
            margins[measure] = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return margins


def _frequencies(method: ScoredMethod) -> str:
    shares = {
        key.replace("_", " "): row["positives"] / (row["positives"] + row["negatives"])
        for key, row in method.scores.items()
    }
    keys = sorted(shares, key=shares.__getitem__)
    with dark_figure(5, 4) as figure:
        axes = figure.subplots()
        axes.bar_label(axes.barh(keys, [shares[key] for key in keys]), fmt="{:.1%}", padding=3)
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.set_xlabel("Reports in which it is present")
        axes.margins(x=0.12)
        return inline_image(figure)


def _curves(methods: Sequence[ScoredMethod]) -> Iterator[str]:
    """A picture for each. They share one figure, as making its axes takes longer than drawing."""
    with dark_figure(13, 3.8) as figure:
        figure.set_layout_engine(None)  # fitting the margins would double the time
        margins = {"left": 0.045, "right": 0.83, "bottom": 0.12, "top": 0.92, "wspace": 0.26}
        roc, precision, error = figure.subplots(1, 3, gridspec_kw=margins)
        roc.set(xlabel="1 - specificity", ylabel="Sensitivity")
        precision.set(xlabel="Recall", ylabel="Precision", ylim=(-0.03, 1.03))
        error.set(xlabel="Reports removed", ylabel="Error")
        titles = "ROC", "Precision and recall", "Error without the least certain"
        for axes, title in zip(figure.axes, titles, strict=True):
            axes.set_title(title, y=1)  # finding their places would lay out every tick again
            axes.xaxis.set_label_coords(0.5, -0.09)
            axes.yaxis.set_label_coords(-0.17 if axes is error else -0.12, 0.5)
        for axis in (error.xaxis, error.yaxis):
            axis.set_major_formatter(PercentFormatter(1))

        for method in methods:
            if not method.curves:
                yield ""
                continue
            for at, (key, curves) in enumerate(method.curves.items()):
                color, dashes = SERIES[at % len(SERIES)], ("-", "--", ":")[at // len(SERIES) % 3]
                roc.plot(*curves.roc, dashes, color=color, lw=1.2, label=key.replace("_", " "))
                precision.step(*curves.precision_recall, dashes, where="post", color=color, lw=1.2)
                removed, wrong = curves.error
                shown = removed <= 0.9
                error.plot(removed[shown], wrong[shown], dashes, color=color, lw=1.2)
            legend = figure.legend(loc="center left", bbox_to_anchor=(0.835, 0.5))
            error.relim()
            yield inline_image(figure, dpi=110)
            for drawn in (legend, *roc.lines, *precision.lines, *error.lines):
                drawn.remove()


def _learning(learning: Mapping[str, Mapping[int, float]], shipped: float) -> str:
    with dark_figure(5, 4) as figure:
        axes = figure.subplots()
        for name, points in learning.items():
            axes.plot(list(points), list(points.values()), "o-", label=_TITLES[name])
        axes.axhline(shipped, color=MUTED, linestyle="--", label="Shipped model, no training")
        axes.set(
            xscale="log", xlabel="Labelled training reports", ylabel="Macro-F1", ylim=(0, 1.02)
        )
        sizes = sorted({size for points in learning.values() for size in points})
        axes.set_xticks(sizes, list(map(str, sizes)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.legend()
        return inline_image(figure)


def _heat_map(words: Words) -> str:
    colors = LinearSegmentedColormap.from_list("signed", [ACCENT, PANEL, DANGER])
    limit = np.abs(words.weights).max()
    with dark_figure(5, 4) as figure:
        axes = figure.subplots()
        image = axes.imshow(words.weights, cmap=colors, vmin=-limit, vmax=limit, aspect="auto")
        axes.set_xticks(range(len(words.words)), words.words, rotation=50, ha="right")
        axes.set_yticks(range(len(words.findings)), [k.replace("_", " ") for k in words.findings])
        figure.colorbar(image, label="Normalised coefficient")
        return inline_image(figure)
