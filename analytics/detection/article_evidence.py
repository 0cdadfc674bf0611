"""Why an article has its score."""

from typing import Any

import pyarrow as pa

from analytics.content import Content
from analytics.detection.registry import find_task
from analytics.detection.scoring import refresh_articles
from analytics.detection.training import leading_run, load_detector
from analytics.ratings import ratings_of
from graphdb.graph import nearby
from graphdb.runs import Run
from graphdb.schema import STANCES
from graphdb.sql import sql
from graphdb.store import Store

_HOUR = 3600
_WINDOWS = {
    "first hour": _HOUR,
    "1 to 12 hours": 12 * _HOUR,
    "12 to 36 hours": 36 * _HOUR,
    "36 hours to 2 weeks": 14 * 24 * _HOUR,
}


def explain_article(store: Store, id: str, *, device: str = "auto") -> Content:
    """The active model's own evidence for this article, beside what the graph records about it."""
    problem = None if leading_run(store) else refresh_articles(store, device=device)
    with store.reading():
        trained = leading_run(store)
        article = store.read("articles", ["title", "text", "url", "source", "published_at", "label"], {"id": [id]})
        engagements = store.read("engagements", ["user", "stance", "delay"], {"article": [id]})
        summary = article.to_pylist()[0]
        tables = {
            "stance_over_time": _stance_over_time(engagements),
            "source_record": _source_record(store, summary["source"], id),
            "ratings": ratings_of(store, "article", id),
        }
    text = summary.pop("text")
    summary |= {"title": summary["title"] or text, "accounts": len(engagements["user"].unique())}
    if trained is None:
        return Content("article", id, summary | {"note": f"No score. {problem}"}, tables)
    results, evidence = _model_evidence(store, trained, id, device)
    return Content("article", id, summary | results | {"model": trained.model}, evidence | tables)


def _model_evidence(store: Store, trained: Run, id: str, device: str) -> tuple[dict[str, Any], dict[str, pa.Table]]:
    ids = pa.array([id])
    detector = load_detector(store, trained, device=device)
    graph = nearby(store, lambda whole: detector.neighbourhood(whole, ids))
    prediction = detector.predict(graph, ids, explain=True)
    results = find_task(trained.task).results(graph, ids, prediction).drop_columns("id")
    evidence = {name: _readable(store, rows.drop_columns("id")) for name, rows in prediction.evidence.items()}
    return results.to_pylist()[0], evidence


def _readable(store: Store, rows: pa.Table) -> pa.Table:
    """The weightiest engagements first, and a title beside each story."""
    if "weight" in rows.column_names:
        rows = rows.sort_by([("weight", "descending")])
    if "story" in rows.column_names:
        stories = store.read("articles", ["id", "title", "text"], {"id": rows["story"]}).to_pylist()
        titles = {story["id"]: story["title"] or story["text"] for story in stories}
        rows = rows.add_column(1, "title", pa.array(map(titles.get, rows["story"].to_pylist()), pa.string()))
    return rows


def _stance_over_time(engagements: pa.Table) -> pa.Table:
    windows = " ".join(f"WHEN delay <= {end} THEN '{name}'" for name, end in _WINDOWS.items())
    counts = ", ".join(f"count(*) FILTER (stance = '{stance}') AS {stance}" for stance in STANCES)
    return sql(
        f"""SELECT CASE WHEN delay IS NULL THEN 'undated' {windows} ELSE 'later' END AS period,
                   {counts}, count(*) FILTER (stance IS NULL) AS unknown
            FROM engagements GROUP BY period ORDER BY min(delay) NULLS LAST""",
        engagements=engagements,
    )


def _source_record(store: Store, source: str | None, id: str) -> pa.Table:
    """How the source's other articles are labelled."""
    sources = store.read("sources", ["id", "factuality"], {"id": [source]})
    return sql(
        """SELECT sources.id AS source, factuality AS rated_factuality, count(articles.id) AS other_articles,
                  count(*) FILTER (label = 'fake') AS labelled_fake, count(*) FILTER (label = 'real') AS labelled_real
           FROM sources LEFT JOIN articles ON articles.id <> $id GROUP BY ALL""",
        {"id": id},
        sources=sources,
        articles=store.read("articles", ["id", "label"], {"source": [source]}),
    )
