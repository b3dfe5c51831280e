"""Where statements, lists and phrases begin and end."""

from dataclasses import dataclass

from wetread.reports.layout.bits import Bits, after, before, shifted
from wetread.reports.layout.cues import Cues
from wetread.reports.layout.named_rules import rule

_JOINS = "comma and or slash"
_PAUSES = "versus colon dash open close after disproportion given"
LINKS = "with causing because favours hedges differential which shows"
OPENERS = "denies without hedges differential supposes recalls"
TRAILERS = "denied hedged supposed"
DEFINITE = "marker the stable old remnant"


@dataclass(frozen=True)
class Clauses:
    cues: Cues
    stops: Bits
    """Where one statement ends and another begins."""
    breaks: Bits
    """The stops, and whatever else ends a noun phrase with its prepositions."""
    trailing: Bits
    """The cues that act on what went before them."""


def clauses(cues: Cues) -> Clauses:
    cues = cues.turned(_of_earlier_study(cues), "new")
    terms = cues.terms
    breaks = cues(f"end stop {_JOINS} {LINKS} {OPENERS} {_PAUSES}")
    stops = cues("end stop") | _run_on(cues, breaks)
    breaks |= stops
    # "Resolved hematoma" looks ahead; "the hematoma has resolved" looks back.
    leads = before(terms, breaks | cues("preposition verb")) & ~after(terms, breaks)
    leads |= before(terms, breaks | cues("preposition verb")) & shifted(cues("preposition"), -1)
    leads |= ~after(terms, stops) & before(terms, stops)
    trailing = cues(TRAILERS) & ~leads
    passive = cues("not_done no") & shifted(cues("verb"), -1) & shifted(stops, 1)
    trailing |= rule("any verb denies", passive & cues.touches_next)
    verbs = cues("verb shows") | trailing
    parts = stops | cues("comma and")
    ahead = before(verbs, parts | cues("which")) & ~shifted(verbs, 1)
    between = cues("comma and") & after(verbs, parts) & ahead
    stops |= rule("two verbs, two statements", between & ~in_list(cues, stops))
    return Clauses(cues, stops, breaks | stops, trailing)


def _of_earlier_study(cues: Cues) -> Bits:
    """Each "not seen" that speaks of another study, and so says that the finding is new."""
    unseen = cues("unseen")
    edge = cues("end stop comma and which compared after") | cues.terms & ~cues("=postoperative")
    last = shifted(edge | cues("close"), 1)
    when = cues("earlier prior_study old =postoperative") | cues("ahead") & last
    dated = before(when, edge) | shifted(cues("earlier"), -1) & ~shifted(cues("verb"), -2)
    aside = after(cues("which comma open"), ~cues("verb")) & after(cues.terms, cues.ends)
    listed = after(cues("or nor"), cues.ends) | before(cues("@"), edge)
    unseen &= ~rule("not seen today", before(cues("today"), edge))
    new = rule("not seen earlier", unseen & dated)
    aside &= ~(last & cues.touches_next) & ~listed
    new |= rule("not seen, as an aside", unseen & aside & ~dated)
    subject = cues("prior_study") & ~after(cues.terms, edge & ~cues.terms)
    negative = cues("negative") & after(subject, ~cues("verb")) & shifted(cues.ends, 1)
    return new | rule("prior study was negative", negative)


def _run_on(cues: Cues, breaks: Bits) -> Bits:
    """Where a statement begins with no sign before it: "no skull fracture acute left hematoma"."""
    phrase = breaks | cues("preposition for verb")
    done = cues.following(cues.nouns | cues("=other =change"), breaks)
    strong = cues("acute new large")
    # "No fracture of the vault acute hematoma", "no fracture is seen acute hematoma"
    rested = shifted(cues("@ side verb"), -1) & ~shifted(cues("@coverings"), -1) & strong & done
    rested |= shifted(cues("@skull @outside @midline"), -1) & cues("@coverings")
    adjoins = shifted(cues.nouns, -1) & (strong | cues("amount side subacute @coverings"))
    leads = before(cues.vital, phrase) & ~cues.terms
    unlisted = ~before(cues("or nor"), cues("end stop verb preposition with causing"))
    unmarked = (rested | adjoins) & shifted(cues.touches_next | cues("@"), -1)
    item = cues("dash") | cues("close") & shifted(cues("open"), -1)
    item &= after(cues.nouns, cues("end stop")) & after(cues("denies"), cues("end stop"))
    unmarked = rule("run-on statement", unmarked & leads & unlisted)
    return unmarked | rule("item after a dash", item & leads & unlisted)


