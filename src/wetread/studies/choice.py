"""The best series for each sequence, with the reason for every choice."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import dropwhile, filterfalse

from wetread.core.errors import InputError
from wetread.core.sequences import Sequence
from wetread.studies import diffusion, names
from wetread.studies.kinds import Kind, b_values_of, recognise
from wetread.studies.series import Series

ASKED = "asked for"

_WHOLE_BRAIN, _SLAB = 110, 30  # mm
_BEST_ECHO, _BEST_B = 25, 1000
_THIN = "it covers too little of the brain"
_NONE = ("none", "no", "off")
_T1_OR_FLAIR = {Sequence.T1, Sequence.T1C, Sequence.FLAIR}
# DWI and T2 come last, since their choice depends on which other sequences there are.
_CHOOSING_ORDER = tuple(map(Sequence, ("t1", "t1c", "flair", "gre", "adc", "dwi", "t2")))


@dataclass(frozen=True, eq=False)
class Choice:
    series: Series
    sequence: Sequence | None
    reason: str
    chosen: bool = False
    doubt: str = ""
    """Why a study that needs this sequence must be refused."""
    lacks: str = ""

    def because(self, more: str, chosen: bool = False, doubt: str = "") -> "Choice":
        return replace(self, reason=f"{self.reason}; {more}", chosen=chosen, doubt=doubt)


def _text(series: Series) -> str:
    return f"{series.headers.file_name} {names.words(series.headers.description)}".strip()


def _thinnest(series: Series) -> float:
    return min(series.extent, default=_WHOLE_BRAIN)


def _is_reformat(series: Series) -> bool:
    types = {*series.headers.image_type}
    return bool(types & {"MPR", "REFORMATTED", "PROJECTION IMAGE"}) or names.is_reformat(
        _text(series)
    )


def _steps(length: float) -> int:
    """Sizes within about a fifth of each other count as equal."""
    return round(math.log(max(length, 1e-3), 1.2))


def _swi_rank(series: Series) -> int:
    """SWI by its image type, then by its name, then its plain magnitude, then any other GRE."""
    if "SWI" in series.headers.image_type:
        return 3
    if not names.is_swi(_text(series)):
        return 0
    return 1 if "mag" in _text(series).split() else 2


_Merit = tuple[str, Callable[[Series], float]]


def _merits(
    sequence: Sequence, needs_adc: bool = False, contrast: float = math.inf
) -> list[_Merit]:
    """In order of weight; more is better. Each phrase ends a sentence about the better series."""
    own: dict[Sequence, list[_Merit]] = {
        Sequence.FLAIR: [("is from before contrast", lambda s: not _after_contrast(s))],
        Sequence.GRE: [
            ("is susceptibility-weighted", _swi_rank),
            (
                f"has the echo time nearest {_BEST_ECHO} ms",
                lambda s: -abs((s.headers.echo_time or _BEST_ECHO) - _BEST_ECHO) // 3,
            ),
            ("is the later echo", lambda s: names.echo_number(s.headers.file_name)),
        ],
        Sequence.DWI: [
            (
                "gives an ADC map too",
                lambda s: needs_adc and diffusion.allows_adc(s.headers.b_values),
            ),
            (
                f"has the b-value nearest {_BEST_B}",
                lambda s: -abs(max(b_values_of(s.headers), default=_BEST_B) - _BEST_B) // 100,
            ),
            ("is the scanner's trace image", lambda s: len(s.headers.b_values) <= 3),
        ],
    }
    return [
        ("is complete", lambda s: not (s.fault and s.uid)),
        ("covers more of the brain", lambda s: _steps(min(_thinnest(s), _WHOLE_BRAIN))),
        ("is of the head", lambda s: not names.is_elsewhere(names.words(s.headers.body_part))),
        *own.get(sequence, []),
        ("is not a reformat", lambda s: not _is_reformat(s)),
        ("has thinner slices", lambda s: -_steps(max(s.spacing, default=5))),
        ("is not marked as moved or uncorrected", lambda s: not names.is_uncorrected(_text(s))),
        ("is corrected for coil shading", lambda s: "NORM" in s.headers.image_type),
        ("is earlier, and contrast may have been given since", lambda s: s.order < contrast),
        ("is the later one, as a repeat would be", lambda s: s.order),
        ("has smaller voxels", lambda s: -_steps(math.prod(s.spacing))),
        ("has the plainest name", lambda s: -len(s.headers.file_name)),
    ]


def _after_contrast(series: Series) -> bool:
    named = names.contrast_of(_text(series))
    return series.headers.contrast_agent if named is None else named


def _first_contrast(choices: list[Choice]) -> float:
    """The first series number that may be after contrast.

    Where none says so, a repeat would follow at once; the same T1 after other sequences is suspect.
    """
    scans = sorted((c.series.order, c.sequence) for c in choices if c.sequence and c.series.uid)
    later = list(dropwhile(lambda scan: scan[1] is not Sequence.T1, scans))
    suspects = [n for n, sequence in later if sequence is Sequence.T1C]
    return min(suspects or [n for n, s in later if s is not Sequence.T1], default=math.inf)


def _in_context(found: list[Series]) -> list[Choice]:
    """A T1 whose name is silent about contrast is placed by what was acquired before it."""
    kinds = [Kind(None, s.unsuitable) if s.unsuitable else recognise(s.headers) for s in found]
    scans = [(s, kind) for s, kind in zip(found, kinds, strict=True) if kind.sequence]
    named = [s for s, kind in scans if kind.named_contrast and kind.sequence in _T1_OR_FLAIR]
    # Some scanners write the agent into every series of an examination with contrast.
    agent_tells = not (named and all(s.headers.contrast_agent for s, _ in scans))
    with_agent = [s for s, _ in scans if s.headers.contrast_agent and _after_contrast(s)]
    enhanced = named + with_agent if agent_tells else named
    injected = min((s.acquired for s in enhanced if s.acquired), default="")
    choices = []
    for series, kind in zip(found, kinds, strict=True):
        if kind.sequence in (Sequence.T1, Sequence.T1C) and kind.named_contrast is None:
            if not agent_tells:
                kind = recognise(replace(series.headers, contrast_agent=False))
            late = injected and series.acquired > injected
            if kind.sequence is Sequence.T1 and late and not _is_reformat(series):
                kind = Kind(Sequence.T1C, f"{kind.reason}, and acquired after a contrast series")
        choice = Choice(series, kind.sequence, kind.reason, lacks=kind.lacks)
        choices.append(choice.because(kind.lacks) if kind.lacks else choice)
    return choices


def _best(rivals: list[Choice], merits: list[_Merit]) -> list[Choice]:
    """The rivals with their fates, the winner first."""

    def scores(choice: Choice) -> list[float]:
        return [merit(choice.series) for _, merit in merits]

    best, *others = sorted(rivals, key=scores, reverse=True)
    if not others:
        return [replace(best, chosen=True)]
    edges = [
        next(
            (
                why
                for (why, _), a, b in zip(merits, scores(best), scores(other), strict=True)
                if a != b
            ),
            "comes first, and nothing tells them apart",
        )
        for other in others
    ]
    winner = f"series {best.series.id}" if best.series.uid else "the chosen file"
    return [
        best.because(f"the best of {len(rivals)}, as it {edges[0]}", chosen=True),
        *(other.because(f"{winner} {why}") for other, why in zip(others, edges, strict=True)),
    ]


def _unexplained(series: Series) -> frozenset[str]:
    """The words of a file's name that may be a patient's. Converters add protocol and number."""
    own = series.headers
    extra = names.unexplained(own.file_name)
    if not (series.order and own.description):
        return extra
    if re.match(r"sub-[^_]+(?:_[a-z]+-[^_]+)*_[^_]+$", series.files[0].name):
        return frozenset()  # BIDS tells patients and examinations apart by subject and session
    said = names.words(f"{own.description} {own.protocol}")
    added = re.compile(rf"0*{series.order:.0f}[a-z]?")
    return frozenset(
        filterfalse(added.fullmatch, extra - {*said.split(), *names.unexplained(said)})
    )


def _among_files(rivals: list[Choice], merits: list[_Merit]) -> list[Choice]:
    """Files compete only if their names could not be two patients' or two examinations'."""
    extra = [_unexplained(choice.series) for choice in rivals]
    common = frozenset.intersection(*extra)
    plain = [choice for choice, own in zip(rivals, extra, strict=True) if own == common]
    if plain:
        best, *others = _best(plain, merits)
        if len(plain) == 1 < len(rivals):
            best = best.because(f"it has the plainest name of {len(rivals)}", chosen=True)
        longer = [c.because("the chosen file has a plainer name") for c in rivals if c not in plain]
        return [best, *others, *longer]
    listed = ", ".join(choice.series.id for choice in rivals[:4])
    doubt = f"nothing shows which of {len(rivals)} files to use, or that they are one patient's"
    return [choice.because(doubt, doubt=f"{doubt} ({listed})") for choice in rivals]


def _asked_for(choices: list[Choice], sequence: Sequence, typed: str) -> list[Choice]:
    def spellings(series: Series) -> set[str]:
        number = series.id.partition(".")[0] if series.uid else series.files[0].name
        return {series.id.casefold(), number.casefold(), series.headers.description.casefold()}

    matches = [choice for choice in choices if typed.casefold() in spellings(choice.series)]
    if not matches:
        raise InputError(
            f"has no series {typed} to use as {sequence.label}.", "`wetread series` lists them."
        )
    matches = (
        [choice for choice in matches if choice.sequence is sequence and not choice.lacks]
        or [choice for choice in matches if choice.sequence]
        or matches
    )
    if all(choice.series.unsuitable for choice in matches):
        raise InputError(f"series {typed}: {matches[0].series.unsuitable}. Choose another.")
    return [Choice(c.series, sequence, ASKED) for c in matches if not c.series.unsuitable]


def choose(found: list[Series], asked: Mapping[Sequence, str]) -> list[Choice]:
    """One verdict for each series of one study, in their order."""
    choices = _in_context(found)
    fates: dict[Series, Choice] = {}
    for sequence, typed in asked.items():
        if typed.casefold() not in _NONE:
            best = _best(_asked_for(choices, sequence, typed), _merits(sequence))[0]
            if best.series in fates:
                raise InputError(f"series {typed} is asked for twice. Give it one sequence.")
            fates[best.series] = best
    has_whole = any(
        c.sequence and c.series.extent and _thinnest(c.series) >= _SLAB for c in choices
    )
    for sequence in _CHOOSING_ORDER:
        rivals = [c for c in choices if c.sequence is sequence and not c.lacks]
        rivals = [choice for choice in rivals if choice.series not in fates]
        have = {choice.sequence for choice in fates.values() if choice.chosen}
        if sequence in asked:
            settled = [choice.because("not used, as asked") for choice in rivals]
        else:
            slabs = [c for c in rivals if has_whole and _thinnest(c.series) < _SLAB]
            settled = [replace(choice.because(_THIN), lacks=_THIN) for choice in slabs]
            if rivals := [choice for choice in rivals if choice not in slabs]:
                compete = _best if rivals[0].series.uid else _among_files
                contrast = _first_contrast(choices) if sequence is Sequence.T1 else math.inf
                settled += compete(rivals, _merits(sequence, Sequence.ADC not in have, contrast))
        if sequence is Sequence.T2 and have & _T1_OR_FLAIR:
            # Here T2 is only shown, so a doubt about it is no reason to refuse the study.
            settled = [
                replace(c, chosen=False, doubt="") if c.doubt or c.series.fault else c
                for c in settled
            ]
        fates |= {choice.series: choice for choice in settled}
    return [_unless_faulty(fates.get(choice.series, choice)) for choice in choices]


def _unless_faulty(choice: Choice) -> Choice:
    fault = choice.series.fault
    if not (fault and choice.sequence):
        return choice
    return choice.because(fault, doubt=fault if choice.chosen else choice.doubt)
