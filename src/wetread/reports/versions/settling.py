"""Several texts about one study: which are versions, which are parts, and what counts.

The rule is that a text is never displaced by one that may be only a part of the same report.
Where that is in doubt, the two are joined, so that the higher priority stands.
"""

import sys
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from wetread.core.reports import LATER_UNREAD, OK, SUPERSEDED, Report
from wetread.core.text.dates import parse_date
from wetread.core.text.parts import find_addendum, holds, side_by_side, titled
from wetread.reports.versions.supersession import StudyText, displaces, headings_in, same_exam

_Read = Callable[[], Iterable[Report]]
_Numbers = NDArray[np.intp]
MOST_VERSIONS = 100
"""Past it, the accession is a placeholder, and each report stands alone."""
_MOST_LINES = 2000
_ROWS_HELD_BACK = 2000
_MOST_HELD_BYTES, _BYTES_BESIDE_TEXT = 200 << 20, 500


def resolve(read: _Read) -> Iterator[Report]:
    """The same reports in the same order, with versions settled.

    One of a study's rows gets all the text that counts, and the others are `superseded`. Since any
    row may have a later version, all are seen before the first is given. They are kept meanwhile,
    so that `read` is called once, unless they are too many for memory. It is then called again, and
    a third time to look ahead if a study's rows stand far apart.
    """
    first, again = _with_second_reading(read)
    study, counts, near, far = _grouping(first)
    waiting: dict[int, dict[int, Report]] = defaultdict(dict)
    settled: dict[int, Report | None] = {}  # None for a row that is superseded

    def gather(at: int, report: Report) -> None:
        rows = waiting[study[at]]
        rows[at] = report
        if len(rows) == counts[study[at]]:
            for order in _by_order(waiting.pop(study[at])):
                settled.update(_settled(order))

    ahead = ((at, report) for at, report in enumerate(again()) if far[at])
    queue: deque[tuple[int, Report]] = deque()
    for at, report in enumerate(again()):
        if near[at]:
            gather(at, report)
        while far[at] and at not in settled:
            gather(*next(ahead))
        queue.append((at, report))
        while queue and (queue[0][0] in settled or not near[queue[0][0]]):
            place, row = queue.popleft()
            counting = settled.pop(place, row)
            if counting is None or (counting.stage == "superseded" and counting.status == OK):
                counting = replace(row, status=SUPERSEDED)
            yield counting


def _with_second_reading(read: _Read) -> tuple[Iterable[Report], _Read]:
    """The reports, and the way to get them again: from memory if they fit, or else by `read`."""
    reports, held, size = iter(read()), [], 0
    for report in reports:
        held.append(report)
        size += sys.getsizeof(report.text) + _BYTES_BESIDE_TEXT
        if size > _MOST_HELD_BYTES:
            return chain(iter(held), reports), read  # an iterator lets go of its list at the end
    return held, lambda: held


def _grouping(reports: Iterable[Report]) -> tuple[_Numbers, _Numbers, list[bool], list[bool]]:
    """Each row's study, each study's number of rows, and whether a row has others near or far."""
    keys = np.frombuffer(array("q", map(_study, reports)), np.int64)
    _, first, study, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    last = first.copy()
    np.maximum.at(last, study, np.arange(len(keys)))
    repeated = (counts[study] > 1) & (counts[study] <= _MOST_LINES) & (keys != 0)
    is_close = (last - first)[study] < _ROWS_HELD_BACK
    return study, counts, (repeated & is_close).tolist(), (repeated & ~is_close).tolist()


def current(versions: Sequence[Report]) -> Report:
    """The report that counts, of one study's versions in the order of their arrival."""
    return _joined(*_counting(_texts(dict(enumerate(versions)), in_order=True)))[1]


def _settled(rows: dict[int, Report]) -> Mapping[int, Report | None]:
    usable = {at: row for at, row in rows.items() if row.is_usable}
    if not usable or len(texts := _texts(usable, in_order=False)) > MOST_VERSIONS:
        return rows
    at, report = _joined(*_counting(texts))
    unread = {place: row for place, row in rows.items() if place not in usable}
    if any(_may_be_later(row, report, place > at) for place, row in unread.items()):
        report = replace(report, status=LATER_UNREAD)
    return {**unread, **dict.fromkeys(usable), at: report}


