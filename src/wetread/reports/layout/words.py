"""Text to word numbers. Each distinct run of characters is worked out once, then looked up."""

import re
import struct
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

WORD = np.dtype([("id", "<u2"), ("shape", "u1"), ("length", "u1"), ("pieces", "<u2", 3)])
"""`id` is a word's number for the rules, and `pieces` are its numbers for the network."""
SIGN, LOWER, TITLE, UPPER = range(4)
UNKNOWN, ACCENTED, OTHER_SCRIPT, GAP, NEWLINE, START = range(6)
"""The first word numbers: three sorts of unknown word, a tab, a line end, and what stands before
each text and after the last."""

_PACKED = struct.Struct("<HBB3H")
_PREFIXES = "intra|extra|sub|epi|hypo|hyper|peri|pre|post|para|supra|infra|inter|re|micro|iso"
_LINE_ENDS = "\n\r\v\f\x85\u2028\u2029"
_BULLETS = (
    "\u2022\u2023\u2043\u00b7\u2219\u25a0\u25aa\u25ab\u25b6\u25b8\u25ba\u25c6\u25c7\u25cb\u25cf"
    "\u25e6\u2666\u2713\u2714\u2756\u27a2\u27a4\uf0a7\uf0b7\uf0d8"
)
_TOKEN = re.compile(
    rf"""\r\n?|[{_LINE_ENDS}\t]
    | \bno(?=acute|evidence|intracranial|midline|hemorrhage|haemorrhage|fracture)
    | \b(?:vs|approx|dr|fig|cf|e\.g|i\.e|incl|mt|st|prob|poss|susp|esp)\.
    | [a-z]{{3,12}}[01][a-z]{{2,12}}\b
    | (?:(?:{_PREFIXES})[-\u2010\u2011](?=[^\W\d_]))?[^\W\d_]+
      (?:[\u00ad\u200b\u0300-\u036f]+[^\W\d_]*|['\u2019][st]\b)*
    | \d+(?:[.,]\d+)?
    | (?<!\w)[-\u2013\u2014]+ | [-\u2013\u2014]+(?!\w) | \u2014 | --+ | (?<!\S)\*(?!\S)
    | [.,;:!?/()\[\]=&+\#|{_BULLETS}\u2610-\u2612]""",
    re.VERBOSE | re.IGNORECASE,
)
_START = b"\xfe"
"""Stands between texts. UTF-8 never holds this byte."""
_SIGNS = {",": "COMMA", "?": "QUERY", "|": ";", "\u2610": "no", "\u2611": ";", "\u2612": ";"}
_SIGNS |= dict.fromkeys([*_BULLETS, "*"], "BULLET")
_BRITISH = re.compile(r"ae(?=[a-z]{2})|oe(?=dem|le|a)|(?<=...)our|(?<=...)is(?=ed|ation|ing)|^grey")
_AMERICAN = {"ae": "e", "oe": "e", "our": "or", "is": "iz", "grey": "gray"}
_PLURAL = re.compile(r"(?<=ss)es$|(?<=[a-z]{2}[^sui])s$")
_NOT_PLURAL = {"mets", "does", "dens", "pres", "sans", "vents", "aspects", "secondaries", "yes"}
_REMEMBERED, _LONGEST_REMEMBERED = 300_000, 60
_SHORTEST_GARBLED, _ALIKE = 6, 0.78
_FREE_NUMBERS = 3
"""Each one makes four phrases of one."""


@cache
def rule_spelling(word: str) -> str:
    """As `spelling`, for a word of the rules: a name such as COMMA, or a stem, keeps its end."""
    return word if word.isupper() else spelling(word)


def spelling(word: str) -> str:
    """One spelling for a lower-case word: American and singular."""
    word = _BRITISH.sub(lambda found: _AMERICAN[found[0]], word).replace("centre", "center")
    if word in _NOT_PLURAL:
        return word
    return word[:-3] + "y" if word.endswith("ies") and len(word) > 5 else _PLURAL.sub("", word)


