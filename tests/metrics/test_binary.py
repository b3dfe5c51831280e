import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from wetread.metrics.binary import Predictions, micro_f1

CHANCE = np.array([0.9, 0.8, 0.4, 0.6, 0.2, 0.1, 0.1, 0.1])
SOME = Predictions(np.arange(8) < 3, CHANCE > 0.5, CHANCE)


def test_scores_worked_out_by_hand():
    scores = SOME.scores()
    assert (scores.positives, scores.missed, scores.false_alarms) == (3, 1, 1)
    rates = scores.accuracy, scores.sensitivity, scores.specificity, scores.f1
    assert rates == pytest.approx((6 / 8, 2 / 3, 4 / 5, 2 / 3))
    assert (scores.auroc, scores.auprc) == pytest.approx((14 / 15, (1 + 1 + 3 / 4) / 3))
    assert scores.fisher_p == pytest.approx(26 / 56)
    assert micro_f1([scores, scores]) == pytest.approx(2 / 3)


def test_folds_without_a_class_are_left_out_of_the_mean():
    scores = SOME.scores_across(np.array([0, 0, 1, 1, 0, 2, 2, 2]))
    assert (scores.auroc, scores.sensitivity) == (0.5, 0.5)


def test_the_least_certain_are_removed_first():
    removed, error = SOME.error_without_uncertain(abs(CHANCE - 0.5))
    assert removed[:3].tolist() == [0, 1 / 8, 2 / 8]
    assert error[:3] == pytest.approx([2 / 8, 1 / 7, 0])


def test_the_areas_are_those_of_scikit_learn_where_scores_tie():
    dice = np.random.default_rng(0)
    truth, probability = dice.random(200) < 0.3, dice.random(200).round(1)
    scores = Predictions(truth, probability > 0.5, probability).scores()
    assert scores.auroc == pytest.approx(roc_auc_score(truth, probability))
    assert scores.auprc == pytest.approx(average_precision_score(truth, probability))
