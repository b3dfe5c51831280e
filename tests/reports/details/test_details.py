"""The details of a report, and the priorities that rest on them."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wetread
from wetread.core.reports import DETAILS
from wetread.reports.details.sizes import size_of
from wetread.reports.labeler import Labeler

LABELER = Labeler()
# Each text with all that it states. A bare name is present, and one with "?" is uncertain.
CASES = {
    "No hemorrhage or midline shift.": "",
    "Acute left subdural hematoma, 1.2 cm thick, with 6 mm of midline shift to the right.": (
        "subdural midline_shift acute_hemorrhage hemorrhage_side=left "
        "midline_shift_mm=6.0 subdural_mm=12.0"
    ),
    "Chronic bilateral subdural hematomas.": "subdural hemorrhage_side=bilateral",
    "Right epidural hematoma under a fracture of the parietal bone.": (
        "epidural calvarial_fracture acute_hemorrhage hemorrhage_side=right"
    ),
    "Fracture of the nasal bones. Left scalp hematoma, 9 mm thick.": "",
    "Possible subarachnoid hemorrhage. Repeat CT is recommended.": (
        "?subarachnoid ?acute_hemorrhage follow_up=yes"
    ),
    "Acute infarct of the left pons. Clinical correlation is advised.": "acute_infarct",
    "Old infarct of the left pons.": "",
    "Normal brain.\nAdvice: CSF analysis, MRI brain with contrast.": "follow_up=yes",
    "Normal brain.\nAdvice: no need for MRI.": "",
    "The right subdural hematoma has increased from 5 mm to 11 mm.": (
        "subdural acute_hemorrhage hemorrhage_side=right hemorrhage_change=larger subdural_mm=11.0"
    ),
    "Stable left thalamic hemorrhage.": (
        "parenchymal acute_hemorrhage hemorrhage_side=left hemorrhage_change=stable"
    ),
    "Metastasis in the left frontal lobe. It shows internal hemorrhage.": (
        "parenchymal acute_hemorrhage hemorrhage_side=left"
    ),
    "New intraventricular hemorrhage.": "intraventricular acute_hemorrhage hemorrhage_change=new",
    "The left subdural hematoma has resolved.": "hemorrhage_change=resolved",
    "Acute left subdural hematoma, 8 mm.\nADDENDUM: No hemorrhage.": "",
}


@pytest.mark.parametrize("text", CASES)
def test_details(text):
    [labels] = LABELER.label(text)
    assert list(labels.details) == list(DETAILS)
    written = {
        {"present": key, "uncertain": f"?{key}"}.get(value, f"{key}={value}")
        for key, value in labels.details.items()
        if value not in (None, "absent", "no")
    }
    assert written == set(CASES[text].split())


@pytest.mark.parametrize(
    ("text", "priority"),
    [
        ("Occlusion of the left middle cerebral artery.", "critical"),
        ("Chronic occlusion of the left internal carotid artery.", "urgent"),
        ("Diffuse cerebral edema.", "critical"),
        ("The subdural hematoma has grown.", "critical"),
        ("The subdural hematoma is unchanged.", "urgent"),
        ("Unchanged small acute left subdural hematoma.", "urgent"),
        ("Unchanged subdural hematoma. Acute right frontal contusion.", "critical"),
        ("Stable subdural hematoma and acute subarachnoid hemorrhage.", "critical"),
        ("The septum is deviated 8 mm to the left.", "critical"),
        ("Study not valid for diagnosis.", "routine"),
        ("Small osteoma of the frontal bone.", "routine"),
        ("Calcified meningioma with surrounding edema.", "urgent"),
        ("Possible old lacunar infarct.", "routine"),
        ("Possible infarct.", "urgent"),
        ("Possible old fracture of the nasal bone.", "routine"),
        ("Possible skull fracture.", "urgent"),
    ],
)
def test_priorities(text, priority):
    assert LABELER.label(text)[0].priority == priority


@pytest.mark.parametrize(
    ("sentence", "shift", "subdural"),
    [
        ("Subdural hematoma of 14 mm causing a shift of 0,5 cm.", 5, 14),
        ("7-mm midline shift (previously 9 mm) from a 60 x 45 x 10 mm subdural.", 7, 10),
        ("Subdural hematoma and shift beside a contusion of 20 mm.", None, None),
        ("The subdural is 8 cm in length and 6 mm thick, with shift.", None, 6),
        ("Subdural of twelve millimeters, with half a centimetre of shift.", 5, 12),
        ("Subdural of two point five centimeters, and twenty-one mm of shift.", None, None),
        ("A subdural remnant of 4 mm (before, 21 mm).", None, 4),
        ("As before, 8 mm subdural hematoma.", None, 8),
        ("The subdural is 3 mm wide, last time 5 mm.", None, 3),
        ("The subdural was measured at 8 mm (previous 14 mm).", None, 8),
        ("A subdural of 3 mm (eight weeks ago 9 mm).", None, 3),
        ("Midline shift (mm): 6.", 6, None),
        ("Subdural hematoma of 9 mm (preoperatively 22 mm).", None, 9),
        ("The subdural has grown by 5 mm, and the shift is 3 mm.", 3, None),
        ("A hematoma and a 4 mm subdural together cause 6 mm of leftward shift.", 6, 4),
        ("Smaller subdural hematoma (9 mm -> 5 mm).", None, 5),
    ],
)
def test_each_size_goes_to_what_it_measures(sentence, shift, subdural):
    assert (size_of("midline_shift", sentence), size_of("subdural", sentence)) == (shift, subdural)


@given(st.integers(1, 30), st.integers(1, 30), st.sampled_from([".", ","]))
def test_an_earlier_size_is_never_todays(now, earlier, point):
    today = f"{now / 10:.1f} cm".replace(".", point)
    for sentence in (f"Shift of {today}, previously {earlier} mm", f"from {earlier} mm to {today}"):
        assert size_of("midline_shift", sentence) == now


def test_a_missing_text_is_empty():
    statuses = [each.status for each in LABELER.label([None, float("nan"), "Normal brain."])]
    assert statuses == ["empty", "empty", "ok"]


def test_the_table_has_the_details_unless_you_keep_a_column_of_that_name(tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("text,follow_up\nLeft subdural hematoma of 9 mm.,mine\nClear lungs.,too\n")
    wetread.label(source, output, keep=["follow_up"])
    head, other = csv.DictReader(output.read_text("utf-8-sig").splitlines())
    assert (head["subdural"], float(head["subdural_mm"]), head["follow_up"]) == (
        "present",
        9,
        "mine",
    )
    assert (other["status"], other["subdural"]) == ("not of the head", "")
