"""Sentences and sections."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wetread.reports.layout.bits import Bits, Index, Mask, after, before, previous, shifted
from wetread.reports.layout.cues import Cues
from wetread.reports.layout.lexicon import Lexicon
from wetread.reports.layout.line_ends import lost_line_ends, wraps
from wetread.reports.layout.named_rules import rule
from wetread.reports.layout.words import GAP, LOWER, NEWLINE, START, TITLE, UPPER

_SKIPPED = "#history #method #advice #aside"
_FINDINGS = "#findings #preliminary #final"


class Section(IntEnum):
    """Each addendum after the first counts on from ADDENDUM."""

    IGNORED = 0
    BODY = 1
    ADDENDUM = 2


@dataclass(frozen=True)
class InSentences:
    """Entries that each lie in one sentence of one text."""

    text: Index
    first_word: Index
    last_word: Index
    """The sentence, in the words of its own text."""

    def sentence_numbers(self, others: "InSentences") -> tuple[Index, Index]:
        """For these entries and for the others, numbers that are equal within one sentence."""
        places = np.append(self.text, others.text), np.append(self.first_word, others.first_word)
        shape = [int(axis.max(initial=0)) + 1 for axis in places]
        _, numbers = np.unique(np.ravel_multi_index(places, shape), return_inverse=True)
        return numbers[: len(self.text)], numbers[len(self.text) :]


@dataclass(frozen=True)
class Layout:
    words: NDArray[np.void]
    starts: Index
    """Where each text begins among the words, and where the last one ends."""
    cues: Cues
    read: Bits
    """Outside the history, the method and advice."""
    skipped: Bits
    """The words before this cue are in the history, the method or advice."""
    method: Bits
    advice: Bits
    first_history: Bits
    """In the first sentence of a history or method that a heading of findings follows."""
    letterhead: Bits
    """Before the first heading of findings, where there is one."""
    addenda: Bits
    """The headings of addenda."""
    in_addendum: Bits
    word: Index
    """For each word that the cues count, its place among all words and line ends."""

    def count(self, words: Mask) -> Index:
        """For each text: how many of its words are among these?"""
        return np.diff(Bits.of(words).count_before(self.starts))

    def listed(self, name: str) -> Index:
        """The places of the words of this list of grammar.toml."""
        return np.flatnonzero(self.cues.lexicon.listed(name).take(self.words["id"]))

    def in_sentences(self, words: Index, of: InSentences) -> Mask:
        """By entry: is one of these places, among the words of all texts, in its sentence?"""
        origin = self.starts[of.text] + 1
        first, last = np.searchsorted(words, [origin + of.first_word, origin + of.last_word])
        return np.asarray(first < last)

    def at_words(self, some: Bits, words: Index) -> Mask:
        """For each of these places among all words: does it hold of the cue there, or the next?"""
        return some.take(np.searchsorted(self._cue_words, words))

    @cached_property
    def _cue_words(self) -> Index:
        return self.word.take(self.cues.start)

    def sections(self, at: Index) -> Index:
        """The `Section` of each of these cues, which must be no headings."""
        first = previous(self.cues.opens_text, at)
        count = self.addenda.count_before(at) - self.addenda.count_before(first + 1)
        section = np.where(self.in_addendum.take(at), Section.BODY + count, Section.BODY)
        return np.where((self.read | self.advice).take(at), section, Section.IGNORED)


def lay_out(lexicon: Lexicon, words: NDArray[np.void]) -> Layout:
    kept = np.flatnonzero(~wraps(lexicon, words))
    ids, shape = words["id"].take(kept), words["shape"].take(kept)
    ids[ids == GAP] = NEWLINE
    if len(lost := lost_line_ends(lexicon, ids, shape)):
        kept, shape = np.insert(kept, lost, kept[lost]), np.insert(shape, lost, shape[lost])
        ids = np.insert(ids, lost, NEWLINE)
    starts = ids == START
    line_ends = starts | (ids == NEWLINE)
    ids[line_ends] = lexicon.vocabulary.ids["LINE"]
    start, end, kind = lexicon.cues.match(np.append(ids, START))
    first = np.flatnonzero(starts.take(start))
    text = np.arange(len(first), dtype=np.int32).repeat(np.diff(first, append=len(start)))
    cues = Cues(lexicon, kind, start, end, text)
    return _with_sections(words, cues, Bits.of(line_ends.take(start)), shape.take(start), kept)


def _with_sections(
    words: NDArray[np.void], cues: Cues, line_end: Bits, shape: Index, kept: Index
) -> Layout:
    first, touches, shouted = cues.opens_text, cues.touches_next, Bits.of(shape == UPPER)
    opens_sentence = shifted(cues("end dash") & touches, -1) | shifted(cues.ends, -1) & shouted
    colon = shifted(cues("colon"), 1) & touches
    alone = shifted(cues("end dash open marker large query"), 1) & touches
    heading = cues("#") & (colon | opens_sentence & (alone | shouted & ~shifted(shouted, 1)))
    heading |= cues("#addendum") & (opens_sentence | shouted)
    # "Clinical data, question, indication:" is one heading.
    in_row = after(cues("#history") & opens_sentence, ~cues("#history comma and slash") | ~touches)
    heading &= ~cues(_SKIPPED) | opens_sentence | Bits.of(shape != LOWER) | in_row

    # A history runs to the next heading. Where no heading announces the findings, it may not
    # swallow them: it ends with its line or, on the last line, with its sentence.
    skipped = rule("history or method", heading & cues(_SKIPPED))
    edge = heading | first
    findings = heading & cues(_FINDINGS)
    ahead_of_findings = (skipped | heading & cues("#impression")) & before(findings, first)
    announced = before(findings | ahead_of_findings, edge)
    content = ~cues("end colon dash") & ~heading | ~shifted(touches, -1)
    begun = after(content & ~heading, edge) | content & ~heading
    more_lines = before(line_end & ~first & before(content & ~edge, edge), edge)
    announced, more_lines = after(edge & announced, edge), after(edge & more_lines, edge)
    last_line = more_lines & line_end | ~more_lines & cues.ends
    closes = rule("history ends with its line", begun & ~announced & last_line)
    statement = cues("acute new turns marker large no") & Bits.of(shape == TITLE)
    asked = cues("query") & touches & shifted(statement, 1) & ~before(cues("query"), cues.ends)
    asked = rule(
        "history ends with its question", asked & after(skipped, edge | closes) & ~announced
    )
    closes |= asked
    label = cues("= @") & before(cues("colon"), cues("end comma verb") | heading)
    closes |= rule(
        "history ends at a field", begun & line_end & before(label, cues("end") | heading)
    )
    closes |= _findings_in_history(cues, skipped, edge | closes, begun, announced)
    skipping = after(skipped, edge | closes)
    ignored = skipping & ~edge
    reporting = heading & cues(f"{_FINDINGS} #impression")
    first_history = after(skipped, edge | closes | cues.ends & begun) & before(reporting, first)

    final = heading & cues("#final") & after(heading & cues("#preliminary"), first)
    addendum = heading & cues("#addendum") | rule("final after preliminary", final)
    # An addendum above the report ends at the report's first heading; one below runs to the end.
    above = rule("addendum above", addendum & ~after(cues("= @ normal") & ~ignored, first))
    within = after(addendum & ~above, first) | after(above, edge)

    # A heading ends the sentence before it, and its colon labels nothing.
    closed = cues.turned(heading | asked | shifted(heading, -1) & cues("colon"), "end")
    number = shifted(cues.ends & ~line_end, 1) & Bits.of(np.roll(cues.start, -1) - cues.end == 1)
    bullet = line_end & ~first & (shifted(cues("dash"), 1) | number)
    lead = cues("denies") & shifted(cues("colon"), 1) & shifted(bullet, 2)
    listed = rule(
        "list under a denial", after(lead, line_end & ~bullet) & (bullet | shifted(bullet, -1))
    )
    return Layout(
        words=words,
        starts=np.flatnonzero(words["id"] == START),
        cues=closed.turned(listed, "listed"),
        read=~ignored,
        skipped=skipping,
        method=after(heading & cues("#method"), edge | closes),
        advice=after(heading & cues("#advice"), edge | closes) & ~edge,
        first_history=first_history,
        letterhead=before(reporting, first) & ~after(reporting, first) & ~first,
        addenda=addendum,
        in_addendum=within,
        word=kept,
    )


def _findings_in_history(
    cues: Cues, headings: Bits, until: Bits, begun: Bits, announced: Bits
) -> Bits:
    """The end of a history's first sentence, where those after it read as findings."""
    first_end = cues.ends & begun & after(headings, until | cues.ends & begun) & ~until
    recalled = cues("recalls old after supposes hedges query imaging earlier prior_study stable")
    plain = ~cues.in_sentence_with(recalled)
    anatomy = cues.in_sentence_with(cues("@inside @midline @skull @region @vessel"))
    verdict = cues("normal") | cues.nouns & cues.following(cues("no"))
    stated = cues.in_sentence_with(cues("large verb causing turns"))
    seen = cues.nouns & stated | cues.vital & ~announced
    reports = (verdict | seen) & anatomy & plain
    # So does a third sentence about the anatomy, since no request goes into such detail.
    placed = cues.ends & after(cues("@inside @midline"), cues.ends) & ~until
    reports |= placed & after(placed & after(placed, until), until)
    return rule("findings follow the history", first_end & before(reports, until))
