"""`wetread prioritize`: the priority rules, on finding probabilities from an image model."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from wetread.core.errors import InputError
from wetread.core.host.paths import File
from wetread.core.reports import FINDINGS
from wetread.formats.tables.reading import read_table
from wetread.formats.tables.writing import check_output, write_table
from wetread.formats.text import read_text
from wetread.reports.priority import PriorityRules, shipped_rules

_IDS = ("id", "accession", "accession number", "study uid", "study id", "case id")


def load_priority_rules(file: File, findings: Sequence[str] = FINDINGS) -> PriorityRules:
    """A user's own rules, which may name these findings, or else the shipped ones."""
    if file is None:
        return shipped_rules()
    return PriorityRules.parse(read_text(Path(file)), str(file), findings)


def prioritize(
    probabilities: str | Path,
    output: str | Path,
    *,
    priority_rules: File = None,
    overwrite: bool = False,
) -> Counter[str]:
    """Turn an image model's probabilities of findings into priorities.

    Parameters
    ----------
    probabilities : path
        A table with `id`, and a column `KEY` or `KEY_probability` for each finding.
    output : path
        A .csv, .tsv, .parquet, .jsonl or .xlsx file. "-" prints CSV.
    priority_rules : path, optional
        Your own priority rules.
    overwrite : bool
        Also replace an output that you made or edited.

    Returns
    -------
    collections.Counter
        The number of rows with each priority.

    Raises
    ------
    InputError
        If a value is no probability, the table holds labels of reports, or the output is an input
        or your own work.

    Examples
    --------
    >>> critical = prioritize("scores.csv", "priorities.csv")["critical"]
    """
    check_output(output, [probabilities, priority_rules], overwrite=overwrite)
    rules = load_priority_rules(priority_rules)
    names = [(f"{key}_probability", key) for key in FINDINGS]
    table = read_table(probabilities, [*_IDS, *chain(*names)])
    if table.column("priority_reason") and all(table.column(name) for name in chain(*names)):
        # A possible bleed has a low probability there, and would come out as normal.
        raise InputError(
            f"{table.path}: holds labels of reports, whose priorities rest on more than their "
            "probabilities. Run `wetread label` on the reports, with --priority-rules."
        )
    id, columns = table.require(*_IDS), [table.column(*pair) for pair in names]
    rows = list(table.rows)
    if not rows or not any(columns):
        raise InputError(f"{table.path}: holds no probabilities. Add columns such as 'hemorrhage'.")
    values = np.array([[table.number(row, column) for column in columns] for row in rows], float)
    for row, column in np.argwhere((values < 0) | (values > 1))[:1]:
        where = table.where(rows[row], columns[column])
        raise InputError(f"{where}: is not a probability. Give a number from 0 to 1.")
    fired = rules.from_probabilities(values)
    cells = (
        [row[id], rule.priority.value, rule.reason] for row, rule in zip(rows, fired, strict=True)
    )
    write_table(output, ["id", "priority", "priority_reason"], cells, overwrite=overwrite)
    return Counter(rule.priority.value for rule in fired)
