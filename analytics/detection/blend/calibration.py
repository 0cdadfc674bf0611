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
    def fit(cls, scores: np.ndarray, truth: np.ndarray) -> "Calibration":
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


def fit_slope(scores: np.ndarray, truth: np.ndarray) -> float:
    """The best slope without biases, whatever the scale of the scores. Rows of `truth` may be weighted."""
    unit = scores.std() or 1

    def cost(slope: float) -> float:
        return _SLOPE_PRECISION * slope**2 / 2 - (truth * special.log_softmax(slope / unit * scores, axis=1)).sum()

    return float(optimize.minimize_scalar(cost, bounds=(_LEAST_SLOPE, 10)).x / unit)
