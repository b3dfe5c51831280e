"""Where a whole lesion lies, as a radiologist would name it, from the places of its voxels."""

import numpy as np
from scipy import ndimage

from wetread.core.images import Image, Mask, transform_points
from wetread.core.lesions import DEEP_GRAY, LOBES, Depth, Landmark, Side, Site, Territory
from wetread.core.signal import Signal
from wetread.mri.lesions.frame import values_at
from wetread.mri.lesions.pieces import VOXEL_ML, LesionMask
from wetread.mri.lesions.places import SITES, TERRITORIES, Places

# A lesion involves a place that holds this share of it, or this many millilitres.
_PLAIN_SHARE = 0.25
_PLAIN_ML_IN_LOBE, _PLAIN_ML_IN_NUCLEUS, _PLAIN_ML_ELSEWHERE = 5.0, 0.5, 1.5
_PLAIN_ML = {
    **dict.fromkeys(set(LOBES) - {Site.INSULA}, _PLAIN_ML_IN_LOBE),
    **dict.fromkeys(DEEP_GRAY, _PLAIN_ML_IN_NUCLEUS),
}
_PLAIN_ML_IN_LANDMARK, _PLAIN_ML_AT_DEPTH = 0.7, 2.0
_MIDLINE_MM, _MOST_SHIFT_MM = 6.0, 12.0
_FAR_SIDE_SHARE = 0.1
_CENTRAL_SITES = (Site.CORPUS_CALLOSUM, Site.HYPOTHALAMUS, Site.MIDBRAIN, Site.PONS, Site.MEDULLA)
_ABOVE_TENTORIUM = (*LOBES, Site.MESIAL_TEMPORAL)
_TOUCHES_VENTRICLE_MM, _NEAR_VENTRICLE_MM = 3.0, 10.0
_IN_CORTEX, _NEAR_CORTEX = 0.6, 0.15  # shares of a 4 mm voxel of the anatomy
_ONE_TERRITORY = 0.8
_FINGER_ML, _FINGER_STARTS_MM, _OVOID = (0.04, 3.0), 7.0, 1.25
# A dome on the skull has 0.4 of its surface there, and a ball that only touches it under 0.2.
_BROAD_BASE, _AT_SKULL, _LEAST_DURAL_ML = 0.22, 0.7, 1.0


def _plainly(where: Mask, volume_ml: float, least_ml: float) -> bool:
    share = float(where.mean())
    return share >= _PLAIN_SHARE or share * volume_ml >= least_ml


def side_of(places: Places) -> Side:
    """A mass that only pushes the midline aside stays on its own side."""
    across = places.across
    lesser_half = min((across < 0).mean(), (across > 0).mean())
    if lesser_half >= _PLAIN_SHARE:
        if places.in_site(*DEEP_GRAY).mean() > 0.5:
            return Side.BILATERAL
        central = places.in_site(*_CENTRAL_SITES).mean() > 0.5
        return Side.MIDLINE if central or np.abs(across).mean() < _MIDLINE_MM else Side.BILATERAL
    beyond_any_shift = across * np.sign(across.mean()) < -_MOST_SHIFT_MM
    if beyond_any_shift.mean() >= _FAR_SIDE_SHARE:
        return Side.BILATERAL
    return Side.RIGHT if across.mean() > 0 else Side.LEFT


def sites_of(places: Places, volume_ml: float, may_be_outside: bool) -> dict[Site, float]:
    """Millilitres by site, most first.

    The anatomy is coarse, and takes dead tissue for fluid. So only a lesion that `may_be_outside`
    the brain, and lies almost wholly in fluid, is put in a ventricle or the extra-axial space.
    """
    if may_be_outside:
        for site, shares in (
            (Site.VENTRICLE, places.ventricle),
            (Site.EXTRA_AXIAL, places.outside_brain),
        ):
            if np.median(shares) > 0.7:
                return {site: volume_ml}
    counts = np.bincount(places.sites)
    found: dict[Site, float] = {}
    for number in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
        site = SITES[number]
        least = _PLAIN_ML.get(site, _PLAIN_ML_ELSEWHERE)
        if site is Site.CEREBELLUM and found and next(iter(found)) in _ABOVE_TENTORIUM:
            least = np.inf  # a swollen lobe only presses the tentorium down
        if not found or _plainly(places.sites == number, volume_ml, least):
            found[site] = round(float(volume_ml * counts[number] / counts.sum()), 3)
    return found


