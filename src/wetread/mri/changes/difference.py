"""Where one of two matched scans shows abnormal signal that the other does not.

The same rules find what has appeared and, with the scans swapped, what has vanished.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from wetread.core.images import Floats, Mask, Window, bounding_window
from wetread.mri.anatomy.intensity import robust_spread
from wetread.mri.changes.displacement import has_only_moved
from wetread.mri.changes.voxels import grown, parts_of

# These limits are in standard deviations of the local noise, and as shares of white matter.
_EDGE, _SEED, _OUTLINED = (1.8, 0.035), (2.2, 0.04), (2.2, 0.12)
_FEWEST_SEEDS, _FEWEST_VOXELS, _FEWEST_OUTLINED = 4, 22, 50
_OF_PEAK = 0.45  # a blurred edge lies at about half the height
_CORE_SCORE, _CORE_REACH_MM = 3.3, 3
_NEIGHBOURS = np.argwhere(ndimage.generate_binary_structure(3, 2)) - 1
_DARKEST_TISSUE = 0.7
# A spot must stand this far above the tissue around it, and have had at most this share of that.
_LEAST_CONTRAST, _MOST_CONTRAST_BEFORE = 0.04, 0.5
_LEAST_PLAIN_RISE = 0.08
_ORDINARY = (0.1, 0.2)  # how far below its surroundings tissue may lie, in a faint and a plain spot
# How many standard deviations a spot must rise: where the detector outlines this share of it,
_LEAST_FOUND, _FOUND_SCORE = 0.25, 3.6
# and otherwise by its share of brain tissue, since folds and vessels mimic lesions at the surface.
_PLAIN_TISSUE, _PLAIN_SCORES = (0.75, 0.95), (7.5, 4.7)
_AS_BRIGHT = 0.2  # what lay within this share of a spot's rise was lesion already
_FLANK = 0.3  # of its contrast, by which a tiny spot must top all that lay beside it
_LARGE_VOXELS = 500
_MARGIN_MM = 14  # holds the surroundings of a spot, however they are shifted


@dataclass(frozen=True, eq=False)
class SignedScan:
    """One scan, with its sign turned so that the abnormal signal is bright."""

    voxels: Floats
    found: Mask
    """What its detector outlines."""
    normal: float
    """Up to this value, tissue is not abnormal, however dark its surroundings are."""

    def cropped(self, window: Window) -> "SignedScan":
        return SignedScan(self.voxels[window], self.found[window], self.normal)


def _limit(noise: Floats, limits: tuple[float, float]) -> Floats:
    limit: Floats = np.maximum(limits[0] * noise, limits[1])
    return limit


def _seeds(before: Floats, after: Floats, noise: Floats, risen: Mask) -> Mask:
    """The voxels that are brighter than anything within a millimetre or so was.

    An edge that has only moved that far, or become sharper, gives none.
    """
    voxels = np.argwhere(risen)
    brightest = np.full(len(voxels), -np.inf, np.float32)
    for step in _NEIGHBOURS:
        beside = (voxels + step).clip(0, np.subtract(before.shape, 1))
        brightest = np.maximum(brightest, before[tuple(beside.T)])
    seeds = np.zeros(risen.shape, bool)
    seeds[risen] = after[risen] - brightest > _limit(noise[risen], _SEED)
    return seeds


@dataclass(frozen=True, eq=False)
class _Scene:
    """A part of the two scans."""

    before: SignedScan
    after: SignedScan
    noise: Floats
    tissue: Floats

    def cropped(self, window: Window) -> "_Scene":
        before, after = self.before.cropped(window), self.after.cropped(window)
        return _Scene(before, after, self.noise[window], self.tissue[window])

    @cached_property
    def rise(self) -> Floats:
        return self.after.voxels - self.before.voxels

    def spots_in(self, region: Mask) -> Mask:
        """A region that has brightened, cut back to the half height of each of its peaks."""
        tight, spots = bounding_window(region), region.copy()
        rise = self.rise[tight] * region[tight]
        spots[tight] &= rise > _OF_PEAK * ndimage.maximum_filter(rise, 7)
        # A faint trail, such as a tract that one scanner shows brighter, is no part of a spot.
        spots &= grown(spots & (self.rise > _CORE_SCORE * self.noise), _CORE_REACH_MM)
        # Around a mass, normal tissue is pushed aside, and its change joins that of the mass.
        if np.count_nonzero(spots & self.after.found) > _LARGE_VOXELS:
            spots &= grown(self.after.found, 1)
        return spots

    def healthy(self, around: Mask) -> Mask:
        solid = abs(self.after.voxels) > _DARKEST_TISSUE
        healthy: Mask = around & ~self.before.found & ~self.after.found & solid
        return healthy if healthy.any() else around

    def contrasts(self, spot: Mask, around: Mask) -> tuple[float, float]:
        """How far the middle of a spot lay, and now lies, above the healthy tissue around it."""
        voxels = self.after.voxels
        level = max(float(np.percentile(voxels[self.healthy(around)], 35)), self.after.normal)
        core = spot & (self.rise >= np.median(self.rise[spot]))
        return float(self.before.voxels[core].mean()) - level, float(voxels[core].mean()) - level

    def older_part(self, spot: Mask) -> Mask:
        """What was lesion already, in or beside a spot, whether or not the detector saw it then.

        That is what was as bright as the spot is now, and any peak that the spot encloses.
        """
        before, after = self.before.voxels, self.after.voxels
        beside = grown(spot, 4) & self.after.found
        older: Mask = beside & (before > np.percentile((after - _AS_BRIGHT * self.rise)[spot], 75))
        body = ~grown(~grown(spot | beside, 3), 3)
        if (around := grown(body, 4) & ~grown(body, 1)).any():
            level, brightest = np.percentile(before[self.healthy(around)], (35, 90))
            half_height = level + _OF_PEAK * (after[body].max() - level)
            older |= body & (before > np.maximum(half_height, brightest + 2 * self.noise))
        return older

    def was_pushed(self, spot: Mask) -> bool:
        voxels = np.argwhere(spot), np.argwhere(grown(spot, 6) & ~grown(spot, 1))
        return has_only_moved(self.before.voxels, self.after.voxels, *voxels)

    def is_a_flank(self, spot: Mask, contrast: float) -> bool:
        """Whether it lies against something as bright, such as a vessel that is sharper now."""
        near = grown(spot, 2)
        was, now = self.before.voxels[near].max(), self.after.voxels[spot].max()
        return bool(now - was < _FLANK * contrast)

    def bears_out(self, outline: Mask) -> bool:
        """Whether what the detector outlines in this scan alone is truly in it alone.

        The outlines are evidence too, so it need not rise so far above the noise.
        """
        around = grown(outline, 4) & ~grown(outline, 1)
        if not around.any():
            return False
        was, now = self.contrasts(outline, around)
        least = _limit(self.noise[outline], _OUTLINED).mean()
        if now < _LEAST_CONTRAST or was > _MOST_CONTRAST_BEFORE * now or now - was < least:
            return False
        return int(outline.sum()) > _LARGE_VOXELS or not self.was_pushed(outline)

    def is_lesion(self, spot: Mask) -> bool:
        """Whether a spot that has brightened stands out now, and did not before."""
        size, around = np.count_nonzero(spot), grown(spot, 4) & ~grown(spot, 1)
        if size < _FEWEST_VOXELS or not around.any():
            return False
        was, now = self.contrasts(spot, around)
        peak, noise = float(np.percentile(self.rise[spot], 90)), float(self.noise[spot].mean())
        is_found = self.after.found[spot].mean() >= _LEAST_FOUND
        if was > _MOST_CONTRAST_BEFORE * now:
            return False
        if is_found and size > _LARGE_VOXELS:  # a dark tumor may enhance to no more than normal
            return peak > _FOUND_SCORE * noise
        if now < _LEAST_CONTRAST or (size < _FEWEST_OUTLINED and self.is_a_flank(spot, now)):
            return False
        # Where the scans fit badly, the difference is as restless around a spot as in it.
        unrest = float(np.hypot(noise, robust_spread(self.rise[around])) / np.sqrt(2))
        if is_found:
            return peak > _FOUND_SCORE * unrest and not self.was_pushed(spot)

        share = float(self.tissue[spot].mean())
        was_ordinary = -was < np.clip(1.5 * now, *_ORDINARY)  # not fluid, or another kind of lesion
        if share < _PLAIN_TISSUE[0] or peak < _LEAST_PLAIN_RISE or not was_ordinary:
            return False
        least = float(np.interp(share, _PLAIN_TISSUE, _PLAIN_SCORES)) * unrest
        return peak >= least and not self.was_pushed(spot)


def appeared(
    before: SignedScan, after: SignedScan, noise: Floats, compared: Mask, tissue: Floats
) -> tuple[Mask, Mask]:
    """The voxels that have become abnormal, and those beside them that were as abnormal already.

    The second mask tells a lesion that has grown from a new one, where a detector missed it before.
    Where `tissue`, the share of brain in each voxel, is low, a change needs the detector's word.
    """
    whole = _Scene(before, after, noise, tissue)
    risen = (whole.rise > _limit(noise, _EDGE)) & compared & ~before.found
    risen &= (tissue > 0.5) | grown(after.found, 2)
    seeds = _seeds(before.voxels, after.voxels, noise, risen)
    gained, lasting = np.zeros((2, *risen.shape), bool)
    for outer, region in parts_of(risen, margin=_MARGIN_MM, holding=seeds, at_least=_FEWEST_SEEDS):
        part = whole.cropped(outer)
        spots = part.spots_in(region)
        for inner, spot in parts_of(
            spots, margin=_MARGIN_MM, holding=seeds[outer], at_least=_FEWEST_SEEDS
        ):
            scene = part.cropped(inner)
            if scene.is_lesion(spot):
                beside = grown(spot, 4) & scene.after.found
                gained[outer][inner] |= spot | (beside & region[inner])
                lasting[outer][inner] |= scene.older_part(spot)
    beyond = after.found & ~grown(before.found, 1)
    for window, outline in parts_of(beyond, margin=_MARGIN_MM, at_least=_FEWEST_OUTLINED):
        settled = gained[window] | ~compared[window]
        scene = whole.cropped(window)
        if not settled[outline].any() and scene.bears_out(outline):
            gained[window] |= outline
            lasting[window] |= scene.older_part(outline)
    return gained & ~lasting, lasting
