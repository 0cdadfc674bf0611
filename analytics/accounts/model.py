"""Learning which accounts deserve a review from those that reviewers have labelled."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from analytics.accounts.rules import PRIOR_STORIES, assess
from analytics.arrays import as_rows
from gnn.detector import Prediction
from gnn.labels import class_numbers
from graphdb.errors import ModelError
from graphdb.graph import Graph
from graphdb.places import place_among
from graphdb.sql import sql

_STRENGTHS = (0.01, 0.1, 1.0, 10.0)
_EMBEDDING_WEIGHTS = (0.0, 0.3, 1.0)
_INNER_FOLDS = 4
_LOGGED = (
    *("posts", "engagements", "stories", "false_stories", "low_stories", "early", "reached", "disputed"),
    *("disputed_false", "bursts", "partners", "daily_posts", "sleepless_days", "repeats", "followers", "days_old"),
)
_SIGNALS = (
    *(f"ln(1 + CASE WHEN {name} < 0 THEN 0 ELSE {name} END)" for name in _LOGGED),
    *(f"{name} / (stories + {PRIOR_STORIES})" for name in ("false_weight", "low_weight")),
    *("reposts / (posts + 1)", "replies / (posts + 1)", "disputed / (engagements + 1)", "(bursts > 0)::INT"),
    *("regularity", "verified::INT", "described::INT", "risk"),
)


@dataclass(frozen=True)
class Accounts:
    """What a model sees: the `signals`, and rows of `id` and `embedding` from the graph model `embedded_by`."""

    signals: pa.Table
    embeddings: pa.Table
    embedded_by: str


class _Regression(NamedTuple):
    score: float
    """The mean log likelihood out of fold."""
    coefficients: np.ndarray
    intercept: float


def _regress(inputs: np.ndarray, scales: np.ndarray, targets: np.ndarray, seed: int) -> _Regression:
    """Regularised on the scaled inputs, with coefficients for the inputs as they are."""
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.model_selection import StratifiedKFold

    folds = StratifiedKFold(_INNER_FOLDS, shuffle=True, random_state=seed)
    model = LogisticRegressionCV(
        Cs=_STRENGTHS, l1_ratios=(0,), cv=folds, scoring="neg_log_loss", max_iter=500, use_legacy_attributes=False
    ).fit(inputs * scales, targets)
    return _Regression(model.scores_.mean(axis=0).max(), model.coef_[0] * scales, float(model.intercept_[0]))


class SignalDetector:
    """Logistic regression on an account's signals and its embedding.

    Cross-validation within the training labels chooses the regularisation, and how much the embedding counts.
    """

    columns: tuple[str, ...] = _SIGNALS
    """SQL over the signals and the `risk` by rules."""
    embeds = True

    classes: list[str]
    accounts: Accounts
    """Set by `fit`, and by whoever loads the model: a `Graph` shows no results, so it cannot supply them."""

    def __init__(self, *, seed: int = 0, device: str = "auto") -> None:
        self._seed = seed

    def settings(self) -> dict[str, Any]:
        return {"seed": self._seed}

    def fit(self, graph: Graph, labels: pa.Table, classes: Sequence[str], *, accounts: Accounts) -> dict[str, Any]:
        self.classes, self.accounts = list(classes), accounts
        inputs, targets = self._inputs(labels["id"]), class_numbers(labels, classes)
        known = np.ma.masked_invalid(inputs)
        self._means, spreads = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        centred = np.nan_to_num(inputs - self._means)
        scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-9)
        embedded = np.arange(len(scales)) >= len(self.columns)
        fits = {
            weight: _regress(centred, scales * np.where(embedded, weight, 1), targets, self._seed)
            for weight in (_EMBEDDING_WEIGHTS if embedded.any() else _EMBEDDING_WEIGHTS[:1])
        }
        best = max(fits, key=lambda weight: fits[weight].score)
        self._coefficients, self._intercept = fits[best].coefficients, fits[best].intercept
        return {"embedding_weight": best, "embedded_by": accounts.embedded_by}

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        return graph

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        logits = np.nan_to_num(self._inputs(ids) - self._means) @ self._coefficients + self._intercept
        malicious = np.exp(-np.logaddexp(0, -logits))
        return Prediction(np.stack([1 - malicious, malicious], axis=1))

    def save(self) -> dict[str, bytes]:
        state = {"seed": self._seed, "classes": self.classes, "intercept": self._intercept}
        state |= {"means": self._means.tolist(), "coefficients": self._coefficients.tolist()}
        return {"accounts.json": json.dumps(state).encode()}

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        try:
            state = json.loads(files["accounts.json"])
            detector = cls(seed=state["seed"])
            detector.classes, detector._intercept = state["classes"], state["intercept"]
            detector._means, detector._coefficients = np.array([state["means"], state["coefficients"]], float)
        except (KeyError, ValueError) as error:
            raise ModelError("The saved account model is damaged. Run `newsgraph train --task account`.") from error
        return detector

    def _inputs(self, ids: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """[ids, columns + embedding], with NaN for what is unknown."""
        signals = self.accounts.signals
        signals = signals.append_column("risk", assess(signals)["risk"]).take(place_among(ids, signals["id"]))
        selected = ", ".join(f"({column})::DOUBLE AS c{place}" for place, column in enumerate(self.columns))
        measured = sql(f"SELECT {selected} FROM signals", signals=signals)
        inputs = np.column_stack([column.to_numpy() for column in measured.columns])
        embeddings = self.accounts.embeddings
        if not (self.embeds and len(embeddings)):
            return inputs
        vectors = as_rows(embeddings["embedding"])
        rows = place_among(ids, embeddings["id"])
        return np.hstack([inputs, np.where(rows[:, None] >= 0, vectors[rows], np.nan)])


class RuleDetector(SignalDetector):
    """A baseline: the risk that needs no labels, calibrated on them."""

    columns = ("risk",)
    embeds = False


class ActivityDetector(SignalDetector):
    """A baseline: how much the account does."""

    columns = ("ln(1 + greatest(posts, engagements))",)
    embeds = False
