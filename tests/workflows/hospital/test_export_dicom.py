import json
import shutil
import subprocess

import highdicom as hd
import nibabel
import numpy as np
import pydicom
import pytest
from dicom_simulated import write_series
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import wetread
from wetread.core.anatomy import Region
from wetread.core.errors import InputError
from wetread.core.images import Grid, Image, LabelMap, transform_points
from wetread.core.sequences import Sequence
from wetread.formats.dicom.marks import Marks, read_sources
from wetread.formats.dicom.segmentation import MaskSegment, segmentation
from wetread.formats.template import read_template
from wetread.mri.geometry import resample
from wetread.pages.key_images import SIGNAL_COLOURS
from wetread.studies.opening import open_study
from wetread.workflows.hospital.export_dicom import _read_stored, export_dicom

pytestmark = pytest.mark.filterwarnings(r"ignore::UserWarning")  # pytest undoes our own filter
NAME = "TÉST^PATIENT"
LESION = (24, 20, 30)  # in the right frontal white matter


def marked_points(seg, number):
    """In DICOM's patient coordinates, from the attributes alone: x grows to the patient's left."""
    shared = seg.SharedFunctionalGroupsSequence[0]
    along_row, down = np.reshape(shared.PlaneOrientationSequence[0].ImageOrientationPatient, (2, 3))
    between_rows, between_columns = shared.PixelMeasuresSequence[0].PixelSpacing
    frames = seg.pixel_array.reshape(-1, seg.Rows, seg.Columns)
    return np.array(
        [
            np.array(groups.PlanePositionSequence[0].ImagePositionPatient)
            + row * between_rows * down
            + column * between_columns * along_row
            for frame, groups in zip(frames, seg.PerFrameFunctionalGroupsSequence, strict=True)
            if (shared if "SegmentIdentificationSequence" in shared else groups)
            .SegmentIdentificationSequence[0]
            .ReferencedSegmentNumber
            == number
            for row, column in np.argwhere(frame)
        ]
    )


@settings(max_examples=10)
@given(st.tuples(*[st.floats(-180, 180)] * 3), st.sampled_from([1, -1]))
def test_a_segment_lies_on_its_own_source_pixel(tmp_path_factory, angles, handedness):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * [1, 1, handedness]
    grid, folder = Grid.centred((9, 12, 6), (2, 3, 7), pose), tmp_path_factory.mktemp("seg")
    voxels = np.zeros(grid.shape, np.float32)
    voxels[2, 7, 1] = 1
    files = write_series(Image(voxels, grid), Sequence.T1, folder)
    with open_study(folder) as opened:
        image = opened.study.images["t1"]
    labels = LabelMap((image.data > 0.5).astype(int), image.grid)
    segments = [MaskSegment(1, "increased signal", (255, 0, 0))]
    seg = segmentation(labels, segments, read_sources(files), Marks("key"), 1, "test")
    expected = transform_points(grid.affine, [2, 7, 1]) * [-1, -1, 1]
    np.testing.assert_allclose(marked_points(seg, 1), [expected], atol=0.01)
    source = pydicom.dcmread(files[1])
    [frame] = seg.PerFrameFunctionalGroupsSequence
    referenced = frame.DerivationImageSequence[0].SourceImageSequence[0]
    assert referenced.ReferencedSOPInstanceUID == source.SOPInstanceUID
    np.testing.assert_array_equal(seg.pixel_array, source.pixel_array > 0)


