"""Rigid registration of one sequence to another (Appendix E3), with a check on the result."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from wetread.core.errors import MirroredScanError, UnusableScanError
from wetread.core.host.memory import is_out_of_memory
from wetread.core.images import Floats, Fractions, Image, Volume, bounding_window, transform_points
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.doubts.likeness import LEAST_LIKENESS, check_same_head
from wetread.mri.anatomy.doubts.orientation import find_upright_head
from wetread.mri.anatomy.doubts.quality import check_coverage
from wetread.mri.anatomy.doubts.size import blaming_size
from wetread.mri.anatomy.intensity import fit_shading
from wetread.mri.anatomy.locate import brain_grid, head_at, pose_of
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.anatomy.pose import STANDARD_CENTRES
from wetread.mri.geometry import resample
from wetread.mri.networks.runtime import Network

_SAMPLES = 24_000
# How far a turn of one radian moves typical brain, in millimetres. The fit measures in this unit:
# its steps have a set length, which in millimetres could all be spent on a turn of a radian.
_LEVER_ARM = 45.0
# A fit that the network disputes needs more evidence. Mass effect alone can cost it 7 mm.
_LEAST_INFORMATION, _INFORMATION_PER_MM = 0.05, 0.01
# No head is symmetric: even fitted, its mirror image shares under 70% as much information.
_MIRROR_MARGIN, _LEAST_MIRRORED = 1.1, 0.1
# Millimetres between the network's pose and the headers': a second start is tried in this range.
_DISPUTED, _FAR = 3.0, 20.0
_NO_FIT = "it did not register to the other sequences"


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


def _to_itk(volume: Volume, pose: Floats) -> sitk.Image:
    """A volume whose grid is square to `pose`, in that pose's coordinates with axes reversed."""
    converted = sitk.GetImageFromArray(volume.data)
    converted.SetSpacing((volume.grid.spacing[::-1] / _LEVER_ARM).tolist())
    origin = (np.linalg.inv(pose) @ volume.grid.affine)[2::-1, 3]
    converted.SetOrigin((origin / _LEVER_ARM).tolist())
    return converted


def _prepared(image: Image, brain: Fractions, pose: Floats, margin: int) -> tuple[Volume, Volume]:
    """The flattened brain with outliers clipped, and where to compare it."""
    grid = brain_grid(pose)
    voxels = fit_shading(image, brain).removed_from(resample(image, grid)).data
    tissue = resample(brain.of(*range(Structure.VENTRICLE, len(Structure))), grid).data > 0.3
    window = bounding_window(tissue, margin)
    # With no margin, only the brain is sampled; with one, those samples may land anywhere in it.
    mask = voxels != 0 if margin else (voxels != 0) & tissue
    clipped = np.clip(voxels, 0, float(np.percentile(voxels[tissue], 99.5)))
    return Volume(clipped, grid).cropped(window), Volume(mask.view(np.uint8), grid).cropped(window)


def _shift(residual: Floats) -> float:
    """How far it moves the nuclei, in millimetres."""
    moved = transform_points(residual, STANDARD_CENTRES)
    return float(np.linalg.norm(moved - STANDARD_CENTRES, axis=1).mean())


