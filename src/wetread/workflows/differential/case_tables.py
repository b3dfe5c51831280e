"""Tables of cases, from a file or from memory, as the numbers that inference takes."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from wetread.core.errors import InputError
from wetread.core.features import PAPERS, STATES, Features, feature_name, parse_value
from wetread.diagnoses.evidence import UNKNOWN, Cases, code
from wetread.diagnoses.table import Floats, ProbabilityTable
from wetread.formats.tables.reading import stream_table
from wetread.formats.tables.sources import cell_text, is_prose

CaseSource = str | Path | Iterable[Mapping[str, object] | Features | str | None]
"""A file, a pandas or polars data frame, or one text, mapping or `Features` for each case."""
_ID_COLUMNS = ("id", "case_id", "case", "accession_number", "accession", "study_id", "patient_id")
_PATIENT_COLUMNS = ("patient", "patient_id", "mrn", "subject_id")
_TRUTH_COLUMNS = ("diagnosis", "final_diagnosis", "true_diagnosis")
_PROSE_COLUMNS = {
    **dict.fromkeys(("history", "clinical_history"), "History: "),
    **dict.fromkeys(("report", "report_text"), ""),
    "findings": "Findings: ",
    "impression": "Impression: ",
}
"""Each with the heading that tells the reader of words what follows."""
TEXT = "text"
DOUBTS = "soft_evidence"
"""A column of JSON, with the `soft` and `described` of `Features`. The reading room writes it."""
_OWN_COLUMNS = (*_ID_COLUMNS, *_PATIENT_COLUMNS, *_TRUTH_COLUMNS, TEXT, DOUBTS)
_Value = TypeVar("_Value")
_Columns = list[tuple[str, Sequence[Any]]]


@dataclass(frozen=True)
class CaseTable:
    name: str
    numbers: Sequence[int]
    columns: Mapping[str, Sequence[Any]]
    """By `feature_name`."""
    unread: dict[int, str] = field(default_factory=dict)
    """By row, why `cases` could not read its text."""

    @classmethod
    def read(cls, source: CaseSource, expected: Iterable[str] = ()) -> "CaseTable":
        used = [*_OWN_COLUMNS, *expected]
        if isinstance(source, str | Path):
            if is_prose(str(source)):
                raise InputError("That is a text, and no file. Give it as --text, or as text=.")
            name = str(source)
            numbers, typed = _file_columns(source, used)
        else:
            name, typed = "The cases", _memory_columns(source)
            numbers = range(1, 1 + max((len(cells) for _, cells in typed), default=0))
        if not numbers:
            raise InputError(f"{name}: there are no cases. Give a row for each.")
        columns: dict[str, Sequence[Any]] = {}
        for header, cells in typed:
            if (column := feature_name(header)) in columns and column in used:
                raise InputError(f"{name}: two columns mean '{column}'. Rename or remove one.")
            columns[column] = cells
        return cls(name, numbers, columns)

    def parsed(self, column: str, parse: Callable[[Any], _Value]) -> list[_Value]:
        """Each distinct cell is parsed once."""
        cells = self.columns[column]
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse(cell)
            except InputError as error:
                row = self.numbers[cells.index(cell)]
                raise InputError(f"{self.name}, row {row}, column {column}: {error}") from None
        return list(map(values.__getitem__, cells))

    def texts(self, column: str | None) -> list[str]:
        """Empty for a column that is not there."""
        cells = self.columns.get(column or "", [None] * len(self.numbers))
        return [cell_text(cell).strip() for cell in cells]

    def _first(self, names: Iterable[str]) -> str | None:
        return next((name for name in names if name in self.columns), None)

    @property
    def id_column(self) -> str | None:
        return self._first(_ID_COLUMNS)

    @property
    def ids(self) -> list[str]:
        """Without an id column, the cases are counted from 1."""
        if self.id_column is None:
            return [str(count) for count in range(1, len(self.numbers) + 1)]
        return self.texts(self.id_column)

    def positions(self) -> dict[str, int]:
        """By id, where each case must have its own."""
        positions: dict[str, int] = {}
        for at, case in enumerate(self.ids):
            if positions.setdefault(case, at) != at:
                raise InputError(
                    f"{self.name}, row {self.numbers[at]}: repeats an id. Give each case its own."
                )
        return positions

    @property
    def patients(self) -> list[str]:
        """The patient's column; failing that the id, or the row."""
        names = zip(self.texts(self._first(_PATIENT_COLUMNS)), self.ids, self.numbers, strict=True)
        return [patient or case or f"row {number}" for patient, case, number in names]

    def _text_columns(self, table: ProbabilityTable) -> list[str]:
        """`text`; or else such as `history` and `findings`, unless features give the imaging."""
        if TEXT in self.columns:
            return [TEXT]
        given = (table.declared[name] for name in self.columns if name in table.declared)
        if any(feature.part != "history" for feature in given):
            return []
        return [column for column in _PROSE_COLUMNS if column in self.columns]

    def has_features(self, table: ProbabilityTable) -> bool:
        return bool(self._text_columns(table) or self.columns.keys() & table.states.keys())

    def cases(self, table: ProbabilityTable) -> Cases:
        if not self.has_features(table):
            raise InputError(
                f"{self.name}: no column is a feature. Name one `text`, or name them "
                f"{', '.join(PAPERS)} or as `wetread table --features` does."
            )
        given = [name for name in self.columns if name in table.states]
        if self._text_columns(table):
            return Cases.of(table, list(self._read_texts(table, given)))
        if DOUBTS in self.columns:
            return Cases.of(table, list(self._with_doubts(table, given)))
        codes = {name: np.full(len(self.numbers), UNKNOWN) for name in STATES}
        for name in given:
            if name != "age":
                codes[name] = np.array(self.parsed(name, partial(code, table, name)))
        ages: Sequence[object] = [None] * len(self.numbers)
        if "age" in self.columns:
            ages = self.parsed("age", partial(parse_value, "age"))
        return Cases(np.array(ages, dtype=float), codes)

    def _read_texts(self, table: ProbabilityTable, given: list[str]) -> Iterator[Features]:
        """A filled cell of a feature's column wins over the text."""
        from wetread.workflows.differential import words  # it loads the report reader

        cells = {n: self.parsed(n, partial(parse_value, n, states=table.states)) for n in given}
        columns = self._text_columns(table)
        for at, parts in enumerate(zip(*map(self.texts, columns), strict=True)):
            values = {name: own[at] for name, own in cells.items()}
            titled = zip(columns, parts, strict=True)
            text = "\n\n".join(_PROSE_COLUMNS.get(name, "") + part for name, part in titled if part)
            try:
                yield words.read_case(text, table, values)
            except words.UnreadableTextError as error:
                self.unread[self.numbers[at]] = str(error)
                yield words.read_case("", table, values)
            except InputError as error:
                where = f"{self.name}, row {self.numbers[at]}, column {' and '.join(columns)}"
                raise InputError(f"{where}: {error}") from None

    def _with_doubts(self, table: ProbabilityTable, given: list[str]) -> Iterator[Features]:
        """A cell that was edited since the export is certain: its old weights no longer count."""
        cells = {n: self.parsed(n, partial(parse_value, n, states=table.states)) for n in given}
        for at, text in enumerate(self.texts(DOUBTS)):
            values = {name: own[at] for name, own in cells.items()}
            try:
                stored = json.loads(text or "{}")
                soft = {
                    name: weights
                    for name, (value, weights) in stored.get("soft", {}).items()
                    if values.get(name) == value
                }
                described = {part: float(x) for part, x in stored.get("described", {}).items()}
                yield Features(values, soft, described=described)
            except (InputError, ValueError, TypeError, AttributeError, RecursionError):
                raise InputError(
                    f"{self.name}, row {self.numbers[at]}, column {DOUBTS}: is not as wetread "
                    "wrote it. Export the cases again, or empty the cell."
                ) from None

    def truth(self, table: ProbabilityTable, chances: Floats | None = None) -> NDArray[np.intp]:
        """The position in the table of each case's known diagnosis.

        Where a cell accepts several, the one with the highest of these chances is taken.
        """
        if (column := self._first(_TRUTH_COLUMNS)) is None:
            raise InputError(f"{self.name}: has no column named 'diagnosis'. Add the known ones.")
        accepted = self.parsed(column, lambda cell: table.accepted(str(cell)))
        if chances is None:
            return np.array([own[0] for own in accepted])
        return np.array(
            [own[row[own].argmax()] for own, row in zip(accepted, chances, strict=True)]
        )

    def warnings(self, table: ProbabilityTable, cases: Cases) -> tuple[str, ...]:
        """A misspelled header must not pass silently as an unknown feature."""
        warnings, read = [], self._text_columns(table)
        absent = [name for name in PAPERS if name not in self.columns]
        if absent and not read:
            warnings.append(f"{self.name}: no column for {', '.join(absent)}; taken as unknown.")
        for column in self.columns.keys() - table.states.keys() - {*_OWN_COLUMNS}:
            if close := get_close_matches(column, table.states, n=1, cutoff=0.85):
                warnings.append(f"{self.name}: a column like '{close[0]}' is not read. Rename it.")
        if self.unread:
            row, cause = min(self.unread.items())
            warnings.append(
                f"{self.name}: the text was left out in {len(self.unread)} of the cases, "
                f"first in row {row}: {cause}"
            )
        if others := [name for name in _PROSE_COLUMNS if name in self.columns.keys() - read]:
            warnings.append(
                f"{self.name}: no words were read from {' or '.join(others)}. "
                "To have them read, put them in the column `text`."
            )
        for doubt, which in cases.doubts(table).items():
            if which.any():
                where = (
                    f"{which.sum()} of the cases, first in row {self.numbers[int(which.argmax())]}"
                )
                warnings.append(f"{self.name}: {doubt} in {where}.")
        return tuple(warnings)


