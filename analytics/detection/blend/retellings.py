"""Other stories of the same event that say much the same. Together they show a claim better than any one does."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

RETELLINGS = 15
_MOST_COMPARED = 4_000
"""A larger event is compared in stretches of this many stories, so that the work stays linear."""
_SAME_CLAIM = 0.7


@dataclass(frozen=True)
class Retellings:
    weights: sparse.csr_array
    """[stories, stories]. A row sums to nearly 1, or to less where no story stands out as alike."""
    density: np.ndarray
    """For each story, how closely and how often it is retold; NaN where it has no event or no text."""

    @classmethod
    def find(cls, meaning: np.ndarray, stretches: np.ndarray) -> "Retellings":
        """`meaning` holds unit rows, and `stretches` is as `number_stretches` gives it."""
        size = len(stretches)
        weights, density = sparse.csr_array((size, size), dtype=np.float32), np.full((size, 4), np.nan, np.float32)
        found = []
        for rows in _groups(stretches, np.arange(size)):
            if len(rows) > 1:
                cosines = meaning[rows] @ meaning[rows].T
                np.fill_diagonal(cosines, 0)
                best = np.sort(np.pad(cosines, ((0, 0), (RETELLINGS, 0))))[:, : -RETELLINGS - 2 : -1]
                close = np.log1p(np.clip((cosines - _SAME_CLAIM) * 10 + 0.5, 0, 1).sum(axis=1))
                density[rows] = np.column_stack([best[:, 0], best[:, :5].mean(axis=1), best.mean(axis=1), close])
                # The excess over the first story left out is continuous, so ties and rounding decide nothing.
                excess = np.maximum(cosines - best[:, -1:], 0)
                kept = sparse.coo_array(excess / (excess.sum(axis=1, keepdims=True) + 0.05))
                found.append((kept.data, rows[kept.row], rows[kept.col]))
        if found:
            values, *ends = map(np.concatenate, zip(*found, strict=True))
            weights = sparse.csr_array((values, tuple(ends)), (size, size))
        return cls(weights, density)


def number_stretches(events: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Number the sets of stories that are compared. `events` holds a number or -1, and `order` lists them by time."""
    stretches = np.full(len(events), -1)
    for event in _groups(events, order):
        for rows in np.array_split(event, max(1, -(-len(event) // _MOST_COMPARED))):
            stretches[rows] = rows[:1]
    return stretches


def _groups(numbers: np.ndarray, order: np.ndarray) -> list[np.ndarray]:
    """The places that hold each number from 0 up, in this order."""
    order = order[numbers[order] >= 0]
    order = order[np.argsort(numbers[order], kind="stable")]
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
