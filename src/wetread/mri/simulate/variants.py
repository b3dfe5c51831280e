"""Normal findings that look like disease, added so that the networks leave them alone."""

import numpy as np

from wetread.core.images import Floats
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.guides import NUCLEUS_GUIDES, Guide
from wetread.mri.simulate.fields import smooth_noise, soft_inside
from wetread.mri.simulate.shapes import Shapes

# What the iron of a lifetime multiplies caudate, putamen, pallidum and thalamus by.
_IRON = {
    Sequence.T1: (1.04, 1.05, 1.04, 1.07),
    Sequence.T1C: (1.04, 1.05, 1.04, 1.07),
    Sequence.FLAIR: (0.86, 0.76, 0.64, 0.84),
    Sequence.T2: (0.85, 0.72, 0.6, 0.85),
    Sequence.GRE: (0.9, 0.76, 0.55, 0.95),
    Sequence.DWI: (0.88, 0.72, 0.55, 0.9),
}

# In the young, the nuclei are as bright as the cortex raised to these powers.
_YOUTH = {
    Sequence.T1: (1.0, 0.72, 0.2, 0.65),
    Sequence.FLAIR: (1.25, 1.05, -0.2, 0.5),
    Sequence.T2: (0.8, 0.6, -0.1, 0.4),
    Sequence.GRE: (0.8, 0.5, -0.5, 0.3),
    Sequence.DWI: (1.1, 0.9, -0.3, 0.5),
}


def youth(shapes: Shapes, sequence: Sequence, nuclei: Floats, cortex: float) -> Floats:
    """A gain for each voxel that takes nuclei of these levels some way back to a child's."""
    young = (cortex if sequence is Sequence.T1 else max(cortex, 1.08)) ** np.array(_YOUTH[sequence])
    gains = np.clip(young / nuclei, 0.8, 1.5) ** shapes.rng.uniform(0.2, 1.1)
    shares = shapes.guides.data[list(NUCLEUS_GUIDES)]
    gain: Floats = 1 + np.tensordot((gains - 1).astype(np.float32), shares, 1)
    return gain


def iron(shapes: Shapes, sequence: Sequence, age: float) -> Floats:
    """A gain for each voxel. `age` runs from 0, a child's iron, to 1, the most that is normal."""
    gain = np.ones(shapes.grid.shape, np.float32)
    for guide, full in zip(NUCLEUS_GUIDES, _IRON.get(sequence, [1.0] * 4), strict=True):
        # The putamen gathers its iron at the back first.
        depth = np.clip(1.1 - (shapes.y - 5) / 22, 0.4, 2) if guide is Guide.PUTAMEN else 1.0
        gain *= 1 + shapes.guides.data[guide] * (full ** (age * depth) - 1)
    return gain


def _dots(shapes: Shapes, where: Floats, density: float) -> Floats:
    """Specks smaller than a voxel, so that they show only in part."""
    noise = shapes.rng.random(shapes.grid.shape, np.float32)
    return np.clip(1 - noise / (density * where + 1e-9), 0, 1) * shapes.rng.uniform(0.3, 0.8)


def _veins(shapes: Shapes, beside_ventricle: Floats) -> Floats:
    """Two smooth fields are both zero along curves. Most lie in sulci and on ventricle walls."""
    rng, scale = shapes.rng, shapes.rng.uniform(12, 24)
    first, second = (smooth_noise(rng, shapes.grid, scale) for _ in range(2))
    curves = np.exp(-np.minimum((first**2 + second**2) * (scale / rng.uniform(2, 4)) ** 2, 20))
    surface = np.clip(3 * beside_ventricle + 2 * (1 - shapes.guides.data[Guide.TISSUE]), 0.2, 1)
    # The internal cerebral veins run along the roof of the third ventricle.
    roof = ((np.abs(shapes.x) - 2) ** 2 + (shapes.z - 9 + (shapes.y + 14) ** 2 / 70) ** 2) / 5
    central = np.exp(-np.minimum(roof, 20)) * (np.abs(shapes.y + 18) < 24)
    veins: Floats = np.maximum(curves * surface, central) * rng.uniform(0.3, 0.85)
    return veins


