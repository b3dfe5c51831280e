"""What operations mean for the things that are named with them."""

from wetread.reports.layout.bits import Bits, after, before, shifted
from wetread.reports.layout.cues import Cues
from wetread.reports.reading.clauses import Clauses


def surgical(cues: Cues) -> Bits:
    return cues(cues.lexicon.flagged("surgical"))


def operated_later(parsed: Clauses) -> Bits:
    """Surgery that the scan precedes: "before craniotomy", "CT showed X. He underwent Y"."""
    cues, new_text = parsed.cues, parsed.cues.opens_text
    seen = cues.terms & ~surgical(cues) & cues.in_sentence_with(cues("imaging showed"))
    since = after(seen, new_text) & ~before(cues("shows imaging"), new_text)
    story = after(cues("treated") & since, cues.ends)
    since &= after(cues("end stop comma and"), cues("shows"))
    story |= before(cues("treated"), parsed.stops | cues("comma")) & since
    ahead = after(cues("ahead"), parsed.breaks & ~cues("open close") | cues("imaging"))
    return surgical(cues) & (story | ahead)


def removed(parsed: Clauses) -> Bits:
    """What an operation took away, or was done for."""
    cues, terms = parsed.cues, parsed.cues.terms
    operation = surgical(cues)
    removes = cues(cues.lexicon.flagged("removes"))
    edge = parsed.breaks | cues("verb remnant new")
    purpose = cues("for") & after(operation, edge)
    of = removes & (shifted(cues("preposition"), 1) | ~after(terms, edge))
    place = cues("preposition") & ~shifted(removes, -1)
    gone = after(purpose | of, edge | place) | before(
        removes & ~of, parsed.breaks | place | cues("treated")
    )
    # "Resection of a tumor (astrocytoma)" names the same thing twice.
    bracket = cues("open") & shifted(gone & cues("=tumor =mass =lesion"), -1)
    gone |= cues("=tumor") & after(bracket, parsed.breaks | cues("verb remnant new"))
    return terms & ~operation & gone & ~after(cues("remnant"), edge)
