"""What each sentence says of each topic, as probabilities."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from wetread.core.reports import COMPARTMENTS, FINDINGS, Course
from wetread.reports.layout.bits import Index, Mask
from wetread.reports.layout.sections import InSentences
from wetread.reports.states import Floats

TOPICS = (
    *("edema", "fracture", "hemorrhage", "herniation", "hydrocephalus", "infarct", "mass_effect"),
    *("tumor", "white_matter", "pneumocephalus", "postsurgical", "volume_loss"),
    *COMPARTMENTS,
    *("midline_shift", "calvarial_fracture", "diffuse_edema", "occlusion", "danger", "other"),
    *("nondiagnostic", "follow_up", "left_blood", "right_blood", "resolved_blood"),
)
"""In the order of the network's outputs. corpus/README.md defines them."""
LEARNT_FINDINGS = tuple(key for key in FINDINGS if key in TOPICS)
"""A finding that was added since the network was trained rests on the rules alone."""
PART_OF = {
    **dict.fromkeys([*COMPARTMENTS, "left_blood", "right_blood"], "hemorrhage"),
    "midline_shift": "mass_effect",
    "calvarial_fracture": "fracture",
    "diffuse_edema": "edema",
}
"""The topics that are a kind of one finding, and so are never surer than it is."""
QUALITIES = (
    *("raised", "uncertain", "acute", "subacute", "old"),
    *("new", "larger", "stable", "smaller", "marked"),
)
"""All but the first hold only if the topic is raised."""
_SUSPECTED = 0.3
"""From here on the last guard asks for a person to read the report."""
_SURE = 0.7
"""What would lower a priority must be surer than what would raise it."""


@dataclass(frozen=True)
class Statements(InSentences):
    """One entry for each sentence and topic that it may raise, in reading order."""

    topic: Index
    chances: Floats
    """By entry and quality."""
    texts: int

    def take(self, some: Mask) -> "Statements":
        return replace(self, **{f.name: getattr(self, f.name)[some] for f in fields(self)[:-1]})

    def one_a_sentence(self) -> "Statements":
        """The first entry of each sentence."""
        steps = np.diff([self.text, self.first_word], prepend=-1)
        return self.take(np.asarray(steps.any(axis=0)))

    def chance(self, quality: str) -> Floats:
        return self.chances[:, QUALITIES.index(quality)]

    def called(self, *qualities: str) -> Mask:
        """By entry: does one of these hold?"""
        return np.asarray(np.any([self.chance(each) >= 0.5 for each in qualities], axis=0))

    def about(self, *topics: str) -> Mask:
        return np.isin(self.topic, [TOPICS.index(topic) for topic in topics])

    def raising(self, *topics: str) -> Mask:
        return self.about(*topics) & self.called("raised")

    def raised_beside(self, others: InSentences) -> Floats:
        """By each of these, and by topic: the probability that its sentence raises the topic."""
        own, theirs = self.sentence_numbers(others)
        chances = np.zeros((np.append(own, theirs).max(initial=0) + 1, len(TOPICS)))
        chances[own, self.topic] = self.chance("raised")
        return chances[theirs]

    def per_text(self, some: Mask) -> Mask:
        return np.bincount(self.text[some], minlength=self.texts) > 0

    def highest(self, values: Floats | Index) -> Floats:
        """By text and topic, the highest of these values of its entries; 0 if it has none."""
        best = np.zeros((self.texts, len(TOPICS)))
        np.maximum.at(
            best.ravel(), np.ravel_multi_index((self.text, self.topic), best.shape), values
        )
        return best

    @cached_property
    def raised(self) -> Floats:
        """By text and topic: the probability that it is present or uncertain."""
        return self.highest(self.chance("raised"))

    @cached_property
    def present(self) -> Floats:
        return self.highest(self.chance("raised") * (1 - self.chance("uncertain")))

    @cached_property
    def strongest(self) -> Index:
        """By text and topic, the entry that says it most surely; -1 if there is none."""
        order = np.argsort(self.chance("raised") * (2 - self.chance("uncertain")), kind="stable")
        rank = self.highest(np.argsort(order) + 1).astype(np.intp)
        return np.append(-1, order)[rank]

    @cached_property
    def grave(self) -> Mask:
        """By entry: it may be a herniation, an acute infarct, or blood that is not old."""
        blood = self.about("hemorrhage") & (self.course >= Course.UNSTATED)
        infarct = self.about("infarct") & (self.course >= Course.ACUTE)
        return (blood | infarct | self.about("herniation")) & (self.chance("raised") >= _SUSPECTED)

    @cached_property
    def course(self) -> Index:
        """By entry. A trend outranks an age, but what is old and stable is old."""
        by_rank = {
            Course.NEW: self.called("new", "larger"),
            Course.OLD: (self.chance("old") >= _SURE) & ~self.called("acute", "subacute"),
            Course.STABLE: self.chance("stable") + self.chance("smaller") >= _SURE,
            Course.ACUTE: self.called("acute"),
            Course.SUBACUTE: self.called("subacute"),
        }
        return np.select(list(by_rank.values()), list(by_rank), Course.UNSTATED)
