"""Array steps that NumPy lacks."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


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


def components(left: np.ndarray, right: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` nodes, a number shared by all that these edges connect."""
    return connected_components(coo_array((np.ones(len(left), bool), (left, right)), (count, count)), False)[1]


def connected_sets(left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    """The sorted sets of numbers that these edges connect."""
    nodes, ends = np.unique(np.stack([left, right]), return_inverse=True)
    component = components(ends[0], ends[1], len(nodes))
    order = np.argsort(component, kind="stable")
    return np.split(nodes[order], np.flatnonzero(run_starts(component[order])))[1:]
