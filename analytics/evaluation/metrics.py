"""Figures of merit, with bootstrap intervals.

Every metric takes `weights` of shape (draws, items) and gives one value for each draw: a row of ones is the
figure itself, and a row of resampling counts is one bootstrap draw.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gnn.scores import macro_f1

CALIBRATION_BINS = 10
_DRAWS, _DRAWS_AT_ONCE = 1_000, 50
_TIED_LOG_ODDS = 1e-5
"""Items that are alike get scores that differ by rounding, in a direction that follows the order of a store's rows."""
_WITH_INTERVAL = ("auc", "macro_f1", "accuracy", "ece")


@dataclass(frozen=True)
class Scored:
    """One model's predictions on every test part. Each array has a row for each time that an item was tested."""

    item: np.ndarray
    repeat: np.ndarray
    fold: np.ndarray
    target: np.ndarray
    probabilities: np.ndarray


def summarise(scored: Scored, classes: Sequence[str], groups: np.ndarray, seed: int = 0) -> dict[str, float]:
    """AUC as the mean over folds, and the rest pooled over each repeat's folds, then averaged over repeats.

    The 95% intervals resample `groups` (a number for each item), the same way in every repeat.
    """
    once = np.ones((1, len(scored.item)))
    figures = {name: float(values[0]) for name, values in _figures(scored, classes, once).items()}
    draws = [_figures(scored, classes, weights) for weights in bootstrap(groups[scored.item], seed)]
    row: dict[str, float] = {}
    for name in _WITH_INTERVAL:
        row |= with_interval(name, figures[name], np.concatenate([draw[name] for draw in draws]))
    return row | figures


def bootstrap(groups: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Batches of `weights` that resample whole groups, given each row's group."""
    distinct, unit = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(seed)
    even = np.full(len(distinct), 1 / len(distinct))
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        yield random.multinomial(len(distinct), even, _DRAWS_AT_ONCE)[:, unit].astype(float)


def with_interval(name: str, figure: float, draws: np.ndarray) -> dict[str, float]:
    """A figure, and the ends of the middle 95% of the draws in which it is defined."""
    draws = draws[np.isfinite(draws)]
    low, high = np.percentile(draws, [2.5, 97.5]) if len(draws) else (np.nan, np.nan)
    return {name: float(figure), f"{name}_low": float(low), f"{name}_high": float(high)}


def fold_auc(scored: Scored, weights: np.ndarray) -> np.ndarray:
    """The mean of the folds' AUCs. Where every fold holds one class, only the pooled predictions can be ranked."""
    area = _mean_of_known([auc(*part) for part in _parts(scored, scored.fold, weights)])
    unknown = np.isnan(area)
    return np.where(unknown, auc(scored.target, scored.probabilities, weights), area) if unknown.any() else area


def quick_figures(target: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """The pooled figures that a training run records, without intervals."""
    once = np.ones((1, len(target)))
    return {
        "auc": float(auc(target, probabilities, once)[0]),
        "macro_f1": macro_f1(target, probabilities.argmax(axis=1)),
        "calibration_error": float(calibration_error(target, probabilities, once)[0]),
    }


def auc(target: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The area under the ROC curve; beyond two classes, the mean of each against the rest."""
    areas = []
    for column in [1] if probabilities.shape[1] == 2 else range(probabilities.shape[1]):
        ranks = _ranks(probabilities[:, column])
        hits = _sum_by(weights * (target == column), ranks, ranks.max() + 1)
        misses = _sum_by(weights * (target != column), ranks, ranks.max() + 1)
        ordered = (hits * (misses.cumsum(axis=1) - misses / 2)).sum(axis=1)
        areas.append(_ratio(ordered, hits.sum(axis=1) * misses.sum(axis=1), np.nan))
    return _mean_of_known(areas)


def calibration_error(target: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The expected gap between stated probability and observed frequency, over bins of equal width."""
    stated, happened, bins = reliability(target, probabilities)
    gaps = _sum_by(weights * (stated - happened), bins, CALIBRATION_BINS)
    return _ratio(np.abs(gaps).sum(axis=1), weights.sum(axis=1), np.nan)


def reliability(target: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each item's stated probability, whether that came true, and its bin.

    With two classes this is the probability of the second, and with more that of the predicted one.
    """
    named = np.ones(len(target), int) if probabilities.shape[1] == 2 else probabilities.argmax(axis=1)
    stated = probabilities[np.arange(len(target)), named]
    return stated, target == named, np.minimum((stated * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)


def _ranks(probabilities: np.ndarray) -> np.ndarray:
    """Ranks from 0 and without gaps. Probabilities that differ only by rounding share one."""
    levels, level = np.unique(probabilities, return_inverse=True)
    rises = np.diff(levels) > _TIED_LOG_ODDS * np.abs(levels * (1 - levels))[1:]
    return np.append(0, rises.cumsum())[level]


def _figures(scored: Scored, classes: Sequence[str], weights: np.ndarray) -> dict[str, np.ndarray]:
    pooled = [_pooled(*part, classes) for part in _parts(scored, scored.repeat, weights)]
    means = {name: _mean_of_known([each[name] for each in pooled]) for name in pooled[0]}
    return {"auc": fold_auc(scored, weights)} | means


def _parts(scored: Scored, numbers: np.ndarray, weights: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The targets, probabilities and weights of each fold or repeat."""
    masks = (numbers == number for number in np.unique(numbers))
    return [(scored.target[mask], scored.probabilities[mask], weights[:, mask]) for mask in masks]


def _pooled(
    target: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, classes: Sequence[str]
) -> dict[str, np.ndarray]:
    size = len(classes)
    confusion = _sum_by(weights, target * size + probabilities.argmax(axis=1), size * size).reshape(-1, size, size)
    right = confusion.diagonal(axis1=1, axis2=2)
    actual = confusion.sum(axis=2)
    predicted = confusion.sum(axis=1)
    by_class = {
        "precision": _ratio(right, predicted, 0),
        "recall": _ratio(right, actual, np.nan),
        "f1": _ratio(2 * right, actual + predicted, np.nan),
    }
    figures = {
        "macro_f1": _mean_of_known(list(by_class["f1"].T)),
        "accuracy": _ratio(right.sum(axis=1), actual.sum(axis=1), np.nan),
        "ece": calibration_error(target, probabilities, weights),
    }
    for column, name in enumerate(classes):
        figures |= {f"{kind}_{name}": values[:, column] for kind, values in by_class.items()}
    return figures


def _sum_by(weights: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
    """[draws, size]: the total weight of the items in each cell."""
    return weights @ sparse.csr_array((np.ones(len(cells)), cells, np.arange(len(cells) + 1)), (len(cells), size))


def _ratio(above: np.ndarray, below: np.ndarray, undefined: float) -> np.ndarray:
    return np.divide(above, below, out=np.full(above.shape, undefined, float), where=below > 0)


def _mean_of_known(rows: list[np.ndarray]) -> np.ndarray:
    return _ratio(np.nansum(rows, axis=0), np.isfinite(rows).sum(axis=0), np.nan)
