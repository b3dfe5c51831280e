"""Whether a text, or the part of it that matters, is in another language than English."""

import numpy as np

from wetread.reports.layout.bits import Bits, Index, Mask
from wetread.reports.layout.named_rules import rule
from wetread.reports.layout.sections import Layout
from wetread.reports.layout.words import ACCENTED, LOWER, OTHER_SCRIPT, SIGN
from wetread.reports.reading.mentions import Mentions


def not_english(layout: Layout, mentions: Mentions) -> Mask:
    """By text. A grave finding that is stated in English counts, whatever else the text says."""
    foreign = _foreign_words(layout)
    in_english = mentions.grave & ~layout.in_sentences(foreign, mentions)
    partly = rule("foreign findings", np.diff(np.searchsorted(foreign, layout.starts)) > 0)
    partly &= ~rule("finding in English", mentions.per_text(layout, in_english))
    return partly | rule("foreign text", _mostly_foreign(layout))


def _mostly_foreign(layout: Layout) -> Mask:
    listed, count, ids = (
        layout.cues.lexicon.listed,
        layout.count,
        layout.words["id"].astype(np.intp),
    )
    total = count(layout.words["shape"] != SIGN)
    foreign = count((listed("foreign") | listed("foreign_findings")).take(ids))
    # Accents count only where many words are unknown, because a name may have one.
    strange = count(ids <= OTHER_SCRIPT) > 0.4 * total
    foreign += np.where(strange, count((ids == ACCENTED) | (ids == OTHER_SCRIPT)), 0)
    english = count(listed("english").take(ids))
    return (foreign > np.maximum(2 * english, 1)) & (foreign >= 0.12 * total)


def _foreign_words(layout: Layout) -> Index:
    """The places of the words that show a sentence of the findings to be in another language."""
    cues, words, ids = layout.cues, layout.words, layout.words["id"].astype(np.intp)
    telling = cues.lexicon.listed("foreign_findings").copy()
    hinting = cues.lexicon.listed("foreign").copy()
    telling[OTHER_SCRIPT] = hinting[ACCENTED] = True
    at = np.flatnonzero((telling | hinting).take(ids))
    names = rule("names may be foreign", layout.letterhead | cues.following(cues("signature")))
    at = at[~layout.at_words(layout.skipped | names, at)]
    edges = layout.word.take(cues.start.take(cues.ends.places()))
    sentence = np.searchsorted(edges, at)

    # Only words in lower case hint, because names and places have particles and accents too.
    hint = hinting.take(ids[at]) & (words["shape"][at] == LOWER)
    weight = np.where(ids[at] == ACCENTED, 2, 1)
    hints = np.bincount(sentence[hint], weight[hint], len(edges))[sentence]
    english = Bits.of(cues.lexicon.listed("english").take(ids))
    in_sentence = english.count_before(edges[sentence]) - english.count_before(edges[sentence - 1])
    return np.asarray(at[telling.take(ids[at]) | (hints >= 3) & (hints > in_sentence)])
