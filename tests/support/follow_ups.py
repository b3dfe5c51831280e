"""Made-up follow-up studies: a real study scanned again, with or without a painted change."""

import numpy as np
from scipy import ndimage

from wetread.core.images import Grid, Image, transform_points
from wetread.core.study import Study
from wetread.mri.anatomy.classes import Structure
from wetread.mri.geometry import resample, resample_labels, rotation, translation
from wetread.mri.lesions.frame import points_where
from wetread.mri.simulate.fields import smooth_noise

RESCANS = ("moved", "another scanner", "5 mm slices", "top cut off")


def rescanned(study, kind, rng):
    """The study again, and the matrix from its old world to its new one.

    Every kind is moved by up to 8 degrees and 8 mm, shaded, rescaled, and given 3% noise.
    Another scanner also has its own scale, blur and contrast, and bends the image by about 1 mm.
    """
    centre = next(iter(study.images.values())).grid.centre
    motion = translation(centre + rng.uniform(-8, 8, 3)) @ rotation(rng.uniform(-8, 8, 3))
    if kind == "another scanner":
        motion = motion @ np.diag([*rng.uniform(0.985, 1.015, 3), 1])
    motion = motion @ translation(-centre)
    images = {}
    for sequence, image in study.images.items():
        grid = image.grid
        if kind == "5 mm slices":
            grid = grid.binned(np.array([1, 1, max(5 / grid.spacing[2], 1)]))
            # A bell-shaped slice profile, which is not the one that wetread assumes.
            width = (
                np.sqrt(max(5**2 - image.grid.spacing[2] ** 2, 0.01) / 12) / image.grid.spacing[2]
            )
            image = Image(ndimage.gaussian_filter1d(image.data, width, 2), image.grid)
        voxels = resample(image.moved(motion), grid, average=False).data
        typical = np.median(voxels[voxels > voxels.mean()])
        voxels = voxels.clip(0, None) / typical
        if kind == "another scanner":
            bent = np.indices(grid.shape, np.float32)
            for axis, spacing in enumerate(grid.spacing):
                bent[axis] += 0.6 / spacing * smooth_noise(rng, grid, 80)
            voxels = ndimage.map_coordinates(voxels, bent, order=1, mode="nearest")
            voxels = ndimage.gaussian_filter(voxels, 0.6 / grid.spacing) ** rng.choice([0.75, 1.3])
        if sequence != "adc":
            voxels = voxels * np.exp(0.08 * smooth_noise(rng, grid, 100))
        voxels = np.abs(voxels + rng.normal(0, 0.03, grid.shape)) * (voxels > 0.02)
        scan = Image((voxels * 10 ** rng.uniform(1, 3)).astype(np.float32), grid)
        if kind == "top cut off":
            top = np.flatnonzero((voxels > 0.5).sum(axis=(0, 1)) > 200)[-1]
            last = round(top - 40 / grid.spacing[2])
            scan = scan.cropped((slice(0, grid.shape[0]), slice(0, grid.shape[1]), slice(0, last)))
        images[sequence] = scan
    return Study(images), motion


def plaque_sites(searched, count, rng):
    """Places in the white matter, 15 mm apart, and about 6 mm or more from any lesion."""
    sites = []
    white = points_where(searched.aligned.anatomy.brain.of(Structure.WHITE_MATTER), 0.8)
    white = rng.permutation(white + rng.uniform(-2, 2, white.shape))
    lesions = [points_where(scores, 0.5)[::3] for scores in searched.signal.maps.values()]
    lesions = np.concatenate([np.full((1, 3), np.inf), *lesions])
    for site in white:
        clear = np.linalg.norm(lesions - site, axis=1).min() > 6
        if clear and all(np.linalg.norm(site - other) > 15 for other in sites):
            sites.append(site)
        if len(sites) == count:
            break
    return np.array(sites)


def with_balls(image, sites, diameter, factors):
    """Each ball multiplies the signal. A voxel takes the share of it that the ball fills."""
    voxels = image.data.copy()
    for site, factor in zip(sites, factors, strict=True):
        around = Grid.centred((1, 1, 1), diameter, translation(site))
        window = image.grid.window_over(around, margin=1)
        fine = image.grid.cropped(window).binned(1 / 8)
        places = transform_points(fine.affine, np.moveaxis(np.indices(fine.shape), 0, -1))
        inside = np.linalg.norm(places - site, axis=-1) <= diameter / 2
        blocks = inside.reshape([n for size in fine.shape for n in (size // 8, 8)])
        voxels[window] *= 1 + (factor - 1) * blocks.mean(axis=(1, 3, 5))
    return Image(voxels, image.grid)


def with_tumor_replaced(study, tumor, filling):
    """In the mask `tumor`, each scan takes on `filling(sequence, voxels)`."""
    share = ndimage.gaussian_filter(ndimage.binary_dilation(tumor, iterations=3).astype("f"), 1)
    return Study(
        {
            sequence: Image(
                scan.data + share * (filling(sequence, scan.data) - scan.data), scan.grid
            )
            for sequence, scan in study.images.items()
        }
    )


def fluid(sequence, voxels):
    return (
        np.median(voxels[voxels > 0]) * (voxels > 0) * np.float32(2.2 if sequence == "t2" else 0.3)
    )


def white_matter(sequence, voxels):
    level = np.percentile(voxels[voxels > 0], 65 if sequence in ("t1", "t1c") else 40)
    return np.float32(level) * (voxels > 0)


def with_tumor_resized(study, truth, scale):
    """The tumor is scaled about its centre, and the brain within 25 mm of it gives way.

    Also returns the tumor's new volume over its old one.
    """
    grid = next(iter(study.images.values())).grid
    tumor = resample_labels(truth, grid).data > 0
    indices = np.indices(grid.shape, np.float32)
    centre = np.reshape(ndimage.center_of_mass(tumor), (3, 1, 1, 1)).astype(np.float32)
    coarse = (slice(None, None, 3),) * 3
    distance = ndimage.distance_transform_edt(~tumor[coarse], 3 * grid.spacing)
    weight = ndimage.gaussian_filter(np.clip(1.2 - distance / 25, 0, 1), 1)
    head = next(iter(study.images.values())).data[coarse] > 0
    weight *= np.clip(
        ndimage.distance_transform_edt(head, 3 * grid.spacing) / 12, 0, 1
    )  # the skull stays
    weight = ndimage.map_coordinates(weight, indices / 3, np.float32, order=1)
    source = indices + weight * (1 / scale - 1) * (indices - centre)
    images = {
        sequence: Image(ndimage.map_coordinates(image.data, source, order=1), grid)
        for sequence, image in study.images.items()
    }
    return Study(images), ndimage.map_coordinates(tumor, source, order=0).sum() / tumor.sum()
