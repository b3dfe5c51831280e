"""Whether each scan has the contrast of the sequence that it is named as."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wetread.core.images import Floats, Grid, Image, Mask
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.alignment import AlignedStudy
from wetread.mri.anatomy.classes import (
    INTRACRANIAL_CHANNELS,
    NUCLEUS_CHANNELS,
    TISSUE_CHANNELS,
    Structure,
)
from wetread.mri.anatomy.intensity import Shading
from wetread.mri.anatomy.locate import tight_grid
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.geometry import resample, translation

ENHANCED_T1 = (
    "its veins enhance, so it was made after contrast, and blood cannot be told from enhancement"
)

_DARK_FLUID = (Sequence.T1, Sequence.T1C, Sequence.FLAIR, Sequence.DWI)
# Against white matter, ventricles are under 0.9 in those four, and over 2 in T2 and ADC.
_BRIGHT_FLUID = 1.4
# Gray against white matter is up to 0.97 in T1, and from 0.99 in FLAIR.
_BRIGHT_GRAY, _EVEN_GRAY, _DARK_GRAY = 1.02, 0.985, 0.97
# Widespread plaques brighten a FLAIR's white matter, and atrophy darkens its cortex.
_BRIGHT_PLAQUES, _DARK_GRAY_AMID_PLAQUES = 1.18, 0.9
# Against white matter, the deep veins and choroid plexus stay under 1.2 without a contrast agent.
_BRIGHT_VEINS, _BRIGHT_PLEXUS = 1.28, 1.35
# A contrast agent brightens at least 6 mL of vessels and dura by a quarter of white matter.
_BRIGHTENED, _LEAST_BRIGHTENED_ML, _REVERSED_ML = 0.25, 0.5, 3.0
_FEWEST_VOXELS = 20


@dataclass(frozen=True)
class ContrastCheck:
    misnamed: Mapping[Sequence, str]
    """The scans in which normal tissue would pass for disease, or disease for normal, and why."""
    t1_is_enhanced: bool = False
    """The T1 was made after contrast, so what is bright in it need not be blood or mineral."""


def _ratio(scan: Floats, part: Mask, other: Mask) -> float:
    """Of medians. NaN, which fails every comparison, where either part was hardly scanned."""
    above, below = (scan[mask & (scan > 0)] for mask in (part, other))
    if min(above.size, below.size) < _FEWEST_VOXELS:
        return np.nan
    return float(np.median(above) / np.median(below))


def _brightest(values: Floats, count: int) -> float:
    """The level that `count` voxels reach."""
    return float(np.sort(values)[-count]) if values.size >= count else 0.0


class _Tissues:
    """Where the tissues lie that tell one contrast from another, at 2 mm."""

    def __init__(self, anatomy: Anatomy) -> None:
        self.grid = tight_grid(anatomy.brain, anatomy.pose)

        def shares(*parts: int) -> Floats:
            return resample(anatomy.brain.of(*parts), self.grid).data

        gray, nuclei = shares(Structure.CORTEX), shares(*NUCLEUS_CHANNELS)
        ventricle, tissue = shares(Structure.VENTRICLE), shares(*TISSUE_CHANNELS)
        solid = (tissue > 0.85) & (nuclei + ventricle < 0.05)
        # Slit-like ventricles fill no voxel, so the fullest hundred stand in.
        self.ventricles = ventricle > np.clip(_brightest(ventricle.ravel(), 100), 0.5, 0.8)
        self.nuclei, self.deep_white = nuclei > 0.1, shares(Structure.WHITE_MATTER) > 0.7
        self.cortex, self.white = gray > 0.8, solid & (gray > 0.05) & (gray < 0.3)
        self.cerebellum = shares(Structure.CEREBELLUM) > 0.8
        self.brainstem = shares(Structure.BRAINSTEM) > 0.8
        self.intracranial = shares(*INTRACRANIAL_CHANNELS) > 0.5

    def brightened_ml(self, before: Floats, after: Floats, within: Mask) -> float:
        brighter = within & (before > 0) & (after > 1.1) & (after - before > _BRIGHTENED)
        return int(np.count_nonzero(brighter)) * self.grid.voxel_volume / 1000


def _shows_agent(image: Image, shading: Shading, anatomy: Anatomy) -> bool:
    """Whether the deep veins or both choroid plexuses are bright, as only an agent makes them.

    Both lie behind the thalami, so they survive skull stripping, and inflow does not reach them.
    """

    def box(
        shape: tuple[int, ...], centre: tuple[float, ...], *parts: int
    ) -> tuple[Floats, Floats]:
        grid = Grid.centred(shape, 1.0, anatomy.pose @ translation(np.array(centre)))
        scan = shading.removed_from(resample(image, grid))
        return scan.data, resample(anatomy.brain.of(*parts), grid).data

    scan, solid = box((12, 50, 35), (0, -40, 2.5), Structure.WHITE_MATTER, *NUCLEUS_CHANNELS)
    if _brightest(scan[solid < 0.5], 150) > _BRIGHT_VEINS:
        return True
    atria = (box((26, 28, 28), (x, -34, 2), Structure.VENTRICLE) for x in (-25, 25))
    return all(_brightest(scan[fluid > 0.25], 15) > _BRIGHT_PLEXUS for scan, fluid in atria)


def _has_bright_white_matter(scan: Floats, tissues: _Tissues) -> bool:
    """Whether a twentieth of each hemisphere's white matter is bright, as in no T1."""
    halves = np.array_split(np.where(tissues.deep_white, scan, 0), 2)
    sides = [half[half > 0] for half in halves]
    return all(
        side.size and np.percentile(side, 95) > _BRIGHT_PLAQUES * np.median(side) for side in sides
    )