def _skull_base_dropout(shapes: Shapes) -> Floats:
    """Signal lost over the sphenoid sinus and the mastoids."""
    rng, lost = shapes.rng, np.zeros(shapes.grid.shape, np.float32)
    for centre in ((0, 30, -32), (-52, -20, -42), (52, -20, -42)):
        distance = shapes.distance(centre + rng.normal(0, 3, 3), rng.uniform(8, 17))
        lost = np.maximum(lost, np.clip(2 * (1.2 - distance), 0, 0.9))
    return lost


def _enhancing_vessels(shapes: Shapes, beside_ventricle: Floats) -> Floats:
    """What a contrast agent adds in health: veins, plexus, dura, sinuses and the pituitary."""
    rng, guides = shapes.rng, shapes.guides.data
    surface = np.clip(1 - np.abs(guides[Guide.INTRACRANIAL] - rng.uniform(0.2, 0.5)) / 0.25, 0, 1)
    patches = np.clip(smooth_noise(rng, shapes.grid, 20) + rng.uniform(-0.5, 1), 0, 1)
    rim = np.clip(1.8 - 2 * guides[Guide.INTRACRANIAL], 0, 1) * (1 - shapes.tissue)
    sagittal = (np.abs(shapes.x) < rng.uniform(3, 6)) & ((shapes.z > 30) | (shapes.y < -60))
    transverse = (np.abs(shapes.z - rng.uniform(-40, -28)) < 5) & (shapes.y < -35)
    cavernous = (np.abs(shapes.x) < 20) & (np.abs(shapes.y - 8) < 16) & (shapes.z < -28)
    sinuses = shapes.blurred(rim * (sagittal | transverse | cavernous), 1.0)
    atria = guides[Guide.VENTRICLE] * (np.abs(shapes.y + 32) < 12) * (shapes.z < 14)
    plexus = np.clip(2 * atria * smooth_noise(rng, shapes.grid, 7), 0, 1)
    veins = _veins(shapes, beside_ventricle) * (1 - 0.8 * shapes.white)
    parts = (veins, plexus, 0.6 * surface * patches, sinuses)
    added: Floats = np.max([rng.uniform(0, 1.8) * part for part in parts], axis=0)
    return added


def _pile_up(shapes: Shapes) -> Floats:
    """Echo-planar scans heap signal in a thin rim where the brain faces forwards or backwards."""
    rng, solid = shapes.rng, shapes.tissue
    beyond = shapes.blurred(shapes.guides.data[Guide.INTRACRANIAL], 3)
    step = rng.choice([-1, 1]) * max(round(rng.uniform(2, 4) / shapes.grid.spacing[1]), 1)
    facing = np.clip(solid - np.roll(solid, step, axis=1), 0, 1) * np.clip(6 - 7 * beyond, 0, 1)
    near_air = (shapes.z < -20) | (shapes.y > 45)
    patches = np.clip(smooth_noise(rng, shapes.grid, rng.uniform(8, 20)), 0, 1)
    return shapes.blurred(facing * patches * np.where(near_air, 1.5, 0.5).astype(np.float32), 0.8)


def coil_shading(shapes: Shapes) -> Floats:
    """A gain that rises steeply towards a coil outside the head, as in an unfiltered scan."""
    rng = shapes.rng
    outwards = shapes.grid.centre - (0, -15, 5) + rng.normal(0, 15, 3)
    outwards = (outwards / np.linalg.norm(outwards)).astype(np.float32)
    height = outwards[0] * shapes.x + outwards[1] * shapes.y + outwards[2] * shapes.z
    top = height[shapes.guides.data[Guide.INTRACRANIAL] > 0.5].max(initial=50)
    lobes = np.clip(0.8 + 0.4 * smooth_noise(rng, shapes.grid, 45), 0, 1.5)
    nearness = np.exp(np.minimum(height - top, 0) / rng.uniform(8, 25))
    gain: Floats = 1 + rng.uniform(0.2, 1) * lobes * nearness
    return gain


