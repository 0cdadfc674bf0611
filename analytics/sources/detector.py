"""Media profiling after Baly et al. (ACL 2020, "What Was Written vs. Who Read It"), with the graph's channels added."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pyarrow as pa
import safetensors.numpy
from safetensors import SafetensorError

from analytics.sources import svm
from analytics.sources.channels.channel import Channel
from analytics.sources.channels.reader import LINK_COUNTS, LINKS, Reader
from analytics.sources.channels.reception import Findings
from analytics.sources.channels.taught import TAUGHT, Taught
from analytics.sources.cohort import Cohort, TooLittleEvidenceError
from analytics.sources.combination import Combination, Machine, Workshop, votes_of
from analytics.sources.kernel import Kernel
from analytics.sources.settings import STRATEGIES, SourceSettings
from analytics.sources.stocktaking import take_stock
from gnn.detector import Prediction
from gnn.labels import class_numbers
from gnn.scores import macro_f1
from graphdb.errors import InputError, ModelError
from graphdb.graph import Graph
from graphdb.places import place_among
from graphdb.progress import step

_VERSION = 1
"""Raise it when a channel changes, since saved models then no longer fit."""
_OUTLETS_AT_ONCE = 2_048
_LEAST_GAIN = 4
"""The log likelihood that a model must gain over chance, with one more for each channel, whose weight fits noise."""


class SourceDetector:
    """Calibrated SVMs over whichever channels an outlet has.

    Each SVM is kept once for every inner fold, and a rated outlet is scored by the one that has not seen it.
    """

    def __init__(self, *, device: str = "auto", **settings: Any) -> None:
        self.chosen, self.device = SourceSettings.of(settings), device
        self.classes: list[str] = []
        self.findings: Findings | None = None

    def settings(self) -> dict[str, Any]:
        return asdict(self.chosen)

    def fit(
        self, graph: Graph, labels: pa.Table, classes: Sequence[str], findings: Findings | None = None
    ) -> dict[str, Any]:
        """The inner folds choose everything, so validation rows are learned from like any others."""
        self.classes, self.findings, self._text_model = list(classes), findings, self.chosen.text_model
        reader = self._reader(graph, labels["id"].combine_chunks())
        cohort = Cohort.gather(reader, class_numbers(labels, classes), self.chosen)
        self._text_model, self._taught, self._anchors = reader.text_model, cohort.taught, cohort.anchors
        self._ids, self._folds, self._seen, rated = cohort.ids, cohort.rated.folds, cohort.classes, cohort.rated
        kernels = {name: Kernel.fit(channel) for name, channel in cohort.channels.items()}
        self._kernels = {name: kernel for name, kernel in kernels.items() if kernel.spread > 1e-9}
        if not set(self._kernels) - {LINK_COUNTS}:
            raise TooLittleEvidenceError
        with step(f"Fitting SVMs on {len(self._kernels)} channels"):
            self.workshop = Workshop(self._kernels, rated, self.chosen.loss)
            strategies = STRATEGIES if self.chosen.combine == "auto" else [self.chosen.combine]
            candidates = [self.workshop.combine(tuple(self._kernels), strategy) for strategy in strategies]
        self._members = self.workshop.members
        self.combination = min(candidates, key=lambda candidate: candidate.loss(rated))
        gain = rated.chance_loss() - rated.loss(self.combination.out_of_fold)
        return {
            "outlets": len(self._ids),
            "channels": len(self._kernels),
            "inner_macro_f1": macro_f1(rated.targets, self.combination.out_of_fold.argmax(axis=1)),
            "beats_chance": gain > _LEAST_GAIN + len(self._kernels),
            "strategy": self.combination.strategy,
            "weights": self.combination.weights,
            "article_model": findings and findings.model_run,
            "stock": take_stock(graph, labels["id"]),
        }

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        """An outlet's place among the others depends on all their links."""
        return graph

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        """The evidence `channels` is always given. An outlet without a row there has only the classes' base rates."""
        (probabilities,), evidence = self.apply(graph, ids, [self.combination])
        return Prediction(probabilities, evidence={"channels": evidence})

    def apply(
        self, graph: Graph, ids: pa.Array, combinations: Sequence[Combination]
    ) -> tuple[list[np.ndarray], pa.Table]:
        """The probabilities under each combination, and a row for each channel that an outlet has."""
        folds = np.append(self._folds, svm.INNER_FOLDS)[place_among(ids, self._ids)]
        names = list(self._kernels)
        alone = np.zeros((len(ids), len(names), len(self._seen)), np.float32)
        counts = np.full((len(ids), len(names)), -1)
        decisions = np.zeros((len(combinations), len(ids), len(self._seen)))
        for column, (name, channel) in enumerate(self._channels(graph, ids, folds)):
            kernel, member = self._kernels[name], self._members[name]
            # Vectors of another length come from another producer than the model's did.
            size = len(channel.rows) if channel.vectors.shape[1] == kernel.rated.shape[1] else 0
            for part in (slice(start, start + _OUTLETS_AT_ONCE) for start in range(0, size, _OUTLETS_AT_ONCE)):
                rows, similar = channel.rows[part], kernel.to_rated(channel.vectors[part])
                own = svm.decide(similar, member.coefficients[kernel.rows], folds[rows])
                alone[rows, column], counts[rows, column] = (
                    svm.calibrated(own, member.calibration),
                    channel.counts[part],
                )
                for values, joint in zip(decisions, combinations, strict=True):
                    if joint.coefficients is not None and name in joint.weights:
                        share = svm.decide(similar, joint.coefficients[kernel.rows], folds[rows])
                        values[rows] += joint.weights[name] * share
        # That an outlet has links says nothing while they lead to no rated outlet.
        counts[(counts[:, [name != LINK_COUNTS for name in names]] < 0).all(axis=1)] = -1
        results = []
        for values, joint in zip(decisions, combinations, strict=True):
            weights = np.array([joint.weights.get(name, 0) for name in names])
            values = votes_of(alone, counts >= 0, weights) if joint.coefficients is None else values
            results.append(self._all_classes(svm.calibrated(values, joint.calibration)))
        return results, self._evidence(ids, alone, counts)

    def save(self) -> dict[str, bytes]:
        arrays = {"folds": self._folds, "seen": self._seen, "heads": self._taught.heads}
        parts: dict[str, Any] = {"combination": self.combination}
        for number, name in enumerate(self._kernels):
            parts |= {f"kernel{number}": self._kernels[name], f"member{number}": self._members[name]}
        for prefix, part in parts.items():
            arrays |= {f"{prefix}/{key}": value for key, value in asdict(part).items() if isinstance(value, np.ndarray)}
        described = {
            "version": _VERSION,
            "settings": self.settings(),
            "classes": self.classes,
            "text_model": self._text_model,
            "weights": self.combination.weights,
            "ids": self._ids.to_pylist(),
            "anchors": self._anchors.to_pydict(),
        }
        packed = safetensors.numpy.save({key: np.ascontiguousarray(value) for key, value in arrays.items()})
        files = {"model.json": json.dumps(described).encode(), "svm.safetensors": packed}
        return files | (self._taught.tuned.save() if self._taught.tuned else {})

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        def part(prefix: str) -> dict[str, Any]:
            return {key.partition("/")[2]: value for key, value in arrays.items() if key.startswith(f"{prefix}/")}

        unusable = ModelError("The saved source model is damaged or from another version; train it again.")
        try:
            described, arrays = json.loads(files["model.json"]), safetensors.numpy.load(files["svm.safetensors"])
            if described["version"] != _VERSION:
                raise unusable
            loaded, names = cls(device=device, **described["settings"]), described["weights"]
            loaded.classes, loaded._text_model = described["classes"], described["text_model"]
            loaded._ids, loaded._anchors = pa.array(described["ids"]), pa.table(described["anchors"])
            loaded._folds, loaded._seen = arrays["folds"], arrays["seen"]
            loaded._kernels = {name: Kernel(**part(f"kernel{number}")) for number, name in enumerate(names)}
            loaded._members = {name: Machine(**part(f"member{number}")) for number, name in enumerate(names)}
            loaded.combination = Combination(names, **part("combination"))
            loaded._taught = Taught.load(arrays["heads"], files, loaded.chosen, device)
        except (KeyError, ValueError, TypeError, SafetensorError, InputError) as error:
            raise unusable from error
        return loaded

    def _reader(self, graph: Graph, ids: pa.Array) -> Reader:
        return Reader(graph, ids, self.chosen, self._text_model, self.device, self.findings)

    def _channels(self, graph: Graph, ids: pa.Array, folds: np.ndarray) -> Iterator[tuple[str, Channel]]:
        """One at a time, so that only one is in memory."""
        reader = self._reader(graph, ids)
        taught = self._taught.channels(reader, folds)
        for name in self._kernels:
            if name == LINKS:
                yield name, reader.links.position(ids, self._anchors)
            else:
                yield name, taught[name] if name in TAUGHT else reader.read(name)

    def _all_classes(self, probabilities: np.ndarray) -> np.ndarray:
        widened = np.zeros((len(probabilities), len(self.classes)))
        widened[:, self._seen] = probabilities
        return widened

    def _evidence(self, ids: pa.Array, alone: np.ndarray, counts: np.ndarray) -> pa.Table:
        rows, columns = np.nonzero(counts >= 0)
        weights = np.array(list(self.combination.weights.values()))
        evidence = {
            "id": ids.take(rows),
            "channel": pa.array(list(self._kernels)).take(columns),
            "items": counts[rows, columns],
            "weight": (weights / weights.sum())[columns],
        }
        return pa.table(evidence | dict(zip(self.classes, self._all_classes(alone[rows, columns]).T, strict=True)))
