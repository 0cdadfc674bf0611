"""A post's stance from a fine-tuned transformer, as in FANG."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

import pyarrow as pa

from gnn.detector import Prediction
from gnn.hashing import digest_rows
from gnn.labels import class_numbers, validation_rows
from gnn.stance.base import TextDetector
from gnn.stance.conversation import CLASSES, Conversations
from gnn.stance.languages import learned_languages
from gnn.text.clean import clean
from gnn.text.finetune import FineTuned, Tuning
from gnn.weights import reading_model
from graphdb.graph import Graph

_VALIDATION_SHARE = 0.1


class FineTunedStance(TextDetector):
    """Reads a post paired with its setting: the post that it answers, then the story."""

    offered = Tuning

    def fit(self, graph: Graph, labels: pa.Table, classes: Sequence[str]) -> dict[str, Any]:
        keys = digest_rows(_pairs(graph, labels["id"]).append_column("label", labels["label"]))
        order = keys.argsort()
        labels, keys = labels.take(order), keys[order]
        texts, settings = _pairs(graph, labels["id"]).to_pydict().values()
        self.classes = list(CLASSES)
        self.languages = learned_languages(texts)
        targets = class_numbers(labels, CLASSES)
        self._model = FineTuned(len(CLASSES), self.chosen, seed=self.seed, device=self.device)
        held_out = validation_rows(labels, targets, keys, _VALIDATION_SHARE, self.seed)
        return self._model.fit(texts, targets, seconds=settings, validation=held_out)

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        texts, settings = _pairs(graph, ids).to_pydict().values()
        probabilities, _ = self._model.read(texts, settings)
        return Prediction(probabilities)

    def save(self) -> dict[str, bytes]:
        return self._model.save() | {"model.json": json.dumps(self._description()).encode()}

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        with reading_model("stance"):
            detector = cls._described(json.loads(files["model.json"]), device)
        detector._model = FineTuned.load(files, device=device)
        return detector


def _pairs(graph: Graph, ids: pa.Array | pa.ChunkedArray) -> pa.Table:
    conversations = Conversations.of(graph)
    posts = conversations.exchanges(conversations.rows(ids)).to_pylist()
    texts = [clean(post["text"]) for post in posts]
    settings = ["(opens the thread)" if post["opens"] else clean(f"{post['parent']} {post['story']}") for post in posts]
    return pa.table({"text": pa.array(texts, pa.string()), "setting": pa.array(settings, pa.string())})
