"""Tables as people save them, with every cell as text.

table = read_table(path, expected=["id", "age"])
age = table.require("age", "age in years")
ages = [table.number(row, age) for row in table.rows]
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from unicodedata import normalize

from wetread.core.errors import InputError
from wetread.core.text.numbers import parse_number
from wetread.formats.tables.sources import HEAD_ROWS, Record, is_workbook, ways_to_read

MOST_COLUMNS = 16_384
NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "<na>", "null")
"""How spreadsheets, R and pandas write a missing value, in lower case."""
_TOTAL = re.compile(r" ?(?:grand |sub-?)?totals?:? ?", re.IGNORECASE)
# Only units that we assume anyway: to pass over `months` would misread every age.
_UNIT = re.compile(r"[(\[]?(?:|-|%|years?|yrs?|mm|ml|0-1|y/n|yes/no)[)\]]?", re.IGNORECASE)


def name_key(name: str) -> str:
    """A name without case, spaces or punctuation: `Report Text` is `report_text`."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold())


@dataclass(slots=True)  # never changed; freezing it would slow the reading of every table
class Row:
    number: int
    """The line or spreadsheet row on which it starts, from 1."""
    cells: dict[str, str]
    fault: str = ""
    """Why the cells cannot be trusted. Only `stream_table` gives such rows."""
    line: str = field(default="", repr=False, compare=False)
    """As it stands in a file of separated values; empty for other files."""
    missing: int = 0
    """How many cells it has fewer than the header."""

    def __getitem__(self, column: str | None) -> str:
        """The cell without surrounding space; empty for a column that was not found (None)."""
        return "" if column is None else self.cells[column].strip()


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...]
    rows: Iterable[Row]
    sheet: int = 1
    """In a workbook, its place among the sheets."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """The lines that are no rows, by kind. It is complete once the rows have been read."""

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key = defaultdict(list)
        for column in self.columns:
            by_key[name_key(column)].append(column)
        return by_key

    def sound_rows(self) -> Iterator[Row]:
        """The rows, for a reader to which a damaged one is an error."""
        for row in self.rows:
            if row.fault:
                raise InputError(f"{self.where(row)}: {row.fault}. Correct it, or export it again.")
            yield row

    def column(self, *names: str) -> str | None:
        """The column with the first of these names that the table has, however it is spelled."""
        for name in names:
            found = self._by_key.get(name_key(name), [])
            if len(found) > 1:
                raise InputError(f"{self.path}: two columns are named '{name}'. Rename one.")
            if found:
                return found[0]
        return None

    def require(
        self, *names: str, remedy: str = "Add it, or rename a column.", by_option: str = ""
    ) -> str:
        if (column := self.column(*names)) is None:
            # The columns are not listed: in a file without a header they are patient data.
            cause = f"{self.path}: has no column named '{names[0]}'."
            raise InputError(cause, by_option) if by_option else InputError(f"{cause} {remedy}")
        return column

    def where(self, row: Row, column: str | None = None) -> str:
        """The start of a message about a row or a cell."""
        return f"{self.path}, row {row.number}" + (f", column '{column}'" if column else "")

    def number(self, row: Row, column: str | None) -> float | None:
        """The cell as a number, or None if it is empty, or missing as R and pandas write it."""
        value = parse_number(row[column])
        if value is None and row[column].lower() not in NO_VALUE:
            raise InputError(f"{self.where(row, column)}: is not a number. Correct or empty it.")
        return value


def read_table(path: str | Path, expected: Iterable[str] = ()) -> Table:
    """The whole table, its rows in a tuple. A damaged row is an error.

    `expected` names columns that the table may have; they tell the header from a title above it.
    """
    table = stream_table(path, expected)
    return replace(table, rows=tuple(table.sound_rows()))


def stream_table(path: str | Path, expected: Iterable[str] = ()) -> Table:
    """A table whose rows are read on demand, once. A damaged row comes with its `fault`.

    Of a workbook it is the sheet that fits best. Others like it may only repeat its rows.
    """
    best, *others = sorted(_candidates(Path(path), expected), key=itemgetter(0), reverse=True)
    table = best[1]
    names = set(map(name_key, table.columns))
    twins = [each for _, each in others if _is_alike(names, set(map(name_key, each.columns)))]
    if not twins or not is_workbook(table.path):
        return table
    sheets = without_copies([table, *twins])
    if len(sheets) > 1:
        raise InputError(
            f"{path}: {len(sheets)} sheets have the same header, or nearly, but different rows. "
            "Join them in one sheet, or save each as a file."
        )
    return sheets[0]


def stream_sheets(path: Path, expected: Iterable[str] = ()) -> list[Table]:
    """Every sheet of a workbook that is not empty, or the one table of another file."""
    if not is_workbook(path):
        return [stream_table(path, expected)]
    return [table for _, table in _candidates(path, expected)]


def without_copies(sheets: Sequence[Table]) -> list[Table]:
    """Less those that are a copy of another sheet, or a selection from it."""
    if len(sheets) == 1:
        return list(sheets)
    filled = [replace(sheet, rows=tuple(sheet.rows)) for sheet in sheets]
    contents = [{frozenset(row.cells.items()) for row in sheet.rows} for sheet in filled]
    kept: list[int] = []
    for at in sorted(range(len(filled)), key=lambda at: len(contents[at]), reverse=True):
        if not any(contents[at] <= contents[other] for other in kept):
            kept.append(at)
    return [filled[at] for at in sorted(kept)]


def _is_alike(names: set[str], others: set[str]) -> bool:
    """Two headers that are the same, or long and the same but for a column."""
    differences = max(len(names - others), len(others - names))
    return differences == 0 or (differences == 1 and len(names & others) > 1)


def _candidates(path: Path, expected: Iterable[str]) -> list[tuple[tuple[int, int, bool], Table]]:
    """The table that each sheet or separator gives, with how well its header fits."""
    keys = {name_key(name) for name in expected}
    if not path.is_file():
        cause = "is a folder, not a table" if path.is_dir() else "does not exist"
        raise InputError(f"{path}: {cause}. Check the name.")
    found = []
    for sheet, records in enumerate(ways_to_read(path, lambda name: name_key(name) in keys), 1):
        filled = (record for record in records if record.fault or any(map(str.strip, record.cells)))
        head = list(islice(filled, HEAD_ROWS))
        merits = [_merit_as_header(record, head[at + 1 :], keys) for at, record in enumerate(head)]
        if merits:
            at = merits.index(max(merits))
            table = _table(path, sheet, head[:at], head[at], head[at + 1 :], filled)
            found.append(((*merits[at], at + 1 < len(head)), table))
    if not found:
        raise InputError(f"{path}: is empty. Give a table with a header row.")
    return found


def _table(
    path: Path,
    sheet: int,
    title: list[Record],
    header: Record,
    first: list[Record],
    rest: Iterator[Record],
) -> Table:
    if len(header.cells) > MOST_COLUMNS:
        raise InputError(f"{path}: has over {MOST_COLUMNS:,} columns. Export only those needed.")
    passed_over = Counter({"line above the header": len(title)})
    top = first[0].cells if first and len(header.cells) > 1 else []
    if top and all(_UNIT.fullmatch(cell.strip()) for cell in top):
        first = first[1:]
        passed_over["row of units"] += 1
    columns = tuple(column_names(header.cells))
    rows = _rows(columns, header, chain(first, rest), passed_over)
    return Table(path, columns, rows, sheet, passed_over)


def column_names(header: Iterable[str]) -> Iterator[str]:
    """A repeated name gets spaces, so that it differs as a key but not as a name."""
    seen = Counter[str]()
    for at, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {at}"
        yield name + " " * seen[name]
        seen[name] += 1


def _merit_as_header(record: Record, below: list[Record], keys: set[str]) -> tuple[int, int]:
    """The expected names that it holds; then how many short names, if the rows below fit."""
    names = {name_key(cell) for cell in record.cells[:MOST_COLUMNS] if len(cell) < 80} - {""}
    if known := len(names & keys):
        return known, len(names)
    width = len(record.cells)
    fits = 2 * sum(len(other.cells) == width for other in below) >= len(below)
    # Half its names are enough, so that a blank over an index does not lose to the first row.
    if not fits or 2 * len(names) <= width:
        return 0, 0
    return 0, width if below else min(width, 2)


def _is_figure(cell: str) -> bool:
    """Whether it fits a row of totals: a number, or a formula that failed or was never computed."""
    return cell.lstrip()[:1] in "=#" or not any(map(str.isalpha, cell))


def _rows(
    columns: tuple[str, ...], header: Record, records: Iterator[Record], passed_over: Counter[str]
) -> Iterator[Row]:
    width = len(columns)
    for number, cells, fault, line in records:
        if cells == header.cells:  # exports that were joined end to end
            passed_over["repeated header"] += 1
        elif cells and _TOTAL.fullmatch(cells[0]) and all(map(_is_figure, cells[1:])):
            passed_over["row of totals"] += 1
        elif len(cells) > 1 or line.strip() != "```":  # it was pasted from Markdown
            missing = width - len(cells)
            if missing > 0:
                cells = cells + [""] * missing
            elif missing < 0 and any(map(str.strip, cells[width:])):
                fault = fault or "has more cells than the header"
            yield Row(number, dict(zip(columns, cells, strict=False)), fault, line, missing)
