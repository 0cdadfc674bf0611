"""The joint model as a detector: it answers one task, and learns from the labels of the others too."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from gnn.detector import Prediction
from gnn.device import resolve_device
from gnn.joint.corpus import Corpus
from gnn.joint.inputs import SentenceInputs, WordInputs, fit_vocabulary
from gnn.joint.learning import Labelled, learn
from gnn.joint.network import JointNetwork
from gnn.joint.sequences import Sequences
from gnn.joint.settings import JointSettings
from gnn.joint.tasks import HEADS, TASKS
from gnn.labels import class_numbers, validation_rows
from gnn.stance.base import TextDetector
from gnn.stance.languages import learned_languages
from gnn.text.encoder import choose_model
from gnn.text.tfidf import Tfidf
from gnn.training import seeded
from gnn.weights import from_bytes, reading_model, to_bytes
from graphdb.graph import Graph

_VALIDATION_SHARE = 0.1
_LANGUAGE_SAMPLE = 5_000


class JointDetector(TextDetector):
    offered = JointSettings

    def __init__(self, *, task: str = "rumour_class", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.task = task
        self._vocabularies: dict[str, Tfidf] = {}

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"task": self.task}

    def fit(
        self, graph: Graph, labels: pa.Table, classes: Sequence[str], others: Mapping[str, pa.Table] | None = None
    ) -> dict[str, Any]:
        """`others` holds the labels of further tasks, by name, at most one for each head."""
        labelled = {self.task: labels}
        if others and self.chosen.variant != "single":
            labelled |= others
        sequences = {name: self._sequences(graph, name, rows["id"]) for name, rows in labelled.items()}
        texts = sequences[self.task].texts
        self.classes = list(TASKS[self.task].members)
        self.languages = learned_languages(texts[:: 1 + len(texts) // _LANGUAGE_SAMPLE])
        if self.chosen.inputs == "words":
            size = self.chosen.vocabulary
            self._vocabularies = {TASKS[name].head: fit_vocabulary(each, size) for name, each in sequences.items()}
        elif self.chosen.encoder == "auto":
            self.chosen = replace(self.chosen, encoder=choose_model(texts))

        tasks = {}
        for name, rows in labelled.items():
            targets = class_numbers(rows, list(TASKS[name].members))
            held_out = np.zeros(len(sequences[name].steps), bool)
            if name == self.task:
                held_out = self._held_out(rows, targets, sequences[name])
            tasks[name] = Labelled(self._corpus(name, sequences[name]), targets, held_out)
        self._build({task.corpus.task.head: task.corpus.inputs.width for task in tasks.values()})
        outcome = learn(self._network, tasks, self.chosen, self.seed)
        measured = {
            "epochs": outcome.epochs,
            "best_epoch": outcome.best_epoch,
            "validation_macro_f1": outcome.best_score,
        }
        return measured | {f"{name}_labels": len(rows) for name, rows in labelled.items() if name != self.task}

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        if not len(ids):
            return Prediction(np.zeros((0, len(self.classes)), np.float32))
        sequences = self._sequences(graph, self.task, ids)
        corpus = self._corpus(self.task, sequences)
        return Prediction(corpus.probabilities(self._network, np.arange(len(sequences.steps))))

    def save(self) -> dict[str, bytes]:
        widths = {head: len(embedding) for head, embedding in self._network.embeddings.items()}
        return {
            "model.json": json.dumps(self._description() | {"widths": widths}).encode(),
            "weights.safetensors": to_bytes(self._network.state_dict()),
            **{f"{head}.json": vocabulary.save() for head, vocabulary in self._vocabularies.items()},
        }

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        with reading_model("joint", device):
            description = json.loads(files["model.json"])
            detector = cls._described(description, device)
            detector._build(description["widths"])
            detector._network.load_state_dict(from_bytes(files["weights.safetensors"]))
            if detector.chosen.inputs == "words":
                detector._vocabularies = {head: Tfidf.load(files[f"{head}.json"]) for head in description["widths"]}
        return detector

    def _sequences(self, graph: Graph, task: str, ids: pa.Array) -> Sequences:
        return TASKS[task].sequences(graph, ids, self.chosen.max_steps)

    def _corpus(self, task: str, sequences: Sequences) -> Corpus:
        if self.chosen.inputs == "words":
            return Corpus(TASKS[task], sequences, WordInputs(sequences, self._vocabularies[TASKS[task].head]))
        return Corpus(TASKS[task], sequences, SentenceInputs(sequences, self._encoder))

    def _held_out(self, labels: pa.Table, targets: np.ndarray, sequences: Sequences) -> np.ndarray:
        """The sequences that guide stopping. Unless `labels` marks them, all with one claim go together."""
        held_out = np.zeros(len(sequences.steps), bool)
        if "validation" in labels.column_names:
            held_out[sequences.sequence[validation_rows(labels, targets, targets, 0, self.seed)]] = True
            return held_out & ~held_out.all()
        claims, claim = np.unique(sequences.steps[:, 0], return_inverse=True)
        # A claim counts under the lowest class among its items.
        lowest = np.full(len(claims), targets.max())
        np.minimum.at(lowest, claim[sequences.sequence], targets)
        return validation_rows(labels, lowest, claims, _VALIDATION_SHARE, self.seed)[claim]

    def _build(self, widths: Mapping[str, int]) -> None:
        with seeded(self.seed):
            network = JointNetwork(
                widths,
                {head: len(classes) for head, classes in HEADS.items()},
                with_claim={head for head in HEADS if head != "rumour" or self.chosen.claim_term},
                variant=self.chosen.variant,
                width=self.chosen.width,
                dropout=self.chosen.dropout,
            )
        self._network = network.to(resolve_device(self.device)).eval()
