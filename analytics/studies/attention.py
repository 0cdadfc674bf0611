"""When the engagements that draw FANG's attention happen, for fake and for real stories."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analytics.studies.setup import LABEL_COLOURS, Finding, Setup
from graphdb.errors import InputError

_TIMES = ("delay", "created_at")
_WINDOW_ENDS = {"0-12 h": 12, "12-36 h": 36, "36 h-2 weeks": 14 * 24, "later": np.inf}


def attention(setup: Setup) -> Finding:
    """Each test article counts once, under its true label, as read by a model that never saw that label."""
    trial = setup.trial()
    engagements = trial.graph["engagements"]
    if all(engagements[name].null_count == len(engagements) for name in _TIMES):
        raise InputError("No engagement has a time. Ingest engagements or posts with created_at or delay.")
    predictions = setup.predictions(trial, "fang", explain=True)
    read = pd.concat(one.evidence["attention"].to_pandas().assign(repeat=fold.repeat) for fold, one in predictions)
    table = by_window(read.merge(trial.items[["id", "label"]], on="id"))
    return Finding(table, partial(_draw, table))


def by_window(read: pd.DataFrame) -> pa.Table:
    """The mean share of an article's attention in each window, beside the share that equal weights would give."""
    read = read.dropna(subset="delay")
    hours = read["delay"] / 3_600
    weights = read.groupby(["repeat", "id"])["weight"]
    shares = pd.DataFrame(
        {
            "label": read["label"],
            "window": pd.cut(hours, [-np.inf, *_WINDOW_ENDS.values()], right=False, labels=list(_WINDOW_ENDS)),
            "attention": read["weight"] / weights.transform("sum"),
            "engagements": 1 / weights.transform("size"),
        }
    )
    totals = shares.groupby(["label", "window"], observed=False).sum()
    rows = (totals / totals.groupby("label").transform("sum")).reset_index().astype({"window": str})
    return pa.Table.from_pylist(rows.to_dict("records"))


def _draw(table: pa.Table, figure: Figure) -> None:
    axes = figure.subplots()
    places = np.arange(len(_WINDOW_ENDS))
    for at, (label, rows) in enumerate(table.to_pandas().groupby("label")):
        centres = places + 0.4 * at - 0.2
        axes.bar(centres, rows["attention"], 0.38, color=LABEL_COLOURS[label], label=f"attention, {label}")
        axes.plot(centres, rows["engagements"], "k_", markersize=30, label="with equal weights" if at else None)
    axes.set_xticks(places, list(_WINDOW_ENDS))
    axes.set(
        title="Where FANG's attention falls", xlabel="Time after publication", ylabel="Share of an article's total"
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(markerscale=0.6)
