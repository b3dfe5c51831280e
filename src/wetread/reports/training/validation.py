"""Predictions for reports that the model behind them never saw."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from wetread.reports.layout.bits import Index, Mask
from wetread.reports.states import PRESENT, Floats
from wetread.reports.training.fitting import ENSEMBLE_AND_PARTS, Examples, train_together
from wetread.reports.training.local import Encoded, LocalModel, Terms
from wetread.reports.training.ngrams import tokens, word_key

FOLDS = 5
_TOP_WORDS = 5


@dataclass(frozen=True)
class Predicted:
    """By report and finding."""

    probability: Floats
    said: Mask
    threshold: Floats


def predicted_by(model: LocalModel | None, encoded: Encoded) -> Predicted:
    """None is the shipped model."""
    probability, states = model.predict(encoded) if model else (encoded.prior, encoded.states)
    threshold = np.full(probability.shape, 0.5)
    for key, classifier in model.classifiers.items() if model else ():
        threshold[:, encoded.findings.index(key)] = classifier["threshold"]
    return Predicted(probability, states == PRESENT, threshold)


@dataclass(frozen=True)
class Trial:
    """Methods trained on one fold's complement. `most` limits that, for a learning curve."""

    methods: tuple[str, ...]
    """One, or several that `train_together` takes."""
    fold: int
    most: int | None = None


def run_trial(examples: Examples, folds: Index, terms: Terms, trial: Trial) -> dict[str, Predicted]:
    """By method, the predictions for the fold."""
    from sklearn import config_context

    rest = np.random.default_rng(trial.fold).permutation(np.flatnonzero(folds != trial.fold))
    training = examples.take(np.sort(rest[: trial.most]))
    unseen, predicted = examples.encoded.take(np.flatnonzero(folds == trial.fold)), {}
    with config_context(assume_finite=True, skip_parameter_validation=True):  # slower than a fit
        models = train_together(trial.methods, training, terms)
    for method, model in models.items():
        held = predicted[method] = predicted_by(model, unseen)
        for at, key in enumerate(examples.encoded.findings):
            if key not in model.classifiers and method != "adapted":
                # It saw one class only, and must not be scored on the shipped model's answers.
                held.probability[:, at] = held.said[:, at] = PRESENT in training.states[:, at]
    return predicted


def trials_of(methods: Sequence[str], curves: Sequence[tuple[str, int]]) -> list[Trial]:
    """For these methods, and these points of learning curves. The longest come first."""
    related = tuple(method for method in methods if method in ENSEMBLE_AND_PARTS)
    groups = [related, *((method,) for method in methods if method not in related)]
    trials = [Trial(group, fold) for group in groups if group for fold in range(FOLDS)]
    return trials + [
        Trial((method,), fold, most) for method, most in curves for fold in range(FOLDS)
    ]


def joined(parts: Sequence[Predicted], folds: Index) -> Predicted:
    """The folds' predictions, back in the order of the reports."""
    place = np.argsort(np.argsort(folds, kind="stable"))
    return Predicted(
        *(np.concatenate(each)[place] for each in zip(*map(astuple, parts), strict=True))
    )


def telling_words(model: LocalModel, texts: Sequence[str]) -> tuple[list[str], Floats]:
    """The paper's Figure 2: for each regression, one of its heaviest words that is not its name.

    The coefficients, by finding and word, are divided by their row's and column's mean size.
    """
    words = sorted({word for text in texts for word in tokens(text) if word.isalpha()})
    columns = np.searchsorted(model.keys, np.array(list(map(word_key, words)), np.uint64))
    weights = np.array([each["weights"][columns] for each in model.classifiers.values()])
    chosen: list[int] = []
    for key, row in zip(model.classifiers, weights, strict=True):
        stems = tuple(part[:6] for part in tokens(key))
        top = [at for at in np.argsort(-row)[: _TOP_WORDS + len(chosen)] if at not in chosen]
        # The paper picks by eye; long words are the likelier to be about the finding.
        fitting = (at for at in top if not words[at].startswith(stems) and len(words[at]) > 4)
        chosen += [next(fitting, top[0])] if top else []
    shown = weights[:, chosen]
    for axis in (1, 0):
        shown /= np.abs(shown).mean(axis=axis, keepdims=True) + 1e-12
    return [words[at] for at in chosen], shown
