"""What each sequence's network is taught. All numbers are model-written."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from wetread.core.sequences import Sequence


@dataclass(frozen=True)
class Lesson:
    """Levels of signal are shares of white matter's."""

    most_real: float
    """The largest share of patches that show a real scan with no simulated lesion."""
    kinds: Mapping[str, float]
    """How often each kind of lesion is simulated. A kind in the nuclei that is left out has 1."""
    visible_change: float
    """The least change, as a share of the healthy signal, that counts as a lesion."""
    bright_above: float
    """A simulated lesion is increased signal only above this level."""
    darkest_normal: tuple[float, ...] = field(default=(0, 0, 0, 0, 0))
    """How dark caudate, putamen, pallidum, thalamus and other tissue can be in health."""
    mask_limits: tuple[float, float] = (0, 0)
    """Inside a drawn mask, signal is decreased below the first and increased from the second."""


LESSONS = {
    Sequence.T1: Lesson(
        most_real=0.25,
        kinds={"unnamed": 7, "manganese": 3, "hyperglycemia": 2, "lacune": 2, "bleed": 3}
        | {"old_infarct": 10, "subdural": 4, "plaques": 3, "territorial": 2, "dark_nuclei": 5},
        visible_change=0.11,
        bright_above=0.8,
        darkest_normal=(0.8, 0.85, 0.9, 0.85, 0.9),
        mask_limits=(0.93, 1.12),
    ),
    Sequence.T1C: Lesson(
        most_real=0.3,
        kinds={"unnamed": 8, "mass": 3, "bleed": 3, "metastases": 30, "dural_mass": 6}
        | {"enhancing_nuclei": 5, "plaques": 2, "old_infarct": 2},
        visible_change=0.2,
        bright_above=1.0,
    ),
    Sequence.FLAIR: Lesson(
        most_real=0.42,
        kinds={"unnamed": 12, "prion": 2, "infarct": 2, "lacune": 2, "wernicke": 2, "graft": 20}
        | {"plaques": 32, "confluent": 4, "territorial": 4, "old_infarct": 4, "subdural": 5}
        | {"emboli": 2, "dark_nuclei": 6, "dural_mass": 2, "bleed": 2, "subarachnoid": 2},
        visible_change=0.14,
        bright_above=0.95,
        darkest_normal=(0.85, 0.76, 0.5, 0.78, 0.7),
        mask_limits=(0.75, 0.75),
    ),
    Sequence.T2: Lesson(
        most_real=0.4,
        kinds={"unnamed": 6, "infarct": 2, "lacune": 5}
        | {"plaques": 6, "confluent": 3, "territorial": 3, "old_infarct": 12, "subdural": 3},
        visible_change=0.3,
        bright_above=1.45,
    ),
    Sequence.GRE: Lesson(
        most_real=0.2,
        kinds={"unnamed": 8, "mineral": 5, "bleed": 12, "microbleeds": 30, "subdural": 3},
        visible_change=0.22,
        bright_above=np.inf,
        darkest_normal=(0.74, 0.6, 0.32, 0.8, 0.75),
        mask_limits=(0.8, np.inf),
    ),
    Sequence.DWI: Lesson(
        most_real=0.3,
        kinds={"unnamed": 10, "prion": 2, "carbon_monoxide": 3, "infarct": 8, "graft": 8}
        | {"emboli": 18, "territorial": 22, "plaques": 3, "confluent": 2, "old_infarct": 2}
        | {"brainstem_infarct": 18},
        visible_change=0.2,
        bright_above=1.05,
    ),
}
