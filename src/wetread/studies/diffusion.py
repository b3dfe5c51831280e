"""The trace image and the ADC map, from diffusion volumes."""

from collections.abc import Sequence

import numpy as np

from wetread.core.images import Floats, Image, bounding_window

WEIGHTED = 400
"""The lowest b-value, in s/mm2, at which restricted diffusion shows."""
_USUAL = 1000
_SHELL_WIDTH = 60
_LEAST_CORRELATION = 0.3  # exponential ADC and FA fall where ADC rises


def _shell(frames: Sequence[Image], b_values: Sequence[float], b: float) -> Floats:
    """The geometric mean over directions, which cancels anisotropy."""
    shell = [f.data for f, own in zip(frames, b_values, strict=True) if abs(own - b) < _SHELL_WIDTH]
    if len(shell) == 1:
        return shell[0]
    total, count = np.zeros_like(shell[0]), np.zeros_like(shell[0])
    for data in shell:
        total += np.log(data, out=np.zeros_like(data), where=data > 0)
        count += data > 0
    return np.where(count > 0, np.exp(total / np.maximum(count, 1)), np.float32(0))


def trace(frames: Sequence[Image], b_values: Sequence[float]) -> Image:
    return Image(_shell(frames, b_values, max(b_values)), frames[0].grid)


def allows_adc(b_values: Sequence[float]) -> bool:
    return bool(b_values) and max(b_values) - min(b_values) >= WEIGHTED


def adc(frames: Sequence[Image], b_values: Sequence[float]) -> Image:
    """In 1e-6 mm2/s, from the lowest b and that nearest 1000, past which decay is not linear."""
    low = min(b_values)
    high = min((b for b in b_values if b - low >= WEIGHTED), key=lambda b: abs(b - _USUAL))
    bright, dark = _shell(frames, b_values, low), _shell(frames, b_values, high)
    tissue = (bright > 0.02 * np.percentile(bright[::2, ::2], 99)) & (dark > 0)
    ratio = np.divide(bright, dark, out=np.ones_like(bright), where=tissue)
    return Image(np.log(np.maximum(ratio, 1)) * np.float32(1e6 / (high - low)), frames[0].grid)


def darkest(frames: Sequence[Image]) -> list[Image]:
    """The most strongly weighted volumes, where no b-values say which they are."""
    means = np.array([frame.data.mean() for frame in frames])
    lowest = means[means > 0.02 * means.max()].min(initial=means.max())
    return [f for f, mean in zip(frames, means, strict=True) if lowest <= mean <= 1.2 * lowest]


def _middle(*images: Image) -> list[Floats]:
    """Voxels from the middle of the head, which are brain and ventricles in any scan."""
    samples = [image.data[::2, ::2] for image in images]
    filled = samples[0] > 0.02 * np.percentile(samples[0], 99)
    head = bounding_window(filled)
    middle = tuple(slice((3 * w.start + w.stop) // 4, (w.start + 3 * w.stop) // 4) for w in head)
    return [sample[middle][filled[middle]] for sample in samples]


def is_in_range(computed: Image) -> bool:
    """Whether the brain diffuses as brains do, in the units of `adc`."""
    [middle] = _middle(computed)
    return bool(middle.size) and 600 < float(np.median(middle)) < 1200


def contradicts(claimed: Image, computed: Image) -> bool:
    """Whether a map, in any unit, fails to rise and fall with the ADC computed on its grid."""
    if not claimed.grid.matches(computed.grid):
        return False
    pair = np.array(_middle(computed, claimed), np.float64)
    if min(np.unique(values).size for values in pair) < 2:
        return False
    return bool(np.corrcoef(pair[0], pair[1])[0, 1] < _LEAST_CORRELATION)
