"""What every study starts from and ends with."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

from analytics.detection.registry import new_detector
from analytics.evaluation.harness import Trial
from analytics.evaluation.metrics import Scored
from analytics.evaluation.plots import check_plot_destination, save_plot
from analytics.evaluation.protocol import Protocol
from analytics.evaluation.splits import Fold
from analytics.studies import STUDIES
from gnn.detector import Prediction
from gnn.fang.social import NODE_TABLES
from graphdb.errors import NotFoundError
from graphdb.graph import Graph
from graphdb.places import place_among
from graphdb.progress import step
from graphdb.store import Store

TASK = "fake"
LABEL_COLOURS = {"fake": "tab:orange", "real": "tab:blue"}


@dataclass(frozen=True)
class Finding:
    table: pa.Table
    draw: Callable[[Figure], None]


@dataclass(frozen=True)
class Setup:
    """`settings` are FANG's. Another model gets those of them that it has."""

    store: Store
    protocol: Protocol
    settings: Mapping[str, Any]
    device: str

    def trial(self, **changes: Any) -> Trial:
        trial = Trial(self.store, TASK, replace(self.protocol, **changes))
        trial.graph = in_order_of_ids(trial.graph)
        return trial

    def run(self, trial: Trial, model: str, **changes: Any) -> Scored:
        return trial.run(model, self.settings_for(model) | changes, device=self.device)

    def predictions(self, trial: Trial, model: str, **wanted: bool) -> Iterator[tuple[Fold, Prediction]]:
        """For each fold, a fresh model's prediction of its test part, with `embed` or `explain` as wanted."""
        with step(f"Studying {model}", len(trial.folds)) as advance:
            for fold in trial.folds:
                detector = trial.fitted(fold, model, self.settings_for(model), self.device)
                yield fold, detector.predict(trial.graph, trial.ids(fold.test), **wanted)
                advance(1)

    def settings_for(self, model: str) -> dict[str, Any]:
        known = new_detector(model, TASK, {}, seed=0, device=self.device).settings()
        return {name: value for name, value in self.settings.items() if name in known}


def run_study(name: str, setup: Setup, plot: Path | None = None) -> pa.Table:
    """Run one study, and draw it if `plot` names a file."""
    if name not in STUDIES:
        raise NotFoundError(f"There is no study '{name}'. Choose from {', '.join(STUDIES)}.")
    if plot:
        check_plot_destination(plot)
    new_detector("fang", TASK, setup.settings, seed=0, device=setup.device)  # Refuses bad settings before any work.
    finding: Finding = resolve_name(STUDIES[name])(setup)
    if plot:
        figure = Figure(figsize=(9, 4.5), layout="constrained")
        finding.draw(figure)
        save_plot(figure, plot)
    return finding.table


def in_order_of_ids(graph: Graph) -> Graph:
    """The order of a store's rows decides how sums round, and so small a change can move a clustering or an SVM."""
    return graph.replace(**{table: graph[table].sort_by("id") for table in NODE_TABLES})


def vectors_of(embeddings: pa.Table, ids: pa.Array) -> np.ndarray:
    """The rows of `id` and `embedding` as a matrix, in the order of `ids`."""
    return np.stack(embeddings["embedding"].take(place_among(ids, embeddings["id"])).to_numpy())
