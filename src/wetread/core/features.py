"""Features: how one is declared, how people type its value, and what is known of one case."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from types import MappingProxyType
from typing import Any
from unicodedata import normalize

from wetread.core.anatomy import NUCLEI
from wetread.core.errors import InputError
from wetread.core.text.ages import OLDEST, parse_age

YES_NO = ("yes", "no")
KINDS = {
    "clinical": ("history", "Patient"),
    "symptom": ("history", "Symptoms and signs"),
    "background": ("history", "Background"),
    "test": ("history", "Tests"),
    "place": ("imaging", "Place"),
    "spread": ("imaging", "Number, size and spread"),
    "look": ("imaging", "Look"),
    "sign": ("imaging", "Vessels, bone and named signs"),
    "signal": ("imaging", "Signal in the deep gray nuclei"),
    "nucleus": ("imaging", "Deep gray nuclei"),
    "sides": ("imaging", "Sides of the deep gray"),
    "wording": ("other", "The text as a whole"),
    "other": ("other", "Your own"),
}
"""For each kind of feature, the part of a case that it belongs to, and its heading."""

FeatureValue = str | float | None
"""A state's name; years, for age; None for unknown."""
Percentages = float | Mapping[str, float]
"""Of `yes`, or by state. One state may be left out, and takes the rest."""


@dataclass(frozen=True)
class Feature:
    """One feature's declaration. The commands, pages and exports all follow it."""

    name: str
    label: str
    kind: str = "other"
    """One of `KINDS`."""
    help: str = ""
    states: tuple[str, ...] = YES_NO
    clear: str = "no"
    """The state in which nothing is abnormal."""
    sequence: str | None = None
    """The MRI sequence without which it is unknown."""
    other_names: tuple[str, ...] = ()
    """What else its column may be called."""
    words: Mapping[str, str] = field(default_factory=dict)
    """By state, for a draft and for the evidence. By default they are made from the label."""
    subject: str = ""
    plural: str = ""
    """What a draft calls the signal or the nucleus itself, and both nuclei."""
    usual: Percentages = 2
    """Its frequency in a disease that does not list it, among the cases that it lies `within`."""
    seen_in: Mapping[str, Percentages] = field(default_factory=dict)
    """Frequencies by diagnosis, so that a new feature needs no file but its own."""
    within: str = ""
    """The feature that it implies, as ring enhancement implies enhancement."""
    only_its_parts: bool = False
    """It is absent if all the features within it are."""
    normal_too: bool = False
    """Healthy brains show it too, so it is no lesion."""
    stand_in: str = ""
    """The paper's feature, such as `t1=increased`, that speaks for it while it is unknown."""
    second_disease: str = ""
    """The diagnosis that it shows to be there as well, whichever leads."""
    said: Mapping[str, str] = field(default_factory=dict)
    """By state, the phrases that give it; under `unless`, those that only look alike."""
    doubtful_beside: str = ""
    """Its phrases count for little in a text that gives this other feature."""
    mentioned: float = 0.0
    """The chance that a full description mentions it, if it is there."""

    @property
    def part(self) -> str:
        """`history` or `imaging`; `other` for a feature of a user's own."""
        return KINDS[self.kind][0]

    @property
    def is_lesion(self) -> bool:
        """Whether a brain that shows it is abnormal."""
        return self.part == "imaging" and self.kind != "sides" and not self.normal_too

    def in_words(self, value: FeatureValue) -> str:
        name = self.label if self.label[1:2].isupper() else self.label[0].lower() + self.label[1:]
        if not isinstance(value, str):
            return f"{name} {value:.3g}"
        plain = {"yes": name, "no": f"no {name}", **self.words}
        return plain.get(value, f"{name}: {value.replace('_', ' ')}")


def declared_features(toml: str) -> dict[str, Feature]:
    """The features that the text of a data file declares. Its `[all]` holds what they share."""
    entries = tomllib.loads(toml)
    shared = entries.pop("all", {})
    features = {}
    for name, entry in entries.items():
        lists = {key: tuple(value) for key, value in entry.items() if isinstance(value, list)}
        features[name] = Feature(name, **(shared | entry | lists))
    return features


