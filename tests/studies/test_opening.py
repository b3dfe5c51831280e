"""Studies as NIfTI files and BIDS."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress

import nibabel
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wetread.core.errors import InputError
from wetread.core.images import LabelMap
from wetread.core.sequences import Sequence
from wetread.studies.bids import patient_of
from wetread.studies.opening import open_scan, open_study

SHAPE = (48, 48, 24)
ADC = np.full(SHAPE, 800e-6, np.float32)
ADC[20:28, 16:32, 8:16] = 3000e-6  # a ventricle
ADC += np.random.default_rng(0).normal(0, 2e-5, SHAPE).astype(np.float32)


def weighted(b):
    return 1000 * np.exp(-b * ADC)


def save(path, data=1.0, spacing=(4, 4, 5), **sidecar):
    path = path.with_name(f"{path.name}.nii.gz")
    path.parent.mkdir(parents=True, exist_ok=True)
    data = np.stack(data, -1) if isinstance(data, list) else np.broadcast_to(data, SHAPE)
    affine = nibabel.affines.from_matvec(np.diag(spacing), (-90, -90, -60))
    nibabel.Nifti1Image(data.astype(np.float32), affine).to_filename(path)
    if sidecar:
        path.with_name(path.name.replace(".nii.gz", ".json")).write_text(json.dumps(sidecar))
    return path


def read(path, *more):
    with open_study(path, *more) as opened:
        return opened


def values(opened):
    return {sequence: image.data.flat[0] for sequence, image in opened.study.images.items()}


def test_a_shared_prefix_and_derived_files_are_ignored(tmp_path):
    for value, name in enumerate(["T1", "T1ce", "flair", "seg", "flair_mask", "swi_ph", "T2"], 1):
        save(tmp_path / f"Post_lesion_{name}", value)
    (tmp_path / "._Post_lesion_T1.nii.gz").write_text("macOS litter")
    save(tmp_path / "results" / "t1" / "regions")
    save(tmp_path / "flare")
    opened = read(tmp_path)
    assert values(opened) == {"t1": 1, "t1c": 2, "flair": 3, "t2": 7}
    assert opened.warnings == ("Files left out, as their names show no sequence: 1.",)


def test_links_and_a_folder_for_each_sequence(tmp_path):
    save(tmp_path / "störe" / "image", 5)
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "FLAIR").symlink_to(tmp_path / "störe")
    (tmp_path / "study" / "loop").symlink_to(tmp_path / "study")
    (tmp_path / "study" / "t1.nii.gz").symlink_to(save(tmp_path / "other", 2))
    assert values(read(tmp_path / "study")) == {"t1": 2, "flair": 5}


def test_of_two_files_one_is_chosen_aloud_and_no_name_is_repeated(tmp_path):
    save(tmp_path / "SURNAME_t1", 1)
    save(tmp_path / "SURNAME_t1_n4", 2)
    save(tmp_path / "SURNAME_flair_ax", 3)
    save(tmp_path / "SURNAME_flair_3d", 4, spacing=(4, 4, 4.0), SeriesNumber=0)
    opened = read(tmp_path)
    assert values(opened)["t1"] == 1
    assert len(opened.warnings) == 2
    assert "plainest name" in opened.warnings[0]
    assert "surname" not in json.dumps([opened.warnings, opened.sequences]).lower()


@pytest.mark.parametrize(
    "names",
    [("p1_t1", "p2_t1"), ("t1_p1", "t1_p2"), ("a/t1", "b/flair"), ("sub-1_T1w", "sub-2_FLAIR")],
)
def test_two_patients_are_never_mixed(tmp_path, names):
    for name in names:
        save(tmp_path / name)
    with pytest.raises(InputError, match="patient"):
        read(tmp_path)


def test_given_files_and_overrides_win(tmp_path):
    for value, name in enumerate(["p1_t1", "p2_t1", "swi", "flair"], 1):
        save(tmp_path / name, value)
    given = {Sequence.T1C: tmp_path / "flair.nii.gz"}
    opened = read(tmp_path, given, {"t1": "p2_t1.nii.gz", "swi": "none"})
    assert values(opened) == {"t1": 2, "t1c": 4}
    assert values(read(None, given)) == {"t1c": 4}


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b"text", lambda b: b""])
def test_a_damaged_sequence_is_refused_but_a_damaged_mask_is_not(tmp_path, damage):
    save(tmp_path / "t1")
    flair = save(tmp_path / "flair", ADC)
    flair.write_bytes(damage(flair.read_bytes()))
    with pytest.raises(InputError, match=r"flair\.nii\.gz"):
        read(tmp_path)
    flair.rename(tmp_path / "mask.nii.gz")
    assert list(values(read(tmp_path))) == ["t1"]


def test_nothing_to_read(tmp_path):
    for path, message in [
        (tmp_path / "absent", "no such"),
        (tmp_path, "no NIfTI"),
        (None, "No scan"),
    ]:
        with pytest.raises(InputError, match=message):
            read(path)


def test_4d_diffusion_gives_the_highest_trace_and_adc(tmp_path):
    frames = [weighted(1000) * 2, weighted(0), weighted(2000), weighted(1000) / 2]
    save(tmp_path / "dwi", frames)
    (tmp_path / "dwi.bval").write_text("995 0 2000 1005\n")
    images = read(tmp_path).study.images
    np.testing.assert_allclose(images["dwi"].data, weighted(2000), rtol=1e-4)
    np.testing.assert_allclose(images["adc"].data, ADC * 1e6, rtol=0.01)
    (tmp_path / "dwi.bval").write_text("0 1000")
    with pytest.raises(InputError, match="each of the 4 volumes"):
        read(tmp_path)


def test_4d_diffusion_without_b_values_gives_no_adc(tmp_path):
    save(tmp_path / "dwi", [weighted(1000), weighted(0)])
    opened = read(tmp_path)
    np.testing.assert_allclose(opened.study.images["dwi"].data, weighted(1000), rtol=1e-4)
    assert list(values(opened)) == ["dwi"]
    assert "no b-values" in opened.warnings[0]


@pytest.mark.parametrize(("scale", "computed"), [(1, True), (4, False)])
def test_a_separate_b0_gives_adc_only_on_the_same_scale(tmp_path, scale, computed):
    save(tmp_path / "dwi_b0", weighted(0) * scale)
    save(tmp_path / "dwi_b1000", weighted(1000))
    assert ("adc" in values(read(tmp_path))) == computed


@pytest.mark.parametrize(
    ("adc", "kept"), [(ADC, True), (ADC * 1e6, True), (np.exp(-1000 * ADC), False)]
)
def test_adc_in_any_unit_is_kept_and_its_exponential_is_replaced(tmp_path, adc, kept):
    save(tmp_path / "dwi", [weighted(0), weighted(1000)])
    (tmp_path / "dwi.bval").write_text("0 1000")
    save(tmp_path / "adc", adc)
    opened = read(tmp_path)
    assert ("computed" not in opened.sequences["adc"]) == kept
    assert bool(opened.warnings) != kept


def test_multi_echo_gre(tmp_path):
    phase = np.random.default_rng(0).uniform(-3, 3, SHAPE)
    save(tmp_path / "a" / "gre", [np.full(SHAPE, 90), np.full(SHAPE, 50), phase])
    assert values(read(tmp_path / "a")) == {"gre": 50}
    for echo in (1, 2, 3):
        save(tmp_path / "b" / f"gre_e{echo}", echo)
        save(tmp_path / "b" / f"gre_e{echo}_ph", -1)
        save(tmp_path / "c" / f"sub-1_echo-{echo}_part-mag_MEGRE", echo, EchoTime=0.012 * echo)
    assert values(read(tmp_path / "b")) == {"gre": 3}
    assert values(read(tmp_path / "c")) == {"gre": 2}


@pytest.mark.parametrize(
    "table", ["participant_id,age\nsub-1,1.5\n", "Our study\nParticipant ID;Age\nsub-1;1,5\n"]
)
def test_participants_are_read_as_a_spreadsheet_saves_them(tmp_path, table):
    (tmp_path / "participants.tsv").write_text(table)
    assert patient_of(tmp_path / "sub-1" / "anat" / "sub-1_T1w.nii.gz").age == 1.5


def test_a_bids_subject(tmp_path):
    (tmp_path / "participants.tsv").write_text(
        "participant_id\tage\tsex\nsub-07\t71\tM\nsub-1\tn/a\tF\n"
    )
    (tmp_path / "dwi.bval").write_text("0 1000")
    session = tmp_path / "sub-07" / "ses-post"
    for value, name in enumerate(["run-1_T1w", "run-2_T1w", "ce-gad_T1w"], 1):
        save(session / "anat" / f"sub-07_ses-post_{name}", value)
    save(
        session / "anat" / "sub-07_ses-post_T2w",
        4,
        RepetitionTime=9,
        EchoTime=0.1,
        InversionTime=2.5,
    )
    save(session / "dwi" / "sub-07_ses-post_dwi", [weighted(0), weighted(1000)])
    opened = read(tmp_path / "sub-07")
    assert list(values(opened).items())[:3] == [("t1", 2), ("t1c", 3), ("flair", 4)]
    assert opened.sequences["adc"]["computed"]
    assert (opened.study.age, opened.study.sex) == (71, "male")
    save(tmp_path / "sub-07" / "ses-pre" / "anat" / "sub-07_ses-pre_T1w", 9)
    with pytest.raises(InputError, match="2 studies"):
        read(tmp_path / "sub-07")
    assert values(read(tmp_path / "sub-07", {}, {"study": 2})) == {"t1": 9}


def test_labels_go_back_on_the_stored_grid(tmp_path):
    marked = np.zeros(SHAPE)
    marked[1, 2, 3] = 1
    source = save(tmp_path / "scan 01", marked, spacing=(-4, 4, -5))
    with open_scan(source) as opened:
        [(sequence, image)] = opened.study.images.items()
        opened.write_labels(
            sequence, LabelMap(image.data.astype(int), image.grid), tmp_path / "a/b.nii"
        )
    written = nibabel.load(tmp_path / "a/b.nii")
    assert opened.sequences["t1"]["assumed"]
    np.testing.assert_array_equal(written.get_fdata(), marked)
    np.testing.assert_array_equal(written.affine, nibabel.load(source).affine)


def test_a_zip_beside_loose_images_is_not_passed_over_in_silence(tmp_path):
    save(tmp_path / "more" / "flair")
    save(tmp_path / "study" / "t1")
    shutil.make_archive(tmp_path / "study" / "more", "zip", tmp_path / "more")
    assert "Zips left unopened" in read(tmp_path / "study").warnings[0]


def test_a_zip_and_errors_inside_it(tmp_path):
    flair = save(tmp_path / "study" / "flair", 3)
    shutil.make_archive(tmp_path / "good", "zip", tmp_path, "study")
    assert values(read(tmp_path / "good.zip")) == {"flair": 3}
    flair.write_text("text")
    shutil.make_archive(tmp_path / "bad", "zip", tmp_path, "study")
    with pytest.raises(InputError, match=r"bad\.zip/study/flair"):
        read(tmp_path / "bad.zip")


def test_nifti_needs_no_heavy_library(tmp_path):
    save(tmp_path / "t1")
    code = (
        "import pathlib, sys; from wetread.studies.opening import open_study\n"
        "with open_study(pathlib.Path(sys.argv[1])): print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path], capture_output=True, text=True, check=True
    )
    # nibabel imports pydicom by itself, where it is installed.
    assert not {"wetread.studies.dicom.headers", "polars", "sklearn"} & set(done.stdout.split())


def test_two_converted_examinations_in_one_folder_are_never_mixed(tmp_path):
    def convert(time, number):
        name = f"DICOM_Ax_T1_head_{time}_{number}"
        save(tmp_path / name, number, SeriesNumber=number, SeriesDescription="Ax T1 head")

    convert(20240506090000, 3)
    convert(20240506090000, 4)
    assert values(read(tmp_path)) == {"t1": 4}
    convert(20250101120000, 7)
    with pytest.raises(InputError, match="one patient's"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("times", "t1"), [(("09:00", "09:20", "09:30"), 1), (("23:50", "00:10", "00:05"), 3)]
)
def test_side_files_tell_which_t1_came_after_contrast(tmp_path, times, t1):
    for number, (name, time) in enumerate(
        zip(["ax_t1", "t1_post", "sag_t1"], times, strict=True), 1
    ):
        save(tmp_path / name, number, SeriesNumber=number, AcquisitionTime=f"{time}:00.0")
    assert values(read(tmp_path))["t1"] == t1


def test_bids_inheritance_field_maps_and_no_agent(tmp_path):
    subject = tmp_path / "sub-1"
    save(subject / "anat" / "sub-1_T1w", 1, ContrastBolusIngredient="NONE")
    save(subject / "anat" / "sub-1_acq-late_T1w", 2)
    save(subject / "fmap" / "sub-1_acq-gre_magnitude1", 3)
    save(subject / "dwi" / "sub-1_acq-fast_dwi", [weighted(0), weighted(1000)])
    (tmp_path / "acq-late_T1w.json").write_text('{"ContrastBolusIngredient": "GADOLINIUM"}')
    (tmp_path / "dwi.bval").write_text("0 500")
    (subject / "sub-1_acq-fast_dwi.bval").write_text("0 1000")
    opened = read(subject)
    assert list(values(opened)) == ["t1", "t1c", "dwi", "adc"]
    assert opened.sequences["dwi"]["b_value"] == 1000


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text() | st.just(10**400), st.lists
)
FIELDS = "SeriesDescription SeriesNumber ImageType EchoTime RepetitionTime AcquisitionTime"


@settings(max_examples=25)
@given(JSON | st.dictionaries(st.sampled_from(FIELDS.split()), JSON), st.binary(max_size=30))
def test_any_side_file_or_participants_row_gives_a_study_or_a_refusal(tmp_path_factory, side, row):
    root = tmp_path_factory.mktemp("bids")
    for run in "12":
        save(root / "sub-1" / "anat" / f"sub-1_acq-{run}_T1w")
    (root / "T1w.json").write_text(json.dumps(side))
    (root / "participants.tsv").write_bytes(b"participant_id\tage\tsex\nsub-1\t" + row)
    with suppress(InputError):
        assert read(root / "sub-1").study.images


@pytest.mark.skipif(sys.platform != "linux", reason="others allow no such name")
def test_a_file_name_that_is_not_unicode_is_listed(tmp_path, run_wetread, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8:strict")
    save(tmp_path / "sch\udce4del_T1")
    assert "named as T1" in run_wetread("series", tmp_path).stdout


def test_one_bids_subject_may_label_acquisitions_freely(tmp_path):
    for number, label in enumerate(["coilA", "coilB"], 1):
        name = f"sub-01_acq-{label}_T1w"
        save(tmp_path / name, number, SeriesNumber=number, SeriesDescription="T1")
    assert values(read(tmp_path)) == {"t1": 2}


@pytest.mark.parametrize("steps", [(1, 1, 1), (0.9, 0.9, 5), (-1, -1, 1), (-2, -2, 4)])
def test_an_affine_that_a_library_made_up_is_refused(tmp_path, steps):
    file = tmp_path / "flair.nii"
    affine = np.diag([*steps, 1.0])
    nibabel.Nifti1Image(ADC, affine).to_filename(file)
    for opening in (open_study, open_scan):
        with pytest.raises(InputError, match="left cannot be told"), opening(file):
            pass
    affine[1, 3] = 239  # as in BraTS
    nibabel.Nifti1Image(ADC, affine).to_filename(file)
    assert list(read(file).study.images) == ["flair"]
