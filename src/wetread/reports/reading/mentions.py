"""Texts to mentions: each thing that they name, with its assertion, course and sentence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from wetread.core.reports import Course
from wetread.reports.details.sizes import has_grown
from wetread.reports.layout.bits import (
    Bits,
    Index,
    Mask,
    after,
    before,
    following,
    previous,
    shifted,
)
from wetread.reports.layout.cues import Cues
from wetread.reports.layout.named_rules import rule
from wetread.reports.layout.sections import InSentences, Layout
from wetread.reports.layout.words import starts
from wetread.reports.reading import guard
from wetread.reports.reading.assertion import Assertion, assertions
from wetread.reports.reading.clauses import Clauses, clauses
from wetread.reports.reading.concepts import Concepts
from wetread.reports.reading.course import courses

_GRAVE = """hemorrhage subdural_blood epidural_blood subarachnoid_blood hemorrhagic_transformation
contusion dense_collection infarct stroke early_ischemic_sign herniation hydrocephalus midline_shift
mass_effect effacement edema brain_swelling tumor metastasis mass fracture pneumocephalus"""
_INSIDE = """@inside =named_hemorrhage =subdural_blood =epidural_blood =subarachnoid_blood
=hydrocephalus"""
_STRIPPED = " \t\r\n-*#_:\N{BULLET}"


@dataclass(frozen=True)
class Mentions(InSentences):
    """One entry per mention, in the order of the texts."""

    concept: Index
    assertion: Index
    course: Index
    section: Index
    marked: Mask
    """Called severe, or measured at 5 mm or more."""
    partial: Mask
    """Limited to new, acute or other instances, so that its denial takes nothing back."""
    asked: Mask
    """It is a bare question, such as "Bleeding?", which a later denial answers."""
    grave: Mask
    """It raises a finding that the report must not be set aside with."""
    acute: Mask
    """It is acute or new blood or infarct, or a herniation."""
    placed: Mask
    """Its sentence places it inside the skull."""
    doubt: Index
    """Why the last guard will not let it pass: an index into `guard.DOUBTS`."""
    start: Index
    end: Index
    """Its own first and last word."""
    cue: Index
    """Its place in `ReadTexts.clauses.cues`."""

    def per_text(self, layout: Layout, some: Mask) -> Mask:
        return np.bincount(self.text[some], minlength=len(layout.starts) - 1) > 0


def mentions_in(
    texts: Sequence[str], layout: Layout, concepts: Concepts
) -> tuple[Mentions, Clauses, Index]:
    """Also the clauses of the sentences that hold them, and the assertion of each cue of those."""
    everything, read = _with_bare_compartments(layout.cues), layout.read | layout.advice
    # Keep only the sentences that name something. Most do not, and cost nothing from here on.
    keep = everything.terms & read | everything.vital | everything("=tumor =metastasis")
    keep = everything.in_sentence_with(keep)
    keep |= everything.ends & (shifted(keep, -1) | shifted(keep, 1))
    kept = np.concatenate(([0], np.flatnonzero(keep.mask()[1:-1]) + 1, [keep.size - 1]))
    read, advice, first_history = (
        Bits.of(some.take(kept)) for some in (read, layout.advice, layout.first_history)
    )
    parsed = clauses(everything.take(kept))
    cues, state = parsed.cues, assertions(parsed, advice)
    at = cues.terms.places()
    concept = concepts.of(parsed, state, _field_sites(everything, kept[at]), read)
    raised, away = state[at] >= Assertion.HEDGED, concepts.mask("other")[concept]
    acute = (guard.acute(cues, parsed.breaks) & read).take(at) & ~away
    course = courses(parsed, state, at)
    doubt = guard.doubts(parsed, state, read, first_history, away)
    doubt[rule("guard: acute, yet old", acute & raised & (course == Course.OLD))] = guard.OLD
    origin = layout.starts[cues.text[at]] + 1
    mentions = Mentions(
        text=cues.text[at],
        concept=concept,
        assertion=state[at],
        course=course,
        section=layout.sections(kept[at]),
        marked=_marked(cues, parsed.breaks).take(at),
        partial=_partial(parsed).take(at),
        asked=_asked(cues).take(at),
        grave=concepts.mask(_GRAVE)[concept] & raised,
        acute=acute,
        placed=_placed(cues).take(at),
        doubt=doubt,
        start=layout.word[cues.start[at]] - origin,
        end=layout.word[cues.end[at] - 1] - origin,
        first_word=layout.word[cues.end[previous(cues.ends, at)]] - origin,
        last_word=layout.word[cues.start[following(cues.ends, at)]] - origin,
        cue=at,
    )
    second_size = cues("large amount") & cues.following(cues("large amount"))
    measured = (
        cues.vital & cues.in_sentence_with(second_size) & cues.in_sentence_with(cues("large"))
    )
    calm = rule("grown by measurement", measured.take(at) & raised & (course <= Course.STABLE))
    course[_grown(texts, mentions, np.flatnonzero(calm))] = Course.NEW
    return mentions, parsed, state


def sentences(text: str, words: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Where sentences lie in the text, given the first and last word of each."""
    places = starts(text, chain.from_iterable(words))
    found = []
    for start, end in zip(places[::2], places[1::2], strict=True):
        if text.startswith(".", end):
            end += 1
        piece = text[start:end]
        start += len(piece) - len(piece.lstrip(_STRIPPED))
        found.append((start, start + len(piece.strip(_STRIPPED))))
    return found


