"""Findings to a priority and its reason, by rules that users can edit."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from wetread.core.errors import InputError
from wetread.core.reports import FINDINGS, Course, Priority
from wetread.reports.layout.bits import Index, Mask
from wetread.reports.reading.reader import ReadTexts, shipped_reader
from wetread.reports.statements import LEARNT_FINDINGS, Statements
from wetread.reports.states import ABSENT, PRESENT, UNCERTAIN, Floats

_FORMAT = 1
FACT_TOPICS = {
    "diffuse_edema": ("diffuse_edema",),
    "artery_occlusion": ("occlusion",),
    "danger": ("danger", "occlusion"),
}
"""The facts that the network gives, each with its topics."""
_DANGERS = """infection dense_artery occlusion thrombus sinus_thrombosis aneurysm spine_fracture
anoxia"""
_FAINT = 0.1
_QUALITIES = (
    "",
    "uncertain",
    "uncertain_old",
    "marked",
    *(course.name.lower() for course in Course),
)


@dataclass(frozen=True)
class Facts:
    """Arrays by report and finding; `others` by report."""

    findings: Sequence[str]
    states: Index
    course: Index
    marked: Mask
    others: Mapping[str, Mask]

    def __getitem__(self, fact: str) -> Mask:
        key, _, quality = fact.partition(":")
        if key not in self.findings:
            return self.others.get(key, np.zeros(len(self.states), np.bool_))
        at = self.findings.index(key)
        holds: Mask = self.states[:, at] == (UNCERTAIN if "uncertain" in quality else PRESENT)
        if quality == "uncertain_old":
            holds &= self.course[:, at] == Course.OLD
        elif quality == "marked":
            holds &= self.marked[:, at]
        elif quality not in ("", "uncertain"):
            holds &= self.course[:, at] == Course[quality.upper()]
        return holds


def other_facts(
    reading: ReadTexts, concepts: Mapping[str, Mask], said: Statements, states: Mapping[str, Index]
) -> dict[str, Mask]:
    """By text, the facts that are no findings. `concepts` holds what the rules saw raised."""
    current = said.course > Course.STABLE
    # "Dissection?" and "the aneurysm was clipped" name a danger, but the network finds none.
    grave = (
        said.about("danger", "occlusion") | said.about("hemorrhage", "infarct", "edema") & current
    )
    found_danger = said.per_text(grave & (said.chance("raised") > _FAINT))
    seconded = {name: concepts[name] & found_danger for name in _DANGERS.split()}
    occluded = said.raising("occlusion") & ~said.called("uncertain") & current
    abnormal = [
        *(raised for name, raised in concepts.items() if name != "nothing"),
        *(state != ABSENT for state in states.values()),
        said.per_text(said.raising("other", "danger", "occlusion", *LEARNT_FINDINGS)),
        reading.unexplained,
    ]
    return {
        **concepts,
        **seconded,
        "diffuse_edema": states["diffuse_edema"] == PRESENT,
        "artery_occlusion": said.per_text(occluded),
        "danger": said.per_text(said.raising("danger", "occlusion") & current),
        "abnormal": np.any(abnormal, axis=0),
        "incomplete": reading.incomplete | said.per_text(said.raising("nondiagnostic")),
    }


@dataclass(frozen=True)
class Rule:
    priority: Priority
    reason: str
    all: Sequence[str] = ()
    any: Sequence[str] = ()
    none: Sequence[str] = ()

    def fits(self, facts: Facts) -> Mask:
        fits = np.full(len(facts.states), not self.any)
        for fact in self.any:
            fits |= facts[fact]
        for fact in self.all:
            fits &= facts[fact]
        for fact in self.none:
            fits &= ~facts[fact]
        return fits


# Whatever a user's rules leave out, nothing abnormal or unknown is called normal.
_LAST = (
    Rule(Priority.ROUTINE, "abnormal or not fully assessed", any=("abnormal", "incomplete")),
    Rule(Priority.NORMAL, "nothing abnormal is asserted or raised"),
)


@dataclass(frozen=True)
class PriorityRules:
    rules: tuple[Rule, ...]
    present_from: float = 0.5
    uncertain_from: float = 0.2

    @classmethod
    def parse(cls, text: str, source: str, findings: Sequence[str] = FINDINGS) -> "PriorityRules":
        remedy = "Start from the output of `wetread prioritize --show-rules`."
        known = {f"{key}:{quality}".rstrip(":") for key in findings for quality in _QUALITIES}
        known |= {*shipped_reader().concepts.names, *FACT_TOPICS, "abnormal", "incomplete"}
        try:
            stored = tomllib.loads(text)
            if stored.pop("format", _FORMAT) != _FORMAT:
                raise ValueError(f"this version reads format {_FORMAT}")
            rules = [
                Rule(**{**r, "priority": Priority(r["priority"])}) for r in stored.pop("rules")
            ]
            for rule in rules:
                if unknown := {*rule.all, *rule.any, *rule.none} - known:
                    raise ValueError(f"'{rule.reason}' names the unknown fact '{min(unknown)}'")
            parsed = cls((*rules, *_LAST), **stored)
            if not 0 < parsed.uncertain_from <= parsed.present_from <= 1:
                raise ValueError("uncertain_from and present_from must rise from 0 to 1")
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"{source}: not priority rules ({cause}). {remedy}") from error
        return parsed

    def apply(self, facts: Facts) -> list[Rule]:
        first = np.argmax([rule.fits(facts) for rule in self.rules], axis=0)
        return [self.rules[at] for at in first.tolist()]

    def from_probabilities(self, probabilities: Floats) -> list[Rule]:
        """For an image model: a row per study, a column per finding, NaN where it has none."""
        states = np.full(probabilities.shape, ABSENT)
        states[probabilities >= self.uncertain_from] = UNCERTAIN
        states[probabilities >= self.present_from] = PRESENT
        others = {
            "abnormal": (states != ABSENT).any(axis=1),
            "incomplete": np.isnan(probabilities).any(axis=1),
        }
        course = np.full(states.shape, Course.UNSTATED)
        return self.apply(Facts(FINDINGS, states, course, np.zeros_like(states, np.bool_), others))


def shipped_rules_text() -> str:
    return files("wetread.reports").joinpath("rules/priority.toml").read_text("utf-8")


@cache
def shipped_rules() -> PriorityRules:
    return PriorityRules.parse(shipped_rules_text(), "priority.toml")
