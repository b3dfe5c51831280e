"""Small lesions that a network doubts, but that plainly stand out from all around them."""

import numpy as np

from wetread.core.images import Floats, Fractions
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.guides import NUCLEUS_GUIDES, Guide
from wetread.mri.signal.candidates import Candidate, candidates

_LEAST_SCORE = {Sequence.FLAIR: 0.08, Sequence.DWI: 0.2}
_SURE = 0.85
_SPOT_ML = 0.3
_STANDS_OUT = 1.25  # times the brightest tenth of its surroundings
_ABOVE_BRAINSTEM_MM = -12


def _is_well_inside(spot: Candidate) -> bool:
    """Signal heaps up at the brain's surface."""
    inside = spot.guides_at(spot.around(0, 4))[Guide.INTRACRANIAL].min()
    return bool(spot.shares[Guide.TISSUE] > 0.85 and inside > 0.8)


def _is_in_plain_white_matter(spot: Candidate) -> bool:
    """Cortex, nuclei, the lining of the ventricles and flowing fluid all give spots on FLAIR."""
    return bool(
        spot.centre[2] > _ABOVE_BRAINSTEM_MM
        and spot.shares[Guide.CORTEX] < 0.35
        and spot.shares[list(NUCLEUS_GUIDES)].sum() < 0.1
        and spot.guides_at(spot.around(0, 4))[Guide.VENTRICLE].max() < 0.02
    )


def confirm_spots(sequence: Sequence, bright: Floats, flat: Floats, guides: Fractions) -> None:
    """Make the scores of each such spot sure, as far as half of its height in the scan."""
    if sequence not in _LEAST_SCORE:
        return
    for spot in candidates(bright, guides, _LEAST_SCORE[sequence]):
        if spot.volume_ml > _SPOT_ML or bright[spot.voxels].max() > _SURE:
            continue
        if not _is_well_inside(spot):
            continue
        if sequence is Sequence.FLAIR and not _is_in_plain_white_matter(spot):
            continue
        dark, usual, brightest = np.percentile(flat[spot.around(1.6, 4)], [10, 50, 90])
        peak = np.percentile(flat[spot.voxels], 90)
        if peak > _STANDS_OUT * brightest and dark > usual / 2:  # or it lies at an edge
            near = spot.around(0, 1.6)
            bright[near] = np.where(flat[near] > (peak + usual) / 2, _SURE, bright[near])
