"""The coarse step: find the brain and its pose anywhere in a scan."""

import math

import numpy as np
from scipy import ndimage

from wetread.core.errors import UnusableScanError
from wetread.core.images import Floats, Fractions, Grid, Image, bounding_window, transform_points
from wetread.mri.anatomy.classes import FIRST_NUCLEUS, HEAD_SPACING, MIRRORED, Structure, scale_head
from wetread.mri.anatomy.pose import centre_of_mass, pose_of_centres
from wetread.mri.geometry import resample, translation
from wetread.mri.networks.runtime import Network

_MAX_SEARCH = np.array([288.0, 288.0, 320.0])
_LEAST_NUCLEI_ML = 8.0
_LEAST_OFFSET = 0.05  # of the mean; in a magnitude image, noise reaches down to zero
_NO_BRAIN = "no brain with deep gray nuclei was found in it"


def brain_grid(pose: Floats) -> Grid:
    """Holds the whole brain and leaves out the neck."""
    return Grid.centred((96, 112, 96), HEAD_SPACING, pose @ translation(np.array([0, -12.0, -4.0])))


def tight_grid(head: Fractions, pose: Floats) -> Grid:
    """The part of `brain_grid` that lies inside the skull, with a small margin."""
    inside = head.grid.cropped(bounding_window(head.data[Structure.OUTSIDE] < 0.5, margin=1))
    return brain_grid(pose).cropped(brain_grid(pose).window_over(inside))


def _check_is_mri(image: Image) -> None:
    sample = image.data[::2, ::2]
    if sample.min() == sample.max():
        raise UnusableScanError("every voxel has the same value")
    if (sample < -700).mean() > 0.1 and (np.abs(sample - 30) < 70).mean() > 0.03:
        raise UnusableScanError("its values are Hounsfield units, so it is a CT and not an MRI")


def as_magnitude(image: Image) -> Image:
    """Refuse what cannot be an MRI, and put air back at zero where an offset has moved it."""
    _check_is_mri(image)
    sample = image.data.ravel()[::97]
    if sample.min() > _LEAST_OFFSET * sample.mean():
        return Image(image.data - image.data.min(), image.grid)
    faces = np.concatenate([image.data[[0, -1]].ravel(), image.data[:, [0, -1]].ravel()])
    air, lowest = float(np.median(faces)), float(np.percentile(sample, 5))
    if air == 0 and np.mean(sample[sample != 0] < 0) > 0.2:
        # Z-scored inside a mask. The darkest voxels, in fluid and vessels, were close to zero.
        floor = np.percentile(sample[sample != 0], 0.05)
        return Image(np.where(image.data == 0, 0, image.data - floor), image.grid)
    if lowest >= 0 or air > lowest / 2:
        return image
    return Image(image.data - air, image.grid)


def search_grid(image: Image, network: Network) -> Grid:
    """Upright, around all that is brighter than air, and cut below if the neck is very long."""
    sparse, multiple = image.data[:, ::2, ::2], network.plan.architecture.multiple
    window = bounding_window(sparse > sparse.mean() / 2)
    ends = [
        (n * part.start - 0.5, n * part.stop - 0.5)
        for n, part in zip((1, 2, 2), window, strict=True)
    ]
    corners = transform_points(image.grid.affine, np.array(np.meshgrid(*ends)).reshape(3, -1).T)
    low, high = corners.min(axis=0), corners.max(axis=0)
    size = np.clip(high - low, 160, _MAX_SEARCH)
    centre = (low + high) / 2
    centre[2] = max(centre[2], high[2] - size[2] / 2)
    shape = tuple(int(n) * multiple for n in np.ceil(size / HEAD_SPACING / multiple))
    return Grid.centred(shape, HEAD_SPACING, translation(centre))


def by_mirror_image(network: Network, voxels: Floats) -> Floats:
    """The network's shares for the mirrored scan, turned back and with the sides renamed."""
    shares: Floats = network(voxels[None, ::-1])[MIRRORED, ::-1]
    return shares


def close_grid(head: Fractions, pose: Floats, network: Network) -> Grid:
    """The smallest view for the network that holds this head's brain, should it move a little."""
    whole, multiple = brain_grid(pose), network.plan.architecture.multiple
    window = []
    for part in whole.window_over(tight_grid(head, pose), margin=1):
        size = math.ceil((part.stop - part.start) / multiple) * multiple
        start = 2 * ((part.start + part.stop - size) // 4)  # even, so that the shares line up
        window.append(slice(start, start + size))
    return whole.cropped(tuple(window))


def head_on(image: Image, grid: Grid, network: Network, *, both_ways: bool = False) -> Fractions:
    """What the network finds in the part of a scan that `grid` covers."""
    voxels = scale_head(resample(image, grid).data)
    shares = network(voxels[None])
    if both_ways:
        shares = (shares + by_mirror_image(network, voxels)) / 2
    return Fractions(shares, grid.binned(network.plan.architecture.stride))


def pose_of(fractions: Fractions) -> Floats:
    """The pose that the largest cluster of nuclei gives."""
    reach = max(round(8 / fractions.grid.spacing[0]), 1)
    window = bounding_window(fractions.data[FIRST_NUCLEUS:].sum(axis=0) > 0.3, margin=reach)
    nuclei, grid = fractions.data[FIRST_NUCLEUS:, *window], fractions.grid.cropped(window)
    total = nuclei.sum(axis=0)
    clusters, count = ndimage.label(ndimage.maximum_filter(total > 0.3, 2 * reach + 1))
    masses = np.bincount(clusters.ravel(), total.ravel())[1:] * grid.voxel_volume / 1000
    if not count or masses.max() < _LEAST_NUCLEI_ML:
        raise UnusableScanError(_NO_BRAIN)
    weights = (nuclei * (clusters == masses.argmax() + 1)) ** 2
    return pose_of_centres(np.array([centre_of_mass(weight, grid) for weight in weights]))


def rough_head(image: Image, network: Network, *, both_ways: bool = False) -> Fractions:
    """A first look, at the whole scan as it lies."""
    return head_on(image, search_grid(image, network), network, both_ways=both_ways)


def find_head(image: Image, network: Network, *, both_ways: bool = False) -> Fractions:
    """Search the whole scan, then look again at the brain alone, set straight."""
    pose = pose_of(rough_head(image, network, both_ways=both_ways))
    return head_on(image, brain_grid(pose), network, both_ways=both_ways)
