"""The scorecard of every source, or of a list of them."""

import logging
from collections.abc import Sequence

import pyarrow as pa

from analytics.contenders import only
from analytics.sources.lookup import match_sources
from analytics.sources.results import UNKNOWN, result_columns
from analytics.sources.scoring import SOURCE_TASKS, refresh_sources
from graphdb.arrow import numbered
from graphdb.runs import Run
from graphdb.sql import quoted, sql
from graphdb.store import Store
from ingest.urls import source_of

log = logging.getLogger("newsgraph")

_COLUMNS = [name for task in SOURCE_TASKS for name in (task, *result_columns(task))]


def rank_sources(store: Store, *, limit: int | None = None, device: str = "auto") -> pa.Table:
    """Every source, the least factual first. `factuality` and `bias` are given, and the other columns predicted."""
    runs = refresh_sources(store, device=device)
    cards = scorecards(store)
    _tell(runs, cards)
    # Among those without a score, a rated outlet that was shared matters more than a busy unknown one.
    query = """FROM cards ORDER BY factuality_score NULLS LAST, articles = 0,
                                   list_position(['low', 'mixed'], factuality) NULLS LAST, articles DESC, id"""
    return sql(query, cards=cards)[:limit]


def look_up_sources(
    store: Store, entries: Sequence[str], *, limit: int | None = None, device: str = "auto"
) -> pa.Table:
    """A row for each domain or link, in the order given. One that the graph lacks is unknown, and is not added."""
    runs = refresh_sources(store, device=device)
    entries = entries[:limit]
    found = match_sources(store, entries)
    asked = {
        "input": pa.array(entries, pa.string()),
        "id": pa.array([id or source_of(entry) for id, entry in zip(found, entries, strict=True)], pa.string()),
    }
    cards = sql(
        """SELECT * EXCLUDE (place) REPLACE (coalesce(predicted_factuality, $unknown) AS predicted_factuality,
                                             coalesce(predicted_bias, $unknown) AS predicted_bias,
                                             coalesce(articles, 0) AS articles)
           FROM asked LEFT JOIN cards USING (id) ORDER BY place""",
        {"unknown": UNKNOWN},
        asked=numbered(pa.table(asked), "place"),
        cards=scorecards(store, [id for id in found if id]),
    )
    _tell(runs, cards)
    if absent := found.count(None):
        log.info("%s of the %s entries name no source in this graph.", f"{absent:,}", f"{len(entries):,}")
    return cards


def scorecards(store: Store, ids: Sequence[str] | None = None) -> pa.Table:
    """The stored results of some or all sources."""
    with store.reading():
        sources = store.read("sources", ["id", "name", *_COLUMNS], only("id", ids))
        articles = store.read("articles", ["source"], only("source", ids))
    return sql(
        f"""SELECT id, name, coalesce(articles, 0) AS articles, {quoted(_COLUMNS)}
            FROM sources LEFT JOIN (SELECT source AS id, count(*) AS articles FROM articles GROUP BY ALL) USING (id)""",
        sources=sources,
        articles=articles,
    )


def _tell(runs: dict[str, Run], cards: pa.Table) -> None:
    """Say where no model of sources was applied. Leaning is mentioned only to those who rated some."""
    if (note := runs["factuality"].metrics["note"]) and len(cards):
        scored = cards["factuality_score"].null_count < len(cards)
        basis = "comes from the scores of each outlet's articles alone" if scored else "is unknown"
        log.info("Factuality %s. %s", basis, note)
    if (note := runs["bias"].metrics["note"]) and cards["bias"].null_count < len(cards):
        log.info("Political leaning is not predicted. %s", note)
