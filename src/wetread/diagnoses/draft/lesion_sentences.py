"""The paragraph of the Findings that describes one kind of lesion."""

from collections import Counter
from collections.abc import Sequence

from wetread.core.lesions import LOBES, Depth, Lesion
from wetread.core.signal import Signal
from wetread.diagnoses.draft import words
from wetread.diagnoses.draft.groups import DIFFUSION, LesionGroup, is_confluent
from wetread.diagnoses.draft.paragraph import listed
from wetread.diagnoses.draft.words import millilitres, number, sentence

_FLUID_SHARE, _SPANNING_ML = 0.2, 10.0
_RIVAL_ML, _RIVAL_SHARE = 1.0, 0.25  # a further lesion is described in full from this size
_WORTH_DENYING = (Signal.ENHANCEMENT, Signal.RESTRICTED_DIFFUSION, Signal.SUSCEPTIBILITY)


def _depth(lesion: Lesion) -> str:
    white = [depth for depth in Depth if depth in lesion.depths and depth is not Depth.CORTEX]
    if not white:
        return "the cortex"
    if Depth.CORTEX in lesion.depths:
        return "the cortex and white matter"
    return "the white matter" if len(white) == 3 else f"the {listed(white)} white matter"


def _where(lesion: Lesion, subject: str) -> str:
    if is_confluent(lesion):
        return (
            f"{subject.capitalize()} ({millilitres(lesion.volume_ml)}) is confluent along the "
            f"ventricles, in the white matter of {words.places_of([lesion])}."
        )
    place = words.main_place(lesion)
    if lesion.site in LOBES and place.endswith(("lobe", "lobes", "insula")):
        place = f"{_depth(lesion)} of {place}"
    text = f"{subject} ({words.size(lesion)}) lies in {place}"
    if others := list(lesion.sites)[1:]:
        text += f", extending into {words.unsided(others)}"
    if {Depth.CORTEX, Depth.PERIVENTRICULAR} <= set(lesion.depths):
        text += ", and it reaches the ventricle"
    return sentence(text)


def _look(lesion: Lesion, searched: Sequence[Signal], said: str = "") -> list[str]:
    """`said` is a sign that the paragraph has given for all its lesions, and needs no sentence."""
    signs = [words.sign(lesion, signal) for signal in lesion.signals]
    if lesion.volume_ml >= 1 and len(signs) > 1:
        volumes = map(millilitres, lesion.signals.values())
        signs = [f"{sign} ({volume})" for sign, volume in zip(signs, volumes, strict=True)]
    text = f"it shows {listed(signs)}"
    if absent := [s.label for s in _WORTH_DENYING if s in searched and s not in lesion.signals]:
        text += f", with no {listed(absent, 'or')} detected"
    sentences = [] if signs == [said] else [sentence(text)]
    if lesion.least_adc is not None and (
        lesion.volume_ml >= 1 or lesion.signals.keys() & DIFFUSION
    ):
        sentences.append(f"Its least ADC is {lesion.least_adc / 1000:.2f} x 10^-3 mm2/s.")
    if words.is_fluid(lesion, _FLUID_SHARE):
        sentences.append(f"About {millilitres(lesion.fluid_ml or 0)} has the signal of fluid.")
    return sentences


def _counted(signal: Signal, lesions: Sequence[Lesion], further: bool) -> str:
    """Without its full stop."""
    count = number(len(lesions)) + (" further" if further else "")
    size = f"{max(lesion.diameter_mm for lesion in lesions):.0f} mm"
    if len(lesions) == 1:
        place = words.main_place(lesions[0])
        return f"There is {count} lesion with {signal.label} ({size}), in {place}"
    total = millilitres(sum(lesion.volume_ml for lesion in lesions))
    return (
        f"There are {count} lesions with {signal.label} (up to {size}, {total} in all), "
        f"in {words.places_of(lesions)}"
    )


def _several(signal: Signal, lesions: Sequence[Lesion], further: bool) -> list[str]:
    sentences = [f"{_counted(signal, lesions, further)}."]
    depths = Counter(lesion.depth for lesion in lesions if lesion.site in LOBES)
    names = {Depth.CORTEX: "cortical", Depth.DEEP: "in deep white matter"}
    # A large lesion spans several depths, and has a sentence of its own.
    worth_counting = depths.total() > 1 and min(one.volume_ml for one in lesions) < _SPANNING_ML
    if worth_counting and len(depths) == 1 and (only := next(iter(depths))):
        subject = "They" if depths.total() == len(lesions) else "Those in the lobes"
        sentences.append(f"{subject} are {names.get(only, only)}.")
    elif worth_counting:
        counts = [
            f"{number(count)} {'is' if count == 1 else 'are'} {names.get(depth, depth)}"
            for depth, count in depths.most_common()
            if depth
        ]
        sentences.append(f"Of those in the lobes, {listed(counts)}.")
    fingers = sum(lesion.perpendicular for lesion in lesions)
    if fingers > 1 and signal not in DIFFUSION:
        sentences.append(sentence(f"{number(fingers)} are ovoid and perpendicular to a ventricle"))
    if also := Counter(s for lesion in lesions for s in lesion.signals if s is not signal):
        if set(also.values()) == {len(lesions)}:
            subject = "It also shows" if len(lesions) == 1 else "They also show"
            sentences.append(f"{subject} {listed(other.label for other in also)}.")
        else:
            counts = [f"{other.label} in {number(count)}" for other, count in also.most_common()]
            sentences.append(f"Among them, there is also {listed(counts)}.")
    return sentences


def describe_group(group: LesionGroup, searched: Sequence[Signal], first: bool) -> str:
    """One dominant lesion and then the rest; or else all of them, and then the largest."""
    largest, *rest = group.lesions
    if not group.notable:
        counted = _counted(group.signal, group.lesions, further=not first)
        return f"{counted}. This is slight, and may be artifact."
    if group.dominant:
        subject = "a lesion" if first else "another lesion"
        sentences = [_where(largest, subject), *_look(largest, searched)]
        return " ".join(sentences + (_several(group.signal, rest, True) if rest else []))
    sentences = _several(group.signal, group.lesions, not first)
    shown = {signal for lesion in group.lesions for signal in lesion.signals}
    if absent := [s.label for s in _WORTH_DENYING if s in searched and s not in shown]:
        sentences.append(f"They show no {listed(absent, 'or')}.")
    if not first and largest.volume_ml < _RIVAL_ML and group.signal is Signal.FLAIR_INCREASED:
        return " ".join(sentences)
    least_ml = max(_RIVAL_ML, _RIVAL_SHARE * largest.volume_ml)
    rivals = [lesion for lesion in rest if lesion.volume_ml >= least_ml]
    for subject, lesion in zip(
        ("the largest", "the second", "the third"), [largest, *rivals], strict=False
    ):
        sentences += [_where(lesion, subject), *_look(lesion, (), group.signal.label)]
    return " ".join(sentences)
