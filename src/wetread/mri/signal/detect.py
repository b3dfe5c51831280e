"""Every kind of abnormal signal that a study's sequences can show."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock

import numpy as np

from wetread.core.host.cores import usable_cores
from wetread.core.images import Floats, Fractions, Grid, Image, LabelMap, Mask, bounding_window
from wetread.core.sequences import Sequence
from wetread.core.signal import Direction, Signal
from wetread.mri.anatomy.alignment import AlignedStudy
from wetread.mri.anatomy.classes import NUCLEUS_CHANNELS
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.geometry import resample
from wetread.mri.networks.runtime import Network
from wetread.mri.signal import rules
from wetread.mri.signal.detectors import by_network, by_rule
from wetread.mri.signal.inputs import (
    COMPANIONS,
    SPACING,
    detection_grid,
    posed_guides,
    scan_and_companion,
    with_whole_brain,
)
from wetread.mri.signal.outline import outlined


@dataclass(frozen=True, eq=False)
class AbnormalSignal:
    maps: Mapping[Signal, Image]
    """For each signal that could be looked for, a score that is over a half where it is found.

    Each has its own grid, which may hold no more than its lesions."""

    def labels(self, sequence: Sequence, grid: Grid) -> LabelMap:
        """A sequence's mask of `Direction`. Restricted diffusion is the decrease on ADC."""
        shares = {s.direction: image for s, image in self.maps.items() if s.sequence is sequence}
        if sequence is Sequence.ADC and Signal.RESTRICTED_DIFFUSION in self.maps:
            shares = {Direction.DECREASED: self.maps[Signal.RESTRICTED_DIFFUSION]}
        labels, best = np.zeros(grid.shape, np.uint8), np.zeros(grid.shape, np.float32)
        for direction, scores in shares.items():
            found = scores.cropped(bounding_window(scores.data > 0.5, margin=1))
            window = grid.window_over(found.grid)
            here = resample(scores, grid.cropped(window)).data
            labels[window][(here > 0.5) & (here > best[window])] = direction
            best[window] = here
        return LabelMap(labels, grid)


class _Search:
    """One study's scans on the grids that its detectors need. Each grid is made when first used."""

    def __init__(self, study: AlignedStudy) -> None:
        self._study, self._anatomy = study, with_whole_brain(study.anatomy)
        self._frames: dict[tuple[float, int], tuple[Grid, Fractions]] = {}
        self._framing = Lock()

    def _frame(self, spacing: float, multiple: int) -> tuple[Grid, Fractions]:
        with self._framing:
            if (spacing, multiple) not in self._frames:
                grid = detection_grid(self._anatomy, spacing, multiple)
                self._frames[spacing, multiple] = grid, posed_guides(self._anatomy, grid)
        return self._frames[spacing, multiple]

    def by_network(self, sequence: Sequence, network: Network) -> dict[Signal, Image]:
        layout = network.plan.architecture
        spacing = float(network.plan.settings["spacing"]) * layout.detail
        blocks, guides = self._frame(spacing, layout.multiple)
        grid = blocks.binned(1 / layout.detail)
        scan, companion = scan_and_companion(self._study, sequence, grid)
        shares = by_network(network, scan, companion, guides)
        images = self._study.images
        return {
            signal: outlined(signal, Image(shares[signal.direction], grid), images[sequence])
            for signal in signals_in(images.keys())
            if signal.sequence is sequence
        }

    def by_rule(self, sequence: Sequence, bright_flair: Image | None) -> Fractions:
        grid, guides = self._frame(SPACING, 8)
        scan, companion = scan_and_companion(self._study, sequence, grid)
        if sequence not in COMPANIONS:
            return Fractions(by_rule(sequence, scan, guides.data), grid)
        gray = _gray_matter(self._anatomy, grid, guides.data, bright_flair)
        if companion is None:
            found = rules.bright_dwi(scan, gray)
        elif sequence is Sequence.DWI:
            found = rules.restricted_diffusion(scan, companion, gray)
        else:
            found = rules.enhancement(companion, scan, gray)
        return Fractions(np.stack([~found, found]).astype(np.float32), grid)


def _gray_matter(
    anatomy: Anatomy, grid: Grid, guides: Floats, bright_flair: Image | None
) -> rules.GrayMatter:
    lesions: Mask = np.zeros(grid.shape, bool)
    if bright_flair is not None:
        lesions = resample(bright_flair, grid).data > 0.5
    origin = grid.indices_of(anatomy.pose[:3, 3])
    places = (np.indices(grid.shape) - origin.reshape(3, 1, 1, 1)) * SPACING
    left, right = (
        resample(anatomy.box.of(*NUCLEUS_CHANNELS[side::2]), grid).data for side in (0, 1)
    )
    return rules.GrayMatter(guides, left > right, places, lesions)


def signals_in(sequences: Collection[Sequence]) -> list[Signal]:
    """The signals that a study with these sequences is searched for."""
    ruled_out = {Signal.BRIGHT_DWI if Sequence.ADC in sequences else Signal.RESTRICTED_DIFFUSION}
    if Sequence.T1 not in sequences:
        ruled_out.add(Signal.ENHANCEMENT)
    if Sequence.FLAIR in sequences:  # which shows the same lesions, and no normal fluid
        ruled_out.add(Signal.T2_INCREASED)
    return [s for s in Signal if s.sequence in sequences and s not in ruled_out]


def detect_signal(study: AlignedStudy, networks: Mapping[Sequence, Network]) -> AbnormalSignal:
    """Each sequence goes to its network, or to its rule where no network is given."""
    search, signals = _Search(study), signals_in(study.images.keys())
    sequences = dict.fromkeys(signal.sequence for signal in signals)
    learned = [s for s in sequences if s in networks]
    maps: dict[Signal, Image] = {}
    # Two at a time: one scan is made ready while another is in its network.
    with ThreadPoolExecutor(min(usable_cores(), 2)) as pool:
        for found in pool.map(search.by_network, learned, [networks[s] for s in learned]):
            maps |= found
    for sequence in sequences:
        if sequence not in networks:
            # FLAIR comes before the paper's two rules, which leave its lesions out of their norms.
            shares = search.by_rule(sequence, maps.get(Signal.FLAIR_INCREASED))
            maps |= {s: shares.of(s.direction) for s in signals if s.sequence is sequence}
    return AbnormalSignal({signal: maps[signal] for signal in signals})
