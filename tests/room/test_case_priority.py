from dataclasses import replace

import pytest

import wetread
from wetread.core.lesions import Lesion, Lesions, Side, Site
from wetread.core.signal import Signal
from wetread.room.cases.priority import case_priority

FLAIR, DARK = Signal.FLAIR_INCREASED, Signal.SUSCEPTIBILITY


@pytest.fixture(scope="module")
def calm():
    """A ranking in which nothing is time-critical, so that the lesions decide."""
    assessment = wetread.differential(t1="increased", pallidum="yes", symmetric="yes")
    assert not assessment.ranking[0].time_critical
    return replace(assessment, time_critical=())


def lesion(site, signals):
    volume, place = max(signals.values()), (0, 0, 0)
    return Lesion(volume, 10, (10, 10, 10), place, place, Side.LEFT, {site: volume}, signals)


def ranked(assessment, *each):
    return case_priority({"alerts": []}, Lesions(each, tuple(Signal)), assessment)


@pytest.mark.parametrize("site", [Site.THALAMUS, Site.PUTAMEN, Site.FRONTAL, Site.PONS])
@pytest.mark.parametrize(
    ("signals", "priority"),
    [
        ({FLAIR: 6}, "urgent"),
        ({Signal.ENHANCEMENT: 0.3}, "urgent"),
        ({Signal.RESTRICTED_DIFFUSION: 0.3}, "urgent"),
        ({DARK: 0.5}, "urgent"),
        ({FLAIR: 1}, "routine"),
        ({DARK: 0.02}, "routine"),
    ],
)
def test_a_lesion_ranks_alike_inside_and_outside_the_nuclei(calm, site, signals, priority):
    assert ranked(calm, lesion(site, signals))[0] == priority


@pytest.mark.parametrize("beside", [{}, {Signal.FLAIR_DECREASED: 1}, {Signal.T1_INCREASED: 2}])
def test_mineral_in_both_pallida_is_calm_but_in_one_it_may_be_a_bleed(calm, beside):
    left = lesion(Site.PALLIDUM, {DARK: 2.2, **beside})
    right = replace(left, side=Side.RIGHT)
    assert ranked(calm, left, right, lesion(Site.FRONTAL, {DARK: 0.02}))[0] == "routine"
    assert ranked(calm, left) == ("urgent", "lesion with susceptibility")
    speck = replace(lesion(Site.PALLIDUM, {DARK: 0.15}), side=Side.RIGHT)
    assert (ranked(calm, speck)[0], ranked(calm, left, speck)[0]) == ("routine", "urgent")


def test_other_disease_of_the_pallidum_is_not(calm):
    swollen = lesion(Site.PALLIDUM, {FLAIR: 2.5, DARK: 1})
    assert ranked(calm, swollen) == ("urgent", "lesion with susceptibility")


@pytest.mark.parametrize(("volume", "priority"), [(6, "urgent"), (1, "routine")])
def test_a_result_without_described_lesions_goes_by_those_elsewhere(calm, volume, priority):
    result = {"alerts": [], "lesions_elsewhere": [{"signal": FLAIR.value, "volume_ml": volume}]}
    assert case_priority(result, None, calm)[0] == priority
