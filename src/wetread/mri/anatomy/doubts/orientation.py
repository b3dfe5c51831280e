"""Whether the head lies as its header says that it does.

The network expects a head that is roughly upright. In one that is back to front it still finds
nuclei, with the sides exchanged, but it is unsure of them and finds no hindbrain.
"""

from contextlib import suppress
from itertools import permutations, product

import numpy as np

from wetread.core.errors import MisorientedScanError, UnusableScanError
from wetread.core.images import Floats, Fractions, Grid, Image
from wetread.mri.anatomy.classes import FIRST_NUCLEUS, Structure
from wetread.mri.anatomy.doubts.size import check_size
from wetread.mri.anatomy.locate import find_head, head_on, pose_of, rough_head, search_grid
from wetread.mri.geometry import resample
from wetread.mri.networks.runtime import Network

_MOST_TILT = 60  # degrees between any axis of the head and that of the header
# In real heads, 55 mL or more of the hindbrain is beyond doubt; in turned ones, under 20.
_SURE_HINDBRAIN_ML = 35
# Certainty of the nuclei is 0.59 to 0.77 in real heads, and under 0.55 in turned ones.
_CERTAIN, _PLAUSIBLE, _CLEARLY_BETTER = 0.66, 0.5, 0.08
# A head this near the middle of the network's view is seen whole, and as well as a straight one.
_NEAR_MM, _NEAR_DEGREES = 6, 10


def _certainty(head: Fractions) -> float:
    """The mean probability that the network gives to what it takes for the nuclei."""
    nuclei = head.data[FIRST_NUCLEUS:]
    return float((nuclei**2).sum() / max(nuclei.sum(), 1e-9))


def _is_recognised(head: Fractions) -> bool:
    hindbrain = head.of(Structure.CEREBELLUM, Structure.BRAINSTEM).data > 0.9
    millilitres = hindbrain.sum() * head.grid.voxel_volume / 1000
    return bool(millilitres > _SURE_HINDBRAIN_ML) or _certainty(head) > _CERTAIN


def _quarter_turns() -> list[Floats]:
    """The 23 other ways to lay a cube down. Back to front, the usual mistake, comes first."""
    turns: list[Floats] = []
    for axes, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        turn = np.diag([*signs, 1.0])[[*axes, 3]]
        if np.linalg.det(turn) > 0:  # the others are mirror images
            turns.append(turn)
    return sorted(turns, key=lambda turn: (-turn[2, 2], -np.trace(turn)))[1:]


def _best_turned(image: Image, network: Network) -> Fractions | None:
    """The head as found after the turn that suits it best, in the scan's own world."""
    coarse = resample(image, search_grid(image, network))
    best_turn: Floats = np.eye(4)
    best_certainty = 0.0
    for turn in _quarter_turns():
        certainty = _certainty(rough_head(coarse.moved(turn), network))
        if certainty > best_certainty:
            best_turn, best_certainty = turn, certainty
        if certainty > _CERTAIN:
            break
    with suppress(UnusableScanError):
        head = find_head(image.moved(best_turn), network)
        if _certainty(head) > _PLAUSIBLE:
            return Fractions(head.data, head.grid.moved(best_turn.T))
    return None


def _check_lie(pose: Floats) -> None:
    _, facing, upright = tilts = np.degrees(np.arccos(np.diag(pose)[:3].clip(-1, 1)))
    if tilts.max() <= _MOST_TILT:
        return
    if upright > 180 - _MOST_TILT:
        lie = "upside down"
    elif facing > 180 - _MOST_TILT:
        lie = "back to front"
    else:
        lie = f"turned by {tilts.max():.0f} degrees"
    raise MisorientedScanError(
        f"its header's orientation is wrong: by it the head is {lie}, as no patient lies, "
        "so left cannot be told from right"
    )


def _is_near(pose: Floats, other: Floats) -> bool:
    between = np.linalg.inv(pose) @ other
    cosine = (np.trace(between[:3, :3]) - 1) / 2
    return bool(
        np.linalg.norm(between[:3, 3]) < _NEAR_MM and cosine > np.cos(np.radians(_NEAR_DEGREES))
    )


def head_near(image: Image, network: Network, pose: Floats, view: Grid) -> Fractions | None:
    """The head, if a look at its expected `pose` shows it there, or shows where it has moved to.

    That spares the search of the whole scan. `view` is a grid around the brain in that pose.
    """
    check_size(image)
    with suppress(UnusableScanError):
        for _ in range(2):
            head = head_on(image, view, network)
            if not _is_recognised(head):
                break
            found = pose_of(head)
            _check_lie(found)
            if _is_near(found, pose):
                return head
            pose, view = found, view.moved(found @ np.linalg.inv(pose))
    return None


def find_upright_head(image: Image, network: Network, *, both_ways: bool = False) -> Fractions:
    """As `find_head`, but a head that is hard to recognise is also tried turned every way.

    Raises MisorientedScanError if the head lies as no patient can.
    """
    check_size(image)
    try:
        head = find_head(image, network, both_ways=both_ways)
        pose_of(head)
    except UnusableScanError:
        if (turned := _best_turned(image, network)) is None:
            raise
        head = turned
    else:
        turned = None if _is_recognised(head) else _best_turned(image, network)
        if turned and _certainty(turned) > _certainty(head) + _CLEARLY_BETTER:
            head = turned
    _check_lie(pose_of(head))
    return head
