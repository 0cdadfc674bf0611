"""The fitted answers: one for stories like the labelled ones, and one for those of an event without labels."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from analytics.detection.blend.calibration import Calibration, fit_slope
from analytics.detection.blend.kernels import invert, weigh_terms
from analytics.detection.blend.process import ANCHORS, Process

_EVENT_FOLDS = 8


@dataclass(frozen=True)
class Head:
    """A score is the sum, over terms and labelled articles, of weight times likeness times coefficient."""

    weights: dict[str, float]
    coefficients: np.ndarray
    """[labelled, variants, classes]. The last variant has seen every label, and each other one lacks a fold."""
    calibration: Calibration


def fit_usual(process: Process, truth: np.ndarray, folds: np.ndarray) -> tuple[Head, np.ndarray]:
    """The head for one-hot labels, and the probabilities that each labelled article gets without its fold."""
    targets = truth - truth.mean(axis=0)
    weights, noise = weigh_terms(process.anchor_kernels(), targets[:ANCHORS])
    coefficients = np.zeros((len(truth), folds.max() + 2, truth.shape[1]), np.float32)
    held_out, parts = np.zeros_like(targets), process.parts()
    for part in parts:
        inverse, _ = invert(process.covariance(weights, part, noise))
        solved = inverse @ targets[part]
        coefficients[part] = solved[:, None] / len(parts)
        for fold in np.unique(folds[part]):
            # Leaving rows out needs no new solve, only their block of the inverse.
            rows = np.flatnonzero(folds[part] == fold)
            errors = linalg.solve(inverse[np.ix_(rows, rows)], solved[rows], assume_a="pos")
            held_out[part[rows]] = targets[part[rows]] - errors
            coefficients[part, fold] = (solved - inverse[:, rows] @ errors) / len(parts)
            coefficients[part[rows], fold] = 0
    calibration = Calibration.fit(held_out, truth)
    return Head(weights, coefficients, calibration), calibration.probabilities(held_out)


def fit_for_new_events(
    process: Process, truth: np.ndarray, events: np.ndarray, weights: dict[str, float], noise: float, balance: float
) -> Head:
    """The head that is calibrated by leaving whole events out.

    `balance` moves the classes' shares from those among the labels (0) to equal ones (1).
    """
    sample, sample_events = truth[:ANCHORS], events[:ANCHORS]
    kernel = process.covariance(weights, np.arange(len(sample)), 0)
    groups = np.unique(sample_events, return_inverse=True)[1] % _EVENT_FOLDS
    scores = _without_each_group(kernel, noise, sample, sample_events, groups)
    slope = fit_slope(scores, sample * _emphasis(sample, sample_events)[:, None])

    coefficients, parts = np.zeros((len(truth), 1, truth.shape[1]), np.float32), process.parts()
    for part in parts:
        # Noise that grows with the labels keeps the scores on the scale that the slope was fitted to.
        covariance = process.covariance(weights, part, 0)
        coefficients[part, 0] = _solve(covariance, noise * len(part) / len(sample), truth[part], events[part])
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
