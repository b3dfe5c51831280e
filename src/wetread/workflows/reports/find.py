"""`wetread find`: reports that assert a diagnosis, or a lesion of the deep gray."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wetread.core.differential import NORMAL
from wetread.core.errors import InputError
from wetread.core.features import as_key
from wetread.core.progress import Progress, silent
from wetread.core.reports import FOUND, LATER_UNREAD, NOT_FOUND, OK, Report
from wetread.diagnoses.table import without_stage
from wetread.formats.reports.columns import Columns
from wetread.formats.reports.frames import paths_or_source
from wetread.formats.tables.writing import Cell, check_output, write_table
from wetread.reports.search import CaseSearch, Hits
from wetread.workflows.differential.probability_table import load_table
from wetread.workflows.reports.inputs import (
    Cohort,
    ReportInputs,
    batches,
    copied_cells,
    with_copied,
)

_SEARCHED = (OK, LATER_UNREAD)


@dataclass(frozen=True)
class FindSummary:
    statuses: Counter[str] = field(default_factory=Counter)
    """Reports by `found`, `not found`, or why they were not searched."""
    warnings: list[str] = field(default_factory=list)
    """What the input held beside reports, such as a row of totals."""


def disease_names() -> dict[str, str]:
    """The differential's diseases by key, each with its name as a phrase."""
    return {
        without_stage(each.key): " ".join(re.findall(r"\w+", each.name.partition(" (")[0].lower()))
        for each in load_table().diagnoses
        if each.key != NORMAL
    }


def _key(typed: str, keys: Sequence[str]) -> str:
    """Of a diagnosis that is given by its key or name. A name such as "stroke" means any stage."""
    by_name: dict[str, str] = {}
    for each in load_table().diagnoses:
        by_name |= dict.fromkeys(map(as_key, each.other_names), without_stage(each.key))
        by_name[as_key(each.name)] = each.key
    for key in (as_key(typed), by_name.get(as_key(typed), "")):
        if key in keys:
            return key
    raise InputError(f"No diagnosis '{typed}'. Choose from {', '.join(keys)}.")


def _cells(report: Report, hits: Hits, status: str) -> dict[str, str]:
    said = " ".join(report.text[start:end] for start, end in sorted(hits.sentences))
    return {
        "id": report.id,
        "diagnoses": " ".join(sorted(hits.diagnoses)),
        "nuclei": " ".join(sorted(hits.nuclei)),
        "evidence": " ".join(said.split()),
        "status": status,
    }


def find(
    inputs: Any,
    output: str | Path,
    *,
    diagnoses: Sequence[str] = (),
    nuclei_only: bool = False,
    uncertain: bool = False,
    all_rows: bool = False,
    evidence: bool = False,
    text_column: str | None = None,
    id_column: str | None = None,
    keep: Sequence[str] = (),
    min_age: float | None = None,
    max_age: float | None = None,
    exclude_words: Sequence[str] = (),
    require_accession: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> FindSummary:
    """Write the reports that assert a diagnosis, or a lesion of the deep gray, in input order.

    Only a report's latest version is searched.

    Parameters
    ----------
    inputs : path, list of paths, or data frame
        Tables, HL7, FHIR or DICOM SR files, text files, or folders of them. Or a pandas or
        polars data frame or column.
    output : path
        A .csv, .tsv, .parquet, .jsonl or .xlsx file. "-" prints CSV.
    diagnoses : list of str
        Find only these, by key or by name, such as "lymphoma" or "MS".
    nuclei_only : bool
        Find only reports with a lesion in a deep gray nucleus.
    uncertain : bool
        Also count what a report only raises as possible.
    all_rows : bool
        Write every report, with a status.
    evidence : bool
        Also write the deciding sentences.
    text_column, id_column : str, optional
        The columns of the report and of its id, where they are not found by name.
    keep : list of str
        Input columns to copy to the output.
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
    FindSummary
        Counts of `statuses` ("found", "not found", or why not searched), and `warnings`.

    Raises
    ------
    InputError
        If a file cannot be read, a diagnosis is unknown, or the output is an input or your own
        work.

    Examples
    --------
    >>> summary = find("reports.csv", "cohort.csv", diagnoses=["lymphoma"])
    >>> found = summary.statuses["found"]
    """
    cohort = Cohort(min_age, max_age, exclude_words, require_accession)
    named = Columns(text_column, id_column, keep)
    reports = ReportInputs(paths_or_source(inputs, named, strings_are_paths=True), named, cohort)
    check_output(output, reports.files, overwrite=overwrite)
    search, summary = CaseSearch(uncertain, disease_names()), FindSummary()
    asked = [diagnoses] if isinstance(diagnoses, str) else diagnoses
    diagnoses = [_key(typed, search.diagnoses) for typed in asked]

    columns = ["id", "diagnoses", "nuclei"]
    if evidence:
        columns.append("evidence")
    if all_rows:
        columns.append("status")

    def status(report: Report, hits: Hits) -> str:
        if report.status not in _SEARCHED:
            return report.status
        if hits.status != OK:
            return hits.status
        wanted = any(f"_{name}_" in f"_{key}_" for key in hits.diagnoses for name in diagnoses)
        matches = wanted if diagnoses else hits.diagnoses or hits.nuclei
        if matches and (hits.nuclei or not nuclei_only):
            return FOUND
        return NOT_FOUND if report.status == OK else report.status

    def rows() -> Iterator[list[Cell]]:
        for some in batches(reports):
            texts = [report.text if report.status in _SEARCHED else "" for report in some]
            found = search.search(texts, evidence, [report.exam for report in some])
            for report, hits in zip(some, found, strict=True):
                outcome = status(report, hits)
                summary.statuses[outcome] += 1
                if outcome == FOUND or all_rows:
                    cells = _cells(report, hits, outcome)
                    own = [cells[column] for column in columns]
                    yield [*own, *copied_cells(report, reports.joins, keep)]
            progress("Searching reports", summary.statuses.total(), None)

    write_table(output, with_copied(columns, reports.joins, keep), rows(), overwrite=overwrite)
    return FindSummary(summary.statuses, reports.warnings)
