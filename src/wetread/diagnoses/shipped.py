"""The two tables that come with wetread, from `knowledge/`. Its README gives the layout."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from wetread.core.features import LARGE_LESION, PAPERS, YES_NO, Feature, Percentages
from wetread.diagnoses.declarations import declarations, knowledge_files
from wetread.diagnoses.table import (
    SMALLEST,
    Diagnosis,
    Floats,
    Presentation,
    ProbabilityTable,
    Scope,
)

HOW_OFTEN = {
    "nearly_always": 92,
    "usually": 70,
    "often": 42,
    "sometimes": 18,
    "seldom": 6,
    "hardly_ever": 1,
}
"""The percentage that each word stands for."""
_ORIGIN = "model-written from the literature, not reviewed by a radiologist"
_NAMES = {"brain": "wetread's whole-brain table", "deep_gray": "wetread's deep gray table"}
_PROSE = ("name", "prevalence", "time_critical", "distinguishing", "confirmation")
_NO_FEATURES = (*_PROSE, "other_names", "sources", "presentations", "presentation", "share")
_MOST_OF_ITS_WHOLE = 0.97
_LEAST = 2 * SMALLEST
_ONE_PRESENTATION = ({"share": 100},)
_Entry = dict[str, Any]
_Listed = dict[str, Percentages]
_Frequencies = dict[str, tuple[float, ...]]


@cache
def _entries(scope: Scope) -> dict[str, _Entry]:
    return {k: v for text in knowledge_files(scope) for k, v in tomllib.loads(text).items()}


@cache
def shipped_table(scope: Scope = "brain") -> ProbabilityTable:
    features = {name: each for name, each in declarations().items() if _weighs(scope, each)}
    entries = _entries(scope)
    listed = [each for key, entry in entries.items() for each in _percentages(key, entry, features)]
    frequencies = iter(_frequencies(listed, features))
    diagnoses = tuple(_diagnosis(key, entry, frequencies) for key, entry in entries.items())
    return ProbabilityTable(_NAMES[scope], features, diagnoses, scope)


def forget_tables() -> None:
    """Read the knowledge files again when they are next needed."""
    for cached in (declarations, _entries, shipped_table):
        cached.cache_clear()


def other_names(key: str) -> tuple[str, ...]:
    """What else readers call a diagnosis, in any table that has its key."""
    return tuple(_entries("brain").get(key, {}).get("other_names", ()))


def _weighs(scope: Scope, feature: Feature) -> bool:
    if scope == "deep_gray":
        return feature.name in (*PAPERS, LARGE_LESION)
    # The nuclei's signal and sides only stand in for the lesion's own.
    return feature.kind not in ("signal", "sides", "wording")


def _diagnosis(key: str, entry: _Entry, frequencies: Iterator[_Frequencies]) -> Diagnosis:
    """A disease of both tables takes from the deep gray's the words that it does not give."""
    words = _entries("deep_gray").get(key, {}) | entry
    presentations = tuple(
        Presentation(each.get("presentation", ""), each["share"] / 100, next(frequencies))
        for each in entry.get("presentations", _ONE_PRESENTATION)
    )
    return Diagnosis(
        key=key,
        origin=_ORIGIN,
        sources=tuple(words.get("sources", ())),
        presentations=presentations,
        other_names=other_names(key),
        **{column: words.get(column, "") for column in _PROSE},
    )


def _percentages(key: str, entry: _Entry, features: Mapping[str, Feature]) -> list[_Listed]:
    """For each presentation of a disease, all that the files say of it."""
    declared = {name: each.seen_in[key] for name, each in features.items() if key in each.seen_in}
    shared = declared | _listed(key, entry, features)
    presentations = entry.get("presentations", _ONE_PRESENTATION)
    return [shared | _listed(key, each, features) for each in presentations]


def _listed(key: str, entry: _Entry, features: Mapping[str, Feature]) -> _Listed:
    listed: _Listed = {}
    for name, value in entry.items():
        if name in HOW_OFTEN:
            listed |= dict.fromkeys(value.split(), HOW_OFTEN[name])
        elif name not in _NO_FEATURES:
            listed[name] = value
    if unknown := listed.keys() - features.keys():
        raise KeyError(f"{key} lists {', '.join(unknown)}, which no file declares for this table")
    return listed


def _frequencies(listed: list[_Listed], features: Mapping[str, Feature]) -> list[_Frequencies]:
    """By presentation. A feature is at least as common as those within it, and caps them."""
    given = {name: np.full(len(listed), np.nan) for name in features}
    least = {name: np.zeros(len(listed)) for name in features}
    for at, own in enumerate(listed):
        for name, percent in own.items():
            if isinstance(percent, int | float):
                given[name][at] = percent / 100
    for name, shares in given.items():
        while (name := features[name].within) in features:
            least[name] = np.fmax(least[name], shares / _MOST_OF_ITS_WHOLE)

    @cache
    def of_yes(name: str) -> Floats:
        feature = features[name]
        assert isinstance(feature.usual, int | float)
        whole = of_yes(feature.within) if feature.within in features else np.ones(len(listed))
        capped = np.minimum(given[name], np.where(whole == 1, 1, whole * _MOST_OF_ITS_WHOLE))
        usual = np.maximum(whole * feature.usual / 100, least[name])
        yes = np.where(np.isnan(capped), usual, capped)
        return yes.clip(_LEAST, 1 - _LEAST).round(6)  # as it is exported

    def column(feature: Feature) -> Iterable[tuple[float, ...]]:
        if feature.states != YES_NO:
            return [_by_state(feature, own.get(feature.name, feature.usual)) for own in listed]
        return zip(of_yes(feature.name).tolist(), (1 - of_yes(feature.name)).tolist(), strict=True)

    rows = zip(*map(column, features.values()), strict=True)
    return [dict(zip(features, row, strict=True)) for row in rows]


def _by_state(feature: Feature, given: Percentages) -> tuple[float, ...]:
    if isinstance(given, int | float) or given.keys() - feature.states:
        raise KeyError(f"name the states of {feature.name}: {', '.join(feature.states)}")
    return tuple(given.get(state, 100 - sum(given.values())) / 100 for state in feature.states)
