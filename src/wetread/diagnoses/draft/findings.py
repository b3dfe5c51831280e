"""The Findings after the lesions: the nuclei, the whole brain, and what was not found or seen."""

from collections.abc import Sequence

from wetread.core.anatomy import NUCLEI
from wetread.core.differential import Sighting
from wetread.core.features import PAPERS, Features
from wetread.core.lesions import DEEP_GRAY, LEAST_SHIFT_MM, UNEQUAL_VENTRICLES, Lesions, Side, Site
from wetread.core.signal import WITHOUT_ADC, Signal
from wetread.diagnoses.draft.groups import DIFFUSION, groups_of
from wetread.diagnoses.draft.paragraph import listed
from wetread.diagnoses.draft.words import places

_SYMMETRIC, _LARGE_ML = 0.75, 20.0
_SURE = 0.75  # the weight under which a measurement near its threshold is called equivocal
SIGNALS_OF = {
    "t1": (Signal.T1_INCREASED, Signal.T1_DECREASED),
    "flair": (Signal.FLAIR_INCREASED, Signal.FLAIR_DECREASED),
    "susceptibility": (Signal.SUSCEPTIBILITY,),
    "enhancement": (Signal.ENHANCEMENT,),
    "restricted_diffusion": DIFFUSION,
}
"""The signals by which each of the paper's features is looked for."""


def is_symmetric(lesions: Lesions) -> bool:
    return lesions.notable and lesions.paired_symmetry >= _SYMMETRIC


def is_sure(features: Features, name: str) -> bool:
    return max(features.soft.get(name, {"": 1.0}).values()) >= _SURE


def sighted(features: Features, sightings: Sequence[Sighting]) -> list[str]:
    """Each signal that passes its threshold in the nuclei, unless a reader has corrected it."""
    signs_by_place: dict[str, list[str]] = {}
    for each in sightings:
        sides: dict[Site, set[Side]] = {}
        for region in each.regions:
            if features.values[region.nucleus] == "yes":
                sides.setdefault(Site(region.nucleus), set()).add(Side(region.side))
        if sides and each.feature in features.abnormal_signals:
            name = PAPERS[each.feature].in_words(each.state)
            doubt = "" if is_sure(features, each.feature) else "equivocal "
            signs_by_place.setdefault(places(sides), []).append(doubt + name)
    return [f"{listed(signs)} in {place}" for place, signs in signs_by_place.items()]


def nuclei(features: Features, sightings: Sequence[Sighting], lesions: Lesions) -> list[str]:
    if found := sighted(features, sightings):
        return [f"Deep gray nuclei: {'; '.join(found)}."]
    if lesions.at(*DEEP_GRAY) or any(features.values[nucleus] != "no" for nucleus in NUCLEI):
        return []
    if doubtful := [Site(nucleus).label for nucleus in NUCLEI if not is_sure(features, nucleus)]:
        return [f"Deep gray nuclei: signal in the {listed(doubtful)} is borderline."]
    return [
        "The deep gray nuclei are spared." if lesions.each else "The deep gray nuclei are clear."
    ]


def midline_shift(lesions: Lesions) -> str | None:
    """In words, if there is one."""
    shift = lesions.midline_shift_mm or 0.0
    if abs(shift) < LEAST_SHIFT_MM:
        return None
    side = Side.RIGHT if shift > 0 else Side.LEFT
    text = f"about {abs(shift):.0f} mm of midline shift to the {side}"
    if any(group.is_cavity and group.lesions[0].side is side for group in groups_of(lesions)):
        text += ", toward the cavity, as from loss of volume"
    return text


def _unequal_ventricles(lesions: Lesions) -> list[str]:
    """Said only beside a large lesion, since they are often unequal in health."""
    if not lesions.each or lesions.each[0].volume_ml < _LARGE_ML:
        return []
    side = lesions.each[0].side
    ratio = lesions.ventricle_ratio(side)
    if ratio is None or 1 / UNEQUAL_VENTRICLES < ratio < UNEQUAL_VENTRICLES:
        return []
    return [
        f"The {side} lateral ventricle is {'wider' if ratio > 1 else 'narrower'} than the other."
    ]


def whole_brain(lesions: Lesions) -> list[str]:
    sentences = []
    if shift := midline_shift(lesions):
        sentences.append(f"There is {shift}.")
    elif lesions.midline_shift_mm is not None:
        sentences.append(f"There is no midline shift of {LEAST_SHIFT_MM:.0f} mm or more.")
    if lesions.ventricles_ml is not None:
        sentences.append(f"The ventricles measure about {lesions.ventricles_ml:.0f} mL.")
    return sentences + _unequal_ventricles(lesions)


def negatives(lesions: Lesions, features: Features) -> list[str]:
    """What was looked for and not found, then what could not be looked for."""
    clear, unknown = [], []
    for feature, signals in SIGNALS_OF.items():
        subject = PAPERS[feature].subject
        searched = [signal for signal in signals if signal in lesions.searched]
        if not searched:
            unknown.append(subject)
        elif feature == "t1" and Signal.T1_INCREASED not in searched:  # it was made after contrast
            unknown.append(Signal.T1_INCREASED.label)
        elif feature == "t1" and lesions.showing(Signal.FLAIR_INCREASED):
            # Most small lesions are a little dark on T1, which its network seldom marks.
            if not (lesions.showing(Signal.T1_INCREASED) or "t1" in features.abnormal_signals):
                clear.append(Signal.T1_INCREASED.label)
        elif not (lesions.showing(*signals) or feature in features.abnormal_signals):
            clear.append(searched[0].label if signals is DIFFUSION else subject)
    if Signal.T2_INCREASED in lesions.searched and not lesions.showing(Signal.T2_INCREASED):
        clear.insert(0, "T2 signal")  # it stands in for FLAIR, and sets no feature
    sentences = []
    if clear:
        abnormal = (
            "" if clear[0] in [s.label for s in (*DIFFUSION, Signal.T1_INCREASED)] else "abnormal "
        )
        sentences.append(
            f"No {abnormal}{listed(clear, 'or')} is detected in the scanned part of the brain."
        )
    if lesions.showing(Signal.BRIGHT_DWI):
        sentences.append(WITHOUT_ADC)
    if unknown:
        sentences.append(f"Not assessed, for want of a usable sequence: {listed(unknown)}.")
    return [*sentences, "Vessels, meninges, sella, orbits, sinuses and skull are not assessed."]
