"""What incoming rows would change. Worked out here, so that a store only inserts and updates."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.errors import InputError
from graphdb.schema import MAX_ID_BYTES
from graphdb.sql import quoted, sql
from graphdb.tables import Table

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


def compare(table: Table, rows: pa.Table, stored: pa.Table, *, overwrite: bool, fill_only: bool = False) -> Changes:
    """Merge `rows` into `stored`, which has the same columns. The last value given wins.

    An empty cell leaves the stored value alone, unless `overwrite` is set. With `fill_only`, any cell does.
    """
    schema = rows.schema
    values = [name for name in rows.column_names if name not in table.key]
    rows, conflicting = _one_row_per_key(table, rows.append_column("_row", pa.array(np.arange(len(rows)))), values)
    updated = rows.slice(0, 0)
    if len(stored):
        key = quoted(table.key)
        if values:
            rule = (
                'r."{0}"' if overwrite else 'coalesce(s."{0}", r."{0}")' if fill_only else 'coalesce(r."{0}", s."{0}")'
            )
            merged = {v: rule.format(v) for v in values}
            updated = sql(
                f"""SELECT {key}, {", ".join(f'{value} AS "{v}"' for v, value in merged.items())}, _row,
                           {" OR ".join(f'r."{v}" <> s."{v}"' for v in values)} AS _conflict
                    FROM rows r JOIN stored s USING ({key})
                    WHERE {" OR ".join(f'{value} IS DISTINCT FROM s."{v}"' for v, value in merged.items())}""",
                rows=rows,
                stored=stored,
            )
            conflicting = np.union1d(conflicting, _conflicting(updated))
        rows = sql(f"FROM rows ANTI JOIN stored USING ({key})", rows=rows, stored=stored)
    return Changes(
        new=rows.select(schema.names).cast(schema),
        updated=updated.select(schema.names).cast(schema),
        loaded=np.concatenate([rows["_row"].to_numpy(), updated["_row"].to_numpy()]),
        conflicting=conflicting,
    )


def _one_row_per_key(table: Table, rows: pa.Table, values: list[str]) -> tuple[pa.Table, np.ndarray]:
    """Fold the rows that share a key into one, and find the keys whose rows disagree."""
    key = quoted(table.key)
    # Equal hashes are cheap to find and cover every repeated key; only those rows pay for the merge.
    hashes = sql(f"SELECT hash({key}) AS hash FROM rows", rows=rows)["hash"]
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
        repeats=repeats.append_column("_place", pa.array(np.arange(len(repeats)))),
    )
    folded = pa.table(
        {name: repeats[name].take(places[name if name in values else "_first"]) for name in rows.column_names}
    )
    merged = pa.concat_tables([rows.filter(pc.invert(is_repeated)), folded])
    return merged, _conflicting(folded.append_column("_conflict", places["_conflict"]))


def _conflicting(rows: pa.Table) -> np.ndarray:
    return rows["_row"].filter(rows["_conflict"]).to_numpy()
