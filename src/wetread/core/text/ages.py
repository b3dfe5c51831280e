"""Ages, as people type them and as headers hold them."""

import re
from unicodedata import normalize

from wetread.core.errors import InputError

OLDEST = 120
# A bare "m" is months only in DICOM's form, 018M: "67M" is how people write a man of 67.
_AGE = re.compile(
    r"[>≥]?\s*(?P<number>\d{1,3}(?:[.,]\d+)?(?:e[+-]?\d\d?)?)\+?[\s-]*"
    r"(?:(?P<y>y|yo|y/o|y\.o|yrs?|years?)|(?P<m>(?<=^\d{3})m|mos?|months?)"
    r"|(?P<w>w|wks?|weeks?)|(?P<d>d|days?))?\.?(?:[\s-]*old)?"
)
_PER_YEAR = {"y": 1.0, "m": 12.0, "w": 52.18, "d": 365.25}


def parse_age(typed: object) -> float:
    """In years. The message never repeats the text."""
    if match := _AGE.fullmatch(normalize("NFKC", str(typed)).strip().casefold()):
        unit = next((unit for unit in _PER_YEAR if match[unit]), "y")
        years = float(match["number"].replace(",", ".")) / _PER_YEAR[unit]
        if years <= OLDEST:
            return years
    raise InputError(
        f"age must be years from 0 to {OLDEST}, such as 67 or '18 months'; leave it out if unknown."
    )


def age_or_none(typed: object) -> float | None:
    """For headers and exports, where an age that cannot be read is just unknown."""
    try:
        return parse_age(typed)
    except InputError:
        return None
