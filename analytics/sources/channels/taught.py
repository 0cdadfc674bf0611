"""Channels from models that learn, article by article, the rating of the article's outlet."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from analytics.sources.channels.channel import ABSENT, Channel, averaged, renumbered
from analytics.sources.channels.reader import TOKENS_READ, Reader
from analytics.sources.settings import SourceSettings
from analytics.sources.svm import INNER_FOLDS, Rated
from graphdb.errors import ModelError

if TYPE_CHECKING:
    from gnn.text.finetune import FineTuned

CLASSES = "articles.classes"
TUNED_TEXT = "articles.tuned_text"
TUNED_CLASSES = "articles.tuned_classes"
TAUGHT = (CLASSES, TUNED_TEXT, TUNED_CLASSES)

_TUNING_FOLDS = 4
"""The outlets of so many inner folds teach the transformer. It knows their ratings, so it never describes them."""
_RIDGE = 0.3


@dataclass
class Taught:
    heads: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0), np.float32))
    """A linear head on the frozen vectors for each inner fold, which it has not seen, and one for all."""
    tuned: FineTuned | None = None

    @classmethod
    def fit(cls, reader: Reader, kept: np.ndarray, rated: Rated, settings: SourceSettings) -> Taught:
        """Learn from the articles of the reader's outlets at the positions `kept`."""
        owners, texts = reader.texts("articles")
        stays, owners = renumbered(owners, kept, len(reader.ids))
        texts = [texts[row] for row in stays]
        taught = cls()
        if texts and settings.uses(CLASSES):
            taught.heads = _fit_heads(reader.encoder.encode(texts), owners, rated)
        if settings.fine_tune:
            lessons = np.flatnonzero(rated.folds[owners] < _TUNING_FOLDS)
            targets = rated.targets[owners[lessons]]
            taught.tuned = _fine_tune([texts[row] for row in lessons], targets, rated, settings, reader.device)
        return taught

    def channels(self, reader: Reader, folds: np.ndarray) -> dict[str, Channel]:
        """For outlets of these inner folds, each described by a model that has not seen its rating."""
        found = dict.fromkeys(TAUGHT, ABSENT)
        if not self.heads.size and not self.tuned:
            return found
        owners, texts = reader.texts("articles")
        if texts and self.heads.size:
            vectors = _with_intercept(reader.encoder.encode(texts))
            logits = np.einsum("id,fdc->ifc", vectors, self.heads, optimize=True)[np.arange(len(texts)), folds[owners]]
            found[CLASSES] = averaged(owners, softmax(logits, axis=1))
        if self.tuned and len(unseen := np.flatnonzero(folds[owners] >= _TUNING_FOLDS)):
            probabilities, vectors = self.tuned.read([texts[row] for row in unseen])
            found[TUNED_CLASSES] = averaged(owners[unseen], probabilities)
            found[TUNED_TEXT] = averaged(owners[unseen], vectors)
        return found

    @classmethod
    def load(cls, heads: np.ndarray, files: Mapping[str, bytes], settings: SourceSettings, device: str) -> Taught:
        if not settings.fine_tune:
            return cls(heads)
        from gnn.text.finetune import FineTuned

        return cls(heads, FineTuned.load(files, device=device))


def _with_intercept(vectors: np.ndarray) -> np.ndarray:
    return np.column_stack([vectors, np.ones(len(vectors), np.float32)])


def _fit_heads(vectors: np.ndarray, owners: np.ndarray, rated: Rated) -> np.ndarray:
    """Ridge classifiers in which every class weighs the same, and within it every outlet."""
    inputs, folds = _with_intercept(vectors).astype(float), rated.folds[owners]
    weights = 1 / np.bincount(owners)[owners]
    weights /= np.bincount(rated.targets[owners], weights)[rated.targets[owners]]
    weighted = inputs * (weights * len(np.unique(owners)) / weights.sum())[:, None]
    wanted = rated.indicators[owners]
    gram = weighted.T @ inputs + _RIDGE * np.eye(inputs.shape[1])
    moments = weighted.T @ wanted
    heads = []
    for fold in range(INNER_FOLDS + 1):
        out = folds == fold
        heads.append(np.linalg.solve(gram - weighted[out].T @ inputs[out], moments - weighted[out].T @ wanted[out]))
    return np.array(heads, np.float32)


def _fine_tune(texts: list[str], targets: np.ndarray, rated: Rated, settings: SourceSettings, device: str) -> FineTuned:
    from gnn.text.finetune import FineTuned, Tuning

    if len(np.unique(targets)) < 2:
        raise ModelError("Fine-tuning needs more rated outlets whose articles have a text. Load some, or turn it off.")
    tuning = Tuning(settings.fine_tune_model, TOKENS_READ, batch_size=16, epochs=settings.fine_tune_epochs, balance=1)
    model = FineTuned(rated.indicators.shape[1], tuning, seed=settings.seed, device=device)
    model.fit(texts, targets)
    return model