@pytest.mark.parametrize(("middle", "expected"), [("", "00"), ("01", "01")])
def test_a_segmentation_is_lossy_if_any_source_is(tmp_path, middle, expected):
    image = Image(np.ones((4, 4, 3), np.float32), Grid.centred((4, 4, 3), 1))
    files = write_series(image, Sequence.T1, tmp_path, LossyImageCompression="")
    source = pydicom.dcmread(files[1])
    source.LossyImageCompression, source.LossyImageCompressionMethod = middle, "ISO_10918_1"
    source.save_as(files[1])
    labels, segments = (
        LabelMap(image.data.astype(int), image.grid),
        [MaskSegment(1, "a", (255, 0, 0))],
    )
    seg = segmentation(labels, segments, read_sources(files), Marks("key"), 1, "test")
    assert seg.LossyImageCompression == expected
    assert ("LossyImageCompressionMethod" in seg) == (expected == "01")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A real diagnosis of a sagittal, slightly turned T1, with its left putamen marked abnormal."""
    folder, template = tmp_path_factory.mktemp("export"), read_template()
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("z", 8, degrees=True).as_matrix()[:, [1, 2, 0]]
    pose[:3, 3] = template.grid.centre
    image = resample(template, Grid.centred((110, 96, 60), (2, 2, 3), pose))
    places = transform_points(image.grid.affine, np.moveaxis(np.indices(image.grid.shape), 0, -1))
    image.data[np.linalg.norm(places - LESION, axis=-1) < 9] *= 1.7
    write_series(
        image,
        Sequence.T1,
        folder / "study",
        PatientName=NAME,
        SpecificCharacterSet="ISO_IR 100",
        StudyID=None,
        PatientSex="U",
        IssuerOfPatientID="TEST HOSPITAL",
        StudyDescription="MR Schädel",
        StudyTime="09:00:00",
        ProcedureCodeSequence=[hd.sr.CodedConcept("1", "99TEST", "Schädel")],
    )
    wetread.diagnose(folder / "study", folder / "result", detector="rule")
    regions = nibabel.load(folder / "result/t1/regions.nii.gz")
    marked = (regions.get_fdata() == Region.LEFT_PUTAMEN).astype(np.uint8)
    nibabel.Nifti1Image(marked, regions.affine).to_filename(folder / "result/t1/abnormal.nii.gz")
    export_dicom(folder / "study", folder / "result", folder / "out")
    return folder


def test_sides_and_volumes_read_back(exported):
    seg, result = (
        hd.seg.segread(exported / "out/nuclei.dcm"),
        json.loads((exported / "result/result.json").read_text()),
    )
    for region in Region:
        [number] = seg.get_segment_numbers(segment_label=region.label)
        points = marked_points(seg, number)
        assert (points[:, 0].mean() > 0) == (region.side == "left")
        assert len(points) * 0.012 == pytest.approx(
            result["measurements"][region.key]["volume_ml"], rel=0.2
        )
        kind = seg.SegmentSequence[number - 1].SegmentedPropertyTypeCodeSequence[0]
        side = kind.SegmentedPropertyTypeModifierCodeSequence[0].CodeValue
        assert side == {"left": "7771000", "right": "24028007"}[region.side]
    [putamen] = seg.get_segment_numbers(segment_label="left putamen")
    abnormal = pydicom.dcmread(exported / "out/abnormal-t1.dcm")
    np.testing.assert_allclose(marked_points(abnormal, 1), marked_points(seg, putamen))


def test_the_report_holds_the_result(exported):
    result = json.loads((exported / "result/result.json").read_text())
    report = hd.sr.srread(exported / "out/report.dcm")
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    assert (report.PreliminaryFlag, report.VerificationFlag) == ("PRELIMINARY", "UNVERIFIED")
    volumes = {
        group.tracking_identifier.replace(" ", "_"): group.get_measurements()[0].value
        for group in report.content.get_volumetric_roi_measurement_groups()
        if not group.tracking_identifier.startswith("lesion")
    }
    assert volumes == {key: one["volume_ml"] for key, one in result["measurements"].items()}
    groups = {g.tracking_identifier: g for g in report.content.get_image_measurement_groups()}
    [first] = groups["differential 1"].get_qualitative_evaluations()
    assert first.value.value == result["differential"][0]["diagnosis"]
    features = {
        one.name.value: one.value.value for one in groups["features"].get_qualitative_evaluations()
    }
    assert features["flair"] == "unknown"
    load = [one.value for one in groups["load in frontal lobe"].get_measurements()]
    assert load == list(result["brain"]["by_site"]["frontal_lobe"].values())


def test_a_lesion_has_its_segment_and_its_measurements(exported):
    stated = json.loads((exported / "result/result.json").read_text())["lesions"][0]
    seg = hd.seg.segread(exported / "out/lesions.dcm")
    [number] = seg.get_segment_numbers(segment_label="lesion 1")
    np.testing.assert_allclose(marked_points(seg, number).mean(0) * [-1, -1, 1], LESION, atol=2)
    content = hd.sr.srread(exported / "out/report.dcm").content
    groups = {g.tracking_identifier: g for g in content.get_volumetric_roi_measurement_groups()}
    group = groups["lesion 1"]
    assert group.referenced_segment.referenced_sop_instance_uid == seg.SOPInstanceUID
    assert [m.value for m in group.get_measurements()] == [
        stated["volume_ml"],
        stated["diameter_mm"],
    ]
    [site] = group.finding_sites
    assert (site.value.meaning, site.laterality.meaning) == ("Frontal lobe", "Right")
    texts = [
        e.value
        for e in pydicom.dcmread(exported / "out/report.dcm").iterall()
        if e.keyword == "TextValue"
    ]
    assert "Impression" in texts


def test_a_result_from_before_there_were_lesions_is_exported(exported, tmp_path):
    result = shutil.copytree(exported / "result", tmp_path / "result")
    stored = json.loads((result / "result.json").read_text())
    del stored["lesions"], stored["brain"]
    (result / "result.json").write_text(json.dumps(stored))
    (result / "lesions.nii.gz").unlink()
    names = {file.name for file in export_dicom(exported / "study", result, tmp_path / "out")}
    assert "report.dcm" in names and "lesions.dcm" not in names


def test_the_key_image_shows_left_on_the_right_and_nothing_far_from_the_nuclei(exported):
    picture = pydicom.dcmread(exported / "out/key-image-t1.dcm")
    _, columns = np.nonzero((picture.pixel_array[40:-60] == SIGNAL_COLOURS[1]).all(axis=2))
    assert picture.PatientOrientation == ["L", "P"]
    assert (picture.ConversionType, picture.BurnedInAnnotation) == ("WSD", "NO")
    assert columns.min() > picture.Columns / 2
    assert not picture.pixel_array[40:100, :60].any()


def test_everything_joins_the_study_as_research_and_only_dicom_names_the_patient(exported):
    source = pydicom.dcmread(next((exported / "study").iterdir()))
    objects = [pydicom.dcmread(file) for file in (exported / "out").iterdir()]
    assert sorted(data.Modality for data in objects) == ["KO", "OT", "SEG", "SEG", "SEG", "SR"]
    for data in objects:
        assert (data.StudyInstanceUID, data.PatientName) == (source.StudyInstanceUID, NAME)
        assert (data.IssuerOfPatientID, data.StudyDescription) == ("TEST HOSPITAL", "MR Schädel")
        assert data.SeriesDescription.startswith("RESEARCH")
    nuclei = pydicom.dcmread(exported / "out/nuclei.dcm")
    assert nuclei.ProcedureCodeSequence[0].CodeMeaning == "Schädel"
    for name in ("index.html", "result.json"):
        text = (exported / "result" / name).read_text()
        assert not any(
            part in text for part in (NAME, "TEST0001", "19600102", source.StudyInstanceUID)
        )


def test_documents_are_lists_and_not_running_text(exported):
    for name in ("report.dcm", "key-objects.dcm"):
        elements = pydicom.dcmread(exported / "out" / name).iterall()
        assert {e.value for e in elements if e.keyword == "ContinuityOfContent"} == {"SEPARATE"}


def test_the_private_coding_scheme_is_declared(exported):
    for name in ("report.dcm", "abnormal-t1.dcm"):
        [scheme] = pydicom.dcmread(exported / "out" / name).CodingSchemeIdentificationSequence
        assert scheme.CodingSchemeDesignator == "99WETREAD"


def dciodvfy_errors(folder):
    if not shutil.which("dciodvfy"):
        pytest.skip("dciodvfy (dicom3tools) is not installed")
    reports = [
        subprocess.run(["dciodvfy", file], capture_output=True, check=False)
        for file in folder.iterdir()
    ]
    assert reports
    return [
        line
        for r in reports
        for line in r.stderr.splitlines()
        if line.startswith((b"Error", b"Abort"))
    ]


def test_dciodvfy_finds_no_error(exported):
    assert dciodvfy_errors(exported / "out") == []


def test_another_study_or_a_missing_result_is_refused(exported, tmp_path, run_wetread):
    image = Image(np.ones((4, 4, 4), np.float32), Grid.centred((4, 4, 4), 1))
    write_series(image, Sequence.T1, tmp_path / "other", study="other")
    done = run_wetread(
        "export", "dicom", tmp_path / "other", exported / "result", "-o", tmp_path / "out"
    )
    assert (done.returncode, "is not the study" in done.stderr) == (2, True)
    with pytest.raises(InputError, match=r"result\.json"):
        export_dicom(exported / "study", tmp_path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_real_enhanced_export(real_data, tmp_path):
    study = real_data / "dicom" / "dcm_qa_xa30"
    wetread.diagnose(study, tmp_path / "result")
    export_dicom(study, tmp_path / "result", tmp_path / "out")
    seg = hd.seg.segread(tmp_path / "out/nuclei.dcm")
    regions = nibabel.load(tmp_path / "result/t1/regions.nii.gz")
    for number, region in enumerate(Region, 1):
        points = marked_points(seg, number) * [-1, -1, 1]
        indices = np.rint(transform_points(np.linalg.inv(regions.affine), points)).astype(int)
        assert sorted(indices.tolist()) == np.argwhere(regions.get_fdata() == region).tolist()
    assert all(frame.DerivationImageSequence for frame in seg.PerFrameFunctionalGroupsSequence)
    assert dciodvfy_errors(tmp_path / "out") == []


def test_corrected_masks_get_other_uids(exported, tmp_path):
    shutil.copytree(exported / "result", tmp_path / "result")
    (tmp_path / "result/t1/abnormal.nii.gz").unlink()
    keys = [_read_stored(folder / "result")[2] for folder in (exported, exported, tmp_path)]
    assert keys[0] == keys[1] != keys[2]
