"""Rows of reports that an export broke, by leaving a line break or a quote in a text unguarded.

The first half of such a report may read as normal, so it is never passed on alone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from wetread.formats.tables.reading import Row, Table

MENDED = "mended"
_MOST_LINES = 2000
_SPACE_AFTER_FIRST_COMMA = re.compile(r'[^,;\t|"]*+[,;] ')
_DIGIT = re.compile(r"\d")


def whole_rows(table: Table, text: str, id: str | None) -> Iterator[Row]:
    """Each row with the stray lines below it: mended where that is sure, or else with a fault."""
    layout = _Layout(table, text, id)
    lines: list[Row] = []
    for row in table.rows:
        if lines and not (len(lines) < _MOST_LINES and layout.goes_on(lines, row)):
            yield from layout.finished(lines)
            lines = []
        lines.append(row)
    if lines:
        yield from layout.finished(lines)


def _shape(cell: str) -> str:
    """`CT-0012` is `a-9`. The ids of one table share a shape, which a stray sentence lacks."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", cell[:200]))


@dataclass
class _Layout:
    table: Table
    text: str
    id: str | None

    def __post_init__(self) -> None:
        columns = self.table.columns
        self._after_text = len(columns) - 1 - columns.index(self.text)
        self._id_is_after_text = self.id in columns[columns.index(self.text) + 1 :]
        self._key = self.id or next((name for name in columns[:1] if name != self.text), None)

    def goes_on(self, lines: list[Row], row: Row) -> bool:
        """Whether this row is really one more line of the text above."""
        above = lines[0]
        if any(each.missing == len(each.cells) for each in (above, row)):
            return False  # a broken line of JSON gives no cells, and is a report of its own
        if self._id_is_after_text and lines[-1].missing > 0 and not lines[-1][self.id]:
            return True
        if not self._key and (above.fault or above.line.count('"') % 2):
            # With no other column, only the closing quote tells where it ends.
            is_open = above.line.startswith('"') and not lines[-1].line.rstrip().endswith('"')
            return is_open and not row.line.startswith('"')
        key, key_above = row[self._key], above[self._key]
        if key.isalnum() and not key.isalpha() and row.missing <= 0:  # the usual row
            return False
        if key and _shape(key) == _shape(key_above):
            return False
        if row.missing > self._after_text:  # it ends before the text's column
            return True
        if not key or self._is_quoted(row):
            return False
        comma = _SPACE_AFTER_FIRST_COMMA.match
        if comma(row.line) and not comma(above.line):
            return True
        if not (self.id or row.missing > 0 or above.missing > 0 or len(lines) > 1):
            return key.upper().startswith(("IMPRESSION:", "FINDINGS:", "ADDENDUM:"))
        has_words = key.count(" ") > 1 or (" " in key and not _DIGIT.search(key))
        is_sentence = (
            ": " in key or key.count(" ") > 2 or (key.endswith((".", ":")) and key[-2:-1].isalpha())
        )
        return " " not in key_above and (
            is_sentence or (has_words and _DIGIT.search(key_above) is not None)
        )

    def finished(self, lines: list[Row]) -> Iterator[Row]:
        row, *strays = lines
        if not row.fault and self._after_text and self._has_bare_comma(row):
            row = replace(row, fault="has a separator in a text that is not quoted")
        if not strays and not row.fault:
            yield row
            return
        rest = "\n".join(map(self._as_written, strays))
        ends_in_text = row.missing == self._after_text
        is_whole = not ends_in_text or (self._is_quoted(row) and '"' not in rest)
        if is_whole and not row.fault and row[self.text]:
            yield row
            blank = replace(strays[0], cells=dict.fromkeys(row.cells, ""))
            yield self._with_text(blank, rest, "is not a whole row")
        elif row.fault or self._after_text or self._is_quoted(row) or not row[self.text]:
            start = row.line.find(row[self.text][:20].partition('"')[0]) if row[self.text] else -1
            first = row.line[start:].rstrip() if start >= 0 else row[self.text]
            fault = row.fault or f"runs on to row {strays[-1].number}"
            yield self._with_text(row, f"{first}\n{rest}", fault)
        else:
            self.table.passed_over[MENDED] += 1
            yield self._with_text(row, f"{row[self.text]}\n{rest}")

    def _is_quoted(self, row: Row) -> bool:
        start = row.cells[self.text][:8].partition('"')[0]
        return bool(start) and f'"{start}' in row.line and row.line.count('"') > 1

    def _has_bare_comma(self, row: Row) -> bool:
        """In a sentence a space follows a comma, and between cells none does."""
        if not row.line or not row[self.text] or row.line.startswith(row[self.text]):
            return row.missing < 0 and f"{row[self.text]}, " in row.line
        cut = any(f"{row[self.text]}{comma} " in row.line for comma in ",;")
        return cut and not _SPACE_AFTER_FIRST_COMMA.match(row.line)

    def _as_written(self, row: Row) -> str:
        return row.line.rstrip(",;\t\r\n") or ", ".join(filter(None, row.cells.values()))

    def _with_text(self, row: Row, text: str, fault: str = "") -> Row:
        return replace(row, cells={**row.cells, self.text: text}, fault=fault)
