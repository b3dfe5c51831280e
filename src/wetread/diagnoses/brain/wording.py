"""What the words of a text say for each disease, beyond the features that they give.

No list of phrases is complete. So each word also has a weight for each disease, learned from
model-written cases by `python -m corpus.wording`. Some diseases that no table holds have weights
too, so that a text which speaks of one can be told apart.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from wetread.diagnoses.declarations import KNOWLEDGE
from wetread.diagnoses.table import Floats, without_stage

WEIGHTS = KNOWLEDGE / "wording.npz"
OUTSIDE = "other:"
"""It begins the key of a kind of disease that the table lacks."""
MOST_WORDS = 30
_STEM_LETTERS = 7
_OUTSIDE_MARGIN = 0.6  # of the log-likelihood, so nearly twice as likely
_SHORT_TEXT = 80.0
"""Added to the squared length of every text, so that a few words cannot count as a whole case."""


def stem(word: str) -> str:
    return word.removesuffix("s")[:_STEM_LETTERS]


@dataclass(frozen=True, eq=False)
class WordWeights:
    rows: dict[str, int]
    """By stem."""
    keys: list[str]
    """Of the diseases, without their stages."""
    rarity: Floats
    """By stem: its inverse document frequency."""
    weights: Floats
    """Stems by diseases."""

    def telling(self, words: Iterable[str]) -> list[str]:
        """The words that weigh most for some disease, one for each stem, heaviest first."""
        known = {self.rows[stem(word)]: word for word in words if stem(word) in self.rows}
        heaviest = sorted(known, key=lambda row: -self.rarity[row] * self.weights[row].max())
        return [known[row] for row in heaviest[:MOST_WORDS]]

    def _rarity_of(self, word: str) -> float:
        """0 for a word that a stored case holds, and these weights do not."""
        return float(self.rarity[self.rows[stem(word)]]) if stem(word) in self.rows else 0.0

    def shares(self, words: Sequence[str]) -> Floats:
        """By word, how much it counts. Together they are a vector of about unit length."""
        rarity = np.array([self._rarity_of(word) for word in words])
        return np.asarray(rarity / np.sqrt(rarity @ rarity + _SHORT_TEXT))

    def logs(self, words: Sequence[str]) -> Floats:
        """Words by diseases: what each adds to the log-likelihood."""
        rows = [self.rows.get(stem(word), 0) for word in words]
        return self.shares(words)[:, None] * self.weights[rows]

    def logs_for(self, words: Sequence[str], diagnoses: Sequence[str]) -> Floats:
        """The same for a table's diagnoses.

        A disease that a user added has no weights. It takes those of the words' third choice, so
        that it neither leads by them nor is shut out.
        """
        logs = self.logs(words)
        third = np.argsort(-logs.sum(axis=0))[2]
        columns = {key: at for at, key in enumerate(self.keys)}
        return logs[:, [columns.get(without_stage(key), third) for key in diagnoses]]

    def outside(self, words: Sequence[str], leaders: Sequence[str]) -> str:
        """The kind of disease outside the table that the words suit better than every leader."""
        totals = self.logs(words).sum(axis=0)
        others = [at for at, key in enumerate(self.keys) if key.startswith(OUTSIDE)]
        best = max(others, key=totals.__getitem__)
        if totals[best] <= self.logs_for(words, leaders).sum(axis=0).max() + _OUTSIDE_MARGIN:
            return ""
        return self.keys[best].removeprefix(OUTSIDE)


@cache
def shipped_weights() -> WordWeights:
    with np.load(WEIGHTS) as stored:
        rows = {each: at for at, each in enumerate(stored["stems"].tolist())}
        weights = stored["steps"] * stored["step"]
        return WordWeights(rows, stored["keys"].tolist(), stored["rarity"], weights)
