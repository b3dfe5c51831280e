"""What `label` and `batch-label` share: from a user's options to the reports and their table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from wetread.core.errors import InputError
from wetread.core.host.paths import File, Paths, absolute
from wetread.core.reports import OK
from wetread.formats.reports.columns import Columns, PatientColumns
from wetread.formats.reports.files import Source
from wetread.formats.tables.writing import TABLE_SUFFIXES, Cell, check_output
from wetread.workflows.reports.inputs import Cohort, ReportInputs
from wetread.workflows.reports.label_table import LabelTable
from wetread.workflows.reports.labeler import LabelJob
from wetread.workflows.reports.pseudonyms import Pseudonyms
from wetread.workflows.reports.selection import Selection

DateOrder = Literal["day-first", "month-first"]
_DAY_FIRST = {None: None, "day-first": True, "month-first": False}
_Rows = list[list[Cell]]


@dataclass(frozen=True)
class LabelSummary:
    """How many rows were read with each status, and how many `ok` ones with each priority."""

    statuses: Counter[str] = field(default_factory=Counter)
    priorities: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    """What the input held beside reports, such as a row of totals, and what a cohort left out."""
    selected: int | None = None
    """The rows of the cohort, where one was asked for."""

    @property
    def reports(self) -> int:
        return self.statuses.total()


@dataclass(frozen=True, kw_only=True)
class LabelRequest:
    """The options of these names, as `label` describes them."""

    model: File = None
    text_column: str | None = None
    id_column: str | None = None
    evidence: bool = False
    explain: bool = False
    keep: Sequence[str] = ()
    min_confidence: float | None = None
    priority_rules: File = None
    cohort: Cohort | None = None
    where: str | None = None
    first_per_patient: bool = False
    patients: bool = False
    patient_column: str | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None
    pseudonymize: File = None
    keep_plain: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.min_confidence is not None and not 0.5 <= self.min_confidence <= 1:
            raise InputError("--min-confidence is a probability. Give a number from 0.5 to 1.")
        if isinstance(self.keep, str) or isinstance(self.keep_plain, str):
            raise InputError("keep and keep_plain each take a list of columns.")
        if self.date_order not in _DAY_FIRST:
            raise InputError("--date-order is day-first or month-first.")
        if self.pseudonymize is not None and (self.evidence or self.explain):
            raise InputError(
                "--evidence, --explain and .html pages quote the reports, which may name people "
                "and dates. Leave them out of a table that you --pseudonymize."
            )

    @property
    def columns(self) -> Columns:
        """Those to read from a table."""
        named = self.patient_column or self.date_column or self.date_order
        patients = None
        if self.patients or self.first_per_patient or named:
            day_first = _DAY_FIRST[self.date_order]
            patients = PatientColumns(
                self.patient_column, self.date_column, day_first, self.first_per_patient
            )
        kept = [*self.keep, *self.keep_plain]
        return Columns(self.text_column, self.id_column, kept, patients=patients)


class LabelRun:
    """All that is set up, and checked, before the first report is labelled; and the counts."""

    def __init__(
        self,
        request: LabelRequest,
        inputs: Paths | Source,
        output: File,
        overwrite: bool,
        suffixes: Sequence[str] = TABLE_SUFFIXES,
    ) -> None:
        secret, columns = request.pseudonymize, request.columns
        pseudonyms = None if secret is None else Pseudonyms(secret, request.keep_plain)
        self.reports = ReportInputs(inputs, columns, request.cohort, pseudonyms)
        if output is not None:
            given = [*self.reports.files, request.model, request.priority_rules, secret]
            check_output(output, given, suffixes, overwrite=overwrite)
        model, rules = absolute(request.model), absolute(request.priority_rules)
        self.job = LabelJob(model, rules, request.evidence, request.explain)
        self.layout = LabelTable(
            self.job.findings,
            self.reports.joins,
            columns.keep,
            request.evidence,
            request.min_confidence,
            request.explain,
        )
        self.selection = Selection(self.layout, request.where, request.first_per_patient)
        if pseudonyms and (condition := self.selection.condition):
            # Nor could the true values be used: a cohort of one month would give its dates away.
            hidden = {"id", *self.reports.joins, *request.keep}
            if used := sorted(hidden.intersection(condition.columns)):
                raise InputError(
                    f"--where cannot use {used[0]}, as --pseudonymize disguises it. "
                    "Select by it in the export, or give a harmless column with --keep-plain."
                )
        self._statuses, self._priorities = Counter[str](), Counter[str]()

    def count(self, rows: _Rows) -> _Rows:
        """Add these rows to the summary, and give them back."""
        status, priority = map(self.layout.columns.index, ("status", "priority"))
        self._statuses.update(str(row[status]) for row in rows)
        self._priorities.update(str(row[priority]) for row in rows if row[status] == OK)
        return rows

    def select(self, batches: Iterable[_Rows]) -> Iterator[list[Cell]]:
        """Count all the rows, and give those that are to be written."""
        return self.selection.apply(row for rows in batches for row in self.count(rows))

    def summary(self) -> LabelSummary:
        warnings = [*self.reports.warnings, *self.selection.warnings]
        return LabelSummary(self._statuses, self._priorities, warnings, self.selection.selected)
