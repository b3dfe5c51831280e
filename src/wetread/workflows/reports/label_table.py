"""The columns and rows of the table that `label` and `batch-label` write."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wetread.core.reports import FINDINGS, READABLE, Report
from wetread.formats.tables.writing import Cell
from wetread.reports.details.details import detail_columns
from wetread.reports.labeler import STATES, Batch
from wetread.reports.states import PRESENT, UNCERTAIN
from wetread.workflows.reports.inputs import copied_cells, with_copied


@dataclass(frozen=True)
class LabelTable:
    findings: Sequence[str] = FINDINGS
    joins: Sequence[str] = ()
    keep: Sequence[str] = ()
    evidence: bool = False
    min_confidence: float | None = None
    explain: bool = False

    @property
    def _suffixes(self) -> tuple[str, ...]:
        """Of the columns that each finding has."""
        return ("", "_probability", "_evidence") if self.evidence else ("", "_probability")

    @property
    def details(self) -> list[str]:
        """A column that is kept from the input, too, takes the place of the detail of its name."""
        return detail_columns([*self.findings, *self.keep])

    @property
    def columns(self) -> list[str]:
        labels = [key + suffix for key in self.findings for suffix in self._suffixes]
        columns = ["id", *labels, "priority", "priority_reason", "status"]
        columns += self.details
        if self.explain:
            columns.append("explanation")
        return with_copied(columns, self.joins, self.keep)

    @property
    def types(self) -> dict[str, type]:
        """Each column, in order, as `float` or `str`."""
        texts = {*self.findings, *self.keep}
        return {
            name: float if name.endswith(("_probability", "_mm")) and name not in texts else str
            for name in self.columns
        }

    def rows(self, reports: Sequence[Report], batch: Batch) -> list[list[Cell]]:
        step = len(self._suffixes)
        end = 1 + step * len(self.findings)
        cells = np.full((len(reports), len(self.columns)), None, object)
        states = np.array([state.value for state in STATES], object)[batch.states]
        if self.min_confidence is not None:
            sure = np.where(batch.states == PRESENT, batch.probabilities, 1 - batch.probabilities)
            states[(sure < self.min_confidence) | (batch.states == UNCERTAIN)] = None
        cells[:, 1:end:step], cells[:, 2:end:step] = states, batch.probabilities.round(4)
        if self.evidence and batch.evidence:
            cells[:, 3:end:step] = [
                [span and " ".join(report.text[slice(*span)].split()) for span in spans]
                for report, spans in zip(reports, batch.evidence, strict=True)
            ]
        cells[:, end] = [rule.priority.value for rule in batch.rules]
        cells[:, end + 1] = [rule.reason for rule in batch.rules]
        copied = end + 3
        for key in self.details:
            cells[:, copied] = batch.details[key]
            copied += 1
        if batch.explanations is not None:
            cells[:, copied] = ["\n".join(map(str, each)) for each in batch.explanations]
            copied += 1
        cells[[status not in READABLE for status in batch.statuses]] = None
        cells[:, 0], cells[:, end + 2] = [report.id for report in reports], batch.statuses
        if self.joins or self.keep:
            cells[:, copied:] = [copied_cells(r, self.joins, self.keep) for r in reports]
        return list(cells.tolist())
