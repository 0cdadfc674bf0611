"""SVMs on precomputed kernels, their calibration, and the weights with which channels are joined."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import inv
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from gnn.scores import balanced_weights

INNER_FOLDS = 10
_MOST_FOR_WEIGHTS = 900
_WEIGHT_STEPS = 10
_WEIGHT_PRIOR = 0.2
_SLOPE_PRIOR = 0.3
"""These two multiply the squares by which parameters are drawn towards where they started."""
_FIRST_SIGNAL = 0.3
_FIRST_NOISE = 0.1
_LOG_SIGNAL_BOUNDS = (-9, 1)
_LOG_NOISE_BOUNDS = (-5, 1)
_VOTE_STEPS = 20


@dataclass(frozen=True)
class Rated:
    """The training outlets: each one's class, numbered without gaps, and its inner fold."""

    targets: np.ndarray
    folds: np.ndarray
    balance: float

    @cached_property
    def indicators(self) -> np.ndarray:
        return np.eye(self.targets.max() + 1)[self.targets]

    def weights(self, balance: float = 1) -> np.ndarray:
        """Weights that average 1. At a `balance` of 1, every class has the same total."""
        return balanced_weights(self.targets, self.indicators.shape[1], balance)[self.targets]

    def loss(self, probabilities: np.ndarray) -> float:
        """The log loss, summed over the outlets."""
        return -float(self.weights(self.balance) @ np.log((probabilities * self.indicators).sum(axis=1) + 1e-12))

    def chance_loss(self) -> float:
        return self.loss(np.average(self.indicators, axis=0, weights=self.weights(self.balance)))


def fit_svm(kernel: np.ndarray, rated: Rated, rows: np.ndarray, loss: str) -> np.ndarray:
    """Dual coefficients of shape (outlets, INNER_FOLDS + 1, classes), one class against the rest, from `rows`.

    Machine f has not seen the outlets of inner fold f, and the last machine has seen all.
    """
    coefficients = np.zeros((len(kernel), INNER_FOLDS + 1, rated.indicators.shape[1]), np.float32)
    solve = _least_squares if loss == "squared" else _hinge
    among_rows = kernel[np.ix_(rows, rows)]
    coefficients[rows] = solve(among_rows, rated.indicators[rows], rated.weights()[rows], rated.folds[rows])
    return coefficients


