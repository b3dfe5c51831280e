"""The network adds to the rules, but cannot bury what they found."""

from dataclasses import replace

import numpy as np
import pytest

from wetread.reports.labeler import Labeler
from wetread.reports.network.runtime import SentenceNetwork
from wetread.reports.statements import QUALITIES, TOPICS

LABELER = Labeler()


def tamper(monkeypatch, change):
    real = SentenceNetwork.statements
    monkeypatch.setattr(SentenceNetwork, "statements", lambda *given: change(real(*given)))


@pytest.mark.parametrize(
    "text", ["Left subdural hematoma.", "Uncal herniation.", "Acute infarct of the pons."]
)
def test_a_network_that_finds_nothing_buries_nothing(monkeypatch, text):
    tamper(monkeypatch, lambda said: said.take(np.zeros(len(said.text), bool)))
    assert LABELER.label(text)[0].priority == "critical"


def test_a_network_that_calls_everything_old_does_not_date_a_bleed(monkeypatch):
    old = np.isin(QUALITIES, ["raised", "old", "stable"])
    tamper(monkeypatch, lambda said: replace(said, chances=np.ones_like(said.chances) * old))
    assert LABELER.label("Hemorrhage in the left putamen.")[0].priority == "critical"


def test_a_finding_that_only_the_network_sees_has_its_sentence():
    text = "No fracture. Decreased cerebral parenchymal bulk. The sinuses are clear."
    assert not [each for each in LABELER.explain(text)[0] if each.concept == "atrophy"]
    finding = LABELER.label(text)[0].findings["volume_loss"]
    assert finding.state == "present"
    assert text[slice(*finding.evidence)] == "Decreased cerebral parenchymal bulk."


def test_a_side_needs_a_word_for_it(monkeypatch):
    left = TOPICS.index("left_blood")
    tamper(monkeypatch, lambda said: replace(said, topic=np.full_like(said.topic, left)))
    bare, sided = LABELER.label(["Acute subdural hematoma.", "Acute left subdural hematoma."])
    assert (bare.details["hemorrhage_side"], sided.details["hemorrhage_side"]) == (None, "left")


def test_the_first_sentence_after_a_history_is_read():
    [labels] = LABELER.label("Indication: headache. Left frontal subarachnoid hemorrhage.")
    assert labels.details["subarachnoid"] == "present"


def test_a_treated_aneurysm_is_no_alarm():
    treated, open_ = LABELER.label(["Coiled basilar aneurysm.", "Basilar aneurysm of 9 mm."])
    assert (treated.priority, open_.priority) == ("routine", "urgent")