def is_dural(piece: LesionMask, intracranial: Image) -> bool:
    """Whether its enhancing part is a mass with a broad base on the inside of the skull."""
    mass = piece.signals[Signal.ENHANCEMENT]
    if np.count_nonzero(mass) * VOXEL_ML < _LEAST_DURAL_ML:
        return False
    surface = np.argwhere(mass & ~ndimage.binary_erosion(mass))
    inside = values_at(intracranial, transform_points(piece.grid.affine, surface))
    return bool((inside < _AT_SKULL).mean() >= _BROAD_BASE)


def dural_sites(places: Places, volume_ml: float, mass_ml: float) -> dict[Site, float]:
    """A dural mass is extra-axial, however far it presses in. Its edema lies in the brain."""
    edema_ml = volume_ml - mass_ml
    if edema_ml < _PLAIN_SHARE * volume_ml:
        return {Site.EXTRA_AXIAL: volume_ml}
    return {Site.EXTRA_AXIAL: mass_ml} | sites_of(places, edema_ml, may_be_outside=False)


def depths_of(places: Places, volume_ml: float) -> tuple[Depth, ...]:
    """A small lesion is named for what it touches, as in the criteria for multiple sclerosis."""
    in_lobe = places.in_site(*LOBES)
    cortex, distance = places.cortex[in_lobe], places.to_ventricle[in_lobe]
    if not in_lobe.any():
        return ()
    touches_ventricle = distance.min() <= _TOUCHES_VENTRICLE_MM
    periventricular = touches_ventricle & (distance <= _NEAR_VENTRICLE_MM)
    at_surface = cortex + places.outside_brain[in_lobe]
    in_cortex = ~periventricular & (at_surface > _IN_CORTEX)
    juxtacortical = ~periventricular & ~in_cortex & (at_surface > _NEAR_CORTEX)
    parts = {
        Depth.PERIVENTRICULAR: periventricular,
        Depth.CORTEX: in_cortex,
        Depth.JUXTACORTICAL: juxtacortical,
        Depth.DEEP: ~(periventricular | in_cortex | juxtacortical),
    }
    if periventricular.mean() > 0.4:
        first = Depth.PERIVENTRICULAR
    elif in_cortex.mean() > 0.5:
        first = Depth.CORTEX
    elif (in_cortex | juxtacortical).mean() > 0.2:
        first = Depth.JUXTACORTICAL
    else:
        first = Depth.DEEP
    lobar_ml = volume_ml * float(in_lobe.mean())
    others = [
        d
        for d, part in parts.items()
        if d is not first and _plainly(part, lobar_ml, _PLAIN_ML_AT_DEPTH)
    ]
    return (first, *others)


def is_perpendicular(piece: LesionMask, places: Places) -> bool:
    """Whether it is ovoid, with a long axis that leads away from the body of a ventricle."""
    near = np.isfinite(places.to_ventricle)
    if not (
        _FINGER_ML[0] <= piece.volume_ml <= _FINGER_ML[1]
        and places.to_ventricle.min() <= _FINGER_STARTS_MM
        and places.in_site(Site.FRONTAL, Site.PARIETAL, Site.CORPUS_CALLOSUM).mean() > 0.5
    ):
        return False
    variances, axes = np.linalg.eigh(np.cov(piece.points.T))
    along = piece.points[near] @ axes[:, 2]
    along -= along.mean()
    # The distance grows by 1 mm for each along an axis at right angles, and by 0.7 at 45 degrees.
    leads_away = abs(along @ places.to_ventricle[near]) > 0.65 * (along @ along)
    # The caps of the horns, which healthy people have, point to the front or the back.
    is_cap = abs(axes[:, 2] @ piece.grid.affine[:3, 1]) > 0.75
    return bool(variances[2] >= _OVOID**2 * variances[1] and leads_away and not is_cap)


def landmarks_of(places: Places, volume_ml: float) -> tuple[Landmark, ...]:
    return tuple(
        landmark
        for landmark, where in places.landmarks.items()
        if _plainly(where, volume_ml, _PLAIN_ML_IN_LANDMARK)
    )


def territory_of(places: Places) -> Territory | None:
    """A lesion that lies mostly in the nuclei has their artery: the capsule's borders vary."""
    in_nuclei = places.in_site(*DEEP_GRAY)
    voting = places.territories[in_nuclei] if in_nuclei.mean() > 0.5 else places.territories
    counts = np.bincount(voting)
    return TERRITORIES[counts.argmax()] if counts.max() >= _ONE_TERRITORY * counts.sum() else None