def decide(similarities: np.ndarray, coefficients: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The decision values of each row, from the machine that `folds` names for it."""
    values = similarities @ coefficients.reshape(len(coefficients), -1)
    return values.reshape(len(folds), *coefficients.shape[1:])[np.arange(len(folds)), folds]


def _least_squares(kernel: np.ndarray, indicators: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Suykens and Vandewalle's SVM. Every fold's machine follows from one inverse, by the Schur complement."""
    inverse = inv(kernel + np.diag(1 / weights), assume_a="pos")
    whole = inverse @ (indicators - 1 / indicators.shape[1])
    machines = np.repeat(whole[:, None], INNER_FOLDS + 1, axis=1)
    for fold in np.unique(folds):
        out = folds == fold
        machines[:, fold] -= inverse[:, out] @ np.linalg.solve(inverse[np.ix_(out, out)], whole[out])
        machines[out, fold] = 0
    return machines


def _hinge(kernel: np.ndarray, indicators: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The intercepts are left to the calibration."""
    from sklearn.svm import SVC

    machines = np.zeros((len(kernel), INNER_FOLDS + 1, indicators.shape[1]))
    for fold in range(INNER_FOLDS + 1):
        seen = np.flatnonzero(folds != fold)
        for column, is_class in enumerate(indicators[seen].T):
            if is_class.any() and not is_class.all():
                machine = SVC(kernel="precomputed").fit(kernel[np.ix_(seen, seen)], is_class, weights[seen])
                machines[seen[machine.support_], fold, column] = machine.dual_coef_[0]
    return machines


def fit_calibration(decisions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A slope and an intercept for each class, under a softmax. No slope is negative: noise is never inverted."""
    classes = decisions.shape[1]
    scale = max(float(decisions.std(axis=0).mean()), 1e-6)
    values, indicators = decisions / scale, np.eye(classes)[targets]

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(values * parameters[:classes] + parameters[classes:], axis=1)
        errors = weights[:, None] * (np.exp(logs) - indicators)
        gradient = np.concatenate([(errors * values).sum(axis=0), errors.sum(axis=0)])
        loss = -weights @ (logs * indicators).sum(axis=1)
        return loss + _SLOPE_PRIOR * parameters @ parameters, gradient + 2 * _SLOPE_PRIOR * parameters

    bounds = [(0, None)] * classes + [(None, None)] * classes
    slopes, intercepts = minimize(objective, np.zeros(2 * classes), jac=True, bounds=bounds).x.reshape(2, -1)
    return np.array([slopes / scale, intercepts])


def calibrated(decisions: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    return softmax(decisions * calibration[0] + calibration[1], axis=-1)


def kernel_weights(kernels: list[np.ndarray], rated: Rated) -> np.ndarray:
    """Each channel's weight in the concatenation, by the marginal likelihood of the least-squares machine.

    The weights' common scale takes the place of the SVM's C.
    """
    sample = evenly(len(rated.targets), _MOST_FOR_WEIGHTS)
    stack = np.stack([kernel[np.ix_(sample, sample)] for kernel in kernels])
    noises = (1 / rated.weights()[sample]).astype(np.float32)
    wanted = (rated.indicators[sample] - 1 / rated.indicators.shape[1]).astype(np.float32)
    start = np.log([_FIRST_SIGNAL / len(kernels)] * len(kernels) + [_FIRST_NOISE])

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss and its gradient, from the logarithms of each kernel's scale and, last, of the noise's."""
        scales = np.exp(logs).astype(np.float32)
        joined = np.tensordot(scales[:-1], stack, 1) + np.diag(scales[-1] * noises)
        inverse = inv(joined, assume_a="pos")
        log_determinant = 2 * np.log(np.linalg.cholesky(joined).diagonal()).sum()
        dual = inverse @ wanted
        slope = (wanted.shape[1] * inverse - dual @ dual.T) / 2
        gradient = scales * np.append(stack.reshape(len(stack), -1) @ slope.ravel(), slope.diagonal() @ noises)
        loss = ((wanted * dual).sum() + wanted.shape[1] * log_determinant) / 2
        return loss + _WEIGHT_PRIOR * ((logs - start) ** 2).sum(), gradient + 2 * _WEIGHT_PRIOR * (logs - start)

    bounds = [_LOG_SIGNAL_BOUNDS] * len(kernels) + [_LOG_NOISE_BOUNDS]
    logs = minimize(objective, start, jac=True, bounds=bounds, options={"maxiter": _WEIGHT_STEPS}).x
    return np.exp(logs[:-1] - logs[-1])


def pooled(probabilities: np.ndarray, present: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of (outlets, channels, classes) over the channels that each outlet has."""
    shares = present * weights
    sums = np.einsum("ij,ijk->ik", shares, probabilities) + 1e-12
    return sums / sums.sum(axis=1, keepdims=True)


def vote_weights(probabilities: np.ndarray, present: np.ndarray, rated: Rated) -> np.ndarray:
    """Each channel's weight in the ensemble: positive, summing to 1, with the least loss out of fold."""

    def objective(logs: np.ndarray) -> float:
        return rated.loss(pooled(probabilities, present, softmax(logs))) + _WEIGHT_PRIOR * logs @ logs

    equal = np.zeros(present.shape[1])
    return softmax(minimize(objective, equal, method="L-BFGS-B", options={"maxiter": _VOTE_STEPS}).x)


def evenly(size: int, most: int) -> np.ndarray:
    """At most so many positions, spread over the whole range."""
    return np.arange(min(size, most)) * size // min(size, most)
