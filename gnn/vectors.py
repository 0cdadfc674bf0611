"""Dense vectors, without PyTorch."""

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row at unit length. A row of zeros stays as it is."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
