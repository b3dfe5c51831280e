"""How arrays hold the states of findings, and their probabilities."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
ABSENT, UNCERTAIN, PRESENT = range(3)
UNLABELLED = -1
