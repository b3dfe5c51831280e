import json
import math
import pickle
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetread import Features, assess, compare, differential, load_table
from wetread.core.differential import ImageDetail
from wetread.core.lesions import Depth, Enhancement, Lesion, Lesions, Side, Site, Territory
from wetread.core.signal import Signal

TABLE = load_table()
LESIONS = [name for name, each in TABLE.declared.items() if each.is_lesion]
CLEAR = {"t1": "normal", "flair": "normal", "enhancement": "no", "restricted_diffusion": "no"}
CLEAR |= dict.fromkeys(["caudate", "putamen", "pallidum", "thalamus", "bilateral"], "no")
FLAIR, ENHANCES, RESTRICTS = Signal.FLAIR_INCREASED, Signal.ENHANCEMENT, Signal.RESTRICTED_DIFFUSION


def chance(assessment, key):
    return next(each.probability for each in assessment.ranking if each.covers(key))


def lesion(ml, mm, signals, site=Site.FRONTAL, side=Side.LEFT, depths=(Depth.DEEP,), **more):
    return Lesion(
        ml, mm, (mm,) * 3, (0, 0, ml), (0, 0, ml), side, {site: ml}, signals, depths=depths, **more
    )


def from_images(*each, searched=(FLAIR, ENHANCES, RESTRICTS), overrides=None, table=None, **nuclei):
    detail = ImageDetail(lesions=Lesions(each, searched))
    return assess(Features(CLEAR | nuclei), overrides, detail=detail, table=table)


TUMOR = lesion(60, 60, {FLAIR: 55, ENHANCES: 20}, enhancement=Enhancement.RING)
SPOTS = [
    lesion(0.5 - at / 100, 9, {FLAIR: 0.4}, side=side, depths=(Depth.PERIVENTRICULAR,))
    for at, side in enumerate([Side.LEFT, Side.RIGHT] * 4)
]


def test_stages_share_one_entry_under_the_likeliest():
    assessment = differential(text="Old encephalomalacia in the left MCA territory.")
    first = assessment.ranking[0]
    assert first.diagnosis == "infarct_chronic"
    assert sum(each.diagnosis.startswith("infarct") for each in assessment.ranking) == 1
    assert first.probability == pytest.approx(sum(first.stages.values()))
    assert assessment.place_of("infarct_acute") == 1


def test_a_plain_lacune_is_an_infarct_with_few_warnings():
    case = CLEAR | {"age": 70, "flair": "increased", "restricted_diffusion": "yes"}
    assessment = differential(case | {"thalamus": "yes"})
    assert assessment.ranking[0].diagnosis == "infarct_acute"
    assert assessment.ranking[0] in assessment.time_critical and len(assessment.time_critical) <= 2


def test_a_part_does_not_count_its_whole_twice():
    ring = {"ring_enhancement": "yes"}
    assert differential(ring).ranking == differential(ring | {"enhances": "yes"}).ranking


def test_the_weights_multiply_to_the_change_in_odds_with_silence_among_them():
    case = differential(text="A man with fever. " + "A ring-enhancing lesion with edema. " * 9)
    weights = compare(case.features, "abscess", "metastasis")
    before = TABLE.priors("prevalence")[[TABLE.position(k) for k in ("abscess", "metastasis")]]
    odds = chance(case, "abscess") / chance(case, "metastasis") * before[1] / before[0]
    assert math.prod(each.likelihood_ratio for each in weights) == pytest.approx(odds)
    assert any(each.finding.startswith("no mention of") for each in weights)


def test_an_answer_shows_what_giving_it_would_show():
    case = differential(text="A ring-enhancing lesion with edema.")
    question = next(each for each in case.questions if each.feature != "age")
    for answer in question.answers:
        first = assess(case.features, {question.feature: answer.state}).ranking[0]
        assert (first.diagnosis, first.probability) == (
            answer.diagnosis,
            pytest.approx(answer.probability),
        )


@pytest.mark.parametrize("table", [None, "deep_gray"])
def test_normal_leads_a_clear_study_and_never_one_with_a_lesion(table):
    assert differential(CLEAR, table=table).ranking[0].diagnosis == "normal"
    cases = [
        CLEAR | {name: next(s for s in TABLE.states[name] if s != TABLE.declared[name].clear)}
        for name in LESIONS
    ]
    assert "normal" not in [row[1] for row in differential(cases, table=table).rows()]
    assert from_images(TUMOR, table=table).ranking[0].diagnosis != "normal"


def test_it_says_when_nothing_fits():
    odd = differential(text="A subdural collection. An aneurysm of the cerebellopontine angle.")
    assert odd.fit == "poor" and "Nothing in the table fits" in odd.cautions[0]


