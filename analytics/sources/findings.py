"""The article model's results, as the source model may see them."""

from typing import Any

import pyarrow as pa

from analytics.contenders import only
from analytics.detection.article_tasks import FAKE
from analytics.detection.fitting import Lesson, fit, missing_labels
from analytics.detection.training import model_settings
from analytics.sources.channels.reception import ARTICLE_SCORES, EMBEDDING, Findings
from analytics.sources.detector import SourceDetector
from analytics.sources.settings import SourceSettings
from graphdb.runs import active_run
from graphdb.schema import SOURCES
from graphdb.sql import sql
from graphdb.store import Store


def stored_findings(store: Store, outlets: pa.Array | None = None) -> Findings | None:
    """What the active article model wrote back, for these outlets or for all."""
    with store.reading():
        if not (scored := active_run(store, FAKE.name, "score")):
            return None
        scores = store.read("articles", ["source", "fake_probability"], only("source", outlets))
        embeddings = store.read("sources", ["id", "embedding"], {"id": scores["source"].unique()})
    return Findings(scores, embeddings, scored.model_run)


def uses_findings(settings: SourceSettings) -> bool:
    return any(map(settings.uses, (ARTICLE_SCORES, EMBEDDING)))


def findings_for(lesson: Lesson, detector: SourceDetector) -> dict[str, Any]:
    """Stored results serve training. They may have seen a tested outlet's labels, so an evaluation makes its own."""
    if not uses_findings(detector.chosen):
        return {}
    return {"findings": _without_held_out(lesson, detector) if len(lesson.held_out) else stored_findings(lesson.store)}


def _without_held_out(lesson: Lesson, detector: SourceDetector) -> Findings | None:
    if not (trained := active_run(lesson.store, FAKE.name, "train")):
        return None
    articles = lesson.graph["articles"]
    ids = articles["id"].combine_chunks()
    tested = sql(
        "SELECT id FROM articles SEMI JOIN tested USING (source)",
        articles=articles,
        tested=pa.table({"source": lesson.held_out}),
    )
    labels = sql(
        "FROM labels SEMI JOIN articles USING (id) ANTI JOIN tested USING (id) ORDER BY id",
        labels=FAKE.labels(lesson.store),
        articles=articles,
        tested=tested,
    )
    if missing_labels(FAKE, labels):
        return None
    taught = Lesson(lesson.store, FAKE, lesson.graph, labels, tested["id"].combine_chunks(), lesson.cut)
    model, _ = fit(taught, trained.model, model_settings(trained), seed=detector.chosen.seed, device=detector.device)
    prediction = model.predict(lesson.graph, ids, embed=True)
    embeddings = sql(
        "FROM vectors WHERE id IN (SELECT source FROM articles)",
        vectors=prediction.embeddings.get("sources", SOURCES.arrow_schema(["id", "embedding"]).empty_table()),
        articles=articles,
    )
    scores = pa.table({"source": articles["source"], "fake_probability": prediction.probabilities[:, 1]})
    return Findings(scores, embeddings)
