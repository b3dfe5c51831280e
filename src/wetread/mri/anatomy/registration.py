"""Rigid registration of one sequence to another (Appendix E3), with a check on the result."""

from dataclasses import dataclass, replace

import numpy as np

from wetread.core.errors import MirroredScanError, UnusableScanError
from wetread.core.images import Floats, Fractions, Image, Mask, transform_points
from wetread.mri.anatomy.classes import TISSUE_CHANNELS, Structure
from wetread.mri.anatomy.doubts.likeness import LEAST_LIKENESS, check_same_head, likeness
from wetread.mri.anatomy.doubts.orientation import find_upright_head, head_near
from wetread.mri.anatomy.doubts.quality import check_coverage
from wetread.mri.anatomy.doubts.size import blaming_size
from wetread.mri.anatomy.information import Comparison, sample
from wetread.mri.anatomy.intensity import fit_shading
from wetread.mri.anatomy.locate import close_grid, head_on, pose_of, tight_grid
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.anatomy.pose import STANDARD_CENTRES
from wetread.mri.geometry import resample
from wetread.mri.networks.runtime import Network

# A fit that the network disputes needs more evidence. Mass effect alone can cost it 7 mm.
_LEAST_INFORMATION, _INFORMATION_PER_MM = 0.05, 0.01
# No head is symmetric: even fitted, its mirror image shares under 70% as much information.
_MIRROR_MARGIN, _LEAST_MIRRORED = 1.1, 0.1
# Millimetres between the network's pose and the headers': a second start is tried in this range.
_DISPUTED, _FAR = 3.0, 20.0


@dataclass(frozen=True, eq=False)
class Registration:
    transform: Floats
    """From the sequence's world to the reference's."""
    information: float | None
    """Mutual information over the brain, in nats."""
    disagreement: float | None
    """Millimetres between the nuclei as registered and as the network finds them on its own."""
    likeness: float
    """Up to 1: how alike the anatomy is that the network finds in each scan."""


def _prepared(image: Image, head: Fractions, pose: Floats) -> tuple[Image, Mask]:
    """The flattened brain in the standard pose, with outliers clipped, and where its tissue is."""
    grid = tight_grid(head, pose)
    scan = resample(image, grid)
    tissue = resample(head.of(Structure.VENTRICLE, *TISSUE_CHANNELS), grid).data > 0.3
    voxels = fit_shading(scan, head).removed_from(scan).data
    clipped = np.clip(voxels, 0, float(np.percentile(voxels[tissue], 99.5)))
    return Image(clipped, grid).moved(np.linalg.inv(pose)), tissue


def _shift(residual: Floats) -> float:
    """How far it moves the nuclei, in millimetres."""
    moved = transform_points(residual, STANDARD_CENTRES)
    return float(np.linalg.norm(moved - STANDARD_CENTRES, axis=1).mean())


def _is_mirrored(pair: Comparison, fitted: float) -> bool:
    """Whether the mirror image clearly beats the scan, as it lies and as `fitted`."""
    to_beat = pair.information(np.diag([-1.0, 1, 1, 1])) / _MIRROR_MARGIN
    return to_beat > max(fitted, _LEAST_MIRRORED) and to_beat > pair.information(np.eye(4))


class Registrar:
    """Registers sequences to one reference. Safe to call from several threads."""

    def __init__(self, reference: Image, anatomy: Anatomy, network: Network) -> None:
        self._pose, self._head, self._network = anatomy.pose, anatomy.brain, network
        self._view = close_grid(anatomy.brain, anatomy.pose, network)
        self._samples = sample(*_prepared(reference, anatomy.brain, anatomy.pose))

    def __call__(self, image: Image, least_likeness: float = LEAST_LIKENESS) -> Registration:
        """Raises UnusableScanError if the sequence does not register or misses the nuclei."""
        with blaming_size(image):
            head = head_near(image, self._network, self._pose, self._view)
            head = head or find_upright_head(image, self._network)
        return self.with_head(image, head, least_likeness)

    def with_head(self, image: Image, head: Fractions, least_likeness: float) -> Registration:
        """For a scan in which the network has found the `head` already."""
        pose = pose_of(head)
        check_coverage(image, pose)
        # Both heads are in the standard pose already, so only a few millimetres are left to find.
        pair = Comparison(self._samples, _prepared(image, head, pose)[0])
        residual, information = pair.fit(np.eye(4))
        # Mass effect can mislead the network, and most patients have hardly moved.
        unmoved = np.linalg.inv(pose) @ self._pose
        if _DISPUTED < _shift(unmoved) < _FAR:
            residual, information = max(
                (residual, information), pair.fit(unmoved), key=lambda fit: fit[1]
            )
        if _is_mirrored(pair, information):
            raise MirroredScanError("it and the other scan are mirror images")
        transform = self._pose @ np.linalg.inv(pose @ residual)
        moved = Fractions(head.data, head.grid.moved(transform))
        alike = check_same_head(self._head, moved, least_likeness)
        disagreement = _shift(residual)
        if information < _LEAST_INFORMATION + _INFORMATION_PER_MM * disagreement:
            raise UnusableScanError("it did not register to the other sequences")
        return Registration(transform, round(information, 3), round(disagreement, 2), alike)

    def beside(self, image: Image, partner: Registration | None) -> Registration:
        """For an ADC map, which cannot have moved against its DWI: the reference if None."""
        transform = partner.transform if partner else np.eye(4)
        head = head_on(image.moved(transform), self._view, self._network)
        if (alike := likeness(self._head, head)) < LEAST_LIKENESS:
            raise UnusableScanError(
                "it does not show the ventricles and sulci of the other sequences, so it seems to "
                "be another kind of map, such as FA, or another patient's"
            )
        if partner is None:
            return Registration(transform, None, None, alike)
        return replace(partner, likeness=alike)
