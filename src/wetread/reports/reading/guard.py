"""The last guard: dangerous words that the other rules set aside, but not for a plain reason.

A report with such words is never normal or routine. The guard changes no label. It asks little of
the parse, since it is there for the sentences that the parse gets wrong.
"""

import numpy as np

from wetread.reports.layout.bits import Bits, Index, Mask, after, before, shifted
from wetread.reports.layout.cues import Cues
from wetread.reports.layout.named_rules import rule
from wetread.reports.reading.assertion import Assertion, particular
from wetread.reports.reading.clauses import Clauses

DOUBTS = (
    "",
    "a key word is garbled",
    "blood, herniation or infarct is denied, but not plainly",
    "acute blood, herniation or infarct is named in advice or a question",
    "acute blood, herniation or infarct is named as history",
    "acute blood, herniation or infarct was read as outside the brain",
    "acute blood, herniation or infarct was read as old",
    "an addendum takes back acute blood, herniation or infarct",
    "the text states blood, herniation or acute infarct, but the model says absent",
    "a sentence may describe acute blood, herniation or infarct",
)
NONE, GARBLED, DENIED, SUPPOSED, PAST, ELSEWHERE, OLD, WITHDRAWN, OVERRULED, DESCRIBED = range(10)
_BLOOD = (
    "=hemorrhage =named_hemorrhage =subdural_blood =epidural_blood =subarachnoid_blood =contusion"
)
_SIGNS = "=change =signal =density =lesion =blooming =other"


def acute(cues: Cues, breaks: Bits) -> Bits:
    """Blood or an infarct that is called acute or new, and any herniation."""
    mark = cues("acute new")
    called = after(mark, breaks | cues.terms & ~cues("=density =low_density =hemorrhagic"))
    called |= before(mark & shifted(cues("end comma close stop"), 1), cues.ends | cues.terms)
    always = cues("=herniation =early_ischemic_sign")
    return cues.vital & (called | always)


def doubts(parsed: Clauses, state: Index, read: Bits, first_history: Bits, away: Mask) -> Index:
    """For each term, in order, why it must not pass in silence: an index into DOUBTS.

    `first_history` is the first sentence of a history that a heading of findings follows. `away`
    is by term: its site made it something other than a finding of the brain.
    """
    cues, at = parsed.cues, parsed.cues.terms.places()
    denied, supposed = Bits.of(state == Assertion.DENIED), Bits.of(state == Assertion.SUPPOSED)
    past, raised = Bits.of(state == Assertion.PAST), Bits.of(state >= Assertion.HEDGED)
    plain = denied & (_denied_ahead(parsed) | _denied_behind(parsed))
    vital, fresh = cues.vital, acute(cues, parsed.breaks)
    undated = vital & ~after(cues("old"), parsed.breaks)
    # Blood of no stated age counts too, unless the report also denies blood plainly.
    answered = _in_text_with(cues, cues(_BLOOD) & plain & read)
    blood = undated & cues(_BLOOD) & ~answered
    exact = undated & particular(parsed)
    told = ~read & ~first_history & Bits.of(state == Assertion.ASSERTED) & ~cues("=stroke")
    told &= ~after(cues("@outside"), parsed.breaks) & ~(answered & ~exact)
    # "Postpartum hemorrhage in the parietal lobe"
    inside = vital & before(cues("@inside"), parsed.breaks) & ~after(cues("@soft"), parsed.breaks)
    misplaced = (fresh | inside) & ~_plainly_outside(parsed)
    unclear, sought = denied & ~plain, supposed & (~_plainly_sought(parsed) | fresh & exact)

    doubt = np.zeros(len(at), np.int8)
    doubt[rule("guard: site", (misplaced & read & raised).take(at) & away)] = ELSEWHERE
    doubt[
        rule("guard: history", (fresh & read & past | (fresh | blood & exact) & told).take(at))
    ] = PAST
    doubt[rule("guard: advice", ((fresh | blood) & read & sought).take(at))] = SUPPOSED
    doubt[rule("guard: denial", ((fresh | exact | blood) & read & unclear).take(at) & ~away)] = (
        DENIED
    )
    doubt[rule("guard: garbled", (cues("=garbled") & read & (raised | unclear)).take(at))] = GARBLED
    return doubt


def acute_but_unknown(cues: Cues) -> Bits:
    """Something in the skull is called acute, but the rules know no word for it."""
    verdict = cues("= normal denies without denied supposes colon query")
    placed = cues("@inside @region @vessel") & after(cues("acute"), ~cues("side @ large amount"))
    return rule("guard: unknown word", placed & ~cues.in_sentence_with(verdict))