def spans(text: str) -> list[tuple[int, int]]:
    """Where each word of `Vocabulary.encode` lies in the text."""
    return [found.span() for found in _TOKEN.finditer(text)]


def starts(text: str, words: Iterable[int]) -> list[int]:
    """Where these words begin, as `spans` has it but quicker. Past the last is the text's end."""
    runs = text.split(" ")
    count = _remembered_count if max(map(len, runs)) <= _LONGEST_REMEMBERED else _count
    words_before = [0, *accumulate(map(count, runs))]
    letters_before = [0, *accumulate(map(len, runs))]
    within: dict[int, list[tuple[int, int]]] = {}
    found = []
    for word in words:
        at = bisect_right(words_before, word) - 1
        if at == len(runs):
            found.append(len(text))
            continue
        if at not in within:
            within[at] = spans(runs[at])
        # Each run before this one ends in a space.
        found.append(letters_before[at] + at + within[at][word - words_before[at]][0])
    return found


def _count(run: str) -> int:
    return len(_TOKEN.findall(run))


_remembered_count = lru_cache(50_000)(_count)


def as_rule(phrase: str) -> str:
    """A user's phrase in the notation of the rules. Its first numbers stand for any number."""
    slots, numbers = [], 0
    for token in _TOKEN.findall(" ".join(re.sub(r"^\W+|[\s.,;:!?]+$", "", phrase).split())):
        if token[0].isdecimal():
            numbers += 1
            slots.append("0|0.1|1|5" if numbers <= _FREE_NUMBERS else _size(token))
        elif token[0].isalnum():
            slots.append(_plain(token))
        else:
            slots.append(_SIGNS.get(token, token))
    return " ".join(slots)


def pieces(token: str) -> tuple[str, str, str]:
    """A word as the network knows it: whole, by its start and by its end.

    The last two give a meaning to words that it has never met, such as misspelt ones.
    """
    if token[0].isdecimal():
        return _size(token), "", ""
    if not token[0].isalnum():
        return _SIGNS.get(token, token), "", ""
    plain = _plain(token)
    word = spelling(plain)
    return (word, f"{word[:5]}~", f"~{plain[-4:]}") if len(plain) > 4 else (word, "", "")


def _size(number: str) -> str:
    size = float(number[:12].replace(",", "."))
    return "5" if size >= 5 else "1" if size >= 0.5 else "0.1" if size else "0"


def _plain(token: str) -> str:
    plain = token.lower()
    if not (plain.isascii() and plain.isalpha()):
        plain = "not" if re.search("[^a]n['\u2019]t$", plain) else plain
        plain = re.sub(r"['\u2019]s$|[\W_]", "", unicodedata.normalize("NFKD", plain))
    return plain[:60]


