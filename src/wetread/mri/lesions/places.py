"""What lies at a point of the head: its site, depth, landmarks and artery."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy  # which loads its slow `spatial` only when that is used

from wetread.core.images import Floats, Image, Mask, Uint8s, bounding_window
from wetread.core.lesions import BRAINSTEM, DEEP_GRAY, Landmark, Site, Territory
from wetread.mri.anatomy.classes import (
    FIRST_NUCLEUS,
    INTRACRANIAL_CHANNELS,
    NUCLEUS_CHANNELS,
    Structure,
)
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.geometry import resample
from wetread.mri.lesions.frame import HeadFrame, head_frame, points_where, values_at
from wetread.mri.lesions.zones import Zone, territories_at, zones_at

SITES = tuple(Site)
TERRITORIES = tuple(Territory)
_SITE_OF_ZONE = np.array(
    [
        SITES.index(Site.INSULA if zone is Zone.EXTERNAL_CAPSULE else Site[zone.name])
        for zone in Zone
    ],
    np.uint8,
)
_FARTHEST = 12.0  # mm; no depth turns on a greater distance


@dataclass(frozen=True, eq=False)
class Places:
    """For each of some points, what lies there."""

    across: Floats
    """Millimetres to the right of the midline."""
    sites: Uint8s
    """Positions in `SITES`. Never the ventricle or the extra-axial space: see the next two."""
    ventricle: Floats
    outside_brain: Floats
    cortex: Floats
    """Like the two above, a share from 0 to 1."""
    to_ventricle: Floats
    """In millimetres."""
    territories: Uint8s
    """Positions in `TERRITORIES`."""
    landmarks: Mapping[Landmark, Mask]

    def part(self, which: slice) -> "Places":
        arrays = {name: value[which] for name, value in vars(self).items() if name != "landmarks"}
        landmarks = {landmark: where[which] for landmark, where in self.landmarks.items()}
        return Places(**arrays, landmarks=landmarks)

    def in_site(self, *sites: Site) -> Mask:
        return _among(self.sites, *sites)


def _among(numbers: Uint8s, *sites: Site) -> Mask:
    wanted = np.array([site in sites for site in SITES])
    found: Mask = wanted[numbers]
    return found


def _brainstem_sites(template: Floats) -> Uint8s:
    """The anatomy's brainstem includes the hypothalamus and the foot of the internal capsule."""
    x, y, z = template.T
    level = z + 0.25 * (y + 25)  # the borders slope down towards the front
    parts = {
        Site.MEDULLA: level < -49,
        Site.PONS: level < -21,
        Site.HYPOTHALAMUS: (y > -12) & (np.abs(x) < 10),
        Site.INTERNAL_CAPSULE: (z > -8) & (np.abs(x) > 14),
    }
    numbers = [SITES.index(site) for site in parts]
    return np.select(list(parts.values()), numbers, SITES.index(Site.MIDBRAIN)).astype(np.uint8)


def _landmarks(template: Floats, sites: Uint8s, zones: Uint8s) -> dict[Landmark, Mask]:
    x, y, z = np.abs(template[:, 0]), template[:, 1], template[:, 2]
    thalamus = _among(sites, Site.THALAMUS)
    beside_pons = np.hypot(np.hypot((x - 19) / 8, (y + 41) / 12), (z + 36) / 8) < 1
    return {
        Landmark.SPLENIUM: _among(sites, Site.CORPUS_CALLOSUM) & (y < -32),
        Landmark.TEMPORAL_POLE: _among(sites, Site.TEMPORAL) & (y > 0),
        Landmark.EXTERNAL_CAPSULE: _among(sites, Site.INSULA) & (zones == Zone.EXTERNAL_CAPSULE),
        Landmark.PULVINAR: thalamus & (y < -25),
        Landmark.PARAMEDIAN_THALAMUS: thalamus & (x < 10) & (y >= -25) & (y < -9),
        Landmark.CEREBELLAR_PEDUNCLE: _among(sites, Site.PONS, Site.CEREBELLUM) & beside_pons,
    }


