"""Reports from the rows of a table, or of each sheet of a workbook."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from operator import attrgetter
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.reports import OK, Report, stage_of
from wetread.core.text.ages import age_or_none
from wetread.core.text.dates import exam_date, is_day_first
from wetread.core.text.markup import plain_text
from wetread.core.text.parts import joined_lines, titled
from wetread.formats.reports.columns import Columns, ExportColumns
from wetread.formats.reports.parts import with_section
from wetread.formats.reports.rows import by_line_number, with_rows_below
from wetread.formats.tables.reading import NO_VALUE, Row, Table, stream_sheets, without_copies
from wetread.formats.text import encodable

JOINED = "joined to its first line"
_YES = ("y", "yes", "true", "1")
_NO_ADDENDUM = (*NO_VALUE, *_YES, "n", "no", "false", "0", "none", "-")
_age = lru_cache(1000)(age_or_none)


def report_sheets(
    path: Path, named: Columns, passed_over: Counter[str]
) -> list[tuple[Table, ExportColumns]]:
    """The sheets that hold reports. If none does, the error is that of the first."""
    tables = stream_sheets(path, named.expected)
    found, errors = {}, []
    for table in tables:
        try:
            found[table.sheet] = ExportColumns(table, named)
        except InputError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    clear = {sheet: columns for sheet, columns in found.items() if not columns.is_vague} or found
    sheets = without_copies([table for table in tables if table.sheet in clear])
    passed_over["sheet with no column of reports"] += len(tables) - len(clear)
    passed_over["sheet that only repeats another"] += len(clear) - len(sheets)
    for name in named.keep:
        if not any(sheet.column(name) for sheet in sheets):
            sheets[0].require(name, remedy="Check the name that you gave.")
    return [(table, clear[table.sheet]) for table in sheets]


def puts_day_first(table: Table, columns: ExportColumns, named: Columns) -> bool:
    """How to read 01/02/2024 in this table: as the user said, or as its other dates show."""
    if named.patients is None or columns.date is None:
        return False
    if named.patients.day_first is not None:
        return named.patients.day_first
    dates = {row[columns.date] for row in table.rows if not row.fault}
    try:
        return is_day_first(dates)
    except ValueError as cause:
        raise InputError(
            f"{table.path}: column '{columns.date}' {cause}. "
            "Give --date-order day-first or month-first, or export dates as 2024-02-01."
        ) from None


def table_reports(
    path: Path, named: Columns, prefix: str, day_first: Sequence[bool], passed_over: Counter[str]
) -> Iterator[Report]:
    """Where there are no ids, reports are numbered from 1 after the prefix.

    `day_first` says for each sheet how its dates are read.
    """
    numbers = count(1)
    for at, (table, columns) in enumerate(report_sheets(path, named, passed_over)):
        groups = with_rows_below(table, columns)
        if columns.line and columns.id:
            again, _ = report_sheets(path, named, Counter())[at]
            groups = by_line_number(groups, with_rows_below(again, columns), columns)
        for rows in groups:
            yield _report(rows, columns, prefix, next(numbers), day_first[at])
        passed_over.update(table.passed_over)


def report_for_each_row(table: Table, columns: ExportColumns, day_first: bool) -> list[Report]:
    """For a table in memory, whose rows are numbered from 1, and all keep their places.

    Only line numbers join rows here. The report then stands in the place of its first line.
    """
    groups: Iterable[list[Row]] = [[row] for row in table.rows]
    if columns.line and columns.id:
        groups = by_line_number(groups, groups, columns)
    reports = {}
    for first, *others in groups:
        report = _report([first, *others], columns, "", first.number, day_first)
        reports[first.number] = report
        for row in others:
            reports[row.number] = Report(row[columns.id], "", JOINED)
    return [reports[number] for number in sorted(reports)]


def _cell(rows: list[Row], column: str | None, more: Iterable[str] = ()) -> str:
    """A column's plain text over a report's rows. A cell that each row repeats counts once."""
    if column is None:
        return ""
    if len(rows) == 1 and not more:
        return plain_text(_unlisted(rows[0][column]))
    cells = [_with_its_space(row, name) for row in rows for name in (column, *more)]
    return plain_text(joined_lines(cells if len(set(cells)) > 1 else cells[:1])).strip()


def _unlisted(cell: str) -> str:
    """JSON and Parquet may hold a report as a list of its lines."""
    if cell.startswith('["'):
        with suppress(ValueError, TypeError, RecursionError):
            return encodable("\n".join(json.loads(cell)))
    return cell


def _with_its_space(row: Row, column: str) -> str:
    """CSV is read without the space after a comma, but in a text that was cut it parts words."""
    cell = row.cells[column]
    return f" {cell}" if cell and f", {cell}" in row.line else cell


def _text(rows: list[Row], columns: ExportColumns) -> str:
    text = _cell(rows, columns.text, columns.more_text) or _cell(rows, columns.findings)
    if columns.title == "ADDENDUM" and text:
        text = titled("ADDENDUM", text)
    for title, column in columns.sections:
        text = with_section(text, title, _cell(rows, column))
    for column in columns.addenda:
        if (addendum := _cell(rows, column)).lower() not in _NO_ADDENDUM:
            text += "\n\n" + titled("ADDENDUM", addendum)
    return text.lstrip()


def _report(
    rows: list[Row], columns: ExportColumns, prefix: str, number: int, day_first: bool
) -> Report:
    row, text = rows[0], _text(rows, columns)
    broken = next(filter(attrgetter("fault"), rows), None)
    name = row[columns.id] if columns.id else f"{prefix}{number}"
    if (broken and not name) or ((broken or not text) and name.count(" ") > 1):
        name = f"{prefix}row {row.number}"  # a piece of a broken report is no id
    stage = stage_of(row[columns.stage]) if columns.stage else ""
    if columns.kind and _says_addendum(columns.kind, row[columns.kind].lower()):
        stage = stage if stage == "cancelled" else "addendum"
    day = row[columns.date]
    return Report(
        id=name,
        text=text,
        status=f"row {broken.number} {broken.fault}" if broken else OK,
        accession=row[columns.accession],
        study_uid=row[columns.study_uid],
        patient=row[columns.patient],
        age=_age(row[columns.age]) if columns.age else None,
        issued=row[columns.issued],
        stage=stage,
        extra={name: row[column] for name, column in columns.extra.items()},
        exam=row[columns.exam],
        record_number=row[columns.record_number],
        exam_date=day and exam_date(day, day_first, row[columns.time]),
    )


def _says_addendum(column: str, cell: str) -> bool:
    return "addend" in cell or (cell in _YES and "addend" in column.lower())
