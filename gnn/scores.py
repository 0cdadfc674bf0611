"""What classifiers with rare classes share: weights to learn by, and the figure to stop by."""

import numpy as np


def balanced_weights(targets: np.ndarray, classes: int, balance: float = 1.0) -> np.ndarray:
    """A weight for each class, with mean 1 over the rows. At `balance` 0 rows weigh the same, and at 1 classes do."""
    weights = np.maximum(np.bincount(targets, minlength=classes), 1.0) ** -balance
    return weights / weights[targets].mean()


def macro_f1(targets: np.ndarray, predicted: np.ndarray) -> float:
    """The mean F1 of the classes that occur in either."""
    size = max(targets.max(), predicted.max()) + 1
    right = np.bincount(targets[targets == predicted], minlength=size)
    seen = np.bincount(targets, minlength=size) + np.bincount(predicted, minlength=size)
    return float(np.mean(2 * right[seen > 0] / seen[seen > 0]))
