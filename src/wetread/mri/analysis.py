"""The image stages in order: anatomy, registration, checks, abnormal signal, lesions."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from wetread.core.anatomy import Region
from wetread.core.errors import UnusableScanError
from wetread.core.host.cores import serial_blas, usable_cores
from wetread.core.images import Image, LabelMap
from wetread.core.lesions import Lesions
from wetread.core.progress import Progress, silent
from wetread.core.sequences import Sequence
from wetread.core.signal import Measurements, Signal
from wetread.core.study import Study
from wetread.mri.anatomy.alignment import AlignedStudy, align_study
from wetread.mri.anatomy.labels import label_regions
from wetread.mri.anatomy.model import AnatomyModel
from wetread.mri.checks.contrast import ENHANCED_T1, ContrastCheck, check_contrast
from wetread.mri.checks.coverage import Coverage, measure_coverage
from wetread.mri.lesions.describe import describe_lesions
from wetread.mri.lesions.pieces import LesionMask
from wetread.mri.networks.runtime import Network
from wetread.mri.signal.detect import AbnormalSignal, detect_signal
from wetread.mri.signal.measure import flair_extension, measure


@dataclass(frozen=True, eq=False)
class SearchedStudy:
    """A study that is aligned, checked and searched for abnormal signal."""

    aligned: AlignedStudy
    contrast: ContrastCheck
    coverage: Mapping[Sequence, Coverage]
    signal: AbnormalSignal

    @property
    def dropped(self) -> dict[Sequence, str]:
        """The sequences that no finding rests on, and why."""
        return {**self.aligned.dropped, **self.contrast.misnamed}

    @property
    def trusted(self) -> dict[Sequence, Image]:
        """The aligned scans of all other sequences."""
        return {s: scan for s, scan in self.aligned.images.items() if s not in self.dropped}


@dataclass(frozen=True, eq=False)
class Analysis(SearchedStudy):
    regions: Mapping[Sequence, LabelMap]
    abnormal: Mapping[Sequence, LabelMap]
    """Like `regions`, voxel for voxel on each sequence's own grid."""
    measurements: Measurements
    lesions: Lesions
    lesion_masks: tuple[LesionMask, ...]
    """The voxels of each of `lesions`."""
    extension: Mapping[Region, float] | None


def _without_bright_t1(signal: AbnormalSignal) -> AbnormalSignal:
    """After contrast, vessels and enhancement would pass for blood or mineral."""
    maps = dict(signal.maps)
    del maps[Signal.T1_INCREASED]
    return replace(signal, maps=maps)


def _check_something_is_left(
    aligned: AlignedStudy, contrast: ContrastCheck, signal: AbnormalSignal
) -> None:
    """Refuse a study whose differential would rest on no image, once the checks have spoken."""
    causes = {**aligned.dropped, **contrast.misnamed}
    searched = {kind.sequence for kind in signal.maps}
    if contrast.t1_is_enhanced:
        causes[Sequence.T1] = ENHANCED_T1
        searched.discard(Sequence.T1)
    if causes and not searched:
        listed = "; ".join(f"{sequence.label}: {why}" for sequence, why in causes.items())
        raise UnusableScanError(f"no sequence that can show a lesion is left ({listed})")


@serial_blas()
def search_study(
    study: Study,
    anatomy_model: AnatomyModel,
    detectors: Mapping[Sequence, Network],
    progress: Progress = silent,
) -> SearchedStudy:
    progress("Finding the nuclei and aligning the sequences", 1, 4)
    aligned = align_study(study, anatomy_model)
    progress("Looking for abnormal signal", 2, 4)
    with ThreadPoolExecutor(1) as background:
        coverage = background.submit(measure_coverage, aligned)
        contrast = check_contrast(aligned)
        trusted = {s: scan for s, scan in aligned.images.items() if s not in contrast.misnamed}
        signal = detect_signal(replace(aligned, images=trusted), detectors)
    if contrast.t1_is_enhanced:
        signal = _without_bright_t1(signal)
    _check_something_is_left(aligned, contrast, signal)
    return SearchedStudy(aligned, contrast, coverage.result(), signal)


@serial_blas()
def analyse(
    study: Study,
    anatomy_model: AnatomyModel,
    detectors: Mapping[Sequence, Network],
    progress: Progress = silent,
) -> Analysis:
    searched = search_study(study, anatomy_model, detectors, progress)
    aligned, coverage, signal = searched.aligned, searched.coverage, searched.signal
    grids = {sequence: image.grid for sequence, image in aligned.images.items()}
    with ThreadPoolExecutor(usable_cores()) as pool:
        nuclei = pool.map(partial(label_regions, aligned.anatomy), grids.values())
        masks = pool.map(signal.labels, grids, grids.values())
        extension = pool.submit(flair_extension, signal, aligned.anatomy)
        lesions, lesion_masks = describe_lesions(signal.maps, aligned.anatomy, searched.trusted)
    regions, abnormal = (dict(zip(grids, maps, strict=True)) for maps in (nuclei, masks))
    if coverage[aligned.reference].is_partial:
        lesions = replace(lesions, ventricles_ml=None, ventricles_by_side={}, brain_ml=None)
    return Analysis(
        aligned=aligned,
        contrast=searched.contrast,
        coverage=coverage,
        signal=signal,
        regions=regions,
        abnormal=abnormal,
        measurements=measure(signal, aligned.reference, regions, abnormal),
        lesions=lesions,
        lesion_masks=lesion_masks,
        extension=extension.result(),
    )
