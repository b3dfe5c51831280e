"""Remake the weights of the labeler's rules from this folder: python -m corpus.fit"""

from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import wetread.reports
from corpus.texts import Topics, all_texts, merged
from wetread.core.reports import FINDINGS
from wetread.core.text.markup import plain_text
from wetread.reports.evidence import DecidingMentions
from wetread.reports.labeler import Labeler
from wetread.reports.states import ABSENT, PRESENT, UNCERTAIN, UNLABELLED
from wetread.reports.weights import FORMAT, Regression

# How freely each sort of weight moves: what all findings share moves most.
_FREEDOM = {"bias": 10.0, "finding": 0.3, "grade": 4.0, "mention": 1.0, "denied": 1.0, "with": 0.2}
_DOUBT = 0.004
"""The share of training labels taken to be wrong. It keeps probabilities off 0 and 1."""


def fit(
    shipped: Regression, evidence: DecidingMentions, states: np.ndarray
) -> dict[str, list[float]]:
    rows, labelled, is_open = (
        [],
        np.argwhere(states != UNLABELLED),
        shipped.open_to_company(evidence),
    )
    for text, finding in labelled:
        cell = text, finding
        said = evidence.concept[cell], evidence.assertion[cell], evidence.contradicted[cell]
        names = list(shipped.names(finding, *said))
        for concept in np.flatnonzero(evidence.raised[text] & is_open[cell]).tolist():
            names.append(f"with {shipped.weigher.findings[finding]} {shipped.concepts[concept]}")
        rows.append({name: _FREEDOM[name.split()[0]] for name in names})
    vectorizer = DictVectorizer()
    features = vectorizer.fit_transform(rows * 3)
    classes = np.repeat([ABSENT, UNCERTAIN, PRESENT], len(rows))
    truth = np.tile(states[states != UNLABELLED], 3)
    doubt = np.where(truth == ABSENT, _DOUBT / 4, 2 * _DOUBT)
    model = LogisticRegression(fit_intercept=False, max_iter=2000, tol=1e-6)
    model.fit(features, classes, sample_weight=np.where(classes == truth, 1, doubt))
    return {
        name: (_FREEDOM[name.split()[0]] * (column[1:] - column[0])).round(3).tolist()
        for name, column in zip(vectorizer.feature_names_, model.coef_.T, strict=True)
    }


def state(topics: Topics, key: str) -> int:
    if key not in topics:
        return ABSENT
    return UNCERTAIN if "uncertain" in topics[key] else PRESENT


def main() -> None:
    texts = [each for each in all_texts() if each.exam == "head" and not each.held_out]
    labeler = Labeler(weights={})
    _, evidence = labeler.read([plain_text(each.text) for each in texts])
    labels = [merged(each.labels) for each in texts]
    states = np.array([[state(topics, key) for key in FINDINGS] for topics in labels])
    weights = fit(labeler.weights, evidence, states)
    kept = [f'"{name}": {pair}' for name, pair in weights.items() if max(map(abs, pair)) >= 0.02]
    text = f'{{"format": {FORMAT}, "weights": {{\n' + ",\n".join(kept) + "\n}}\n"
    Path(wetread.reports.__file__).with_name("weights.json").write_text(text, "utf-8")


if __name__ == "__main__":
    main()
