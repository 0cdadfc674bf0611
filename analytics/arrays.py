"""Array steps that NumPy lacks."""

import numpy as np
import pyarrow as pa


def ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number in these ranges, and beside each the place of its range."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(len(owners)) + (stops - np.cumsum(lengths))[owners], owners


def run_starts(values: np.ndarray) -> np.ndarray:
    """A mask of the first of each run of equal values."""
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return first


def first_of_each(keys: np.ndarray, preference: np.ndarray) -> np.ndarray:
    """For each distinct key in turn, the place where `preference` is lowest."""
    order = np.lexsort((preference, keys))
    return order[run_starts(keys[order])]


def as_rows(vectors: pa.ChunkedArray) -> np.ndarray:
    """Lists of one length as the rows of a matrix. Nulls are skipped, and there must be one that is not."""
    return vectors.combine_chunks().flatten().to_numpy().reshape(len(vectors) - vectors.null_count, -1)
