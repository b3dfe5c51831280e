"""Heads made of materials, from which scans of any contrast can be painted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto

import numpy as np
from scipy import ndimage

from wetread.core.anatomy import Region
from wetread.core.errors import InputError
from wetread.core.images import Floats, Grid, Image, LabelMap, Uint8s, bounding_window
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.pose import pose_of_labels
from wetread.mri.geometry import resample, resample_labels, translation

HEAD_GRID = Grid.centred((192, 240, 240), 1.0, translation(np.array([0.0, -10.0, -20.0])))


class Material(IntEnum):
    """What a voxel is made of. The first sixteen are the `Structure` classes."""

    AIR = 0
    CSF = auto()
    VENTRICLE = auto()
    WHITE_MATTER = auto()
    CORTEX = auto()
    CEREBELLUM = auto()
    BRAINSTEM = auto()
    ACCUMBENS = auto()
    LEFT_CAUDATE = auto()
    RIGHT_CAUDATE = auto()
    LEFT_PUTAMEN = auto()
    RIGHT_PUTAMEN = auto()
    LEFT_PALLIDUM = auto()
    RIGHT_PALLIDUM = auto()
    LEFT_THALAMUS = auto()
    RIGHT_THALAMUS = auto()
    LEFT_THALAMUS_LATERAL = auto()
    RIGHT_THALAMUS_LATERAL = auto()
    LEFT_THALAMUS_RIM = auto()
    RIGHT_THALAMUS_RIM = auto()
    PLEXUS = auto()
    PERIVENTRICULAR = auto()
    WHITE_LESION = auto()
    CLAUSTRUM = auto()
    HIPPOCAMPUS = auto()
    DIENCEPHALON = auto()
    CEREBELLAR_WHITE = auto()
    VESSEL = auto()
    SOFT_TISSUE = auto()
    SKIN = auto()
    BONE = auto()
    MARROW = auto()
    EYE = auto()


_PARTS = {
    Structure.VENTRICLE: [Material.PLEXUS],
    Structure.WHITE_MATTER: [Material.PERIVENTRICULAR, Material.WHITE_LESION, Material.CLAUSTRUM],
    Structure.CORTEX: [Material.HIPPOCAMPUS],
    Structure.BRAINSTEM: [Material.DIENCEPHALON],
    Structure.CEREBELLUM: [Material.CEREBELLAR_WHITE],
    Structure.LEFT_THALAMUS: [Material.LEFT_THALAMUS_LATERAL, Material.LEFT_THALAMUS_RIM],
    Structure.RIGHT_THALAMUS: [Material.RIGHT_THALAMUS_LATERAL, Material.RIGHT_THALAMUS_RIM],
}
STRUCTURE_OF = np.zeros(len(Material), np.uint8)
for _structure in Structure:
    STRUCTURE_OF[[_structure, *_PARTS.get(_structure, [])]] = _structure

# FreeSurfer's ids, and SynthSeg's above 500 for what lies outside the brain.
_FREESURFER_IDS: dict[Material, tuple[int, ...]] = {
    Material.CSF: (24,),
    Material.VENTRICLE: (4, 5, 14, 15, 43, 44, 72),
    Material.WHITE_MATTER: (2, 41, 85, 251, 252, 253, 254, 255),
    Material.CORTEX: (3, 42),
    Material.CEREBELLUM: (8, 47),
    Material.BRAINSTEM: (16,),
    Material.ACCUMBENS: (26, 58),
    Material.PLEXUS: (31, 63, 136, 137, 163, 164),
    Material.WHITE_LESION: (25, 30, 57, 62, 77),
    Material.HIPPOCAMPUS: (17, 18, 53, 54),
    Material.DIENCEPHALON: (28, 60),
    Material.CEREBELLAR_WHITE: (7, 46),
    Material.VESSEL: (502, 514),
    Material.SOFT_TISSUE: (506, 507, 508, 509, 512),
    Material.SKIN: (511,),
    Material.BONE: (515,),
    Material.MARROW: (516,),
    Material.EYE: (530,),
} | {Material[region.name]: (region.value,) for region in Region}


@dataclass(frozen=True, eq=False)
class Head:
    """Materials in the standard pose at 1 mm, with any real scans of them on the same grid."""

    materials: LabelMap
    scans: Mapping[Sequence, Floats] = field(default_factory=dict)


def _add_fine_parts(materials: Uint8s) -> None:
    """Mark what real scans show and label maps leave out, around the nuclei."""
    nuclei = (materials >= Material.LEFT_CAUDATE) & (materials <= Material.RIGHT_THALAMUS)
    part = materials[bounding_window(nuclei, margin=20)]

    def distance_to(*kinds: Material) -> Floats:
        distance: Floats = ndimage.distance_transform_edt(~np.isin(part, kinds))
        return distance

    to_white = distance_to(Material.WHITE_MATTER, Material.DIENCEPHALON)
    to_ventricle = distance_to(Material.VENTRICLE, Material.CSF)
    to_putamen = distance_to(Material.LEFT_PUTAMEN, Material.RIGHT_PUTAMEN)
    lateral = to_ventricle / (to_ventricle + to_white + 1e-6)
    for side in ("LEFT", "RIGHT"):
        thalamus = part == Material[f"{side}_THALAMUS"]
        part[thalamus & (lateral > 0.5)] = Material[f"{side}_THALAMUS_LATERAL"]
        part[thalamus & (lateral > 0.75)] = Material[f"{side}_THALAMUS_RIM"]
    white = part == Material.WHITE_MATTER
    to_cortex = distance_to(Material.CORTEX)
    between = (to_putamen > 1.5) & (to_putamen < 3.2) & (to_cortex > 1.1) & (to_cortex < 6)
    part[white & between] = Material.CLAUSTRUM
    part[white & (distance_to(Material.VENTRICLE) < 2)] = Material.PERIVENTRICULAR


def materials_of(labels: LabelMap) -> LabelMap:
    """Translate FreeSurfer ids; unknown ones become air."""
    table = np.zeros(max(int(labels.data.max()), 1000) + 1, np.uint8)
    for material, ids in _FREESURFER_IDS.items():
        table[list(ids)] = material
    return LabelMap(table[labels.data], labels.grid)


def build_head(
    materials: LabelMap, pose: Floats, scans: Mapping[Sequence, Image] | None = None
) -> Head:
    """Bring materials, and scans that are aligned with them, into the standard pose."""
    standard = resample_labels(materials.moved(np.linalg.inv(pose)), HEAD_GRID)
    standard = standard.cropped(bounding_window(standard.data > 0, margin=16 if scans else 2))
    voxels = standard.data.astype(np.uint8)
    _add_fine_parts(voxels)
    sampled = {}
    for sequence, scan in (scans or {}).items():
        data = resample(scan, standard.grid.moved(pose), cubic=True).data.clip(min=0)
        white = float(np.median(data[voxels == Material.WHITE_MATTER]))
        sampled[sequence] = (data / max(white, 1e-12)).clip(max=20).astype(np.float16)
    return Head(LabelMap(voxels, standard.grid), sampled)


def head_from_labels(labels: LabelMap) -> Head:
    """A head from a whole-head label map with FreeSurfer ids."""
    if missing := [region.label for region in Region if not (labels.data == region).any()]:
        raise InputError(f"it has no {', '.join(missing)}. Give label maps with FreeSurfer ids.")
    return build_head(materials_of(labels), pose_of_labels(labels))
