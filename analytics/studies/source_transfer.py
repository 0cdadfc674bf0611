"""Whether FANG's source vectors, learned without any source rating, say how factual a source is."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import special
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC

from analytics.detection.fitting import Lesson, fit
from analytics.detection.registry import find_task
from analytics.evaluation import baselines
from analytics.evaluation.metrics import Scored
from analytics.studies.comparisons import compare
from analytics.studies.setup import TASK, Finding, Setup, in_order_of_ids, vectors_of
from gnn.fang.content import ContentReader
from gnn.fang.social import Social
from gnn.sparse import mean_matrix
from graphdb.errors import InputError
from graphdb.graph import Graph
from graphdb.sql import sql
from graphdb.store import Store


def source_transfer(setup: Setup) -> Finding:
    """An SVM tells low factuality from high, cross-validated over sources. FANG sees every article's label."""
    protocol = setup.protocol
    if protocol.split != "cv":
        raise InputError("The study of sources is always cross-validated. Leave out --split.")
    rated = _rated_sources(setup.store)
    ids = rated["id"].combine_chunks()
    low = rated["low"].to_numpy().astype(int)
    highs, lows = np.bincount(low, minlength=2)
    if min(highs, lows) < protocol.folds:
        raise InputError(
            f"This study needs {protocol.folds} sources of high factuality and as many of low, and there are "
            f"{highs} and {lows}. Ingest a sources table with the columns id and factuality."
        )
    task = find_task(TASK)
    lesson = Lesson(setup.store, task, in_order_of_ids(Graph(setup.store)), task.labels(setup.store))
    splitter = RepeatedStratifiedKFold(n_splits=protocol.folds, n_repeats=protocol.repeats, random_state=protocol.seed)
    folds = list(splitter.split(low, low))
    item = np.concatenate([test for _, test in folds])
    fold = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])

    kernels = _kernels(setup, lesson, ids)
    scores = {name: special.expit(_margins(kernel, low, folds)) for name, kernel in kernels.items()}
    # What the same article labels say with no model at all.
    scores["source's fake rate"] = _fake_rates(lesson.graph, lesson.labels, ids)[item]
    scored = {
        name: Scored(item, fold // protocol.folds, fold, low[item], np.column_stack([1 - values, values]))
        for name, values in scores.items()
    }
    return compare(scored, protocol.seed, f"Telling {lows} sources of low factuality from {highs} of high")


def _kernels(setup: Setup, lesson: Lesson, ids: pa.Array) -> dict[str, np.ndarray]:
    """How alike these sources are by their content, by the vectors that FANG learns, and by both."""
    detector, _ = fit(lesson, "fang", setup.settings, seed=setup.protocol.seed, device=setup.device)
    vectors = vectors_of(detector.predict(lesson.graph, ids[:0], embed=True).embeddings["sources"], ids)
    vectors = StandardScaler().fit_transform(vectors) / np.sqrt(vectors.shape[1])
    learned = vectors @ vectors.T
    content = _content_kernel(lesson.graph, ids, detector.settings()["text_model"], setup.device)
    return {"content": content, "fang": learned, "fang and content": content + learned}


def _rated_sources(store: Store) -> pa.Table:
    """By a source's own `factuality` or else by raters' words, such as `very_low`, where they agree."""
    return sql(
        """WITH grades AS (
               SELECT sources.id, coalesce(factuality, regexp_replace(lower(original), '^very.', '')) AS grade
               FROM sources LEFT JOIN ratings ON ratings.source = sources.id)
           SELECT id, min(grade) = 'low' AS low FROM grades WHERE grade IN ('low', 'high')
           GROUP BY id HAVING min(grade) = max(grade) ORDER BY id""",
        sources=store.read("sources", ["id", "factuality"]),
        ratings=store.read("ratings", ["source", "original"]),
    )


def _content_kernel(graph: Graph, ids: pa.Array, text_model: str, device: str) -> np.ndarray:
    """Cosines between sources, each described by its own text and the mean of its articles'."""
    social = Social(graph)
    sources = social.nodes("sources", ids)
    articles = np.flatnonzero(np.isin(social.publishers, sources))
    reader = ContentReader.fit(social, text_model, device, graph.cache_folder)
    rows = reader.read(social, np.union1d(articles, sources), device, graph.cache_folder).matrix()
    described = rows[sources] + mean_matrix(social.publishers[articles], articles, (social.size,) * 2)[sources] @ rows
    if not described.nnz:
        return np.zeros((len(ids), len(ids)))
    units = normalize(described)
    return (units @ units.T).toarray()


def _margins(kernel: np.ndarray, targets: np.ndarray, folds: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    margins = []
    for train, test in folds:
        svm = SVC(kernel="precomputed", class_weight="balanced").fit(kernel[np.ix_(train, train)], targets[train])
        margins.append(svm.decision_function(kernel[np.ix_(test, train)]))
    return np.concatenate(margins)


def _fake_rates(graph: Graph, labels: pa.Table, ids: pa.Array) -> np.ndarray:
    articles = sql(
        "SELECT source, (label = 'fake')::INT AS target FROM articles JOIN labels USING (id)",
        articles=graph["articles"],
        labels=labels,
    )
    return baselines.source(articles.to_pandas(), pd.DataFrame({"source": ids.to_pylist()}), 2)[:, 1]
