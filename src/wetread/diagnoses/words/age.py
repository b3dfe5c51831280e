"""The patient's age, as a history gives it."""

from dataclasses import dataclass
from itertools import pairwise

from wetread.core.text.ages import OLDEST
from wetread.diagnoses.words.phrases import slot
from wetread.diagnoses.words.sentences import Sentence

_PER_YEAR = {
    "yearold": 1,
    "yo": 1,
    "yom": 1,
    "yof": 1,
    "monthold": 12,
    "weekold": 52,
    "dayold": 365,
}
_UNITS = {"year": 1, "years": 1, "yr": 1, "yrs": 1, "y": 1, "month": 12, "months": 12}
_PERSON = "male|female|man|woman|boy|girl|lady|patient|child|m|f"
_TYPICAL = {"neonate": 0, "newborn": 0, "infant": 0.5, "child": 8, "teenager": 15, "elderly": 75}


@dataclass(frozen=True)
class StatedAge:
    years: float
    start: int
    end: int


def stated_age(sentences: list[Sentence]) -> StatedAge | None:
    """The first age in numbers; failing that, one that is typical of a word such as "child"."""
    for sentence in sentences:
        for at, word in enumerate(sentence):
            if word.number is not None and (found := _age_at(sentence, at)):
                per_year, end = found
                if word.number / per_year <= OLDEST:
                    return StatedAge(word.number / per_year, word.start, end)
    for sentence in sentences:
        for word in sentence:
            if word.text in _TYPICAL:
                return StatedAge(_TYPICAL[word.text], word.start, word.end)
        for first, second in pairwise(sentence):
            if first.text == "young" and second in slot(f"adult|{_PERSON}"):
                return StatedAge(28, first.start, second.end)
            if (first.text, second.text) == ("middle", "aged"):
                return StatedAge(50, first.start, second.end)
    return None


def _age_at(sentence: Sentence, at: int) -> tuple[int, int] | None:
    """If this number is an age: how many of its unit make a year, and where it ends."""
    before = sentence[at - 1].text if at else ""
    after = sentence[at + 1 : at + 4]
    texts = [word.text for word in after] + [""] * 3
    if texts[0] in _PER_YEAR:
        return _PER_YEAR[texts[0]], after[0].end
    of_a_person = len(after) > 1 and after[1] in slot(_PERSON)
    if texts[0] in _UNITS and (of_a_person or before == "aged" or texts[1:3] == ["of", "age"]):
        return _UNITS[texts[0]], after[0].end
    opens = at < 2 and (texts[0] in ("m", "f", "s") or before in ("man", "woman", "male", "female"))
    of_the_person = at > 1 and before == "of" and sentence[at - 2] in slot(_PERSON) and not after
    in_decade = before in ("her", "his") and texts[0] == "s"
    if (
        opens
        or of_the_person
        or in_decade
        or (before in ("age", "aged") and (at < 2 or sentence[at - 2].text != "at"))
    ):
        return 1, sentence[at].end
    return None