def goes_on(cues: Cues) -> Bits:
    """A sentence without a subject of its own says that blood goes on: "It is now larger"."""
    subject, denial = cues("= @") & ~cues("=other =change"), cues("denies without denied")
    same = cues("=change") & after(denial, cues("end acute new"))  # but not "no acute change"
    lasts = cues("new stable remnant") & ~cues.in_sentence_with(denial | cues("=change"))
    bare = (same | lasts) & ~cues.in_sentence_with(subject)
    return rule("guard: it goes on", bare & after(cues(_BLOOD), cues.opens_text))


def _in_text_with(cues: Cues, some: Bits) -> Bits:
    return after(some, cues.opens_text) | before(some, cues.opens_text)


def _denied_ahead(parsed: Clauses) -> Bits:
    """As in "no acute bleed", "no mass, shift or acute infarct", "no sign to suggest blood"."""
    cues, stops = parsed.cues, parsed.stops
    negator = cues("denies without non denied")
    joins = cues("comma and or nor slash")
    detour = cues("with causing because colon dash open close after which shows @skull")
    detour |= cues("the for verb") & ~shifted(negator, -1)
    detour |= cues("former prior_study")
    detour |= cues("=other") & cues.touches_next & shifted(cues("= @ marker acute new"), 1)
    # An item begins at the denial, at the last join of a list, or at "to suggest".
    in_or_list = before(cues("or nor slash"), stops) | after(cues("or nor slash"), stops | joins)
    sign = cues("favours hedges") | cues("preposition open") & shifted(cues(_SIGNS), -1)
    begins = negator | cues("or slash") | joins & in_or_list | sign
    # "No evidence of:" may head a list, one item to a line.
    item = cues("colon") & after(cues("no"), ~cues("preposition for"))
    item |= cues("listed") & ~shifted(cues("listed"), 1)
    # So may "no mass, shift and acute infarct", if its last item has nothing particular about it.
    item |= joins & after(joins, stops | negator)
    item |= cues("and") & (~shifted(cues("acute new"), 1) | shifted(cues(_BLOOD), -1))
    item |= cues("comma") & shifted(cues("acute new"), -1)
    # Or "absence of a mass, of blood and of edema".
    item |= joins & shifted(cues("relation") & shifted(cues.terms, 1), 1)
    begins |= item & ~before(particular(parsed), joins | stops | cues("listed"))
    return rule(
        "plain denial ahead",
        after(begins, stops | joins | detour | cues.nouns) & after(negator, stops),
    )


def _denied_behind(parsed: Clauses) -> Bits:
    """As in "acute blood is not seen", "the acute hematoma has resolved", "acute bleed: none"."""
    cues, stops = parsed.cues, parsed.stops
    last = shifted(cues("end comma stop close and"), 1) & cues.touches_next
    here = before(cues("@ today compared"), stops) | before(cues("imaging") & last, parsed.breaks)
    verdict = parsed.trailing & (cues("gone") | (last | here))
    verdict &= ~before(cues("acute new") & ~before(cues.terms, cues.ends), cues.ends | cues.terms)
    verdict |= cues("denies nought denied normal") & last
    verdict |= cues("colon") & (shifted(cues.ends, 1) | ~after(particular(parsed), stops))
    verdict |= cues("no") & shifted(cues.ends, 1)
    aside = cues("which") | cues("comma open") & shifted(cues("unseen"), 1) & ~shifted(cues.ends, 2)
    run_on = cues.nouns & after(cues.nouns, parsed.breaks | cues("preposition for"))
    run_on |= cues.nouns & after(cues.vital & particular(parsed), parsed.breaks)
    return rule(
        "plain denial behind", before(verdict, stops & ~shifted(verdict, 1) | aside | run_on)
    )


def _plainly_sought(parsed: Clauses) -> Bits:
    """What a test is to look for, or a disclaimer: "MRI is more sensitive for acute infarct"."""
    cues, stops = parsed.cues, parsed.stops
    moves_on = cues("advises comma dash") & ~before(cues("or and"), stops)
    sought = after(cues("seeks"), stops | moves_on)
    sought |= before(cues("missed"), stops | cues("dash"))
    # "Rule out bleed: positive" is answered.
    sought &= ~before(cues("colon") & shifted(cues("verb amount"), 1), cues.ends)
    # The label of a form's field leaves the verdict to its value.
    sought |= before(cues("colon"), stops) & before(cues.terms & after(cues("colon"), stops), stops)
    return rule(
        "plainly looked for",
        sought & ~after(cues("large"), parsed.breaks) & ~before(cues("large"), stops),
    )


def _plainly_outside(parsed: Clauses) -> Bits:
    """A site outside the skull is beside it, and no site inside is: "acute scalp hematoma"."""
    cues, edge = parsed.cues, parsed.stops | parsed.cues("and with causing denies without")
    outside, inside = cues("@soft @sinus @orbit @face"), cues("@inside")
    near = after(outside, edge) | before(outside, edge | cues("beside depth"))
    hernia = cues("=herniation") & cues.in_sentence_with(cues("@spine @body"))
    return rule("plainly outside", (near | hernia) & ~after(inside, edge) & ~before(inside, edge))
