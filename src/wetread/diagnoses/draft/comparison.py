"""The Comparison paragraph of a report: what has changed since the earlier study."""

from collections.abc import Sequence

from wetread.core.changes import Changes, FollowedLesion, Trend, UncomparedLesion
from wetread.core.lesions import LEAST_SHIFT_MM, Side, Site
from wetread.core.signal import Signal
from wetread.diagnoses.draft import words
from wetread.diagnoses.draft.paragraph import listed
from wetread.diagnoses.draft.words import millilitres, number, sentence

_MOST_NAMED = 3
_MEASURED_ML = 1.0  # a smaller lesion is given by its diameter
_MIXED_SHARE = 0.3
_VENTRICLES_SHARE, _VENTRICLES_ML = 0.25, 8.0
_PRESSING = (
    Signal.RESTRICTED_DIFFUSION,
    Signal.BRIGHT_DWI,
    Signal.SUSCEPTIBILITY,
    Signal.T1_INCREASED,
)


def interval_in_words(days: int) -> str:
    if days < 60:
        return "1 day" if days == 1 else f"{days} days"
    return f"{days / 30.44:.0f} months" if days < 730 else f"{days / 365.25:.1f} years"


def _lesions(count: int, kind: str = "") -> str:
    return " ".join(filter(None, [number(count), kind, "lesion" if count == 1 else "lesions"]))


def _are(count: int) -> str:
    return "is" if count == 1 else "are"


def _places(some: Sequence[FollowedLesion | UncomparedLesion]) -> str:
    """The main site of each. The Findings tell how far a lesion extends."""
    sides_by_site: dict[Site, set[Side]] = {}
    for one in some:
        sides_by_site.setdefault(one.lesion.site, set()).add(one.lesion.side)
    return words.places(sides_by_site)


def _from_to(earlier_ml: float, later_ml: float) -> str:
    return f"from {millilitres(earlier_ml)} to {millilitres(later_ml)}"


def _where_and_how_large(some: Sequence[FollowedLesion | UncomparedLesion]) -> str:
    lesions = [one.lesion for one in some]
    if len(lesions) <= _MOST_NAMED:
        return listed(f"in {words.main_place(each)} ({words.size(each)})" for each in lesions)
    largest = max(lesions, key=lambda each: each.volume_ml)
    return f"in {_places(some)}; the largest ({words.size(largest)}) in {words.main_place(largest)}"


def _new(changes: Changes) -> list[str]:
    new = changes.that_are(Trend.NEW)
    if not new and (changes.partial_coverage or changes.not_compared):
        return ["No new lesion is detected in the part that could be compared."]
    if not new:
        return ["No new lesion is detected."]
    text = f"there {_are(len(new))} {_lesions(len(new), 'new')}, {_where_and_how_large(new)}"
    return [sentence(text)]


def _resized(one: FollowedLesion) -> str:
    lesion, volumes, enhancing = one.lesion, one.volumes, one.enhancing
    subject = f"a lesion in {words.main_place(lesion)}"
    if one.by_enhancement and enhancing:
        sizes = _from_to(enhancing.earlier, enhancing.later)
        return sentence(f"the enhancing part of {subject} is {one.change}, {sizes}")
    sizes = _from_to(volumes.earlier, volumes.later)
    before, now = round(one.earlier_diameter_mm or 0), round(lesion.diameter_mm)
    if max(volumes.earlier, volumes.later) < _MEASURED_ML and before != now:
        sizes = f"from {before} mm to {now} mm"
    text = f"{subject} is {one.change}, {sizes}"
    if enhancing and max(enhancing.earlier, enhancing.later) >= _MEASURED_ML:
        text += f" (its enhancing part, {_from_to(enhancing.earlier, enhancing.later)})"
    if min(volumes.gained, volumes.lost) > _MIXED_SHARE * max(volumes.gained, volumes.lost):
        text += (
            f"; it has grown by {millilitres(volumes.gained)} in one part, and receded by "
            f"{millilitres(volumes.lost)} in another"
        )
    return sentence(text)


def _larger_or_smaller(some: Sequence[FollowedLesion]) -> list[str]:
    """A few are measured one by one, and any others counted."""
    named = some if len(some) <= _MOST_NAMED else some[: _MOST_NAMED - 1]
    sentences = [_resized(one) for one in named]
    if rest := some[len(named) :]:
        places = _places(rest)
        sentences.append(
            sentence(f"{_lesions(len(rest), 'more')}, in {places}, are {rest[0].change}")
        )
    return sentences


def _resolved(gone: Sequence[FollowedLesion]) -> list[str]:
    if not gone:
        return []
    verb = "has" if len(gone) == 1 else "have"
    return [sentence(f"{_lesions(len(gone))} {verb} resolved, {_where_and_how_large(gone)}")]


