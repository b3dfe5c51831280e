"""The two tables that come with wetread, from `knowledge/`. Its README gives the layout."""

import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any

from wetread.core.features import LARGE_LESION, PAPERS, YES_NO, Feature, Percentages
from wetread.diagnoses.declarations import declarations, knowledge_files
from wetread.diagnoses.table import SMALLEST, Diagnosis, Presentation, ProbabilityTable, Scope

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
_Entry = dict[str, Any]


@cache
def _entries(scope: Scope) -> dict[str, _Entry]:
    return {k: v for text in knowledge_files(scope) for k, v in tomllib.loads(text).items()}


@cache
def shipped_table(scope: Scope = "brain") -> ProbabilityTable:
    features = {name: each for name, each in declarations().items() if _weighs(scope, each)}
    diagnoses = tuple(_diagnosis(key, entry, features) for key, entry in _entries(scope).items())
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


def _diagnosis(key: str, entry: _Entry, features: Mapping[str, Feature]) -> Diagnosis:
    """A disease of both tables takes from the deep gray's the words that it does not give."""
    words = _entries("deep_gray").get(key, {}) | entry
    declared = {name: each.seen_in[key] for name, each in features.items() if key in each.seen_in}
    shared = declared | _listed(key, entry, features)
    presentations = tuple(
        Presentation(
            each.get("presentation", ""),
            each["share"] / 100,
            _frequencies(shared | _listed(key, each, features), features),
        )
        for each in entry.get("presentations", [{"share": 100}])
    )
    return Diagnosis(
        key=key,
        origin=_ORIGIN,
        sources=tuple(words.get("sources", ())),
        presentations=presentations,
        other_names=other_names(key),
        **{column: words.get(column, "") for column in _PROSE},
    )


def _listed(key: str, entry: _Entry, features: Mapping[str, Feature]) -> dict[str, Percentages]:
    listed: dict[str, Percentages] = {}
    for name, value in entry.items():
        if name in HOW_OFTEN:
            listed |= dict.fromkeys(value.split(), HOW_OFTEN[name])
        elif name not in _NO_FEATURES:
            listed[name] = value
    if unknown := listed.keys() - features.keys():
        raise KeyError(f"{key} lists {', '.join(unknown)}, which no file declares for this table")
    return listed


def _frequencies(
    listed: Mapping[str, Percentages], features: Mapping[str, Feature]
) -> dict[str, tuple[float, ...]]:
    """A feature is at least as common as those within it, and those no commoner than it."""
    least: dict[str, float] = {}
    for name, given in listed.items():
        while isinstance(given, int | float) and (name := features[name].within) in features:
            least[name] = max(least.get(name, 0), given / 100 / _MOST_OF_ITS_WHOLE)

    frequencies: dict[str, tuple[float, ...]] = {}

    def of_yes(feature: Feature) -> float:
        if feature.name not in frequencies:
            whole = of_yes(features[feature.within]) if feature.within in features else 1.0
            given = listed.get(feature.name)
            if isinstance(given, int | float):
                yes = min(given / 100, whole if whole == 1 else whole * _MOST_OF_ITS_WHOLE)
            else:
                assert isinstance(feature.usual, int | float)
                yes = max(whole * feature.usual / 100, least.get(feature.name, 0))
            yes = round(min(max(yes, _LEAST), 1 - _LEAST), 6)  # as it is exported
            frequencies[feature.name] = (yes, 1 - yes)
        return frequencies[feature.name][0]

    for name, feature in features.items():
        if feature.states == YES_NO:
            of_yes(feature)
        else:
            frequencies[name] = _by_state(feature, listed.get(name, feature.usual))
    return {name: frequencies[name] for name in features}


def _by_state(feature: Feature, given: Percentages) -> tuple[float, ...]:
    if isinstance(given, int | float) or given.keys() - feature.states:
        raise KeyError(f"name the states of {feature.name}: {', '.join(feature.states)}")
    return tuple(given.get(state, 100 - sum(given.values())) / 100 for state in feature.states)
