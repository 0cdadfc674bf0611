"""What a list of edges connects."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from analytics.arrays import run_starts


def components(left: np.ndarray, right: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` nodes, a number shared by all that these edges connect."""
    edges = coo_array((np.ones(len(left), bool), (left, right)), (count, count))
    return connected_components(edges, directed=False)[1]


def connected_sets(left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    """The sorted sets of numbers that these edges connect."""
    nodes, ends = np.unique(np.stack([left, right]), return_inverse=True)
    component = components(ends[0], ends[1], len(nodes))
    order = np.argsort(component, kind="stable")
    return np.split(nodes[order], np.flatnonzero(run_starts(component[order])))[1:]
