"""A draft findings paragraph. It says only what is known, and names what is not."""

from collections.abc import Iterable, Mapping

from wetread.core.anatomy import NUCLEI, Region
from wetread.core.differential import ImageDetail, Override
from wetread.core.features import CLEAR_SIGNAL, PAPERS, SEQUENCE_NEEDED, Feature, Features

_SUBJECT = {name: feature.subject for name, feature in PAPERS.items()}
_BOTH = {name: feature.plural for name, feature in PAPERS.items()}


def draft_findings(
    features: Features,
    declared: Mapping[str, Feature],
    detail: ImageDetail,
    overrides: tuple[Override, ...],
) -> str:
    values = features.values
    clear = [signal for signal, state in CLEAR_SIGNAL.items() if values[signal] == state]
    spared = [_BOTH[nucleus] for nucleus in NUCLEI if values[nucleus] == "no"]
    sentences = list(detail.remarks)
    if features.abnormal_signals or features.involved_nuclei:
        sentences += _lesion(features, detail, overrides)
        if spared:
            sentences.append(f"No abnormality is seen in the {listed(spared, 'or')}.")
        if clear:
            absent = [_SUBJECT[signal] for signal in clear]
            sentences.append(f"The deep gray nuclei show no abnormal {listed(absent, 'or')}.")
    elif clear or spared:
        where = "deep gray nuclei" if len(spared) in (0, 4) else listed(spared, "or")
        basis = f" on {listed([SEQUENCE_NEEDED[signal] for signal in clear])}" if clear else ""
        sentences.append(f"No abnormality is detected in the {where}{basis}.")
    further = _further(features, declared)
    if values["susceptibility"] == "none":
        sentences.append("Susceptibility in the globi pallidi is not counted.")
    unknown = [_SUBJECT[signal] for signal in CLEAR_SIGNAL if values[signal] is None]
    unknown += [f"the {_BOTH[nucleus]}" for nucleus in NUCLEI if values[nucleus] is None]
    if unknown and not (further and len(unknown) == len(CLEAR_SIGNAL) + len(NUCLEI)):
        sentences.append(f"Not assessed: {listed(unknown)}.")
    if detail.usable:
        sentences.append(f"Sequences used: {listed([each.label for each in detail.usable])}.")
    if not further:
        return " ".join([*sentences, "Nothing is given of the rest of the brain."])
    if not (features.abnormal_signals or clear or spared):  # the nuclei are then among the sites
        sentences = list(detail.remarks)
    return " ".join([*further, *sentences])


def _further(features: Features, declared: Mapping[str, Feature]) -> list[str]:
    """The imaging features beyond the paper's, as lists."""
    shown = [
        each
        for name, each in declared.items()
        if each.part == "imaging" and features.values[name] is not None and name not in PAPERS
    ]
    present = [each for each in shown if features.values[each.name] != each.clear]
    places = [each for each in present if each.kind == "place"]
    groups = {
        "Sites": [each.in_words("yes") for each in places],
        "Findings": [e.in_words(features.values[e.name]) for e in present if e not in places],
        "Also": [each.in_words("no") for each in shown if each not in present],
    }
    if shown:
        groups["Sites"] += [_SUBJECT[nucleus] for nucleus in features.involved_nuclei]
    return [f"{title}: {'; '.join(words)}." for title, words in groups.items() if words]


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def _lesion(features: Features, detail: ImageDetail, overrides: tuple[Override, ...]) -> list[str]:
    values = features.values
    places = _places(features, detail, overrides)
    signs_by_place: dict[str, list[str]] = {}
    for (signal, state), regions in places.items():
        signs_by_place.setdefault(_regions(regions), []).append(PAPERS[signal].in_words(state))
    sentences = [f"There is {listed(signs)} in {place}." for place, signs in signs_by_place.items()]

    unplaced = [
        PAPERS[signal].in_words(values[signal])
        for signal in features.abnormal_signals
        if (signal, values[signal]) not in places
    ]
    placed = {region.nucleus for regions in places.values() for region in regions}
    nuclei = [nucleus for nucleus in features.involved_nuclei if nucleus not in placed]
    alone_on_both_sides = (
        values["bilateral"] == "yes" and [values[n] for n in NUCLEI].count("no") == len(NUCLEI) - 1
    )
    where = f"both {_BOTH[nuclei[0]]}" if nuclei and alone_on_both_sides else _nuclei(nuclei)
    # One sign fixes where it lies. Of several, the features do not say which lies where.
    if nuclei and not places and len(unplaced) == 1:
        sentences.append(f"There is {unplaced[0]} in {where}.")
    else:
        if unplaced:
            sentences.append(f"The deep gray nuclei show {listed(unplaced)}.")
        if nuclei:
            involves = "also involves" if places else "involves"
            sentences.append(f"The abnormality {involves} {where}.")

    if values["bilateral"] == "yes" or (values["bilateral"], values["symmetric"]) == (None, "yes"):
        symmetry = {"yes": " and symmetric", "no": " and asymmetric"}.get(str(values["symmetric"]))
        sentences.append(f"Involvement is bilateral{symmetry or ''}.")
    elif values["bilateral"] == "no":
        sides = {region.side for regions in places.values() for region in regions}
        extent = "essentially unilateral" if len(sides) > 1 else "unilateral"
        sentences.append(f"Involvement is {extent}.")
    return sentences


def _places(
    features: Features, detail: ImageDetail, overrides: tuple[Override, ...]
) -> dict[tuple[str, str], list[Region]]:
    """The sightings that no override contradicts."""
    changed = {each.feature for each in overrides if each.value != each.extracted}
    if "bilateral" in changed:
        return {}
    places = {
        (each.feature, each.state): [r for r in each.regions if features.values[r.nucleus] == "yes"]
        for each in detail.sightings
        if each.feature in features.abnormal_signals and each.feature not in changed
    }
    return {sign: regions for sign, regions in places.items() if regions}


def _nuclei(nuclei: list[str]) -> str:
    return f"the {listed([_SUBJECT[nucleus] for nucleus in nuclei])}" if nuclei else ""


def _regions(regions: list[Region]) -> str:
    both = [nucleus for nucleus in NUCLEI if set(Region.pair(nucleus)) <= set(regions)]
    parts = [f"both {_BOTH[nucleus]}" for nucleus in both]
    for side in ("left", "right"):
        own = {region.nucleus for region in regions if region.side == side} - set(both)
        if own:
            parts.append(f"the {side} {listed([_SUBJECT[n] for n in NUCLEI if n in own])}")
    return listed(parts)
