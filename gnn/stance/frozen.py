"""A post's stance from frozen features: cues, words and, at the standard effort, sentence vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnn.detector import Prediction
from gnn.labels import class_numbers
from gnn.scores import balanced_weights
from gnn.settings import Settings, between
from gnn.stance.base import TextDetector
from gnn.stance.conversation import CLASSES, Conversations
from gnn.stance.examples import written_examples
from gnn.stance.features import describe
from gnn.stance.head import Features, Head, Recipe
from gnn.stance.languages import learned_languages
from gnn.stance.saved import from_files, to_files
from gnn.text.clean import prose
from gnn.text.encoder import choose_model
from gnn.text.tfidf import Tfidf
from graphdb.errors import InputError
from graphdb.graph import Graph
from graphdb.progress import step

EFFORTS = ("fast", "standard")

_POSTS_PER_CHUNK = 10_000
_MOST_TERMS = 20_000


@dataclass(frozen=True)
class FrozenSettings(Settings):
    effort: str = "standard"
    """`fast` uses no transformer, and `standard` adds sentence vectors."""
    encoder: str = "auto"
    examples: float = between(2.0, 0)
    """The weight of each model-written example beside a labelled post's 1."""
    lean: float = between(0.4, 0, 1)
    """From 0, where all classes are taken to be equally common, to 1, where they are as common as in training."""

    def __post_init__(self) -> None:
        check_effort(self.effort)


def check_effort(effort: str) -> None:
    if effort not in EFFORTS:
        raise InputError(f"There is no effort '{effort}'. Choose from {', '.join(EFFORTS)}.")


class FrozenStance(TextDetector):
    offered = FrozenSettings

    @classmethod
    def shipped(cls, effort: str, *, device: str = "auto") -> Self:
        """The head that comes with the package, trained on RumourEval 2019."""
        check_effort(effort)
        folder = files("gnn.stance").joinpath("shipped", effort)
        return cls.load({file.name: file.read_bytes() for file in folder.iterdir()}, device=device)

    def fit(self, graph: Graph, labels: pa.Table, classes: Sequence[str]) -> dict[str, Any]:
        conversations = Conversations.of(graph)
        posts = conversations.exchanges(conversations.rows(labels["id"]))
        posts = posts.append_column("target", pa.array(class_numbers(labels, CLASSES)))
        posts = posts.sort_by([(name, "ascending") for name in posts.column_names])
        self.classes = list(CLASSES)
        self.languages = learned_languages(posts["text"].to_pylist())
        if self.chosen.encoder == "auto":
            self.chosen = replace(self.chosen, encoder=choose_model(posts["text"]))

        targets = posts["target"].to_numpy()
        by_class = balanced_weights(targets, len(CLASSES))
        weights, shares = by_class[targets], 1 / by_class
        if self.chosen.examples and "en" in self.languages:
            stories = np.random.default_rng(self.seed).permutation(np.array(posts["story"].unique(), object))
            examples = written_examples(stories.tolist()).select(posts.column_names)
            weights = np.concatenate([weights, self.chosen.examples * by_class[examples["target"].to_numpy()] ** 0.5])
            posts = pa.concat_tables([posts, examples])

        numbers, own_words = describe(posts)
        self._tfidf = Tfidf(max_features=_MOST_TERMS).fit(pc.binary_join(own_words, " "))
        features = self._features(posts, numbers, own_words)
        self._head = Head.fit(features, posts["target"].to_numpy(), weights, len(CLASSES), Recipe(), self.seed)
        self._head.favour(shares**self.chosen.lean)
        return {"terms": self._tfidf.dimensions}

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        conversations = Conversations.of(graph)
        rows = conversations.rows(ids)
        # Thread by thread, so that a chunk reads each story and parent once.
        order = np.argsort(conversations.root[rows], kind="stable")
        probabilities = np.empty((len(rows), len(CLASSES)))
        with step("Reading stances", len(rows)) as advance:
            for start in range(0, len(rows), _POSTS_PER_CHUNK):
                chunk = order[start : start + _POSTS_PER_CHUNK]
                posts = conversations.exchanges(rows[chunk])
                probabilities[chunk] = self._head.probabilities(self._features(posts, *describe(posts)))
                advance(len(chunk))
        return Prediction(probabilities)

    def save(self) -> dict[str, bytes]:
        return to_files(self._description(), self._tfidf, {"stance": self._head})

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        description, tfidf, heads = from_files(files)
        detector = cls._described(description, device)
        detector._tfidf = tfidf
        detector._head = heads["stance"]
        return detector

    def _features(self, posts: pa.Table, numbers: np.ndarray, own_words: pa.ListArray) -> Features:
        vectors = np.empty((len(posts), 0), np.float32)
        if self.chosen.effort != "fast":
            text, story, parent = (list(map(prose, posts[name].to_pylist())) for name in ("text", "story", "parent"))
            vectors, *setting = np.split(self._encoder.encode(text + story + parent), 3)
            responds = ~posts["opens"].to_numpy()
            numbers = np.column_stack([numbers, *((vectors * other).sum(axis=1) * responds for other in setting)])
        return Features(numbers, vectors, self._tfidf.transform_words(own_words))