@given(
    st.dictionaries(st.sampled_from(LESIONS[20:]), st.sampled_from(["yes", "no", None])),
    st.sampled_from(["patterns", "naive"]),
)
def test_any_case_is_ranked_alike_alone_and_among_many(values, method):
    one = differential(values | {"age": 40}, method=method)
    [row] = differential([values | {"age": 40}], method=method).rows()
    assert row[6] == pytest.approx(one.ranking[0].probability, abs=1e-5)
    stored = json.loads(json.dumps(one.to_json(), allow_nan=False))["differential"]
    assert sum(each["probability"] for each in stored) == pytest.approx(1)
    assert len(one.time_critical) <= 3 and pickle.loads(pickle.dumps(one)) == one


def test_a_tumor_leads_with_small_vessel_disease_beside_it():
    assessment = from_images(TUMOR, *SPOTS)
    assert assessment.ranking[0].diagnosis == "high_grade_glioma"
    assert [each.diagnosis for each in assessment.also] == ["small_vessel_disease"]
    assert "a second disease: Small vessel disease." in assessment.findings
    assert from_images(*SPOTS).ranking[0].diagnosis in (
        "multiple_sclerosis",
        "small_vessel_disease",
    )


@pytest.mark.parametrize("signal", [RESTRICTS, Signal.BRIGHT_DWI])
def test_a_territory_that_is_bright_on_dwi_is_an_infarct_with_or_without_adc(signal):
    wedge = lesion(40, 70, {signal: 40}, depths=(Depth.CORTEX,), territory=Territory.MIDDLE)
    assessment = from_images(wedge, searched=(signal,), putamen="yes")
    assert assessment.ranking[0].diagnosis == "infarct_acute"
    assert assessment.features.values.get("enhances") is None


def test_dark_pallida_raise_iron_but_are_no_lesion():
    plain, dark = (
        assess(
            Features(CLEAR), detail=ImageDetail(lesions=Lesions((), (FLAIR,)), dark_pallida=dark)
        )
        for dark in (False, True)
    )
    assert dark.ranking[0].diagnosis == "normal"
    assert chance(dark, "iron_deposition") > 5 * chance(plain, "iron_deposition")


def test_corrections_carry_over_to_parts_and_to_the_whole():
    plain = from_images(TUMOR, overrides={"enhances": "no"})
    assert plain.features.values["ring_enhancement"] is None
    assert from_images(TUMOR, overrides={"lesion": "no"}).ranking[0].diagnosis == "normal"
    assert from_images(overrides={"pons": "yes"}).features.values["lesion"] == "yes"
    lacune = lesion(0.5, 9, {RESTRICTS: 0.5}, Site.THALAMUS, depths=())
    found = {"thalamus": "yes", "restricted_diffusion": "yes"}
    assert from_images(lacune, **found).ranking[0].diagnosis == "infarct_acute"
    dismissed = from_images(lacune, **found, overrides={"thalamus": "no"})
    assert dismissed.ranking[0].diagnosis == "normal"


@pytest.mark.parametrize("table", [None, "deep_gray"])
def test_abbreviations_name_their_diagnoses(table):
    loaded = load_table(table)
    keys = [loaded.keys[loaded.position(name)] for name in ("CJD", "gbm", "NF1", "Stroke")]
    assert keys == [
        "creutzfeldt_jakob",
        "high_grade_glioma",
        "neurofibromatosis_1",
        "infarct_acute",
    ]


@pytest.mark.parametrize("table", [None, "deep_gray"])
@pytest.mark.parametrize("signal", Signal)
def test_normal_never_leads_beside_a_speck_though_it_raises_no_alert(signal, table):
    speck = lesion(0.02, 4, {signal: 0.02})
    assert not Lesions((speck,), (signal,)).notable
    assessment = from_images(speck, searched=(FLAIR, signal), table=table)
    assert assessment.ranking[0].diagnosis != "normal"
    assert "Favored" not in assessment.findings


def test_a_little_bright_t1_counts_beside_other_lesions_since_it_may_be_blood():
    blood, spot = lesion(1.5, 15, {Signal.T1_INCREASED: 1.5}), lesion(0.05, 5, {FLAIR: 0.05})
    assessment = from_images(blood, spot, searched=(FLAIR, Signal.T1_INCREASED))
    assert assessment.features.values["t1_bright"] == "yes"


def white_matter_spots(ml, mm, count, **more):
    sides = [Side.LEFT, Side.RIGHT] * count
    return [lesion(ml, mm, {FLAIR: ml}, side=side, **more) for side in sides[:count]]


