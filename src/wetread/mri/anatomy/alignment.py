"""A whole study in one world, less the sequences that cannot be trusted."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock

import numpy as np

from wetread.core.errors import MirroredScanError, OtherHeadError, UnusableScanError
from wetread.core.host.cores import usable_cores
from wetread.core.images import Floats, Image
from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.mri.anatomy.doubts.likeness import LEAST_LIKENESS_OF_GRE
from wetread.mri.anatomy.doubts.quality import check_coverage
from wetread.mri.anatomy.intensity import Shading, fit_shading
from wetread.mri.anatomy.locate import as_magnitude
from wetread.mri.anatomy.model import Anatomy, AnatomyModel
from wetread.mri.anatomy.registration import Registrar, Registration
from wetread.mri.anatomy.segment import find_anatomy


@dataclass(frozen=True, eq=False)
class AlignedStudy:
    reference: Sequence
    """The sequence that the anatomy was found on."""
    anatomy: Anatomy
    images: Mapping[Sequence, Image]
    """Their voxels untouched, their grids moved into the reference's world."""
    registrations: Mapping[Sequence, Registration]
    dropped: Mapping[Sequence, str]
    _shadings: dict[Image, Shading] = field(default_factory=dict, repr=False)
    _fitting: Lock = field(default_factory=Lock, repr=False)

    def shading(self, sequence: Sequence) -> Shading:
        """The level of white matter throughout a scan. It is fitted once, when first asked for."""
        image = self.images[sequence]
        with self._fitting:
            if image not in self._shadings:
                self._shadings[image] = fit_shading(image, self.anatomy.brain)
        return self._shadings[image]

    def transform(self, sequence: Sequence) -> Floats:
        """From a sequence's own world to the reference's."""
        if sequence in self.dropped:
            raise UnusableScanError(f"{sequence.label}: {self.dropped[sequence]}")
        return np.eye(4) if sequence is self.reference else self.registrations[sequence].transform


def _first_anatomy(
    study: Study, model: AnatomyModel
) -> tuple[Sequence, Image, Anatomy, dict[Sequence, UnusableScanError]]:
    """From the first sequence that shows it. Also gives the failures of those before."""
    failures: dict[Sequence, UnusableScanError] = {}
    for sequence, stored in study.images.items():
        try:
            image = as_magnitude(stored)
            return sequence, image, find_anatomy(image, model), failures
        except UnusableScanError as error:
            failures[sequence] = error
    first, *others = failures.values()
    if not others:
        raise first
    raise type(first)("; ".join(f"{name.label}: {why}" for name, why in failures.items()))


def _check_agreement(
    reference: Sequence, matching: int, failures: Mapping[Sequence, UnusableScanError]
) -> None:
    """Refuse a study whose scans contradict each other, unless most side with the reference."""
    for sequence, error in failures.items():
        if isinstance(error, MirroredScanError):
            raise MirroredScanError(
                f"its {sequence.label} and {reference.label} are mirror images, "
                "so left cannot be told from right"
            )
    strangers = [s.label for s, error in failures.items() if isinstance(error, OtherHeadError)]
    if len(strangers) >= matching:
        raise OtherHeadError(
            f"the ventricles and sulci of its {reference.label} do not match those of its "
            f"{' and '.join(strangers)}, so they seem to be of different patients"
        )


def align_study(study: Study, model: AnatomyModel) -> AlignedStudy:
    """Find the anatomy on the best sequence that shows it, and register the others to that."""
    reference, fixed, anatomy, failures = _first_anatomy(study, model)
    images = {reference: fixed}
    registrations: dict[Sequence, Registration] = {}
    others = [name for name in study.images if name is not reference and name not in failures]

    # An ADC map on the DWI's grid was computed from it, so the two cannot have moved apart.
    dwi, adc = study.images.get(Sequence.DWI), study.images.get(Sequence.ADC)
    paired = bool(dwi and adc and dwi.grid.matches(adc.grid))

    def align(sequence: Sequence) -> None:
        try:
            image = as_magnitude(study.images[sequence])
            if sequence is Sequence.ADC and paired and Sequence.DWI in images:
                registration = register.beside(image, registrations.get(Sequence.DWI))
            elif sequence is Sequence.GRE:
                registration = register(image, LEAST_LIKENESS_OF_GRE)
            else:
                registration = register(image)
            moved = image.moved(registration.transform)
            check_coverage(moved, anatomy.pose)
            registrations[sequence], images[sequence] = registration, moved
        except UnusableScanError as error:
            failures[sequence] = error

    if others:
        register = Registrar(fixed, anatomy, model.head)
        # The ADC map waits for the DWI, so the two are one task. As the longest, it goes first.
        diffusion = [name for name in others if name in (Sequence.DWI, Sequence.ADC)]
        tasks = [diffusion, *([name] for name in others if name not in diffusion)]
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(lambda task: list(map(align, task)), tasks))
    _check_agreement(reference, len(images), failures)
    return AlignedStudy(
        reference,
        anatomy,
        {name: images[name] for name in Sequence if name in images},
        {name: registrations[name] for name in Sequence if name in registrations},
        {name: str(failures[name]) for name in Sequence if name in failures},
    )
