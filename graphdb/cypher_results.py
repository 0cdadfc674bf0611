"""Cypher's rows as Arrow, in one form for both stores.

A node is a struct of its properties and `_label`. A relationship is its properties, `_type`, and the ids
`_start` and `_end`. A path is a struct of `nodes` and `relationships`. Times are UTC.
"""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa


def to_table(columns: list[str], rows: Sequence[Sequence[Any]]) -> pa.Table:
    """A table of plain Python values. A column that mixes types becomes JSON text."""
    return pa.table([_to_array([row[index] for row in rows]) for index in range(len(columns))], names=columns)


def _to_array(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return pa.array([None if value is None else json.dumps(value, default=str) for value in values], pa.string())
