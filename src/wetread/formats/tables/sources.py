"""The rows of CSV, spreadsheet, Parquet and JSON files, before a header is chosen."""

import csv
import json
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from wetread.core.errors import InputError
from wetread.formats.json_files import LINE_SUFFIXES, json_document, json_lines
from wetread.formats.text import LONGEST_LINE, decode, encodable, lines_of, open_text, read_text

HEAD_ROWS = 30
"""The header is looked for in this many rows."""
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MOST_SHEET_BYTES, MOST_SHEET_CELLS = 1 << 30, 50_000_000
_DIMENSION = re.compile(rb'dimension ref="([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})"')
_PARQUET_ROWS = 20_000


class Record(NamedTuple):
    number: int
    cells: list[str]
    fault: str = ""
    line: str = ""
    """As it stands in a file of separated values; empty for other files."""


def is_workbook(path: Path) -> bool:
    start = read_text(path, 4096)
    return start.startswith("PK\3\4") or (
        "\0" in start and path.suffix.lower() in WORKBOOK_SUFFIXES
    )


def ways_to_read(path: Path, is_expected: Callable[[str], bool]) -> Iterator[Iterator[Record]]:
    """Each way to read the file: one per sheet, or per separator."""
    start, suffix = read_text(path, 4096), path.suffix.lower()
    if start.startswith("PAR1") or suffix == ".parquet":
        yield _parquet(path)
    elif is_workbook(path):
        yield from _sheets(path)
    elif start.count("\0") > 2 or re.match("[\0-\b]", start):
        raise InputError(f"{path}: is not a table. Give CSV, TSV, XLSX, Parquet or JSON Lines.")
    elif re.match(r"\s*\[\s*\{", start):
        yield _json_records(path, enumerate(json_document(path), 1), is_expected)
    elif start.lstrip().startswith("{") or (start and suffix in LINE_SUFFIXES):
        yield _json_records(path, json_lines(path), is_expected)
    elif start and suffix == ".json":
        raise InputError(f"{path}: does not start as a JSON list of objects. Export it again.")
    else:
        yield from (_separated(path, mark) for mark in ",;\t|" if mark == "," or mark in start)


def _separated(path: Path, separator: str) -> Iterator[Record]:
    """The file's records. Lines that a stray quote swallowed are read again, each by itself."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    taken: list[str] = []

    def noted(lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            taken.append(line)
            if len(line) > LONGEST_LINE:
                raise csv.Error
            yield line

    def alone(number: int, line: str) -> Record:
        if len(line) > LONGEST_LINE:
            return Record(number, next(csv.reader([line[:1000]], **dialect)), "is too long")
        # A second line is drawn into the row only by a quote that is still open.
        rows = list(csv.reader([line, ""], **dialect))
        fault = "has a quote that is not closed" if len(rows) == 1 else ""
        return Record(number, rows[0], fault, line)

    with open_text(path) as file:
        unread, number = lines_of(file), 1
        again: list[str] = []
        while True:
            try:
                for cells in csv.reader(noted(chain(again, unread)), strict=True, **dialect):
                    yield Record(number, cells, "", "".join(taken))
                    number += len(taken)
                    taken.clear()
                return
            except csv.Error:
                # A row of several lines that began on any but the last would fail there too.
                again = [taken.pop()] if len(taken) > 1 else []
                yield from (alone(number + at, line) for at, line in enumerate(taken))
                number += len(taken)
                taken.clear()


def _json_records(
    path: Path, items: Iterator[tuple[int, Any]], is_expected: Callable[[str], bool]
) -> Iterator[Record]:
    first = list(islice(items, 1000))
    names = dict.fromkeys(name for _, item in first if isinstance(item, dict) for name in item)
    if not names:
        raise InputError(f"{path}: is not JSON Lines. Save it with one whole object on each line.")
    yield Record(0, list(map(encodable, names)))
    for number, item in chain(first, items):
        if isinstance(item, dict):
            late = any(item[name] and is_expected(name) for name in item if name not in names)
            fault = "has a field that the first 1,000 rows lack" if late else ""
            yield Record(number, [cell_text(item.get(name)) for name in names], fault)
        else:
            yield Record(number, [], "is not a JSON object")


def _parquet(path: Path) -> Iterator[Record]:
    import polars as pl

    try:
        frame = pl.scan_parquet(path, glob=False)
        yield Record(0, frame.collect_schema().names())
        start = 0
        while rows := frame.slice(start, _PARQUET_ROWS).collect().rows():
            for number, row in enumerate(rows, start + 1):
                yield Record(number, [cell_text(cell) for cell in row])
            start += len(rows)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise InputError(f"{path}: is not a whole Parquet file. Export it again.") from error


def _check_workbook(path: Path) -> None:
    """Refuse what would not fit in memory. A sheet is one rectangle, to its farthest cell."""
    with zipfile.ZipFile(path) as book:
        if sum(member.file_size for member in book.infolist()) > MOST_SHEET_BYTES:
            raise InputError(f"{path}: unpacks to over {MOST_SHEET_BYTES >> 30} GB. Export CSV.")
        for name in book.namelist():
            with book.open(name) as member:
                found = _DIMENSION.search(member.read(4096))
            if found and _cells(*found.groups()) > MOST_SHEET_CELLS:
                raise InputError(
                    f"{path}: a sheet reaches to {(found[3] + found[4]).decode()}; the limit is "
                    f"{MOST_SHEET_CELLS:,} cells. Delete stray rows and columns, or save it as CSV."
                )


def _cells(left: bytes, top: bytes, right: bytes, bottom: bytes) -> int:
    from xlsxwriter.utility import xl_cell_to_rowcol

    first, last = (xl_cell_to_rowcol(cell.decode()) for cell in (left + top, right + bottom))
    return int((last[0] - first[0] + 1) * (last[1] - first[1] + 1))


def _sheets(path: Path) -> Iterator[Iterator[Record]]:
    import fastexcel

    try:
        if zipfile.is_zipfile(path):
            _check_workbook(path)
        book = fastexcel.read_excel(path.read_bytes())
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            rows = sheet.to_polars().iter_rows()
            yield (
                # Excel stores a carriage return inside a cell as this escape.
                Record(number, [cell_text(cell).replace("_x000D_", "\r") for cell in row])
                for number, row in enumerate(rows, 1)
            )
    except InputError:
        raise
    except Exception as error:  # zipfile and fastexcel fail in many ways
        raise InputError(
            f"{path}: is damaged, locked or not a spreadsheet. Save it again as XLSX or CSV."
        ) from error


def is_prose(name: str) -> bool:
    """Whether a text stands where a file's name should. No message may then quote it."""
    reads_so = "\n" in name or len(name) > 255 or (" " in name and name.endswith("."))
    return reads_so and not os.path.exists(name)


def cell_text(value: object) -> str:
    """A value as it would stand in CSV. None, NaN and pandas' NA and NaT are empty."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, bytes):
        return decode(value)
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if value is None or type(value).__name__ == "NAType":  # NA has no truth value
        return ""
    return str(value) if value == value else ""
