"""The feature SVM: a linear support vector machine on an article's own content, without its social context."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import LinearSVC

from gnn.detector import Prediction
from gnn.device import resolve_device
from gnn.fang.content import ContentReader
from gnn.fang.social import Social, empty_tables
from gnn.labels import article_positions, class_numbers
from gnn.settings import Settings, between
from gnn.weights import from_bytes, reading_model, to_bytes
from graphdb.graph import Graph

_CALIBRATION_FOLDS = 5


@dataclass(frozen=True)
class SvmSettings(Settings):
    cost: float = between(0.1, 1e-6)
    """The usual C: lower values fit the training labels less closely."""
    text_model: str = "auto"


class SvmDetector:
    """Reads the same TF-IDF, sentence vectors and precomputed vectors as FANG."""

    classes: list[str]
    _reader: ContentReader
    _weights: np.ndarray
    """[features + 1, classes]: the SVM and its calibration as one linear map, whose last row is the bias."""

    def __init__(self, *, seed: int = 0, device: str = "auto", **settings: Any) -> None:
        self._seed = seed
        self._device = str(resolve_device(device))
        self._settings = SvmSettings.of(settings)

    def settings(self) -> dict[str, Any]:
        return {"seed": self._seed, **self._settings.to_json()}

    def fit(self, graph: Graph, labels: pa.Table, classes: Sequence[str]) -> dict[str, Any]:
        self.classes = list(classes)
        targets = class_numbers(labels, classes)
        social = _articles_alone(graph, labels["id"])
        self._reader = ContentReader.fit(social, self._settings.text_model, self._device, graph.cache_folder)
        order = np.lexsort((targets, social.digests))
        features, targets = self._features(social, graph)[order], targets[order]

        svm = LinearSVC(C=self._settings.cost, fit_intercept=False, random_state=self._seed).fit(features, targets)
        platt = self._calibration(svm, features, targets)
        learned = svm.coef_.T @ platt.coef_.T
        learned[-1] += platt.intercept_
        self._weights = np.zeros((len(learned), len(classes)))
        self._weights[-1, np.setdiff1d(np.arange(len(classes)), svm.classes_)] = -np.inf
        # With two classes there is one column, the second's log odds.
        self._weights[:, svm.classes_[-learned.shape[1] :]] = learned
        return {"training_articles": len(targets)}

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        return graph.replace(articles=graph.pull("articles", id=ids), features=graph.pull("features", node=ids))

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        logits = self._features(_articles_alone(graph, ids), graph) @ self._weights
        return Prediction(special.softmax(logits, axis=1))

    def save(self) -> dict[str, bytes]:
        described = json.dumps({"settings": self.settings(), "classes": self.classes}).encode()
        weights = to_bytes({"weights": torch.from_numpy(self._weights)})
        return {"model.json": described, "weights.safetensors": weights, **self._reader.save()}

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        with reading_model("SVM", device):
            saved = json.loads(files["model.json"])
            detector = cls(device=device, **saved["settings"])
            detector.classes = saved["classes"]
            detector._reader = ContentReader.load(files)
            detector._weights = from_bytes(files["weights.safetensors"])["weights"].numpy()
        return detector

    def _calibration(self, svm: LinearSVC, features: sparse.csr_array, targets: np.ndarray) -> LogisticRegression:
        """Platt's method: a logistic model of the margins, taken out of fold where every class has enough rows."""
        folds = min(_CALIBRATION_FOLDS, np.unique(targets, return_counts=True)[1].min())
        if folds > 1:
            parts = StratifiedKFold(folds, shuffle=True, random_state=self._seed)
            margins = cross_val_predict(svm, features, targets, cv=parts, method="decision_function")
        else:
            margins = svm.decision_function(features)
        return LogisticRegression().fit(margins.reshape(len(targets), -1), targets)

    def _features(self, social: Social, graph: Graph) -> sparse.csr_array:
        content = self._reader.read(social, np.arange(social.size), self._device, graph.cache_folder)
        features = sparse.hstack([content.matrix(), np.ones((social.size, 1))], "csr", float)
        # scikit-learn's SVMs refuse 64-bit indices.
        features.indices, features.indptr = sparse.safely_cast_index_arrays(features)
        return features


def _articles_alone(graph: Graph, ids: pa.Array | pa.ChunkedArray) -> Social:
    articles = graph["articles"].take(article_positions(ids, graph["articles"]))
    return Social(empty_tables() | {"articles": articles, "features": graph["features"]})
