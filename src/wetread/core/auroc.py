"""The area under the ROC curve, which training and evaluation both need thousands of times.

scikit-learn's gives the same, but spends a millisecond on checks at each call.
"""

import numpy as np
from numpy.typing import NDArray


def auroc(present: NDArray[np.bool_], scores: NDArray[np.float64]) -> float:
    """The chance that a case that is present outscores one that is not. A tie counts half."""
    absent = np.sort(scores[~present])
    below, up_to = (np.searchsorted(absent, scores[present], side) for side in ("left", "right"))
    return float((below + up_to).mean() / (2 * len(absent)))
