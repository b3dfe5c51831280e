"""Every detector fires on plain changes that the project's simulator did not shape."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from wetread.core.anatomy import Region
from wetread.core.images import Fractions
from wetread.core.sequences import Sequence
from wetread.core.signal import Signal
from wetread.mri.analysis import analyse
from wetread.mri.anatomy.alignment import AlignedStudy, align_study
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.guides import Guide
from wetread.mri.anatomy.model import AnatomyModel
from wetread.mri.features.extract import ThresholdedSignal
from wetread.mri.features.thresholds import parse_thresholds
from wetread.mri.signal.detect import detect_signal, signals_in
from wetread.mri.signal.detectors import LEARNED
from wetread.mri.signal.inputs import with_whole_brain
from wetread.mri.simulate.lesions import Change, SimulatedLesion
from wetread.mri.simulate.study import PROTOCOL, Scanner
from wetread.studies.opening import open_study
from wetread.workflows.mri.models import Models


@pytest.fixture
def scanner(template_head):
    return Scanner(np.random.default_rng(1), template_head)


def flagged(study, learned=LEARNED):
    analysis = analyse(study, AnatomyModel.shipped(), Models({}).detectors(learned))
    reading = ThresholdedSignal(analysis.measurements, parse_thresholds())
    return {s: found for s in analysis.signal.maps if (found := reading.regions_with(s))}, analysis


def nuclei(scanner, guide):
    return (scanner.shapes.guides.data[guide] > 0.5).astype(np.float32)


def test_a_search_leaves_no_scan_to_the_garbage_collector(template_anatomy):
    """It runs too seldom for arrays of this size, so a loop over studies would fill the memory."""
    study = AlignedStudy(Sequence.T1, template_anatomy, {}, {}, {})
    remembered = weakref.ref(study)
    gc.disable()
    try:
        detect_signal(study, {})
        del study
        assert remembered() is None
    finally:
        gc.enable()


def test_each_detector_fires_in_its_own_nucleus(scanner):
    left = scanner.shapes.x < 0
    lesion = SimulatedLesion(
        (
            Change(nuclei(scanner, Guide.PALLIDUM), {Sequence.T1: 1.35}),
            Change(
                nuclei(scanner, Guide.CAUDATE),
                {Sequence.FLAIR: 1.35, Sequence.DWI: 1.35, Sequence.ADC: 0.65},
            ),
            Change(
                nuclei(scanner, Guide.THALAMUS) * left, {Sequence.GRE: 0.5, Sequence.FLAIR: 0.5}
            ),
            Change(nuclei(scanner, Guide.THALAMUS) * ~left, {Sequence.T1: 0.65}),
            Change(nuclei(scanner, Guide.PUTAMEN) * ~left, {Sequence.T1C: 1.6}),
        )
    )
    assert flagged(scanner.scan(lesion))[0] == {
        Signal.T1_INCREASED: Region.pair("pallidum"),
        Signal.T1_DECREASED: (Region.RIGHT_THALAMUS,),
        Signal.FLAIR_INCREASED: Region.pair("caudate"),
        Signal.FLAIR_DECREASED: (Region.LEFT_THALAMUS,),
        Signal.SUSCEPTIBILITY: (Region.LEFT_THALAMUS,),
        Signal.ENHANCEMENT: (Region.RIGHT_PUTAMEN,),
        Signal.RESTRICTED_DIFFUSION: Region.pair("caudate"),
    }


@pytest.mark.parametrize("learned", [LEARNED, ()], ids=["network", "rule"])
def test_a_lesion_outside_the_nuclei_is_found_on_its_side(template_head, learned):
    scanner = Scanner(np.random.default_rng(3), template_head)  # a FLAIR of usual contrast
    at = scanner.shapes
    ball = ((at.x - 30) ** 2 + (at.y + 50) ** 2 + (at.z - 28) ** 2 < 14**2).astype(np.float32)
    lesion = SimulatedLesion((Change(ball, {Sequence.FLAIR: 1.8}, solid=1),))
    found, analysis = flagged(
        scanner.scan(lesion, {Sequence.FLAIR: PROTOCOL[Sequence.FLAIR]}), learned
    )
    assert found == {}
    assert analysis.lesions.each[0].side == "right"
    assert analysis.lesions.each[0].volume_ml == pytest.approx(11.5, rel=0.35)


def ball(scanner, centre, diameter):
    at, (x, y, z) = scanner.shapes, centre
    inside = (at.x - x) ** 2 + (at.y - y) ** 2 + (at.z - z) ** 2 < (diameter / 2) ** 2
    return inside.astype(np.float32)


def searched(scanner, changes, protocol):
    """The signal in a study of a head that lay still."""
    aligned = align_study(
        scanner.scan(SimulatedLesion(tuple(changes)), protocol, restless=False),
        AnatomyModel.shipped(),
    )
    return detect_signal(aligned, Models({}).detectors(LEARNED))


WHITE_MATTER = ((27, -12, 30), (-26, 22, 18), (-28, -42, 24))


@pytest.mark.parametrize(
    ("sequences", "gains", "diameter"),
    [
        ({Sequence.FLAIR: (1, 1, 1)}, {Sequence.FLAIR: 1.6}, 3),
        ({Sequence.FLAIR: (1, 1, 5)}, {Sequence.FLAIR: 1.6}, 6),
        ({Sequence.DWI: (2, 2, 2)}, {Sequence.DWI: 2.0}, 5),
        ({Sequence.T1: (1, 1, 1), Sequence.T1C: (1, 1, 1)}, {Sequence.T1C: 1.7}, 4),
        ({Sequence.GRE: (1, 1, 2)}, {Sequence.GRE: 0.2}, 4),
    ],
    ids=["thin FLAIR", "thick FLAIR", "DWI alone", "enhancement", "microbleeds"],
)
def test_small_lesions_are_outlined_and_little_else(scanner, sequences, gains, diameter):
    spots = [ball(scanner, centre, diameter) for centre in WHITE_MATTER]
    signal = searched(scanner, [Change(sum(spots), gains)], sequences)
    found = signal.labels(next(iter(gains)), scanner.shapes.grid).data > 0
    assert all(found[spot > 0].mean() > 0.3 for spot in spots)
    near = sum(ball(scanner, centre, diameter + 6) for centre in WHITE_MATTER) > 0
    # This head's iron halves the pallidum's signal on GRE, and a part of one is marked for that.
    iron = (nuclei(scanner, Guide.PALLIDUM) > 0) & (Sequence.GRE in gains)
    assert found[~near & ~iron].sum() < 100  # cubic millimetres
    assert found[iron].sum() <= iron.sum() / 4


@pytest.mark.parametrize(
    ("name", "signal"),
    [("infarct_chronic_2208", Signal.T2_INCREASED), ("infarct_chronic_2017", Signal.T1_DECREASED)],
)
def test_a_real_old_infarct_shows_on_a_lone_scan(real_data, name, signal):
    if not (folder := real_data / "studies" / name).is_dir():
        pytest.skip("this study is not among the development data here")
    with open_study(folder) as opened:
        lesions = flagged(opened.study)[1].lesions
    assert lesions.notable
    assert lesions.elsewhere()[0]["signal"] == signal


def test_restriction_in_pallida_that_iron_keeps_dark_shows_by_their_adc(scanner):
    lesion = Change(nuclei(scanner, Guide.PALLIDUM), {Sequence.DWI: 1.35, Sequence.ADC: 0.6})
    protocol = {name: PROTOCOL[name] for name in (Sequence.T1, *lesion.gains)}
    found, _ = flagged(scanner.scan(SimulatedLesion((lesion,)), protocol))
    assert found[Signal.RESTRICTED_DIFFUSION] == Region.pair("pallidum")


def test_a_very_bright_infarct_on_the_surface_stays_in_the_brain(scanner):
    infarct = ball(scanner, (52, -5, 0), 70) * scanner.shapes.tissue
    signal = searched(scanner, [Change(infarct, {Sequence.DWI: 3.2})], {Sequence.DWI: (2, 2, 2)})
    found = signal.labels(Sequence.DWI, scanner.shapes.grid).data > 0
    assert found[infarct > 0.5].mean() > 0.9


def test_an_infarct_on_the_midline_of_the_pons_is_found(scanner):
    infarct = ball(scanner, (-2, -21, -33), 9)
    signal = searched(scanner, [Change(infarct, {Sequence.DWI: 2.0})], {Sequence.DWI: (2, 2, 2)})
    assert signal.labels(Sequence.DWI, scanner.shapes.grid).data[infarct > 0].mean() > 0.5


def test_subdural_blood_is_not_taken_for_marrow(scanner):
    at, protocol = scanner.shapes, {Sequence.FLAIR: (1, 1, 3)}
    depth = ndimage.distance_transform_edt(at.guides.data[Guide.INTRACRANIAL] > 0.5)
    crescent = ball(scanner, (55, -10, 35), 100) * (depth > 0) * (depth <= 5)
    signal = searched(scanner, [Change(crescent, {Sequence.FLAIR: 1.9}, solid=1)], protocol)
    assert signal.labels(Sequence.FLAIR, at.grid).data[crescent > 0].mean() > 0.4


def test_neither_shine_through_nor_a_patch_dark_before_contrast_is_taken_for_more(scanner):
    shine = Change(ball(scanner, WHITE_MATTER[0], 14), {Sequence.DWI: 1.4, Sequence.ADC: 1.7})
    dark = Change(ball(scanner, (-12, -14, 0), 12), {Sequence.T1: 0.65, Sequence.T1C: 1.0})
    protocol = {name: PROTOCOL[name] for name in (*dark.gains, *shine.gains)}
    signal = searched(scanner, [shine, dark], protocol)
    for sequence, change in ((Sequence.DWI, shine), (Sequence.T1C, dark)):
        assert not signal.labels(sequence, scanner.shapes.grid).data[change.share > 0].any()


@pytest.mark.parametrize(
    ("sequences", "signals"),
    [
        ("t2", "t2_increased"),
        ("t2 flair", "flair_increased flair_decreased"),
        ("t1c dwi", "bright_dwi"),
        ("adc", ""),
        ("t1 t1c dwi adc", "t1_increased t1_decreased enhancement restricted_diffusion"),
    ],
)
def test_which_signals_a_study_is_searched_for(sequences, signals):
    assert signals_in([Sequence(name) for name in sequences.split()]) == signals.split()


def test_brain_that_a_lesion_hid_from_the_anatomy_network_is_given_back(template_anatomy):
    brain = template_anatomy.brain
    hidden = np.zeros(brain.grid.shape, bool)
    hidden[:14, 22:34, 20:32] = True
    hidden &= brain.data[Structure.OUTSIDE] < 0.2
    shares = brain.data * ~hidden
    shares[Structure.OUTSIDE][hidden] = 1
    whole = with_whole_brain(replace(template_anatomy, brain=Fractions(shares, brain.grid)))
    outside = whole.brain.data[Structure.OUTSIDE]
    assert hidden.sum() > 300
    assert (outside[hidden] < 0.7).mean() > 0.97
    assert (outside[brain.data[Structure.OUTSIDE] > 0.9] < 0.7).mean() < 0.001
