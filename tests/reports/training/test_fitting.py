import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from scipy.stats import zscore
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from wetread.reports.training import adapting, classifiers
from wetread.reports.training.classifiers import SCORERS
from wetread.reports.training.fitting import _best_strength, _platt, _Problem, folds_of, groups_of
from wetread.reports.training.ngrams import Counts

DICE = np.random.default_rng(0)
COUNTS = sparse.csr_array(DICE.poisson(0.4, (60, 30)).astype(float))
PRESENT = COUNTS.toarray()[:, :3].sum(axis=1) > 1


def test_ngrams_are_those_of_scikit_learn():
    texts = ["No acute bleed; no acute bleed.", "", "A 5mm bleed, acute", "No"]
    theirs = CountVectorizer(ngram_range=(1, 3), token_pattern=r"[^\W_]+").fit_transform(texts)
    ours = Counts.of(texts).matrix
    assert sorted(ours.toarray().T.tolist()) == sorted(theirs.toarray().T.tolist())


def test_counts_over_another_vocabulary():
    known = Counts.of(["old infarct"]).keys
    assert Counts.of(["new infarct", "old old"]).over(known).sum(axis=1).tolist() == [1, 2]


def test_plain_arrays_score_as_the_svm_does():
    svm, rows = classifiers.RadialSvm(COUNTS), np.arange(60)
    ours = SCORERS["svm"](svm.fit(rows, PRESENT), COUNTS)
    assert svm.scores(rows, PRESENT, rows) == pytest.approx(ours)
    theirs = SVC(C=1, kernel="rbf").fit(COUNTS, PRESENT).decision_function(COUNTS)
    assert ours == pytest.approx(theirs, abs=1e-2)


@pytest.mark.parametrize("many_reports", [1000, 10])
def test_the_forest_is_scikit_learns_but_for_its_dice(monkeypatch, many_reports):
    monkeypatch.setattr(classifiers, "_TREES", 1000)
    monkeypatch.setattr(classifiers, "MANY_REPORTS", many_reports)
    counts = sparse.hstack([sparse.csr_array(np.eye(60, 1)), COUNTS], format="csr")
    forest, out_of_bag = classifiers.fit_forest(counts[:40], PRESENT[:40])
    theirs = RandomForestClassifier(1000, oob_score=True, random_state=0, max_features=5)
    theirs.fit(counts[:40], PRESENT[:40])
    assert SCORERS["forest"](forest, counts) == pytest.approx(
        theirs.predict_proba(counts)[:, 1], abs=0.07
    )
    assert out_of_bag == pytest.approx(theirs.oob_decision_function_[:, 1], abs=0.12)


def test_the_dual_regression_is_the_usual_one():
    ours = SCORERS["logistic"](classifiers.fit_logistic(COUNTS, PRESENT, 2.0), COUNTS)
    theirs = LogisticRegression(C=0.5, solver="liblinear").fit(COUNTS, PRESENT)
    assert ours == pytest.approx(theirs.decision_function(COUNTS), abs=0.05)


@pytest.mark.parametrize("strength", [1e-4, 2.0, 1e4])
def test_the_regression_on_a_few_reports_is_scikit_learns(strength):
    ours = _Problem(COUNTS, np.zeros(60), PRESENT, np.arange(60) % 3).regression(strength)
    theirs = LogisticRegression(C=1 / strength, solver="liblinear", tol=1e-9).fit(COUNTS, PRESENT)
    assert SCORERS["logistic"](ours, COUNTS) == pytest.approx(
        theirs.decision_function(COUNTS), rel=0.01, abs=1e-3
    )


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_plain_arrays_score_as_the_perceptron_does():
    ours = expit(SCORERS["mlp"](classifiers.fit_mlp(COUNTS, PRESENT), COUNTS))
    theirs = MLPClassifier(
        (32, 32, 32), learning_rate_init=1e-4, alpha=1e-5, batch_size=60, random_state=0
    ).fit(COUNTS.astype(np.float32), PRESENT)
    assert ours == pytest.approx(theirs.predict_proba(COUNTS)[:, 1], abs=1e-4)


def test_without_an_offset_adapting_is_plain_logistic_regression():
    ours = adapting.fit_offset(COUNTS, PRESENT, 2.0, np.zeros(60))
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(COUNTS, PRESENT)
    assert ours == pytest.approx(theirs.coef_[0], abs=1e-3)


@pytest.mark.parametrize("strength", [0.1, 10])
def test_few_reports_are_adapted_to_as_many_are(strength):
    offset = np.where(np.arange(60) % 3, 9.0, -9.0)  # sure, and often wrong
    products = (COUNTS @ COUNTS.T).toarray()
    few = adapting.shares_of_reports(products, PRESENT, strength, offset) @ COUNTS
    assert few == pytest.approx(adapting.fit_offset(COUNTS, PRESENT, strength, offset), abs=1e-3)


@pytest.mark.parametrize("best", [0.01, 1, 1000])
def test_strength_is_searched_by_factors_of_ten(best):
    assert _best_strength(lambda strength: -abs(np.log(strength / best))) == pytest.approx(best)


def test_patients_and_duplicates_share_a_fold():
    patients = ["a", "a", "b", "", "", *map(str, range(20))]
    texts = ["p", "q", "q", "r", "s", *map(str, range(20))]
    groups = groups_of(patients, texts)
    assert groups[0] == groups[1] == groups[2] != groups[3] != groups[4]
    present = np.arange(25)[:, None] >= 20
    folds = folds_of(present, groups, 5)
    assert len(set(folds[:3])) == 1
    assert sorted(folds[20:]) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("apart", [0, 1, 50])
def test_platts_scaling_is_scikit_learns(apart):
    present = np.arange(200) < 5
    scores = zscore(np.random.default_rng(0).normal(size=200) + apart * present)
    theirs = LogisticRegression(C=10, tol=1e-9).fit(scores[:, None], present)
    expected = [theirs.coef_[0, 0], theirs.intercept_[0]]
    assert _platt(scores, present) == pytest.approx(expected, abs=1e-3)
