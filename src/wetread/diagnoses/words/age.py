"""The patient's age, as a history gives it, and the sex in a heading such as "67M"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from wetread.core.text.ages import OLDEST
from wetread.diagnoses.words.phrases import slot
from wetread.diagnoses.words.sentences import Sentence

_OLD = {"yearold": 1, "yo": 1, "yom": 1, "yof": 1, "monthold": 12, "weekold": 52, "dayold": 365}
_UNITS = {
    **dict.fromkeys(("year", "years", "yr", "y"), 1),
    **dict.fromkeys(("month", "months", "mo"), 12),
    **dict.fromkeys(("week", "weeks"), 52),
    **dict.fromkeys(("day", "days"), 365),
}
"""Like `_OLD`: how many of each make a year."""
_PERSON = "male|female|man|woman|boy|girl|lady|gentleman|patient|pt|child|m|f"
_THINGS = "$lesion|$complaint|history|bleed|injury|fracture|scan|mri|ct|shunt|blood|clot|fever"
_RELATIVES = "son|daughter|child|baby|brother|sister|mother|father|husband|wife"
_SEXES = {"m": "male", "f": "female"}
_TYPICAL = {"neonate": 0, "newborn": 0, "infant": 0.5, "child": 8, "teenager": 15, "elderly": 75}
_DECADES = "twenties thirties forties fifties sixties seventies eighties nineties"
_INTO_DECADE = {"early": 2, "mid": 5, "late": 8}


@dataclass(frozen=True)
class Stated:
    value: float | str
    start: int
    end: int


def stated_age(sentences: list[Sentence]) -> Stated | None:
    """The first age in numbers, rather than a relative's; failing that, a typical one."""
    own: list[Stated] = []
    of_relatives: list[Stated] = []
    for sentence in sentences:
        for at, word in enumerate(sentence):
            if word.number is not None and (found := _age_at(sentence, at, word.number)):
                years, last = found
                # "Her 5-year-old son" is the patient only if no one else has an age.
                is_relative = _is(sentence, at - 1, "her|his|their") and _is(
                    sentence, last + 1, _RELATIVES
                )
                if years <= OLDEST:
                    age = Stated(years, word.start, sentence[last].end)
                    (of_relatives if is_relative else own).append(age)
    typical = [age for sentence in sentences for age in _typical_ages(sentence)]
    return next(iter([*own, *of_relatives, *typical]), None)


def stated_sex(sentences: list[Sentence]) -> Stated | None:
    """From a single letter, which no phrase could tell from a unit: "67M", "F/34", "Sex: F"."""
    for sentence in sentences:
        for at, word in enumerate(sentence):
            beside_age = _is_heading(sentence, at - 1) or _is_heading(sentence, at + 1)
            if word.text in _SEXES and (beside_age or _is(sentence, at - 1, "sex|gender")):
                return Stated(_SEXES[word.text], word.start, word.end)
    return None


def ages_of_things(sentence: Sentence) -> Iterator[int]:
    """The places of such as "2-week-old" in "a 2-week-old hematoma"."""
    for at, word in enumerate(sentence):
        if word.text in _OLD and word.text.endswith("old"):
            named = at + 1
            while _is(sentence, named, "left|right|$place|subdural|lacunar|ischemic"):
                named += 1
            if _is(sentence, named, _THINGS) and not sentence[at + 1].after_pause:
                yield at


def _is(sentence: Sentence, at: int, words: str) -> bool:
    return 0 <= at < len(sentence) and sentence[at] in slot(words)


def _is_heading(sentence: Sentence, at: int) -> bool:
    """Whether this is the number of "67M" or "M/67", and not that of "102 F" or "5 m history"."""
    if not _is(sentence, at, f"1..{OLDEST}"):
        return False
    if _is(sentence, at + 1, "m|f"):
        is_hot = _is(sentence, at, "96..108") and sentence[at + 1].text == "f"
        opens = at == 0 or _is(sentence, at - 1, "a|an|this|is|patient|pt|sex|gender|age")
        opens |= sentence[at].after_pause and at < 4
        lasts = _is(sentence, at + 2, "history|ago|of") and not sentence[at + 2].after_pause
        touching = sentence[at + 1].start == sentence[at].end
        return opens and not is_hot and (touching or not lasts)
    return at == 1 and _is(sentence, 0, "m|f") and not _is(sentence, 2, "segment|branch|occlu*")


def _age_at(sentence: Sentence, at: int, number: float) -> tuple[float, int] | None:
    """If this number is an age: its years, and the place of its last word."""
    unit = sentence[at + 1].text if at + 1 < len(sentence) else ""
    if unit in _OLD:
        return None if at + 1 in ages_of_things(sentence) else (number / _OLD[unit], at + 1)
    months = at + 3 if _is(sentence, at + 2, "and") else at + 2
    if _UNITS.get(unit) == 1 and _is(sentence, months + 1, "monthold"):
        return number + (sentence[months].number or 0) / 12, months + 1
    of_the_past = _is(sentence, at - 2, "at|since|from|by|until|gestational|bone")
    called_age = _is(sentence, at - 1, "age|aged") and not of_the_past
    after_person = _is(sentence, at - 1, _PERSON) and (at == 1 or sentence[at].after_pause)
    if _is(sentence, at - 1, "of|is") and _is(sentence, at - 2, f"{_PERSON}|he|she"):
        after_person = True
    if unit in _UNITS:
        lasts = _is(sentence, at + 2, "history|of|after|post*|pregnant|gestation|ago|into|out")
        is_age = (
            called_age
            or _is(sentence, at + 2, _PERSON)
            or (_is(sentence, at + 2, "of") and _is(sentence, at + 3, "age") and not of_the_past)
            or (after_person and _UNITS[unit] == 1 and not lasts)
        )
        return (number / _UNITS[unit], at + 1) if is_age else None
    if unit == "s":  # "in her 60s" is among the typical ages
        return None
    stands_alone = not unit or sentence[at + 1].after_pause
    stands_alone |= _is(sentence, at + 1, "with|and|who|present*|admitted|known")
    is_age = called_age or _is_heading(sentence, at) or (after_person and stands_alone)
    return (number, at) if is_age else None


def _typical_ages(sentence: Sentence) -> Iterator[Stated]:
    for at, word in enumerate(sentence):
        within = sentence[at - 1].text if at else ""
        if _is(sentence, at - 2 if within in _INTO_DECADE else at - 1, "her|his|their"):
            decade = None
            if word.text in _DECADES.split():
                decade = 20 + 10 * _DECADES.split().index(word.text)
            elif re.fullmatch("[1-9]0", word.text) and _is(sentence, at + 1, "s"):
                decade = int(word.text)
            if decade:
                yield Stated(decade + _INTO_DECADE.get(within, 5), word.start, word.end)
        of_another = _is(sentence, at + 1, "pugh|bearing|birth") or within in ("her", "his", "as")
        if word.text in _TYPICAL and not of_another:
            yield Stated(_TYPICAL[word.text], word.start, word.end)
    for first, second in pairwise(sentence):
        if first.text == "young" and second in slot(f"adult|{_PERSON}"):
            yield Stated(28, first.start, second.end)
        if (first.text, second.text) == ("middle", "aged"):
            yield Stated(50, first.start, second.end)
