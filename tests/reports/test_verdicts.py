"""The network adds to the rules, but cannot bury what they found."""

from dataclasses import replace

import numpy as np
import pytest

from wetread.core.reports import FINDINGS, Course
from wetread.reports.labeler import Labeler
from wetread.reports.network.runtime import Networks
from wetread.reports.statements import QUALITIES, TOPICS

LABELER = Labeler()


def tamper(monkeypatch, change):
    real = Networks.statements
    monkeypatch.setattr(Networks, "statements", lambda *given: change(real(*given)))


@pytest.mark.parametrize(
    "text",
    [
        "Left subdural hematoma.",
        "Uncal herniation.",
        "Acute infarct of the pons.",
        "Acute hydrocephalus.",
    ],
)
def test_a_network_that_finds_nothing_buries_nothing(monkeypatch, text):
    tamper(monkeypatch, lambda said: said.take(np.zeros(len(said.text), bool)))
    assert LABELER.label(text)[0].priority == "critical"


@pytest.mark.parametrize("text", ["Hemorrhage.", "Herniation.", "There is an acute infarct."])
def test_what_it_may_take_away_is_still_urgent(monkeypatch, text):
    tamper(monkeypatch, lambda said: said.take(np.zeros(len(said.text), bool)))
    assert LABELER.label(text)[0].priority_reason.startswith("read this report")


def test_a_network_that_calls_everything_old_does_not_date_a_bleed(monkeypatch):
    old = np.isin(QUALITIES, ["raised", "old", "stable"])
    tamper(monkeypatch, lambda said: replace(said, chances=np.ones_like(said.chances) * old))
    assert LABELER.label("Hemorrhage in the left putamen.")[0].priority == "critical"


def test_a_finding_that_only_the_network_sees_has_its_sentence():
    text = "No fracture. The cerebellar folia are thinned. The sinuses are clear."
    assert not [each for each in LABELER.explain(text)[0] if each.concept == "atrophy"]
    finding = LABELER.label(text)[0].findings["volume_loss"]
    assert finding.state == "present"
    assert text[slice(*finding.evidence)] == "The cerebellar folia are thinned."


def test_a_side_needs_a_word_for_it(monkeypatch):
    left, kind = TOPICS.index("left_blood"), TOPICS.index("subdural")
    tamper(
        monkeypatch,
        lambda said: replace(said, topic=np.where(said.topic == kind, left, said.topic)),
    )
    texts = [f"Acute {word} subdural hematoma." for word in ("", "left", "bilateral")]
    sides = [labels.details["hemorrhage_side"] for labels in LABELER.label(texts)]
    assert sides == [None, "left", "bilateral"]


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ("Right temporal fracture. Beneath it lies a 6 mm epidural hematoma.", "right"),
        ("Left craniotomy. A thin hematoma lies under the flap.", "left"),
        ("Right subdural hematoma, with shift to the left.", "right"),
        ("Left subdural hematoma with contralateral shift of the midline.", "left"),
        ("Left scalp swelling. Hemorrhage in the pons.", None),
        ("B/L frontal hemorrhagic contusions.", "bilateral"),
    ],
)
def test_the_side_of_blood(text, side):
    assert LABELER.label(text)[0].details["hemorrhage_side"] == side


def test_an_unknown_disclaimer_does_not_make_an_old_infarct_acute():
    text = "Old left cerebellar infarct. Ischemic lesions in hyperacute phase may lack expression."
    assert LABELER.read([text])[1].course[0, FINDINGS.index("infarct")] == Course.ACUTE
    [labels] = LABELER.label(text)
    assert (labels.priority, labels.details["acute_infarct"]) == ("routine", "absent")


def test_a_fresh_lesion_that_only_the_network_sees_outranks_an_old_one():
    text = "Old lacunar infarct of the pons. Restricted diffusion in the left thalamus."
    assert LABELER.read([text])[1].course[0, FINDINGS.index("infarct")] == Course.OLD
    assert LABELER.label(text)[0].priority == "critical"


def test_the_first_sentence_after_a_history_is_read():
    [labels] = LABELER.label("Indication: headache. Left frontal subarachnoid hemorrhage.")
    assert labels.details["subarachnoid"] == "present"


def test_a_treated_aneurysm_is_no_alarm():
    treated, open_ = LABELER.label(["Coiled basilar aneurysm.", "Basilar aneurysm of 9 mm."])
    assert (treated.priority, open_.priority) == ("routine", "urgent")


def test_a_text_that_only_recalls_a_bleed_is_not_normal():
    assert LABELER.label("The outside CT showed a hemorrhage.")[0].priority == "routine"