def _showing(what: str, some: Sequence[FollowedLesion]) -> str:
    places = _places(some)
    return f"There is new {what} in {_lesions(len(some))}, in {places}."


def new_signs(changes: Changes) -> list[str]:
    """New enhancement, restriction and blood, which matter whatever a lesion's size has done."""
    sentences = []
    if enhancing := [one for one in changes.each if one.new_enhancement]:
        sentences.append(_showing("enhancement", enhancing))
    for signal in _PRESSING:
        if some := [one for one in changes.each if signal in one.new_signals]:
            sentences.append(_showing(signal.label, some))
    return sentences


def _enhancement(changes: Changes) -> list[str]:
    if changes.enhancing is None:
        return []
    sentences = []
    if not changes.new_enhancement:
        sentences.append("No new enhancement is detected.")
    ceased = [
        one for one in changes.each
        if one.enhancing and one.enhancing.earlier and not one.enhancing.later and one.volumes.later
    ]  # fmt: skip
    if ceased:
        places = _places(ceased)
        sentences.append(f"Enhancement has ceased in {_lesions(len(ceased))}, in {places}.")
    return sentences


def _load(changes: Changes) -> list[str]:
    stable, load = len(changes.that_are(Trend.STABLE)), changes.load
    if not changes.each:
        return []
    if stable == len(changes.each):
        return [
            sentence(
                f"{_lesions(stable)} {_are(stable)} stable, with {millilitres(load.later)} in all"
            )
        ]
    sentences = [sentence(f"{_lesions(stable, 'other')} {_are(stable)} stable")] if stable else []
    was = millilitres(load.earlier) if load.earlier else "none"
    now = millilitres(load.later) if load.later else "none"
    return [*sentences, f"The lesion load was {was}, and is now {now}."]


def whole_brain_changes(changes: Changes) -> list[str]:
    """Only those that are well beyond the error of their measurement."""
    sentences = []
    before, now = changes.midline_shift_mm
    if before is not None and now is not None and abs(now - before) >= LEAST_SHIFT_MM:
        shifts = [
            f"{abs(shift):.0f} mm to the {'right' if shift > 0 else 'left'}"
            if abs(shift) >= LEAST_SHIFT_MM
            else f"under {LEAST_SHIFT_MM:.0f} mm"
            for shift in (before, now)
        ]
        if shifts[0] != shifts[1]:
            sentences.append(f"Midline shift was {shifts[0]}, and is now {shifts[1]}.")
    before, now = changes.ventricles_ml
    if (
        before
        and now
        and abs(now - before) >= max(_VENTRICLES_SHARE * min(before, now), _VENTRICLES_ML)
    ):
        trend = Trend.LARGER if now > before else Trend.SMALLER
        sentences.append(f"The ventricles are {trend}, {_from_to(before, now)}.")
    return sentences


def limits(changes: Changes) -> list[str]:
    """What was not compared, and is neither new nor resolved."""
    sentences = []
    if partial := changes.partial_coverage:
        shares = listed(
            f"about {share:.0%} on {sequence.label}" for sequence, share in partial.items()
        )
        sentences.append(
            f"Only the part of the brain that both studies cover was compared: {shares}."
        )
    for study, other in (("later", "earlier"), ("earlier", "later")):
        if some := [one for one in changes.not_compared if one.study == study]:
            signals = listed(dict.fromkeys(next(iter(one.lesion.signals)).label for one in some))
            text = (
                f"{_lesions(len(some))} of the {study} study, with {signals}, could not be "
                f"compared, since the {other} study lacks the coverage or the sequence: "
                f"{_where_and_how_large(some)}"
            )
            sentences.append(sentence(text))
    return sentences


def draft_comparison(changes: Changes, interval_days: int | None) -> str:
    when = "the earlier study"
    if interval_days is not None:
        when = (
            f"the study of {interval_in_words(interval_days)} before"
            if interval_days
            else "an earlier study of the same day"
        )
    sequences = listed(sequence.label for sequence in changes.coverage)
    return " ".join(
        [
            f"Comparison is made with {when}, on {sequences}.",
            *_new(changes),
            *_larger_or_smaller(changes.that_are(Trend.LARGER)),
            *new_signs(changes),
            *_enhancement(changes),
            *_larger_or_smaller(changes.that_are(Trend.SMALLER)),
            *_resolved(changes.that_are(Trend.RESOLVED)),
            *_load(changes),
            *whole_brain_changes(changes),
            *limits(changes),
            *([] if changes.enhancing else ["Enhancement was not compared."]),
        ]
    )
