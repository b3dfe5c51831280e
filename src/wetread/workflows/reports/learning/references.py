"""Reports with the user's own labels, for training and evaluation."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from wetread.core.errors import InputError
from wetread.core.host.paths import Paths
from wetread.core.progress import Progress
from wetread.core.reports import FINDINGS, OK, Report
from wetread.core.text.numbers import parse_number
from wetread.formats.reports.columns import Columns
from wetread.formats.tables.reading import NO_VALUE, name_key
from wetread.reports.labeler import Labeler
from wetread.reports.opinion import Opinion
from wetread.reports.states import ABSENT, PRESENT, UNCERTAIN, UNLABELLED
from wetread.reports.training.fitting import Examples, groups_of
from wetread.reports.training.local import Encoded, Terms, with_own_findings
from wetread.reports.training.ngrams import tokens
from wetread.workflows.reports.inputs import NOBODY, Cohort, ReportInputs, batches
from wetread.workflows.reports.labeler import ReportTexts

MOST_REPORTS = 100_000
OwnFindings = Iterable[str] | Mapping[str, Iterable[str]]
"""Column names, each alone or as `NAME=phrase,phrase`; or names with their phrases."""
_STATES: dict[object, int] = {
    **dict.fromkeys(("present", 1, "yes", "y", "true", "positive"), PRESENT),
    **dict.fromkeys(("absent", 0, "no", "n", "false", "negative"), ABSENT),
    **dict.fromkeys(("uncertain", -1, "possible", "?"), UNCERTAIN),
    **dict.fromkeys(NO_VALUE, UNLABELLED),
}


@dataclass(frozen=True)
class References:
    texts: list[str]
    examples: Examples
    statuses: Counter[str]
    """Of all rows; only `ok` ones are among the examples."""


def own_terms(findings: OwnFindings) -> Terms:
    if not isinstance(findings, Mapping):
        parts = (
            one.partition("=") for one in ([findings] if isinstance(findings, str) else findings)
        )
        findings = {name.strip(): phrases.split(",") for name, _, phrases in parts}
    taken = {name_key(name) for name in (*FINDINGS, "id", "text", "status", "priority", "abnormal")}
    for name in findings:
        if name_key(name) in taken or not re.fullmatch(r"[^\W\d_][\w -]*", name):
            raise InputError(f"--finding '{name}': this name cannot be used. Rename the column.")
        taken.add(name_key(name))
    return {name: [name, *filter(str.strip, phrases)] for name, phrases in findings.items()}


def labelled_inputs(
    inputs: Paths, terms: Terms, text_column: str | None, patient_column: str | None, cohort: Cohort
) -> ReportInputs:
    """The files, with the columns that hold their labels. No row is read yet."""
    required = [*terms, *filter(None, [patient_column])]
    return ReportInputs(inputs, Columns(text_column, None, required, FINDINGS), cohort)


def read_references(
    source: ReportInputs,
    terms: Terms,
    methods: Iterable[str],
    patient_column: str | None,
    progress: Progress,
) -> References:
    labeler, statuses = Labeler(), Counter[str]()
    reports: list[Report] = []
    states, present, numbers = [], [], []
    for some in batches(source):
        batch = ReportTexts.of(some).label(labeler)
        usable = [at for at, status in enumerate(batch.statuses) if status == OK]
        reports += [some[at] for at in usable]
        numbers += [statuses.total() + at + 1 for at in usable]
        states.append(batch.states[usable])
        present.append(batch.probabilities[usable])
        statuses.update(batch.statuses)
        progress("Reading labelled reports", len(reports), None)
        if len(reports) > MOST_REPORTS:
            raise InputError(f"{source.name}: has over {MOST_REPORTS:,} reports. Give a sample.")
    labels = np.array(
        [
            [_state(report, key, f"{source.name}, report {number}") for key in (*FINDINGS, *terms)]
            for number, report in zip(numbers, reports, strict=True)
        ]
    )
    if not (labels != UNLABELLED).any():
        raise InputError(
            f"{source.name}: holds no labelled reports. Add columns named for findings, "
            "such as 'hemorrhage', with present or absent in them."
        )
    texts = [report.text for report in reports]
    opinion = Opinion(FINDINGS, np.concatenate(states), np.concatenate(present), None)
    patients = [r.extra[patient_column] if patient_column else r.record_number for r in reports]
    groups = groups_of(
        ["" if patient.lower() in NOBODY else patient for patient in patients],
        [report.study for report in reports],
        [" ".join(tokens(text)) for text in texts],
    )
    encoded = Encoded.of(texts, with_own_findings(opinion, texts, terms), methods)
    examples = Examples(encoded, labels, groups)
    return References(texts, examples, statuses)


def _state(report: Report, key: str, where: str) -> int:
    cell = report.extra.get(key, "").lower().removeprefix("'")
    state = _STATES.get(cell if cell in _STATES else parse_number(cell))
    if state is None:
        raise InputError(
            f"{where} (from 1), column '{key}': is not a label. "
            "Write present, uncertain or absent (or 1 and 0), or leave it empty."
        )
    return state