def sentences_at(
    texts: Sequence[str], text: Index, first_word: Index, last_word: Index
) -> list[tuple[int, int]]:
    """As `sentences`, for those of many texts. They must come in the order of the texts."""
    found = []
    places = zip(text.tolist(), first_word.tolist(), last_word.tolist(), strict=True)
    for at, group in groupby(places, lambda place: place[0]):
        found += sentences(texts[at], [(first, last) for _, first, last in group])
    return found


def _grown(texts: Sequence[str], mentions: Mentions, some: Index) -> Index:
    """Those of these mentions whose sentence measures more than it did before."""
    text = mentions.text[some]
    spans = sentences_at(texts, text, mentions.first_word[some], mentions.last_word[some])
    places = list(zip(text.tolist(), spans, strict=True))
    grown = {(at, span) for at, span in set(places) if has_grown(texts[at][slice(*span)])}
    return some[np.array([place in grown for place in places], np.bool_)]


def _placed(cues: Cues) -> Bits:
    """A side or a region is enough for an infarct, but a hematoma there may be of the scalp."""
    roughly = cues.in_sentence_with(cues("side @region @vessel @gray_white"))
    return cues.in_sentence_with(cues(_INSIDE)) | roughly & ~cues("=hemorrhage =contusion")


def _asked(cues: Cues) -> Bits:
    """A referral's questions may stand above the report, with no heading."""
    opens = shifted(cues("end query") & cues.touches_next, -1)
    return cues.terms & opens & cues.touches_next & shifted(cues("query"), 1)


def _partial(parsed: Clauses) -> Bits:
    """Limited in kind or place: "no new bleed", "no bleed in the posterior fossa"."""
    cues = parsed.cues
    limited = after(cues("new acute other remnant marked large"), parsed.breaks | cues("verb"))
    limited |= before(cues("other"), parsed.breaks)
    place = cues("@ side") & ~cues("@intracranial @subdural @epidural @subarachnoid")
    # "The reported left hematoma is an artifact" names a place only to point back.
    placed = cues.in_sentence_with(place) & ~cues.in_sentence_with(cues("gone artifact"))
    dated = cues.in_sentence_with(cues("earlier prior_study recalls"))
    return rule("partial denial", limited | (placed | dated) & ~after(cues("the"), parsed.breaks))


def _with_bare_compartments(cues: Cues) -> Cues:
    """On its own, "a small subdural" is a hematoma."""
    last = shifted(cues("end with preposition stop stable causing large marker verb"), 1)
    last |= shifted(cues("comma"), 1) & shifted(cues("marker large"), 2)
    spaces = cues("@subdural @epidural @subarachnoid")
    bare = cues("@subdural @epidural") & cues.touches_next & last
    more = before(cues.terms | cues("@ or and slash comma"), cues.ends)
    bare |= spaces & shifted(cues("acute"), -1) & ~more
    described = after(cues("marker large acute old stable new denies"), cues("end preposition ="))
    bare = rule("bare compartment", bare & described)
    field = spaces & shifted(cues.ends, -1) & shifted(cues("colon"), 1)
    bare |= rule("compartment as a label", field & shifted(cues("marker large acute stable"), 2))
    shared = shifted(cues("and"), 1) & shifted(cues("@soft"), 2) & shifted(cues("=hemorrhage"), 3)
    shared &= (spaces | cues("@brain")) & ~shifted(cues("preposition the"), -1)
    return cues.turned(bare | rule("shared noun", shared), "=subdural_blood")


def _field_sites(cues: Cues, at: Index) -> Index:
    """The kind of site in the label that a cue stands under, such as "Soft tissues:"."""
    colon = cues("colon")
    labels = cues("@") & before(colon, cues("end = verb") | colon)
    # A label that names several sites ("Skull and scalp") settles nothing.
    alone = labels & ~after(labels, cues.ends | colon) & ~before(labels, cues.ends | colon)
    closes = colon & ~after(alone, cues.ends | colon) | cues.ends & shifted(cues.ends, 1)
    place = previous(alone | closes | cues.opens_text, at)
    return np.where(alone.take(place), cues.kind.take(place), 0)


def _marked(cues: Cues, breaks: Bits) -> Bits:
    shift = cues("=midline_shift =shift =sideways_shift =bent_septum")
    size = cues("large")
    measured = after(size, breaks) | before(size, breaks & ~cues("colon open dash"))
    severe = rule("called severe", after(cues("marked"), breaks) | before(cues("marked"), breaks))
    return severe | rule("shift of 5 mm", shift & measured)
