"""How each model fares as labels get scarce."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analytics.evaluation.harness import Trial
from analytics.studies.setup import Finding, Setup

_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
_MODELS = ("fang", "gcn", "csi", "svm")


def scarce_labels(setup: Setup) -> Finding:
    """Train on 10 to 90% of each training part's labels or, with given splits and no scheme named, on each scheme."""
    rows = []
    for name, trial in _trials(setup):
        sizes = {"labels": name, "training": round(sum(len(fold.train) for fold in trial.folds) / len(trial.folds))}
        scored = {model: setup.run(trial, model) for model in _MODELS} | {"source's fake rate": trial.run("source")}
        for model, predictions in scored.items():
            figures = trial.figures(predictions)
            rows.append(sizes | {"model": model} | {key: figures[key] for key in ("auc", "auc_low", "auc_high")})
    table = pa.Table.from_pylist(rows).sort_by("training")
    return Finding(table, partial(_draw, table))


def _trials(setup: Setup) -> Iterator[tuple[str, Trial]]:
    """One at a time, as each comes to hold the whole graph."""
    if setup.protocol.split == "given" and setup.protocol.scheme is None:
        schemes = sorted(setup.store.read("splits", ["scheme"])["scheme"].unique().to_pylist())
        if len(schemes) > 1:
            return ((scheme, setup.trial(scheme=scheme)) for scheme in schemes)
    return ((f"{share:.0%}", setup.trial(label_share=share)) for share in _SHARES)


def _draw(table: pa.Table, figure: Figure) -> None:
    axes = figure.subplots()
    for model, rows in table.to_pandas().groupby("model", sort=False):
        axes.plot(rows["training"], rows["auc"], "o-", label=model)
        if model == _MODELS[0]:
            axes.fill_between(rows["training"], rows["auc_low"], rows["auc_high"], alpha=0.15)
    axes.set(title="AUC by number of labels, with FANG's 95% interval", xlabel="Training labels", ylabel="AUC")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center")
