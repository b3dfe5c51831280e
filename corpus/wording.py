"""Learn the weight of each word for each disease, from the model-written texts in `cases/`.

    python -m corpus.wording

It is a ridge regression of the disease on which words a text holds. Takes some seconds.
"""

from collections import Counter
from pathlib import Path

import numpy as np

from wetread import load_table
from wetread.diagnoses.brain.wording import OUTSIDE, WEIGHTS, WordWeights, stem
from wetread.diagnoses.table import without_stage
from wetread.workflows.differential.words import read_words

CASES = Path(__file__).with_name("cases")
IDLE = set(map(stem, (CASES / "idle_words.txt").read_text(encoding="utf-8").split()))
"""Words that say nothing, and the names of diagnoses: a ranking must not echo an impression."""
RIDGE = 2.0
BALANCE = 0.5
"""0 lets a disease count by its number of texts, and 1 counts all diseases alike."""
SPREAD = 0.7
"""The standard deviation, over diseases, of what a text's words add to the log-likelihood."""


def examples():
    """Pairs of keys and text: the cases, and what the table itself says of each disease."""
    for file in sorted(CASES.glob("*.tsv")):
        for line in file.read_text(encoding="utf-8").splitlines():
            keys, text = line.split("\t")
            yield [keys] if keys.startswith(OUTSIDE) else keys.split(), text
    for each in load_table().diagnoses:
        yield [without_stage(each.key)], each.distinguishing


def learn(pairs):
    texts = [{stem(word): word for word in read_words(text, load_table())[1]} for _, text in pairs]
    counts = Counter(each for text in texts for each in text if each not in IDLE)
    rows = {each: at for at, each in enumerate(sorted(counts))}
    rarity = 1 + np.log((1 + len(texts)) / (1 + np.array([counts[each] for each in rows])))
    keys = sorted({key for own, _ in pairs for key in own})
    blank = WordWeights(rows, keys, rarity, np.zeros(0))

    held, truth = np.zeros((len(texts), len(rows))), np.zeros((len(texts), len(keys)))
    for at, (text, (own, _)) in enumerate(zip(texts, pairs, strict=True)):
        stems = [each for each in text if each in rows]
        held[at, [rows[each] for each in stems]] = blank.shares([text[each] for each in stems])
        truth[at, [keys.index(key) for key in own]] = 1 / len(own)
    truth /= truth.sum(axis=0) ** BALANCE
    inverse = np.linalg.inv(held @ held.T + RIDGE * np.eye(len(texts)))
    weights = held.T @ inverse @ truth
    # The scale is set on what each text would get if it had been left out.
    left_out = truth - inverse @ truth / np.diag(inverse)[:, None]
    return WordWeights(rows, keys, rarity, weights * SPREAD / left_out.std())


def main():
    learned = learn(list(examples()))
    step = np.abs(learned.weights).max() / 127
    np.savez_compressed(
        WEIGHTS,
        stems=list(learned.rows),
        keys=learned.keys,
        rarity=learned.rarity.round(2),
        steps=np.round(learned.weights / step).astype(np.int8),
        step=step,
    )
    print(f"{len(learned.rows)} stems, {len(learned.keys)} diseases: {WEIGHTS}")


if __name__ == "__main__":
    main()
