"""Abnormal signal in one scan: by network (Appendix E4), or by a plain threshold."""

from itertools import product

import numpy as np
from scipy import ndimage

from wetread.core.images import Floats, Fractions, Mask, Shape
from wetread.core.sequences import Sequence
from wetread.core.signal import Direction
from wetread.mri.anatomy.guides import NUCLEUS_GUIDES, Guide
from wetread.mri.anatomy.intensity import robust_spread
from wetread.mri.networks.runtime import Network
from wetread.mri.signal.inputs import Levels, mirrored, network_inputs, within_skull
from wetread.mri.signal.mimics import drop_mimics
from wetread.mri.signal.spots import confirm_spots

LEARNED = (Sequence.T1, Sequence.T1C, Sequence.FLAIR, Sequence.T2, Sequence.GRE, Sequence.DWI)
# Small lesions in these decide most alerts, and averaging with the mirror image steadies them.
_READ_BOTH_WAYS = (Sequence.FLAIR, Sequence.DWI)

# Shares of typical tissue. Where iron makes DWI darker than the second, ADC is low in health too.
_PLAINLY_LOW_ADC, _DARK_WITH_IRON = 0.68, 0.7
_MUCH_OF_A_PAIR = 0.18
# The threshold's limits in robust deviations: above the first is bright, below the second dark.
_RULE_LIMITS = {
    Sequence.T1: (3.0, -3.0),
    Sequence.FLAIR: (2.0, -5.0),
    Sequence.T2: (3.0, -np.inf),
    Sequence.GRE: (np.inf, -6.0),
}


def _in_windows(network: Network, inputs: Floats, size: int, stride: int) -> Floats:
    """Average over overlapping cubes."""
    shape: Shape = inputs.shape[1:]
    total = np.zeros((len(Direction), *shape), np.float32)
    starts = [sorted({*range(0, n - size, stride), max(n - size, 0)}) for n in shape]
    for corner in product(*starts):
        window = (slice(None), *(slice(start, start + size) for start in corner))
        total[window] += network(inputs[window])
    shares: Floats = total / total.sum(axis=0)
    return shares


def _finer(mask: Mask, detail: int) -> Mask:
    return mask.repeat(detail, axis=2).repeat(detail, axis=1).repeat(detail, axis=0)


def _low_adc_in_nuclei(dwi: Floats, adc: Floats, pairs: list[Mask]) -> Mask:
    """Iron darkens the nuclei on DWI, so restriction all through one can show on ADC alone."""
    low = ndimage.binary_opening((adc > 0) & (adc < _PLAINLY_LOW_ADC) & (dwi > _DARK_WITH_IRON))
    found = np.zeros(adc.shape, bool)
    for pair in pairs:
        if np.count_nonzero(low & pair) > _MUCH_OF_A_PAIR * np.count_nonzero(pair):
            found |= low & pair
    return found


def by_network(
    network: Network, flat: Floats, companion: Floats | None, guides: Fractions
) -> Floats:
    """A score for each `Direction`; above a half, it holds.

    The scans and the scores are finer than `guides` by the network's `detail`.
    """
    settings, layout = network.plan.settings, network.plan.architecture
    levels = Levels.measure(flat[:: layout.detail, :: layout.detail, :: layout.detail], guides.data)
    inputs = network_inputs(flat, companion, guides, levels, layout.channels)
    if window := int(settings["window"]):
        shares = _in_windows(network, inputs, window, int(settings["stride"]))
    elif network.plan.task in _READ_BOTH_WAYS:
        shares = (network(inputs) + network(mirrored(inputs))[:, ::-1]) / 2
    else:
        shares = network(inputs)
    shares *= _finer(within_skull(guides.data), layout.detail) & (flat != 0)
    confirm_spots(Sequence(network.plan.task), shares[Direction.INCREASED], flat, guides)
    drop_mimics(Sequence(network.plan.task), shares, flat, companion, guides)
    if network.plan.task == Sequence.DWI and companion is not None:
        pairs = [_finer(guides.data[guide] > 0.5, layout.detail) for guide in NUCLEUS_GUIDES]
        shares[Direction.INCREASED][_low_adc_in_nuclei(flat, companion, pairs)] = 1
    return shares


def by_rule(sequence: Sequence, flat: Floats, guides: Floats) -> Floats:
    """Smoothed robust z-scores. Dark signal counts away from CSF and cortex, and less with iron."""
    tissue = (guides[Guide.TISSUE] > 0.5) & (flat != 0)
    values = flat[tissue]
    score = (flat - np.median(values)) / max(robust_spread(values), 0.02) * tissue
    score = ndimage.gaussian_filter(score, 0.8)
    bright, dark = _RULE_LIMITS[sequence]
    deep = (guides[Guide.TISSUE] > 0.9) & (guides[Guide.CORTEX] < 0.2)
    iron = (guides[[Guide.PALLIDUM, Guide.PUTAMEN]].sum(axis=0) > 0.1) & (
        sequence is not Sequence.T1
    )
    increased, decreased = score > bright, (score < np.where(iron, 1.8, 1) * dark) & deep
    if sequence is Sequence.T2:  # fluid is bright in it
        increased &= deep
    return np.stack([~(increased | decreased), increased, decreased]).astype(np.float32)
