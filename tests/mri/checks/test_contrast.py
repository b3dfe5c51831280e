"""Scans under the wrong name, or on a shifted scale, give the true result or none."""

from dataclasses import replace

import numpy as np
import pytest

from wetread.core.errors import MirroredScanError, UnusableScanError
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.formats.nifti import open_nifti
from wetread.mri.analysis import analyse, search_study
from wetread.mri.anatomy.alignment import align_study
from wetread.mri.anatomy.locate import as_magnitude
from wetread.mri.anatomy.model import AnatomyModel
from wetread.mri.checks.contrast import check_contrast
from wetread.mri.features.extract import ThresholdedSignal
from wetread.mri.features.thresholds import parse_thresholds
from wetread.mri.geometry import resample, rotation
from wetread.mri.signal.detectors import LEARNED
from wetread.mri.simulate.fields import smooth_noise
from wetread.mri.simulate.study import Scanner
from wetread.studies.opening import open_study
from wetread.workflows.mri.models import Models


@pytest.fixture(scope="module")
def healthy(template_head):
    study = Scanner(np.random.default_rng(2), template_head).scan(None)
    return analyse(study, AnatomyModel.shipped(), Models({}).detectors(LEARNED))


@pytest.fixture
def aligned(healthy):
    return healthy.aligned


def test_a_healthy_head_under_its_right_names_shows_nothing(healthy):
    reading = ThresholdedSignal(healthy.measurements, parse_thresholds())
    assert not any(map(reading.regions_with, healthy.signal.maps))
    assert not healthy.lesions.notable


@pytest.mark.parametrize(
    ("taken_for", "causes"),
    [
        ({name: name for name in ("t1", "t1c", "flair", "gre", "dwi", "adc")}, {}),
        ({"flair": "adc"}, {"flair": "fluid is bright"}),
        ({"t1": "flair", "flair": "t1"}, {"t1": "as in FLAIR", "flair": "as in T1"}),
        ({"dwi": "adc", "adc": "dwi"}, {"dwi": "fluid is bright", "adc": "fluid is dark"}),
        ({"t1": "t1c", "t1c": "t1"}, {"t1": "swapped", "t1c": "swapped"}),
        ({"t1c": "flair", "t2": "t1"}, {"t1c": "as in FLAIR", "t2": "fluid is dark"}),
        ({"t1": "t1", "t1c": "t1"}, {"t1c": "no contrast agent"}),
    ],
)
def test_a_misnamed_scan_is_recognised(aligned, taken_for, causes):
    images = {Sequence(name): aligned.images[true] for name, true in taken_for.items()}
    misnamed = check_contrast(replace(aligned, images=images)).misnamed
    assert misnamed.keys() == causes.keys()
    assert all(cause in misnamed[name] for name, cause in causes.items())


@pytest.mark.parametrize("shift", ["offset", "z-score", "z-score in a mask"])
def test_a_shifted_scale_gets_its_zero_back(template, shift):
    voxels, brain = template.data, template.data > 0
    shifted = {
        "offset": voxels + 4 * voxels.max(),
        "z-score": (voxels - voxels.mean()) / voxels.std(),
        "z-score in a mask": brain * (voxels - voxels[brain].mean()) / voxels[brain].std(),
    }[shift]
    restored = as_magnitude(replace(template, data=shifted)).data
    assert np.abs(restored[~brain]).max() < 1e-3 * restored.max()
    assert np.median(restored[brain]) / restored.max() == pytest.approx(
        np.median(voxels[brain]) / voxels.max(), abs=0.06
    )


def test_one_mirrored_sequence_refuses_the_study(template):
    own_gyri = smooth_noise(np.random.default_rng(0), template.grid, 8)  # the template is symmetric
    t1 = replace(template, data=template.data * (1 + 0.08 * own_gyri))
    study = Study({Sequence.T1: t1, Sequence.T1C: replace(t1, data=t1.data[::-1])})
    with pytest.raises(MirroredScanError, match="mirror images"):
        align_study(study, AnatomyModel.shipped())


def test_a_real_t2_is_not_searched_as_flair(real_data):
    with open_study(real_data / "studies/ms_raw_01") as opened:
        study = Study({Sequence.FLAIR: opened.study.images[Sequence.T2]})
    with pytest.raises(UnusableScanError, match=r"no sequence .* is left .*as in T2"):
        analyse(study, AnatomyModel.shipped(), {})


def test_a_real_post_contrast_t1_named_t1_shows_no_blood(real_data):
    with open_study(real_data / "studies/glioma_ucsf") as opened:
        images = opened.study.images
    study = Study({Sequence.T1: images[Sequence.T1C], Sequence.FLAIR: images[Sequence.FLAIR]})
    analysis = analyse(study, AnatomyModel.shipped(), {})
    assert not analysis.dropped
    assert "t1_decreased" in analysis.signal.maps
    assert "t1_increased" not in analysis.signal.maps


def test_an_exponential_adc_is_recognised(aligned):
    adc = aligned.images["adc"]
    typical = np.median(adc.data[adc.data > adc.data.mean()])
    exponential = replace(adc, data=np.exp(-0.8 * adc.data / typical))
    found = check_contrast(replace(aligned, images={Sequence.ADC: exponential}))
    assert "exponential ADC" in found.misnamed[Sequence.ADC]


@pytest.mark.parametrize(("number", "kept"), [(11, True), (13, False)])
def test_a_real_fa_map_is_not_used_as_adc(real_data, number, kept):
    folder = real_data / "dicom/dcm_qa_xa30/Ref"
    files = {Sequence.DWI: 12, Sequence.ADC: number}
    with open_study(None, {s: folder / f"{n}_DWI_dir80_PA.nii" for s, n in files.items()}) as found:
        dropped = search_study(found.study, AnatomyModel.shipped(), {}).dropped
    assert ("FA" in dropped.get(Sequence.ADC, "")) != kept


def test_a_thick_flair_full_of_plaques_is_no_t1(real_data):
    if not (file := real_data / "studies/ms_19/flair.nii.gz").exists():
        pytest.skip("ms_19 is one of the further studies, and has not been restored")
    [flair] = open_nifti(file).images()
    tilted = flair.moved(rotation(np.array([6.0, 0, 0])))
    thick = resample(tilted, flair.grid.binned((1, 1, 5 / flair.grid.spacing[2])))
    aligned = align_study(Study({Sequence.FLAIR: thick}), AnatomyModel.shipped())
    assert not check_contrast(aligned).misnamed