def doubts_cell(features: Features) -> str:
    """For the column `DOUBTS`. Each feature's weights are kept with the value that they go with."""
    soft = {name: [features.values[name], dict(own)] for name, own in features.soft.items()}
    return json.dumps({"soft": soft, "described": dict(features.described)})


def _file_columns(path: str | Path, expected: list[str]) -> tuple[Sequence[int], _Columns]:
    file = stream_table(path, expected)  # whole rows, kept, would cost more than the ranking
    numbers: list[int] = []
    cells: list[str] = []
    for row in file.sound_rows():
        numbers.append(row.number)
        cells += row.cells.values()
    return numbers, [(name, cells[at :: len(file.columns)]) for at, name in enumerate(file.columns)]


def _memory_columns(source: Any) -> _Columns:
    """A lone column, like a list of strings, holds texts."""
    from wetread.formats.reports.frames import is_from, memory_columns

    if is_from("polars", source, "LazyFrame") or hasattr(source, "columns"):
        return list(zip(*memory_columns(source), strict=True))
    given = list(source)
    if all(isinstance(row, str) or not cell_text(row) for row in given):
        return [(TEXT, given)]
    if any(isinstance(row, Features) and (row.soft or row.described) for row in given):
        raise InputError("A table cannot hold soft evidence. Rank such a case with `assess`.")
    rows = [row.values if isinstance(row, Features) else row for row in given]
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError("Give the cases all as texts, all as dictionaries, or as a data frame.")
    return [(name, [row.get(name) for row in rows]) for name in sorted(set().union(*rows))]
