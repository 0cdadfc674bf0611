"""Pull from the store just the rows on which some articles' scores depend.

To choose among a node's neighbours by content, all the candidates' own rows are read. Only those chosen
are followed further, so a hub costs one read of its edges and never leads on to the rest of the graph.
"""

from collections.abc import Collection
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnn.fang import links
from gnn.fang.settings import FangSettings
from gnn.fang.social import NODE_TABLES, TABLES, Social, empty_tables
from gnn.labels import article_positions
from graphdb import schema
from graphdb.arrow import joined
from graphdb.graph import Graph, Neighbourhood

Ids: TypeAlias = pa.Array | pa.ChunkedArray


def pull_neighbourhood(graph: Graph, ids: pa.Array, settings: FangSettings, channels: Collection[str]) -> Graph:
    """A graph in which these articles, their sources and their early users get the vectors of a full pass."""
    pulled = _Pulled(graph, channels)
    pulled.describe_sources(pulled.describe_articles(ids)["source"])
    pulled.rows("engagements", "article", ids)

    # Who is among the first depends on times, and then on the content of the users who share one.
    social = pulled.social()
    articles = article_positions(ids, social.tables["articles"])
    early = links.earliest(social, social.engagements.moments, articles, settings.max_engagements)
    pulled.describe_users(social.ids("users", social.engagements.users[early]))

    social = pulled.social()
    articles = social.nodes("articles", ids)
    early = links.earliest(social, social.engagements.slots, articles, settings.max_engagements)
    nodes = np.concatenate([articles, social.publishers[articles], social.engagements.users[early]])
    for fanout in filter(None, settings.fanouts):
        frontier = {table: social.ids(table, np.unique(nodes)) for table in NODE_TABLES}
        _pull_ties(pulled, frontier)
        _pull_co_engagers(pulled, social, frontier["users"])
        social = pulled.social()
        seeds = np.concatenate([social.nodes(table, frontier[table]) for table in NODE_TABLES])
        nodes = links.message_graph(social).blocks(seeds, [fanout])[0].nodes
    return Neighbourhood(graph, social.tables)


def _pull_ties(pulled: "_Pulled", frontier: dict[str, Ids]) -> None:
    pulled.describe_sources(pulled.describe_articles(frontier["articles"])["source"])
    pulled.describe_articles(pulled.rows("articles", "source", frontier["sources"])["id"])
    pulled.describe_sources(pulled.other_ends("citations", frontier["sources"]))
    pulled.describe_users(pulled.other_ends("follows", frontier["users"]))


def _pull_co_engagers(pulled: "_Pulled", social: Social, users: Ids) -> None:
    def anchors_in(social: Social) -> np.ndarray:
        anchors = links.anchors(social)
        return anchors[np.isin(social.engagements.users[anchors], social.nodes("users", users))]

    if len(pulled.table("follows")):
        social = pulled.social()
    articles = np.unique(social.engagements.articles[anchors_in(social)])
    if not len(articles):
        return
    pulled.rows("engagements", "article", social.ids("articles", articles))
    social = pulled.social()
    engaged, anchors = social.engagements, anchors_in(social)
    moments = np.concatenate([engaged.moments[anchors], links.adjacent(engaged.moments, engaged.articles, anchors)[1]])
    pulled.describe_users(social.ids("users", engaged.users[np.isin(engaged.moments, moments)]))


class _Pulled:
    """The rows read so far, each kept once however many ways it was reached."""

    def __init__(self, graph: Graph, channels: Collection[str]) -> None:
        self._graph, self._channels = graph, channels
        self._tables = empty_tables()
        self._asked: dict[str, dict[str, pa.Array]] = {name: {} for name in TABLES}

    def table(self, name: str) -> pa.Table:
        return self._tables[name]

    def rows(self, table: str, column: str, values: Ids) -> pa.Table:
        """Every row with one of these values, asking the store only about values that are new."""
        values, asked = pc.unique(values).drop_null().cast(pa.string()), self._asked[table]
        earlier = asked.get(column, values[:0])
        answered = self._tables[table]["id"] if column == "id" else earlier
        if len(new := values.filter(pc.invert(pc.is_in(values, answered)))):
            rows = self._graph.pull(table, **{column: new})
            for other, known in asked.items():
                rows = rows.filter(pc.invert(pc.is_in(rows[other], known)))
            self._tables[table] = pa.concat_tables([self._tables[table], rows])
            asked[column] = pa.concat_arrays([earlier, new])
        return self._tables[table].filter(pc.is_in(self._tables[table][column], values))

    def other_ends(self, table: str, ids: Ids) -> Ids:
        start, end = schema.TABLES[table].key
        return joined(self.rows(table, start, ids)[end], self.rows(table, end, ids)[start])

    def describe_articles(self, ids: Ids) -> pa.Table:
        return self._describe("articles", ids)

    def describe_sources(self, ids: Ids) -> None:
        self._describe("sources", ids)
        self.other_ends("citations", ids)

    def describe_users(self, ids: Ids) -> None:
        self._describe("users", ids)
        self.describe_articles(self.rows("engagements", "user", ids)["article"])

    def social(self) -> Social:
        """Nodes that were seen only as the far end of an edge count towards degrees and order, so they get stubs."""
        tables = dict(self._tables)
        ends = {"users": tables["engagements"]["user"], "sources": joined(*tables["citations"].columns[:2])}
        for name, ids in ends.items():
            missing = pc.unique(ids.filter(pc.invert(pc.is_in(ids, tables[name]["id"]))))
            tables[name] = pa.concat_tables([tables[name], pa.table({"id": missing})], promote_options="default")
        return Social(tables, self._channels)

    def _describe(self, table: str, ids: Ids) -> pa.Table:
        if self._channels:
            self.rows("features", "node", ids)
        return self.rows(table, "id", ids)
