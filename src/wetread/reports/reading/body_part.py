"""Whether a report is about another part of the body than the head.

Setting a head report aside would hide its findings, so every doubt is settled for the head.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wetread.reports.layout.bits import Bits, Index, Mask, after
from wetread.reports.layout.lexicon import Lexicon, rules
from wetread.reports.layout.named_rules import rule
from wetread.reports.layout.sections import Layout
from wetread.reports.layout.words import NEWLINE, START
from wetread.reports.reading.mentions import Mentions

_TITLE_WORDS = 4
"""In "CT scan of the upper abdomen", the part comes at most so many words after the modality."""
_SEVERAL = 3
_HEAD = {"brain", "head_study", "head", "headlike", "hindbrain"}
_OTHER = {"body", "body_exam", "neck"}
_BODY_PER_HEAD_WORD = 8


@dataclass(frozen=True)
class BodyParts:
    """The phrases of body_parts.toml in some texts."""

    kind: Index
    word: Index
    """Where each starts, among the words of all texts."""
    text: Index
    texts: int
    beside_next: Mask
    """The next phrase is a few words on, in the same sentence."""

    @classmethod
    def find(cls, lexicon: Lexicon, ids: Index) -> "BodyParts":
        ids = np.ascontiguousarray(ids)
        start, end, kind = lexicon.body_parts.match(ids)
        starts = np.flatnonzero(ids == START)
        stops = (ids == START) | (ids == NEWLINE) | (ids == lexicon.vocabulary.ids["."])
        sentence = Bits.of(stops).count_before(start)
        beside = np.zeros(len(start), np.bool_)
        beside[:-1] = (start[1:] - end[:-1] < _TITLE_WORDS) & (sentence[1:] == sentence[:-1])
        return cls(kind, start, np.searchsorted(starts, start) - 1, len(starts) - 1, beside)

    def are(self, kinds: str) -> Mask:
        wanted = [name in kinds.split() for name in ("", *rules("body_parts"))]
        return np.array(wanted).take(self.kind)

    def per_text(self, some: Mask) -> Index:
        return np.bincount(self.text[some], minlength=self.texts)

    def in_title(self, kinds: str) -> Mask:
        """Those in one run with a modality: "MRI of the brain", "head and neck CTA"."""
        run = np.cumsum(~np.roll(self.beside_next, 1))
        return self.are(kinds) & np.isin(run, run[self.are("modality")])


def _named(lexicon: Lexicon, exams: Sequence[str]) -> dict[str, list[set[str]]]:
    """The kinds of phrase in each name. One name may join several by semicolons."""
    pieces = {exam: exam.replace("_", " ").split(";") for exam in set(exams)}
    names = [name for some in pieces.values() for name in some]
    parts = BodyParts.find(lexicon, lexicon.vocabulary.encode(names)["id"])
    kinds, found = ["", *rules("body_parts")], {name: set[str]() for name in names}
    for text, kind in zip(parts.text.tolist(), parts.kind.tolist(), strict=True):
        found[names[text]].add(kinds[kind])
    return {exam: [found[name] for name in some] for exam, some in pieces.items()}


def of_other_parts(layout: Layout, mentions: Mentions, exams: Sequence[str] | None) -> Mask:
    """By text."""
    cues = layout.cues
    parts = BodyParts.find(cues.lexicon, layout.words["id"])
    elsewhere = layout.skipped & ~layout.method | cues.following(cues("supposes recalls"))
    counts = ~layout.at_words(rule("part of another study", elsewhere), parts.word)
    opening = ~layout.at_words(after(cues.terms & layout.read, cues.opens_text), parts.word)

    def count(kinds: str) -> Index:
        return parts.per_text(parts.are(kinds) & counts)

    head, headlike = count("brain head_study head"), count("headlike hindbrain")
    body, neck = count("body body_exam"), count("neck")
    named_head = parts.per_text(parts.in_title("brain head") & counts) + count("head_study") > 0
    titled_other = parts.in_title("body neck") | parts.are("body_exam")
    named_other = parts.per_text(titled_other & counts & opening) > 0
    whole_body = count("whole_body") > 0
    if exams is not None:
        named = _named(cues.lexicon, exams)
        named_head |= np.array([any(each & _HEAD for each in named[exam]) for exam in exams])
        named_other |= np.array([all(each & _OTHER for each in named[exam]) for exam in exams])
        whole_body |= np.array([any("whole_body" in each for each in named[e]) for e in exams])

    # A finding may be the brain's, so it takes more against it; and acute blood needs a place.
    enough = body + neck // 2 >= np.where(mentions.per_text(layout, mentions.grave), 2, 1)
    placed = layout.in_sentences(parts.word[parts.are("body neck")], mentions)
    unplaced = mentions.per_text(layout, mentions.grave & mentions.acute & ~placed)
    # A report of several parts begins with the head, and may then say far more of the rest.
    elsewhere_from = np.full(parts.texts, len(layout.words))
    away = parts.are("body body_exam neck")
    np.minimum.at(elsewhere_from, parts.text[away], parts.word[away])
    leading = parts.are("brain head headlike") & (parts.word < elsewhere_from[parts.text])
    sentence_end = layout.starts[mentions.text] + mentions.last_word
    early = mentions.grave & (sentence_end < elsewhere_from[mentions.text])
    begins_with_head = (parts.per_text(leading & counts) > 1) | (parts.per_text(leading) > _SEVERAL)
    begins_with_head |= mentions.per_text(layout, early)
    other = rule("words of another part", enough & (head * _BODY_PER_HEAD_WORD < body + neck))
    other &= ~rule("acute, and placed nowhere", unplaced)
    other &= ~rule("begins with the head", begins_with_head)
    in_head = mentions.grave & ~placed
    in_head &= layout.in_sentences(parts.word[parts.are("head headlike")], mentions)
    other &= ~rule("finding in the head", mentions.per_text(layout, in_head))
    other &= ~rule("speaks of the brain", count("brain") > 0)
    other |= rule("title of another part", named_other)

    brain = parts.word[parts.are("brain hindbrain head_study") & counts]
    in_brain = mentions.grave & layout.in_sentences(brain, mentions)
    kept = rule("title of the head", named_head)
    kept |= rule("words of the head", head + headlike >= np.maximum(body + neck, 1))
    kept |= rule("finding in the brain", mentions.per_text(layout, in_brain))
    kept |= rule("brain was examined", whole_body & (head > 0) | (count("brain") >= _SEVERAL))
    return other & ~kept
