"""Small operations on NumPy arrays, without PyTorch."""

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row at unit length. A row of zeros stays as it is."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`range(start, start + count)` for each pair, end to end."""
    return np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
