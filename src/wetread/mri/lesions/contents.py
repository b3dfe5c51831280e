"""What the scans' own values say of a lesion: its least ADC, and how much of it is fluid."""

from collections.abc import Mapping

import numpy as np

from wetread.core.images import Floats, Image
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.lesions.frame import points_where, values_at

_LEAST_PERCENTILE = 5  # like a small region of interest; the one lowest voxel is noise
_WHITE_MATTER_ADC = (550, 1100)  # in 1e-6 mm2/s, at any age and usual b-value
# As shares of white matter: fluid lies between these. The first that the study has decides.
_FLUID = {Sequence.FLAIR: (0, 0.55), Sequence.ADC: (2.6, np.inf), Sequence.T1: (0, 0.45)}
_OF_THE_VENTRICLES = 0.9


class Contents:
    """Holds a lesion's values against those of the same scan's white matter."""

    def __init__(self, images: Mapping[Sequence, Image], anatomy: Anatomy) -> None:
        white = points_where(anatomy.brain.of(Structure.WHITE_MATTER), 0.8)
        self._images = images
        self._white: dict[Sequence, float] = {}
        self._fluid = dict(_FLUID)
        for sequence in images.keys() & {*_FLUID, Sequence.T2}:
            values = values_at(images[sequence], white)
            if (values > 0).any():
                self._white[sequence] = float(np.median(values[values > 0]))
        # How bright fluid is on T2 varies widely with the echo time, so the ventricles tell it.
        ventricles = points_where(anatomy.brain.of(Structure.VENTRICLE), 0.8)
        if len(ventricles) and (fluid := self._relative(Sequence.T2, ventricles)) is not None:
            self._fluid[Sequence.T2] = (_OF_THE_VENTRICLES * float(np.median(fluid)), np.inf)

    def _relative(self, sequence: Sequence, points: Floats) -> Floats | None:
        """With white matter at 1. None unless the sequence shows most of the lesion."""
        if sequence not in self._white:
            return None
        values = values_at(self._images[sequence], points)
        scanned = values > 0
        return values[scanned] / self._white[sequence] if scanned.mean() > 0.5 else None

    def least_adc(self, points: Floats) -> tuple[float | None, float | None]:
        """In 1e-6 mm2/s, where the map's unit can be told, and as a share of white matter's."""
        if (values := self._relative(Sequence.ADC, points)) is None:
            return None, None
        ratio = float(np.percentile(values, _LEAST_PERCENTILE))
        low, high = _WHITE_MATTER_ADC
        # Vendors' units differ by powers of ten, and just one of those makes white matter normal.
        white = self._white[Sequence.ADC]
        white *= 10 ** float(np.ceil(np.log10(low / white)))
        return (round(ratio * white, -1) if white <= high else None), round(ratio, 2)

    def fluid_share(self, points: Floats) -> float | None:
        for sequence, (low, high) in self._fluid.items():
            if (values := self._relative(sequence, points)) is not None:
                return float(((values > low) & (values < high)).mean())
        return None
