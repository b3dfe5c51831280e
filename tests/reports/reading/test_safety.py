"""No dangerous report is normal or routine, and no head report is set aside."""

import textwrap
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetread.core.reports import FINDINGS, Priority
from wetread.reports.labeler import Labeler
from wetread.reports.priority import PriorityRules

LABELER = Labeler()


def labelled(name):
    lines = Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines()
    texts = [line.replace("\\n", "\n").replace("\\t", "\t") for line in lines if line[0] != "#"]
    return zip(texts, LABELER.label([text.lstrip("~") for text in texts]), strict=True)


def test_dangerous_reports_are_critical():
    def safe(text, labels):
        unsure = labels.priority in ("urgent", None) and labels.status != "not of the head"
        return labels.priority == "critical" or (text[0] == "~" and unsure)

    assert [text for text, labels in labelled("dangerous") if not safe(text, labels)] == []


def test_harmless_reports_raise_no_alarm():
    calm = ("normal", "routine")
    assert [text for text, labels in labelled("harmless") if labels.priority not in calm] == []


def test_reports_of_other_parts_are_set_aside():
    kept = [text for text, labels in labelled("other_parts") if labels.status != "not of the head"]
    assert kept == []


@pytest.mark.parametrize(
    ("exam", "text", "status"),
    [
        ("XR CHEST 1 VIEW", "No acute abnormality.", "not of the head"),
        ("CT_ABD_PELVIS_W", "Large hematoma with active bleeding.", "not of the head"),
        ("MR C-SPINE WO", "No fracture. The cord is normal.", "not of the head"),
        ("XR FEMORAL HEAD", "No fracture.", "not of the head"),
        ("CT HEAD; CT C-SPINE", "No fracture. Discs, facets and lung apices are normal.", "ok"),
        ("CTA HEAD NECK", "The aorta and the carotid arteries are patent.", "ok"),
        ("CT SINUS", "Mucosal thickening.", "ok"),
        ("CT CHEST", "Acute epidural hematoma.", "ok"),
        ("CT CHEST", "Lungs, heart, aorta and ribs are normal. Large cerebellar bleed.", "ok"),
        ("CT PAN SCAN", "The brain is normal. Lungs, heart, aorta and liver are normal.", "ok"),
        ("IMG181", "No acute abnormality.", "ok"),
        ("", "No acute abnormality.", "ok"),
    ],
)
def test_the_name_of_the_examination(exam, text, status):
    assert LABELER.label([text], exams=[exam])[0].status == status


def test_each_text_needs_its_examination():
    with pytest.raises(ValueError, match="2 texts"):
        LABELER.label(["Normal.", "Normal."], exams=["CT HEAD"])


def test_a_bare_string_is_one_report():
    (labels,) = LABELER.label("Acute subdural hematoma.", exams="CT HEAD")
    assert labels.priority == "critical"


@pytest.mark.parametrize(
    "findings",
    [
        "Große frische Hirnblutung links.",
        "Hemorragia subaracnoidea difusa.",
        "Ostry krwiak przymózgowy.",
        "Sol frontal bölgede kanama.",
        "Présence d'une collection dans la fosse postérieure.",
        "Острая субдуральная гематома слева.",
        "우측 경막하 출혈",
        "نزيف حاد",
    ],
)
def test_foreign_findings_in_an_english_template(findings):
    text = (
        "EXAM: CT of the head\nTECHNIQUE: Axial images of the head were obtained without contrast "
        f"and with dose reduction.\nFINDINGS: {findings} The ventricles are normal."
    )
    assert LABELER.label(text)[0].status == "not English"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("There is hemiation.", "garbled"),
        ("No fracture, acute subdural hematoma.", "not plainly"),
        ("Prior CT showed a hemorrhage. No change.", "history"),
        ("No blood in the sulci, a little in the cisterns.", "may describe"),
        ("Recommend MRI for acute infarct.", "advice"),
        ("Normal skull. Presented with acute subarachnoid hemorrhage.", "history"),
        ("Acute hemorrhage behind the mastoid.", "outside the brain"),
        ("Acute subdural hematoma.\nADDENDUM: No hemorrhage.", "addendum"),
    ],
)
@pytest.mark.parametrize("own_rules", [False, True])
def test_the_guard_gives_its_reason_under_any_rules(text, reason, own_rules):
    rules = PriorityRules.parse("rules = []", "rules.toml") if own_rules else None
    (labels,) = Labeler(priority=rules).label(text)
    assert labels.priority == "urgent"
    assert reason in labels.priority_reason
    assert {finding.state for finding in labels.findings.values()} == {"absent"}


