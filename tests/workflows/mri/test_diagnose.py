import json
import re
import shutil

import nibabel
import numpy as np
import pytest
from remembering import forgetful_networks

import wetread
from wetread.core.anatomy import NUCLEI, Region
from wetread.core.features import FEATURES

SEQUENCES = ("t1", "t1c", "flair", "gre", "dwi", "adc")


def read_result(folder):
    return json.loads((folder / "result.json").read_text())


def rewritten(study, folder, change):
    folder.mkdir()
    for path in study.iterdir():
        change(nibabel.load(path)).to_filename(folder / path.name.removesuffix(".gz"))
    return folder


def test_the_demos_lesion_leads_to_its_disease(demo_result):
    result = read_result(demo_result)
    assert list(result["features"])[:15] == list(FEATURES)
    assert result["features"]["restricted_diffusion"] == result["features"]["symmetric"] == "yes"
    assert len(result["differential"]) == len(wetread.load_table().by_disease.keys)
    assert sum(each["probability"] for each in result["differential"]) == pytest.approx(1)
    assert result["differential"][0]["diagnosis"] == "creutzfeldt_jakob"


def test_masks_lie_on_each_grid_and_give_the_measurements(demo_inputs, demo_result):
    for sequence in SEQUENCES:
        scan = nibabel.load(demo_inputs[0] / f"{sequence}.nii.gz")
        for name in ("regions", "abnormal"):
            mask = nibabel.load(demo_result / sequence / f"{name}.nii.gz")
            assert mask.shape == scan.shape
            np.testing.assert_allclose(mask.affine, scan.affine, atol=1e-4)
    regions, abnormal = (
        nibabel.load(demo_result / "dwi" / f"{n}.nii.gz").get_fdata()
        for n in ("regions", "abnormal")
    )
    stated = read_result(demo_result)["measurements"]["left_caudate"]["abnormal_percent"]["dwi"]
    counted = 100 * (abnormal[regions == Region.LEFT_CAUDATE] == 1).mean()
    assert stated["increased"] == pytest.approx(counted, abs=0.01)


def test_the_page_loads_nothing_from_outside_and_names_no_path(demo_inputs, demo_result):
    page = (demo_result / "index.html").read_text()
    assert set(re.findall(r'(?:src|href)="(.)', page)) == {"d", "#"}
    assert demo_inputs[0].parent.name not in page + (demo_result / "result.json").read_text()


def test_rescaling_and_reordering_axes_change_no_feature(demo_inputs, demo_result, tmp_path):
    def change(image):
        scaled = nibabel.Nifti1Image(image.get_fdata(dtype=np.float32) * 1e-3, image.affine)
        return scaled.as_reoriented([[2, -1], [0, 1], [1, -1]])

    study = rewritten(demo_inputs[0], tmp_path / "étude", change)
    result = wetread.diagnose(study, age=67, sex="F", acuity="subacute")
    assert result.features == read_result(demo_result)["features"]


@forgetful_networks()
def test_two_runs_give_the_same_files(demo_inputs, demo_result, tmp_path):
    again = tmp_path / demo_result.name  # the page shows its folder's name
    wetread.diagnose(demo_inputs[0], again, age=67, sex="F", acuity="subacute")
    for name in ("result.json", "index.html", "flair/abnormal.nii.gz", "dwi/regions.nii.gz"):
        assert (again / name).read_bytes() == (demo_result / name).read_bytes()


@pytest.mark.parametrize(("mirror", "side"), [(1, "left"), (-1, "right")])
def test_mirroring_a_head_swaps_the_sides(demo_inputs, demo_result, tmp_path, mirror, side):
    scan = nibabel.load(demo_inputs[0] / "t1.nii.gz")
    thalamus = nibabel.load(demo_result / "t1/regions.nii.gz").get_fdata() == Region.LEFT_THALAMUS
    voxels = (scan.get_fdata() * np.where(thalamus, 1.5, 1)).astype(np.float32)
    nibabel.Nifti1Image(voxels[::mirror], scan.affine).to_filename(tmp_path / "t1.nii")
    flagged = wetread.diagnose(tmp_path).flagged
    assert [region.label for regions in flagged.values() for region in regions] == [
        f"{side} thalamus"
    ]


