"""A case's text as sentences of plain words, each of which remembers where it stood."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

from wetread.diagnoses.declarations import KNOWLEDGE

# References to figures, citations, omissions and the technique say nothing of the patient.
_ASIDES = re.compile(
    r"[(\[]\s*(?:fig|image|arrow|panel|video)[^()\[\]]{0,120}[)\]]|\[[\d\s,.…-]{1,20}\]"
    r"|\bfig(?:ure)?s?\.?\s?\d+\s?[a-h]?\b"
    r"|\b(?:technique|protocol):[ \t]*(?:(?!\w+:)[^.\n]|\.(?=\d))*",
    re.IGNORECASE,
)
_TOKEN = (
    r"t2\s?\*|\d{1,3},\d{3}\b|\d{1,4}(?:\.\d{1,3}|,\d{1,2}\b)?|(?<= )\.\d{1,3}"
    r"|\b[mf](?=[1-9]\d\b)|\bn/a\b|[^\W\d_]+(?:\d+[^\W\d_]*)?(?:['\u2019]s\b)?"
    r"|(?<!\bdr)(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<![^a-z]y)(?<![^a-z]y\.o)\.|[;!?,:(]"
    r"|(?:(?<=hiv)|(?<=\w ))-(?=[,.;\n]|$)"
    # A line ends a sentence before an empty line, an item of a list, or a label of a form.
    r"|\n\s*\n|\n(?=\s*[-*•\d]|(?-i:[A-Z])[a-z /-]{1,30}:)"
)
_NUMBER = re.compile(r"[0-9]*[.,]?[0-9]+")
_MARKS = {"-": "negative", "n/a": "unknown"}
_PAUSES = ",:("
_SPELLINGS = {
    r"[ao]e(?=[a-z])": "e",
    r"(?<=...)our": "or",
    r"(?<=...)is(?=ed$|ation|ing$|e$)": "iz",
    r"^grey": "gray",
    r"leuco": "leuko",
    r"(?<=cent|.fib|.met|alib)re(?=s?$)": "er",
    r"^(t1|t2|dw|sw|pd)wi?s?$": r"\1",
    r"^t2\s?\*$": "t2star",
    r"^sw$": "swi",
}
_ANY_SPELLING = re.compile("|".join(_SPELLINGS))
_PREFIXES = {
    *("intra", "extra", "sub", "hypo", "hyper", "iso", "peri", "para", "supra", "infra", "juxta"),
    *("micro", "multi", "hemi", "lepto", "bi", "immuno"),
}
_JOINED = {
    **{(unit, "old"): f"{unit}old" for unit in ("year", "month", "week", "day")},
    **{(f"{unit}s", "old"): f"{unit}old" for unit in ("year", "month", "week", "day")},
    **dict.fromkeys([("yr", "old"), ("yrs", "old"), ("y", "old"), ("y", "o")], "yearold"),
    **dict.fromkeys([("post", "contrast"), ("post", "gadolinium"), ("post", "gd")], "postcontrast"),
    **dict.fromkeys([("mo", "old"), ("m", "o")], "monthold"),
    ("pre", "eclampsia"): "preeclampsia",
}
_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {
    **{
        word: n for n, word in enumerate(f"{_SMALL} sixteen seventeen eighteen nineteen".split(), 1)
    },
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
}


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    number: float | None = None
    after_pause: bool = False
    """It follows a comma, a colon or an opening bracket."""


Sentence = list[Word]


@cache
def shared_words() -> dict[str, Any]:
    return tomllib.loads((KNOWLEDGE / "words.toml").read_text("utf-8"))


@lru_cache(maxsize=50_000)
def spelling(word: str) -> str:
    """One spelling for a word: American, in lower case and without accents."""
    word = word.lower()
    if not word.isalnum() or not word.isascii():
        word = re.sub(r"['\u2019]s$", "", word)
        word = normalize("NFKD", word).encode("ascii", "ignore").decode()
    if _ANY_SPELLING.search(word):
        for british, american in _SPELLINGS.items():
            word = re.sub(british, american, word)
    return word


def without_asides(text: str) -> str:
    """Spaces take their place, so that every other word stays where it was."""
    return _ASIDES.sub(lambda aside: " " * len(aside[0]), text)


def sentences(text: str) -> list[Sentence]:
    found: list[Sentence] = [[]]
    paused = False
    for token, start, end in _tokens(text):
        if token in _PAUSES:
            paused = True
        elif not token[0].isalnum() and not _NUMBER.fullmatch(token):
            found.append([])
        elif (plain := spelling(token)) != "weighted":
            word = Word(plain, start, end, _number(token), paused)
            if found[-1] and not paused and (both := _joined(found[-1][-1], word)):
                found[-1][-1] = both
            else:
                found[-1].append(word)
            paused = False
    return [sentence for sentence in found if sentence]


def _number(token: str) -> float | None:
    """A comma marks thousands before three digits, and decimals before fewer."""
    digits = normalize("NFKC", token) if token[0].isdecimal() else token
    if _NUMBER.fullmatch(digits):
        return float(re.sub(r",(?=\d{3})", "", digits).replace(",", "."))
    return _NUMBERS.get(token.lower())


@cache
def _token_pattern() -> re.Pattern[str]:
    forms = sorted(shared_words()["shorthand"], key=len, reverse=True)
    short = "|".join(re.escape(f) if f.islower() else f"(?-i:{re.escape(f)})" for f in forms)
    # After a slash, the L of "mmol/L" is no side.
    return re.compile(rf"(?<![^\W\d])(?<!/)(?P<short>{short})(?![\w/])|{_TOKEN}", re.IGNORECASE)


def _tokens(text: str) -> Iterator[tuple[str, int, int]]:
    """Words, numbers and marks with their spans. Shorthand is spelled out."""
    shorthand = shared_words()["shorthand"]
    for token in _token_pattern().finditer(text):
        written = token[0]
        if token["short"]:
            full = shorthand.get(written) or shorthand.get(written.lower(), written)
            yield from ((word, *token.span()) for word in full.split())
        else:
            yield _MARKS.get(written.lower(), written), *token.span()


def _joined(first: Word, second: Word) -> Word | None:
    """Two words that are one: "extra-axial", "year old", "thirty-five"."""
    text, number = _JOINED.get((first.text, second.text)), None
    if first.text in _PREFIXES and second.text.isalpha() and len(second.text) > 3:
        text = spelling(first.text + second.text)
    elif first.text in _TENS.split() and first.number and 0 < _NUMBERS.get(second.text, 0) < 10:
        number = first.number + _NUMBERS[second.text]
        text = str(number)
    return Word(text, first.start, second.end, number, first.after_pause) if text else None
