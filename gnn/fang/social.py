"""The graph's tables as numbered nodes and arrays, each node with a digest of its content."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gnn.hashing import digest_rows, digest_vectors, mix, sum_by
from graphdb import schema
from graphdb.errors import ModelError
from graphdb.graph import Graph, model_columns
from graphdb.places import place_among

NODE_TABLES = ("articles", "sources", "users")
TABLES = (*NODE_TABLES, "engagements", "follows", "citations", "features")

REACTIONS = (*schema.STANCES, "negative support")
"""FANG tells negative support from neutral. An unknown stance is numbered -1."""

_CONTENT = {
    "articles": ["title", "text", "published_at"],
    "sources": ["name", "description"],
    "users": ["description", "created_at", "followers", "verified"],
}


@dataclass(frozen=True)
class Engagements:
    """Sorted by article, then time, then content. Unknown times are NaN, and come last."""

    rows: np.ndarray
    """Positions in the `engagements` table."""
    articles: np.ndarray
    users: np.ndarray
    reactions: np.ndarray
    created: np.ndarray
    delays: np.ndarray
    """Seconds after the article's publication."""
    digests: np.ndarray
    """Of the time, the reaction and the article, but not the user."""
    moments: np.ndarray
    """The position of the article's first engagement at the same time."""
    slots: np.ndarray
    """The position of the first of those with the same reaction from a user of the same content."""


@dataclass(frozen=True)
class Channel:
    """Dense vectors that only some nodes have: node v's is `vectors[rows[v]]`, unless that row is -1.

    The vectors are in the order of their nodes.
    """

    rows: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, nodes: np.ndarray, vectors: np.ndarray, size: int) -> Channel:
        rows = np.full(size, -1)
        rows[nodes] = np.arange(len(nodes))
        return cls(rows, vectors)


