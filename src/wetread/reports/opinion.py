"""What one model makes of some texts. The shipped model hands it to a user's, which revises it."""

from dataclasses import dataclass

import numpy as np

from wetread.reports.layout.bits import Index
from wetread.reports.layout.sections import InSentences
from wetread.reports.reading.mentions import sentences_at
from wetread.reports.reading.reader import ReadTexts
from wetread.reports.statements import Statements
from wetread.reports.states import Floats

Spans = list[tuple[int, int] | None]


@dataclass(frozen=True)
class Opinion:
    """Arrays by text and finding."""

    findings: tuple[str, ...]
    states: Index
    present: Floats
    spans: list[Spans] | None


def deciding_sentences(
    reading: ReadTexts,
    mention: Index,
    said: Statements | None = None,
    statement: Index | None = None,
) -> list[Spans]:
    """By text and column, where the sentence of that mention lies. -1 stands for none.

    Where a `statement` of `said` is given too, its sentence takes the place of the mention's.
    """
    words = _words(reading.mentions, mention)
    if said is not None and statement is not None:
        words = np.where(statement >= 0, _words(said, statement), words)
    text, column = np.nonzero(words[0] >= 0)
    spans = sentences_at(reading.texts, text, *words[:, text, column])
    found: list[Spans] = [[None] * mention.shape[1] for _ in reading.texts]
    for row, at, span in zip(text.tolist(), column.tolist(), spans, strict=True):
        found[row][at] = span
    return found


def _words(entries: InSentences, at: Index) -> Index:
    return np.array([np.append(entries.first_word, -1)[at], np.append(entries.last_word, -1)[at]])
