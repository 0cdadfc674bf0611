"""Ridge regression on n-grams and, for the kind `sentences`, on likeness in meaning."""

from collections.abc import Mapping, Sequence
from copy import copy
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from scipy import linalg, sparse, special
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.linear_model import LogisticRegression

from gnn.arrays import allocate, blocks
from gnn.text.encoder import TextEncoder, choose_model
from gnn.text.tfidf import Tfidf
from gnn.vectors import unit_rows
from gnn.wefend.classifier import Classifier, Course, Encodings, Examples, TextSets
from graphdb.errors import ModelError

PENALTY = 1.0

_REPORT_PENALTY = 0.3
_MOST_TERMS = 100_000
_MOST_TOKENS = 128
_ANCHORS = 1_500
_JITTER = 1e-2
"""Equal texts would make the anchors' kernel singular without it."""
_MEANING_WEIGHT, _MEANING_SHARPNESS = 0.5, 4.0
_CALIBRATION_FOLDS = 5
_TOLERANCE, _ROUGH_TOLERANCE = 1e-6, 1e-4


class LinearClassifier(Classifier):
    """Meaning enters through a radial kernel on the sentence vectors, made explicit by Nystroem's method."""

    _tfidf: Tfidf
    _text_model: str
    _arrays: dict[str, np.ndarray]

    def prepare(self, texts: TextSets, cache_folder: Path | None) -> None:
        # Reports are many and short, and their characters would take long to add little.
        self._tfidf = Tfidf(characters=None if self.of_reports else (1, 3), max_features=_MOST_TERMS)
        self._tfidf.fit(map(_joined, texts))
        self._text_model = self.settings.text_model if self.kind == "sentences" else "none"
        self._arrays = {}
        if self._text_model == "auto":
            self._text_model = choose_model(chain.from_iterable(texts))
        if self._text_model != "none":
            drawn = np.random.default_rng(self.seed).permutation(len(texts))[:_ANCHORS]
            anchors = self._encode([texts[row] for row in drawn], cache_folder)
            centre = anchors.mean(axis=0)
            self._arrays = {"centre": centre, "anchors": unit_rows(anchors - centre)}

    def read(self, texts: TextSets, cache_folder: Path | None) -> Encodings:
        terms = self._tfidf.transform(map(_joined, texts))
        if self._text_model == "none":
            return Encodings(np.zeros((len(texts), 0), np.float32), terms)
        vectors = self._encode(texts, cache_folder)
        anchors = self._arrays["anchors"]
        if vectors.shape[1] != anchors.shape[1]:
            raise ModelError(f"The text model {self._text_model} has changed since training. Train again.")
        root = linalg.cholesky(_radial(anchors, anchors) + _JITTER * np.eye(len(anchors), dtype=np.float32), lower=True)
        explicit = allocate((len(texts), len(anchors)), np.float32, cache_folder)
        for rows in blocks(explicit):
            likeness = _radial(unit_rows(vectors[rows] - self._arrays["centre"]), anchors)
            likeness *= vectors[rows].any(axis=1, keepdims=True)
            explicit[rows] = linalg.solve_triangular(root, likeness.T, lower=True, overwrite_b=True).T
        return Encodings(explicit, terms)

    def fitted(self, inputs: Encodings, course: Course) -> Self:
        """Scores become probabilities by Platt's method, on labels that were left out in turn.

        The weak ones count in that too, as they alone tell the classes' shares in the latest period.
        """
        examples, weights = course.weighted(self.settings)
        folds = examples.folds(_CALIBRATION_FOLDS, self.seed)
        penalty = _REPORT_PENALTY if self.of_reports else PENALTY
        seen = inputs[examples.rows]
        held_out = np.zeros(len(examples))
        for fold in range(_CALIBRATION_FOLDS):
            solved = ridge(seen, examples, weights * (folds != fold), penalty, _ROUGH_TOLERANCE)
            held_out[folds == fold] = _apply(seen[np.flatnonzero(folds == fold)], solved)
        fitted = copy(self)
        fitted._arrays = self._arrays | {
            "weights": ridge(seen, examples, weights, penalty),
            "calibration": platt(held_out, examples.targets),
        }
        return fitted

    def scores(self, inputs: Encodings) -> np.ndarray:
        return _apply(inputs, self._arrays["weights"])

    def probabilities(self, inputs: Encodings) -> np.ndarray:
        slope, bias = self._arrays["calibration"]
        return special.expit(slope * self.scores(inputs) + bias)

    def encodings(self, inputs: Encodings) -> Encodings:
        return inputs

    def save(self) -> dict[str, bytes]:
        arrays = safetensors.numpy.save(self._arrays)
        return {"tfidf.json": self._tfidf.save(), "encoder.txt": self._text_model.encode(), "ridge.safetensors": arrays}

    def restore(self, files: Mapping[str, bytes]) -> None:
        self._tfidf = Tfidf.load(files["tfidf.json"])
        self._text_model = files["encoder.txt"].decode()
        self._arrays = safetensors.numpy.load(files["ridge.safetensors"])

    def _encode(self, texts: TextSets, cache_folder: Path | None) -> np.ndarray:
        """The mean sentence vector of each set."""
        encoder = TextEncoder(self._text_model, device=self.device, cache_folder=cache_folder, max_tokens=_MOST_TOKENS)
        ends = np.cumsum([0, *map(len, texts)])
        members = sparse.csr_array((np.ones(ends[-1], np.float32), np.arange(ends[-1]), ends), (len(texts), ends[-1]))
        return unit_rows(members @ encoder.encode(chain.from_iterable(texts)))


def ridge(
    seen: Encodings, examples: Examples, weights: np.ndarray, penalty: float, tolerance: float = _TOLERANCE
) -> np.ndarray:
    """The weights of the vectors, the terms and a constant that regress on -1 and 1, in time linear in the rows."""
    scale, terms = np.sqrt(weights), seen.terms.T

    def back(errors: np.ndarray) -> np.ndarray:
        scaled = (errors * scale).astype(np.float32)
        return np.concatenate([scaled @ seen.vectors, terms @ scaled, [scaled.sum()]])

    shape = (len(seen), seen.vectors.shape[1] + seen.terms.shape[1] + 1)
    design = LinearOperator(shape, lambda solution: scale * _apply(seen, solution), back, dtype=float)
    return lsqr(design, scale * (2 * examples.targets - 1), damp=penalty**0.5, atol=tolerance, btol=tolerance)[0]


def platt(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The slope and bias of the log-odds. Scores that tell nothing give the base rate, and are never turned round."""
    truth = targets > 0.5
    base_rate = np.array([1e-3, special.logit((truth.sum() + 0.5) / (len(truth) + 1))])
    if truth.all() or not truth.any():
        return base_rate
    model = LogisticRegression(C=10).fit(scores[:, None], truth)
    return np.append(model.coef_, model.intercept_) if model.coef_[0, 0] > base_rate[0] else base_rate


def _apply(inputs: Encodings, weights: np.ndarray) -> np.ndarray:
    of_vectors, of_terms = np.split(weights[:-1].astype(np.float32), [inputs.vectors.shape[1]])
    return (inputs.vectors @ of_vectors + inputs.terms @ of_terms).astype(float) + weights[-1]


def _radial(vectors: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    return _MEANING_WEIGHT * np.exp(_MEANING_SHARPNESS * (vectors @ anchors.T - 1))


def _joined(texts: Sequence[str]) -> str:
    return " ".join(sorted(texts))