def _flowing_fluid(shapes: Shapes) -> Floats:
    """FLAIR fails to darken fluid that flows, in and beside the third and fourth ventricles."""
    ventricles = shapes.guides.data[Guide.VENTRICLE]
    jets = shapes.spots(ventricles * (np.abs(shapes.x) < 9) * (shapes.y > -55), 2, (2.5, 7))
    inside = soft_inside(jets, 0.6) * np.clip(3 * ventricles - 0.5, 0, 1)
    share: Floats = inside * (1 - shapes.tissue)
    return share


def skull_marrow(shapes: Shapes, voxels: Floats) -> Floats:
    """Where marrow would lie: a shell around the brain, behind a dark line of bone."""
    rng = shapes.rng
    depth = shapes.blurred(shapes.guides.data[Guide.INTRACRANIAL], 4)
    depth += 0.03 * smooth_noise(rng, shapes.grid, 15)
    inner = rng.uniform(0.22, 0.45)
    shell = np.clip((inner - depth) / 0.1, 0, 1) * (depth > inner * rng.uniform(0.1, 0.5))
    patches = np.clip(smooth_noise(rng, shapes.grid, 30) + rng.uniform(0.3, 1.5), 0, 1)
    return shapes.blurred(shell * patches * (voxels < 0.6), 0.8)


def with_variants(shapes: Shapes, voxels: Floats, sequence: Sequence) -> Floats:
    """Add perivascular spaces, caps, veins and plexus to a scan with white matter at 1."""
    rng, guides = shapes.rng, shapes.guides.data
    beside_ventricle = shapes.blurred(guides[Guide.VENTRICLE], rng.uniform(1.5, 3))
    if sequence is Sequence.GRE:
        plexus = _dots(shapes, guides[Guide.VENTRICLE] * (shapes.y < 0), rng.uniform(0, 0.2))
        voxels = voxels * (1 - plexus) * (1 - _veins(shapes, beside_ventricle))
        return voxels * (1 - _skull_base_dropout(shapes)) if rng.random() < 0.6 else voxels
    if sequence is Sequence.DWI and rng.random() < 0.5:
        atria = guides[Guide.VENTRICLE] * (np.abs(shapes.y + 36) < 8) * (np.abs(shapes.x) > 18)
        cysts = soft_inside(shapes.spots(atria - 0.1, 2, (2, 4)), 0.6)  # of plexus
        voxels = np.maximum(
            voxels * (1 + rng.uniform(0.7, 2) * _pile_up(shapes)), cysts * rng.uniform(1.2, 2)
        )
    if sequence is Sequence.T1C and rng.random() < 0.6:
        voxels = voxels + _enhancing_vessels(shapes, beside_ventricle)
    if sequence in (Sequence.T1, Sequence.FLAIR) and rng.random() < 0.4:
        low = (guides[Guide.PUTAMEN] + guides[Guide.PALLIDUM]) * np.where(shapes.z < -10, 1, 0.2)
        voxels = voxels * (1 - _dots(shapes, low, rng.uniform(0.01, 0.1)))
    if sequence is Sequence.FLAIR and rng.random() < 0.2:
        horns = np.clip((np.abs(shapes.y + 8) - 22) / 10, 0.25, 1)
        lining = np.clip(4 * beside_ventricle - 0.5, 0, 1) * shapes.tissue * horns
        nuclei = guides[list(NUCLEUS_GUIDES)].sum(axis=0)
        voxels = voxels * (1 + rng.uniform(0.1, 0.35) * lining * (1 - 0.7 * nuclei))
    if sequence is Sequence.FLAIR and rng.random() < 0.15:
        voxels = voxels + _flowing_fluid(shapes) * (rng.uniform(1, 1.9) - voxels)
    return voxels.astype(np.float32)
