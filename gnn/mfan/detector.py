"""MFAN behind the interface that every detector shares."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch

from gnn.detector import Prediction
from gnn.device import resolve_device
from gnn.labels import article_positions, class_numbers, validation_rows
from gnn.mfan.evidence import links_table, modality_effects, shares_table
from gnn.mfan.inputs import Batch, Inputs
from gnn.mfan.network import Mfan
from gnn.mfan.objective import Objective, story_weights
from gnn.mfan.reader import Reader
from gnn.mfan.settings import MfanSettings
from gnn.mfan.social import Social
from gnn.scores import balanced_weights
from gnn.text.encoder import choose_model
from gnn.training import Schedule, seeded, shuffled_batches, train
from gnn.weights import from_bytes, reading_model, to_bytes
from graphdb.errors import ModelError
from graphdb.graph import Graph
from graphdb.places import place_among

_AVERAGING = 0.98
_STORIES_PER_PASS = 256


class MfanDetector:
    """Classifies stories from their text, their picture and their place among comments and accounts.

    `settings` are those of `MfanSettings`.
    """

    classes: list[str]
    _reader: Reader
    _shape: dict[str, int]
    _network: Mfan

    def __init__(self, *, seed: int = 0, device: str = "auto", **settings: Any) -> None:
        self._seed = seed
        self._device = resolve_device(device)
        self._settings = MfanSettings.of(settings)

    def settings(self) -> dict[str, Any]:
        return {"seed": self._seed, **self._settings.to_json()}

    def fit(self, graph: Graph, labels: pa.Table, classes: Sequence[str]) -> dict[str, Any]:
        self.classes = list(classes)
        social = self._social(graph)
        nodes = article_positions(labels["id"], social.stories)
        labels = labels.take(nodes.argsort())
        nodes = np.sort(nodes)
        targets = class_numbers(labels, classes)
        stories = social.stories.take(nodes)
        if self._settings.text_model == "auto":
            self._settings = replace(self._settings, text_model=choose_model(stories["text"]))
        settings = self._settings
        held_out = validation_rows(labels, targets, nodes, settings.validation_share, self._seed)
        training, validation = np.flatnonzero(~held_out), np.flatnonzero(held_out)

        self._reader = Reader.fit(graph, stories.take(training), settings, str(self._device))
        inputs = Inputs(graph, social, nodes, self._reader, settings, self._device)
        self._shape = _shape_of(inputs)
        self._network = network = self._build()
        objective = self._objective(inputs, stories, targets, training)

        def validate() -> float:
            logits = torch.cat([network(batch).logits for batch in _passes(inputs, validation)])
            return -torch.nn.functional.cross_entropy(logits.cpu(), torch.from_numpy(targets[validation])).item()

        outcome = train(
            network,
            torch.optim.AdamW(
                network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
            ),
            # The layers are too narrow to gain from bfloat16.
            Schedule(settings.epochs, settings.patience, averaging=_AVERAGING, mixed_precision=False),
            batches=lambda random: shuffled_batches(training, settings.batch_size, random),
            losses=objective.losses,
            validate=validate if len(validation) else None,
            seed=self._seed,
            description="Training MFAN",
        )
        return {"training_articles": len(training), "validation_articles": len(validation), **outcome.metrics()}

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        """A hidden link can lead anywhere, so only a model without the graph can do with less than all of it."""
        return graph if self._settings.graph else graph.replace(articles=graph.pull("articles", id=ids))

    @torch.no_grad()
    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        if not len(ids):
            return Prediction(np.empty((0, len(self.classes))))
        network = self._network
        social = self._social(graph)
        nodes, asked = np.unique(article_positions(ids, social.stories), return_inverse=True)
        inputs = Inputs(graph, social, nodes, self._reader, self._settings, self._device)
        if _shape_of(inputs) != self._shape:
            raise ModelError(f"The text model {self._settings.text_model} has changed since training. Train again.")
        logits, vectors, effects = [], [], []
        for batch in _passes(inputs, np.arange(len(nodes))):
            fused = network(batch)
            logits.append(fused.logits.cpu())
            vectors.append(fused.embeddings.cpu().numpy())
            if explain:
                effects.append(modality_effects(network, batch))
        probabilities = torch.cat(logits).double().softmax(dim=1).numpy()[asked]

        embeddings, evidence = {}, {}
        if embed:
            cells = pa.FixedSizeListArray.from_arrays(np.concatenate(vectors).ravel(), self._settings.width)
            embeddings["articles"] = pa.table({"id": social.stories["id"].take(nodes), "embedding": cells})
        if explain:
            evidence["evidence"] = shares_table(ids, np.concatenate(effects)[asked], probabilities, self.classes)
            if inputs.surroundings:
                evidence["hidden_links"] = links_table(inputs.surroundings.links, nodes, social.ids())
        return Prediction(probabilities, embeddings, evidence)

    def save(self) -> dict[str, bytes]:
        described = {"settings": self.settings(), "classes": self.classes, "shape": self._shape}
        return {
            "model.json": json.dumps(described).encode(),
            "weights.safetensors": to_bytes(self._network.state_dict()),
            "reader.safetensors": self._reader.save(),
        }

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        with reading_model("MFAN", device):
            saved = json.loads(files["model.json"])
            detector = cls(device=device, **saved["settings"])
            detector.classes, detector._shape = saved["classes"], saved["shape"]
            detector._reader = Reader.load(files["reader.safetensors"])
            detector._network = detector._build().eval()
            detector._network.load_state_dict(from_bytes(files["weights.safetensors"]))
        return detector

    def _objective(self, inputs: Inputs, stories: pa.Table, targets: np.ndarray, training: np.ndarray) -> Objective:
        """What the network will minimise, once the parts that need no gradient steps are fitted."""
        network = self._network
        network.centre.copy_(inputs.own[training].mean(dim=0))
        network.prior.copy_(torch.from_numpy(-np.log(balanced_weights(targets[training], len(self.classes)))))
        events = place_among(stories["event"], stories["event"].unique())
        weights = np.zeros(len(stories))
        weights[training] = story_weights(targets[training], events[training], self._settings.event_balance)
        objective = Objective(network, inputs, targets, weights)
        if self._settings.shortcut:
            objective.fit_shortcut(training)
        return objective

    def _social(self, graph: Graph) -> Social:
        return Social(graph, self._settings.max_engagements if self._settings.graph else 0)

    def _build(self) -> Mfan:
        with seeded(self._seed):
            network = Mfan(self._settings, words=len(self._reader.vocabulary), classes=len(self.classes), **self._shape)
        return network.to(self._device)


def _shape_of(inputs: Inputs) -> dict[str, int]:
    return {"node_width": inputs.nodes.shape[1], "word_width": inputs.words.shape[1]}


def _passes(inputs: Inputs, places: np.ndarray) -> Iterator[Batch]:
    for start in range(0, len(places), _STORIES_PER_PASS):
        yield inputs.batch(places[start : start + _STORIES_PER_PASS])
