"""What a run may write back. Checked before anything is written, and the same for both stores."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.changes import conform, distinct
from graphdb.errors import ModelError
from graphdb.schema import TABLES
from graphdb.store import Store
from graphdb.tables import Table


def check_results(store: Store, results: Mapping[str, pa.Table], *, replace: bool) -> dict[str, pa.Table]:
    """The results in the schema's types, or an error that leaves the store as it was."""
    checked = {}
    for name, rows in results.items():
        table = TABLES[name]
        if not table.computed and (refused := set(rows.column_names) - {*table.key, *table.names("result")}):
            raise ValueError(f"A run cannot overwrite the given {name} columns {sorted(refused)}")
        rows = distinct(table, conform(table, rows))
        if "embedding" in rows.column_names:
            vectors = _indexable(table, rows["embedding"].combine_chunks())
            if not replace:
                _check_stored_width(store, table, vectors)
            rows = rows.set_column(rows.column_names.index("embedding"), "embedding", vectors)
        checked[name] = rows
    return checked


def _indexable(table: Table, vectors: pa.Array) -> pa.Array:
    """Vectors of one width and finite numbers. One of zeros has no direction, so it counts as none."""
    present = vectors.drop_null()
    widths = pc.list_value_length(present).unique()
    if len(widths) > 1:
        raise ModelError(f"The embeddings of {table.name} differ in width. Score them with one model.")
    numbers = present.flatten().to_numpy(zero_copy_only=False)
    if not np.isfinite(numbers).all():
        raise ModelError(f"Some embeddings of {table.name} are not finite numbers. Train the model again.")
    if not len(present):
        return vectors
    has_direction = np.zeros(len(vectors), bool)
    has_direction[vectors.is_valid().to_numpy(zero_copy_only=False)] = numbers.reshape(len(present), -1).any(axis=1)
    return vectors if has_direction.all() else vectors.take(pa.array(np.arange(len(vectors)), mask=~has_direction))


def _check_stored_width(store: Store, table: Table, vectors: pa.Array) -> None:
    width = pc.max(pc.list_value_length(vectors)).as_py()
    if width and (stored := store.embedding_width(table.name)) not in (None, width):
        raise ModelError(
            f"The stored embeddings of {table.name} are {stored} wide and these are {width}. Score the whole graph."
        )
