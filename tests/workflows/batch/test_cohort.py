import csv
import hashlib
import shutil
from contextlib import nullcontext

import numpy as np
import pytest
from dicom_simulated import write_series

import wetread
from wetread.core.errors import InputError
from wetread.core.images import Grid, Image
from wetread.core.sequences import Sequence
from wetread.workflows.batch import diagnose as module
from wetread.workflows.batch.cohort import read_cohort


def test_bids_sessions_are_studies(tmp_path):
    for folder in ("sub-1/ses-a/anat", "sub-1/ses-b/anat", "sub-2/anat", "code", "derivatives/x"):
        (tmp_path / "bids" / folder).mkdir(parents=True)
    (tmp_path / "bids/dataset_description.json").write_text("{}")
    ids = [member.id for member in read_cohort(tmp_path / "bids", tmp_path / "out")]
    assert ids == ["sub-1_ses-a", "sub-1_ses-b", "sub-2"]


def test_folders_that_name_their_patient_get_other_ids(tmp_path):
    image, folder = (
        Image(np.ones((2, 2, 2), np.float32), Grid.centred((2, 2, 2), 1)),
        tmp_path / "in",
    )
    for name in ("Test_Patient_2024", "TEST0001", "case7", "test_3"):
        write_series(image, Sequence.T1, folder / name)
    write_series(image, Sequence.T1, folder / "P0042", PatientName="P0042", PatientID="P0042")
    shutil.make_archive(folder / "PATIENT, TEST", "zip", folder / "case7")
    ids = [member.id for member in read_cohort(folder, tmp_path / "out")]
    assert [name for name in ids if not name.startswith("study-")] == ["P0042", "case7"]
    assert "TEST0001" in [member.id for member in read_cohort(folder, tmp_path / "out", True)]


def test_what_may_be_a_study_is_not_left_out_in_silence(tmp_path, monkeypatch):
    (tmp_path / "in/a").mkdir(parents=True)
    for name in ("b.7z", "c.tar.gz", "d_t1.nii", "notes.txt"):
        (tmp_path / "in" / name).touch()
    monkeypatch.setattr(module, "run_tasks", lambda *_: nullcontext([]))
    [warning] = wetread.batch(tmp_path / "in", tmp_path / "out").warnings
    assert "left out: 3." in warning


def export_named_by_accession(cohort, study="test"):
    image = Image(np.ones((2, 2, 2), np.float32), Grid.centred((2, 2, 2), 1))
    write_series(image, Sequence.T1, cohort / "0012345", study)
    return cohort


def test_an_id_does_not_follow_from_the_folders_name_but_stays_the_same(tmp_path):
    def id_of(cohort):
        return read_cohort(cohort, tmp_path / "out")[0].id

    first = id_of(export_named_by_accession(tmp_path / "first"))
    assert id_of(export_named_by_accession(tmp_path / "exported_again")) == first
    assert id_of(export_named_by_accession(tmp_path / "other", "another UID")) != first

    of_release_0_4 = f"study-{hashlib.sha256(b'0012345').hexdigest()[:10]}"
    assert first != of_release_0_4
    (tmp_path / "out" / of_release_0_4).mkdir(parents=True)
    assert id_of(tmp_path / "first") == of_release_0_4


def test_the_table_of_ids_leads_to_the_studies_and_stays_out_of_the_results(tmp_path, monkeypatch):
    cohort, output = export_named_by_accession(tmp_path / "in"), tmp_path / "out"
    monkeypatch.setattr(module, "run_tasks", lambda *_: nullcontext([]))
    with pytest.raises(InputError, match="would be shared"):
        wetread.batch(cohort, output, ids=output / "ids.csv")
    wetread.batch(cohort, output, ids=tmp_path / "ids.csv")
    [member] = read_cohort(tmp_path / "ids.csv", output)
    assert member.path == cohort / "0012345"
    with (output / "summary.csv").open() as file:
        assert [row["id"] for row in csv.DictReader(file)] == [member.id]


@pytest.mark.parametrize("rows", ["../x,s", "a,s\nA,t", ",s", "summary.csv,s", "a,out/a", "a,."])
def test_ids_and_paths_that_would_do_harm_are_refused(tmp_path, rows):
    (tmp_path / "cohort.csv").write_text(f"id,path\n{rows}\n")
    with pytest.raises(InputError):
        wetread.batch(tmp_path / "cohort.csv", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("person", "name"),
    [
        ("TÉST^PATIENT", "Test 2024"),
        ("TE^ST", "st_te"),
        ("=試験^患者", "試験患者"),
        ("A^TEST", "0012345"),
    ],
)
def test_a_name_is_found_however_it_is_spelled_or_packed(tmp_path, person, name):
    image = Image(np.ones((2, 2, 2), np.float32), Grid.centred((2, 2, 2), 1))
    headers = {"PatientName": person, "SpecificCharacterSet": "ISO_IR 192"}
    write_series(image, Sequence.T1, tmp_path / "series", **headers)
    shutil.make_archive(tmp_path / "in" / name / "1", "zip", tmp_path / "series")
    shutil.make_archive(tmp_path / "in" / name, "zip", tmp_path / "in" / name)
    ids = [member.id for member in read_cohort(tmp_path / "in", tmp_path / "out")]
    assert [own[:6] for own in ids] == ["study-"] * 2


def test_a_mistyped_file_fails_its_study_but_a_finding_does_not(tmp_path):
    (tmp_path / "a.csv").write_text("id,path,flair\na,s,s/flair.ni\nb,s,increased\nc,s,n/a\n")
    members = read_cohort(tmp_path / "a.csv", tmp_path / "out")
    assert [bool(member.fault) for member in members] == [True, False, False]
