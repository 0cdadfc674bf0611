"""FANG against the paper's baselines, and against itself with one part removed."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

from analytics.evaluation.metrics import Scored, auc
from analytics.evaluation.plots import draw_intervals
from analytics.studies.setup import Finding, Setup

_DRAWS = 1_000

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
    items, item = np.unique(first.item, return_inverse=True)
    draws = np.random.default_rng(seed).multinomial(len(items), np.full(len(items), 1 / len(items)), _DRAWS)
    weights = np.vstack([np.ones(len(items)), draws])[:, item]
    folds = [first.fold == fold for fold in np.unique(first.fold)]
    areas = {
        name: np.nanmean([auc(one.target[rows], one.probabilities[rows], weights[:, rows]) for rows in folds], axis=0)
        for name, one in scored.items()
    }
    reference = next(iter(areas.values()))
    rows = [
        {"model": name} | _with_interval("auc", values) | _with_interval("difference", values - reference)
        for name, values in areas.items()
    ]
    return Finding(pa.Table.from_pylist(rows), partial(_draw, rows, title))


def _with_interval(name: str, values: np.ndarray) -> dict[str, float]:
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return {name: float(values[0]), f"{name}_low": float(low), f"{name}_high": float(high)}


def _draw(rows: list[dict], title: str, figure: Figure) -> None:
    figure.suptitle(title)
    areas, differences = figure.subplots(1, 2, sharey=True)
    draw_intervals(areas, rows, "auc", "AUC, with 95% interval")
    draw_intervals(differences, rows, "difference", f"Difference from {rows[0]['model']}")
    differences.axvline(0, color="grey", linestyle=":")
    differences.locator_params(axis="x", nbins=5)
