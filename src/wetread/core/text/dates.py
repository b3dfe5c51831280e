"""Dates and times, as HL7, DICOM, FHIR, spreadsheets and people write them."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED_MONTH = re.compile("|".join(_MONTHS))
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)[ t]?(\d\d)?:?(\d\d)?:?(\d\d)?")
_SPREADSHEET_DAY = re.compile(r"\d{5}(?:[.,]\d+)?")
_ZONE = re.compile(r"(?:\d{10}|:\d\d)[\d.]* ?([-+])(\d\d):?(\d\d)$")
_CLOCK = re.compile(r"\d\d?:\d\d.*")
_EXAM_YEARS = range(1971, 2300)
"""Exports write 1900, 1970 or 9999 for no date. Data sets with shifted dates reach past 2200."""


@lru_cache(256)
def parse_date(text: str, day_first: bool = False) -> datetime | None:
    """The time, in UTC if it names a zone. `day_first` settles a date such as 01/02/2024."""
    local, ahead = _local_time(text, day_first)
    try:
        return local and local - ahead
    except OverflowError:
        return None


def exam_date(text: str, day_first: bool = False, time: str = "") -> str:
    """An examination's local date and time, as 2024-03-01T14:30:00; empty if it is no whole date.

    `time` is the time of day, where that is given apart.
    """
    local, _ = _local_time(text, day_first)
    if local is None or local.year not in _EXAM_YEARS:
        return ""
    if clock := _CLOCK.search(time):
        local = _local_time(f"{local:%Y-%m-%d} {clock[0]}", False)[0] or local
    elif digits := time.partition(".")[0]:  # 0930 or 093000, perhaps without its zero
        padded = digits.zfill(len(digits) + len(digits) % 2)
        local = _local_time(f"{local:%Y%m%d}{padded}", False)[0] or local
    return local.isoformat(timespec="seconds")


def is_day_first(column: Iterable[str]) -> bool:
    """Whether a column's dates put the day before the month, as 25/02/2024 shows.

    Raises ValueError, with the cause, if that matters and they do not show it.
    """
    shown, matters = set(), False
    for text in column:
        month_first, day_first = (_local_time(text, order)[0] for order in (False, True))
        if month_first and day_first:
            matters = matters or month_first != day_first
        elif month_first or day_first:
            shown.add(day_first is not None)
    if len(shown) == 2:
        raise ValueError("has dates with the day first and dates with the month first")
    if matters and not shown:
        raise ValueError("has dates that may have the day or the month first")
    return True in shown


@lru_cache(256)
def _local_time(text: str, day_first: bool) -> tuple[datetime | None, timedelta]:
    """The time on the clock, and how far that is ahead of UTC."""
    text, ahead = text[:100].strip().lower(), timedelta()
    if _SPREADSHEET_DAY.fullmatch(text):
        return datetime(1899, 12, 30) + timedelta(float(text.replace(",", "."))), ahead
    if zone := _ZONE.search(text):
        ahead = timedelta(hours=int(zone[1] + zone[2]), minutes=int(zone[1] + zone[3]))
        text = text[: zone.start(1)]
    compact = _COMPACT.match(text)
    numbers = list(map(int, compact.groups("0") if compact else re.findall(r"\d+", text)))
    if named := _NAMED_MONTH.search(text):
        numbers.insert(1, _MONTHS.index(named[0]) + 1)
    try:
        year, month, day, hour, minute, second, *_ = [*numbers, 0, 0, 0]
        if year < 100:
            year, month, day = (day, month, year) if day_first or named else (day, year, month)
        if half := re.search(r"([ap])\.?m", text):
            hour = hour % 12 + (12 if half[1] == "p" else 0)
        if year < 100:
            year += 2000 if year < 69 else 1900
        return datetime(year, month, day, hour, minute, second), ahead
    except (ValueError, OverflowError):
        return None, ahead


def age_between(born: str, examined: str) -> float | None:
    """Whole years between two dates that start with the year, or the part of a first year."""
    start, end = parse_date(born[:10]), parse_date(examined[:10])  # the local days
    if not (start and end):
        return None
    years = end.year - start.year
    if (end.month, end.day) < (start.month, start.day):
        years -= 1
    return years or (end - start).days / 365.25
