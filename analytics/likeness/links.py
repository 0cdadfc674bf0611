"""MFAN's hidden links, written back as inferred edges. They depend on texts alone, so they need no training."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from gnn.mfan.links import LinkFinder
from gnn.mfan.nodes import start_vectors
from gnn.mfan.settings import LinkSettings
from gnn.mfan.social import Social
from gnn.text.encoder import choose_model
from graphdb.graph import Graph
from graphdb.progress import step
from graphdb.runs import Run
from graphdb.schema import ARTICLE_LINKS, POST_LINKS, TABLES, USER_LINKS
from graphdb.sql import sql
from graphdb.store import Store

_TABLES = {"articles": ARTICLE_LINKS, "posts": POST_LINKS, "users": USER_LINKS}


def write_links(store: Store, settings: Mapping[str, Any] | None = None, *, device: str = "auto") -> pa.Table:
    """Replace the `RESEMBLES` edges, and say how many each kind of node has. `settings` are `LinkSettings`."""
    chosen = LinkSettings.of(settings or {})
    graph = Graph(store)
    with store.reading():
        data_version = store.state().data_version
        social = Social(graph, chosen.max_engagements)
    if chosen.text_model == "auto":
        chosen = replace(chosen, text_model=choose_model(social.stories["text"]))
    vectors = start_vectors(social, chosen.text_model, device, graph.cache_folder)
    ids = social.ids()
    results, summary = {}, []
    with step("Finding hidden links"):
        finder = LinkFinder(social, vectors, chosen)
        for kind, table in _TABLES.items():
            nodes = np.arange(social.size)[social.kinds[kind]]
            links = finder.find(nodes)
            found = {"node": ids.take(links.nodes), "target": ids.take(links.targets), "cosine": links.cosines}
            # A post about two stories is two nodes.
            rows = sql(
                f"""SELECT node AS "{table.key[0]}", target, round(max(cosine)::DOUBLE, 4) AS similarity
                    FROM links WHERE node <> target GROUP BY node, target""",
                links=pa.table(found),
            )
            results[table.name] = rows
            counts = {"compared": len(ids.take(nodes).unique()), "linked": len(rows[0].unique()), "links": len(rows)}
            summary.append({"node": TABLES[kind].label, **counts})
    with step("Writing the links back"):
        store.write_results(Run("score", "links", "mfan", data_version, chosen.to_json()), results)
    return pa.Table.from_pylist(summary)
