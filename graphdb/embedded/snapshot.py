"""The Ladybug file on which Cypher runs: built from the store by `COPY` alone, and never changed.

Ladybug can lose rows when it is killed, or read beside a writer, so it never holds the only copy.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from graphdb import progress
from graphdb.embedded.messages import MAX_FILE_BYTES
from graphdb.errors import StoreError
from graphdb.schema import NODE_TABLES, RELATIONSHIPS, TABLES
from graphdb.state import State
from graphdb.store import Store
from graphdb.tables import SQL_TYPES, Column, Relationship

if TYPE_CHECKING:
    from ladybug import Connection

_TYPES = SQL_TYPES | {"text": "STRING", "int": "INT64", "time": "TIMESTAMP", "texts": "STRING[]"}


def snapshot_folder(store: Store) -> Path:
    return store.cache_folder() / "cypher"


def last_snapshot(store: Store) -> Path | None:
    """The newest finished file, which may be older than the store."""
    return max(snapshot_folder(store).glob("*.lbug"), default=None)


def current_snapshot(store: Store) -> Path:
    """The file for the store's present version, built now if it is missing."""
    if (path := _path(store, store.state())).exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / "build.lock"), progress.step("Preparing the graph for Cypher"):
        with store.reading():
            if (path := _path(store, store.state())).exists():
                return path
            tables = {name: store.read(name) for name, table in TABLES.items() if table.label or table.relationship}
        _remove(path.parent, "draft-*")
        with TemporaryDirectory(prefix="draft-", dir=path.parent) as folder:
            draft = Path(folder) / path.name
            _build(draft, tables)
            _remove(path.parent, "*.lbug")
            draft.replace(path)
    return path


def _path(store: Store, state: State) -> Path:
    return snapshot_folder(store) / f"{state.version:012}-{state.id}.lbug"


def _remove(folder: Path, pattern: str) -> None:
    for path in folder.glob(pattern):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _build(path: Path, tables: dict[str, pa.Table]) -> None:
    import ladybug

    try:
        with ladybug.Database(path, max_db_size=MAX_FILE_BYTES) as database, ladybug.Connection(database) as connection:
            for table in NODE_TABLES:
                _copy_nodes(connection, str(table.label), table.properties(), tables[table.name])
            for name in dict.fromkeys(relationship.type for relationship in RELATIONSHIPS):
                _copy_relationships(connection, [r for r in RELATIONSHIPS if r.type == name], tables)
    except RuntimeError as error:
        raise StoreError(f"Cannot prepare the graph for Cypher: {error}. Check free disk space and memory.") from error
    with path.open("rb") as file:
        os.fsync(file.fileno())


def _copy_nodes(connection: Connection, label: str, columns: list[Column], rows: pa.Table) -> None:
    declared = ", ".join(_declaration(column, rows) for column in columns)
    connection.execute(f"CREATE NODE TABLE `{label}` ({declared}, PRIMARY KEY (id))")
    _copy(connection, f"COPY `{label}` FROM $rows", rows.select([column.name for column in columns]))


def _copy_relationships(connection: Connection, kin: list[Relationship], tables: dict[str, pa.Table]) -> None:
    """Create and fill one relationship type, which may join several pairs of labels."""
    name, properties = kin[0].type, kin[0].properties
    ends = [(TABLES[r.start_table].label, TABLES[r.end_table].label) for r in kin]
    declared = [f"FROM `{start}` TO `{end}`" for start, end in ends]
    declared += [_declaration(column, tables[kin[0].table.name]) for column in properties]
    connection.execute(f"CREATE REL TABLE `{name}` ({', '.join(declared)})")
    for relationship, (start, end) in zip(kin, ends, strict=True):
        rows = tables[relationship.table.name].select(
            [relationship.start, relationship.end, *(p.name for p in properties)]
        )
        rows = rows.filter(pc.field(relationship.start).is_valid() & pc.field(relationship.end).is_valid())
        _copy(connection, f"COPY `{name}` FROM $rows (from='{start}', to='{end}')", rows)


def _declaration(column: Column, rows: pa.Table) -> str:
    declared = _TYPES[column.type]
    if column.type == "vector":
        # Ladybug's similarity functions take only vectors of a declared width.
        widths = pc.list_value_length(rows[column.name]).drop_null().unique().to_pylist() or [1]
        declared = f"FLOAT[{widths[0]}]" if len(widths) == 1 else declared
    return f"`{column.name}` {declared}"


def _copy(connection: Connection, statement: str, rows: pa.Table) -> None:
    if len(rows):
        naive = [f.with_type(pa.timestamp("us")) if pa.types.is_timestamp(f.type) else f for f in rows.schema]
        connection.execute(statement, {"rows": rows.cast(pa.schema(naive))})
