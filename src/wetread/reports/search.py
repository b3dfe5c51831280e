"""The case search of Rudie et al.: reports that assert a diagnosis, or a lesion in a nucleus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from wetread.core.reports import Course
from wetread.reports.evidence import Weigher
from wetread.reports.layout.bits import Bits, Mask, after, before
from wetread.reports.layout.lexicon import rules
from wetread.reports.reading.assertion import Assertion
from wetread.reports.reading.mentions import sentences
from wetread.reports.reading.reader import Reader, ReadTexts

_AGES = {Course.ACUTE: "_acute", Course.SUBACUTE: "_subacute", Course.OLD: "_chronic"}
# These happen beside a nucleus, or to it, and are no lesion of it.
_NO_LESION = """nothing compression mass_effect effacement shift midline_shift herniation narrowing
large_ventricles atrophic_ventricles ex_vacuo hydrocephalus cranial_device device cranial_surgery
perivascular_spaces"""


@dataclass
class Hits:
    status: str
    diagnoses: set[str] = field(default_factory=set)
    nuclei: set[str] = field(default_factory=set)
    sentences: set[tuple[int, int]] = field(default_factory=set)


class CaseSearch:
    def __init__(self, uncertain: bool = False, names: Mapping[str, str] | None = None) -> None:
        """A diagnosis for which diagnoses.toml has no phrases is found by its one of `names`."""
        listed = rules("diagnoses")
        known = {*listed["phrases"], *listed["concepts"], *listed["concepts_in_nuclei"]}
        phrases = listed["phrases"] | {k: v for k, v in (names or {}).items() if k not in known}
        terms = {
            f"is_{key}": {"words": words, "at": {"body": "other", "spine": "other"}}
            for key, words in phrases.items()
        }
        terms["is_abscess"]["at"]["outside"] = "other"
        self._reader = Reader(terms)
        self._weakest = Assertion.HEDGED if uncertain else Assertion.ASSERTED
        self._dated = listed["dated"].split()
        self._anywhere = {f"is_{key}": key for key in phrases if key != "other"}
        self._anywhere |= _by_concept(listed["concepts"])
        self._in_nuclei = _by_concept(listed["concepts_in_nuclei"]) | self._anywhere
        keys = set(self._in_nuclei.values())
        self.diagnoses = sorted(keys | {k + age for k in self._dated for age in _AGES.values()})
        named = {key: " ".join(c for c, k in self._anywhere.items() if k == key) for key in keys}
        self._weigher = Weigher(self._reader.concepts, {k: {"named": c} for k, c in named.items()})

    def search(
        self, texts: Sequence[str], evidence: bool = False, exams: Sequence[str] | None = None
    ) -> list[Hits]:
        reading, concepts = self._reader.read(texts, exams), self._reader.concepts
        mentions, cues = reading.mentions, reading.clauses.cues
        hits = [Hits(status) for status in reading.statuses]
        standing = self._weigher.weigh(mentions, len(texts)).raised[mentions.text, mentions.concept]
        counts = standing & (mentions.assertion >= self._weakest)
        lesions = counts & ~concepts.mask(_NO_LESION)[mentions.concept]
        clause = np.cumsum(reading.clauses.stops.mask())
        affected = self._affected_nuclei(reading, lesions).places()
        for at in affected:
            hits[cues.text[at]].nuclei.add(cues.lexicon.kinds[cues.kind[at]][1:])
        deep = np.isin(clause[mentions.cue], clause[affected])
        words: dict[int, set[tuple[int, int]]] = {}
        for at in np.flatnonzero(
            lesions & deep | counts & concepts.mask(" ".join(self._anywhere))[mentions.concept]
        ):
            text = int(mentions.text[at])
            if key := self._in_nuclei.get(concepts.names[mentions.concept[at]]):
                age = _AGES.get(mentions.course[at], "") if key in self._dated else ""
                hits[text].diagnoses.add(key + age)
            words.setdefault(text, set()).add((mentions.first_word[at], mentions.last_word[at]))
        for text, said in words.items():
            found = hits[text]
            found.diagnoses -= {key.rpartition("_")[0] for key in found.diagnoses}
            found.diagnoses -= {"glioma" for key in found.diagnoses if key.endswith("_glioma")}
            found.sentences = set(sentences(reading.texts[text], said)) if evidence else set()
        return hits

    def _affected_nuclei(self, reading: ReadTexts, counts: Mask) -> Bits:
        """Named in one clause with a lesion, and neither denied nor called normal or spared."""
        cues, stops = reading.clauses.cues, reading.clauses.stops
        counted = np.zeros(stops.size, np.bool_)
        counted[reading.mentions.cue[counts]] = True
        lesion, edge = Bits.of(counted), stops | cues.terms
        located = after(cues("preposition") & after(lesion, edge), reading.clauses.breaks)
        fine = cues("healthy spares")
        spared = after(fine, edge | cues("preposition") & after(cues("@"), fine))
        spared |= before(fine, edge | cues("with causing")) & ~located
        beside = after(cues("beside"), edge | cues("causing with comma"))
        near = after(lesion, edge & ~lesion) | before(lesion, edge & ~lesion)
        nuclei = cues("@nuclei")
        return nuclei & near & ~spared & ~beside & Bits.of(reading.assertions >= self._weakest)


def _by_concept(listed: dict[str, str]) -> dict[str, str]:
    return {concept: key for key, concepts in listed.items() for concept in concepts.split()}