def in_list(cues: Cues, stops: Bits) -> Bits:
    """An "or" is still to come."""
    return before(cues("or nor"), stops | cues(f"{LINKS} {OPENERS} verb"))


def turns(parsed: Clauses) -> Bits:
    """The joins at which a list gives way to a statement: "no bleed, old left infarct"."""
    cues, stops = parsed.cues, parsed.stops
    phrase = parsed.breaks | cues("preposition") | cues.terms
    definite = before(cues(DEFINITE), phrase) | shifted(cues("large marked"), 1)
    own_verdict = before(parsed.trailing, parsed.breaks)
    own_verdict |= before(cues("verb") & shifted(cues("= stable normal marker"), 1), parsed.breaks)
    joins = cues("comma and dash") | cues("slash") & ~shifted(cues("remnant old"), 1)
    # "No fracture, acute hematoma on the left", "no fracture - acute hematoma"
    fresh = shifted(cues("acute new"), 1)
    definite |= rule(
        "acute item", fresh & (before(cues("side large"), parsed.breaks) | cues("dash"))
    )
    definite |= rule("new after resolved", shifted(cues("new"), 1) & after(cues("gone"), stops))
    turn = rule("definite item", joins & definite)
    turn |= rule("item with its own verdict", joins & own_verdict)
    # Not within one item: "no acute, left-sided bleed", "no bleed in the pons and the midbrain".
    said = cues("= @ normal stable inert") | cues("without") & ~cues.touches_next
    said |= cues("imaging former #")
    turn &= after(said, cues(OPENERS) | stops)
    unknown = shifted(cues("denies") & ~cues.touches_next | cues("inert"), -1)
    unknown &= fresh | definite | before(cues.vital, phrase)
    unknown |= shifted(cues("former imaging prior_study #"), -1)
    empty = ~after(cues.terms | cues("@"), cues(OPENERS) | stops)
    moved_on = cues("comma and") & shifted(cues("earlier prior_study"), -1)
    moved_on |= cues("comma") & shifted(cues("imaging"), -1) & shifted(cues("earlier"), -2)
    turn |= rule("no finding was denied", joins & unknown & empty)
    return (turn | rule("denied of an earlier study", moved_on)) & ~in_list(cues, stops)


def reach_back(parsed: Clauses) -> Bits:
    """Where a trailing cue stops: it covers a plain list, but no earlier statement."""
    cues, stops = parsed.cues, parsed.stops
    described = after(cues(f"{DEFINITE} large verb shows"), stops | cues("comma"))
    listed = before(cues("and or nor"), stops | parsed.trailing) & ~shifted(cues("and"), 1)
    relative = shifted(cues("which stop"), 1) | shifted(parsed.trailing, 1)
    comma = cues("comma") & (described | ~listed) & ~relative
    spoken = cues("and") & after(cues("verb shows"), stops | cues("comma"))
    bare = rule(
        "verdict without a subject",
        ~before(cues("= @"), parsed.trailing | cues.ends) & ~cues("end with"),
    )
    own = cues(f"with causing shows after open {OPENERS}") & ~cues("nor") | parsed.trailing
    sign = cues("=density =low_density =signal =restricted_diffusion")
    of_sign = rule("sign is denied with its meaning", after(sign, parsed.breaks | cues.terms))
    own |= cues("favours") & (described | ~of_sign)
    return (stops | own | cues("colon dash")) & ~bare | rule("earlier statement", comma | spoken)
