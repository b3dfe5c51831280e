import json
import shutil

import nibabel
import numpy as np
import pytest
from dicom_simulated import write_series
from follow_ups import rescanned, with_balls
from typer.testing import CliRunner

import wetread
from wetread.cli import app
from wetread.core.images import Volume, transform_points
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.formats.nifti import open_nifti, write_volume

# In the white matter of the simulated study, which lies as the ICBM152 template does.
NEW, GONE, HIGH = (27, 30, 8), (-31, -58, 12), (20, -22, 56)


def scan_of(folder, name):
    return open_nifti(folder / f"{name}.nii.gz").images()[0]


@pytest.fixture(scope="module")
def pair(demo_inputs, tmp_path_factory):
    """The earlier study is DICOM. The later is NIfTI, has moved, and lacks the top of the head."""
    folder, flair = tmp_path_factory.mktemp("pair"), scan_of(demo_inputs[0], "flair")
    earlier = with_balls(flair, np.array([GONE, HIGH]), 11, [1.6, 1.6])
    write_series(earlier, Sequence.FLAIR, folder / "earlier")  # of 6 May 2024
    later = Study({Sequence.FLAIR: with_balls(flair, np.array([NEW]), 6, [1.6])})
    later, motion = rescanned(later, "top cut off", np.random.default_rng(0))
    (folder / "later").mkdir()
    image = later.images[Sequence.FLAIR]
    write_volume(Volume(image.data, image.grid), folder / "later" / "flair.nii.gz")
    (folder / "later" / "flair.json").write_text('{"AcquisitionDateTime": "2024-11-05T10:00:00"}')
    return folder, motion


@pytest.fixture(scope="module")
def written(pair):
    line = ["changes", *(str(pair[0] / name) for name in ("earlier", "later"))]
    done = CliRunner().invoke(app, [*line, "-o", str(pair[0] / "out")], catch_exceptions=False)
    assert done.stdout.startswith("1 new, 0 larger, 0 smaller, 1 resolved")
    return json.loads((pair[0] / "out" / "changes.json").read_text())


def test_each_change_lies_where_it_was_painted_in_the_later_world(pair, written):
    changed = [lesion for lesion in written["lesions"] if lesion["change"] != "stable"]
    assert [(one["change"], one["side"]) for one in changed] == [
        ("new", "right"),
        ("resolved", "left"),
    ]
    places = transform_points(pair[1], [NEW, GONE])
    assert np.allclose([one["centre_mm"] for one in changed], places, atol=2.5)
    mask, scan = (
        nibabel.load(pair[0] / name) for name in ("out/changes.nii.gz", "later/flair.nii.gz")
    )
    assert mask.shape == scan.shape and np.allclose(mask.affine, scan.affine)
    voxels = transform_points(np.linalg.inv(mask.affine), places).round().astype(int)
    assert mask.get_fdata()[tuple(voxels.T)].tolist() == [2, 3]


def test_what_only_one_study_covers_is_not_compared(pair, written):
    [unseen] = [one for one in written["not_compared"] if one["study"] == "earlier"]
    assert written["compared"]["coverage"]["flair"] < 0.9
    assert np.allclose(unseen["centre_mm"], transform_points(pair[1], HIGH), atol=3)
    assert "could not be compared" in written["comparison"] and written["new_enhancement"] is None


def test_only_the_interval_is_stored(pair, written):
    assert written["interval_days"] == 183 and "2024" not in json.dumps(written["sequences"])
    assert "TEST0001" not in (pair[0] / "out" / "index.html").read_text()


def test_an_edited_mask_is_kept(pair, written, tmp_path):
    output = shutil.copytree(pair[0] / "out", tmp_path / "out")
    (output / "changes.nii.gz").write_bytes(b"mine")
    with pytest.raises(wetread.InputError, match="--overwrite"):
        wetread.changes(pair[0] / "earlier", pair[0] / "later", output)


def test_the_wrong_order_is_refused(pair):
    with pytest.raises(wetread.InputError, match=r"wrong order.* 183 days .*--ignore-dates"):
        wetread.changes(pair[0] / "later", pair[0] / "earlier")


def test_studies_with_no_sequence_in_common_are_refused(pair, demo_inputs, tmp_path):
    shutil.copy(demo_inputs[0] / "dwi.nii.gz", tmp_path)
    with pytest.raises(wetread.InputError, match="the earlier has DWI, and the later has FLAIR"):
        wetread.changes(tmp_path, pair[0] / "later")


def test_a_remedy_names_the_option_of_its_own_study(pair, demo_inputs, tmp_path):
    for session in ("a", "b"):
        shutil.copytree(pair[0] / "later", tmp_path / session)
    with pytest.raises(wetread.InputError, match="--later-series study=N"):
        wetread.changes(pair[0] / "earlier", tmp_path)


def test_one_scan_given_twice_is_noticed(real_data):
    study = real_data / "studies" / "stroke_0002"
    result = wetread.changes(study, study)
    assert {one.change for one in result.lesions} == {"stable"}
    assert any("very same DWI" in warning for warning in result.warnings)


def test_two_patients_are_refused(real_data):
    first, second = (real_data / "studies" / f"stroke_{n}" for n in ("0002", "0034"))
    with pytest.raises(wetread.InputError, match=r"different patients\. Give two studies of one"):
        wetread.changes(first, second)
