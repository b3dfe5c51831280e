"""Which sequence a series is, from its name, image type and timing, on any vendor."""

from dataclasses import dataclass

from wetread.core.sequences import Sequence
from wetread.studies import names
from wetread.studies.diffusion import WEIGHTED
from wetread.studies.series import Headers

_OTHER_TYPES = {
    "a localiser": {"LOCALIZER"},
    "an exponential ADC map": {"EADC", "EXP", "ATTNTD", "DIFFUSION_ATTNTD"},
    "a tensor map, not ADC": {"FA", "TENSOR", "TENSOR_B0", "DIFFUSION_ANISO"},
    "a phase image": {"P", "PHASE", "PHASE MAP"},
    "a projection": {"MIP", "MNIP", "MINIP", "MIN IP", "MIN_IP", "MINIMUM", "MAXIMUM", "PJN"},
    "a subtraction": {"SUB", "SUBTRACTION"},
    "a screen capture": {"SCREEN SAVE"},
    "a parameter map": {"T1 MAP", "T2 MAP", "T2_STAR MAP", "T1_MAP", "T2_MAP", "FIELD_MAP"},
    "angiography": {"TOF", "FLOW_ENCODED"},
    "perfusion or function": {"PERFUSION", "ASL", "FMRI"},
}
_STATED = {
    "SWI": Sequence.GRE,
    "T2_STAR": Sequence.GRE,
    "FLUID_ATTENUATED": Sequence.FLAIR,
    "T1": Sequence.T1,
}
UNKNOWN = "neither its name nor its headers show a sequence that wetread reads"
UNWEIGHTED = "it has no diffusion weighting (b0)"


@dataclass(frozen=True)
class Kind:
    sequence: Sequence | None
    reason: str
    named_contrast: bool | None = None
    """Whether the name says after contrast, or before it; None where it is silent."""
    lacks: str = ""
    """Why it cannot stand for the sequence that it is a part of."""


def _by_timing(headers: Headers) -> Sequence | None:
    tr, te, ti = headers.repetition_time, headers.echo_time, headers.inversion_time or 0
    flip, pulses = headers.flip_angle, {*headers.scanning_sequence}
    if not tr or not te or ("EP" in pulses and ti < 1300):
        return None
    if ti >= 1300 and te >= 70 and tr >= 3500:
        return Sequence.FLAIR
    if "GR" in pulses or tr < 100:
        if te < 8:
            balanced = tr < 10 and (flip or 0) > 35
            return None if balanced or "fm2d" in headers.sequence_name else Sequence.T1
        return Sequence.GRE if te >= 12 and (flip or 0) <= 40 and not ti else None
    if (ti >= 350 and te < 60 and tr < 3500) or (tr <= 900 and te < 35 and not ti):
        return Sequence.T1
    return Sequence.T2 if tr >= 1800 and te >= 70 and not ti and "IR" not in pulses else None


def _timing(headers: Headers) -> str:
    times = {"TR": headers.repetition_time, "TE": headers.echo_time, "TI": headers.inversion_time}
    return ", ".join(f"{name} {time:.0f}" for name, time in times.items() if time) + " ms"


def _weighting(headers: Headers, text: str) -> tuple[Sequence | None, str]:
    types, named, timed = {*headers.image_type}, names.sequence_of(text), _by_timing(headers)
    if "ADC" in types:
        return Sequence.ADC, "its image type is ADC"
    if named in (Sequence.ADC, Sequence.DWI):
        return named, f"named as {named.label}"
    if max(headers.b_values, default=0) >= WEIGHTED or types & {"DIFFUSION", "TRACEW"}:
        return Sequence.DWI, "its headers show diffusion weighting"
    # Anonymisers drop the inversion time, and the first echo of SWI is short.
    misleading = (named, timed) == (Sequence.FLAIR, Sequence.T2) or names.is_t2_star(text)
    if named and (timed in (None, named) or misleading):
        return named, f"named as {named.label}"
    if timed:
        return timed, f"timed as {timed.label} ({_timing(headers)})"
    if stated := next((mark for mark in _STATED if mark in types), None):
        return _STATED[stated], f"its image type is {stated}"
    protocol = names.words(headers.protocol)
    if not names.other_kind(protocol) and (named := names.sequence_of(protocol)):
        return named, f"its protocol is named as {named.label}"
    return None, UNKNOWN


def _telling_text(headers: Headers) -> str:
    name = headers.file_name
    if names.sequence_of(name) or names.other_kind(name):
        return name
    return names.words(headers.description or headers.protocol)


def b_values_of(headers: Headers) -> tuple[float, ...]:
    """From the headers, or failing that from a name such as `dwi_b1000`."""
    named = names.b_value(_telling_text(headers))
    if named is not None and len(headers.b_values) <= 1 and not any(headers.b_values):
        return (named,)
    return headers.b_values


def other_type(headers: Headers) -> str | None:
    """What it is, if the image type rules out all our sequences."""
    types = {*headers.image_type}
    return next((kind for kind, marks in _OTHER_TYPES.items() if marks & types), None)


def _is_acquired_diffusion(headers: Headers, text: str) -> bool:
    """Whether the b-values show images as acquired, whatever else the name suggests.

    Several volumes are never a map. One volume may be, since maps inherit their source's b-value.
    """
    types = {*headers.image_type}
    if max(headers.b_values, default=0) < WEIGHTED or types & {"DERIVED", "ADC"}:
        return False
    if names.is_elsewhere(text) or names.is_phase(text):
        return False
    return len(headers.b_values) > 1 or ("ORIGINAL" in types and not names.is_diffusion_map(text))


def recognise(headers: Headers) -> Kind:
    """The sequence that the headers and the name show, or what else the series is."""
    text, types = _telling_text(headers), {*headers.image_type}
    if other := other_type(headers):
        return Kind(None, other)
    sequence, reason = _weighting(headers, text)
    other = names.other_kind(text)
    if (other or sequence is Sequence.ADC) and _is_acquired_diffusion(headers, text):
        sequence, reason = Sequence.DWI, "it holds original images with b-values"
    elif other:
        return Kind(None, other)
    # Philips calls the reformats of other sequences projections too.
    if sequence is Sequence.GRE and "PROJECTION IMAGE" in types:
        return Kind(None, "a projection")
    part = {*types, *text.upper().split()}
    # Inversion recovery and ADC are rightly stored as real values.
    if (
        part & {"IMAGINARY", "IMAG"}
        or "I" in types
        or (sequence is Sequence.GRE and (part & {"REAL"} or "R" in types))
    ):
        return Kind(sequence, reason, lacks="it is a real or imaginary part, not the magnitude")
    if sequence is Sequence.T2 and 0 < (headers.echo_time or 0) < 45:
        return Kind(None, "proton density")
    if sequence is Sequence.DWI and max(b_values_of(headers), default=WEIGHTED) < WEIGHTED:
        return Kind(sequence, reason, lacks=UNWEIGHTED)
    contrast = names.contrast_of(text)
    if contrast is None:
        contrast = names.contrast_of(names.words(headers.description))
    if sequence is Sequence.T1 and contrast:
        return Kind(Sequence.T1C, f"{reason}, and as after contrast", contrast)
    if sequence is Sequence.T1 and contrast is None and headers.contrast_agent:
        return Kind(Sequence.T1C, f"{reason}, and its headers name a contrast agent")
    return Kind(sequence, reason, contrast)
