"""On which side the blood lies. The network says, but only a word of the text can bear it out."""

from collections.abc import Mapping

import numpy as np

from wetread.core.reports import Detail
from wetread.reports.layout.bits import Mask
from wetread.reports.layout.sections import Layout
from wetread.reports.statements import TOPICS, Statements

Sides = frozenset[str]
_BOTH, _NEITHER = Sides({"left", "right"}), Sides()
_NAMES = {_BOTH: "bilateral", Sides({"left"}): "left", Sides({"right"}): "right"}
_HOSTS = ("hemorrhage", "tumor", "infarct", "fracture", "postsurgical", "danger")
"""What blood may lie in or beside, and so take its side from."""
_WORDS = ("left", "right", "both_sides", "other_side")
"""Lists of grammar.toml."""
_LIKELY = 0.3


def sides_of_blood(layout: Layout, said: Statements, blood: Mask) -> list[Detail]:
    """By text: left, right, bilateral or None. `blood` marks the texts that have any."""
    said = said.take(blood[said.text] & said.about(*_HOSTS, "left_blood", "right_blood"))
    told = said.take(said.about(*_HOSTS) & (said.chance("raised") >= _LIKELY)).one_a_sentence()
    topics = [TOPICS.index(topic) for topic in ("hemorrhage", "left_blood", "right_blood")]
    chances = said.raised_beside(told)[:, topics].tolist()
    words = np.column_stack(
        [layout.in_sentences(layout.listed(name), told) for name in _WORDS]
    ).tolist()

    found, last = [_NEITHER] * said.texts, [_NEITHER] * said.texts
    for text, (bleeds, on_left, on_right), (left, right, both, opposite) in zip(
        told.text.tolist(), chances, words, strict=True
    ):
        named = Sides(side for side, word in (("left", left), ("right", right)) if word or both)
        sides = _NEITHER
        if bleeds >= _LIKELY:
            shares = {"left": on_left / bleeds, "right": on_right / bleeds}
            sides = _in_sentence(shares, named, last[text], opposite)
            if sides and both and not (left or right):  # "both" cannot bear out one side
                sides = _BOTH
        found[text] |= sides
        last[text] = sides or named or last[text]
    return list(map(_NAMES.get, found))


def _in_sentence(shares: Mapping[str, float], named: Sides, last: Sides, opposite: bool) -> Sides:
    """The sides of one sentence's blood, from the network's shares of belief in each.

    `named` are the sentence's own words, and `last` is the side that the report last spoke of.
    `opposite` stands for a word such as "contralateral".
    """
    likely = Sides(side for side, share in shares.items() if share >= _LIKELY)
    if own := likely & (_BOTH if named and opposite else named):
        return own
    # "A left temporal fracture. Blood lies beneath it." The network can tell that such blood has
    # a side, but the words tell better which.
    if sum(shares.values()) < _LIKELY:
        return _NEITHER
    if opposite:
        return likely & (_BOTH - last) if last else _NEITHER
    return last if last != _BOTH or likely == _BOTH else _NEITHER
