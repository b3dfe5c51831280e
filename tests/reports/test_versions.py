import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetread.core.reports import Report
from wetread.reports.versions.settling import current as current_report
from wetread.reports.versions.settling import resolve
from wetread.workflows.reports.labeler import load_labeler

BLEED = "FINDINGS: Acute left subdural hematoma. Skull fracture.\nIMPRESSION: Acute bleed."
NORMAL = "FINDINGS: The brain is normal.\nIMPRESSION: Normal head CT."
SPINE = "FINDINGS: The cervical spine is aligned. No hematoma.\nIMPRESSION: No fracture."


def version(text, stage="", issued="", accession="A1", **others):
    return Report("1", text, accession=accession, stage=stage, issued=issued, **others)


def current(*reports):
    resolved = list(resolve(lambda: reports))
    assert len(resolved) == len(reports)
    return [report.text for report in resolved if report.status == "ok"]


def test_the_last_counts_unless_stage_or_time_says_otherwise():
    assert current(version(BLEED), version(NORMAL)) == [NORMAL]
    assert current(version("final", "final"), version("late", "preliminary")) == ["final"]
    assert current(version("fixed", "corrected"), version("resent", "final")) == ["fixed"]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("20240201", "20240131235900"),
        ("2024-02-01T09:00:00Z", "2024-02-01T10:00:00+02:00"),
        ("202402010900-0500", "202402011200+0000"),
        ("01/02/2024", "31/01/2024"),
        ("02/01/2024 1:05 PM", "02/01/2024 11:00 AM"),
    ],
)
def test_times_as_exports_write_them(later, earlier):
    assert current(version(NORMAL, issued=later), version(BLEED, issued=earlier)) == [NORMAL]


def test_an_addendum_sent_alone_is_added():
    versions = (
        version("Draft.", "preliminary"),
        version("Atrophy.", "final"),
        version("ADDENDUM: SDH.", "corrected"),
    )
    assert current(*versions) == [current_report(versions).text] == ["Atrophy.\n\nADDENDUM: SDH."]
    whole = version("Atrophy. ADDENDUM: SDH.", "addendum")
    assert current(version("Atrophy.", "final"), whole) == [whole.text]


def test_what_is_no_version_supersedes_nothing():
    assert "kept" in current(version("kept"), version(" "))
    assert current(version(""), version(" ")) == ["", " "]
    assert len(current(version("a", patient="1"), version("b", patient="2"))) == 2
    assert len(current(version("a", accession="N/A"), version("b", accession="N/A"))) == 2
    assert len(current(*(version(text, accession="1.23457E+11") for text in "ab"))) == 2


@pytest.mark.parametrize(
    ("early", "final"),
    [
        ("No hemorrhage.", "Acute SDH."),
        ("FINDINGS: No hemorrhage.", "Acute SDH."),
        ("Acute SDH.", "IMPRESSION: No hemorrhage."),
    ],
)
def test_status_a_before_the_final_report_loses_no_finding(early, final):
    texts = current(version(early, "addendum"), version(final, "final"))
    assert [each.priority for each in load_labeler().label(texts)] == ["critical"]


def found(*reports):
    """The priority, and whether the fracture is still there."""
    (labels,) = load_labeler().label(current(*reports))
    return labels.priority, labels.findings["fracture"].state == "present"


HARMLESS = [
    "ADDENDUM:\nFindings: The mastoids are clear.\nImpression: The brain is as described.",
    "*** Addendum #2 ***\nTECHNIQUE: Reformats were made.",
    "On 4 May 2024 at 09:10 Dr. A. Example wrote this addendum. The orbits are normal.",
    "CORRECTION: The comparison is from May.",
    "Attestation: I have reviewed the brain images and agree with the resident.",
    "Critical result called to the ward at 09:10.",
    "The globes are intact.",
    "IMPRESSION: As above.",
    "The intracranial arteries are calcified.",
    SPINE,
    "CT ORBITS\nFINDINGS: No hematoma behind the globes.\nIMPRESSION: No fracture.",
    "FINDINGS: The brain windows were seen again.\nIMPRESSION: Nothing to add.",
    "CTA HEAD\nFINDINGS: The intracranial arteries are patent.\nIMPRESSION: No aneurysm.",
]


