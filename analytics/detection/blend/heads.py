"""The fitted answers: one for stories like the labelled ones, and one for those of an event without labels."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from analytics.detection.blend.calibration import Calibration, fit_slope
from analytics.detection.blend.kernels import invert, weigh_terms
from analytics.detection.blend.process import ANCHORS, Process

_EVENT_FOLDS = 8
_TRUST_NOISE, _TRUST_RANGE = 0.4, (0.2, 2.0)


@dataclass(frozen=True)
class Head:
    """A score is the sum, over terms and labelled articles, of weight times likeness times coefficient, times trust.

    Of the coefficients' variants the last has seen every label, and each other one lacks a fold.
    """

    weights: dict[str, float]
    coefficients: np.ndarray
    """[labelled, variants, classes + 1]. The extra column gives the trust, by the same sum."""
    calibration: Calibration

    def sums(self, terms: dict[str, np.ndarray], variants: np.ndarray) -> np.ndarray:
        """[articles, classes + 1], from each term's weighted likenesses and each article's variant."""
        return np.tensordot(sum(terms.values()), self.coefficients, 1)[np.arange(len(variants)), variants]

    def probabilities(self, sums: np.ndarray) -> np.ndarray:
        return self.calibration.probabilities(sums[:, :-1] * _trust(sums))

    def logits(self, variant: int, sums: np.ndarray) -> np.ndarray:
        """[labelled, classes]: what a unit of likeness to each labelled story adds for the article with these sums."""
        return self.coefficients[:, variant, :-1] * self.calibration.slope * _trust(sums)


def _trust(sums: np.ndarray) -> np.ndarray:
    """How far to believe a score: more among stories that were predicted well, less among those that were not."""
    return np.clip(1 + sums[..., -1:], *_TRUST_RANGE)


def fit_usual(process: Process, truth: np.ndarray, folds: np.ndarray, given: int) -> tuple[Head, np.ndarray]:
    """The head for rows of class probabilities, and what each of the first `given` gets without its fold.

    Those alone weigh the terms and calibrate, as the rest are weak labels.
    """
    targets = truth - truth.mean(axis=0)
    kernels = {name: kernel[:given, :given] for name, kernel in process.anchor_kernels().items()}
    weights, noise = weigh_terms(kernels, targets[: min(given, ANCHORS)])
    coefficients = np.zeros((len(truth), folds.max() + 2, truth.shape[1] + 1), np.float32)
    held_out, parts = np.zeros_like(targets), process.parts()
    for part in parts:
        kernel = process.covariance(weights, part)
        inverse, _ = invert(kernel, noise)
        for variant in range(coefficients.shape[1]):
            rows = np.flatnonzero(folds[part] == variant)
            solved = _solve_without(rows, kernel, inverse, targets[part])
            coefficients[part, variant] = solved / len(parts)
            sums = kernel[rows] @ solved
            held_out[part[rows]] = sums[:, :-1] * _trust(sums)
    calibration = Calibration.fit(held_out[:given], truth[:given])
    return Head(weights, coefficients, calibration), calibration.probabilities(held_out[:given])


def _solve_without(rows: np.ndarray, kernel: np.ndarray, inverse: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """One variant's coefficients. Leaving rows out needs no new inverse, only their block of it."""
    kept = np.ones((len(targets), 1))
    kept[rows] = 0
    correction = np.linalg.solve(inverse[np.ix_(rows, rows)], inverse[rows])
    solved = inverse @ (targets * kept)
    solved = (solved - correction.T @ solved[rows]) * kept
    precisions = inverse.diagonal() - (correction * inverse[rows]).sum(axis=0)
    precisions[rows] = 1

    # Trust is a second process, fitted to each article's error when it alone is left out, along its own score.
    errors = solved / precisions[:, None]
    scores = (targets - errors) * kept
    sizes = np.linalg.norm(scores, axis=1)
    shortfalls = (errors * scores).sum(axis=1) / np.maximum(sizes, 1e-9)
    system = LinearOperator(
        kernel.shape, lambda x: sizes * (kernel @ (sizes * x).astype(np.float32)) + _TRUST_NOISE * x, dtype=float
    )
    return np.column_stack([solved, sizes * cg(system, shortfalls, rtol=1e-5, maxiter=200)[0]])


def fit_for_new_events(
    process: Process, truth: np.ndarray, events: np.ndarray, weights: dict[str, float], noise: float, balance: float
) -> Head:
    """The head that is calibrated by leaving whole events out.

    `balance` moves the classes' shares from those among the labels (0) to equal ones (1).
    """
    sample, sample_events = truth[:ANCHORS], events[:ANCHORS]
    kernel = process.covariance(weights, np.arange(len(sample)))
    groups = np.unique(sample_events, return_inverse=True)[1] % _EVENT_FOLDS
    scores = _without_each_group(kernel, noise, sample, sample_events, groups)
    slope = fit_slope(scores, sample * _emphasis(sample, sample_events)[:, None])

    coefficients, parts = np.zeros((len(truth), 1, truth.shape[1] + 1), np.float32), process.parts()
    for part in parts:
        # Noise that grows with the labels keeps the scores on the scale that the slope was fitted to.
        covariance = process.covariance(weights, part)
        coefficients[part, 0, :-1] = _solve(covariance, noise * len(part) / len(sample), truth[part], events[part])
    biases = np.log((truth.sum(axis=0) + 0.5) / len(truth)) * np.where(truth.any(axis=0), 1 - balance, 1)
    return Head(weights, coefficients / len(parts), Calibration(slope, biases.tolist()))


def _without_each_group(
    kernel: np.ndarray, noise: float, truth: np.ndarray, events: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    scores = np.zeros_like(truth)
    for group in np.unique(groups) if groups.any() else ():
        out, kept = groups == group, groups != group
        scores[out] = kernel[np.ix_(out, kept)] @ _solve(kernel[np.ix_(kept, kept)], noise, truth[kept], events[kept])
    return scores


def _solve(kernel: np.ndarray, noise: float, truth: np.ndarray, events: np.ndarray) -> np.ndarray:
    emphasis = _emphasis(truth, events)
    kernel[np.diag_indices(len(truth))] += noise / emphasis
    return linalg.solve(kernel, (truth - emphasis @ truth / len(truth)).astype(np.float32), assume_a="pos")


def _emphasis(truth: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Row weights of mean 1, under which classes count equally and no one event speaks for a class."""
    numbers = truth.argmax(axis=1)
    _, cell, sizes = np.unique(events * truth.shape[1] + numbers, return_inverse=True, return_counts=True)
    emphasis = sizes[cell] ** -0.5
    emphasis /= np.bincount(numbers, emphasis)[numbers]
    return emphasis / emphasis.mean()
