"""The two ways to train a lesion network."""

from dataclasses import dataclass, replace

from wetread.core.sequences import Sequence
from wetread.core.signal import Direction
from wetread.mri.networks.plan import Architecture, Plan, Schedule
from wetread.mri.signal.inputs import COMPANIONS, DETAIL_CHANNELS, GUIDED_CHANNELS

_DRAWN_AFRESH = 4
"""One in so many of a slim batch's patches is new; the others were seen a little earlier."""


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    spacing: float
    """Of the scan as the network sees it, in millimetres."""
    patch: tuple[int, int, int]
    stride: int
    """Of the overlapping windows at inference; 0 takes the whole brain in one pass."""
    simulate: bool

    def continuing(self, start: Plan) -> "Recipe":
        """For a network that exists already, whose layers and grid must stay as they are."""
        spacing = float(start.settings["spacing"])
        return replace(self, architecture=start.architecture, spacing=spacing)

    def plan(self, sequence: Sequence, steps: int, batch: int | None, *, fine_tuning: bool) -> Plan:
        if self.simulate:
            batch, rate = batch or _DRAWN_AFRESH, 2e-3 if fine_tuning else 4e-3
            repeated = batch - max(batch // _DRAWN_AFRESH, 1)
            schedule = Schedule(steps, batch, repeated, learning_rate=rate, dice_by_patch=True)
        else:
            schedule = Schedule(
                steps, batch or 6, optimiser="adam", learning_rate=1e-4, dice_weight=0
            )
        window = self.patch[0] if self.stride else 0
        settings: dict[str, float | str] = {"spacing": self.spacing, "window": window}
        return Plan(sequence, self.architecture, schedule, settings | {"stride": self.stride})


def slim_recipe(sequence: Sequence) -> Recipe:
    """FLAIR shows the smallest lesions and the most kinds, so it gets more detail and weights."""
    scans = 2 if sequence in COMPANIONS else 1
    spacing, widths = (1.2, (32, 64, 96)) if sequence is Sequence.FLAIR else (1.5, (24, 48, 96))
    channels = GUIDED_CHANNELS + scans * DETAIL_CHANNELS
    architecture = Architecture(channels, len(Direction), widths, detail=2)
    return Recipe(architecture, spacing, patch=(56, 56, 48), stride=0, simulate=True)


# Appendix E4. It gives no channel counts, so those are ours.
PAPER_RECIPE = Recipe(
    Architecture(
        channels=1,
        classes=len(Direction),
        widths=(16, 32, 64, 128, 256),
        dilation=2,
        residual=True,
        head_layers=3,
    ),
    spacing=1.0,
    patch=(96, 96, 96),
    stride=32,
    simulate=False,
)
