"""The rule files, compiled into tables that find every phrase of many texts at once."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from wetread.core.reports import FINDING_RULES
from wetread.reports.layout.bits import Mask
from wetread.reports.layout.phrases import PhraseTrie, parse_phrases
from wetread.reports.layout.words import Vocabulary, rule_spelling


@cache
def rules(name: str) -> dict[str, Any]:
    return tomllib.loads(files("wetread.reports").joinpath(f"rules/{name}.toml").read_text("utf-8"))


class Lexicon:
    """Every phrase has a kind: a cue's name, `#heading`, `@site` or `=term`.

    `terms` adds to the shipped terms, and takes over any phrase that they share. `inputs` numbers
    the pieces of words for the network.
    """

    def __init__(
        self,
        terms: Mapping[str, Mapping[str, Any]] | None = None,
        inputs: Mapping[str, int] | None = None,
    ) -> None:
        grammar, sites = rules("grammar"), rules("sites")
        declared = {key: found for key, found in FINDING_RULES.items() if "words" in found}
        self.terms: dict[str, Any] = {**rules("terms")["terms"], **declared, **(terms or {})}
        self.sites: list[str] = ["", *sites["sites"]]
        texts = {
            **grammar["cues"],
            **{f"#{name}": words for name, words in grammar["headings"].items()},
            **{f"@{name}": words for name, words in sites["sites"].items()},
            **{f"={name}": term["words"] for name, term in self.terms.items()},
        }
        self.kinds: list[str] = ["", *texts]
        phrases = [parse_phrases(text) for text in texts.values()]
        parts = [parse_phrases(text) for text in rules("body_parts").values()]
        self._lists = {
            name: list(map(rule_spelling, text.split())) for name, text in grammar["words"].items()
        }
        slots = (slot for kind in phrases + parts for phrase in kind for slot in phrase)
        words = {word for fill, _ in slots for word in fill}.union(*self._lists.values())
        spelled, vital = self._lists["spelled"], self._lists["vital"]
        self.vocabulary = Vocabulary(words, spelled, vital, inputs or {})
        self.cues = PhraseTrie(self.vocabulary, phrases)
        self.body_parts = PhraseTrie(self.vocabulary, parts)
        self._groups: dict[str, str] = grammar["groups"] | {
            f"@{group}": " ".join(f"@{site}" for site in sites_in([group]))
            for group in sites["groups"]
        }
        self._ranges: dict[str, list[tuple[int, int]]] = {}
        self._listed: dict[str, Mask] = {}

    def listed(self, name: str) -> Mask:
        """By word number: is it in this list of grammar.toml?"""
        if name not in self._listed:
            ids = [id for word in self._lists[name] for id in self.vocabulary.covered(word)]
            self._listed[name] = np.isin(np.arange(self.vocabulary.size), ids)
        return self._listed[name]

    def ranges(self, names: str) -> list[tuple[int, int]]:
        """These kinds, as the ends of their runs. A bare `#`, `@` or `=` is all of its sort."""
        if names not in self._ranges:
            members = (self._groups.get(name, name).split() for name in names.split())
            wanted = set().union(*members)
            if unknown := wanted - {*self.kinds, "#", "@", "="}:
                raise KeyError(f"the rules have no {unknown}")
            chosen = [kind in wanted or kind[:1] in wanted for kind in self.kinds]
            edges = np.flatnonzero(np.diff([False, *chosen, False])).reshape(-1, 2).tolist()
            self._ranges[names] = [(first, past - 1) for first, past in edges]
        return self._ranges[names]

    def flagged(self, flag: str) -> str:
        """The kinds of the terms that have this flag."""
        return " ".join(f"={name}" for name, term in self.terms.items() if term.get(flag))


def sites_in(names: Iterable[str]) -> list[str]:
    """Names of sites, with each group replaced by its members."""
    groups = rules("sites")["groups"]
    return [
        site
        for name in names
        for site in (sites_in(groups[name].split()) if name in groups else [name])
    ]
