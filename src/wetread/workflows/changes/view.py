"""The slices of a comparison's page: each sequence as it was, as it is, and subtracted."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from wetread.core.changes import Trend, VoxelState
from wetread.core.host.cores import usable_cores
from wetread.core.images import Floats, Image, LabelMap
from wetread.core.sequences import Sequence
from wetread.mri.changes.compare import ComparedStudies
from wetread.mri.geometry import resample, resample_labels
from wetread.pages.slices import Sheet, outline, scan_sheet
from wetread.workflows.mri.views import (
    StudyView,
    sampling_of,
    shown_part,
    slice_matrix,
    view_grid,
    with_pixels,
)

_WHITE = 2.2  # of typical brain; both studies get one window
_DRAWN = (VoxelState.KEPT, VoxelState.GAINED, VoxelState.LOST, VoxelState.NOT_COMPARED)
_NOT_IN = {"earlier": (VoxelState.GAINED,), "later": (VoxelState.LOST,), "subtraction": _DRAWN}


class _Cutter:
    """Cuts the scans of a comparison into one set of slices."""

    def __init__(self, compared: ComparedStudies, sequences: list[Sequence]) -> None:
        self._compared, later = compared, compared.pair.later.aligned
        samplings = {s: sampling_of(later.images[s], later.anatomy.pose) for s in sequences}
        self._pixels = {sequence: pixel for sequence, (pixel, _) in samplings.items()}
        self.grid = view_grid(later.anatomy, 3 * list(samplings.values()))
        # Where the later study is cut short, the earlier one's brain is still shown.
        earlier = compared.pair.earlier.aligned.anatomy
        there = self.grid.moved(np.linalg.inv(compared.pair.transform))
        self._shown = shown_part(later.anatomy, self.grid) | shown_part(earlier, there)

    def _levelled(self, sequence: Sequence, scan: Image) -> Floats:
        sample = resample(scan, self.grid.binned(3), average=False)
        values = sample.data[
            resample_labels(LabelMap(self._shown.view(np.uint8), self.grid), sample.grid).data > 0
        ]
        typical = float(np.percentile(values[values > 0], 60))
        return resample(scan, with_pixels(self.grid, self._pixels[sequence])).data / (
            _WHITE * typical
        )

    def __call__(self, sequence: Sequence) -> list[Sheet]:
        compared = self._compared
        pictures = {"later": self._levelled(sequence, compared.pair.later.aligned.images[sequence])}
        if subtraction := compared.subtractions.get(sequence):
            earlier = compared.pair.earlier.aligned.images[sequence].moved(
                subtraction.fit.transform
            )
            gray = Image(
                (subtraction.difference.data + 0.5) * subtraction.compared,
                subtraction.difference.grid,
            )
            pictures = {
                "earlier": self._levelled(sequence, earlier),
                **pictures,
                "subtraction": resample(gray, self.grid, average=False).data,
            }
        states = resample_labels(compared.states_on(sequence), self.grid).data
        paths = {state: outline(states == state) for state in _DRAWN}
        sheets = []
        for name, voxels in pictures.items():
            outlines = {
                s.name.lower(): "" if s in _NOT_IN[name] else path for s, path in paths.items()
            }
            label = (
                f"{name.capitalize()} {sequence.label}"
                if name != "subtraction"
                else "Later less earlier"
            )
            sheet = scan_sheet(
                f"{sequence}-{name}", label, voxels, self._shown, outlines, white=1.0
            )
            sheets.append(replace(sheet, group=sequence.label))
        return sheets


def changes_view(compared: ComparedStudies) -> StudyView:
    """A sequence that only the later study has is shown if a lesion lies on it alone."""
    changes = compared.changes
    alone = [one.shown_on for one in changes.not_compared if one.study == "later"]
    sequences = list(dict.fromkeys([*compared.subtractions, *alone]))
    cut = _Cutter(compared, sequences)
    with ThreadPoolExecutor(usable_cores()) as pool:
        sheets = tuple(sheet for each in pool.map(cut, sequences) for sheet in each)
    start = compared.pair.later.aligned.anatomy.pose[:3, 3]
    if changes.each and changes.each[0].change is not Trend.STABLE:
        start = np.array(changes.each[0].change_mm)
    to_slices = slice_matrix(cut.grid)
    x, y, z = np.clip((to_slices @ [*start, 1])[:3], 0, np.subtract(cut.grid.shape, 1))
    return StudyView(
        sheets=sheets,
        nuclei={},
        centre=(round(x), round(y)),
        start=round(z),
        jumps=(),
        step=round(float(cut.grid.spacing[2]), 4),
        from_world=to_slices[:3].round(4).tolist(),
    )