@pytest.mark.parametrize("later", HARMLESS)
@pytest.mark.parametrize("stages", [("", ""), ("preliminary", "final"), ("final", "corrected")])
def test_what_may_be_a_part_displaces_nothing(later, stages):
    for times in (("", ""), ("20240501", "20240502")):
        rows = [*map(version, (BLEED, later), stages, times)]
        assert found(*rows) == found(*reversed(rows)) == ("critical", True)


@pytest.mark.parametrize(
    "later",
    [NORMAL, f"CORRECTED REPORT\n{NORMAL}", f"{NORMAL}\nADDENDUM: Called.", "Normal head CT."],
)
def test_a_whole_later_version_does(later):
    for stages in (("preliminary", "final"), ("final", "corrected")):
        assert current(*map(version, (BLEED, later), stages)) == [later]


def test_the_neck_alone_does_not_displace_a_report_of_both():
    both = "CT head and cervical spine. Hydrocephalus."
    assert current(version(both), version(SPINE.replace(" No hematoma.", "")))[0].startswith(both)


def test_a_part_does_not_turn_the_findings_before_it_into_history():
    head = version("Clinical data: fall. Acute subdural hematoma. Skull fracture.")
    assert found(head, version(SPINE)) == ("critical", True)


def test_a_short_report_is_not_displaced_by_a_remark_as_long():
    rows = version("Acute subdural hematoma.", "final"), version("Normal ventricles.", "corrected")
    assert found(*rows)[0] == "critical"


def test_an_addendum_that_repeats_the_report_replaces_it():
    whole = f"ADDENDUM: Called.\nORIGINAL REPORT:\n{BLEED}"
    assert current(version(BLEED, "final"), version(whole, "addendum")) == [whole]
    assert current(version(BLEED), version(BLEED)) == [BLEED]


def test_an_addendum_may_deny_only_its_own_report():
    denial = "ADDENDUM: There is no fracture."
    head, neck = version(BLEED, exam="CT HEAD"), version(SPINE, exam="CT NECK")
    assert found(head, version(denial, exam="CT HEAD")) == ("critical", False)
    assert found(head, neck, version(denial, exam="CT NECK")) == ("critical", True)
    assert found(version(f"{BLEED}\nADDENDUM: Called."), version(SPINE)) == ("critical", True)
    assert found(version(denial, "addendum"), version(BLEED, "corrected")) == ("critical", True)


def test_a_correction_that_omits_an_addendum_does_not_lose_it():
    addendum = version("ADDENDUM: Thin acute subdural hematoma.", "addendum")
    assert found(version(NORMAL, "final"), addendum, version(NORMAL, "corrected"))[0] == "critical"


@pytest.mark.parametrize("stages", [("corrected", "final"), ("final", "modified")])
def test_a_later_text_of_no_higher_stage_is_not_hidden(stages):
    assert found(*map(version, (NORMAL, BLEED), stages, ("20240501", "20240502")))[0] == "critical"


def test_two_orders_with_one_number_are_two_reports():
    assert current(version(BLEED, order="F1"), version(NORMAL, order="F2")) == [BLEED, NORMAL]


LINES = [*BLEED.replace(". ", ".\n").splitlines(), "The orbits are normal.", "No mass."]


@given(st.permutations(LINES), st.sampled_from(["", "final", "corrected"]), st.booleans())
def test_no_line_of_a_report_is_lost(lines, stage, stamped):
    rows = [version(line, stage, "20240501" if stamped else "") for line in lines]
    assert current(*rows) == [current_report(rows).text] == ["\n".join(lines)]


@pytest.mark.parametrize(
    ("memory", "held_back", "readings"), [(10_000, 2, 1), (1000, 10, 2), (1000, 2, 3)]
)
def test_only_what_does_not_fit_in_memory_is_read_again(monkeypatch, memory, held_back, readings):
    monkeypatch.setattr("wetread.reports.versions.settling._MOST_HELD_BYTES", memory)
    monkeypatch.setattr("wetread.reports.versions.settling._ROWS_HELD_BACK", held_back)
    rows = [version(text, accession=f"A{n}") for text, n in [(BLEED, 1), (BLEED, 2), (NORMAL, 2)]]
    rows += [version(BLEED, accession="A3"), version(NORMAL, accession="A1")]
    begun = []

    def read():
        begun.append(True)
        yield from rows

    assert [row.status for row in resolve(read)] == ["superseded"] * 2 + ["ok"] * 3
    assert len(begun) == readings
