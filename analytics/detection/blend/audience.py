"""Which stories share an audience. Accounts that engage with the same things say more than any one headline."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gnn.hashing import digest_rows, top_by_digest
from gnn.labels import positions
from graphdb.graph import Graph

NEIGHBOURS = 30
"""The most stories that one story is tied to, which bounds what scoring it must encode."""
_MOST_ARTICLES_OF_A_USER = 200
"""An account that engages with more says little about any two, and would make the work quadratic."""
_ROWS_AT_ONCE, _PAIRS_AT_ONCE = 1_000, 50_000


class Audience:
    """Articles are numbered by their row in the graph's table."""

    def __init__(self, graph: Graph) -> None:
        self._articles, engagements = graph["articles"], graph["engagements"]
        self._user_ids = pc.unique(engagements["user"])
        rows = positions(engagements["article"], self._articles["id"])
        users = positions(engagements["user"], self._user_ids)
        shape = (len(self._articles), len(self._user_ids))
        self.users = sparse.csr_array((np.ones(len(rows), np.float32), (rows, users)), shape)
        """[articles, users]: 1 where the user engaged."""
        self.users.data[:] = 1

    def unit_rows(self, ids: pa.Array, sizes: np.ndarray | None = None) -> sparse.csr_array:
        """These articles' rows of `users`, each over the root of its size. One that the graph lacks has none."""
        rows = positions(ids, self._articles["id"])
        users = self.users[np.maximum(rows, 0)]
        sizes = np.diff(users.indptr) if sizes is None else sizes
        scales = np.where((rows >= 0) & (sizes > 0), np.maximum(sizes, 1) ** -0.5, 0).astype(np.float32)
        return sparse.diags_array(scales) @ users

    def ties(self, rows: np.ndarray) -> sparse.csr_array:
        """[rows, articles]: each story's strongest ties to others. An account's weight falls with its activity."""
        linking, weights = self._linking()
        shared = self.users[:, linking]
        weighted = sparse.csr_array((shared * weights).T)
        content = digest_rows(self._articles.select(["title", "text", "url"])) >> np.uint64(32)
        blocks = []
        for part in np.array_split(rows, max(1, len(rows) // _ROWS_AT_ONCE)):
            ties = (shared[part] @ weighted).tocoo()
            strength = np.where(part[ties.row] == ties.col, 0, ties.data).astype(np.uint64)
            kept = top_by_digest(ties.row, strength << np.uint64(32) | content[ties.col], NEIGHBOURS) & (strength > 0)
            blocks.append(sparse.csr_array((ties.data[kept] / 1024, (ties.row[kept], ties.col[kept])), ties.shape))
        return sparse.vstack(blocks, "csr")

    def tie_strengths(self, articles: pa.ChunkedArray, users: pa.ChunkedArray) -> np.ndarray:
        """For each pair of an article and one of its accounts, how much of the article's ties that account makes."""
        distinct, row = np.unique(positions(articles, self._articles["id"]), return_inverse=True)
        tied, (linking, weights) = self.ties(distinct) > 0, self._linking()
        placed = sparse.csr_array((weights / 1024, (linking, linking)), (len(self._user_ids),) * 2)
        stories, columns = sparse.csr_array(placed @ self.users.T), positions(users, self._user_ids)
        parts = np.array_split(np.arange(len(row)), max(1, len(row) // _PAIRS_AT_ONCE))
        return np.concatenate([tied[row[part]].multiply(stories[columns[part]]).sum(axis=1) for part in parts])

    def _linking(self) -> tuple[np.ndarray, np.ndarray]:
        """The accounts that tie stories, and their weights in 1,024ths, which add up to the same in any order."""
        activity = np.bincount(self.users.indices, minlength=self.users.shape[1])
        linking = np.flatnonzero((activity > 1) & (activity <= _MOST_ARTICLES_OF_A_USER))
        return linking, np.round(1024 / np.sqrt(activity[linking] - 1))

    def walk(self, rows: np.ndarray) -> tuple[sparse.csr_array, sparse.csr_array, np.ndarray]:
        """The first and the second step of a walk from these stories along ties, and the stories that they reach.

        The steps are [rows, reached] and [reached, reached]. The second starts only from where the first ends.
        """
        first = self.ties(rows)
        near = np.unique(first.indices)
        second = self.ties(near)
        reached = np.union1d(near, second.indices)
        placed = sparse.csr_array(
            (np.ones(len(near)), (np.searchsorted(reached, near), np.arange(len(near)))), (len(reached), len(near))
        )
        return _as_steps(first[:, reached]), placed @ _as_steps(second[:, reached]), reached


def _as_steps(ties: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / (ties.sum(axis=1) + 0.5)) @ ties


def pull_audience(graph: Graph, ids: pa.Array) -> dict[str, pa.Table]:
    """The `articles` and `engagements` on which a two-step walk from these stories depends."""

    def around(stories: pa.Array | pa.ChunkedArray) -> dict[str, pa.Table]:
        users = pc.unique(graph.pull("engagements", article=stories)["user"])
        engagements = graph.pull("engagements", user=users)
        articles = graph.pull(
            "articles", id=pc.unique(pa.chunked_array([ids, *engagements["article"].chunks], pa.string()))
        )
        return {"articles": articles, "engagements": engagements}

    first = around(ids)
    known = first["articles"]["id"]
    near = Audience(graph.replace(**first)).ties(np.flatnonzero(pc.is_in(known, ids))).indices
    return around(pa.chunked_array([ids, *known.take(np.unique(near)).chunks], pa.string())) if len(near) else first
