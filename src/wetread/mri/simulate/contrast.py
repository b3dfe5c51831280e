"""How bright each material is on each sequence, with white matter at 1."""

import numpy as np
from numpy.random import Generator

from wetread.core.images import Floats, Grid, Uint8s
from wetread.core.sequences import Sequence
from wetread.mri.simulate.fields import blur, smooth_noise
from wetread.mri.simulate.heads import Material

_COLUMNS = (Sequence.T1, Sequence.FLAIR, Sequence.T2, Sequence.GRE, Sequence.DWI, Sequence.ADC)
# Model-written typical values. Iron darkens putamen and pallidum on all but T1.
# fmt: off
_TYPICAL = {
    #                T1    FLAIR T2    GRE   DWI   ADC
    "CSF":          (0.25, 0.30, 2.50, 1.15, 0.30, 3.60),
    "CORTEX":       (0.62, 1.25, 1.45, 1.10, 1.25, 1.20),
    "CEREBELLUM":   (0.68, 1.20, 1.35, 1.05, 1.25, 1.05),
    "HIPPOCAMPUS":  (0.64, 1.35, 1.50, 1.12, 1.25, 1.25),
    "CAUDATE":      (0.72, 1.20, 1.30, 1.00, 1.15, 1.02),
    "PUTAMEN":      (0.79, 1.10, 1.18, 0.92, 1.03, 0.98),
    "PALLIDUM":     (0.92, 0.88, 0.85, 0.70, 0.75, 1.00),
    "THALAMUS":     (0.76, 1.13, 1.25, 1.02, 1.08, 1.04),
    "DIENCEPHALON": (0.92, 0.98, 1.00, 0.90, 0.95, 1.00),
    "BRAINSTEM":    (0.93, 1.02, 1.08, 1.00, 1.00, 1.00),
    "PLEXUS":       (0.50, 1.10, 1.80, 0.80, 0.80, 2.50),
    "WHITE_LESION": (0.70, 1.40, 1.60, 1.10, 1.10, 1.40),
    "VESSEL":       (0.40, 0.30, 0.50, 0.45, 0.20, 1.00),
    "SOFT_TISSUE":  (0.70, 0.80, 0.70, 0.60, 0.08, 0.50),
    "SKIN":         (1.20, 1.20, 1.30, 0.60, 0.08, 0.30),
    "BONE":         (0.12, 0.12, 0.15, 0.12, 0.03, 0.10),
    "MARROW":       (0.80, 0.80, 0.80, 0.25, 0.05, 0.20),
    "EYE":          (0.25, 0.25, 2.80, 1.20, 0.20, 3.80),
}
# fmt: on
_BEYOND_BRAIN = Material.VESSEL


def _kind_values(rng: Generator, sequence: Sequence | None, jitter: float) -> dict[str, float]:
    if sequence is None:
        return {kind: rng.uniform(0.1, 1.9) for kind in _TYPICAL}
    column = _COLUMNS.index(Sequence.T1 if sequence is Sequence.T1C else sequence)
    # A small exponent gives the flat look of spin echo, a large one that of gradient echo.
    strength = rng.uniform(0.3, 1.2) if column == 0 else rng.uniform(0.6, 1.3)
    values = {}
    for kind, row in _TYPICAL.items():
        if kind in Material.__members__ and Material[kind] >= _BEYOND_BRAIN:
            values[kind] = row[column] * np.exp(rng.normal(0, 0.35))
        elif kind == "CSF":
            values[kind] = row[column] ** (rng.uniform(0.6, 1.2) * strength**0.5)
        else:
            values[kind] = (row[column] * np.exp(rng.normal(0, jitter))) ** strength
    if sequence is Sequence.T1C:
        values |= {"VESSEL": rng.uniform(1.2, 2.5), "PLEXUS": rng.uniform(1.1, 2.0)}
    return values


def draw_brightness(rng: Generator, sequence: Sequence | None, jitter: float) -> Floats:
    """A brightness for each material. With no sequence, the contrast is wholly random."""
    values = _kind_values(rng, sequence, jitter)

    def towards_white(kind: str, share: float) -> float:
        return values[kind] + share * (1 - values[kind])

    fade = rng.uniform(0.3, 0.9)  # the thalamus fades into the internal capsule
    values |= {
        "AIR": 0.0,
        "VENTRICLE": values["CSF"],
        "CSF": values["CSF"] + rng.uniform(0, 0.25) * (values["CORTEX"] - values["CSF"]),
        "THALAMUS_LATERAL": towards_white("THALAMUS", 0.55 * fade),
        "THALAMUS_RIM": towards_white("THALAMUS", fade),
        "ACCUMBENS": (values["CAUDATE"] + values["CORTEX"]) / 2,
        "CLAUSTRUM": towards_white("PUTAMEN", rng.uniform(0, 0.7)),
        "PERIVENTRICULAR": towards_white("WHITE_LESION", rng.uniform(0.3, 1.0)),
    }
    kinds = (material.name.removeprefix("LEFT_").removeprefix("RIGHT_") for material in Material)
    return np.array([values.get(kind, 1.0) for kind in kinds], np.float32)


def paint(rng: Generator, materials: Uint8s, grid: Grid, brightness: Floats) -> Floats:
    """A clean scan: each material's brightness, with texture and partial volume."""
    voxels = brightness.take(materials)
    contrast = abs(float(brightness[Material.CORTEX]) - 1) + 0.05
    texture = rng.uniform(0.02, 0.12) * smooth_noise(rng, grid, rng.uniform(3, 6))
    texture += rng.uniform(0.02, 0.14) * smooth_noise(rng, grid, rng.uniform(8, 20))
    # Fat and muscle share a label, so soft tissue varies far more than brain.
    spread = np.full(len(Material), min(contrast, 0.5), np.float32)
    spread[_BEYOND_BRAIN:] = 2.5
    voxels *= np.maximum(1 + texture * spread.take(materials), 0)
    return blur(
        voxels, max(rng.uniform(0.4, 1.0) / float(grid.spacing[0]), rng.uniform(0.35, 0.55))
    )
