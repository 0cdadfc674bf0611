"""From scores to probabilities that mean what they say."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

# The usual slope, and how firmly it is held: a handful of labels cannot move it far, and hundreds can.
_TYPICAL_SLOPE, _SLOPE_PRECISION = 2.0, 1.0
_LEAST_SLOPE = 0.05


@dataclass(frozen=True)
class Calibration:
    """`softmax(slope * scores + biases)`, fitted on scores that were made without the labels that judge them."""

    slope: float
    biases: list[float]

    @classmethod
    def fit(cls, scores: np.ndarray, numbers: np.ndarray) -> "Calibration":
        truth = np.eye(scores.shape[1])[numbers]
        start = np.array([_TYPICAL_SLOPE, *np.log((truth.sum(axis=0) + 0.5) / len(truth))])

        def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
            logs, strayed = special.log_softmax(values[0] * scores + values[1:], axis=1), values - start
            errors = np.exp(logs) - truth
            slopes = np.array([(errors * scores).sum(), *errors.sum(axis=0)])
            return _SLOPE_PRECISION * strayed @ strayed / 2 - (truth * logs).sum(), slopes + _SLOPE_PRECISION * strayed

        bounds = [(_LEAST_SLOPE, None)] + [(None, None)] * truth.shape[1]
        slope, *biases = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).x.tolist()
        return cls(slope, biases)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return special.softmax(self.slope * scores + self.biases, axis=1)
