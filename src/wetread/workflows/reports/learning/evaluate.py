"""`wetread evaluate labels`: the analysis of Iorga et al., on the user's labelled reports."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field, fields
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from wetread.core.errors import InputError
from wetread.core.host.cores import allowed_cores
from wetread.core.host.paths import Paths
from wetread.core.progress import Progress, silent
from wetread.formats.files import atomic_folder, check_folder
from wetread.formats.tables.writing import Cell, write_table
from wetread.metrics.binary import Predictions, Scores, mean, micro_f1
from wetread.pages import label_evaluation as page
from wetread.reports.layout.bits import Index
from wetread.reports.states import ABSENT, PRESENT
from wetread.reports.training.fitting import METHODS, SVM_REPORTS, Examples, folds_of, train
from wetread.reports.training.local import Terms
from wetread.reports.training.model_file import load_model
from wetread.reports.training.validation import (
    FOLDS,
    Predicted,
    Trial,
    joined,
    predicted_by,
    run_trial,
    telling_words,
    trials_of,
)
from wetread.workflows.reports.inputs import Cohort
from wetread.workflows.reports.learning.references import (
    OwnFindings,
    labelled_inputs,
    own_terms,
    read_references,
)
from wetread.workflows.workers.tasks import in_order

_CURVE_SIZES = (25, 50, 100, 200, 400, 800, 1600, 3200)
_CURVE_METHODS = ("adapted", "logistic")
_PARALLEL_WORK = 500  # trials times reports; below it, starting processes costs more than it saves
_CROWDED_REPORTS = 5000  # above it, more than two processes take too much memory
_Run = tuple[str, int | None]
"""A method, and the most reports that it trains on."""
_FILES = ("index.html", "scores.csv", "learning_curve.csv")
_MEANS = ("accuracy", "sensitivity", "specificity", "auroc", "auprc", "f1")


@dataclass(frozen=True)
class LabelEvaluation:
    statuses: Counter[str]
    scores: dict[str, dict[str, Scores]]
    """By method and finding."""
    learning_curve: dict[str, dict[int, float]]
    """Macro-F1, by method and number of training reports."""
    warnings: list[str] = field(default_factory=list)
    """What the input held beside reports, such as a row of totals."""

    def summary(self, method: str) -> dict[str, float]:
        """Means over the findings that are ever present, and micro-F1 over all."""
        return _summary(self.scores[method])


def evaluate_labels(
    inputs: Paths,
    output: str | Path,
    *,
    methods: Sequence[str] = (),
    model: str | Path | None = None,
    findings: OwnFindings = (),
    text_column: str | None = None,
    patient_column: str | None = None,
    min_age: float | None = None,
    max_age: float | None = None,
    exclude_words: Sequence[str] = (),
    require_accession: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> LabelEvaluation:
    """Score labelers on your own labels: finished ones as they are, methods by cross-validation.

    Parameters
    ----------
    inputs : path or list of paths
        Tables of report text with a column per finding.
    output : path
        A folder for index.html, scores.csv and learning_curve.csv.
    methods : list of str
        Those of `train_labeler`, "all", or "shipped" for none. Without `model`, the default is all
        but "mlp", which is slow.
    model : path, optional
        A model from `train_labeler`, to score beside the shipped one.
    findings : list of str, or mapping
        Findings of your own: "COLUMN", "COLUMN=phrase,phrase", or phrases by column.
    text_column, patient_column : str, optional
        The columns of the report and of its patient, whose reports stay in one fold.
    min_age, max_age : float, optional
        Leave out patients outside these ages, and those of unknown age.
    exclude_words : list of str
        Leave out reports with any of these words.
    require_accession : bool
        Leave out reports without an accession number.
    overwrite : bool
        Also replace an output that you made or edited.
    progress : callable, optional
        Called with the step's name, the units done, and their total or None.

    Returns
    -------
    LabelEvaluation
        `scores` by method and finding, their `summary(method)`, the `learning_curve`, and counts of
        `statuses`.

    Raises
    ------
    InputError
        If a table cannot be read, it has under ten patients to cross-validate, or the output is an
        input or your own work.

    Examples
    --------
    >>> evaluation = evaluate_labels("labelled.csv", "evaluation", methods=["adapted"])
    >>> macro_f1 = evaluation.summary("adapted")["f1"]
    """
    chosen = _chosen(methods, model is not None)
    local = load_model(Path(model)) if model is not None else None
    terms = {**(local.terms if local else {}), **own_terms(findings)}
    cohort = Cohort(min_age, max_age, exclude_words, require_accession)
    source = labelled_inputs(inputs, terms, text_column, patient_column, cohort)
    check_folder(output, _FILES, [*source.files, model], overwrite=overwrite)
    used = [*chosen, *([local.method] if local else [])]
    references = read_references(source, terms, used, patient_column, progress)
    examples = references.examples
    groups = len(np.unique(examples.groups))
    if not methods and len(examples.groups) > SVM_REPORTS:
        chosen = [method for method in chosen if method != "svm"]
    if chosen and groups < 2 * FOLDS:
        raise InputError(
            f"{source.name}: cross-validation needs {2 * FOLDS} distinct reports or patients, "
            f"and there are {groups}. Label more, or use --method shipped."
        )
    folds = folds_of(examples.states == PRESENT, examples.groups, FOLDS)

    largest = len(folds) * (FOLDS - 1) // FOLDS
    sizes = [size for size in _CURVE_SIZES if size < 0.8 * largest]
    curved = [method for method in _CURVE_METHODS if method in chosen]
    trials = trials_of(chosen, list(product(curved, sizes)))
    validated = _cross_validate(trials, examples, folds, terms, progress)
    predicted = {"shipped": predicted_by(None, examples.encoded)}
    if local:
        predicted["model"] = predicted_by(local, examples.encoded)
    predicted |= {method: validated[method, None] for method in chosen}
    scores = {
        method: _scores(examples, each, folds if method in chosen else None)
        for method, each in predicted.items()
    }
    curve = {
        method: {
            size or largest: _summary(_scores(examples, validated[method, size], None))["f1"]
            for size in (*sizes, None)
        }
        for method in curved
    }
    words = None
    if "logistic" in chosen and (whole := train("logistic", examples, terms)).classifiers:
        words = page.Words(list(whole.classifiers), *telling_words(whole, references.texts))

    progress("Drawing the page", 0, None)
    evaluation = LabelEvaluation(references.statuses, scores, curve, source.warnings)
    shown = [_shown(m, examples, predicted[m], scores[m], m in chosen) for m in predicted]
    html = page.evaluation_page(shown, curve, words, len(folds), groups, references.statuses)
    _write(Path(output), evaluation, html, overwrite=overwrite)
    return evaluation


def _cross_validate(
    trials: Sequence[Trial], examples: Examples, folds: Index, terms: Terms, progress: Progress
) -> dict[_Run, Predicted]:
    workers = None
    if len(trials) * len(folds) < _PARALLEL_WORK:
        workers = 1
    elif len(folds) > _CROWDED_REPORTS:
        workers = min(allowed_cores(), 2)
    parts: dict[_Run, list[Predicted]] = defaultdict(list)
    progress("Cross-validating", 0, len(trials))
    results = in_order(partial(run_trial, examples, folds, terms), trials, workers)
    for done, by_method in enumerate(results):
        for method, predicted in by_method.items():
            parts[method, trials[done].most].append(predicted)
        progress("Cross-validating", done + 1, len(trials))
    return {run: joined(of_folds, folds) for run, of_folds in parts.items()}


def _chosen(methods: Sequence[str], has_model: bool) -> list[str]:
    """The methods to cross-validate. The perceptron takes longer than all others together."""
    methods = [methods] if isinstance(methods, str) else methods
    if unknown := set(methods) - {*METHODS, "shipped", "all"}:
        listed = ", ".join(("shipped", *METHODS))
        raise InputError(f"There is no method '{min(unknown)}'. Choose from {listed}, or all.")
    if not methods and not has_model:
        return [method for method in METHODS if method != "mlp"]
    return [method for method in METHODS if method in methods or "all" in methods]


def _by_finding(
    examples: Examples, predicted: Predicted
) -> Iterator[tuple[str, Predictions, Index, int]]:
    """Each finding's key, predictions, rows and column, without uncertain or empty labels."""
    for at, key in enumerate(examples.encoded.findings):
        states = examples.states[:, at]
        if len(rows := np.flatnonzero((states == PRESENT) | (states == ABSENT))):
            said, probability = predicted.said[rows, at], predicted.probability[rows, at]
            yield key, Predictions(states[rows] == PRESENT, said, probability), rows, at


