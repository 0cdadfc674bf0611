"""What every detector offers, so that one pipeline and one harness serve them all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np
import pyarrow as pa

from graphdb.graph import Graph


@dataclass(frozen=True)
class Prediction:
    """One row of `probabilities` for each id asked for, in that order, and one column for each class."""

    probabilities: np.ndarray
    embeddings: dict[str, pa.Table] = field(default_factory=dict)
    """By node table, rows of `id` and `embedding`."""
    evidence: dict[str, pa.Table] = field(default_factory=dict)
    """By kind, rows that start with the `id` that they explain, such as FANG's `attention`."""


class Detector(Protocol):
    """An inductive classifier. Its constructor takes `seed`, `device` and its own settings by keyword."""

    classes: list[str]

    def settings(self) -> dict[str, Any]:
        """The constructor's arguments, fit for JSON."""

    def fit(self, graph: Graph, labels: pa.Table, classes: Sequence[str]) -> dict[str, Any]:
        """Learn from rows of `id` and `label`, and return what was measured on the way.

        Rows whose optional `validation` column is true only guide stopping. Without that column,
        a detector that needs such rows sets some aside itself.
        """

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        """Pull just enough of the graph to give these items the scores of a full pass."""

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        """Score items. `embed` adds a vector for each of the graph's nodes, `explain` the evidence."""

    def save(self) -> dict[str, bytes]:
        """The fitted model as named files: safetensors, Parquet or JSON, never a pickle."""

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        """The model that `save` described."""
