"""Reports' details on the worklist: which of them count, and how they are asked for."""

from collections.abc import Mapping

from wetread.core.errors import InputError
from wetread.core.reports import COMPARTMENTS, DETAILS, Labels, State
from wetread.pages.details import detail_in_words, stated
from wetread.room.store.worklist import DetailFilter

_OF_FINDING = {
    "hemorrhage": (
        *COMPARTMENTS,
        *("acute_hemorrhage", "hemorrhage_side", "hemorrhage_change", "subdural_mm"),
    ),
    "mass_effect": ("midline_shift", "midline_shift_mm"),
    "fracture": ("calvarial_fracture",),
    "infarct": ("acute_infarct",),
}
_USUAL_CUTS_MM = {"midline_shift_mm": 5, "subdural_mm": 10}


def details_that_count(labels: Labels, states: Mapping[str, State]) -> dict[str, str | float]:
    """Those that the report states, less those of a finding that a reviewer struck out."""
    details = stated(labels.details)
    for key, finding in labels.findings.items():
        if states[key] == State.ABSENT != finding.state:
            for detail in _OF_FINDING.get(key, ()):
                details.pop(detail, None)
    return details


def offered_filters() -> list[tuple[str, str]]:
    """What the worklist's page offers: as `parse_filter` takes it, and in words."""
    offered = []
    for key, values in DETAILS.items():
        if key in _USUAL_CUTS_MM:
            least = _USUAL_CUTS_MM[key]
            offered.append((f"{key}:{least}", f"{detail_in_words(key, least)} or more"))
        elif State.PRESENT in values:
            offered.append((key, detail_in_words(key, State.PRESENT)))
        else:
            offered += [(f"{key}:{v}", detail_in_words(key, v)) for v in values if stated({key: v})]
    return offered


def parse_filter(typed: str) -> DetailFilter:
    """`subdural`, `hemorrhage_side:left`, or `subdural_mm:10` for that much or more."""
    key, _, value = typed.partition(":")
    if key not in DETAILS:
        raise InputError(f"The details are {', '.join(DETAILS)}. Use one of those keys.")
    if not value:
        return DetailFilter(key)
    if DETAILS[key]:
        known = [each for each in DETAILS[key] if stated({key: each})]
        if value not in known:
            raise InputError(f"The worklist finds {key} as {' or '.join(known)}.")
        return DetailFilter(key, value=value)
    if not value.replace(".", "", 1).isdecimal():
        raise InputError(f"{key} takes the least number of millimetres, as in {key}:5.")
    return DetailFilter(key, least=float(value))