class _Comparison:
    """The mutual information of two prepared scans, each in its own standard pose."""

    def __init__(self, fixed: list[sitk.Image], moving: list[sitk.Image]) -> None:
        self._images = fixed[0], moving[0]
        method = self._method = sitk.ImageRegistrationMethod()
        method.SetNumberOfWorkUnits(1)  # sums taken in one order repeat to the bit
        method.SetMetricAsMattesMutualInformation(32)
        method.SetMetricFixedMask(fixed[1])
        method.SetMetricMovingMask(moving[1])
        method.SetMetricSamplingStrategy(method.RANDOM)
        voxels = sitk.GetArrayViewFromImage(fixed[1]).sum()
        method.SetMetricSamplingPercentage(min(_SAMPLES / voxels, 1.0), seed=1)
        method.MetricUseFixedImageGradientFilterOff()
        method.MetricUseMovingImageGradientFilterOff()
        method.SetInterpolator(sitk.sitkLinear)
        method.SetOptimizerAsRegularStepGradientDescent(
            learningRate=1.0 / _LEVER_ARM,
            minStep=0.01 / _LEVER_ARM,
            numberOfIterations=100,
            relaxationFactor=0.6,
            gradientMagnitudeTolerance=1e-10,
        )

    def _unfitted(self, *, mirrored: bool) -> float:
        self._method.SetInitialTransform(sitk.ScaleTransform(3, (1, 1, -1 if mirrored else 1)))
        return -float(self._method.MetricEvaluate(*self._images))

    def is_mirrored(self, fitted: float) -> bool:
        """Whether the mirror image clearly beats the scan, as it lies and as `fitted`."""
        to_beat = self._unfitted(mirrored=True) / _MIRROR_MARGIN
        return to_beat > max(fitted, _LEAST_MIRRORED) and to_beat > self._unfitted(mirrored=False)

    def fit(self, start: Floats) -> tuple[Floats, float]:
        rigid = sitk.Euler3DTransform()
        rigid.SetMatrix(start[2::-1, 2::-1].ravel().tolist(), 1e-4)
        rigid.SetTranslation((start[2::-1, 3] / _LEVER_ARM).tolist())
        self._method.SetInitialTransform(rigid)
        self._method.Execute(*self._images)
        residual = np.eye(4)
        residual[:3, :3] = np.reshape(rigid.GetMatrix(), (3, 3))[::-1, ::-1]
        residual[:3, 3] = np.multiply(rigid.GetTranslation()[::-1], _LEVER_ARM)
        return residual, -float(self._method.GetMetricValue())


class Registrar:
    """Registers sequences to one reference. Safe to call from several threads."""

    def __init__(self, reference: Image, anatomy: Anatomy, network: Network) -> None:
        self._pose, self._head, self._network = anatomy.pose, anatomy.brain, network
        self._fixed = _prepared(reference, anatomy.brain, anatomy.pose, margin=0)

    def __call__(self, image: Image, least_likeness: float = LEAST_LIKENESS) -> Registration:
        """Raises UnusableScanError if the sequence does not register or misses the nuclei."""
        with blaming_size(image):
            head = find_upright_head(image, self._network)
        return self.with_head(image, head, least_likeness)

    def with_head(self, image: Image, head: Fractions, least_likeness: float) -> Registration:
        """For a scan in which the network has found the `head` already."""
        pose = pose_of(head)
        check_coverage(image, pose)
        # Both heads are in the standard pose already, so only a few millimetres are left to find.
        pair = _Comparison(
            [_to_itk(volume, self._pose) for volume in self._fixed],
            [_to_itk(volume, pose) for volume in _prepared(image, head, pose, margin=4)],
        )
        try:
            residual, information = pair.fit(np.eye(4))
            # Mass effect can mislead the network, and most patients have hardly moved.
            unmoved = np.linalg.inv(pose) @ self._pose
            if _DISPUTED < _shift(unmoved) < _FAR:
                residual, information = max(
                    (residual, information), pair.fit(unmoved), key=lambda fit: fit[1]
                )
            if pair.is_mirrored(information):
                raise MirroredScanError("it and the other scan are mirror images")
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
            raise UnusableScanError(_NO_FIT) from error
        transform = self._pose @ np.linalg.inv(pose @ residual)
        moved = Fractions(head.data, head.grid.moved(transform))
        alike = check_same_head(self._head, moved, least_likeness)
        disagreement = _shift(residual)
        if information < _LEAST_INFORMATION + _INFORMATION_PER_MM * disagreement:
            raise UnusableScanError(_NO_FIT)
        return Registration(transform, round(information, 3), round(disagreement, 2), alike)

    def beside(self, image: Image, partner: Registration | None) -> Registration:
        """For a scan that cannot have moved against another, which is the reference if None."""
        transform = partner.transform if partner else np.eye(4)
        head = head_at(image.moved(transform), self._pose, self._network)
        alike = check_same_head(self._head, head)
        if partner is None:
            return Registration(transform, None, None, alike)
        return replace(partner, likeness=alike)