class Locator:
    """Names places in one head. Its own anatomy decides where it can, and position elsewhere."""

    def __init__(self, anatomy: Anatomy) -> None:
        self.frame: HeadFrame = head_frame(anatomy)
        brain, box = anatomy.brain, anatomy.box
        self._ventricle, self._cortex = brain.of(Structure.VENTRICLE), brain.of(Structure.CORTEX)
        self.intracranial = brain.of(*INTRACRANIAL_CHANNELS)
        self._white = brain.of(Structure.WHITE_MATTER)
        self._outside = brain.of(Structure.OUTSIDE, Structure.CSF)
        self._cerebellum = brain.of(Structure.CEREBELLUM)
        self._brainstem = brain.of(Structure.BRAINSTEM)
        self._cerebrum = brain.of(Structure.WHITE_MATTER, Structure.CORTEX, *NUCLEUS_CHANNELS)
        pairs = box.data[FIRST_NUCLEUS::2] + box.data[FIRST_NUCLEUS + 1 :: 2]
        pairs[DEEP_GRAY.index(Site.CAUDATE)] += box.data[Structure.ACCUMBENS]
        self._nuclei = [Image(pair, box.grid) for pair in pairs]
        # The thin horns fill little of any voxel, so the wall is drawn at a low share.
        tight = self._ventricle.cropped(bounding_window(self._ventricle.data > 0.05, margin=1))
        finer = tight.grid.binned(0.5)
        self._ventricles = scipy.spatial.KDTree(points_where(resample(tight, finer), 0.3))

    def _sites(self, points: Floats, template: Floats, zones: Uint8s) -> Uint8s:
        x, y, z = template.T
        sites = _SITE_OF_ZONE[zones]
        # The only white matter that crosses the midline, however far the ventricles have lifted it.
        crossing = (np.abs(x) < 5) & (y > -55) & (y < 40) & (z > 0) & (z < 45)
        crossing &= values_at(self._white, points) > 0.5
        sites[crossing] = SITES.index(Site.CORPUS_CALLOSUM)
        # The zones give all that lies between the nuclei to the capsule, but it has no middle part.
        third_ventricle = _among(sites, Site.INTERNAL_CAPSULE) & (np.abs(x) < 6)
        sites[third_ventricle] = SITES.index(Site.THALAMUS)
        sites[third_ventricle & (z < 0)] = SITES.index(Site.HYPOTHALAMUS)

        cerebrum, cerebellum, brainstem = (
            values_at(shares, points)
            for shares in (self._cerebrum, self._cerebellum, self._brainstem)
        )
        # Where the anatomy sees no tissue at all, position alone tells the posterior fossa.
        posterior_fossa = (z < -25) & ((y < -45) | ((y < -10) & (np.abs(x) < 18)))
        central = np.hypot(x, y + 32) < 18
        brainstem += 0.05 * (posterior_fossa & central)
        cerebellum += 0.05 * (posterior_fossa & ~central)
        cerebrum += 0.05 * ~posterior_fossa
        sites[cerebellum > cerebrum] = SITES.index(Site.CEREBELLUM)
        in_stem = brainstem > np.maximum(cerebrum, cerebellum)
        sites[in_stem] = _brainstem_sites(template[in_stem])

        nuclei = np.array([values_at(nucleus, points) for nucleus in self._nuclei])
        in_nucleus = nuclei.sum(axis=0) > 0.5
        numbers = np.array([SITES.index(site) for site in DEEP_GRAY])
        sites[in_nucleus] = numbers[nuclei.argmax(axis=0)[in_nucleus]]
        return sites

    def __call__(self, points: Floats) -> Places:
        """`points` are in the world of the scan that the anatomy was found on."""
        template = self.frame.in_template(points)
        zones = zones_at(template)
        sites = self._sites(points, template, zones)
        territories = territories_at(template)
        for territory, supplied in (
            (Territory.VERTEBROBASILAR, (*BRAINSTEM, Site.CEREBELLUM)),
            (Territory.POSTERIOR, (Site.THALAMUS,)),
            (Territory.MIDDLE, (Site.PUTAMEN, Site.PALLIDUM)),
        ):
            territories[_among(sites, *supplied)] = TERRITORIES.index(territory)
        return Places(
            across=self.frame.from_world(points)[:, 0],
            sites=sites,
            ventricle=values_at(self._ventricle, points),
            outside_brain=values_at(self._outside, points),
            cortex=values_at(self._cortex, points),
            to_ventricle=self._ventricles.query(points, distance_upper_bound=_FARTHEST)[0],
            territories=territories,
            landmarks=_landmarks(template, sites, zones),
        )