def _scores(examples: Examples, predicted: Predicted, folds: Index | None) -> dict[str, Scores]:
    return {
        key: each.scores() if folds is None else each.scores_across(folds[rows])
        for key, each, rows, _ in _by_finding(examples, predicted)
    }


def _summary(scores: dict[str, Scores]) -> dict[str, float]:
    seen = [each for each in scores.values() if each.positives]
    means = {name: mean([getattr(each, name) for each in seen]) for name in _MEANS}
    return means | {"micro_f1": micro_f1(list(scores.values()))}


def _shown(
    method: str, examples: Examples, predicted: Predicted, scores: dict[str, Scores], folded: bool
) -> page.ScoredMethod:
    curves = {}
    for key, each, rows, at in _by_finding(examples, predicted):
        if each.has_both:
            # Distance in log odds, since a best-F1 threshold may lie near 0.
            both = np.clip([each.probability, predicted.threshold[rows, at]], 1e-9, 1 - 1e-9)
            margin = np.abs(np.subtract(*np.log(both / (1 - both))))
            error = each.error_without_uncertain(margin)
            curves[key] = page.Curves(each.roc(), each.precision_recall(), error)
    rows_of = {key: vars(each) for key, each in scores.items()}
    return page.ScoredMethod(method, folded, rows_of, _summary(scores), curves)


def _write(
    output: Path, evaluation: LabelEvaluation, html: str, *, overwrite: bool = False
) -> None:
    def cell(value: float) -> Cell:
        if np.isnan(value):
            return None
        return value if isinstance(value, int) else float(f"{value:.4g}")

    with atomic_folder(output, last=_FILES[0], overwrite=overwrite) as folder:
        (folder / _FILES[0]).write_text(html, "utf-8")
        write_table(
            folder / _FILES[1],
            ["method", "finding", *(field.name for field in fields(Scores))],
            (
                [method, key, *map(cell, astuple(each))]
                for method, scores in evaluation.scores.items()
                for key, each in scores.items()
            ),
        )
        write_table(
            folder / _FILES[2],
            ["method", "training_reports", "macro_f1"],
            (
                [method, size, cell(f1)]
                for method, points in evaluation.learning_curve.items()
                for size, f1 in points.items()
            ),
        )
