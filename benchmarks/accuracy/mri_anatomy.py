"""Accuracy of the anatomy stage: Dice, agreement across contrasts, up-sampling, registration."""

import numpy as np

from benchmarks.mri_data import HELD_OUT, labelled_heads, matching, parser, read_image
from wetread.core.anatomy import NUCLEI, Region
from wetread.core.errors import UnusableScanError
from wetread.core.images import Image, transform_points
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.formats.nifti import open_nifti, stem
from wetread.metrics.masks import dice
from wetread.mri.anatomy.alignment import align_study
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.doubts.likeness import LEAST_LIKENESS, LEAST_LIKENESS_OF_GRE
from wetread.mri.anatomy.labels import label_regions
from wetread.mri.anatomy.registration import Registrar
from wetread.mri.anatomy.segment import box_grid, find_anatomy
from wetread.mri.anatomy.upsampling import upsample
from wetread.mri.geometry import resample, rotation, translation
from wetread.mri.simulate.fields import blur
from wetread.mri.simulate.heads import head_from_labels
from wetread.mri.simulate.study import Scanner
from wetread.workflows.mri.models import Models


def overlap(first, second):
    return [dice(first == region, second == region) for region in Region]


def report(title, scores):
    scores = np.array(scores)
    each = ", ".join(
        f"{n} {v:.3f}" for n, v in zip(NUCLEI, scores.mean(0).reshape(4, 2).mean(1), strict=True)
    )
    print(
        f"{title}: mean {scores.mean():.3f}, worst {scores.mean(1).min():.3f}, "
        f"n {len(scores)} ({each})"
    )


def five_mm(image):
    return resample(image, image.grid.binned((1, 1, 5)))


def majority(labels, grid):
    slabs = labels[:, :, : 5 * grid.shape[2]].reshape(*grid.shape, 5)
    return sum(region.value * ((slabs == region).sum(axis=-1) >= 3) for region in Region)


def heads_with_truth(data):
    for head in labelled_heads(data):
        yield read_image(head / "t1.nii.gz"), open_nifti(head / "deepgray.nii.gz").labels().data


def against_human_labels(data, model):
    scores = {}
    for image, truth in heads_with_truth(data):
        nuclei = np.isin(truth, [*Region.pair("thalamus"), *Region.pair("putamen")])
        sagittal = resample(image, image.grid.binned((7, 1, 1)))
        tilt = (
            translation(image.grid.centre)
            @ rotation(np.array([25, 15, -20]))
            @ translation(-image.grid.centre)
        )
        for title, scan, back in (
            ("1 mm", image, np.eye(4)),
            ("7 mm sagittal", sagittal, np.eye(4)),
            ("tilted by 35 degrees", image.moved(tilt), tilt),
            (
                "thalami and putamina halved",
                Image(image.data * blur(1 - 0.5 * nuclei.astype("f4"), 0.7), image.grid),
                np.eye(4),
            ),
            (
                "thalami and putamina 50% brighter",
                Image(image.data * blur(1 + 0.5 * nuclei.astype("f4"), 0.7), image.grid),
                np.eye(4),
            ),
        ):
            found = label_regions(find_anatomy(scan, model), image.grid.moved(back))
            scores.setdefault(title, []).append(overlap(found.data, truth))
        thick = five_mm(image)
        found = label_regions(find_anatomy(thick, model), thick.grid)
        scores.setdefault("5 mm", []).append(overlap(found.data, majority(truth, thick.grid)))
    for title, rows in scores.items():
        report(title, rows)


def upsampling(data, model):
    scores = {"linear": [], "cubic": [], "non-local": []}
    for image, truth in heads_with_truth(data):
        thick = five_mm(image)
        rough = find_anatomy(thick, model)
        box = box_grid(rough.pose)
        for title, sharper in zip(
            scores, (None, resample(thick, box, cubic=True), upsample(thick, box)), strict=True
        ):
            found = label_regions(find_anatomy(thick, model, sharper), thick.grid)
            scores[title].append(overlap(found.data, majority(truth, thick.grid)))
    for title, rows in scores.items():
        report(f"5 mm, {title}", rows)


def studies_with_t1(data, names):
    studies = matching(data, "studies/*")
    return [study for study in studies if study.name in names and (study / "t1.nii.gz").exists()]


def across_contrasts(data, model):
    scores = {}
    for study in studies_with_t1(data, HELD_OUT):
        images = {s: read_image(path) for s in Sequence if (path := study / f"{s}.nii.gz").exists()}
        aligned = align_study(Study(images), model)
        grid = box_grid(aligned.anatomy.pose)
        by_t1 = label_regions(aligned.anatomy, grid).data
        for sequence in aligned.registrations:
            try:
                alone = find_anatomy(aligned.images[sequence], model)
            except UnusableScanError as error:
                print(f"{study.name}, {sequence.label} alone: {error}")
                continue
            scores.setdefault(sequence, []).append(overlap(label_regions(alone, grid).data, by_t1))
    for sequence, rows in scores.items():
        report(f"{sequence.label} alone against T1 alone", rows)


def known_motion(rng, centre):
    """20 mm and 15 degrees, in random directions."""
    shift, turn = (
        size * v / np.linalg.norm(v)
        for size, v in zip((20, 15), rng.normal(size=(2, 3)), strict=True)
    )
    return translation(centre + shift) @ rotation(turn) @ translation(-centre)


def motion_errors(rng, fixed, others, model, exact):
    """Mean displacement over the white matter. Real pairs have no true alignment, so their own
    registration before the motion stands in for it."""
    anatomy = find_anatomy(fixed, model)
    register = Registrar(fixed, anatomy, model.head)
    white = np.argwhere(anatomy.brain.data[Structure.WHITE_MATTER] > 0.5)
    points = transform_points(anatomy.brain.grid.affine, white)
    for name, image in others.items():
        least = LEAST_LIKENESS_OF_GRE if name in ("gre", "swi") else LEAST_LIKENESS
        motion = known_motion(rng, anatomy.pose[:3, 3])
        padded = image.grid.cropped(tuple(slice(-n // 6, n + n // 6) for n in image.grid.shape))
        try:
            found = register(resample(image.moved(motion), padded), least).transform @ motion
            true = np.eye(4) if exact else register(image, least).transform
        except UnusableScanError as error:
            print(f"a {'simulated' if exact else 'real'} {name} was refused: {error}")
            continue
        yield np.linalg.norm(
            transform_points(found, points) - transform_points(true, points), axis=1
        ).mean()


def registration(data, model):
    rng, errors = np.random.default_rng(0), {"real": [], "simulated": []}
    for study in studies_with_t1(data, (*HELD_OUT[1::2], "glioma_ucsf")):
        scans = {stem(path): read_image(path) for path in sorted(study.glob("*.gz"))}
        errors["real"] += motion_errors(rng, scans.pop("t1"), scans, model, False)
    for path in matching(data, "labelmaps/*.nii.gz")[:3]:
        scanner = Scanner(rng, head_from_labels(open_nifti(path).labels()))
        scans = dict(scanner.scan(None, restless=False).images)
        errors["simulated"] += motion_errors(rng, scans.pop(Sequence.T1), scans, model, True)
    for kind, found in errors.items():
        print(
            f"registration, {kind}: mean {np.mean(found):.2f} mm, "
            f"worst {max(found):.2f} mm, n {len(found)}"
        )


PARTS = {
    "dice": against_human_labels,
    "contrasts": across_contrasts,
    "upsampling": upsampling,
    "registration": registration,
}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    arguments = options.parse_args()
    for part in arguments.only:
        PARTS[part](arguments.data, Models.load(arguments.model).anatomy)
