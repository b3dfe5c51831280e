"""On which side the blood lies. The network says, but only a word of the text can bear it out."""

from collections.abc import Mapping

import numpy as np

from wetread.reports.layout.bits import Index, Mask
from wetread.reports.layout.sections import Layout
from wetread.reports.statements import Statements
from wetread.reports.states import ABSENT

_HOSTS = ("tumor", "infarct")
"""What blood may lie in, and so take its side from."""


def sides_of_blood(
    layout: Layout, said: Statements, states: Mapping[str, Index]
) -> tuple[Mask, Mask]:
    """By text: on the left, and on the right."""
    said = said.take(said.about("parenchymal", "left_blood", "right_blood", *_HOSTS))
    left, right, either = (said.having(layout, side) for side in ("left", "right", "either_side"))
    on_left = (states["left_blood"] != ABSENT) & said.per_text(left | either)
    on_right = (states["right_blood"] != ABSENT) & said.per_text(right | either)

    # "A left frontal tumor. It has bled." Blood of no side takes the only one that its hosts have.
    bleeds = said.raising("parenchymal")
    first_bleed = np.full(said.texts, len(layout.words))
    np.minimum.at(first_bleed, said.text[bleeds], said.first_word[bleeds])
    hosts = said.raising(*_HOSTS) & (said.first_word <= first_bleed[said.text])
    host_left, host_right = (said.per_text(hosts & (side | either)) for side in (left, right))
    inherits = said.per_text(bleeds) & ~on_left & ~on_right & (host_left != host_right)
    return on_left | inherits & host_left, on_right | inherits & host_right
