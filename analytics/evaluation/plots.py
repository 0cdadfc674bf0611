"""An evaluation as one picture: the figures with their intervals, ROC curves and reliability."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from analytics.destinations import check_file, replacing
from analytics.evaluation.harness import Evaluation
from analytics.evaluation.metrics import Scored, reliability
from analytics.evaluation.protocol import is_part

_FORMATS = (".png", ".svg", ".pdf")


def check_plot_destination(path: Path) -> None:
    """Refuse a picture that cannot be written, before the work that it would show."""
    check_file(path, _FORMATS)


def save_plot(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=120)


def plot_evaluation(evaluation: Evaluation, table: pa.Table, path: Path) -> None:
    """Draw an evaluation whose `table` of figures has been computed."""
    figure = Figure(figsize=(10, 8), layout="constrained")
    figure.suptitle(f"Task {evaluation.trial.task.name}, split {evaluation.trial.protocol.split}")
    (areas, f1), (roc, calibration) = figure.subplots(2, 2)
    rows = [row for row in table.to_pylist() if not is_part(row["model"])]
    draw_intervals(areas, rows, "auc", "AUC, with 95% interval")
    draw_intervals(f1, rows, "macro_f1", "Macro-F1, with 95% interval")
    for row in rows:
        _curves(roc, calibration, row["model"], evaluation.scored[row["model"]])
    roc.set(title="ROC, all folds pooled", xlabel="False positive rate", ylabel="True positive rate")
    calibration.set(title="Reliability", xlabel="Stated probability", ylabel="Observed frequency")
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    calibration.legend()
    save_plot(figure, path)


def draw_intervals(axes: Axes, rows: list[dict], name: str, title: str) -> None:
    for at, row in enumerate(rows):
        axes.hlines(at, row[f"{name}_low"], row[f"{name}_high"], color=f"C{at}")
        axes.plot(row[name], at, "o", color=f"C{at}")
    axes.set_yticks(range(len(rows)), [row["model"] for row in rows])
    axes.set(title=title, ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)


def _curves(roc: Axes, calibration: Axes, name: str, scored: Scored) -> None:
    size = scored.probabilities.shape[1]
    columns = [1] if size == 2 else list(range(size))
    truth = np.eye(size)[scored.target][:, columns].ravel()
    if 0 < truth.sum() < len(truth):
        roc.plot(*roc_curve(truth, scored.probabilities[:, columns].ravel())[:2])
    stated, happened, bins = reliability(scored.target, scored.probabilities)
    means = [(stated[bins == number].mean(), happened[bins == number].mean()) for number in np.unique(bins)]
    calibration.plot(*np.transpose(means), "o-", label=name)
