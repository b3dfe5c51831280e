"""The standard pose: the origin amid the nuclei, and axes as in the ICBM152 template."""

import numpy as np

from wetread.core.anatomy import Region
from wetread.core.images import Floats, Grid, LabelMap, transform_points
from wetread.mri.geometry import fit_rigid

TEMPLATE_ORIGIN = np.array([0.0, -5.0, 6.0])
"""Where the standard origin lies in ICBM152 coordinates."""

# Centres of the right nuclei in ICBM152: the mean of the Allen and BigBrain atlases.
_RIGHT_CENTRES = {
    "caudate": (14.2, 9.0, 8.6),
    "putamen": (25.9, 1.6, 0.4),
    "pallidum": (19.3, -2.9, -1.5),
    "thalamus": (12.0, -19.0, 6.3),
}
STANDARD_CENTRES = (
    np.array(
        [
            np.multiply(_RIGHT_CENTRES[region.nucleus], (-1 if region.side == "left" else 1, 1, 1))
            for region in Region
        ]
    )
    - TEMPLATE_ORIGIN
)


def centre_of_mass(weights: Floats, grid: Grid) -> Floats:
    # Summed in double precision. In single, the last digits depend on the order of the voxels,
    # and the 8-bit networks that look from this pose would enlarge them.
    profiles = [weights.sum(axis=others, dtype=np.float64) for others in ((1, 2), (0, 2), (0, 1))]
    index = [profile @ np.arange(profile.size) / max(profile.sum(), 1e-9) for profile in profiles]
    return transform_points(grid.affine, index)


def pose_of_centres(centres: Floats) -> Floats:
    """The matrix from the standard pose to the world, given the centres in `Region` order."""
    return fit_rigid(STANDARD_CENTRES, centres)


def pose_of_labels(labels: LabelMap) -> Floats:
    masks = ((labels.data == region).astype(np.float32) for region in Region)
    return pose_of_centres(np.array([centre_of_mass(mask, labels.grid) for mask in masks]))
