"""The Ladybug file on which Cypher runs: built from the store by `COPY` alone, and never changed.

Ladybug can lose rows when it is killed, or read beside a writer, so it never holds the only copy.
"""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from graphdb import progress
from graphdb.arrow import filtered
from graphdb.embedded.layout import SCHEMA_DIGEST
from graphdb.embedded.messages import MAX_FILE_BYTES
from graphdb.errors import StoreError
from graphdb.memory import LARGE_BYTES, release_memory
from graphdb.schema import NODE_TABLES, RELATIONSHIPS, TABLES
from graphdb.scratch import remove_paths
from graphdb.state import State
from graphdb.store import Store
from graphdb.tables import SQL_TYPES, Column, Relationship, Table

if TYPE_CHECKING:
    from ladybug import Connection

_TYPES = SQL_TYPES | {"text": "STRING", "int": "INT64", "time": "TIMESTAMP", "texts": "STRING[]"}


def snapshot_folder(store: Store) -> Path:
    return store.cache_folder() / "cypher"


def last_snapshot(store: Store) -> Path | None:
    """The newest finished file, which may be older than the store."""
    return max(filter(_is_intact, snapshot_folder(store).glob("*.lbug")), default=None)


def current_snapshot(store: Store) -> Path:
    """The file for the store's present version, built now if it is missing."""
    if _is_intact(path := _path(store, store.state())):
        return path
    folder = path.parent
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "build.lock"), progress.step("Preparing the graph for Cypher"):
        remove_paths(folder.glob("draft-*"))
        try:
            with TemporaryDirectory(prefix="draft-", dir=folder) as drafts:
                with store.reading():
                    if _is_intact(path := _path(store, store.state())):
                        return path
                    _set_aside(store, Path(drafts))
                draft = _build(Path(drafts))
                remove_paths(folder.glob("*.lbug*"))
                _seal_file(path).write_text(_seal(draft))
                draft.replace(path)
        except OSError as error:
            raise StoreError(
                f"Cannot write the file for Cypher in {folder}. Check free disk space and memory."
            ) from error
    return path


def _path(store: Store, state: State) -> Path:
    return snapshot_folder(store) / f"{state.version:012}-{state.id}.lbug"


def _is_intact(path: Path) -> bool:
    """Ladybug would answer from a file that has been changed, or that lacks a later release's columns."""
    try:
        return _seal_file(path).read_bytes() == _seal(path).encode()
    except FileNotFoundError:
        return False


def _seal(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {SCHEMA_DIGEST}"


def _seal_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.seal")


def _set_aside(store: Store, folder: Path) -> None:
    """Put the graph's tables in files, so that the build holds one at a time and keeps no writer waiting."""
    for table in (table for table in TABLES.values() if table.label or table.relationship):
        rows = store.read(table.name)
        with pa.ipc.new_file(str(folder / table.name), rows.schema) as file:
            file.write_table(rows)


def _build(folder: Path) -> Path:
    import ladybug

    def rows_of(table: Table) -> pa.Table:
        return pa.ipc.open_file(pa.memory_map(str(folder / table.name))).read_all()

    def copy(connection: Connection, name: str) -> None:
        if kin := [relationship for relationship in RELATIONSHIPS if relationship.type == name]:
            _copy_relationships(connection, kin, [rows_of(relationship.table) for relationship in kin])
        else:
            _copy_nodes(connection, str(TABLES[name].label), TABLES[name].properties(), rows_of(TABLES[name]))

    path = folder / "draft.lbug"
    names = [*(table.name for table in NODE_TABLES), *dict.fromkeys(edge.type for edge in RELATIONSHIPS)]
    # Ladybug keeps what it has written in memory until it is closed. Under a limit, a COPY of many edges fails.
    is_large = any(file.stat().st_size >= LARGE_BYTES for file in folder.iterdir())
    stages = [[name] for name in names] if is_large else [names]
    try:
        for stage in stages:
            release_memory()
            with ladybug.Database(path, max_db_size=MAX_FILE_BYTES) as database, ladybug.Connection(database) as opened:
                for name in stage:
                    copy(opened, name)
    except RuntimeError as error:
        raise OSError(error) from error
    with path.open("rb") as file:
        os.fsync(file.fileno())
    return path


def _copy_nodes(connection: Connection, label: str, columns: list[Column], rows: pa.Table) -> None:
    declared = ", ".join(_declaration(column, rows) for column in columns)
    connection.execute(f"CREATE NODE TABLE `{label}` ({declared}, PRIMARY KEY (id))")
    _copy(connection, f"COPY `{label}` FROM $rows", rows.select([column.name for column in columns]))


def _copy_relationships(connection: Connection, kin: list[Relationship], tables: list[pa.Table]) -> None:
    """Create and fill one relationship type, which may join several pairs of labels."""
    name, properties = kin[0].type, kin[0].properties
    ends = [(TABLES[r.start_table].label, TABLES[r.end_table].label) for r in kin]
    declared = [f"FROM `{start}` TO `{end}`" for start, end in ends]
    declared += [_declaration(column, tables[0]) for column in properties]
    connection.execute(f"CREATE REL TABLE `{name}` ({', '.join(declared)})")
    for relationship, (start, end), table in zip(kin, ends, tables, strict=True):
        rows = table.select([relationship.start, relationship.end, *(p.name for p in properties)])
        linked = pc.and_(rows[relationship.start].is_valid(), rows[relationship.end].is_valid())
        _copy(connection, f"COPY `{name}` FROM $rows (from='{start}', to='{end}')", filtered(rows, linked.to_numpy()))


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