def test_the_guard_holds_against_a_model_that_calls_everything_absent():
    def revise(_, opinion):
        return replace(opinion, states=np.zeros_like(opinion.states))

    model = SimpleNamespace(findings=FINDINGS, revise=revise)
    (labels,) = Labeler(model).label("Acute subdural hematoma.")
    assert (labels.findings["hemorrhage"].state, labels.priority) == ("absent", "urgent")
    assert "the model says absent" in labels.priority_reason


GRAVE = [
    "Acute subdural hematoma over the left convexity",
    "Subarachnoid hemorrhage fills the basal cisterns",
    "There is right uncal herniation",
    "Large acute infarct of the left MCA territory",
    "Hemorrhage in the pons",
    "Depressed fracture of the right parietal bone",
    "New enhancing mass in the left frontal lobe",
]
CALM = [
    "No hydrocephalus",
    "There is no evidence of a fracture of the facial bones",
    "The ventricles are normal in size",
    "No abnormality is seen in the orbits",
    "The mastoid air cells are not opacified",
    "Old lacunar infarct in the right putamen",
    "Pneumocephalus is not seen",
    "Recommend clinical follow-up",
]
LAYOUTS = [
    lambda lines: "\n".join(lines),
    lambda lines: "\r\n\r\n".join(lines),
    lambda lines: "\t".join(lines),
    lambda lines: "      ".join(lines),
    lambda lines: " ".join(f"\N{BULLET} {line}" for line in lines),
    lambda lines: "\n".join(f"- {line}" for line in lines),
    lambda lines: "\n".join(f"{at}. {line}" for at, line in enumerate(lines, 1)),
    lambda lines: "~".join(lines),
    lambda lines: "\\n".join(lines),
    lambda lines: "".join(f"<p>{line.replace(' ', '&nbsp;')}</p>" for line in lines),
    lambda lines: textwrap.fill(". ".join(lines) + ".", 40),
    lambda lines: textwrap.fill(". ".join(lines) + ".", 67),
]
ADDENDA = [
    "",
    "\nADDENDUM: Discussed with Dr Lee at 14:05.",
    "\n\nAddendum 3/1/2024\nThe contrast dose was 80 ml. No other change.",
    "\nADDENDUM:\nFINDINGS: No fracture or hematoma of the cervical spine.",
    "\nADDENDUM: No new hemorrhage. The prior study showed no infarct.",
]


@given(
    st.tuples(st.sampled_from(GRAVE), st.lists(st.sampled_from(CALM), max_size=3)).flatmap(
        lambda drawn: st.permutations([drawn[0], *drawn[1]])
    ),
    st.sampled_from([str, str.upper, str.lower]),
    st.sampled_from(["", "HISTORY: Fall\nFINDINGS:\n"]),
    st.sampled_from(ADDENDA),
)
def test_no_layout_or_harmless_addendum_lowers_a_priority(lines, case, heading, addendum):
    texts = [heading + layout([*map(case, lines)]) + addendum for layout in LAYOUTS]
    texts.append(r"{\rtf1\ansi " + texts[0].replace("\n", r"\par ") + "}")
    clean, *others = LABELER.label([". ".join(lines) + ".", *texts])
    order = list(Priority)
    for text, labels in zip(texts, others, strict=True):
        assert order.index(labels.priority) <= order.index(clean.priority), text
