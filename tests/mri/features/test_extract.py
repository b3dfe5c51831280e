import pytest

from wetread.core.anatomy import NUCLEI, Region
from wetread.core.errors import InputError
from wetread.core.signal import Measurements, Signal
from wetread.mri.features.extract import STATE_OF, ThresholdedSignal
from wetread.mri.features.fitting import agreements, fit_thresholds
from wetread.mri.features.remarks import remarks, sightings
from wetread.mri.features.thresholds import parse_thresholds

SHIPPED = parse_thresholds()


def measured(signals=tuple(STATE_OF), **percent):
    return Measurements(
        dict.fromkeys(Region, 5.0),
        {s: {r: percent.get(s, {}).get(r.key, 0.0) for r in Region} for s in signals},
    )


def features(*signals, **percent):
    return ThresholdedSignal(measured(*signals, **percent), SHIPPED).features()


def test_a_clear_study():
    values = features().values
    assert (values["t1"], values["susceptibility"], values["enhancement"]) == (
        "normal",
        "none",
        "no",
    )
    assert {values[name] for name in (*NUCLEI, "bilateral", "symmetric")} == {"no"}
    assert not features().soft


def test_what_was_not_looked_for_is_unknown():
    values = features([Signal.T1_INCREASED, Signal.T1_DECREASED]).values
    assert values["t1"] == "normal"
    assert values["flair"] is values["enhancement"] is values["restricted_diffusion"] is None
    assert set(features([]).values.values()) == {None}
    assert features([Signal.SUSCEPTIBILITY]).values["pallidum"] is None


@pytest.mark.parametrize(
    ("right", "bilateral", "symmetric"),
    [
        (0, "no", "no"),
        (3.9, "no", "no"),
        (4.1, "yes", "no"),
        (15.9, "yes", "no"),
        (16.1, "yes", "yes"),
    ],
)
def test_sides_follow_the_papers_ratios(right, bilateral, symmetric):
    values = features(flair_increased={"left_putamen": 80, "right_putamen": right}).values
    assert (values["putamen"], values["bilateral"], values["symmetric"]) == (
        "yes",
        bilateral,
        symmetric,
    )


@pytest.mark.parametrize(("percent", "state"), [(9, "no"), (11, "yes")])
def test_a_bright_putamen_may_spill_a_little_into_the_pallidum(percent, state):
    bright = {"left_putamen": 100, "left_pallidum": percent}
    assert features(flair_increased=bright).values["pallidum"] == state


def test_noise_in_another_nucleus_makes_nothing_bilateral():
    percent = {"left_putamen": 6, "left_caudate": 1, "right_caudate": 1}
    assert features(flair_increased=percent).values["bilateral"] == "no"


def test_the_larger_volume_sets_the_feature_and_both_are_reported():
    both = measured(t1_increased={"left_putamen": 10}, t1_decreased={"left_thalamus": 30})
    reading = ThresholdedSignal(both, SHIPPED)
    assert reading.features().values["t1"] == "decreased"
    assert [sighting.state for sighting in sightings(reading)] == ["increased", "decreased"]


def test_a_dark_pallidum_is_pointed_out_but_sets_no_feature():
    reading = ThresholdedSignal(measured(susceptibility={"right_pallidum": 70}), SHIPPED)
    assert reading.features().values["susceptibility"] == "none"
    assert reading.features().values["pallidum"] == "no"
    assert "right pallidum alone" in remarks(reading)[0]


@pytest.mark.parametrize(("percent", "state"), [(55, "present"), (65, "high")])
def test_susceptibility_is_high_above_a_fifth_of_the_deep_gray(percent, state):
    dark = {"left_putamen": percent, "right_putamen": percent}
    assert features(susceptibility=dark).values["susceptibility"] == state


def test_bright_dwi_without_adc_is_not_called_restriction():
    reading = ThresholdedSignal(
        measured([Signal.BRIGHT_DWI], bright_dwi={"left_thalamus": 9}), SHIPPED
    )
    assert reading.features().values["restricted_diffusion"] is None
    assert reading.features().values["thalamus"] == "yes"
    assert "no ADC" in remarks(reading)[0]


def test_a_measurement_at_its_threshold_is_an_even_bet():
    at = SHIPPED.percent[Signal.FLAIR_INCREASED]["thalamus"]
    assert features(flair_increased={"left_thalamus": at}).soft["flair"]["increased"] == 0.5


def test_fitting_moves_only_the_threshold_that_the_cases_contradict():
    cases = [
        (measured(flair_increased={"left_thalamus": percent}), {"flair": state})
        for percent, state in [(3, "normal"), (5, "normal"), (9, "increased"), (30, "increased")]
    ]
    fitted = fit_thresholds(cases, SHIPPED)
    assert all(all(agreements(case, fitted)) for case in cases)
    assert fitted == parse_thresholds("[percent]\nflair_increased = { thalamus = 6 }")
    assert parse_thresholds(fitted.to_toml()) == fitted


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[percent", "not TOML"),
        ("format = 2", "format 1 only"),
        ("[percent]\nflare = { caudate = 1 }", "percent may hold only"),
        ("[percent]\nenhancement = { caudate = 0 }", "percent.enhancement.caudate"),
        ("[limits]\nsymmetric_ratio = 'five'", "limits.symmetric_ratio"),
    ],
)
def test_bad_thresholds_are_refused_with_their_place(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_thresholds(text)


@pytest.mark.parametrize(("right", "is_sure"), [(2.3, False), (9.0, True)])
def test_a_speck_on_the_other_side_is_weak_evidence_of_both_sides(right, is_sure):
    found = features(flair_increased={"left_thalamus": 9.0, "right_thalamus": right})
    assert found.values["bilateral"] == "yes"
    assert (found.soft.get("bilateral", {"yes": 1})["yes"] > 0.7) == is_sure
