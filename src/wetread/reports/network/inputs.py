"""Sentences as the network sees them: for each word, a few numbered inputs."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from wetread.core.reports import Course
from wetread.reports.layout.bits import Index
from wetread.reports.layout.sections import InSentences
from wetread.reports.reading.assertion import Assertion
from wetread.reports.reading.reader import Reader, ReadTexts

COLUMNS = ("word", "start", "end", "cue", "concept", "verdict", "section")
"""A word's inputs: its three pieces, then what the rules made of it."""


@dataclass(frozen=True)
class Sentences(InSentences):
    """Arrays by sentence, in reading order. Histories and methods are left out."""

    start: Index
    length: Index
    """Which of `rows` are its words."""
    rows: NDArray[np.uint16]
    """By word and column, the number of an input. 0 says nothing."""


def rule_inputs(reader: Reader) -> dict[str, list[str]]:
    """By column, the names of the inputs that come from the rules.

    They go by name, so the rules can change without new training: an unknown name says nothing.
    """
    concepts = reader.concepts.names
    verdicts = product(Assertion, range(max(Course) + 1))
    return {
        "cue": ["", *(f"cue {kind}" for kind in reader.lexicon.kinds[1:])],
        "concept": [f"{said} {name}" for name in concepts for said in ("named", "raised")],
        "verdict": [f"{assertion.name} {course}" for assertion, course in verdicts],
        "section": ["", "under advice"],
    }


class SentenceMaker:
    def __init__(self, reader: Reader) -> None:
        self._numbers = {
            column: np.array([reader.inputs.get(name, 0) for name in names], np.uint16)
            for column, names in rule_inputs(reader).items()
        }

    def sentences(self, reading: ReadTexts) -> Sentences:
        layout, cues, mentions = reading.layout, reading.layout.cues, reading.mentions
        ends = cues.ends.places()
        opener, closer = ends[:-1], ends[1:]
        advice = layout.advice.take(closer) | layout.advice.take(closer - 1)
        kept = (cues.start[closer] > cues.end[opener]) & (advice | ~layout.skipped.take(closer))
        opener, closer, advice = opener[kept], closer[kept], advice[kept]
        start, end, text = cues.end[opener], cues.start[closer], cues.text[opener]
        origin = layout.starts[text] + 1

        rows = np.zeros((len(layout.word), len(COLUMNS)), np.uint16)
        rows[:, :3] = layout.words.take(layout.word)["pieces"]
        rows[cues.start, 3] = rows[cues.end - 1, 3] = self._numbers["cue"].take(cues.kind)
        named = reading.clauses.cues.end.take(mentions.cue) - 1
        raised = mentions.assertion >= Assertion.HEDGED
        if_named, if_raised = self._numbers["concept"].reshape(-1, 2)[mentions.concept].T
        rows[named, 4] = np.where(raised, if_raised, if_named)
        verdicts = self._numbers["verdict"].reshape(len(Assertion), -1)
        rows[named, 5] = verdicts[mentions.assertion, mentions.course]
        rows[start, 6] = rows[end - 1, 6] = self._numbers["section"].take(advice)
        words = layout.word[start] - origin, layout.word[end] - origin
        return Sentences(text, *words, start, end - start, rows)
