"""Running models over the same folds, and reporting them side by side."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from analytics.detection.fitting import Lesson, fit, missing_labels
from analytics.detection.registry import find_task, new_detector
from analytics.evaluation.baselines import BASELINES
from analytics.evaluation.cuts import first_hours, until
from analytics.evaluation.metrics import Scored, summarise
from analytics.evaluation.protocol import Protocol
from analytics.evaluation.similar import similar_sets
from analytics.evaluation.splits import Fold, make_folds
from gnn.detector import Detector
from graphdb.errors import InputError, ModelError
from graphdb.graph import Graph
from graphdb.memory import release_memory
from graphdb.progress import step
from graphdb.sql import sql
from graphdb.store import Store

log = logging.getLogger("newsgraph")


class Trial:
    """A task's labelled `items` and their `folds`, on which any number of models can be run."""

    def __init__(self, store: Store, task: str = "fake", protocol: Protocol | None = None) -> None:
        self.store = store
        self.task = find_task(task)
        self.protocol = protocol or Protocol()
        labels = self.task.labels(store)
        if problem := missing_labels(self.task, labels):
            raise ModelError(problem)
        self.graph = Graph(store)
        self.items = self._described(labels)
        self.folds = make_folds(store, self.task, self.items, self.protocol)
        if self.protocol.hours is not None:
            self.graph = first_hours(self.graph, self.protocol.hours)
        for fold in self.folds:
            if problem := missing_labels(self.task, self.labels(fold.train)):
                raise InputError(f"This split leaves too little in a training part. {problem}")

    def ids(self, positions: np.ndarray) -> pa.Array:
        return pa.array(self.items["id"].iloc[positions].tolist(), pa.string())

    def labels(self, positions: np.ndarray) -> pa.Table:
        labels = pa.array(self.items["label"].iloc[positions].tolist(), pa.string())
        return pa.table({"id": self.ids(positions), "label": labels})

    def lesson(self, fold: Fold) -> Lesson:
        """What a model may learn from in this fold."""
        labels = self.labels(fold.seen)
        if len(fold.validation):
            labels = labels.append_column("validation", pa.array(np.isin(fold.seen, fold.validation)))
        graph = until(self.graph, fold.cut) if fold.cut else self.graph
        held_out = fold.test
        sets = self.items["similar"].to_numpy()
        if self.protocol.group_similar:
            # Copies that were dropped from training must not come back by another way, such as with weak labels.
            held_out = np.flatnonzero(np.isin(sets, sets[fold.test]))
        return Lesson(self.store, self.task, graph, labels, self.ids(held_out), fold.cut)

    def fitted(self, fold: Fold, model: str, settings: Mapping[str, Any] | None, device: str) -> Detector:
        return fit(self.lesson(fold), model, settings, seed=self.protocol.seed + fold.repeat, device=device)[0]

    def run(self, model: str, settings: Mapping[str, Any] | None = None, *, device: str = "auto") -> Scored:
        """Fit a model or a baseline afresh in each fold, and predict that fold's test part."""

        def predict(fold: Fold) -> np.ndarray:
            if model in BASELINES:
                train, test = self.items.iloc[fold.train], self.items.iloc[fold.test]
                return BASELINES[model](train, test.drop(columns=["label", "target"]), len(self.task.classes))
            return self.fitted(fold, model, settings, device).predict(self.graph, self.ids(fold.test)).probabilities

        return self.collect(model, predict)

    def collect(self, name: str, predict: Callable[[Fold], np.ndarray]) -> Scored:
        """Gather the test probabilities that `predict` gives for each fold."""
        probabilities = []
        with step(f"Evaluating {name}", len(self.folds)) as advance:
            for fold in self.folds:
                probabilities.append(predict(fold))
                release_memory()
                advance(1)
        item = np.concatenate([fold.test for fold in self.folds])
        sizes = [len(fold.test) for fold in self.folds]
        return Scored(
            item=item,
            repeat=np.repeat([fold.repeat for fold in self.folds], sizes),
            fold=np.repeat(np.arange(len(self.folds)), sizes),
            target=self.items["target"].to_numpy()[item],
            probabilities=np.concatenate(probabilities).astype(float),
        )

    def figures(self, scored: Scored) -> dict[str, float]:
        """AUC, macro-F1, accuracy and calibration error with their intervals, then each class's figures."""
        return summarise(scored, self.task.classes, self.items["group"].to_numpy(), self.protocol.seed)

    def similar_across(self) -> int:
        """How many test items have a near-duplicate text in their training part, on average over the repeats."""
        sets = self.items["similar"].to_numpy()
        crossing = sum(np.isin(sets[fold.test], sets[fold.seen]).sum() for fold in self.folds)
        return round(crossing / self.protocol.repeats)

    def _described(self, labels: pa.Table) -> pd.DataFrame:
        """The labelled items in the order of their ids, with numbers for their class, `group` and `similar` set."""
        described = self.task.items(self.graph)
        items = sql("FROM labels JOIN described USING (id) ORDER BY id", labels=labels, described=described).to_pandas()
        items["target"] = pd.Index(self.task.classes).get_indexer(items["label"])
        groups = items["group"].fillna(items["id"]) if "group" in items else items["id"]
        items["group"] = pd.factorize(groups)[0]
        texts = items["text"].fillna("").tolist() if "text" in items else [""] * len(items)
        items["similar"] = similar_sets(texts, self.protocol.similarity)
        return items


@dataclass(frozen=True)
class Evaluation:
    """The predictions of each model on one trial."""

    trial: Trial
    scored: dict[str, Scored]

    def table(self) -> pa.Table:
        """One row of figures for each model."""
        trial = self.trial
        shared = {
            "task": trial.task.name,
            "split": trial.protocol.split,
            "folds": len(trial.folds),
            "tested": sum(len(fold.test) for fold in trial.folds if fold.repeat == 0),
            "similar_across": trial.similar_across(),
        }
        rows = [{"model": name} | trial.figures(scored) | shared for name, scored in self.scored.items()]
        return pa.Table.from_pylist(rows)

    def predictions(self) -> pa.Table:
        """Each model's probabilities for each tested item."""
        tables = []
        for name, scored in self.scored.items():
            columns = {"model": [name] * len(scored.item), "repeat": scored.repeat, "fold": scored.fold}
            columns |= self.trial.labels(scored.item).to_pydict()
            for label, probabilities in zip(self.trial.task.classes, scored.probabilities.T, strict=True):
                columns[f"probability_{label}"] = probabilities
            tables.append(pa.table(columns))
        return pa.concat_tables(tables)


def evaluate(
    store: Store,
    *,
    task: str = "fake",
    models: Sequence[str] = (),
    protocol: Protocol | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
) -> Evaluation:
    """Measure the named models, or the task's default, beside the task's baselines. Nothing is written."""
    spec = find_task(task)
    models = models or [spec.default_model]
    for model in models:
        if model not in spec.baselines:
            # A setting that the last model lacks is refused before the first is trained.
            new_detector(model, task, settings or {}, seed=0, device=device)
    trial = Trial(store, task, protocol)
    if crossing := trial.similar_across():
        log.warning(
            "%s test %s have a near-duplicate text in training, which flatters every model. "
            "--group-similar keeps such texts on one side.",
            f"{crossing:,}",
            spec.table,
        )
    parts = spec.ablation(trial, settings, device) if spec.ablation and spec.default_model in models else {}
    scored = {
        name: parts.get(name) or trial.run(name, settings if name in models else None, device=device)
        for name in dict.fromkeys([*models, *spec.baselines])
    }
    return Evaluation(trial, scored | parts)
