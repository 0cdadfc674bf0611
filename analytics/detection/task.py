"""What makes a task: its items, classes and labels, and what its predictions write back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from gnn.detector import Prediction
from graphdb.graph import Graph
from graphdb.schema import TABLES
from graphdb.sql import sql
from graphdb.store import Store


@dataclass(frozen=True)
class Task:
    """One question asked of every row of a table. `registry.TASKS` names them all."""

    name: str
    table: str
    classes: tuple[str, ...]
    """Of two classes, the second is the one that is looked for."""
    labels: Callable[[Store], pa.Table]
    """Rows of `id` and `label`, for the items that have one."""
    how_to_label: str
    """A sentence that tells the user how to supply labels."""
    items: Callable[[Graph], pa.Table]
    """Every item's `id` and whichever it has of `text`, `source`, `event`, `time` and `group`.

    Splits and baselines read these. Items of one `group`, such as a thread's posts, always share a fold.
    """
    results: Callable[[Graph, pa.Array, Prediction], pa.Table]
    """The rows to write back for these ids: `id` and result columns of `table`."""
    default_model: str
    baselines: tuple[str, ...] = ("majority", "text")
    """Names from `analytics.evaluation.baselines`, or of models."""
    scorer: Callable[..., pa.Table] | None = None
    """Takes the place of `scoring.score`, with its arguments less `task`, where more is written than `results`."""
    ablation: Callable[..., dict[str, Any]] | None = None
    """From a `Trial`, settings and a device, the `Scored` of the default model and of its parts ("channel: text")."""


def column_labels(table: str, column: str, names: Mapping[str, str] | None = None) -> Callable[[Store], pa.Table]:
    """A reader of the labels in one column. With `names`, only the values listed there count, under those names."""

    def read(store: Store) -> pa.Table:
        # Asking for each possible value spares reading the many rows that have none.
        rows = store.read(table, ["id", column], {column: TABLES[table][column].choices or (False, True)})
        labels = sql(f'SELECT id, "{column}"::VARCHAR AS label FROM rows', rows=rows)
        if names is None:
            return labels
        known = pa.table({"value": list(names), "label": list(names.values())})
        return sql("SELECT id, known.label FROM labels JOIN known ON labels.label = value", labels=labels, known=known)

    return read