def _may_be_later(unread: Report, counting: Report, stands_below: bool) -> bool:
    """Whether a row that could not be read may replace the report that counts, or add to it."""
    new, old = StudyText({0: unread}, 0), StudyText({0: counting}, 0)
    if unread.stage in ("cancelled", "superseded") or not same_exam(new, old):
        return False
    if new.rank > old.rank or (unread.stage == "addendum" and counting.stage != "addendum"):
        return True
    if unread.status == OK:  # it is only empty, as a notice of an order's progress is
        return False
    times = _times([counting.issued, unread.issued])
    if times and times[0] != times[1]:
        return times[1] > times[0]
    return stands_below and new.rank == old.rank


def _study(report: Report) -> int:
    """0 for a report that can be no version of another."""
    study = report.study
    return hash((study, report.patient)) if study else 0


def _by_order(rows: dict[int, Report]) -> Iterable[dict[int, Report]]:
    """Rows that name no order go with the first order that is named."""
    first = next((row.order for row in rows.values() if row.order), "")
    orders: dict[str, dict[int, Report]] = defaultdict(dict)
    for at, row in rows.items():
        orders[row.order or first][at] = row
    return orders.values()


def _texts(rows: dict[int, Report], in_order: bool) -> list[StudyText]:
    """Oldest first. Where dates are lacking, `in_order` lets the order of arrival stand in."""
    dates = _times([row.issued for row in rows.values()])
    if dates:
        seconds = [(date - datetime.min).total_seconds() for date in dates]
        times = dict(zip(rows, seconds, strict=True))
    else:
        times = {at: at if in_order else 0 for at in rows}
    texts: list[StudyText] = []
    previous = None
    for at in sorted(rows, key=lambda at: times[at]):
        if previous and _is_next_line(previous, rows[at]):
            texts[-1].rows[at] = rows[at]
        else:
            texts.append(StudyText({at: rows[at]}, times[at]))
        previous = rows[at]
    return texts


def _is_next_line(above: Report, row: Report) -> bool:
    """Exports with a row for each line repeat all the other columns."""
    if (above.stage, above.issued, above.exam) != (row.stage, row.issued, row.exam):
        return False
    if row.text == above.text or find_addendum(row.text) or len(headings_in(row.text)) == 2:
        return False
    return not (find_addendum(above.text) and above.text.rstrip().endswith("."))


def _counting(texts: list[StudyText]) -> tuple[list[StudyText], list[StudyText]]:
    """The parts of the report, and its addenda."""
    reports = [text for text in texts if not text.is_addendum]
    kept: list[StudyText] = []
    reports.sort(key=lambda text: text.rank)
    for text in reversed(reports):
        if not any(displaces(other, text) for other in kept):
            kept.append(text)

    # Only an addendum that came after the report, and is about the same examination, may deny
    # its findings. Others just add to them: HL7's status A also marks partial results.
    parts, addenda = [], []
    after_report = not kept
    for text in texts:
        if text.is_addendum and after_report and all(same_exam(text, each) for each in kept):
            addenda.append(text)
        elif text.is_addendum or text in kept:
            parts.append(text)
        after_report = after_report or text is kept[0]

    counting = [*parts, *addenda]
    for text in sorted(counting, key=lambda text: text.rank):
        if any(other is not text and holds(other.text, text.text) for other in counting):
            counting.remove(text)
    return [text for text in parts if text in counting], [t for t in addenda if t in counting]


def _joined(parts: list[StudyText], addenda: list[StudyText]) -> tuple[int, Report]:
    """The whole report, and the row that stands for it: its last addendum, or its best part."""
    if not parts:
        parts, addenda = addenda[:1], addenda[1:]
    added = (titled("ADDENDUM", addendum.text) for addendum in addenda)
    text = "\n\n".join([side_by_side([part.text for part in parts]), *added])
    # An examination without a name may be the head, so then none is named.
    names = dict.fromkeys(part.first.exam for part in parts)
    exam = "" if "" in names else "; ".join(names)
    last = addenda[-1] if addenda else max(parts[::-1], key=lambda part: part.rank)
    at = max(last.rows)
    row = last.rows[at]
    return at, row if (row.text, row.exam) == (text, exam) else replace(row, text=text, exam=exam)


def _times(stamps: Sequence[str]) -> list[datetime] | None:
    """Month first or day first, whichever puts one study's versions closer together."""
    orders = ([parse_date(stamp, day_first) for stamp in stamps] for day_first in (False, True))
    whole = (list(filter(None, times)) for times in orders if all(times))
    return min(whole, key=lambda times: max(times) - min(times), default=None)
