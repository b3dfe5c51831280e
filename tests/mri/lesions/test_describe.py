"""Shapes drawn at known places of the template, described as lesions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from wetread.core.images import Fractions, Grid, Image, transform_points
from wetread.core.sequences import Sequence
from wetread.core.signal import Signal
from wetread.mri.anatomy.classes import INTRACRANIAL_CHANNELS, Structure
from wetread.mri.geometry import resample, rotation, translation
from wetread.mri.lesions.describe import describe_lesions, label_lesions

GRID = Grid.centred((141, 181, 141), 1.0, translation(np.array([0, -18, 5])))
X, Y, Z = (np.ogrid[:141, :181, :141][n] + GRID.affine[n, 3] for n in range(3))
FLAIR, DIFFUSION = Signal.FLAIR_INCREASED, Signal.RESTRICTED_DIFFUSION


def ball(x, y, z, radius=3):
    return (X - x) ** 2 + (Y - y) ** 2 + (Z - z) ** 2 <= radius**2


def as_maps(masks):
    return {signal: Image(mask.astype(np.float32), GRID) for signal, mask in masks.items()}


@pytest.fixture
def describe(template_anatomy):
    def run(masks, images=None):
        return describe_lesions(as_maps(masks), template_anatomy, images or {})[0]

    return run


# ICBM152 coordinates of textbook places.
PLACES = {
    (-26, 5, 34): ("left frontal lobe, deep white matter", "middle_cerebral"),
    (19, 30, 5): ("right frontal lobe, periventricular white matter", "anterior_cerebral"),
    (50, -52, 44): ("right parietal lobe", "middle_cerebral"),
    (-60, -20, -14): ("left temporal lobe", "middle_cerebral"),
    (8, -88, 2): ("right occipital lobe", "posterior_cerebral"),
    (-39, 4, -2): ("left insula", "middle_cerebral"),
    (27, -20, -15): ("right mesial temporal lobe", "posterior_cerebral"),
    (0, -38, 15): ("midline corpus callosum", None),
    (-26, 3, 0): ("left putamen", "middle_cerebral"),
    (11, -18, 7): ("right thalamus", "posterior_cerebral"),
    (-23, -16, 11): ("left internal capsule", None),
    (9, -22, -13): ("right midbrain", "vertebrobasilar"),
    (0, -24, -33): ("midline pons", "vertebrobasilar"),
    (0, -39, -55): ("midline medulla", "vertebrobasilar"),
    (-30, -65, -40): ("left cerebellum", "vertebrobasilar"),
}


def test_textbook_places_get_their_names(describe):
    lesions = describe({FLAIR: np.any([ball(*at) for at in PLACES], axis=0)})
    assert len(lesions.each) == len(PLACES)
    for lesion in lesions.each:
        place, territory = PLACES[tuple(round(value) for value in lesion.centre_mm)]
        assert lesion.place.startswith(place)
        assert territory in (None, lesion.territory)


def test_only_an_ovoid_that_points_away_from_a_ventricle_is_perpendicular(describe):
    across = ((X - 25) / 8) ** 2 + ((Y + 20) / 3) ** 2 + ((Z - 27) / 3) ** 2 <= 1
    along = ((X + 22) / 3) ** 2 + ((Y + 20) / 8) ** 2 + ((Z - 27) / 3) ** 2 <= 1
    lesions = describe({FLAIR: across | along | ball(-22, 5, 26, 4)})
    assert len(lesions.each) == 3
    assert [one.side for one in lesions.each if one.perpendicular] == ["right"]


def test_a_swollen_temporal_lobe_does_not_reach_the_cerebellum(describe):
    [mass] = describe({FLAIR: ball(45, -50, -10, 22)}).each
    assert mass.site == "temporal_lobe" and "cerebellum" not in mass.sites


def test_a_turned_head_changes_only_the_coordinates(template_anatomy, describe):
    masks = {FLAIR: ball(-30, -55, 35, 12)}
    turn = translation(np.array([40, -90, 200])) @ rotation(np.array([25, -15, 170]))
    brain, box = (
        Fractions(part.data, part.grid.moved(turn))
        for part in (template_anatomy.brain, template_anatomy.box)
    )
    anatomy = replace(template_anatomy, pose=turn @ template_anatomy.pose, brain=brain, box=box)
    maps = {signal: image.moved(turn) for signal, image in as_maps(masks).items()}
    [turned], [straight] = describe_lesions(maps, anatomy, {})[0].each, describe(masks).each
    assert (turned.side, turned.site) == (straight.side, straight.site) == ("left", "parietal_lobe")
    assert turned.volume_ml == pytest.approx(7.24, rel=0.03)
    assert turned.diameter_mm == pytest.approx(24, abs=1)
    np.testing.assert_allclose(turned.centre_mm, transform_points(turn, (-30, -55, 35)), atol=0.7)


def test_signals_in_one_place_are_one_lesion_and_a_huge_one_keeps_its_side(describe):
    ring = ball(-28, 20, 25, 14) & ~ball(-28, 20, 25, 10)
    lesions = describe({FLAIR: ball(-24, 20, 25, 30), Signal.ENHANCEMENT: ring})
    [mass] = lesions.each
    assert (mass.side, mass.enhancement, list(mass.signals)) == (
        "left",
        "ring",
        [FLAIR, "enhancement"],
    )
    assert lesions.symmetry < 0.5


def test_a_mass_is_bilateral_only_where_much_of_it_is_far_across(describe):
    mass, spur = ball(-28, 10, 25, 32), (np.hypot(Y - 10, Z - 25) < 8) & (np.abs(X) < 40)
    assert describe({FLAIR: mass | spur}).each[0].side == "left"
    assert describe({FLAIR: mass | ball(20, 10, 25, 21)}).each[0].side == "bilateral"


def test_a_small_infarct_in_a_band_of_white_matter_change_stands_alone(describe):
    band = (np.hypot(X - 26, Z - 28) < 7) & (np.abs(Y + 10) < 45)
    band_of_change, infarct = describe({FLAIR: band, DIFFUSION: ball(27, -10, 27, 4)}).each
    assert list(band_of_change.signals) == [FLAIR]
    assert DIFFUSION in infarct.signals
    assert infarct.diameter_mm == pytest.approx(8, abs=1.5)


def test_many_small_lesions_alert_where_one_does_not(describe):
    assert not describe({FLAIR: ball(26, 0, 34)}).notable
    many = describe({FLAIR: np.any([ball(26, y, 34) for y in range(-40, 30, 10)], axis=0)})
    assert many.notable
    assert [(entry["signal"], entry["side"]) for entry in many.elsewhere()] == [(FLAIR, "right")]


def test_a_lacune_in_a_nucleus_alerts_but_is_not_elsewhere(describe):
    lesions = describe({DIFFUSION: ball(12, -18, 7, 4)})
    assert lesions.notable
    assert lesions.elsewhere() == []


@pytest.mark.parametrize(("unit", "expected"), [(1, 400), (1e-6, 400), (1e-3, 400), (3, None)])
def test_least_adc_is_in_one_unit_or_else_only_a_ratio(describe, unit, expected):
    adc = Image(np.where(ball(30, 0, 34, 8), 400, 800).astype(np.float32) * unit, GRID)
    [lesion] = describe({DIFFUSION: ball(30, 0, 34, 8)}, {Sequence.ADC: adc}).each
    assert (lesion.least_adc, lesion.adc_ratio) == (expected, 0.5)


@pytest.mark.parametrize(("signal", "share"), [(900, 1), (600, 0)])
def test_on_t2_fluid_is_what_is_as_bright_as_the_ventricles(
    describe, template_anatomy, signal, share
):
    ventricles = resample(template_anatomy.brain.of(Structure.VENTRICLE), GRID).data > 0.3
    t2 = np.select([ball(40, 0, 34, 8), ventricles], [signal, 900], 300).astype(np.float32)
    masks = {Signal.T2_INCREASED: ball(40, 0, 34, 6)}
    [lesion] = describe(masks, {Sequence.T2: Image(t2, GRID)}).each
    assert lesion.fluid_ml == pytest.approx(share * lesion.volume_ml, abs=0.02)


def test_what_was_not_searched_is_unknown(describe):
    [lesion] = describe({FLAIR: ball(30, 0, 34)}).each
    assert (lesion.enhancement, lesion.least_adc, lesion.fluid_ml) == (None, None, None)
    assert describe({}).summary()["lesion_count"] is None
    assert describe({FLAIR: ball(0, 0, 0) & False}).summary()["lesion_count"] == 0


@pytest.mark.parametrize("shift", [0, 6, -6])
def test_midline_shift_is_that_of_the_nuclei_against_the_skull(template_anatomy, shift):
    push = translation(np.array([shift, 0, 0]))
    box = Fractions(template_anatomy.box.data, template_anatomy.box.grid.moved(push))
    anatomy = replace(template_anatomy, pose=push @ template_anatomy.pose, box=box)
    assert describe_lesions({}, anatomy, {})[0].midline_shift_mm == pytest.approx(shift, abs=1)


def test_the_label_map_numbers_lesions_by_size(template_anatomy):
    maps = as_maps({FLAIR: ball(30, 0, 34, 4) | ball(-30, 0, 34, 8)})
    labels = label_lesions(describe_lesions(maps, template_anatomy, {})[1], GRID).data
    centres = transform_points(GRID.affine, ndimage.center_of_mass(labels > 0, labels, [1, 2]))
    np.testing.assert_allclose(centres, [(-30, 0, 34), (30, 0, 34)], atol=0.5)


def test_a_solid_mass_with_a_broad_base_on_the_skull_is_extra_axial(template_anatomy, describe):
    inside = resample(template_anatomy.brain.of(*INTRACRANIAL_CHANNELS), GRID).data > 0.5
    wall = X[inside[:, 108, 100], 0, 0].max()  # at y = 0 and z = 35
    dome, beneath = ball(wall - 4, 0, 35, 16) & inside, ball(wall - 20, 0, 35, 13)

    def sites(enhancing, bright):
        [lesion] = describe({Signal.ENHANCEMENT: enhancing, FLAIR: bright}).each
        return lesion.site, *lesion.sites

    assert set(sites(dome, dome)) == {"extra_axial"}
    with_edema = sites(dome, ball(wall - 15, 0, 35, 24) & inside)
    assert (with_edema[0], "frontal_lobe" in with_edema) == ("extra_axial", True)
    assert "extra_axial" not in sites(beneath, beneath)
    assert "extra_axial" not in sites(dome & ~ndimage.binary_erosion(dome, iterations=3), dome)


def test_a_thalamic_infarct_that_reaches_the_capsule_has_the_thalamus_artery(describe):
    [lesion] = describe({Signal.BRIGHT_DWI: ball(16, -10, 7, 6)}).each
    assert (*lesion.sites, lesion.territory) == (
        "thalamus",
        "internal_capsule",
        "posterior_cerebral",
    )


def test_a_lesion_in_one_thick_slice_has_the_volume_of_its_voxels(template_anatomy):
    grid = Grid.centred((20, 20, 3), (1.0, 1.0, 7.0), translation(np.array([-26, 5, 34])))
    scores = np.zeros(grid.shape, np.float32)
    scores[5:15, 5:15, 1] = 0.7
    lesions, _ = describe_lesions({FLAIR: Image(scores, grid)}, template_anatomy, {})
    assert lesions.volume_ml == pytest.approx(0.7, rel=0.1)