PAPERS = declared_features(files("wetread.core").joinpath("features.toml").read_text("utf-8"))
"""The fifteen of Rudie et al."""
FEATURES = tuple(PAPERS)
STATES = {name: each.states for name, each in PAPERS.items() if name != "age"}
CLINICAL_STATES = {name: STATES[name] for name in STATES if PAPERS[name].kind == "clinical"}
IMAGING_STATES = {name: STATES[name] for name in STATES if name not in CLINICAL_STATES}
SIDES = tuple(name for name, each in PAPERS.items() if each.kind == "sides")
CLEAR_SIGNAL = {name: each.clear for name, each in PAPERS.items() if each.kind == "signal"}
SEQUENCE_NEEDED = {name: each.sequence for name, each in PAPERS.items() if each.sequence}
LARGE_LESION, LESION, WORDING = "large_lesion", "lesion", "wording"

_OTHER_NAMES = {other: name for name, each in PAPERS.items() for other in each.other_names}
_UNKNOWN = {
    "",
    "?",
    "unknown",
    "unk",
    "u",
    "n_a",
    "na",
    "nan",
    "<na>",
    "#n_a",
    "null",
    "missing",
    "not_done",
}
_YES = {"yes", "y", "true", "1", "1_0", "+", "present", "positive"}
_NO = {"no", "n", "false", "0", "0_0", "none", "absent", "negative"}
_SPELLINGS = {
    "yes": _YES,
    "no": _NO,
    "present": _YES,
    "none": _NO | {"normal"},
    "high": {"marked"},
    "female": {"f", "w", "woman", "girl"},
    "male": {"m", "man", "boy"},
    "subacute": {"sub_acute"},
    "chronic": {"asymptomatic", "incidental"},
    "normal": {"iso", "isointense"},
    "increased": {"inc", "high", "bright", "hyper", "hyperintense"},
    "decreased": {"dec", "low", "dark", "hypo", "hypointense"},
}


def as_key(typed: str) -> str:
    """`Restricted diffusion` as `restricted_diffusion`."""
    return re.sub(r"[\s_./()-]+", "_", normalize("NFKC", typed).casefold()).strip("_")


def feature_name(typed: str) -> str:
    key = as_key(typed)
    return _OTHER_NAMES.get(key, key)


def parse_value(
    feature: str, typed: object, states: Mapping[str, tuple[str, ...]] = STATES
) -> FeatureValue:
    """What a person or a spreadsheet wrote, as a value. The message never repeats the text."""
    if feature != "age" and feature not in states:
        raise InputError(
            f"There is no feature {feature!r}. `wetread table --features` lists those there are."
        )
    text = "" if typed is None else str(typed).strip().casefold()
    key = as_key(text)
    if feature != "age" and key in states[feature]:
        return key
    # In a column of findings a dash may mean negative or not done, so there it is refused.
    may_be_dash = feature in ("age", "sex", "acuity")
    if key in _UNKNOWN and (key or not text or may_be_dash):
        return None
    if feature == "age":
        return parse_age(text)
    if feature == "sex" and key in ("o", "other"):
        return None
    for state in states[feature]:
        if key in _SPELLINGS.get(state, ()) and not text.startswith("-"):
            return state
    raise InputError(f"{feature} must be {' or '.join(states[feature])}; leave it out if unknown.")


