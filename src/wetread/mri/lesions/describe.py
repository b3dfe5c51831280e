"""From a study's abnormal signal to its lesions."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from wetread.core.images import Floats, Grid, Image, LabelMap
from wetread.core.lesions import LOBES, Enhancement, Lesion, Lesions, Side, Site
from wetread.core.sequences import Sequence
from wetread.core.signal import Signal
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.geometry import resample
from wetread.mri.lesions import location, whole_brain
from wetread.mri.lesions.contents import Contents
from wetread.mri.lesions.pieces import LEAST_ML, VOXEL_ML, LesionMask, find_pieces
from wetread.mri.lesions.places import Locator, Places
from wetread.mri.lesions.shape import enhancement_pattern, longest_diameter

# A lesion shows a signal that covers this share of it, or this many millilitres. Less is a speck.
_SHOWN_SHARE, _SHOWN_ML = 0.1, 0.1
# Dead tissue shows these, and the anatomy may take it for fluid.
_OF_TISSUE = (
    Signal.RESTRICTED_DIFFUSION,
    Signal.BRIGHT_DWI,
    Signal.T1_DECREASED,
    Signal.FLAIR_DECREASED,
)


def _signals(piece: LesionMask) -> dict[Signal, float]:
    volumes = {signal: int(mask.sum()) * VOXEL_ML for signal, mask in piece.signals.items()}
    least = min(max(_SHOWN_SHARE * piece.volume_ml, LEAST_ML), _SHOWN_ML, max(volumes.values()))
    ranked = sorted(volumes.items(), key=lambda pair: -pair[1])
    return {signal: round(volume, 3) for signal, volume in ranked if volume >= least}


def rounded_point(point: Floats) -> tuple[float, float, float]:
    x, y, z = (round(float(value), 1) for value in point)
    return x, y, z


def _lesion(
    piece: LesionMask, places: Places, locate: Locator, contents: Contents, contrast_given: bool
) -> Lesion:
    volume, signals = round(piece.volume_ml, 3), _signals(piece)
    enhancement = Enhancement.NONE if contrast_given else None
    if Signal.ENHANCEMENT in signals:
        enhancement = enhancement_pattern(piece.signals[Signal.ENHANCEMENT])
    may_be_outside = Signal.ENHANCEMENT in signals or signals.keys().isdisjoint(_OF_TISSUE)
    if enhancement is Enhancement.SOLID and location.is_dural(piece, locate.intracranial):
        sites = location.dural_sites(places, volume, signals[Signal.ENHANCEMENT])
    else:
        sites = location.sites_of(places, volume, may_be_outside)
    in_brain = sites.keys().isdisjoint((Site.VENTRICLE, Site.EXTRA_AXIAL))
    least_adc, adc_ratio = contents.least_adc(piece.points)
    fluid = contents.fluid_share(piece.points)
    wide, long, high = map(float, piece.mask.shape)
    return Lesion(
        volume_ml=volume,
        diameter_mm=round(longest_diameter(piece.mask), 1),
        extent_mm=(wide, long, high),
        centre_mm=rounded_point(piece.points.mean(axis=0)),
        marker_mm=rounded_point(piece.marker),
        side=location.side_of(places),
        sites=sites,
        signals=signals,
        depths=() if sites.keys().isdisjoint(LOBES) else location.depths_of(places, volume),
        landmarks=location.landmarks_of(places, volume) if in_brain else (),
        territory=location.territory_of(places) if in_brain else None,
        enhancement=enhancement,
        least_adc=least_adc,
        adc_ratio=adc_ratio,
        fluid_ml=None if fluid is None else round(fluid * volume, 2),
        perpendicular=location.is_perpendicular(piece, places),
    )


def describe_pieces(
    pieces: Collection[LesionMask], locate: Locator, contents: Contents, *, contrast_given: bool
) -> list[tuple[Lesion, Places]]:
    """Each piece as a lesion, and the places of its voxels."""
    # All lesions are located at once, which is far quicker where there are hundreds.
    located = locate(np.concatenate([np.empty((0, 3)), *(piece.points for piece in pieces)]))
    described, start = [], 0
    for piece in pieces:
        places = located.part(slice(start, start + len(piece.points)))
        start += len(piece.points)
        described.append((_lesion(piece, places, locate, contents, contrast_given), places))
    return described


def describe_lesions(
    maps: Mapping[Signal, Image], anatomy: Anatomy, images: Mapping[Sequence, Image]
) -> tuple[Lesions, tuple[LesionMask, ...]]:
    """The lesions that the maps of abnormal signal show, and the voxels of each.

    All lie in one world. `images` are the sequences that can be trusted.
    """
    locate, contents = Locator(anatomy), Contents(images, anatomy)
    pieces = find_pieces(maps, locate.frame.pose)
    described = describe_pieces(pieces, locate, contents, contrast_given=Signal.ENHANCEMENT in maps)
    right_ml = sum(one.volume_ml * float((places.across > 0).mean()) for one, places in described)
    left_ml = sum(piece.volume_ml for piece in pieces) - right_ml
    lesions = Lesions(
        each=tuple(lesion for lesion, _ in described),
        searched=tuple(maps),
        symmetry=whole_brain.symmetry(pieces, locate.frame),
        midline_shift_mm=whole_brain.midline_shift(anatomy, locate.frame),
        ventricles_ml=whole_brain.volume_of(anatomy, Structure.VENTRICLE),
        brain_ml=whole_brain.volume_of(anatomy, *range(Structure.WHITE_MATTER, len(Structure))),
        load_by_side={Side.LEFT: round(abs(left_ml), 3), Side.RIGHT: round(right_ml, 3)},
        ventricles_by_side=whole_brain.ventricles_by_side(anatomy),
    )
    return lesions, tuple(pieces)


def label_lesions(pieces: Iterable[LesionMask], grid: Grid) -> LabelMap:
    """Each lesion under its number, from 1 for the largest. Those past 255 share that number."""
    labels = np.zeros(grid.shape, np.uint8)
    for number, piece in enumerate(pieces, 1):
        padded = piece.grid.cropped(tuple(slice(-1, size + 1) for size in piece.grid.shape))
        window = grid.window_over(padded)
        shares = Image(np.pad(piece.mask, 1).astype(np.float32), padded)
        inside = resample(shares, grid.cropped(window), average=False).data >= 0.5
        labels[window][inside] = min(number, 255)
    return LabelMap(labels, grid)
