import numpy as np
import pytest
from remembering import forgetful_networks
from scipy import ndimage

from wetread.core.anatomy import Region, Tissue
from wetread.core.errors import UnusableScanError
from wetread.core.images import Grid, Image, transform_points
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.formats.nifti import open_nifti
from wetread.metrics.masks import dice
from wetread.mri.anatomy.alignment import align_study
from wetread.mri.anatomy.classes import MIRRORED
from wetread.mri.anatomy.labels import label_regions, label_tissues
from wetread.mri.anatomy.model import AnatomyModel
from wetread.mri.anatomy.pose import STANDARD_CENTRES, TEMPLATE_ORIGIN
from wetread.mri.anatomy.segment import box_grid, find_anatomy
from wetread.mri.anatomy.upsampling import upsample
from wetread.mri.geometry import resample, rotation, translation

MODEL = AnatomyModel.shipped()


def mean_dice(first, second):
    return np.mean([dice(first == region, second == region) for region in Region])


def test_each_nucleus_is_one_piece_where_the_atlases_have_it(template, template_anatomy):
    regions = label_regions(template_anatomy, box_grid(template_anatomy.pose))
    for region, expected in zip(Region, STANDARD_CENTRES + TEMPLATE_ORIGIN, strict=True):
        mask = regions.data == region
        centre = transform_points(regions.grid.affine, np.argwhere(mask).mean(axis=0))
        assert np.linalg.norm(centre - expected) < 3
        assert (centre[0] < 0) == (region.side == "left")
        assert ndimage.label(mask, np.ones((3, 3, 3)))[1] == 1


def test_tissues_have_the_order_of_brightness_that_t1_gives(template, template_anatomy):
    regions = label_regions(template_anatomy, template.grid)
    tissues = label_tissues(template_anatomy, template, regions).data
    csf, cortex, white = (
        np.median(template.data[tissues == tissue]) for tissue in list(Tissue)[:3]
    )
    assert csf < cortex < white
    assert set(np.unique(tissues)) == {0, *Tissue}
    assert ((tissues == Tissue.DEEP_GRAY) == (regions.data > 0)).all()


@pytest.mark.parametrize("voxel", [(1, 1, 7), (6, 1, 1), (1, 6, 1)])
def test_a_tilted_head_in_thick_slices(template, template_anatomy, voxel):
    tilt = rotation(np.array([22.0, -12, 18]))
    scanner = Grid.centred(tuple(240 // size for size in voxel), voxel)
    found = find_anatomy(resample(template.moved(tilt), scanner), MODEL)
    grid = box_grid(template_anatomy.pose)
    expected = label_regions(template_anatomy, grid).data
    assert mean_dice(label_regions(found, grid.moved(tilt)).data, expected) > 0.85


@pytest.mark.parametrize("gain", [0.4, 1.6])
def test_a_diseased_thalamus_is_still_thalamus(template, template_anatomy, gain):
    thalamus = label_regions(template_anatomy, template.grid).data == Region.LEFT_THALAMUS
    lesion = ndimage.binary_erosion(thalamus, iterations=2)
    found = find_anatomy(
        Image(np.where(lesion, gain, 1).astype("f4") * template.data, template.grid), MODEL
    )
    assert (label_regions(found, template.grid).data[lesion] == Region.LEFT_THALAMUS).mean() > 0.95


def not_a_usable_brain(kind, template):
    rng, voxels = np.random.default_rng(0), template.data
    x, y, _ = np.indices(voxels.shape, sparse=True)
    radius = np.hypot(x - 98, y - 116) + np.zeros(voxels.shape)
    return {
        "empty": lambda: np.zeros_like(voxels),
        "noise": lambda: rng.random(voxels.shape),
        "limb": lambda: (radius < 60) * (1 + (radius < 18) + 0.1 * rng.random(voxels.shape)),
        "ct": lambda: np.where(voxels > 0, voxels / voxels.max() * 40, -1000),
        "top only": lambda: voxels * (np.arange(voxels.shape[2]) > 80),
        "upside down": lambda: voxels[:, :, ::-1],
        "back to front": lambda: voxels[::-1, ::-1],
        "slab": lambda: voxels * (abs(np.arange(voxels.shape[2]) - 80) < 7),
    }[kind]().astype(np.float32)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("empty", "same value"),
        ("noise", "no brain"),
        ("limb", "no brain"),
        ("ct", "a CT"),
        ("top only", "does not cover"),
        ("upside down", "upside down, as no patient lies"),
        ("back to front", "back to front, as no patient lies"),
        ("slab", "slab only 1. mm thick"),
    ],
)
def test_refusals_give_the_true_reason(template, kind, reason):
    study = Study({Sequence.T1: Image(not_a_usable_brain(kind, template), template.grid)})
    with pytest.raises(UnusableScanError, match=reason):
        align_study(study, MODEL)


