"""The reader: texts to words, sentences, mentions and a status."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from wetread.core.reports import LONGEST_REPORT
from wetread.core.text.markup import UNDECODABLE, has_markup
from wetread.reports.layout.bits import Bits, Index, Mask
from wetread.reports.layout.cues import Cues
from wetread.reports.layout.lexicon import Lexicon
from wetread.reports.layout.named_rules import rule
from wetread.reports.layout.sections import Layout, lay_out
from wetread.reports.layout.typing_slips import mended
from wetread.reports.reading.assertion import Assertion
from wetread.reports.reading.clauses import Clauses
from wetread.reports.reading.concepts import Concepts
from wetread.reports.reading.guard import acute_but_unknown, goes_on
from wetread.reports.reading.mentions import Mentions, mentions_in
from wetread.reports.reading.status import statuses


@dataclass(frozen=True)
class ReadTexts:
    texts: list[str]
    """As they were read, with slips mended."""
    layout: Layout
    mentions: Mentions
    clauses: Clauses
    """Of the sentences that hold a mention."""
    assertions: Index
    """Of each cue of those."""
    statuses: list[str]
    unexplained: Mask
    """For each text: it says something of the anatomy that is neither known nor called normal."""
    garbled: Mask
    """For each text: it calls something acute that the rules do not know."""
    goes_on: Mask
    """For each text: after naming blood, it says that something has grown or remains."""
    incomplete: Mask
    """For each text: it calls the study nondiagnostic, or passes no verdict on anything."""

    @cached_property
    def in_caveat(self) -> Mask:
        """By mention: its sentence says what may be, as in "early infarcts can go unseen"."""
        return self.layout.in_sentences(self.layout.listed("caveat"), self.mentions)


class Reader:
    def __init__(
        self,
        terms: Mapping[str, Mapping[str, Any]] | None = None,
        inputs: Mapping[str, int] | None = None,
    ) -> None:
        """`terms` adds to the shipped ones. `inputs` numbers the network's inputs, by name."""
        self.inputs = inputs or {}
        self.lexicon = Lexicon(terms, inputs)
        self.concepts = Concepts(self.lexicon)

    def read(self, texts: Sequence[str], exams: Sequence[str] | None = None) -> ReadTexts:
        """The texts must have been through `plain_text`. One that still has markup is refused."""
        plain, refused = list(texts), {}
        for at, text in enumerate(plain):
            if len(text) > LONGEST_REPORT:
                plain[at], refused[at] = "", "too long"
            elif has_markup(text):
                plain[at], refused[at] = "", UNDECODABLE
        texts = [mended(text, self.lexicon.vocabulary) for text in plain]
        layout = lay_out(self.lexicon, self.lexicon.vocabulary.encode(texts))
        mentions, parsed, state = mentions_in(texts, layout, self.concepts)
        cues, read = layout.cues, layout.read
        of_today = mentions.per_text(layout, mentions.assertion != Assertion.PAST)
        verdict = cues.per_text(cues.terms & read) & of_today
        verdict |= cues.per_text(cues("normal denies denied") & read)
        nondiagnostic = rule("nondiagnostic", cues.per_text(cues("unreadable") & read))
        return ReadTexts(
            texts,
            layout,
            mentions,
            parsed,
            state,
            [refused.get(at, each) for at, each in enumerate(statuses(layout, mentions, exams))],
            unexplained=cues.per_text(_unexplained(cues) & read),
            garbled=cues.per_text(acute_but_unknown(cues) & read),
            goes_on=cues.per_text(goes_on(cues) & read),
            incomplete=nondiagnostic | rule("no verdict", ~verdict),
        )


@cache
def shipped_reader() -> Reader:
    names = files("wetread.reports.network").joinpath("inputs.txt").read_text("utf-8")
    return Reader(inputs={name: at for at, name in enumerate(names.splitlines())})


def _unexplained(cues: Cues) -> Bits:
    verdict = cues("= normal denies without denied")
    anatomy = cues("@") & ~cues.in_sentence_with(verdict | cues("imaging supposes # colon"))
    anatomy &= cues.in_sentence_with(cues("marker large marked old new acute verb"))
    shown = cues("shows") & ~cues.in_sentence_with(verdict | cues("stable supposes"))
    return rule("unknown remark", anatomy | shown)
