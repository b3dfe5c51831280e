from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetread.core.anatomy import NUCLEI, Region
from wetread.core.differential import ImageDetail, Sighting
from wetread.core.features import Features
from wetread.core.lesions import Depth, Enhancement, Lesion, Lesions, Side, Site, Territory
from wetread.core.signal import Signal
from wetread.diagnoses.draft.impression import differential, lesion_alerts
from wetread.workflows.differential.rank import assess

FLAIR, T1, DWI = Signal.FLAIR_INCREASED, Signal.T1_DECREASED, Signal.BRIGHT_DWI
CLEAR = {**dict.fromkeys(NUCLEI, "no"), "flair": "normal"}
THALAMIC = {**CLEAR, "thalamus": "yes", "flair": "increased"}
RIGHT_THALAMUS = (Sighting("flair", "increased", (Region.RIGHT_THALAMUS,)),)


def lesion(signals, side=Side.LEFT, site=Site.FRONTAL, **others):
    volume = max(signals.values())
    size = round(12.4 * volume ** (1 / 3))
    place = (0.0, 0.0, 0.0)
    others.setdefault("depths", (Depth.DEEP,))
    return Lesion(volume, size, (size,) * 3, place, place, side, {site: volume}, signals, **others)


def draft(each, searched, features=CLEAR, soft=None, sightings=(), overrides=None, **brain):
    """The Findings and the Impression."""
    lesions = Lesions(tuple(each), searched, **brain)
    usable = tuple({signal.sequence: None for signal in searched})
    detail = ImageDetail(usable, sightings, lesions=lesions)
    text = assess(Features(features, soft or {}), overrides, detail=detail).findings
    findings, _, impression = text.partition("\nFindings\n")[2].partition("\nImpression\n")
    return findings, impression


def test_a_mass_is_described_by_all_its_signals_and_is_not_symmetric():
    mass = lesion({T1: 41, FLAIR: 40, Signal.ENHANCEMENT: 18}, enhancement=Enhancement.RING)
    findings, impression = draft([mass], tuple(mass.signals), symmetry=0.8, midline_shift_mm=6.2)
    assert "decreased T1 signal (41 mL)" in findings and "ring enhancement (18 mL)" in findings
    assert "left frontal lobe, with ring enhancement" in impression
    assert "6 mm of midline shift to the right" in impression
    assert "symmetric" not in findings + impression


def test_one_thalamus_is_never_bilateral():
    features = {**THALAMIC, "bilateral": "yes", "symmetric": "yes"}
    one = lesion({FLAIR: 2}, Side.RIGHT, Site.THALAMUS)
    findings, _ = draft([one], (FLAIR,), features, sightings=RIGHT_THALAMUS, symmetry=0.1)
    assert "right thalamus" in findings
    assert "bilateral" not in findings and "left" not in findings


def test_a_central_lesion_and_a_speck_on_the_other_side_are_not_symmetric():
    each = [lesion({DWI: 0.8}, site=Site.PONS), lesion({DWI: 0.03}, Side.RIGHT, Site.CEREBELLUM)]
    assert "symmetric" not in "".join(draft(each, (DWI,), symmetry=0.9))


def test_an_enhancing_speck_beside_a_mass_is_doubted_only_at_the_surface():
    mass, speck = lesion({FLAIR: 40, Signal.ENHANCEMENT: 18}), lesion({Signal.ENHANCEMENT: 0.05})
    at_surface = replace(speck, depths=(Depth.CORTEX,))
    assert "possibly vascular" in draft([mass, at_surface], tuple(mass.signals))[1]
    assert "possibly vascular" not in draft([mass, speck], tuple(mass.signals))[1]


def test_t1_is_not_called_normal_beside_plaques():
    findings, _ = draft([lesion({FLAIR: 0.6})], (Signal.T1_INCREASED, T1, FLAIR))
    assert "No increased T1 signal is detected" in findings


def test_a_signal_at_its_threshold_is_equivocal():
    soft = {"flair": {"increased": 0.51, "normal": 0.49}}
    _, impression = draft([], (FLAIR,), THALAMIC, soft, RIGHT_THALAMUS)
    assert impression.startswith("1. Equivocal increased FLAIR signal in the right thalamus.")


@pytest.mark.parametrize(("chance", "lead"), [(0.51, "The findings are not"), (0.9, "Favored")])
def test_a_diagnosis_comes_with_its_doubt(chance, lead):
    case = assess(Features(THALAMIC))
    first, second = (replace(case.ranking[n], probability=p) for n, p in enumerate([chance, 0.08]))
    text = differential(
        replace(case, ranking=(first, second), fit="good"), abnormal=True, slight=False
    )[0]
    assert text.startswith(lead)
    assert f"{first.name} ({chance:.0%})" in text and second.name in text


