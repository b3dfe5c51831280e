"""The details that researchers select by: kinds of bleed, sides, sizes and follow-up."""

from collections.abc import Mapping, Sequence

import numpy as np

from wetread.core.reports import COMPARTMENTS, DETAILS, Course, Detail, State
from wetread.reports.details.sides import sides_of_blood
from wetread.reports.details.sizes import size_of
from wetread.reports.layout.bits import Index, Mask
from wetread.reports.layout.sections import Layout
from wetread.reports.reading.mentions import sentences_at
from wetread.reports.reading.reader import ReadTexts
from wetread.reports.statements import PART_OF, TOPICS, Statements
from wetread.reports.states import ABSENT, PRESENT, UNCERTAIN

_STATES = np.array([state.value for state in State], object)
_MEASURED = ("midline_shift", "subdural")
_CHANGES = ("larger", "new", "smaller", "stable")
"""Where bleeds differ, the first of these speaks for the report."""


def detail_columns(own: Sequence[str]) -> list[str]:
    """A user's own finding or column takes the place of the detail of its name."""
    taken = {name.lower() for name in own}
    return [key for key in DETAILS if key not in taken]


def kinds(said: Statements, findings: Mapping[str, Index]) -> dict[str, Index]:
    """By text, the state of each topic of PART_OF."""
    states = {}
    for topic, finding in PART_OF.items():
        at, whole = TOPICS.index(topic), TOPICS.index(finding)
        # The finding is settled by now, so what counts is the topic's share of its probability.
        raised = said.raised[:, at] >= 0.5 * np.maximum(said.raised[:, whole], 0.3)
        sure = said.present[:, at] >= 0.5 * said.raised[:, at]
        state = np.select([raised & sure, raised], [PRESENT, UNCERTAIN], ABSENT)
        states[topic] = np.minimum(state, findings[finding])
    return states


def details(
    reading: ReadTexts,
    said: Statements,
    states: Mapping[str, Index],
    courses: Mapping[str, Index],
) -> dict[str, list[Detail]]:
    """By column of DETAILS and text. `states` holds the findings and their `kinds`."""
    blood = states["hemorrhage"] != ABSENT
    three_states = {key: states[key] for key in (*COMPARTMENTS, "midline_shift")}
    three_states["calvarial_fracture"] = states["calvarial_fracture"]
    three_states["acute_hemorrhage"] = _acute_hemorrhage(said, states, courses["hemorrhage"])
    three_states["acute_infarct"] = _acute_infarct(said, states, courses["infarct"])
    bleeds = said.raising("hemorrhage", *COMPARTMENTS)
    changes = {change: blood & said.per_text(bleeds & said.called(change)) for change in _CHANGES}
    # The network cannot compare "12 mm, formerly 7 mm", but the rules can.
    changes["larger"] |= blood & (courses["hemorrhage"] == Course.NEW) & ~changes["new"]
    changes["resolved"] = ~blood & said.per_text(said.raising("resolved_blood"))
    advised = said.per_text(said.raising("follow_up")) | _test_under_advice(reading.layout)
    return {
        **{key: _STATES[state].tolist() for key, state in three_states.items()},
        "hemorrhage_side": sides_of_blood(reading.layout, said, blood),
        "hemorrhage_change": _first(changes),
        **_sizes(reading, said, states),
        "follow_up": _first({"yes": advised, "no": ~advised}),
    }


def _test_under_advice(layout: Layout) -> Mask:
    """By text: a heading of advice lists a further test, as in "Advice: MRI of the brain"."""
    cues, tests = layout.cues, layout.listed("further_tests")
    waived = cues.in_sentence_with(cues("denies without denied earlier prior_study former"))
    advised = tests[layout.at_words(layout.advice & ~waived, tests)]
    return np.diff(np.searchsorted(advised, layout.starts)) > 0


def _first(values: Mapping[str, Mask]) -> list[Detail]:
    """By text, the first of these values that holds, or None."""
    first = np.select(list(values.values()), range(len(values)), -1)
    return list(np.array([*values, None], object)[first])


def _acute_hemorrhage(said: Statements, states: Mapping[str, Index], course: Index) -> Index:
    """Blood that is not said to be wholly old."""
    bleeds = said.raising("hemorrhage")
    old = said.called("old") & ~said.called("acute", "subacute")
    all_old = said.per_text(bleeds) & ~said.per_text(bleeds & ~old)
    # Microbleeds are old for the priority, but count here unless the report calls them so.
    undated = said.per_text(bleeds) & ~said.per_text(bleeds & old)
    wholly_old = all_old | (course == Course.OLD) & ~undated
    return _where_fresh(said, states["hemorrhage"], ~wholly_old, bleeds, ~old)


def _acute_infarct(said: Statements, states: Mapping[str, Index], course: Index) -> Index:
    infarcts, fresh = said.raising("infarct"), said.called("acute", "subacute", "new")
    dated = (course >= Course.SUBACUTE) | said.per_text(infarcts & fresh)
    return _where_fresh(said, states["infarct"], dated, infarcts, fresh)


def _where_fresh(said: Statements, state: Index, holds: Mask, about: Mask, fresh: Mask) -> Index:
    """Beside an old lesion that is sure, a fresh one may be only raised."""
    sure = about & fresh & ~said.called("uncertain")
    only_raised = said.per_text(about & fresh) & ~said.per_text(sure)
    only_raised &= said.per_text(about & ~fresh)
    at_most = np.select([holds & only_raised, holds], [UNCERTAIN, PRESENT], ABSENT)
    return np.asarray(np.minimum(state, at_most))


def _sizes(
    reading: ReadTexts, said: Statements, states: Mapping[str, Index]
) -> dict[str, list[Detail]]:
    """By column and text, the greatest size in the sentences that state what is measured."""
    stating = np.any(
        [said.raising(topic) & (states[topic] != ABSENT)[said.text] for topic in _MEASURED], axis=0
    )
    said = said.take(stating)
    said = said.take(reading.layout.in_sentences(reading.layout.listed("units"), said))
    places = sentences_at(reading.texts, said.text, said.first_word, said.last_word)
    largest: dict[str, dict[int, float]] = {topic: {} for topic in _MEASURED}
    for text, at, (start, end) in zip(said.text.tolist(), said.topic.tolist(), places, strict=True):
        topic = TOPICS[at]
        if (size := size_of(topic, reading.texts[text][start:end])) is not None:
            largest[topic][text] = max(size, largest[topic].get(text, 0))
    return {f"{key}_mm": list(map(sizes.get, range(said.texts))) for key, sizes in largest.items()}
