"""WeFEND behind the interface that every detector shares."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from gnn.detector import Prediction
from gnn.wefend.classifier import Classifier, Course
from gnn.wefend.selection import select
from gnn.wefend.settings import WefendSettings
from gnn.wefend.teaching import Corpus, annotate, article_texts, narrowed, new_classifier, weak_course
from gnn.weights import reading_model
from graphdb.graph import Graph
from graphdb.progress import step

NO_REPORTS = pa.table({"article": pa.array([], pa.string()), "text": pa.array([], pa.string())})

_ARTICLES_AT_ONCE = 10_000


class WefendDetector:
    """Learns from readers' reports, and then judges an article by its text alone. See `WefendSettings`."""

    classes: list[str]
    _classifier: Classifier

    def __init__(self, *, seed: int = 0, device: str = "auto", **settings: Any) -> None:
        self.seed = seed
        self.device = device
        self.chosen = WefendSettings.of(settings)
        self.weak_labels: pa.Table | None = None
        """Those of the last fit, as `label_pool` gives them. They are no part of the saved model."""

    def settings(self) -> dict[str, Any]:
        return {"seed": self.seed, **self.chosen.to_json()}

    def fit(
        self, graph: Graph, labels: pa.Table, classes: Sequence[str], reports: pa.Table = NO_REPORTS
    ) -> dict[str, Any]:
        """`reports` has rows of `article` and `text`. The articles among them that have no label get a weak one."""
        self.classes = list(classes)
        corpus = Corpus.of(graph, labels, list(classes), reports)
        if self.chosen.supervision in ("labelled", "semi"):
            detector, measured = self.new_classifier(), {}
            inputs = corpus.read_by(detector)
            unlabelled = corpus.pool if self.chosen.supervision == "semi" else corpus.pool[:0]
            course = Course(corpus.given, validation=corpus.validation, unlabelled=unlabelled)
        else:
            detector, inputs, course, self.weak_labels = self._teach(corpus)
            kept = self.weak_labels["weak_kept"].to_numpy()
            course = narrowed(course, kept, self.chosen)
            measured = {"weak_labels": len(kept), "kept": int(kept.sum())}
        with step("Training the detector"):
            self._classifier = detector.fitted(inputs, course)
        return measured

    def label_pool(self, graph: Graph, labels: pa.Table, classes: Sequence[str], reports: pa.Table) -> pa.Table:
        """Rows of `id`, `weak_probability` and `weak_kept` for the reported articles that have no label."""
        return self._teach(Corpus.of(graph, labels, list(classes), reports))[-1]

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        return graph.replace(articles=graph.pull("articles", id=ids))

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        texts = article_texts(graph, ids)
        second = np.zeros(len(ids))
        for start in range(0, len(ids), _ARTICLES_AT_ONCE):
            rows = slice(start, start + _ARTICLES_AT_ONCE)
            second[rows] = self._classifier.probabilities(self._classifier.read(texts[rows], graph.cache_folder))
        return Prediction(np.column_stack([1 - second, second]))

    def save(self) -> dict[str, bytes]:
        described = json.dumps({"settings": self.settings(), "classes": self.classes}).encode()
        return {"model.json": described, **self._classifier.save()}

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        with reading_model("WeFEND", device):
            saved = json.loads(files["model.json"])
            detector = cls(device=device, **saved["settings"])
            detector.classes = saved["classes"]
            detector._classifier = detector.new_classifier()
            detector._classifier.restore(files)
        return detector

    def new_classifier(self, *, of_reports: bool = False) -> Classifier:
        return new_classifier(self.chosen, self.seed, self.device, of_reports=of_reports)

    def _teach(self, corpus: Corpus) -> tuple[Classifier, Any, Course, pa.Table]:
        """The prepared detector, its inputs, a course with every weak label, and which of them to keep."""
        probabilities = annotate(corpus, self.new_classifier(of_reports=True))
        detector = self.new_classifier()
        inputs = corpus.read_by(detector)
        course = weak_course(corpus, probabilities, self.chosen)
        kept = select(detector, inputs, course, probabilities)
        rows = pa.table({"id": corpus.ids.take(corpus.pool), "weak_probability": probabilities, "weak_kept": kept})
        return detector, inputs, course, rows
