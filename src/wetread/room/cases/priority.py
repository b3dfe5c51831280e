"""A case's place on the worklist, from its lesions and its ranking."""

from collections.abc import Mapping
from typing import Any

from wetread.core.differential import NORMAL, Assessment
from wetread.core.features import CLEAR_SIGNAL
from wetread.core.lesions import Lesions, raises_alert
from wetread.core.reports import Priority
from wetread.core.signal import Signal

_PRESSING = (
    Signal.RESTRICTED_DIFFUSION,
    Signal.BRIGHT_DWI,
    Signal.ENHANCEMENT,
    Signal.SUSCEPTIBILITY,
)
_PRESSING_ML = 2.0


def _is_pressing(signal: str, volume_ml: float) -> bool:
    """Small white matter lesions raise an alert, but are too common to go to the top."""
    return signal in _PRESSING or volume_ml >= _PRESSING_ML


def _pressing_lesion(result: Mapping[str, Any], lesions: Lesions | None) -> str:
    """In words; empty if there is none."""
    if lesions is None:  # stored by 0.2.0, which described no lesion but those outside the nuclei
        found = (_is_pressing(e["signal"], e["volume_ml"]) for e in result["lesions_elsewhere"])
        return "lesion outside the nuclei" if any(found) else ""
    counted = [lesion for lesion in lesions.each if not lesions.is_mineral(lesion)]
    for signal in sorted(lesions.alerting, key=lambda signal: signal not in _PRESSING):
        volumes = [lesion.signals.get(signal, 0) for lesion in counted]
        if raises_alert(signal, volumes) and _is_pressing(signal, max(volumes)):
            return f"lesion with {signal.label}" if signal in _PRESSING else "large lesion"
    return ""


def case_priority(
    result: Mapping[str, Any], lesions: Lesions | None, assessment: Assessment
) -> tuple[str, str]:
    """With its reason."""
    first = assessment.ranking[0]
    if first.time_critical and assessment.fit != "too_little_known":
        return Priority.CRITICAL, f"{first.name} leads"
    if lesion := _pressing_lesion(result, lesions):
        return Priority.URGENT, lesion
    if assessment.time_critical:
        return Priority.URGENT, f"{assessment.time_critical[0].name} is plausible"
    if first.diagnosis != NORMAL:
        return Priority.ROUTINE, f"{first.name} leads"
    features = assessment.features
    if features.abnormal_signals or result["alerts"]:
        return Priority.ROUTINE, "abnormal signal"
    if any(features.values[signal] is None for signal in CLEAR_SIGNAL):
        return Priority.ROUTINE, "nothing found, but sequences are missing"
    return Priority.NORMAL, "nothing found"
