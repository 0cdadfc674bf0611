"""FANG behind the interface that every detector shares."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import torch

from gnn.detector import Prediction
from gnn.device import resolve_device
from gnn.fang.content import ContentReader
from gnn.fang.inputs import Inputs
from gnn.fang.layers import Network
from gnn.fang.neighbourhood import pull_neighbourhood
from gnn.fang.network import Fang
from gnn.fang.objective import Objective
from gnn.fang.ordering import in_content_order
from gnn.fang.scoring import Scoring
from gnn.fang.settings import FangSettings
from gnn.fang.social import Social
from gnn.labels import article_positions, class_numbers, validation_rows
from gnn.training import Schedule, seeded, train
from gnn.weights import from_bytes, reading_model, to_bytes
from graphdb.errors import InputError
from graphdb.graph import Graph, Neighbourhood
from graphdb.memory import release_memory

_AVERAGING = 0.98
_THREAD_WIDTH = 32
"""The width of network that keeps one CPU thread busy."""


class FangDetector:
    """Classifies articles from their text, their source and who engaged with them, how and when.

    `settings` are those of `FangSettings`.
    """

    # What the paper's neural baselines replace.
    name: ClassVar = "FANG"
    settings_class: ClassVar = FangSettings
    network_class: ClassVar[type[Network]] = Fang

    classes: list[str]
    _reader: ContentReader
    _network: Network

    def __init__(self, *, seed: int = 0, device: str = "auto", **settings: Any) -> None:
        self._seed, self._device = seed, resolve_device(device)
        self._settings = self.settings_class.of(settings)
        if not (self._settings.news_loss or self._settings.stance_loss or self._settings.proximity_loss):
            raise InputError("FANG needs at least one of news_loss, stance_loss and proximity_loss.")

    def settings(self) -> dict[str, Any]:
        return {"seed": self._seed, **self._settings.to_json()}

    def fit(self, graph: Graph, labels: pa.Table, classes: Sequence[str]) -> dict[str, Any]:
        settings, self.classes = self._settings, list(classes)
        numbers = class_numbers(labels, classes)
        social = in_content_order(Social(graph), article_positions(labels["id"], graph["articles"]), numbers)
        articles = social.nodes("articles", labels["id"])
        held_out = validation_rows(labels, numbers, articles, settings.validation_share, self._seed)
        targets = np.full((2, len(graph["articles"])), -1)
        targets[held_out.astype(int), articles] = numbers
        training, validation = (np.flatnonzero(part >= 0) for part in targets)

        inputs = Inputs(social, np.arange(targets.shape[1]), settings)
        self._reader = ContentReader.fit(social, settings.text_model, str(self._device), graph.cache_folder)
        content = self._reader.read(social, np.arange(social.size), str(self._device), graph.cache_folder)
        self._network = network = self._build()
        network.freeze_scale(inputs.summaries[training])
        objective = Objective(network, inputs, content, targets[0], settings)
        check = Scoring(inputs, validation, inputs.nodes_of(validation), settings)

        def validate() -> float:
            logits = check.run(network, content).logits
            return -torch.nn.functional.cross_entropy(logits, torch.from_numpy(targets[1, validation])).item()

        threads = math.ceil(settings.width / _THREAD_WIDTH)
        outcome = train(
            network,
            torch.optim.Adam(network.parameter_groups(settings.weight_decay), settings.learning_rate, fused=True),
            Schedule(settings.epochs, settings.patience, averaging=_AVERAGING, threads=threads),
            batches=objective.batches,
            losses=objective.losses,
            # Without the news loss the classifier is untrained, and its errors say nothing about when to stop.
            validate=validate if len(validation) and settings.news_loss else None,
            seed=self._seed,
            description=f"Training {self.name}",
            carried=objective.carried,
        )
        return {"training_articles": len(training), "validation_articles": len(validation), **outcome.metrics()}

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        return pull_neighbourhood(graph, ids, self._settings, self._reader.scales)

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        social = Social(graph, self._reader.scales)
        asked = article_positions(ids, graph["articles"])
        embed_all = embed and not isinstance(graph, Neighbourhood)
        articles = np.arange(len(graph["articles"])) if embed_all else np.unique(asked)
        inputs = Inputs(social, articles, self._settings)
        nodes = np.arange(social.size) if embed_all else inputs.nodes_of(articles)
        scoring = Scoring(inputs, articles, nodes, self._settings)
        release_memory()
        content = self._reader.read(social, scoring.nodes_read(), str(self._device), graph.cache_folder)
        scores = scoring.run(self._network, content)
        del inputs, scoring, content
        release_memory()
        attends = (explain or embed) and isinstance(self._network, Fang)
        return Prediction(
            scores.logits.double().softmax(dim=1).numpy()[np.searchsorted(articles, asked)],
            scores.embeddings(social) if embed else {},
            {"attention": scores.attention(social, asked)} if attends else {},
        )

    def save(self) -> dict[str, bytes]:
        return {
            "model.json": json.dumps({"settings": self.settings(), "classes": self.classes}).encode(),
            "weights.safetensors": to_bytes(self._network.state_dict()),
            **self._reader.save(),
        }

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        with reading_model(cls.name, device):
            saved = json.loads(files["model.json"])
            detector = cls(device=device, **saved["settings"])
            detector.classes, detector._reader = saved["classes"], ContentReader.load(files)
            detector._network = detector._build().eval()
            detector._network.load_state_dict(from_bytes(files["weights.safetensors"]))
        return detector

    def _build(self) -> Network:
        with seeded(self._seed):
            network = self.network_class(self._reader, len(self.classes), self._settings)
        return network.to(self._device)