class Social:
    """Articles are numbered first, then sources, then users, each in the order of their table.

    Only the precomputed `channels` named are read, or all of them.
    """

    engagements: Engagements
    digests: np.ndarray
    """Of each node's content and, for a user, of what they did."""
    articles_of_user: np.ndarray
    users_of_article: np.ndarray
    """Both count distinct partners, and have an entry for every node."""

    def __init__(self, tables: Graph | Mapping[str, pa.Table], channels: Collection[str] | None = None) -> None:
        self.tables = {name: tables[name] for name in TABLES}
        ends = np.cumsum([0, *(len(self.tables[name]) for name in NODE_TABLES)]).tolist()
        self.spans = {name: slice(ends[index], ends[index + 1]) for index, name in enumerate(NODE_TABLES)}
        self.size = ends[-1]
        self.publishers = self.nodes("sources", self.tables["articles"]["source"])
        self.follows = self._ties("follows", "users")
        self.citations = self._ties("citations", "sources")
        self.channels = self._channels(channels)
        self._number_engagements(self._own_digests())

    def nodes(self, table: str, ids: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """The numbers of these ids, or -1."""
        rows = place_among(ids, self.tables[table]["id"]).astype(np.int64)
        return np.where(rows < 0, -1, rows + self.spans[table].start)

    def among(self, table: str, nodes: np.ndarray) -> np.ndarray:
        """A mask of the nodes that belong to this table."""
        return (nodes >= self.spans[table].start) & (nodes < self.spans[table].stop)

    def ids(self, table: str, nodes: np.ndarray) -> pa.ChunkedArray:
        """The ids of those of the nodes that belong to this table."""
        return self.tables[table]["id"].take(nodes[self.among(table, nodes)] - self.spans[table].start)

    def _ties(self, table: str, node_table: str) -> tuple[np.ndarray, np.ndarray]:
        starts, ends = (self.nodes(node_table, column) for column in self.tables[table].columns[:2])
        kept = (starts >= 0) & (ends >= 0) & (starts != ends)
        return starts[kept], ends[kept]

    def _channels(self, wanted: Collection[str] | None) -> dict[str, Channel]:
        features = self.tables["features"].filter(pc.list_value_length(pc.field("vector")) > 0)
        channels = {}
        for name in sorted(features["channel"].unique().to_pylist()):
            if wanted is not None and name not in wanted:
                continue
            given = features.filter(pc.field("channel") == name)
            rows = np.concatenate([place_among(self.tables[table]["id"], given["node"]) for table in NODE_TABLES])
            nodes = np.flatnonzero(rows >= 0)
            if len(nodes):
                channels[name] = Channel.of(nodes, _matrix(name, given["vector"].take(rows[nodes])), self.size)
        return channels

    def _own_digests(self) -> np.ndarray:
        cells = [self.tables[name].select(columns) for name, columns in _CONTENT.items()]
        digests = np.concatenate([mix(kind, digest_rows(rows)) for kind, rows in enumerate(cells)])
        for channel in self.channels.values():
            nodes = np.flatnonzero(channel.rows >= 0)
            digests[nodes] = mix(digests[nodes], digest_vectors(channel.vectors))
        return mix(digests, *(np.bincount(end, minlength=self.size) for end in self.citations))

    def _number_engagements(self, own_digests: np.ndarray) -> None:
        table = self.tables["engagements"]
        articles, users = self.nodes("articles", table["article"]), self.nodes("users", table["user"])
        rows = np.flatnonzero((articles >= 0) & (users >= 0))
        articles, users, reactions = articles[rows], users[rows], _reactions(table)[rows]

        created, delays = seconds(table["created_at"])[rows], table["delay"].to_numpy()[rows]
        published = seconds(self.tables["articles"]["published_at"])
        delays = np.where(np.isfinite(delays), delays, created - published[articles])
        # Adding zero turns -0.0 into 0.0, whose bits differ.
        times = np.nan_to_num(np.where(np.isnan(delays), created, delays), nan=np.inf) + 0.0
        digests = mix(own_digests[articles], times.view(np.uint64), reactions)

        pairs = csr_array((np.ones(len(rows), bool), (users, articles)), (self.size, self.size))
        self.articles_of_user = np.diff(pairs.indptr)
        self.users_of_article = np.bincount(pairs.indices, minlength=self.size)
        self.digests = mix(own_digests, sum_by(users, digests, self.size), self.articles_of_user)

        tie_breakers = mix(digests, self.digests[users])
        order = _chronological(articles, times, tie_breakers)
        moments = _run_starts(articles[order], times[order])
        self.engagements = Engagements(
            rows=rows[order],
            articles=articles[order],
            users=users[order],
            reactions=reactions[order],
            created=created[order],
            delays=delays[order],
            digests=digests[order],
            moments=moments,
            slots=_run_starts(moments, tie_breakers[order]),
        )


def empty_tables() -> dict[str, pa.Table]:
    """The tables of a graph without nodes."""
    specs = (schema.TABLES[name] for name in TABLES)
    return {spec.name: spec.arrow_schema(model_columns(spec.name)).empty_table() for spec in specs}


def seconds(times: pa.ChunkedArray) -> np.ndarray:
    """Timestamps as seconds since 1970, with NaN for unknown ones."""
    return times.cast(pa.timestamp("us", "UTC")).cast(pa.int64()).to_numpy() / 1e6


def _reactions(engagements: pa.Table) -> np.ndarray:
    reactions = place_among(engagements["stance"], pa.array(REACTIONS)).astype(np.int64)
    negative = pc.equal(engagements["sentiment"], "negative").fill_null(False).to_numpy()
    reactions[negative & (reactions == REACTIONS.index("support"))] = REACTIONS.index("negative support")
    return reactions


def _chronological(articles: np.ndarray, times: np.ndarray, tie_breakers: np.ndarray) -> np.ndarray:
    keys = pa.table({"article": articles, "time": times, "tie": tie_breakers})
    return pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy().astype(np.int64)


def _run_starts(*columns: np.ndarray) -> np.ndarray:
    """For each row of sorted columns, the position of the first row that equals it."""
    starts = np.arange(len(columns[0]))
    starts[1:] *= np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.maximum.accumulate(starts)


def _matrix(channel: str, vectors: pa.ChunkedArray) -> np.ndarray:
    if len(lengths := pc.list_value_length(vectors).unique()) > 1:
        raise ModelError(
            f"The feature channel '{channel}' has vectors of {lengths[0]} and of {lengths[1]} numbers; "
            "load them again with one length."
        )
    matrix = pc.list_flatten(vectors).to_numpy().reshape(len(vectors), -1)
    return np.nan_to_num(matrix.astype(np.float32), copy=False, posinf=0, neginf=0)