def _fault(sequence: Sequence, scan: Floats, tissues: _Tissues, has_agent: bool) -> str:
    """Why the scan cannot be this sequence; empty if it can."""
    fluid = _ratio(scan, tissues.ventricles, tissues.white)
    if sequence in _DARK_FLUID and fluid > _BRIGHT_FLUID:
        return "fluid is bright in it, as in T2 or ADC"
    if sequence is Sequence.ADC and fluid < 1:
        return "fluid is dark in it, as in DWI, exponential ADC or FA"
    if sequence is Sequence.T2 and fluid < 1:
        return "fluid is dark in it, as in T1 or FLAIR"
    # Widespread disease can invert the cerebrum's contrast, so the hindbrain must not disagree.
    hindbrain = _ratio(scan, tissues.cerebellum, tissues.brainstem)
    gray = (3 * _ratio(scan, tissues.cortex, tissues.white) + hindbrain) / 4
    brightest = _BRIGHT_GRAY if has_agent else _EVEN_GRAY  # an agent brightens gray matter
    if sequence in (Sequence.T1, Sequence.T1C) and gray > brightest and hindbrain > 1:
        return "gray matter is brighter than white in it, as in FLAIR"
    has_plaques = sequence is Sequence.FLAIR and _has_bright_white_matter(scan, tissues)
    darkest = _DARK_GRAY_AMID_PLAQUES if has_plaques else _DARK_GRAY
    if sequence in (Sequence.FLAIR, Sequence.DWI) and gray < darkest and hindbrain < 1.03:
        return "gray matter is darker than white in it, as in T1"
    return ""


def _pair_faults(
    t1: Floats, post: Floats, tissues: _Tissues, t1_has_agent: bool
) -> dict[Sequence, str]:
    """What subtracting the two T1 scans shows to be wrong with them."""
    gained = tissues.brightened_ml(t1, post, tissues.intracranial)
    lost = tissues.brightened_ml(post, t1, tissues.intracranial & ~tissues.nuclei)
    if lost > max(_REVERSED_ML, 4 * gained):
        why = "the vessels enhance before contrast and not after, so the two T1 scans seem swapped"
        return dict.fromkeys((Sequence.T1, Sequence.T1C), why)
    if gained >= _LEAST_BRIGHTENED_ML:
        return {}
    if t1_has_agent:
        return {Sequence.T1C: "nothing in it is brighter than in the T1, which has contrast too"}
    return {Sequence.T1C: "not even vessels enhance in it, so it shows no contrast agent"}


def check_contrast(study: AlignedStudy) -> ContrastCheck:
    """Hold each scan's fluid, gray matter and veins against what its name promises."""
    anatomy, tissues = study.anatomy, _Tissues(study.anatomy)
    scans: dict[Sequence, Floats] = {}
    has_agent: dict[Sequence, bool] = {}
    faults: dict[Sequence, str] = {}
    for sequence, image in study.images.items():
        if sequence is Sequence.GRE:  # its contrast varies too much to be judged
            continue
        scan = resample(image, tissues.grid)
        if sequence not in (Sequence.T2, Sequence.ADC):  # in those two, fluid alone is judged
            scan = study.shading(sequence).removed_from(scan)
        if sequence in (Sequence.T1, Sequence.T1C):
            has_agent[sequence] = _shows_agent(image, study.shading(sequence), anatomy)
        if fault := _fault(sequence, scan.data, tissues, has_agent.get(sequence, False)):
            faults[sequence] = fault
        else:
            scans[sequence] = scan.data
    if Sequence.T1 not in scans:
        return ContrastCheck(faults)
    if Sequence.T1C in scans:
        pair = _pair_faults(
            scans[Sequence.T1], scans[Sequence.T1C], tissues, has_agent[Sequence.T1]
        )
        faults |= pair
        if not pair or Sequence.T1 in pair:  # the subtraction has settled what the T1 is
            return ContrastCheck(faults)
    return ContrastCheck(faults, has_agent[Sequence.T1])
