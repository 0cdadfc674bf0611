"""FANG against the paper's baselines, and against itself with one part removed."""

from collections.abc import Mapping
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

from analytics.evaluation.metrics import Scored, bootstrap, fold_auc, with_interval
from analytics.evaluation.plots import draw_intervals
from analytics.studies.setup import Finding, Setup

_VARIANTS: dict[str, dict[str, object]] = {
    "fang": {},
    "without time": {"time": False},
    "without stance loss": {"stance_loss": False},
    "without proximity loss": {"proximity_loss": False},
    "without attention": {"attention": False},
    # Content can then reach the classifier only through the graph layers, so their decay must let it.
    "without shortcuts": {"shortcuts": False, "node_content_decay": 0.005},
}


def baselines(setup: Setup) -> Finding:
    trial = setup.trial()
    scored = {model: setup.run(trial, model) for model in ("fang", "gcn", "csi")}
    scored["csi without time"] = setup.run(trial, "csi", time=False)
    scored["svm"] = setup.run(trial, "svm")
    scored["source's fake rate"] = trial.run("source")
    return compare(scored, setup.protocol.seed, "FANG and its baselines")


def ablations(setup: Setup) -> Finding:
    trial = setup.trial()
    scored = {name: setup.run(trial, "fang", **changes) for name, changes in _VARIANTS.items()}
    return compare(scored, setup.protocol.seed, "FANG with one part removed")


def compare(scored: Mapping[str, Scored], seed: int, title: str) -> Finding:
    """Each model's mean AUC over the same folds, and its difference from the first model's.

    Every model meets the same bootstrap draws, which makes a difference far more precise than either figure.
    """
    first = next(iter(scored.values()))
    # The first column of `areas` is the figure itself, and the rest are its bootstrap draws.
    batches = chain([np.ones((1, len(first.item)))], bootstrap(first.item, seed))
    areas = np.hstack([[fold_auc(one, weights) for one in scored.values()] for weights in batches])
    rows = [
        {"model": name} | with_interval("auc", own[0], own[1:]) | with_interval("difference", gap[0], gap[1:])
        for name, own, gap in zip(scored, areas, areas - areas[0], strict=True)
    ]
    return Finding(pa.Table.from_pylist(rows), partial(_draw, rows, title))


def _draw(rows: list[dict], title: str, figure: Figure) -> None:
    figure.suptitle(title)
    areas, differences = figure.subplots(1, 2, sharey=True)
    draw_intervals(areas, rows, "auc", "AUC, with 95% interval")
    draw_intervals(differences, rows, "difference", f"Difference from {rows[0]['model']}")
    differences.axvline(0, color="grey", linestyle=":")
    differences.locator_params(axis="x", nbins=5)
