"""Which lesions are the disease at hand, and whether they are a mass or white matter disease."""

from collections.abc import Sequence

from wetread.core.lesions import Depth, Lesion, Lesions, fullness
from wetread.core.signal import Signal
from wetread.diagnoses.draft.groups import DIFFUSION, LesionGroup, groups_of, is_confluent

WHITE_MATTER = (Depth.JUXTACORTICAL, Depth.DEEP, Depth.PERIVENTRICULAR)
MASS_ML, LARGE_ML = 5.0, 20.0
_SATELLITE_ML = 0.3
_MASS_FULLNESS = 0.1
_SPOT_MM = 6


def scattered_spots(lesions: Sequence[Lesion]) -> list[Lesion]:
    """The bright spots of the white matter, if three or more are larger than specks."""
    spots = [
        one
        for one in lesions
        if one.depth in WHITE_MATTER
        and one.diameter_mm >= _SPOT_MM
        and Signal.FLAIR_INCREASED in one.signals
    ]
    return spots if len(spots) >= 3 else []


def main_and_others(lesions: Lesions) -> tuple[LesionGroup, list[Lesion]]:
    """Those of the disease at hand, and those that may be a second disease beside it."""
    groups = groups_of(lesions)
    groups = [group for group in groups if group.notable] or groups
    every = sorted((one for group in groups for one in group.lesions), key=lambda e: -e.volume_ml)
    first, largest, total = groups[0], every[0], sum(one.volume_ml for one in every)
    own_group = next(group for group in groups if largest in group.lesions)
    may_be_scar = own_group.is_cavity or on_t2_alone(largest)
    if led_by_mass(every) and largest.volume_ml >= total / 2 and not may_be_scar:
        # A tumor, with any other lesion that both enhances and is bright.
        satellites = [
            one
            for one in every[1:]
            if one.signals.get(Signal.ENHANCEMENT, 0) >= _SATELLITE_ML and len(one.signals) > 1
        ]
        members = [largest, *satellites]
        if own_group.signal in DIFFUSION:
            members = list(own_group.lesions)
        first = own_group
    elif first.signal in DIFFUSION or first.is_cavity or first.volume_ml >= total / 2:
        members = list(first.lesions)
    else:
        members, first = every, own_group
    return LesionGroup(first.signal, tuple(members), True), [e for e in every if e not in members]


def led_by_mass(lesions: Sequence[Lesion]) -> bool:
    """Whether the first is large and round, and more than the largest of many plaques."""
    largest, *rest = lesions
    compact = fullness(largest.volume_ml, largest.diameter_mm) >= _MASS_FULLNESS
    like_the_rest = (
        largest.volume_ml < LARGE_ML
        and largest.depth in WHITE_MATTER
        and Depth.CORTEX not in largest.depths
        and Signal.ENHANCEMENT not in largest.signals
        and sum(one.volume_ml for one in scattered_spots(rest)) >= largest.volume_ml / 3
    )
    return largest.volume_ml >= MASS_ML and compact and not (is_confluent(largest) or like_the_rest)


def on_t2_alone(lesion: Lesion) -> bool:
    """There a tumor and an old infarct have the same signal."""
    return list(lesion.signals) == [Signal.T2_INCREASED]


def is_white_matter_disease(main: LesionGroup) -> bool:
    """Scattered spots or confluent bands, and no infarct or mass that dwarfs them."""
    largest = main.lesions[0]
    if main.signal in DIFFUSION or (main.dominant and led_by_mass(main.lesions)):
        return False
    in_white_matter = [one for one in main.lesions if one.depth in WHITE_MATTER]
    return bool(
        is_confluent(largest)
        or scattered_spots(main.lesions)
        or (not main.dominant and len(in_white_matter) >= max(2, len(main.lesions) / 2))
    )