@pytest.mark.parametrize("scale", [(0.1, 0.1, 0.1), (1.4, 1.4, 1.4), (1, 1, 12)])
def test_an_impossible_voxel_size_is_named_as_the_cause(template, scale):
    with pytest.raises(UnusableScanError, match="spacing"):
        find_anatomy(template.moved(np.diag([*scale, 1])), MODEL)


def test_a_head_with_its_axes_exchanged_is_refused(template):
    with pytest.raises(UnusableScanError, match=r"turned by \d+ degrees"):
        find_anatomy(template.moved(rotation(np.array([90.0, 0, 0]))), MODEL)


@forgetful_networks()
def test_registration_finds_a_known_motion_across_contrasts_and_repeats(template):
    motion = translation(np.array([12.0, -11, 11])) @ rotation(np.array([9.0, -8, 9]))
    inverted = np.where(template.data > 0, 1.3 * template.data.max() - template.data, 0)
    scanner = Grid.centred((230, 260, 56), (1, 1, 4))
    t2 = resample(Image(inverted, template.grid).moved(motion), scanner)
    study = Study({Sequence.T1: template, Sequence.T2: t2})
    first, second = (align_study(study, MODEL).transform(Sequence.T2) for _ in range(2))
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * 80
    assert np.linalg.norm(transform_points(first @ motion, corners) - corners, axis=1).max() < 0.5
    assert first.tobytes() == second.tobytes()


def test_bad_sequences_are_dropped_and_the_next_best_gives_the_anatomy(template):
    ct, top = (
        Image(not_a_usable_brain(kind, template), template.grid) for kind in ("ct", "top only")
    )
    aligned = align_study(
        Study({Sequence.T1: ct, Sequence.FLAIR: template, Sequence.GRE: top}), MODEL
    )
    assert aligned.reference is Sequence.FLAIR
    assert list(aligned.images) == [Sequence.FLAIR]
    assert "does not cover" in aligned.dropped[Sequence.GRE]


def test_upsampling_beats_cubic_and_keeps_the_measured_slices(template, template_anatomy):
    thick = resample(template, template.grid.binned((1, 1, 5)))
    box = Grid.centred((40, 40, 30), 1.0, template_anatomy.pose)
    thin = upsample(thick, box, guides=[template])
    truth = resample(template, thin.grid).data
    cubic = resample(thick, thin.grid, cubic=True).data
    assert np.abs(thin.data - truth).mean() < np.abs(cubic - truth).mean()
    slabs = thin.grid.binned((1, 1, 5))
    np.testing.assert_allclose(
        resample(thin, slabs).data, resample(thick, slabs).data, rtol=1e-3, atol=0.01
    )


@pytest.mark.parametrize("head", ["1000", "1122"])
def test_real_heads_against_human_labels(real_data, head):
    folder = real_data / "labelled" / head
    [image] = open_nifti(folder / "t1.nii.gz").images()
    truth = open_nifti(folder / "deepgray.nii.gz").labels()
    assert mean_dice(label_regions(find_anatomy(image, MODEL), image.grid).data, truth.data) > 0.82


def test_a_real_head_and_its_mirror_image_get_mirrored_nuclei(real_data):
    [image] = open_nifti(real_data / "studies/glioma_ucsf/flair.nii.gz").images()
    back = translation(np.array([image.grid.shape[0] - 1, 0, 0])) @ np.diag([-1, 1, 1, 1])
    grid = Grid(image.grid.shape, np.diag([-1, 1, 1, 1]) @ image.grid.affine @ back)
    straight, mirrored = (
        find_anatomy(scan, MODEL).box.data for scan in (image, Image(image.data[::-1], grid))
    )
    assert np.abs(straight - mirrored[MIRRORED, ::-1]).max() < 0.02
