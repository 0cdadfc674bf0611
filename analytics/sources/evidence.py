"""Why a source has its scores."""

import numpy as np
import pyarrow as pa

from analytics.content import Content
from analytics.detection.training import trained_run
from analytics.ratings import ratings_of
from analytics.sources.channels.links import Links
from analytics.sources.listing import scorecards
from analytics.sources.scoring import apply_source_model, refresh_sources
from graphdb.graph import Graph
from graphdb.sql import sql
from graphdb.store import Store

_SHOWN = 10


def explain_source(store: Store, id: str, *, device: str = "auto") -> Content:
    """Its scorecard, each channel's own verdict, the rated outlets near it, its articles and its ratings."""
    runs = refresh_sources(store, device=device)
    [summary] = scorecards(store, [id]).drop_columns("id").to_pylist()
    graph, tables = Graph(store), {}
    for task, run in runs.items():
        del summary[f"{task}_channels"]
        if note := run.metrics["note"]:
            summary[f"{task}_note"] = note
            continue
        trained = trained_run(store, task)
        channels = apply_source_model(store, trained, graph, pa.array([id]), device).evidence["channels"]
        tables[f"{task}_channels"] = channels.drop_columns("id").sort_by([("weight", "descending")])
        summary[f"{task}_model"] = f"{trained.metrics['strategy']}, from {trained.metrics['outlets']:,} rated outlets"
    tables["rated_neighbours"] = _rated_neighbours(store, graph, id)
    tables["least_credible_articles"] = sql(
        f"FROM articles ORDER BY fake_probability DESC NULLS LAST, id LIMIT {_SHOWN}",
        articles=store.read("articles", ["id", "title", "label", "fake_probability"], {"source": [id]}),
    )
    tables["ratings"] = ratings_of(store, "source", id)
    return Content("source", id, summary, tables)


def _rated_neighbours(store: Store, graph: Graph, id: str) -> pa.Table:
    """The rated outlets that its links reach most strongly, each with its share of the reach to all rated ones."""
    rated = sql(
        "FROM sources WHERE coalesce(factuality, bias) IS NOT NULL",
        sources=store.read("sources", ["id", "factuality", "bias"]),
    )
    reach = np.zeros(len(rated))
    # The links are most of the cost, and without ratings they would show nothing.
    if len(rated):
        as_anchor = pa.table({"id": [id], "column": [0]})
        reach[:] = Links(graph).reach(rated["id"].combine_chunks(), as_anchor)[:, 0]
    return sql(
        f"FROM rated WHERE closeness > 0 ORDER BY closeness DESC, id LIMIT {_SHOWN}",
        rated=rated.append_column("closeness", pa.array(reach / (reach.sum() or 1))),
    )
