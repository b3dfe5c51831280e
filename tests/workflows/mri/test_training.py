import shutil
from dataclasses import replace
from unittest import mock

import nibabel
import numpy as np
import pytest

import wetread
from wetread.core.anatomy import Region
from wetread.core.images import LabelMap
from wetread.core.signal import Direction
from wetread.formats.nifti import write_volume
from wetread.mri.networks.export import to_onnx
from wetread.mri.networks.plan import Architecture, Plan, Schedule
from wetread.mri.networks.runtime import shipped
from wetread.mri.networks.unet import UNet
from wetread.mri.signal.learning.recipes import PAPER_RECIPE
from wetread.mri.simulate.heads import STRUCTURE_OF
from wetread.workflows.mri.models import Models


@pytest.fixture
def studies(demo_inputs, demo_result, tmp_path):
    study = tmp_path / "studies" / "one"
    study.mkdir(parents=True)
    shutil.copy(demo_inputs[0] / "flair.nii.gz", study)
    shutil.copy(demo_result / "flair" / "abnormal.nii.gz", study / "mask.nii.gz")
    return study.parent


@pytest.mark.parametrize("recipe", ["slim", "paper"])
def test_diagnose_loads_what_train_lesions_writes(studies, tmp_path, monkeypatch, recipe):
    small = replace(PAPER_RECIPE, spacing=3.0, patch=(32, 32, 32), stride=24)
    monkeypatch.setattr("wetread.workflows.mri.train_lesions.PAPER_RECIPE", small)
    model = wetread.train_lesions(studies, tmp_path / "model", recipe=recipe, steps=2, batch=2)
    assert [path.name for path in model.parent.iterdir()] == ["flair.onnx"]
    result = wetread.diagnose(studies / "one", model=model.parent)
    digest = result.provenance["models"]["flair"]
    assert digest == Models.load(model)["flair"].digest != shipped("flair").digest
    if recipe == "slim":  # it starts from the shipped network, and so finds the lesion at once
        assert result.features["flair"] == "increased"


@pytest.mark.parametrize("channels", [8, 14], ids=["0.2", "0.3"])
def test_a_network_of_an_earlier_release_can_be_trained_further(studies, tmp_path, channels):
    settings = {"spacing": 2.0, "window": 0, "stride": 0}
    plan = Plan("flair", Architecture(channels, 3), Schedule(1000), settings)
    everything_bright = UNet(plan.architecture)
    everything_bright.classify.bias.data[Direction.INCREASED] = 9
    old = tmp_path / "old.onnx"
    old.write_bytes(to_onnx(everything_bright, plan))
    further = wetread.train_lesions(studies, tmp_path / "new", start=old, steps=1, batch=1)
    assert wetread.diagnose(studies / "one", model=further).features["thalamus"] == "yes"


def test_enhancement_is_learnt_from_the_chosen_mask_value(demo_inputs, studies, tmp_path):
    for name in ("t1.nii.gz", "t1c.nii.gz"):
        shutil.copy(demo_inputs[0] / name, studies / "one")
    with mock.patch("wetread.workflows.mri.train_lesions.train_to_file") as train:
        for value in (1, 4):
            wetread.train_lesions(studies, tmp_path / "model", sequence="t1c", mask_values=[value])
    drawn, undrawn = (call.args[2].examples[0] for call in train.call_args_list)
    assert drawn.lesions.size > 0 == undrawn.lesions.size
    assert drawn.companion is not None


def test_a_study_without_a_mask_is_never_taken_as_healthy(studies, tmp_path):
    (studies / "one" / "mask.nii.gz").unlink()
    with pytest.raises(wetread.InputError, match="has no mask"):
        wetread.train_lesions(studies, tmp_path / "model")


def test_train_anatomy_writes_both_networks(template_head, tmp_path):
    ids = np.array([0, 24, 4, 2, 3, 8, 16, 26, *Region], np.uint8)
    materials = template_head.materials
    write_volume(LabelMap(ids[STRUCTURE_OF[materials.data]], materials.grid), tmp_path / "map.nii")
    wetread.train_anatomy(tmp_path / "map.nii", tmp_path / "model", steps=2)
    trained = Models.load(tmp_path / "model").own
    assert sorted(path.name for path in (tmp_path / "model").iterdir()) == [
        "head.onnx",
        "nuclei.onnx",
    ]
    assert all(
        trained[task].plan.architecture == shipped(task).plan.architecture for task in trained
    )


def test_a_label_map_without_nuclei_is_refused(tmp_path):
    nibabel.Nifti1Image(np.ones((9, 9, 9), np.uint8), np.eye(4)).to_filename(tmp_path / "map.nii")
    with pytest.raises(wetread.InputError, match=r"map\.nii.*FreeSurfer ids"):
        wetread.train_anatomy(tmp_path / "map.nii", tmp_path / "model")


def test_features_are_scored_and_thresholds_fitted(demo_result, tmp_path, run_wetread):
    reference = tmp_path / "reader.csv"
    reference.write_text("ID;Restricted diffusion;T1;Enhancement\ndemo;Yes;increased;no\n")
    scores = {
        score.feature: score for score in wetread.evaluate_features(demo_result.parent, reference)
    }
    assert scores["restricted_diffusion"].sensitivity == scores["enhancement"].specificity == 1
    assert scores["t1"].sensitivity == 0
    assert scores["all"][1:] == (3, 2, 0, 0.6667, 0.5, 1)
    done = run_wetread(
        "train", "thresholds", demo_result.parent, reference, "-o", tmp_path / "t.toml"
    )
    assert "0.667 before" in done.stdout
    assert (
        wetread.evaluate_features(demo_result.parent, reference, thresholds=tmp_path / "t.toml")[
            -1
        ].cases
        == 3
    )
