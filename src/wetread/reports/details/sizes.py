"""The measurements in a sentence, in millimetres."""

import re
from dataclasses import dataclass

_NUMBER = r"\d{1,3}(?:[.,]\d{1,2})?"
_UNIT = r"mm|cm|millimet\w{2,3}|centimet\w{2,3}"
_SIZE = re.compile(
    rf"""(?<![\d.,])(?P<numbers>{_NUMBER}
    (?:[ ]?(?:mm|cm)?[ ]?(?:[x\u00d7*]|by)[ ]?{_NUMBER}){{0,2}})[\s-]?(?P<unit>{_UNIT})\b""",
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER_WORDS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty"""
_IN_WORDS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split(), 1)}
_IN_WORDS["half a"] = "0.5"
_SIZE_IN_WORDS = re.compile(
    rf"\b(?<!point )(?<!ty[ -])(?:{'|'.join(_IN_WORDS)})(?= (?:{_UNIT})\b)",
    re.IGNORECASE | re.ASCII,
)
"""But not the end of a longer number, such as "two point five" or "twenty-two"."""
_UNIT_FIRST = re.compile(rf"\((mm|cm)\): ?({_NUMBER})")
_EARLIER_AHEAD = re.compile(
    r"""\b(?:previous(?:ly)?|formerly|earlier|before|was|had|from(?![ ](?:an?|the)[ ])|prior
    |versus|vs|against|compared|instead[ ]of|initially|yesterday|originally|pre-?op\w*
    |ago|last[ ](?:time|week|month|scan|study))\b
    (?P<between>[^\d,;()]{0,24})$
    |(?<=\()(?:before|previously|earlier),[ ]$""",
    re.IGNORECASE | re.VERBOSE,
)
_EARLIER_BEHIND = re.compile(
    r"""[ ](?:previously|before|earlier|yesterday|initially|pre-?(?:op|proc)
    |(?:on|in|at)[ ](?:the[ ])?(?:prior|previous|last|admission))
    |[ ]?(?:-+>|\u2192)""",
    re.IGNORECASE | re.VERBOSE,
)
_PAST_TENSE = re.compile(r"(?:was|had)\b", re.IGNORECASE)
_TODAY = re.compile(r"\b(?:now|today|current\w*|left|right|to|is)\b", re.IGNORECASE)
_SUBJECTS = re.compile(
    r"""(?P<midline_shift>shift|mls|mid-?[ ]?line|(?:median|middle|cent\w+)[ ](?:line|struct)
    |sept(?:um|al)|subfalc|deviat|displac)
    |(?P<subdural>sub-?dural|sdh|collection|crescent|layer|effusion)
    |(?P<other>epidural|extradural|contusion|parenchym|intracerebral|scalp|galeal|aneurysm
    |mass\b(?![ ]effect)|tumou?r|fracture|tonsil|hygroma|pneumoceph|\b(?:air|gas)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_THICKNESS = re.compile(r"thick|width|wide|depth|deep", re.IGNORECASE)
_OF_SHIFT = re.compile(
    r" (?:of )?(?:\w*(?:ward|line|right|left|->\w)[\w-]* ){0,2}(?:shift|mls)\b", re.I
)
_CHANGED_BY = re.compile(r"(?:creased|grown|reduced) by $", re.IGNORECASE)
_LENGTH = re.compile(r"length|long\b|craniocaudal|anteroposterior|extend\w* (?:over|for)", re.I)
_BREAK = re.compile(r"[,;]\s|\b(?:and|with|causing|but|while|from an?|due to)\b", re.IGNORECASE)
_LARGEST_MM = {"midline_shift": 35, "subdural": 50}
_BEYOND_ERROR_MM = 2
_LONGEST_SENTENCE = 1000


@dataclass(frozen=True)
class Size:
    millimetres: float
    """Of several dimensions, the least: that is a collection's thickness."""
    earlier: bool
    """It was measured on an earlier study."""
    by_tense: bool
    """Only a "was" or "had" says that it is earlier."""
    start: int
    end: int


def sizes_in(sentence: str) -> list[Size]:
    sizes = []
    for found in _SIZE.finditer(sentence):
        least = min(float(n.replace(",", ".")) for n in re.findall(_NUMBER, found["numbers"]))
        scale = 10 if found["unit"][0] in "cC" else 1
        ahead = _EARLIER_AHEAD.search(sentence, max(found.start() - 40, 0), found.start())
        marked_ahead = ahead[0] if ahead and not _TODAY.search(ahead["between"] or "") else ""
        marked_behind = _EARLIER_BEHIND.match(sentence, found.end()) is not None
        earlier = bool(marked_ahead) or marked_behind
        by_tense = _PAST_TENSE.match(marked_ahead) is not None and not marked_behind
        sizes.append(Size(round(least * scale, 2), earlier, by_tense, *found.span()))
    return sizes


def has_grown(sentence: str) -> bool:
    """Today's first measurement exceeds the earlier one by more than measuring errs."""
    sizes = sizes_in(sentence)
    now = [size.millimetres for size in sizes if not size.earlier]
    earlier = [size.millimetres for size in sizes if size.earlier]
    return bool(now and earlier) and now[0] - earlier[0] > _BEYOND_ERROR_MM


def size_of(topic: str, sentence: str) -> float | None:
    """Today's `midline_shift`, or greatest `subdural` thickness, in a sentence that states it."""
    sentence = _SIZE_IN_WORDS.sub(_in_digits, sentence[:_LONGEST_SENTENCE])
    sentence = _UNIT_FIRST.sub(r"\2 \1", sentence)
    sizes = sizes_in(sentence)
    # In "the shift was 6 mm" there is no later size for it to be earlier than.
    today = [size for size in sizes if not size.earlier] or [s for s in sizes if s.by_tense]
    plausible = [size for size in today if size.millimetres <= _LARGEST_MM[topic]]
    measured = [(_subject(sentence, size), size.millimetres) for size in plausible]
    own = [size for subject, size in measured if subject == topic]
    return max(own or [size for subject, size in measured if subject is None], default=None)


def _in_digits(number: re.Match[str]) -> str:
    return _IN_WORDS[number[0].lower()]


def _subject(sentence: str, size: Size) -> str | None:
    """What a size measures: the thing named in its own phrase, or else the last one before it."""
    ahead, behind = sentence[: size.start], sentence[size.end :]
    near_ahead, near_behind = _BREAK.split(ahead)[-1], _BREAK.split(behind)[0]
    thickness = _THICKNESS.search(near_ahead[-30:] + near_behind[:15])
    if _LENGTH.search(near_ahead[-25:] + near_behind[:15]) and not thickness:
        return "other"
    if _CHANGED_BY.search(ahead[-20:]) or behind.lower().startswith((" thinner", " thicker")):
        return "other"
    if _OF_SHIFT.match(behind[:50]):
        return "midline_shift"
    named = [*_SUBJECTS.finditer(near_ahead)][-1:] or [*_SUBJECTS.finditer(near_behind[:30])][:1]
    if thickness or not named:
        named = [*_SUBJECTS.finditer(ahead + near_behind[:25])]
    subjects = [found.lastgroup for found in named]
    if thickness:
        subjects = [each for each in subjects if each != "midline_shift"] or ["subdural"]
    return subjects[-1] if subjects else None
