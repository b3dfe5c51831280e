"""The Impression: what was found in a line or two, and how far the differential can be trusted."""

from collections.abc import Sequence

from wetread.core.differential import NORMAL, Assessment, Candidate
from wetread.core.lesions import BRAINSTEM, DEEP_GRAY, LOBES, Depth, Lesion, Lesions, Side, Site
from wetread.core.signal import Signal
from wetread.diagnoses.draft.findings import is_symmetric, midline_shift
from wetread.diagnoses.draft.groups import (
    DIFFUSION,
    LesionGroup,
    groups_of,
    is_confluent,
    may_be_marrow,
    may_be_vessel,
    plainly_shows,
)
from wetread.diagnoses.draft.paragraph import listed
from wetread.diagnoses.draft.words import (
    main_place,
    millilitres,
    number,
    places,
    sentence,
    sides_at_sites,
    sign,
    size,
)

_FAVORED, _LEADING, _WORTH_NAMING = 0.8, 0.6, 0.05
_FEW_SITES, _MOST = 3, 0.8
_BROAD_PARTS = {
    "corpus callosum": (Site.CORPUS_CALLOSUM,),
    "deep gray nuclei": DEEP_GRAY,
    "internal capsule": (Site.INTERNAL_CAPSULE,),
    "hypothalamus": (Site.HYPOTHALAMUS,),
    "brainstem": BRAINSTEM,
    "cerebellum": (Site.CEREBELLUM,),
    "ventricles": (Site.VENTRICLE,),
    "extra-axial space": (Site.EXTRA_AXIAL,),
}
_GRAVE = ("corpus callosum", "deep gray nuclei", "brainstem")
"""An impression says when a lesion has spread to these."""


def _telling(lesions: Sequence[Lesion]) -> list[Signal]:
    """The signals that an impression names, however small a part of the lesions they are."""
    signals = (Signal.ENHANCEMENT, *DIFFUSION, Signal.SUSCEPTIBILITY, Signal.T1_INCREASED)
    return [signal for signal in signals if any(signal in lesion.signals for lesion in lesions)]


def _one(lesion: Lesion, signal: Signal, searched: Sequence[Signal]) -> str:
    signs = [sign(lesion, signal)]
    for other in _telling([lesion]):
        if other is not signal:
            little = "" if plainly_shows(lesion, other) else "a little "
            signs.append(little + sign(lesion, other))
    if Signal.ENHANCEMENT in set(searched) - lesion.signals.keys():
        signs.append("no enhancement")
    reached = [
        f"the {name}"
        for name, sites in _BROAD_PARTS.items()
        if name in _GRAVE and lesion.site not in sites and not lesion.sites.keys().isdisjoint(sites)
    ]
    where = main_place(lesion) + (f", reaching {listed(reached)}" if reached else "")
    return f"a lesion ({size(lesion)}) in {where}, with {listed(signs)}"


def _spread(lesions: tuple[Lesion, ...]) -> str:
    """Their sites if those are few, and else the broad parts of the brain."""
    everywhere = sides_at_sites(lesions)
    lobar = [lesion for lesion in lesions if lesion.site in (*LOBES, Site.MESIAL_TEMPORAL)]
    if len(everywhere) <= _FEW_SITES or not lobar:
        return places(everywhere)
    sides = {lesion.side for lesion in lobar} - {Side.MIDLINE}
    parts = []
    if sides in ({Side.LEFT}, {Side.RIGHT}):
        parts.append(f"the {sides.pop()} cerebral hemisphere")
    else:
        both = Side.BILATERAL in sides or {Side.LEFT, Side.RIGHT} <= sides
        parts.append("both cerebral hemispheres" if both else "the cerebrum")
    for name, sites in _BROAD_PARTS.items():
        sides_by_site = {site: everywhere[site] for site in sites if site in everywhere}
        sides = set().union(*sides_by_site.values())
        if len(sides_by_site) == 1:
            parts.append(places(sides_by_site))
        elif sites is DEEP_GRAY and sides in ({Side.LEFT}, {Side.RIGHT}):
            parts.append(f"the {sides.pop()} {name}")
        elif sides_by_site:
            parts.append(f"the {name}")
    return listed(parts)


