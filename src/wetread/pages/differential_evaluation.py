"""The page of `evaluate differential`, with its plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wetread.pages.charts import Bar, Line, Plot, Side, bar_chart, heat_map, line_chart, shares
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
    bars = [
        Bar(f"{group.name}, top {rank}", top.value, (top.low, top.high), series)
        for rank, tops in enumerate(zip(*(group.top for group in groups), strict=True), 1)
        for series, (group, top) in enumerate(zip(groups, tops, strict=True))
    ]
    return bar_chart(bars, shares("Correct"))


def _roc(groups: Sequence[Any]) -> str:
    lines = [
        Line(f"{g.name} ({g.auc.value:.2f})", g.false_positive_rates, g.true_positive_rates)
        for g in groups
    ]
    axes = shares("False positive rate"), shares("True positive rate")
    return line_chart(Plot(*axes, lines, diagonal=True))


def _reliability(bins: Sequence[Any]) -> str:
    predicted, observed = [each.predicted for each in bins], [each.observed for each in bins]
    line = Line("", predicted, observed, [f"n={each.cases}" for each in bins])
    axes = shares("Probability of the first choice"), shares("Share correct")
    return line_chart(Plot(*axes, [line], diagonal=True))


def _confusion(cells: Sequence[tuple[str, str, int]], names: Mapping[str, str]) -> str:
    used = {key for cell in cells for key in cell[:2]}
    keys = [key for key in names if key in used]
    counts = np.zeros((len(keys), len(keys)), int)
    for true, chosen, count in cells:
        counts[keys.index(true), keys.index(chosen)] = count
    labels = [names[key][:44] for key in keys]
    heat = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    sides = Side("True diagnosis", labels), Side("First choice", labels)
    return heat_map(heat, counts.astype(str), *sides)
