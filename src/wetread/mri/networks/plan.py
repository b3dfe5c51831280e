"""How a network is built and trained. The plan is stored inside its ONNX file."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Literal, Self

from numpy.random import Generator

from wetread.core.images import Floats, Uint8s

Samples = Callable[[Generator], tuple[Floats, Uint8s]]
"""Draws inputs (channels, x, y, z) and each voxel's class; one past the last means unjudged.

Labels may have a fourth axis, which holds the classes of equal parts of each voxel."""

PLAN_KEY = "wetread_plan"
FORMAT = 2


@dataclass(frozen=True)
class Architecture:
    """A 3D U-Net with one level per width."""

    channels: int
    classes: int
    widths: tuple[int, ...] = (16, 48, 64, 96)
    stride: int = 1
    """2 halves the resolution in the first layer; the output stays halved."""
    dilation: int = 1
    """Of every convolution on the way down."""
    residual: bool = False
    head_layers: int = 0
    detail: int = 1
    """2 splits each voxel of the input into eight of the output."""

    @property
    def multiple(self) -> int:
        """Every side of the input must be a multiple of this."""
        return self.stride << (len(self.widths) - 1)


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int = 2
    repeated: int = 0
    """How many of a batch's samples come from earlier batches, which saves drawing them."""
    optimiser: Literal["muon", "adam"] = "muon"
    """Muon warms up and decays; Adam keeps one rate throughout."""
    learning_rate: float = 4e-3
    dice_weight: float = 1.0
    dice_by_patch: bool = False
    """Then a small lesion counts as much as a large one in the same batch."""
    seed: int = 0


@dataclass(frozen=True)
class Plan:
    task: str
    architecture: Architecture
    schedule: Schedule
    settings: dict[str, float | str] = field(default_factory=dict)
    """What the task needs to know to run the network."""

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise ValueError(f"it has format {stored['format']}; this release reads {FORMAT}")
        layout = stored["architecture"] | {"widths": tuple(stored["architecture"]["widths"])}
        return cls(
            stored["task"],
            Architecture(**layout),
            Schedule(**stored["schedule"]),
            stored["settings"],
        )
