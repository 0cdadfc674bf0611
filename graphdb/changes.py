"""What incoming rows would change. Worked out here, so that a store only inserts and updates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import PLACE, filtered, numbered
from graphdb.errors import InputError
from graphdb.schema import MAX_ID_BYTES
from graphdb.sql import quoted, sql
from graphdb.tables import Table

Match = Callable[[Table, pa.Table, list[str]], pa.Table]
"""See `Store._match`."""

_NO_ROWS = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Changes:
    """The effect of one upsert."""

    new: pa.Table
    """Rows whose key was not stored."""
    updated: pa.Table
    """Stored rows that differ, with their values as they now stand."""
    loaded: np.ndarray
    """For each of those, the position of its first incoming row. Every other row was a duplicate."""
    conflicting: np.ndarray
    """Likewise, for each key that met two different values for one column."""

    @property
    def conflicts(self) -> int:
        return len(self.conflicting)

    @classmethod
    def none(cls, rows: pa.Table) -> "Changes":
        return cls(rows.slice(0, 0), rows.slice(0, 0), _NO_ROWS, _NO_ROWS)


def conform(table: Table, rows: pa.Table) -> pa.Table:
    """Cast rows to the schema's types and order of columns, and refuse what either store could not hold."""
    names = sorted(rows.column_names, key=table.names().index)
    for name in table.key:
        if name not in names or rows[name].null_count:
            raise InputError(f"Every row of {table.name} needs a value for '{name}'.")
    rows = rows.select(names).cast(table.arrow_schema(names))
    for name in names:
        column, cells = table[name], rows[name]
        if column.type in ("texts", "vector") and pc.list_flatten(cells).null_count:
            raise InputError(f"A list in the '{name}' of {table.name} has an empty item.")
        is_id = column.type == "text" and (column.refers_to or name in table.key)
        if is_id and (pc.max(pc.binary_length(cells)).as_py() or 0) > MAX_ID_BYTES:
            raise InputError(f"A '{name}' of {table.name} is longer than {MAX_ID_BYTES:,} bytes.")
    return rows


def distinct(table: Table, rows: pa.Table) -> pa.Table:
    """One row for each key. The last value given wins."""
    return _one_row_per_key(table, rows)[0].select(rows.column_names)


def compare(table: Table, rows: pa.Table, match: Match, *, overwrite: bool, fill_only: bool = False) -> Changes:
    """Merge `rows` into the stored ones that `match` finds. The last value given wins.

    An empty cell leaves the stored value alone, unless `overwrite` is set. With `fill_only`, any cell does.
    """
    names = rows.column_names
    incoming = len(rows)
    values = [name for name in names if name not in table.key]
    rows, conflicting = _one_row_per_key(table, rows)
    stored = match(table, numbered(rows.select(table.key)), values)
    is_stored = _marked(len(rows), stored[PLACE].to_numpy())
    new, updated = filtered(rows, ~is_stored), rows.slice(0, 0)
    if len(stored) and values:
        stored = stored.select(values).cast(table.arrow_schema(values))
        updated, conflicts = _merge(filtered(rows, is_stored), stored, overwrite, fill_only)
        conflicting = np.flatnonzero(_marked(incoming, np.concatenate([conflicting, conflicts])))
    return Changes(
        new=new.select(names),
        updated=updated.select(names),
        loaded=np.concatenate([new["_row"].to_numpy(), updated["_row"].to_numpy()]),
        conflicting=conflicting,
    )


def _merge(given: pa.Table, stored: pa.Table, overwrite: bool, fill_only: bool) -> tuple[pa.Table, np.ndarray]:
    """Given the same keys in the same order: the rows that change, as they will stand, and where two values met."""
    values = stored.column_names
    if overwrite:
        merged = '"{0}"'
    elif fill_only:
        merged = 'coalesce("old_{0}", "{0}")'
    else:
        merged = 'coalesce("{0}", "old_{0}")'
    changes = " OR ".join(f'{merged.format(v)} IS DISTINCT FROM "old_{v}"' for v in values)
    conflicts = " OR ".join(f'"{v}" <> "old_{v}"' for v in values)
    found = sql(
        f"SELECT {changes} AS changed, {conflicts} AS _conflict FROM pairs",
        pairs=pa.table({v: given[v] for v in values} | {f"old_{v}": stored[v] for v in values}),
    )
    changed = found["changed"].to_numpy()
    updated = filtered(given, changed)
    if not overwrite:
        old = filtered(stored, changed)
        for name in values:
            cells = pc.coalesce(old[name], updated[name]) if fill_only else pc.coalesce(updated[name], old[name])
            updated = updated.set_column(updated.column_names.index(name), name, cells)
    return updated, _conflicting(updated.append_column("_conflict", found["_conflict"].filter(changed)))


def _one_row_per_key(table: Table, rows: pa.Table) -> tuple[pa.Table, np.ndarray]:
    """Fold the rows that share a key into one, with its first position as `_row`, and find those that disagree."""
    key = quoted(table.key)
    values = [name for name in rows.column_names if name not in table.key]
    rows = numbered(rows, "_row")
    # Equal hashes are cheap to find and cover every repeated key; only those rows pay for the merge.
    hashes = sql(f"SELECT hash({key}) AS hash FROM rows", rows=rows.select(table.key))["hash"]
    ordered = np.sort(hashes.to_numpy())
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return rows, _NO_ROWS
    is_repeated = pc.is_in(hashes, pa.array(repeated))
    repeats = rows.filter(is_repeated)
    # Aggregating places and hashes is several times cheaper than aggregating the values themselves.
    last = "".join(f'max(_place) FILTER ("{v}" IS NOT NULL) AS "{v}", ' for v in values)
    hashed = (f'CASE WHEN "{v}" IS NOT NULL THEN hash("{v}") END' for v in values)
    differs = " OR ".join(f"min({value}) <> max({value})" for value in hashed) or "false"
    places = sql(
        f"SELECT {last} min(_place) AS _first, {differs} AS _conflict FROM repeats GROUP BY {key}",
        repeats=numbered(repeats),
    )
    folded = pa.table(
        {name: repeats[name].take(places[name if name in values else "_first"]) for name in rows.column_names}
    )
    merged = pa.concat_tables([rows.filter(pc.invert(is_repeated)), folded])
    return merged, _conflicting(folded.append_column("_conflict", places["_conflict"]))


def _marked(size: int, places: np.ndarray) -> np.ndarray:
    marks = np.zeros(size, bool)
    marks[places] = True
    return marks


def _conflicting(rows: pa.Table) -> np.ndarray:
    return rows["_row"].filter(rows["_conflict"]).to_numpy()
