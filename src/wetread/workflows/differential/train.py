"""Tune the probability table to a site's own cases."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wetread.core.differential import Method
from wetread.core.errors import InputError
from wetread.diagnoses.evidence import Cases
from wetread.diagnoses.networks import network_for
from wetread.diagnoses.ranking import rank
from wetread.diagnoses.table import ProbabilityTable
from wetread.diagnoses.tuning import tune
from wetread.formats.tables.writing import check_output
from wetread.metrics.ranks import top_choices
from wetread.workflows.differential.case_tables import CaseSource, CaseTable
from wetread.workflows.differential.probability_table import (
    TableSource,
    load_table,
    save_table,
)

FOLDS = 5


@dataclass(frozen=True)
class Tuning:
    table: ProbabilityTable
    cases: int
    diagnoses: int
    """How many had cases, and so changed."""
    top_three_before: float
    top_three_after: float
    """Cross-validated: each case is ranked by a table that was tuned without it."""
    warnings: tuple[str, ...]


def train_differential(
    cases: CaseSource,
    output: str | Path | None = None,
    *,
    table: TableSource = None,
    weight: float | None = None,
    method: Method = "patterns",
    overwrite: bool = False,
) -> Tuning:
    """Average a probability table with the frequencies in your own cases.

    Parameters
    ----------
    cases : path, data frame or list
        As for `differential`, each with its known `diagnosis`.
    output : path, optional
        Where to write the tuned table, as .csv or .xlsx.
    table : path or ProbabilityTable, optional
        The table to start from. The default is wetread's.
    weight : float, optional
        The cases' share of the average, between 0 and 1. By default it is n / (n + 10) for a
        diagnosis with n cases.
    method : {"patterns", "naive"}
        Used only to report accuracy.
    overwrite : bool
        Also replace an output that you made or edited.

    Returns
    -------
    Tuning
        The tuned table, with top-three accuracy before and after.

    Raises
    ------
    InputError
        If the cases cannot be read, or one has a diagnosis that the table lacks.

    Examples
    --------
    >>> train_differential([{"age": 30, "diagnosis": "wernicke"}]).cases
    1
    """
    if weight is not None and not 0 < weight < 1:
        raise InputError("The weight must lie between 0 and 1, such as 0.5.")
    if output is not None:
        check_output(output, [cases, table], overwrite=overwrite)
    start = load_table(table)
    given = CaseTable.read(cases, start.states)
    known = given.cases(start)
    truth = given.truth(start, rank(network_for(start, method), known).probabilities)

    # A patient's rows stay together, so that none is ranked by a table tuned on another.
    _, patient = np.unique(given.patients, return_inverse=True)
    fold = np.random.default_rng(0).permutation(patient.max() + 1)[patient] % FOLDS
    after = 0
    for held in (fold == number for number in np.unique(fold)):
        without = tune(start, known[~held], truth[~held], weight)
        after += _hits(without, known[held], truth[held], method)

    tuned = replace(tune(start, known, truth, weight), name=f"{start.name}, tuned")
    if output is not None:
        save_table(tuned, output, overwrite=overwrite)
    return Tuning(
        table=tuned,
        cases=len(known),
        diagnoses=len(np.unique(truth)),
        top_three_before=_hits(start, known, truth, method) / len(known),
        top_three_after=after / len(known),
        warnings=given.warnings(start, known),
    )


def _hits(table: ProbabilityTable, cases: Cases, truth: NDArray[np.intp], method: Method) -> int:
    choices = top_choices(rank(network_for(table, method), cases).shown)
    return sum(
        not set(own).isdisjoint(table.stages_of(at))
        for own, at in zip(choices.tolist(), truth.tolist(), strict=True)
    )
