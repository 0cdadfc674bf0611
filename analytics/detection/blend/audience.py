"""Which stories share an audience. Accounts that engage with the same things say more than any one headline."""

from functools import cached_property

import numpy as np
from scipy import sparse

from gnn.hashing import digest_rows, top_by_digest
from graphdb.graph import Graph
from graphdb.places import place_among

NEIGHBOURS = 30
"""The most stories that one story is tied to, which bounds what scoring it must encode."""
_MOST_ARTICLES_OF_A_USER = 200
"""An account that engages with more says little about any two, and would make the work quadratic."""
_PAIRS_AT_ONCE = 1_000_000
_WEIGHT_UNITS = 1024
"""Weights are whole numbers of these parts, which add up exactly in any order."""


class Audience:
    """Articles are numbered by their row in the graph's table, and accounts by their place in `user_ids`."""

    def __init__(self, graph: Graph) -> None:
        self._articles, engagements = graph["articles"], graph["engagements"]
        users = engagements["user"].dictionary_encode().combine_chunks()
        self.user_ids = users.dictionary
        self.ends = place_among(engagements["article"], self._articles["id"]), users.indices.to_numpy()
        """Each engagement's article and account."""
        shape = (len(self._articles), len(self.user_ids))
        self.users = sparse.csr_array((np.ones(len(users), np.float32), self.ends), shape)
        """[articles, users]: 1 where the user engaged."""
        self.users.data[:] = 1
        self.activity = np.bincount(self.users.indices, minlength=shape[1])
        """How many articles each account engaged with."""
        self._ties = sparse.csr_array((shape[0], shape[0]), dtype=np.float32)
        self._has_ties = np.zeros(shape[0], bool)

    def unit_rows(self, rows: np.ndarray, sizes: np.ndarray | None = None) -> sparse.csr_array:
        """These articles' rows of `users`, each over the root of its size. Row -1 has none."""
        users = self.users[np.maximum(rows, 0)]
        sizes = np.diff(users.indptr) if sizes is None else sizes
        scales = np.where((rows >= 0) & (sizes > 0), np.maximum(sizes, 1) ** -0.5, 0).astype(np.float32)
        return sparse.diags_array(scales) @ users

    def ties(self, rows: np.ndarray) -> sparse.csr_array:
        """[rows, articles]: each story's strongest ties to others. An account's weight falls with its activity."""
        if len(new := np.unique(rows[~self._has_ties[rows]])):
            work = self.users[new] @ np.diff(self._links.indptr).astype(np.float32)
            blocks = [self._strongest(new[part]) for part in _batches(work)]
            self._ties = self._ties + _placed(new, len(self._has_ties)) @ sparse.vstack(blocks, "csr")
            self._has_ties[new] = True
        return self._ties[rows]

    def tie_strengths(self, articles: np.ndarray, users: np.ndarray) -> np.ndarray:
        """For each pair of an article and one of its accounts, how much of the article's ties that account makes."""
        distinct, row = np.unique(articles, return_inverse=True)
        tied, work = self.ties(distinct) > 0, np.diff(self._links.indptr)[users] + NEIGHBOURS
        tied.sort_indices()
        parts = (tied[row[part]].multiply(self._links[users[part]]).sum(axis=1) for part in _batches(work))
        return np.concatenate(list(parts)) / _WEIGHT_UNITS

    def walk(self, rows: np.ndarray) -> tuple[sparse.csr_array, sparse.csr_array, np.ndarray]:
        """The first and the second step of a walk from these stories along ties, and the stories that they reach.

        The steps are [rows, reached] and [reached, reached]. The second starts only from where the first ends.
        """
        first = self.ties(rows)
        near = _used_columns(first)
        second = self.ties(near)
        reached = _used_columns(first, second)
        placed = _placed(np.searchsorted(reached, near), len(reached))
        return _as_steps(first, reached), placed @ _as_steps(second, reached), reached

    def _strongest(self, rows: np.ndarray) -> sparse.csr_array:
        ties = (self.users[rows] @ self._links).tocoo()
        strength = np.where(rows[ties.row] == ties.col, 0, ties.data).astype(np.uint64)
        kept = top_by_digest(ties.row, strength << 32 | self._content[ties.col], NEIGHBOURS) & (strength > 0)
        return sparse.csr_array(
            (ties.data[kept] / _WEIGHT_UNITS, (ties.row[kept], ties.col[kept])), ties.shape, np.float32
        )

    @cached_property
    def _links(self) -> sparse.csr_array:
        """[users, articles]: the weight with which each account ties stories, in `_WEIGHT_UNITS`."""
        linking = (self.activity > 1) & (self.activity <= _MOST_ARTICLES_OF_A_USER)
        links = sparse.csr_array(self.users.T)
        weights = linking * np.round(_WEIGHT_UNITS / np.sqrt(np.maximum(self.activity - 1, 1)))
        links.data = np.repeat(weights, self.activity)
        links.eliminate_zeros()
        return links

    @cached_property
    def _content(self) -> np.ndarray:
        return digest_rows(self._articles.select(["title", "text", "url"])) >> 32


def _batches(work: np.ndarray) -> list[np.ndarray]:
    """Runs of places whose work is bounded, apart from that of the first in each."""
    return np.split(np.arange(len(work)), np.flatnonzero(np.diff(work.cumsum(dtype=float) // _PAIRS_AT_ONCE)) + 1)


def _placed(rows: np.ndarray, size: int) -> sparse.csr_array:
    """The matrix that moves each row of another to its place among `size`."""
    ends = rows.astype(np.int32), np.arange(len(rows), dtype=np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), ends), (size, len(rows)))


def _used_columns(*matrices: sparse.csr_array) -> np.ndarray:
    used = np.zeros(matrices[0].shape[1], bool)
    for matrix in matrices:
        used[matrix.indices] = True
    return np.flatnonzero(used)


def _as_steps(ties: sparse.csr_array, reached: np.ndarray) -> sparse.csr_array:
    """[stories, reached]: each row's shares, which sum to nearly 1 unless its ties are weak."""
    shares = ties.data / np.repeat(ties.sum(axis=1, dtype=float) + 0.5, np.diff(ties.indptr))
    return sparse.csr_array((shares.astype(np.float32), ties.indices, ties.indptr), ties.shape)[:, reached]
