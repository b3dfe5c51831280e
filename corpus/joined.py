"""Run-on sentences, made by joining two of the corpus, so that a denial's reach is learnt."""

import random
from collections.abc import Sequence

from corpus.texts import Text, Topics, merged

_JOINS = (", ", ", ", "; ", " ", " ", " - ", ", and ", ", but ", ", while ")
_SENTENCES = 5
_POINTS_BACK = {"it", "its", "this", "these", "they", "there", "that", "the", "both", "so", "nor"}
"""A sentence that opens so may have its labels from the one before it."""


def joined(texts: Sequence[Text], count: int) -> list[Text]:
    """So many texts. Their sentences have nothing to do with each other."""
    dice = random.Random(0)
    lines = [
        (line.rstrip("."), labels)
        for text in texts
        if text.by_sentence and text.exam == "head"
        for line, labels in zip(text.lines, text.labels, strict=True)
        if _stands_alone(line, labels)
    ]
    # After a denial, two or three bare words would read as the next item of its list.
    wordy = [(line, labels) for line, labels in lines if len(line.split()) > 3]
    made = [Text("joined") for _ in range(count)]
    for text in made * _SENTENCES:
        (first, its_labels), (second, more_labels) = dice.choice(lines), dice.choice(wordy)
        text.lines.append(f"{first}{dice.choice(_JOINS)}{second[0].lower()}{second[1:]}.")
        text.labels.append(merged([its_labels, more_labels]))
    return made


def _stands_alone(line: str, labels: Topics) -> bool:
    words = line.lower().split()
    is_denial = not {"no", "not", "without"}.isdisjoint(words)
    is_short = 1 < len(words) <= 14 and line.endswith(".") and ":" not in line
    return is_short and words[0] not in _POINTS_BACK and (bool(labels) or is_denial)
