import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from analytics.evaluation.metrics import Scored, auc, calibration_error, summarise


def predictions(seed, classes, size=120):
    random = np.random.default_rng(seed)
    target = random.permutation(np.arange(size) % classes)
    # Small whole numbers give many ties.
    votes = random.integers(1, 4, (size, classes)) + np.eye(classes)[target]
    return target, votes / votes.sum(axis=1, keepdims=True)


def scored(target, probabilities, fold=None):
    zeros = np.zeros(len(target), int)
    return Scored(np.arange(len(target)), zeros, zeros if fold is None else fold, target, probabilities)


@given(st.integers(0, 1000), st.integers(2, 4))
def test_weighted_auc_matches_scikit_learn(seed, classes):
    target, probabilities = predictions(seed, classes)
    weights = np.random.default_rng(seed).integers(0, 4, len(target)).astype(float)
    scores = probabilities[:, 1] if classes == 2 else probabilities
    expected = metrics.roc_auc_score(target, scores, sample_weight=weights, multi_class="ovr")
    assert auc(target, probabilities, weights[None]) == pytest.approx([expected])


def test_class_figures_match_scikit_learn():
    target, probabilities = predictions(0, 3)
    figures = summarise(scored(target, probabilities), "abc", np.arange(len(target)))
    report = metrics.classification_report(target, probabilities.argmax(axis=1), output_dict=True)
    assert figures["accuracy"] == pytest.approx(report["accuracy"])
    assert figures["macro_f1"] == pytest.approx(report["macro avg"]["f1-score"])
    assert figures["precision_b"] == pytest.approx(report["1"]["precision"])
    assert figures["recall_c"] == pytest.approx(report["2"]["recall"])
    assert figures["macro_f1_low"] < figures["macro_f1"] < figures["macro_f1_high"]


def test_auc_is_the_mean_over_folds_that_hold_both_classes():
    target, fake = np.array([0, 1, 0, 1, 1, 1]), np.array([0.1, 0.2, 0.9, 0.8, 0.5, 0.6])
    figures = summarise(scored(target, np.c_[1 - fake, fake], np.repeat([0, 1, 2], 2)), "ab", np.arange(6))
    assert figures["auc"] == 0.5


def test_scores_that_differ_by_rounding_are_tied_but_small_ones_are_not():
    def area(*fake):
        return auc(np.array([0, 1]), np.c_[1 - np.array(fake), fake], np.ones((1, 2))).item()

    assert area(0.3, 0.3 + 1e-7) == area(0.3 + 1e-7, 0.3) == 0.5
    assert area(1e-12, 2e-12) == area(1 - 2e-12, 1 - 1e-12) == area(0.3, 0.3001) == 1


def test_calibration_error_by_hand():
    fake = np.array([0.95, 0.95, 0.25, 0.25, 0.25, 0.25])
    error = calibration_error(np.array([1, 0, 1, 0, 0, 0]), np.c_[1 - fake, fake], np.ones((1, 6)))
    assert error == pytest.approx([0.45 * 2 / 6])


def test_copies_within_a_group_do_not_narrow_the_interval():
    target, probabilities = predictions(0, 2, 40)
    copies = scored(np.tile(target, 9), np.tile(probabilities, (9, 1)))
    alone = summarise(scored(target, probabilities), "ab", np.arange(40))
    assert summarise(copies, "ab", np.tile(np.arange(40), 9)) == pytest.approx(alone, nan_ok=True)
