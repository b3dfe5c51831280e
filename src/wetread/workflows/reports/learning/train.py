"""`wetread train labeler`: a model from the user's own labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.host.paths import Paths
from wetread.core.progress import Progress, silent
from wetread.formats.files import check_file, write_bytes
from wetread.reports.states import PRESENT, UNLABELLED
from wetread.reports.training.fitting import METHODS, train
from wetread.reports.training.model_file import model_bytes
from wetread.workflows.reports.inputs import Cohort
from wetread.workflows.reports.learning.references import (
    OwnFindings,
    labelled_inputs,
    own_terms,
    read_references,
)


@dataclass(frozen=True)
class TrainingSummary:
    statuses: Counter[str]
    trained: dict[str, tuple[int, int]]
    """By finding: the labels, and how many of them are present."""
    untrained: list[str]
    """The shipped model goes on labelling these."""
    warnings: list[str] = field(default_factory=list)
    """What the input held beside reports, such as a row of totals."""


def train_labeler(
    inputs: Paths,
    output: str | Path,
    *,
    method: str = "adapted",
    findings: OwnFindings = (),
    text_column: str | None = None,
    patient_column: str | None = None,
    min_age: float | None = None,
    max_age: float | None = None,
    exclude_words: Sequence[str] = (),
    require_accession: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> TrainingSummary:
    """Train the report labeler on your own labels.

    Parameters
    ----------
    inputs : path or list of paths
        Tables of report text with a column per finding.
    output : path
        The model file, such as model.npz.
    method : str
        "adapted" adapts the shipped model. "logistic", "svm", "forest", "mlp" and "ensemble" are
        those of Iorga et al., trained from nothing.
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
    TrainingSummary
        The findings `trained`, with their counts of labels; those left `untrained`; and counts of
        the reports' `statuses`.

    Raises
    ------
    InputError
        If a table cannot be read, no finding is both present and absent, or the output is an input
        or your own work.

    Examples
    --------
    >>> summary = train_labeler("labelled.csv", "model.npz")
    >>> labeler = load_labeler("model.npz")
    """
    if method not in METHODS:
        raise InputError(f"There is no method '{method}'. Choose from {', '.join(METHODS)}.")
    terms, cohort = own_terms(findings), Cohort(min_age, max_age, exclude_words, require_accession)
    source = labelled_inputs(inputs, terms, text_column, patient_column, cohort)
    check_file(output, source.files, overwrite=overwrite)
    references = read_references(source, terms, [method], patient_column, progress)
    examples, done = references.examples, count(1)
    keys = examples.encoded.findings
    model = train(method, examples, terms, lambda: progress("Training", next(done), len(keys)))
    if not model.classifiers:
        raise InputError(
            f"{source.name}: no finding is both present and absent. Label more reports."
        )
    write_bytes(Path(output), model_bytes(model), overwrite=overwrite)
    counts = (examples.states != UNLABELLED).sum(0), (examples.states == PRESENT).sum(0)
    labels = dict(zip(keys, zip(*(each.tolist() for each in counts), strict=True), strict=True))
    trained = {key: labels[key] for key in model.classifiers}
    untrained = [key for key in keys if key not in trained]
    return TrainingSummary(references.statuses, trained, untrained, source.warnings)