def test_dwi_alone_is_assessed_but_cannot_show_restriction():
    stroke = lesion({DWI: 12}, territory=Territory.MIDDLE)
    findings, impression = draft([stroke], (DWI,), dict.fromkeys(NUCLEI, "no"))
    assert "diffusion" not in findings.partition("Not assessed")[2]
    assert "middle cerebral artery territory (no ADC to confirm restriction)" in impression


def test_an_infarct_leads_far_larger_white_matter_change():
    each = [lesion({FLAIR: 3})] * 4 + [lesion({Signal.RESTRICTED_DIFFUSION: 0.6}, site=Site.PONS)]
    _, impression = draft(each, (FLAIR, Signal.RESTRICTED_DIFFUSION))
    assert "left pons, with restricted diffusion" in impression.splitlines()[0]


def test_normal_rests_on_its_sequences_and_nothing_searched_is_not_normal():
    findings, impression = draft([], (FLAIR,))
    assert impression.startswith("1. No lesion is detected on FLAIR.")
    assert "enhancement" in findings.partition("Not assessed")[2]
    assert "No lesion" not in draft([], (), {})[1]


def test_a_lone_t2_is_searched_and_a_4_mm_enhancing_lesion_raises_an_alert():
    assert "No abnormal T2 signal" in draft([], (Signal.T2_INCREASED,), {})[0]
    small = lesion({Signal.ENHANCEMENT: 0.034}, enhancement=Enhancement.SOLID)
    assert "solid enhancement" in lesion_alerts(Lesions((small,), (Signal.ENHANCEMENT,)))[0]


def test_small_dark_t1_that_flair_does_not_confirm_raises_no_alert_unless_it_is_a_cavity():
    patch = lesion({T1: 2})
    assert not Lesions((patch,), (T1, FLAIR)).notable
    assert Lesions((patch,), (T1,)).notable
    assert Lesions((replace(patch, fluid_ml=1.5),), (T1, FLAIR)).notable


def test_a_lesion_that_the_reader_denies_is_withdrawn():
    one = lesion({FLAIR: 2}, Side.RIGHT, Site.THALAMUS)
    denied = {"thalamus": "no", "flair": "normal"}
    findings, impression = draft([one], (FLAIR,), THALAMIC, None, RIGHT_THALAMUS, denied)
    assert "right thalamus" not in findings + impression
    assert "Corrected by the reader" in findings


@pytest.mark.parametrize(
    ("feature", "gone", "kept"),
    [
        ("enhances", "ring enhancement", "left frontal lobe"),
        ("ring_enhancement", "ring enhancement", "with enhancement"),
        ("frontal_lobe", "left frontal lobe", "No lesion"),
        ("lesion", "left frontal lobe", "No lesion"),
    ],
)
def test_the_draft_follows_a_correction_outside_the_nuclei(feature, gone, kept):
    mass = lesion({FLAIR: 40, Signal.ENHANCEMENT: 18}, enhancement=Enhancement.RING)
    assert gone in draft([mass], tuple(mass.signals))[1]
    _, impression = draft([mass], tuple(mass.signals), overrides={feature: "no"})
    assert gone not in impression and kept in impression


any_lesion = st.builds(
    lesion,
    st.dictionaries(st.sampled_from(Signal), st.floats(0.01, 90), min_size=1, max_size=3),
    st.sampled_from([Side.LEFT, Side.MIDLINE]),
    st.sampled_from(Site),
    depths=st.lists(st.sampled_from(Depth), min_size=1, unique=True).map(tuple),
)


@given(st.lists(any_lesion, min_size=1, max_size=6))
def test_no_side_is_invented_and_no_enhancement_or_diffusion_goes_unsaid(each):
    each.sort(key=lambda one: -one.volume_ml)
    lesions = Lesions(tuple(each), tuple(Signal))
    findings, impression = draft(each, tuple(Signal))
    assert not {"right", "both", "None"} & set((findings + impression).split())
    for signal in {Signal.ENHANCEMENT, Signal.RESTRICTED_DIFFUSION} & set(lesions.alerting):
        assert signal.label in impression and signal.label in lesion_alerts(lesions)[0]


def test_the_impression_names_no_site_that_the_findings_leave_out():
    sites = (Site.FRONTAL, Site.PARIETAL, Site.TEMPORAL, Site.PONS)
    each = [lesion({FLAIR: 0.5}, site=site) for site in sites]
    each[1] = replace(each[1], sites={Site.PARIETAL: 0.4, Site.INTERNAL_CAPSULE: 0.1})
    _, impression = draft(each, (FLAIR,))
    assert "pons" in impression and "capsule" not in impression


def test_a_thin_bright_sheet_on_t1_may_be_marrow_and_a_round_one_is_not():
    bright = Signal.T1_INCREASED
    ball = lesion({bright: 12}, depths=(Depth.CORTEX,))
    assert "marrow" not in draft([ball], (bright,))[1]
    assert "marrow, blood" in draft([replace(ball, diameter_mm=80)], (bright,))[1]
