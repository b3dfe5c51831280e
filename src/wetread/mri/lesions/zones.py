"""Lobes and arterial territories by position, from two small networks that atlases taught.

See docs/models/sites.md. The brain's own structures, where the anatomy shows them, come first.
"""

from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from wetread.core.images import Floats, Uint8s

WEIGHTS = Path(__file__).with_name("zones.npz")
LAYERS = 3


class Zone(IntEnum):
    """The parts of a cerebral hemisphere outside the nuclei."""

    FRONTAL = 0
    PARIETAL = 1
    TEMPORAL = 2
    OCCIPITAL = 3
    INSULA = 4
    MESIAL_TEMPORAL = 5
    CORPUS_CALLOSUM = 6
    INTERNAL_CAPSULE = 7
    EXTERNAL_CAPSULE = 8


def network_inputs(places: Floats) -> Floats:
    """Points of the ICBM152 template, folded onto the right side and scaled to about ±2."""
    x, y, z = places.T
    return np.stack([np.abs(x) - 30, y + 20, z - 10], axis=1, dtype=np.float32) / 25


@cache
def _weights() -> dict[str, Floats]:
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        return dict(stored)


def _classify(task: str, places: Floats) -> Uint8s:
    values = network_inputs(places)
    for layer in range(LAYERS):
        if layer:
            values = np.maximum(values, 0)
        values = values @ _weights()[f"{task}_weights_{layer}"] + _weights()[f"{task}_bias_{layer}"]
    return np.asarray(values.argmax(axis=1), np.uint8)


def zones_at(places: Floats) -> Uint8s:
    """The `Zone` of each point of the template."""
    return _classify("zone", places)


def territories_at(places: Floats) -> Uint8s:
    """For each point of the template, its cerebral artery: 0 anterior, 1 middle, 2 posterior."""
    return _classify("territory", places)