def _summary(group: LesionGroup, symmetric: bool, searched: Sequence[Signal]) -> str:
    largest, count, label = group.lesions[0], len(group.lesions), group.signal.label
    total, where = f"{millilitres(group.volume_ml)} in all", _spread(group.lesions)
    smaller = ""
    if is_confluent(largest) and group.signal not in (Signal.ENHANCEMENT, *DIFFUSION):
        text = f"confluent white matter lesions with {label} ({total}), in {where}"
    elif group.dominant:
        text = _one(largest, group.signal, searched)
        if count > 1:
            shows = "lesion also shows" if count == 2 else "lesions also show"
            smaller = f"; {number(count - 1)} smaller {shows} {label}"
            smaller += f", in {_spread(group.lesions[1:])}"
            if all(map(may_be_vessel, group.lesions[1:])):
                smaller += " (possibly vascular)"
    else:
        white = [lesion for lesion in group.lesions if lesion.depth not in (None, Depth.CORTEX)]
        in_white_matter = len(white) >= _MOST * count and group.signal not in DIFFUSION
        kind = "white matter lesions" if in_white_matter else "lesions"
        many = f"{number(count)} {kind}" if count < 10 else f"multiple {kind} ({count})"
        text = f"{many} with {label}, up to {group.diameter_mm:.0f} mm and {total}, in {where}"
    if symmetric:
        text += ", largely symmetric"
    if group.is_cavity:
        text += ", largely fluid"
    if group.territory:
        mostly = any(one.territory is not group.territory for one in group.lesions)
        text += f", {'mostly ' if mostly else ''}within the {group.territory.label}"
    if may_be_marrow(largest):
        text += " (a thin sheet at the surface: skull marrow, blood or cortical necrosis)"
    if group.signal is Signal.BRIGHT_DWI:
        text += " (no ADC to confirm restriction)"
    text += smaller
    if unsaid := [signal.label for signal in _telling(group.lesions) if signal.label not in text]:
        text += f"; there is also some {listed(unsaid)}"
    return sentence(text)


def summaries(lesions: Lesions) -> list[str]:
    """A sentence for each kind of lesion that matters, and one for midline shift."""
    groups = groups_of(lesions)
    # A signal may reach its alert only when it is added up over several kinds of lesion.
    notable = [group for group in groups if group.notable] or (groups if lesions.notable else [])
    # Symmetry is measured over all lesions, so it holds only for a kind that is most of them.
    most_ml = _MOST * lesions.volume_ml
    found = [
        _summary(group, is_symmetric(lesions) and group.volume_ml >= most_ml, lesions.searched)
        for group in notable
    ]
    if shift := midline_shift(lesions):
        found.append(sentence(shift))
    return found


def lesion_alerts(lesions: Lesions) -> tuple[str, ...]:
    """What leads the terminal, the page and result.json."""
    return (
        (" ".join(["This study is not normal.", *summaries(lesions)]),) if lesions.notable else ()
    )


def _with_chance(candidate: Candidate) -> str:
    percent = round(100 * candidate.probability)
    return f"{candidate.name} ({'over 99' if percent > 99 else percent or 'under 1'}%)"


def differential(assessment: Assessment, abnormal: bool, slight: bool) -> list[str]:
    """A diagnosis is only ever offered, with its probability and its rivals.

    `slight` says that it rests on findings that may be artifact.
    """
    first = assessment.ranking[0]
    if first.diagnosis == NORMAL:
        return ["No diagnosis in the table accounts for this."] if abnormal else []
    if assessment.fit == "too_little_known":
        return ["Too little is known to offer a differential."]
    named = [c for c in assessment.ranking[1:3] if c.probability >= _WORTH_NAMING]
    if slight:
        text = f"If they are real: {'; '.join(map(_with_chance, [first, *named]))}."
    elif assessment.fit == "good" and first.probability >= _FAVORED:
        text = f"Favored diagnosis: {_with_chance(first)}."
        if named:
            text += f" Less likely: {'; '.join(map(_with_chance, named))}."
        if first.confirmation:
            text += f" To confirm: {first.confirmation}"
    else:
        named = named or list(assessment.ranking[1:2])
        text = f"Differential: {'; '.join(map(_with_chance, [first, *named]))}."
        if assessment.fit == "poor":
            text = f"No diagnosis fits well. {text}"
        elif first.probability < _LEADING:
            text = f"The findings are not specific. {text}"
    items = [text]
    if assessment.also:
        second = "; ".join(each.name for each in assessment.also)
        items.append(f"The other lesions may be of a second disease: {second}.")
    if urgent := [c for c in assessment.time_critical if c not in (first, *named)][:3]:
        items.append(f"Also time-critical, and not excluded: {'; '.join(c.name for c in urgent)}.")
    return items