@dataclass(frozen=True)
class Features:
    """What is known of one case.

    Use `Features.parse` for values as people type them.

    Parameters
    ----------
    values : mapping
        By feature, the name of a state, or years for `age`. None, or a feature left out, is
        unknown. Once built it holds the paper's fifteen, in order, and then any others.
    soft : mapping, optional
        For a feature in doubt, such as a measurement near its threshold, the weight of each
        state. The weights sum to 1.
    quotes : mapping, optional
        For a feature that was read from a text, the words that gave it.
    described : mapping, optional
        How fully a text describes the "history" and the "imaging", from 0 to 1. In that measure,
        a finding that it would have mentioned counts by its absence.

    Raises
    ------
    InputError
        If a value is no state of its feature, or weights do not sum to 1.

    Examples
    --------
    >>> Features({"age": 54, "thalamus": "yes"}).involved_nuclei
    ('thalamus',)
    >>> Features.parse({"Sex": "F"}).values["sex"]
    'female'
    """

    values: Mapping[str, FeatureValue]
    soft: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    quotes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    described: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        values = {**dict.fromkeys(FEATURES), **self.values}
        age = values["age"]
        if age is not None and (isinstance(age, str) or not 0 <= age <= OLDEST):
            raise InputError(f"age must be a number of years from 0 to {OLDEST}.")
        for feature, states in STATES.items():
            if values[feature] not in (None, *states):
                raise InputError(f"{feature} must be {' or '.join(states)}, or None.")
        for feature, weights in self.soft.items():
            if values.get(feature) is None or not set(weights) <= set(STATES.get(feature, YES_NO)):
                raise InputError(f"Soft evidence for {feature} needs its value and its own states.")
            total = sum(weights.values())
            if not math.isclose(total, 1, abs_tol=0.01) or min(weights.values()) < 0:
                raise InputError(f"Soft evidence for {feature} must be weights that sum to 1.")
        soft = {name: MappingProxyType(dict(weights)) for name, weights in self.soft.items()}
        object.__setattr__(self, "values", MappingProxyType(values))
        object.__setattr__(self, "soft", MappingProxyType(soft))

    def __reduce__(self) -> tuple[Any, ...]:
        return Features, tuple(self.to_json().values())

    def to_json(self) -> dict[str, Any]:
        """The arguments that build it again."""
        return {
            "values": dict(self.values),
            "soft": {name: dict(weights) for name, weights in self.soft.items()},
            "quotes": dict(self.quotes),
            "described": dict(self.described),
        }

    def changed(self, changes: Mapping[str, FeatureValue]) -> "Features":
        """With these values for certain, whatever doubt or words the features had."""
        return Features(
            {**self.values, **changes},
            {name: weights for name, weights in self.soft.items() if name not in changes},
            {name: words for name, words in self.quotes.items() if name not in changes},
            self.described,
        )

    def filled_from(self, other: "Features") -> "Features":
        """With what the other knows and these do not."""
        new = [n for n, value in other.values.items() if value is not None]
        new = [name for name in new if self.values.get(name) is None]
        return Features(
            {**self.values, **{name: other.values[name] for name in new}},
            {**self.soft, **{name: other.soft[name] for name in new if name in other.soft}},
            {**self.quotes, **{name: other.quotes[name] for name in new if name in other.quotes}},
            {**other.described, **self.described},
        )

    @classmethod
    def parse(
        cls, typed: Mapping[str, object], states: Mapping[str, tuple[str, ...]] = STATES
    ) -> "Features":
        """From what people type: `{"Sex": "F", "age": "67 y", "enhancement": True}`."""
        return cls(parse_values(typed, states))

    @property
    def wording(self) -> list[str]:
        """The words of a text that count for themselves, as well as by the features they gave."""
        return " ".join(self.quotes.get(WORDING, ())).split()

    @property
    def abnormal_signals(self) -> tuple[str, ...]:
        return tuple(
            name for name, clear in CLEAR_SIGNAL.items() if self.values[name] not in (None, clear)
        )

    @property
    def involved_nuclei(self) -> tuple[str, ...]:
        return tuple(nucleus for nucleus in NUCLEI if self.values[nucleus] == "yes")


def parse_values(
    typed: Mapping[str, object], states: Mapping[str, tuple[str, ...]] = STATES
) -> dict[str, FeatureValue]:
    named = {feature_name(name): value for name, value in typed.items()}
    return {name: parse_value(name, value, states) for name, value in named.items()}