class Vocabulary(dict[bytes, bytes]):
    """Maps a run of characters between spaces to its packed words."""

    def __init__(
        self,
        words: Iterable[str],
        spelled: Sequence[str],
        vital: Sequence[str],
        inputs: Mapping[str, int],
    ) -> None:
        """Slips in `spelled` words are put right; what only resembles a `vital` one is GARBLED.

        `inputs` numbers the `pieces` that the network knows.
        """
        self._words, self._vital, self._inputs = sorted(set(words)), vital, inputs
        self.ids = {word: at for at, word in enumerate(self._words, START + 1)}
        self.size = len(self.ids) + START + 1
        longest_first = sorted(self.ids, key=len, reverse=True)
        self._endings = tuple(word[1:] for word in longest_first if word[0] == "*")
        self._stems: dict[str, list[str]] = {}
        for stem in (word[:-1] for word in longest_first if word[-1] == "*"):
            self._stems.setdefault(stem[:4], []).append(stem)
        self._near = {near: word for word in spelled for near in _shortened(word)}
        self._beginnings = {near[:2] for near in self._near}

    def covered(self, word: str) -> list[int]:
        """The numbers that a word of the rules matches. A stem or an ending also stands for the
        words that other phrases spell out."""
        if word.startswith("*") and word != "*ed":
            ending = word[1:]
            return [self.ids[longer] for longer in self._words if longer.endswith(ending)]
        if not word.endswith("*"):
            return [self.ids[word]]
        first, last = (bisect_left(self._words, word[:-1] + end) for end in ("", "~"))
        return [self.ids[longer] for longer in self._words[first:last]]

    def knows(self, word: str) -> bool:
        return self._known(spelling(_plain(word))) != UNKNOWN

    def encode(self, texts: Sequence[str]) -> NDArray[np.void]:
        if len(self) > _REMEMBERED:
            self.clear()
        each = (text.encode(errors="surrogatepass") for text in texts)
        row = (b" %b " % _START).join([b"", *each, b""])
        # A line end would make one rare run of two common ones.
        if b"\r" in row:
            row = row.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        runs = row.replace(b"\n", b" \n ").split(b" ")
        return np.frombuffer(b"".join(map(self.__getitem__, runs)), WORD)

    def __missing__(self, run: bytes) -> bytes:
        if run == _START:
            return _PACKED.pack(START, SIGN, 0, 0, 0, 0)
        packed = b"".join(map(self._pack, _TOKEN.findall(run.decode(errors="surrogatepass"))))
        if len(run) <= _LONGEST_REMEMBERED:
            self[run] = packed
        return packed

    def _pack(self, token: str) -> bytes:
        if token[0].isdecimal():
            id, shape = self.ids[_size(token)], SIGN
        elif token[0].isalnum():
            id = self._word(token)
            shape = LOWER if token[0].islower() else UPPER if token[1:].isupper() else TITLE
        elif token[0] in _LINE_ENDS:
            return _PACKED.pack(NEWLINE, SIGN, 0, 0, 0, 0)
        elif token == "\t":
            return _PACKED.pack(GAP, SIGN, 0, 0, 0, 0)
        else:
            sign = _SIGNS.get(token, token)
            id, shape = self.ids.get(sign, self.ids["-"]), SIGN
        width = len(token) if shape == SIGN else len(token) + 1  # a word has a space before it
        known = [self._inputs.get(piece, 0) for piece in pieces(token)]
        return _PACKED.pack(id, shape, min(width, 255), *known)

    def _word(self, token: str) -> int:
        word = spelling(_plain(token))
        id = self._known(word) or self._respelled(word)
        if not id and word.startswith("post"):
            id = self._known(word[4:])
        if not id and self._garbled(word):
            id = self.ids["GARBLED"]
        if (
            not id
            and word[2:].endswith(self._endings)
            and not word.startswith(("non", "pseudo", "pre"))
        ):
            id = self.ids["*" + next(filter(word[2:].endswith, self._endings))]
        if id or token.isascii() or len(token) == 1:
            return id
        return ACCENTED if re.search("[a-z]", word) else OTHER_SCRIPT

    def _garbled(self, word: str) -> bool:
        """It is nearly a vital word, or holds one that was run together with its neighbour."""
        if len(word) < _SHORTEST_GARBLED or word.startswith(("non", "pseudo", "anti")):
            return False
        letters = set(word)
        alike = [vital for vital in self._vital if len(set(vital) - letters) <= 2]
        if any(vital in word or vital.startswith(word) for vital in self._vital):
            return True
        return bool(alike and get_close_matches(word, alike, 1, _ALIKE))

    def _known(self, word: str) -> int:
        if word in self.ids:
            return self.ids[word]
        stem = next(filter(word.startswith, self._stems.get(word[:4], ())), None)
        return self.ids[f"{stem}*"] if stem else UNKNOWN

    def _respelled(self, word: str) -> int:
        """One letter too many, too few, wrong or swapped; but the start must be right."""
        if word[:2] not in self._beginnings:
            return UNKNOWN
        right = next(filter(None, map(self._near.get, _shortened(word))), None)
        return self._known(right) if right else UNKNOWN


def _shortened(word: str) -> list[str]:
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))]
