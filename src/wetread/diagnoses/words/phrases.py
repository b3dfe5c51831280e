"""Find the phrases of the knowledge files in a sentence. knowledge/README.md gives the notation.

The report reader gives each word to one phrase. Here phrases overlap and may have gaps, since
"a thick, irregular enhancing rim" is three features at once.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Generic, TypeVar

from wetread.diagnoses.words.sentences import Sentence, Word, shared_words, spelling

_GAPS = {"~": 3, "~~": 9}
# No gap runs on past these.
_TURNS = {"but", "however", "whereas", "while", "although"}
_TURNS_AFTER_A_PAUSE = {"with", "without", "and", "no", "the", "a", "an"}
_STEM_KEY = 3
_Meaning = TypeVar("_Meaning")


@dataclass(frozen=True)
class Slot:
    """The words that may fill one place of a phrase."""

    words: frozenset[str]
    stems: tuple[str, ...]
    endings: tuple[str, ...]
    ranges: tuple[tuple[float, float], ...]

    def __contains__(self, word: Word) -> bool:
        text = word.text
        if text in self.words or text.startswith(self.stems) or text.endswith(self.endings):
            return True
        if word.number is not None:
            return any(low <= word.number <= high for low, high in self.ranges)
        return _singular(text) in self.words


@lru_cache(maxsize=20_000)
def _singular(text: str) -> str:
    if text.endswith("ies"):
        return text[:-3] + "y"
    if text.endswith(("sses", "uses")):
        return text[:-2]
    return text[:-1] if text.endswith("s") and len(text) > 3 else text


@cache
def slot(rule: str) -> Slot:
    """From its notation, such as `ring|rim|periph*`, `3..15` or `$lesion`."""
    words, stems, endings, ranges = set(), [], [], []
    choices = rule.removesuffix("?").split("|")
    for choice in choices:
        if choice.startswith("$"):
            choices += shared_words()["lists"][choice[1:]].split()
        elif ".." in choice:
            low, high = choice.split("..")
            ranges.append((float(low), float(high)))
        elif choice.endswith("*"):
            stems.append(spelling(choice[:-1]))
        elif choice.startswith("*"):
            endings.append(spelling(choice[1:]))
        else:
            words.add(spelling(choice))
    return Slot(frozenset(words), tuple(stems), tuple(endings), tuple(ranges))


def split_phrases(text: str) -> list[str]:
    return [phrase for part in re.split("[,\n]", text) if (phrase := part.strip())]


class GappedPhrases(Generic[_Meaning]):
    """Phrases are filed under their first word, and the rest is parsed only once that is met."""

    def __init__(self, phrases: Mapping[_Meaning, str]) -> None:
        self._by_start: dict[str, list[tuple[list[str], _Meaning]]] = defaultdict(list)
        self._anywhere: list[tuple[list[str], _Meaning]] = []
        self._starting_with = lru_cache(maxsize=20_000)(self._phrases_from)
        for meaning, text in phrases.items():
            for rules in map(str.split, split_phrases(text)):
                first = slot(rules[0])
                if first.endings or first.ranges:
                    self._anywhere.append((rules, meaning))
                    continue
                for start in {word[:_STEM_KEY] for word in (*first.words, *first.stems)}:
                    self._by_start[start].append((rules, meaning))

    def find(self, sentence: Sentence) -> Iterator[tuple[_Meaning, list[int]]]:
        """Each phrase's meaning, and the places of its words in the sentence."""
        for at, word in enumerate(sentence):
            for rules, meaning in self._starting_with(word.text, word.number):
                if (rest := _match(rules[1:], sentence, at + 1)) is not None:
                    yield meaning, [at, *rest]

    def _phrases_from(self, text: str, number: float | None) -> list[tuple[list[str], _Meaning]]:
        word, filed = Word(text, 0, 0, number), self._by_start.get(text[:_STEM_KEY], ())
        return [each for each in (*filed, *self._anywhere) if word in slot(each[0][0])]


def _match(rules: list[str], sentence: Sentence, at: int) -> list[int] | None:
    """The places of the words that fill these slots from `at` on, with the shortest gaps."""
    if not rules:
        return []
    rule, later = rules[0], rules[1:]
    if rule in _GAPS:
        for place in range(at, min(at + _GAPS[rule] + 1, len(sentence))):
            if (rest := _match(later, sentence, place)) is not None:
                return rest
            word = sentence[place]
            if word.text in _TURNS or (word.after_pause and word.text in _TURNS_AFTER_A_PAUSE):
                break
            if word.number is not None and ".." in later[0]:  # a value is the first number named
                break
        return None
    fills = at < len(sentence) and sentence[at] in slot(rule)
    if fills and (rest := _match(later, sentence, at + 1)) is not None:
        return [at, *rest]
    return _match(later, sentence, at) if rule.endswith("?") else None
