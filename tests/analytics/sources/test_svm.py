import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer, StandardScaler
from sklearn.svm import SVC

from analytics.sources import svm
from analytics.sources.channels.channel import Channel
from analytics.sources.combination import Workshop
from analytics.sources.kernel import Kernel

SIZE = 120
EVERY = np.arange(SIZE)
RATED = svm.Rated(np.repeat([0, 1, 2], [20, 40, 60]), EVERY % svm.INNER_FOLDS, 1.0)


def vectors(signal, seed=0):
    return (signal * RATED.indicators + np.random.default_rng(seed).normal(size=(SIZE, 3))).astype(np.float32)


def kernel_of(values, rows=EVERY):
    return Kernel.fit(Channel(rows, values[rows], rows))


def test_the_kernel_is_a_centred_rbf_on_standardised_columns():
    rated, new = np.random.default_rng(0).uniform(size=(2, SIZE, 3)).astype(np.float32)
    scaler = StandardScaler().fit(rated)
    centerer = KernelCenterer().fit(rbf_kernel(scaler.transform(rated), gamma=0.75 / 6))
    expected = centerer.transform(rbf_kernel(scaler.transform(new), scaler.transform(rated), gamma=0.75 / 6))
    assert kernel_of(rated).to_rated(new) == pytest.approx(expected, abs=1e-5)


def test_gaps_constants_and_huge_counts_stay_finite():
    values = np.column_stack([np.ones(SIZE), np.full(SIZE, np.nan), 10.0 ** (EVERY / 4), vectors(1)]).astype(np.float32)
    kernel = kernel_of(values)
    assert kernel.scaling[0].astype(bool).tolist() == [False, False, True, False, False, False]
    assert np.isfinite(kernel.to_rated(np.array([[5, 1, np.inf, np.nan, -np.inf, 0]], np.float32))).all()


@pytest.mark.parametrize("fold", [3, svm.INNER_FOLDS])
def test_each_folds_machine_equals_one_fitted_without_that_fold(fold):
    matrix, seen = kernel_of(vectors(2)).among_rated(SIZE), RATED.folds != fold
    inner, weights, folds = matrix[np.ix_(seen, seen)], RATED.weights()[seen], np.full(SIZE, fold)
    ridge = KernelRidge(kernel="precomputed").fit(inner, RATED.indicators[seen] - 1 / 3, weights)
    squared = svm.decide(matrix, svm.fit_svm(matrix, RATED, EVERY, "squared"), folds)
    assert squared == pytest.approx(ridge.predict(matrix[:, seen]), abs=1e-4)
    machine = SVC(kernel="precomputed").fit(inner, RATED.targets[seen] == 1, weights)
    hinge = svm.decide(matrix, svm.fit_svm(matrix, RATED, EVERY, "hinge"), folds)[:, 1]
    assert hinge + machine.intercept_ == pytest.approx(machine.decision_function(matrix[:, seen]), abs=1e-3)


def test_calibration_recovers_known_probabilities_and_never_inverts():
    random = np.random.default_rng(0)
    decisions, weights = random.normal(size=(5_000, 3)), np.ones(5_000)
    targets = (2 * decisions + random.gumbel(size=decisions.shape)).argmax(axis=1)
    assert svm.fit_calibration(decisions, targets, weights)[0] == pytest.approx([2, 2, 2], abs=0.15)
    assert not svm.fit_calibration(-decisions, targets, weights)[0].any()


@pytest.mark.parametrize("strategy", ["concatenation", "ensemble"])
def test_both_strategies_weigh_signal_above_noise(strategy):
    workshop = Workshop({"signal": kernel_of(vectors(3)), "noise": kernel_of(vectors(0, 1))}, RATED, "squared")
    joint = workshop.combine(("signal", "noise"), strategy)
    assert joint.weights["signal"] > 4 * joint.weights["noise"]
    assert (joint.out_of_fold.argmax(axis=1) == RATED.targets).mean() > 0.9


@pytest.mark.parametrize("strategy", ["concatenation", "ensemble"])
def test_nothing_is_learned_from_merely_having_a_channel(strategy):
    having = np.flatnonzero((RATED.targets == 2) | (EVERY % 4 == 0))
    workshop = Workshop({"noise": kernel_of(vectors(0), having)}, RATED, "squared")
    high = workshop.combine(("noise",), strategy).out_of_fold[:, 2]
    assert abs(high[having].mean() - np.delete(high, having).mean()) < 0.1
