"""WeFEND on Weibo rumours, whose replies stand in for readers' reports.

    python -m benchmarks.wefend_accuracy [--comparisons] [--validation] [--seeds 5] [--db FOLDER]

The posts are cut by time into 40, 40 and 20%. Each seed draws 300 labels from the first part; the second is the
pool, and the third is tested. `--validation` does all that within the first 80%.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline

from analytics.detection.fitting import Lesson
from analytics.detection.registry import find_task
from analytics.weak.reports import lesson_reports
from benchmarks.common import DATA
from gnn.text.clean import prose
from gnn.wefend.classifier import Course, Examples
from gnn.wefend.detector import WefendDetector
from gnn.wefend.selection import at_random, most_confident, reinforced
from gnn.wefend.settings import WefendSettings
from gnn.wefend.teaching import Corpus, annotate, article_texts, new_classifier
from graphdb.graph import Graph
from graphdb.store import Store
from newsgraph import Workspace

FAKE = find_task("fake")
LABELS = 300
MISLEADING = 0.3
COMPARISONS = {
    **{kind: {"detector": kind, "supervision": "labelled"} for kind in ("logistic", "svm", "forest", "lstm", "cnn")},
    **{f"{kind}, semi-supervised": {"detector": kind, "supervision": "semi"} for kind in ("lstm", "cnn")},
    "cnn, weak labels only": {"detector": "cnn", "supervision": "weak", "selection": "all", "soft": False},
    "cnn, all weak labels": {"detector": "cnn", "selection": "all", "soft": False},
    "the paper's preset": {"preset": "paper"},
}


@dataclass(frozen=True)
class Periods:
    """Each is a frame of `label`, by id."""

    graph: Graph
    first: pd.DataFrame
    pool: pd.DataFrame
    test: pd.DataFrame

    @classmethod
    def of(cls, store: Store, *, validation: bool) -> "Periods":
        posts = store.read("articles", ["id", "label", "published_at"]).to_pandas()
        posts = posts.sort_values(["published_at", "id"]).set_index("id")[["label"]]
        posts = posts[: int(0.8 * len(posts))] if validation else posts
        early, late = int(0.4 * len(posts)), int(0.8 * len(posts))
        return cls(Graph(store), posts[:early], posts[early:late], posts[late:])

    @property
    def test_ids(self) -> pa.Array:
        return pa.array(self.test.index.tolist())

    def reports(self, store: Store, **settings: float) -> pd.DataFrame:
        lesson = Lesson(store, FAKE, self.graph, as_labels(self.first), self.test_ids)
        rows = lesson_reports(lesson, WefendSettings.of({"reports": "replies"} | settings)).to_pandas()
        return rows.join(pd.concat([self.first, self.pool]), "article", "inner").sort_values(["article", "text"])

    def draw(self, reports: pd.DataFrame, seed: int) -> tuple[pa.Table, pa.Table]:
        """The labels, and the reports about those posts and the pool."""
        labelled = self.first.iloc[np.random.default_rng(seed).choice(len(self.first), LABELS, replace=False)]
        wanted = reports["article"].isin([*labelled.index, *self.pool.index])
        return as_labels(labelled), pa.Table.from_pandas(reports.loc[wanted, ["article", "text"]], preserve_index=False)

    def figures(self, probabilities: np.ndarray) -> dict[str, float]:
        truth, said = self.test["label"] == "fake", probabilities > 0.5
        return {
            "auc": roc_auc_score(truth, probabilities),
            "accuracy": (truth == said).mean(),
            "f1": f1_score(truth, said),
        }


def as_labels(posts: pd.DataFrame) -> pa.Table:
    return pa.table({"id": posts.index.tolist(), "label": posts["label"].tolist()})


def mislead(reports: pd.DataFrame, exposed: pd.Index, seed: int) -> pd.DataFrame:
    """Swap 30% of the reports about the `exposed` posts for reports about posts of the other class."""
    random, texts = np.random.default_rng(seed), reports["text"].to_numpy(object)
    hit, swapped = reports["article"].isin(exposed) & (random.random(len(reports)) < MISLEADING), texts.copy()
    for label in FAKE.classes:
        own = (reports["label"] == label).to_numpy()
        swapped[hit & own] = random.choice(texts[~own], (hit & own).sum())
    return reports.assign(text=swapped)


def filters(periods: Periods, reports: pd.DataFrame, seed: int, *, baselines: bool) -> Iterator[dict]:
    """The default detector with each choice of weak labels, and then the same with hard ones."""
    settings = WefendSettings()
    labels, said = periods.draw(reports, seed)
    corpus = Corpus.of(periods.graph, labels, list(FAKE.classes), said)
    probabilities = annotate(corpus, new_classifier(settings, seed, "auto", of_reports=True))
    truth = (periods.pool["label"][corpus.ids.take(corpus.pool).to_pylist()] == "fake").to_numpy()
    yield {"model": "annotator, on the pool", "auc": roc_auc_score(truth, probabilities)}

    detector, texts = new_classifier(settings, seed, "auto"), article_texts(periods.graph, periods.test_ids)
    inputs, tested = corpus.read_by(detector), detector.read(texts, corpus.cache_folder)
    soft = Examples(corpus.pool, probabilities)
    choices = {}
    if baselines:
        choices = {"labels only": Examples(), "true labels": Examples(corpus.pool, truth.astype(float))}
        for name, weak in (choices | {"all": soft.hard()}).items():
            found = linear_baseline(corpus, Course(corpus.given, weak), [text for [text] in texts])
            yield {"model": f"linear baseline, {name}"} | periods.figures(found)
    for prefix, weak in (("", soft), ("hard, ", soft.hard())):
        kept = reinforced(detector, inputs, Course(corpus.given, weak), probabilities)
        masks = {"all": np.ones_like(kept), "selector": kept, "confidence": most_confident(probabilities, kept.mean())}
        masks["random"] = at_random(len(kept), kept.mean(), seed)
        choices |= {prefix + name: weak[mask] for name, mask in masks.items()}
    for name, weak in choices.items():
        found = detector.fitted(inputs, Course(corpus.given, weak)).probabilities(tested)
        yield {"model": name, "kept": len(weak) / len(soft)} | periods.figures(found)


def linear_baseline(corpus: Corpus, course: Course, texts: list[str]) -> np.ndarray:
    examples, _ = course.weighted(WefendSettings())
    model = make_pipeline(
        TfidfVectorizer(preprocessor=without_marks, analyzer="char", ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        LogisticRegression(C=10, class_weight="balanced", max_iter=300),
    )
    return model.fit([corpus.texts[row][0] for row in examples.rows], examples.targets).predict_proba(texts)[:, 1]


def without_marks(text: str) -> str:
    return prose(text.replace("URL", " ")).lower()


def compare_filters(store: Store, periods: Periods, seeds: int) -> Iterator[dict]:
    replies, early = periods.reports(store), periods.reports(store, reply_hours=1)
    for seed in range(seeds):
        conditions = {
            "first 100 replies": replies,
            "first hour": early,
            "30% misleading": mislead(replies, periods.first.index.append(periods.pool.index), seed),
            "30% misleading, pool only": mislead(replies, periods.pool.index, seed),
        }
        for condition, reports in conditions.items():
            for row in filters(periods, reports, seed, baselines=reports is replies):
                yield {"reports": condition} | row


def compare_models(store: Store, periods: Periods, seeds: int) -> Iterator[dict]:
    replies = cache(lambda limit: periods.reports(store, max_reports=limit))
    for seed in range(seeds):
        for name, settings in COMPARISONS.items():
            detector = WefendDetector(seed=seed, **settings)
            labels, said = periods.draw(replies(detector.chosen.max_reports), seed)
            if detector.chosen.supervision == "labelled":
                said = said[:0]
            start = time.process_time()
            detector.fit(periods.graph, labels, FAKE.classes, said)
            figures = periods.figures(detector.predict(periods.graph, periods.test_ids).probabilities[:, 1])
            yield {"reports": "replies", "model": name, "cpu_seconds": time.process_time() - start} | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--comparisons", action="store_true", help="the paper's models instead of the filters")
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--db", help="a workspace that holds the Weibo set alone, to load it only once")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, Workspace(arguments.db or folder) as workspace:
        if not arguments.db:
            workspace.ingest(DATA / "weibo-ced")
        periods = Periods.of(workspace.store, validation=arguments.validation)
        compare = compare_models if arguments.comparisons else compare_filters
        rows = pd.DataFrame(compare(workspace.store, periods, arguments.seeds))
    groups = rows.groupby(["reports", "model"], sort=False)
    print(groups.mean().assign(auc_sd=groups["auc"].std()).round(4).to_string(na_rep=""))


if __name__ == "__main__":
    main()