def test_missing_and_unusable_sequences_are_unknown(demo_inputs, demo_result, tmp_path):
    flair = nibabel.load(demo_inputs[0] / "flair.nii.gz")
    flair.slicer[:, :, 27:].to_filename(tmp_path / "vertex.nii")
    output = shutil.copytree(demo_result, tmp_path / "out")
    result = wetread.diagnose(
        None,
        output,
        dwi=demo_inputs[0] / "dwi.nii.gz",
        flair=tmp_path / "vertex.nii",
        overrides={"t1": "normal"},
        history="Cefalea, sin fiebre ni hemorragia.",
    )
    unknown = ("flair", "susceptibility", "enhancement", "restricted_diffusion")
    assert [result.features[name] for name in unknown] == [None] * 4
    assert "no ADC" in result.alerts[0]
    assert "FLAIR was left out" in result.warnings[0]
    assert "history was left out: the text is not in English" in result.warnings[-1]
    assert read_result(output)["overrides"][0]["feature"] == "t1"
    assert [path.parent.name for path in output.glob("*/abnormal.nii.gz")] == ["dwi"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("missing", "no such"),
        ("truncated", "truncated"),
        ("text", "not a NIfTI"),
        ("blank", "same value"),
        ("infant", "under 2"),
    ],
)
def test_bad_input_gets_exit_2_and_no_output(demo_inputs, tmp_path, run_wetread, fault, cause):
    study, whole = tmp_path / "study", (demo_inputs[0] / "flair.nii.gz").read_bytes()
    if fault != "missing":
        study.mkdir()
        (study / "flair.nii.gz").write_bytes(
            {"truncated": whole[:9000], "text": b"text"}.get(fault, whole)
        )
    if fault == "blank":
        blank = np.zeros((60, 60, 60), np.float32)
        nibabel.Nifti1Image(blank, np.diag([-3, 3, 3, 1])).to_filename(study / "flair.nii.gz")
    done = run_wetread(
        "diagnose", study, "-o", tmp_path / "out", "--age", 1 if fault == "infant" else 50
    )
    assert done.returncode == 2
    assert cause in done.stderr
    assert str(study) in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_real_glioma_that_spares_the_nuclei_leads_everywhere(real_data, tmp_path, run_wetread):
    done = run_wetread("diagnose", real_data / "studies/glioma_ucsf", "-o", tmp_path)
    result, page = read_result(tmp_path), (tmp_path / "index.html").read_text()
    assert [result["features"][nucleus] for nucleus in NUCLEI] == ["no"] * 4
    assert result["lesions_elsewhere"][0]["side"] == "left"
    lead = "This study is not normal. A lesion"
    assert done.stdout.startswith(lead)
    assert result["alerts"][0].startswith(lead)
    largest = result["lesions"][0]
    assert (largest["side"], largest["site"]) == ("left", "parietal_lobe")
    assert "ring enhancement" in result["explanation"]["findings"].partition("Impression")[2]
    assert result["differential"][0]["diagnosis"] == "high_grade_glioma"
    assert page.index(lead) < page.index("High-grade glioma")


def test_a_real_healthy_head_ranks_normal_first(real_data):
    assert wetread.diagnose(real_data / "studies/head_mne").differential[0].diagnosis == "normal"


def test_a_history_adds_to_the_images_and_yields_to_an_option(demo_inputs):
    scans = {name: demo_inputs[0] / f"{name}.nii.gz" for name in ("dwi", "adc")}
    history = "A 30-year-old man, comatose after a cardiac arrest. No enhancement on an earlier CT."
    result = wetread.diagnose(**scans, history=history, age=45)
    assert result.differential[0].diagnosis == "anoxic_injury_acute"
    assert (result.features["age"], result.features["enhancement"]) == (45, None)
    assert result.to_json()["words"]["arrest"] == ["cardiac arrest"]


def test_a_real_stroke_restricts_on_the_side_of_its_published_mask(real_data):
    mask = nibabel.load(real_data / "truth/stroke_0009.nii.gz")
    centre = np.argwhere(mask.get_fdata() > 0).mean(axis=0)
    across = (mask.affine[0, :3] @ (centre - np.array(mask.shape) / 2)).item()
    regions = wetread.diagnose(real_data / "studies/stroke_0009").flagged["restricted_diffusion"]
    assert {region.side for region in regions} == {"right" if across > 0 else "left"}
