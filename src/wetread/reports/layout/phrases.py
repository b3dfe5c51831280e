"""Finding the phrases of the rule files in many texts at once."""

import re

import numpy as np

from wetread.reports.layout.bits import Index
from wetread.reports.layout.words import Vocabulary, rule_spelling

Phrase = list[tuple[tuple[str, ...], bool]]
"""Its slots: the words that may fill one, and whether it may stay empty."""


def parse_phrases(text: str) -> list[Phrase]:
    """The phrases of one entry of a rule file. grammar.toml explains the notation."""
    return [
        [
            (tuple(map(rule_spelling, slot.rstrip("?").split("|"))), slot.endswith("?"))
            for slot in phrase.split()
        ]
        for phrase in re.split("[,\n]", text)
        if phrase.strip()
    ]


class PhraseTrie:
    """Finds phrases of several kinds, which are numbered from 1."""

    def __init__(self, vocabulary: Vocabulary, phrases: list[list[Phrase]]) -> None:
        """A trie of words. Where phrases coincide, one without stems wins, and then the later."""
        size = vocabulary.size
        steps: dict[tuple[int, int], int] = {}
        ends: dict[int, tuple[int, int]] = {}
        for kind, some in enumerate(phrases, 1):
            for slots in some:
                reached = [(0, 0)]
                for fill, optional in slots:
                    ids = [
                        (id, len(word) if "*" in word else 99)
                        for word in fill
                        for id in vocabulary.covered(word)
                    ]
                    filled = [
                        (steps.setdefault((state, id), len(steps) + 1), exactness + more)
                        for state, exactness in reached
                        for id, more in ids
                    ]
                    reached = reached + filled if optional else filled
                for state, exactness in reached:
                    ends[state] = max(ends.get(state, (0, 0)), (exactness, kind))
        source, word = np.array(list(steps)).T
        target = np.arange(1, len(steps) + 1, dtype=np.min_scalar_type(len(steps)))
        self._kind = np.zeros(len(steps) + 1, np.min_scalar_type(len(phrases)))
        self._kind[list(ends)] = [kind for _, kind in ends.values()]
        self._first = np.zeros(size, np.intp)
        self._first[word[source == 0]] = target[source == 0]
        # Later steps are a table by state and word. Dead ends share row 0, other words column 0.
        source, word, target = source[source > 0], word[source > 0], target[source > 0]
        self._column = _numbered(word, size)
        width = self._column.max() + 1
        self._row = _numbered(source, len(self._kind)) * width
        self._next = np.zeros(self._row.max() + width, target.dtype)
        self._next[self._row[source] + self._column[word]] = target

    def match(self, ids: Index) -> tuple[Index, Index, Index]:
        """The start, end and kind of each longest phrase. The last word must be START."""
        ids = ids.astype(np.intp)
        column = self._column.take(ids)
        kind, length = self._kind.take(self._first).take(ids), np.ones(len(ids), np.int16)
        state = self._next.take(self._row.take(self._first).take(ids[:-1]) + column[1:])
        at = np.flatnonzero(state > 0)
        state, depth = state.take(at), 2
        while len(at):
            found = self._kind.take(state)
            whole = np.flatnonzero(found > 0)
            kind[at.take(whole)], length[at.take(whole)] = found.take(whole), depth
            state = self._next.take(self._row.take(state) + column.take(at + depth))
            going = np.flatnonzero(state > 0)
            at, state, depth = at.take(going), state.take(going), depth + 1
        # A phrase hides those that start inside it, unless it starts inside another itself.
        at = np.flatnonzero(length > 1)
        end = at + length.take(at)
        at = at[np.append(0, np.maximum.accumulate(end))[:-1] <= at]
        depth = 1
        while len(at):
            kind[at + depth] = 0
            depth += 1
            at = at.compress(length.take(at) > depth)
        start = np.flatnonzero(kind > 0)
        return start, start + length.take(start), kind.take(start)


def _numbered(used: Index, size: int) -> Index:
    """For each number below `size`, its rank from 1 among those used; 0 for the others."""
    is_used = np.bincount(used, minlength=size) > 0
    return np.where(is_used, is_used.cumsum(), 0)
