"""A radiologist's corrections, and the changes that follow from them."""

from collections.abc import Mapping
from dataclasses import replace

from wetread.core.anatomy import NUCLEI
from wetread.core.differential import Override
from wetread.core.features import (
    CLEAR_SIGNAL,
    LARGE_LESION,
    LESION,
    PAPERS,
    SIDES,
    WORDING,
    Feature,
    Features,
    FeatureValue,
)
from wetread.diagnoses.brain.wording import stem
from wetread.diagnoses.words.sentences import sentences

_Changes = dict[str, FeatureValue]


def apply_overrides(
    extracted: Features, wanted: Mapping[str, FeatureValue], declared: Mapping[str, Feature]
) -> tuple[Features, tuple[Override, ...]]:
    """An override is certain, so it also ends the feature's soft evidence."""
    follows = _consequences(extracted, wanted)
    follows |= _between_nuclei_and_brain(extracted, {**follows, **wanted}, declared)
    follows |= _between_wholes_and_parts(extracted, {**follows, **wanted}, declared)
    implied = {
        feature: value
        for feature, value in follows.items()
        if feature not in wanted
        and (value != extracted.values.get(feature) or feature in extracted.soft)
    }
    changes = {**wanted, **implied}
    record = tuple(
        Override(feature, extracted.values.get(feature), value, implied=feature in implied)
        for feature, value in changes.items()
    )
    return _without_corrected_words(extracted, extracted.changed(changes)), record


def _without_corrected_words(before: Features, after: Features) -> Features:
    """The words that gave a feature must not go on counting once it is corrected."""
    if not before.wording or after.values[WORDING] != "yes":
        return after
    corrected = [name for name in before.quotes if after.values[name] != before.values[name]]
    quoted = ". ".join(quote for name in corrected for quote in before.quotes[name])
    withdrawn = {stem(word.text) for sentence in sentences(quoted) for word in sentence}
    kept = " ".join(word for word in before.wording if stem(word) not in withdrawn)
    return replace(after, quotes={**after.quotes, WORDING: (kept,)} if kept else after.quotes)


def _between_nuclei_and_brain(
    before: Features, changes: _Changes, declared: Mapping[str, Feature]
) -> _Changes:
    """The paper's features speak of the nuclei, and their counterparts of the lesion as a whole."""
    after = before.changed(changes)
    elsewhere = any(
        value == "yes" and declared[name].kind == "place" and not _in_deep_gray(name, declared)
        for name, value in after.values.items()
    )
    follows: _Changes = {}
    for name, value in before.values.items():
        papers, _, state = declared[name].stand_in.partition("=")
        if value is None or not papers:
            continue
        shown = [each for each in PAPERS[papers].states if each != PAPERS[papers].clear]
        shown = [state] if state else shown
        if changes.get(papers) in shown:
            follows[name] = "yes"
        elif papers in changes and not elsewhere:
            follows[name] = None if changes[papers] is None else "no"
        elif changes.get(name, "yes") != "yes" and before.values[papers] in shown:
            follows[papers] = None if changes[name] is None else PAPERS[papers].clear
    dismissed = before.involved_nuclei and _all_clear(after) and not after.abnormal_signals
    described = before.values.keys() - {*PAPERS, LARGE_LESION}
    if dismissed and not elsewhere and any(declared[n].part == "imaging" for n in described):
        follows[LESION] = "no"
    if changes.get(LESION) == "no":
        follows |= {signal: CLEAR_SIGNAL[signal] for signal in before.abnormal_signals}
        follows |= {name: "no" for name in SIDES if before.values[name]}
    return follows


def _between_wholes_and_parts(
    before: Features, changes: _Changes, declared: Mapping[str, Feature]
) -> _Changes:
    """A ring does not outlive enhancement, and enhancement is not denied once a ring is entered."""
    follows: _Changes = {}
    for name, value in before.values.items():
        for whole in _wholes(name, declared):
            if value is not None and changes.get(whole, "yes") != "yes":
                if name in PAPERS and changes[whole]:
                    follows[name] = "no"
                elif value == "yes" or whole == LESION:
                    follows[name] = None
    for name, value in changes.items():
        if value not in (None, declared[name].clear):
            wholes = [LESION] if declared[name].kind == "signal" else _wholes(name, declared)
            follows |= {whole: "yes" for whole in wholes if before.values.get(whole) == "no"}
    return follows


def implied_by(name: str, declared: Mapping[str, Feature]) -> list[str]:
    """The features that cannot be `no` while this one is `yes`."""
    return ["bilateral"] if name == "symmetric" else _wholes(name, declared)


def _wholes(name: str, declared: Mapping[str, Feature]) -> list[str]:
    whole = declared[name].within
    return [whole, *_wholes(whole, declared)] if whole in declared else []


def _in_deep_gray(name: str, declared: Mapping[str, Feature]) -> bool:
    return not {name, *_wholes(name, declared)}.isdisjoint(("basal_ganglia", *NUCLEI))


def _consequences(before: Features, wanted: Mapping[str, FeatureValue]) -> dict[str, FeatureValue]:
    """Location was derived from signal, so it must not outlive or contradict a correction."""
    after = Features({**before.values, **wanted})
    asserted = Features(wanted)
    lesion_asserted = asserted.abnormal_signals or asserted.involved_nuclei
    location = (*NUCLEI, *SIDES)
    follows: dict[str, FeatureValue] = {}
    if not before.quotes.keys().isdisjoint(NUCLEI):
        pass  # a text names the place for itself
    elif before.abnormal_signals and not after.abnormal_signals and not asserted.involved_nuclei:
        dismissed = all(after.values[signal] for signal in before.abnormal_signals)
        follows = dict.fromkeys(location, "no" if dismissed else None)
    elif before.involved_nuclei and _all_clear(after) and not lesion_asserted:
        follows = {signal: CLEAR_SIGNAL[signal] for signal in after.abnormal_signals}
        follows |= dict.fromkeys(SIDES, "no")
    elif lesion_asserted and _all_clear(before):
        follows = dict.fromkeys(SIDES if after.involved_nuclei else location)
    if follows and before.values.get(LARGE_LESION):
        follows[LARGE_LESION] = None
    if wanted.get("bilateral") == "no":
        follows["symmetric"] = "no"
    if wanted.get("symmetric") == "yes":
        follows["bilateral"] = "yes"
    return follows


def _all_clear(features: Features) -> bool:
    return all(features.values[nucleus] == "no" for nucleus in NUCLEI)
