"""One patient's brain MRI, with one image for each sequence."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from wetread.core.features import CLINICAL_STATES
from wetread.core.images import Image
from wetread.core.sequences import Sequence
from wetread.core.text.ages import OLDEST


@dataclass(frozen=True, eq=False)
class Study:
    """`images` are upright and float32, each on its own grid, in the order of `Sequence`."""

    images: Mapping[Sequence, Image]
    age: float | None = None
    sex: str | None = None

    def __post_init__(self) -> None:
        ordered = {name: self.images[name] for name in Sequence if name in self.images}
        if not ordered or len(ordered) != len(self.images):
            raise ValueError(f"expected images named by sequence, got {list(self.images)}")
        if self.age is not None and not 0 <= self.age <= OLDEST:
            raise ValueError(f"expected an age from 0 to {OLDEST} years")
        if self.sex not in (None, *CLINICAL_STATES["sex"]):
            raise ValueError("expected the sex to be female, male or None")
        object.__setattr__(self, "images", MappingProxyType(ordered))

    def __reduce__(self) -> tuple[Any, ...]:
        return Study, (dict(self.images), self.age, self.sex)
