"""Which rows of a table carry one text, by their ids and line numbers.

Texts that share an accession are put together later, by `reports/versions/`, for all formats.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from wetread.core.reports import names_one
from wetread.core.text.parts import find_addendum
from wetread.formats.reports.columns import ExportColumns
from wetread.formats.tables.broken_rows import whole_rows
from wetread.formats.tables.reading import Row, Table

_OPENING = re.compile(r"\W{0,9}(?:exam|ct\b|history|indication|clinical|technique|findings)", re.I)
_LATER_SECTION = re.compile(r"(?:impression|conclusion)s? ?:", re.IGNORECASE)


def with_rows_below(table: Table, columns: ExportColumns) -> Iterator[list[Row]]:
    """Some exports fill in the id on a report's first row only, as merged cells do."""
    group: list[Row] = []
    for row in whole_rows(table, columns.text, columns.id):
        if group and not (columns.id and _goes_on(group, row, columns)):
            yield from _unless_two_reports(group, columns)
            group = []
        group.append(row)
    if group:
        yield from _unless_two_reports(group, columns)


def _unless_two_reports(group: list[Row], columns: ExportColumns) -> list[list[Row]]:
    """In a table of only ids and texts, one sentence without an id may be a report of its own."""
    if len(group) == 2 and len(group[0].cells) == 2 and not group[1][columns.id]:
        above, text = (row[columns.text] for row in group)
        if above.endswith(".") and text[:1].isupper() and ":" not in above + text:
            return [group[:1], group[1:]]
    return [group]


def _goes_on(group: list[Row], row: Row, columns: ExportColumns) -> bool:
    """Whether a row is more of the report above, and not one whose id is missing or used twice."""
    first, name = group[0], row[columns.id]
    if name and (columns.accession or columns.line or name != first[columns.id]):
        return False  # accessions and line numbers join rows later, wherever they stand
    text = row[columns.text]
    if name:
        in_column = not text and any(row[column] for column in columns.addenda)
        is_addendum = in_column or find_addendum(text[:60]) is not None
        return is_addendum or _reads_on(group, text, columns)
    if not first[columns.id] or row.fault or row.missing > 0:
        return False
    if row[columns.line].isdecimal():
        return _line_number(row, columns) > _line_number(group[-1], columns)
    texts = {columns.text, columns.id, *columns.addenda, *(name for _, name in columns.sections)}
    others = [name for name in row.cells if name not in texts]
    if any(row[name] and row[name] != first[name] for name in others):
        return False
    return not _is_whole_report(text)


def _is_whole_report(text: str) -> bool:
    return bool(_OPENING.match(text) and _LATER_SECTION.search(text))


def _reads_on(group: list[Row], text: str, columns: ExportColumns) -> bool:
    """An id may be used twice by mistake, so rows that share one must also read as lines."""
    above = group[-1][columns.text]
    if _is_whole_report(text):
        return False
    is_cut = above.endswith((":", ",")) or (above[-1:].isalnum() and text[:1].islower())
    is_impression = bool(_LATER_SECTION.match(text)) and not _LATER_SECTION.search(above)
    in_lines = len(group) > 1 and find_addendum(above[:60]) is None
    return in_lines or is_cut or is_impression


def _line_number(row: Row, columns: ExportColumns) -> int:
    cell = row[columns.line].removesuffix(".0")
    return int(cell[:9]) if cell.isdecimal() else 0


def by_line_number(
    groups: Iterable[list[Row]], ahead: Iterable[list[Row]], columns: ExportColumns
) -> Iterator[list[Row]]:
    """The rows of each report, wherever they stand in the table.

    `ahead` gives the same rows, to be counted, so that a report is held only until it is whole.
    """

    def study(at: int, rows: list[Row]) -> object:
        name = rows[0][columns.accession] or rows[0][columns.id]
        if not names_one(name) and (columns.accession or not name.isalpha()):
            return at  # a placeholder such as N/A, or an accession that was rounded
        return name, rows[0][columns.patient]

    left = Counter(hash(study(at, rows)) for at, rows in enumerate(ahead))
    waiting: dict[object, list[Row]] = defaultdict(list)
    for at, rows in enumerate(groups):
        waiting[key := study(at, rows)] += rows
        left[hash(key)] -= 1
        while waiting and left[hash(first := next(iter(waiting)))] <= 0:
            yield from _texts_of_study(waiting.pop(first), columns)
    for rows in waiting.values():
        yield from _texts_of_study(rows, columns)


def _texts_of_study(rows: list[Row], columns: ExportColumns) -> Iterator[list[Row]]:
    """Line numbers that repeat belong to several versions, addenda or examinations."""

    def number(row: Row) -> int:
        return _line_number(row, columns)

    def repeats(some: list[Row]) -> bool:
        return len(set(map(number, some))) < len(some)

    # The id tells them apart too, unless it is each row's own.
    ids = [columns.id] if len({row[columns.id] for row in rows}) < len(rows) else []
    marks = (
        [*ids, columns.stage, columns.issued, columns.exam, columns.kind] if repeats(rows) else []
    )
    texts: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    mark: tuple[str, ...] = ()
    for row in rows:
        if row[columns.id] or not texts:
            mark = tuple(row[column] for column in marks)
        texts[mark].append(row)
    for text in texts.values():
        # Versions follow each other (1 2 3 1 2), or were sorted into each other (1 1 2 2 3).
        is_sorted = all(number(one) <= number(other) for one, other in pairwise(text))
        versions: dict[int, dict[int, Row]] = defaultdict(dict)
        seen, version = Counter[int](), 0
        for row in text:
            if is_sorted:
                version = seen[number(row)]
            elif number(row) in versions[version]:
                version += 1
            seen[number(row)] += 1
            versions[version][number(row)] = row
        yield from ([lines[at] for at in sorted(lines)] for lines in versions.values())
