"""The page of `evaluate differential`, with its plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wetread.pages.charts import ACCENT, HEAT, LINE, dark_figure, inline_image
from wetread.pages.render import render


def evaluation_page(evaluation: Any, names: Mapping[str, str]) -> str:
    """`evaluation` is the workflow's result; `names` are the diagnoses' display names."""
    calibration = evaluation.calibration
    return render(
        "differential_evaluation.html",
        evaluation=evaluation,
        names=names,
        accuracy=_accuracy(evaluation.groups),
        roc=_roc(evaluation.groups),
        reliability=calibration and _reliability(calibration.bins),
        confusions={
            group: _confusion(cells, names)
            for group, cells in evaluation.confusion.items()
            if cells
        },
    )


def _accuracy(groups: Sequence[Any]) -> str:
    with dark_figure(4.4, 3.8) as figure:
        axes = figure.subplots()
        width, bars = 0.8 / len(groups), []
        for at, group in enumerate(groups):
            value, low, high = 100 * np.array([(e.value, e.low, e.high) for e in group.top]).T
            places = np.arange(len(value)) - 0.4 + width * (at + 0.5)
            bars.append(axes.bar(places, value, width * 0.9).patches[0])
            axes.vlines(places, low, high, color="white")
        axes.set_xticks(range(3), ["Top 1", "Top 2", "Top 3"])
        axes.set(ylim=(0, 100), ylabel="Correct (%)")
        figure.legend(bars, [g.name for g in groups], loc="outside upper center", ncols=3)
        return inline_image(figure)


def _roc(groups: Sequence[Any]) -> str:
    with dark_figure(4.4, 3.8) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color=LINE)
        lines = [
            axes.plot(group.false_positive_rates, group.true_positive_rates, "o-", markersize=3)[0]
            for group in groups
        ]
        axes.legend(lines, [f"{g.name} ({g.auc.value:.2f})" for g in groups], loc="lower right")
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
        return inline_image(figure)


def _reliability(bins: Sequence[Any]) -> str:
    with dark_figure(4.4, 3.8) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color=LINE)
        points = [(each.predicted, each.observed) for each in bins]
        axes.plot(*zip(*points, strict=True), "o-", color=ACCENT)
        for each, point in zip(bins, points, strict=True):
            axes.annotate(f"n={each.cases}", point, (6, -11), textcoords="offset points")
        axes.set(xlabel="Probability of the first choice", ylabel="Share correct")
        return inline_image(figure)


def _confusion(cells: Sequence[tuple[str, str, int]], names: Mapping[str, str]) -> str:
    used = {key for cell in cells for key in cell[:2]}
    keys = [key for key in names if key in used]
    counts = np.zeros((len(keys), len(keys)))
    for true, chosen, count in cells:
        counts[keys.index(true), keys.index(chosen)] = count
    side = min(3.5 + 0.17 * len(keys), 20)
    labels = [names[key][:44] for key in keys]
    margin = (0.6 + 0.056 * max(map(len, labels))) / side
    with dark_figure(side, side) as figure:
        figure.set_layout_engine(None)  # fitting the margins would double the time
        axes = figure.add_axes((margin, margin, 0.99 - margin, 0.99 - margin))
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap=HEAT, vmin=0, vmax=1.6)  # dark enough under the numbers
        axes.plot([-0.5, len(keys) - 0.5], [-0.5, len(keys) - 0.5], color=LINE, linewidth=0.8)
        for row, column in np.argwhere((shares >= 0.05) & (counts < 1000)):
            count = int(counts[row, column])
            axes.text(column, row, str(count), ha="center", va="center", size=6, in_layout=False)
        axes.set_xticks(range(len(keys)), labels, rotation=90, size=7)
        axes.set_yticks(range(len(keys)), labels, size=7)
        axes.set(xlabel="First choice", ylabel="True diagnosis")
        return inline_image(figure, dpi=110)
