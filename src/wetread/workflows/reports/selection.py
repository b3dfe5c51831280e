"""Choosing a cohort from the rows of the labels: by a condition, and each patient's first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from wetread.core.reports import DETAILS, OK, SUPERSEDED, Priority, State
from wetread.formats.tables.writing import Cell
from wetread.workflows.reports.label_table import LabelTable

_Row = list[Cell]
_ROWS_AT_ONCE = 2000
_NOTES = {
    SUPERSEDED: "Earlier versions and parts of reports, which are not counted again",
    "undecided": "Left out because the condition turns on an empty cell, such as an unstated size",
    "later": "Left out as not a patient's first match",
    "no patient": "Matches without a patient, each kept as a first",
    "no date": "Patients with a match that has no date, so that their first is not sure",
}


def _values(layout: LabelTable) -> dict[str, list[str]]:
    """The words that a column can hold, where they are few."""
    return {
        "status": [OK],
        "priority": list(Priority),
        **{
            name: list(words)
            for name, words in DETAILS.items()
            if words and name not in layout.keep
        },
        **{name: list(State) for name in layout.findings},
    }


class Selection:
    """Without a condition or `first_per_patient`, every row passes. With one, only `ok` ones do."""

    def __init__(self, layout: LabelTable, where: str | None, first_per_patient: bool) -> None:
        self._place = {name: at for at, name in enumerate(layout.columns)}
        self._has_dates, self._first_per_patient = "exam_date" in layout.joins, first_per_patient
        self._counts = Counter[str]()
        self.condition = None
        if where is not None:
            from wetread.workflows.reports.condition import Condition  # it loads polars

            self.condition = Condition(where, layout.types, _values(layout))
        self.selects = first_per_patient or where is not None
        self.chosen: list[int] = []
        """The places, among all rows, of those that were selected."""

    @property
    def selected(self) -> int | None:
        return len(self.chosen) if self.selects else None

    @property
    def warnings(self) -> list[str]:
        counts = self._counts
        return [f"{note}: {counts[kind]:,}." for kind, note in _NOTES.items() if counts[kind]]

    def apply(self, rows: Iterable[_Row]) -> Iterator[_Row]:
        """The rows to write, in their order. Their dates come with a time, and leave without."""
        if not self.selects:
            yield from map(self._without_time, rows)
            return
        matches = self._matches(enumerate(rows))
        for at, row in self._firsts(matches) if self._first_per_patient else matches:
            self.chosen.append(at)
            yield self._without_time(row)

    def _without_time(self, row: _Row) -> _Row:
        if not self._has_dates:
            return row
        at = self._place["exam_date"]
        return [*row[:at], str(row[at])[:10] or None, *row[at + 1 :]]

    def _matches(self, rows: Iterator[tuple[int, _Row]]) -> Iterator[tuple[int, _Row]]:
        status = self._place["status"]
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            self._counts[SUPERSEDED] += sum(row[status] == SUPERSEDED for _, row in some)
            labelled = [(at, row) for at, row in some if row[status] == OK]
            if self.condition is None:
                yield from labelled
                continue
            answers = self.condition.holds([self._without_time(row) for _, row in labelled])
            self._counts["undecided"] += answers.count(None)
            yield from (match for match, holds in zip(labelled, answers, strict=True) if holds)

    def _firsts(self, matches: Iterable[tuple[int, _Row]]) -> list[tuple[int, _Row]]:
        """A dated match goes before one without a date. Of equal times, the first row stays."""
        patient, date = self._place["patient"], self._place["exam_date"]

        def order(row: _Row) -> tuple[bool, str]:
            return not row[date], str(row[date])

        firsts: dict[Cell, tuple[int, _Row]] = {}
        nameless, unsure = [], set()
        for at, row in matches:
            if not row[patient]:
                nameless.append((at, row))
            elif row[patient] not in firsts:
                firsts[row[patient]] = at, row
            else:
                _, other = firsts[row[patient]]
                self._counts["later"] += 1
                if not (row[date] and other[date]):
                    unsure.add(row[patient])
                if order(row) < order(other):
                    firsts[row[patient]] = at, row
        self._counts.update({"no patient": len(nameless), "no date": len(unsure)})
        return sorted([*firsts.values(), *nameless])