def test_plaques_are_told_from_small_vessel_disease_by_shape_and_site_with_no_age():
    beside = {"depths": (Depth.PERIVENTRICULAR,)}
    specks = white_matter_spots(0.04, 6, 8)
    fingers = white_matter_spots(0.3, 12, 4, perpendicular=True, **beside)
    callosal = lesion(0.1, 8, {FLAIR: 0.1}, Site.CORPUS_CALLOSUM, depths=())
    plaques = from_images(*fingers, callosal, *specks, searched=(FLAIR,))
    assert chance(plaques, "multiple_sclerosis") > 0.9
    assert "Four are ovoid and perpendicular to a ventricle." in plaques.findings
    pontine_speck = lesion(0.02, 4, {FLAIR: 0.02}, Site.PONS, depths=())
    for bands in (white_matter_spots(3, 50, 2, **beside), white_matter_spots(15, 95, 2, **beside)):
        vessels = from_images(*bands, *specks, pontine_speck, searched=(FLAIR,))
        assert vessels.ranking[0].diagnosis == "small_vessel_disease"


def test_infarcts_in_both_cerebellar_hemispheres_share_one_territory():
    where = {"site": Site.CEREBELLUM, "depths": (), "territory": Territory.VERTEBROBASILAR}
    each = [lesion(0.2, 9, {RESTRICTS: 0.2}, side=s, **where) for s in [Side.LEFT, Side.RIGHT] * 2]
    assert from_images(*each).features.values["arterial_territory"] == "yes"


def test_on_a_lone_t2_pieces_in_one_territory_are_an_old_infarct_and_one_mass_is_not():
    t2, cortex = Signal.T2_INCREASED, {"depths": (Depth.CORTEX,), "territory": Territory.MIDDLE}

    def first(*each):
        return assess(Features({}), detail=ImageDetail(lesions=Lesions(each, (t2,)))).ranking[0]

    scars = lesion(12, 50, {t2: 12}, fluid_ml=2, **cortex), lesion(7, 35, {t2: 7}, **cortex)
    assert first(*scars).diagnosis == "infarct_chronic"
    assert "glioma" in first(lesion(50, 60, {t2: 50}, **cortex)).diagnosis


def test_the_impression_says_where_a_tumor_has_spread_and_where_its_satellite_lies():
    spread = replace(TUMOR, sites={Site.FRONTAL: 50, Site.THALAMUS: 10})
    satellite = lesion(1, 12, {ENHANCES: 1, FLAIR: 1}, Site.CEREBELLUM, Side.RIGHT, ())
    impression = from_images(spread, satellite).findings.partition("Impression")[2]
    assert "left frontal lobe, reaching the deep gray nuclei" in impression
    assert "also shows enhancement, in the right cerebellum" in impression


def test_t2_alone_does_not_tell_a_mass_from_a_cavity():
    t2 = Signal.T2_INCREASED
    assert from_images(lesion(30, 45, {t2: 30}), searched=(t2,)).features.values.get("mass") is None
    assert from_images(lesion(30, 45, {FLAIR: 30})).features.values["mass"] == "yes"


def test_one_large_plaque_does_not_hide_the_small_ones():
    small = [lesion(0.1, 8, {FLAIR: 0.1}, side=Side.RIGHT)] * 3
    values = from_images(lesion(3, 25, {FLAIR: 3}), *small).features.values
    assert (values["multiple_lesions"], values["both_sides"]) == ("yes", "yes")


def test_the_largest_of_many_plaques_is_no_mass_unless_it_reaches_the_cortex():
    plaque = lesion(8, 40, {FLAIR: 8}, depths=(Depth.PERIVENTRICULAR,))
    assert from_images(plaque, *SPOTS).ranking[0].diagnosis == "multiple_sclerosis"
    in_cortex = replace(plaque, depths=(Depth.JUXTACORTICAL, Depth.CORTEX))
    assert from_images(in_cortex, *SPOTS).features.values["mass"] == "yes"
    assert from_images(plaque).features.values["mass"] == "yes"


@pytest.mark.parametrize(("left_ml", "first"), [(30, "infarct_chronic"), (8, "glioma")])
def test_the_ventricle_beside_it_tells_a_scar_from_a_tumor_on_a_lone_t2(left_ml, first):
    t2 = Signal.T2_INCREASED
    one = lesion(80, 80, {t2: 80}, depths=(Depth.CORTEX,), territory=Territory.MIDDLE)
    ventricles = {Side.LEFT: left_ml, Side.RIGHT: 16}
    lesions = Lesions((one,), (t2,), midline_shift_mm=0.0, ventricles_by_side=ventricles)
    found = assess(Features({}), detail=ImageDetail(lesions=lesions))
    assert first in found.ranking[0].diagnosis
    assert f"left lateral ventricle is {'wider' if left_ml > 16 else 'narrower'}" in found.findings
