"""A whole workspace from one store to another: the way to move it, and to back it up."""

import logging
from collections.abc import Iterable

import pyarrow as pa

from graphdb.errors import InputError, NoWorkspaceError
from graphdb.progress import step
from graphdb.schema import TABLES
from graphdb.state import State
from graphdb.store import Store
from graphdb.tables import Table

log = logging.getLogger("newsgraph")

_PART_ROWS = {"text": 2_000_000, "vector": 250_000, "bytes": 256}


def copy_store(source: Store, target: Store) -> dict[str, int]:
    """Copy every table into an empty store, or complete a copy that broke off. Returns the rows in each table.

    The copy has its own id, since the two may now grow apart.
    """
    # Before any lock is taken, since both may be one store under two names.
    _check_target(target, source, source.state())
    # A write that changes nothing keeps other writers out, so the copy is of one version.
    with source.writing("copy"):
        state = source.state()
        for description in state.unfinished:
            log.warning("Unfinished: %s. The copy holds it as far as it came.", description)
        description = _description(source, state)
        with target.writing(description), step("Copying tables", len(TABLES)) as advance:
            before = target.state()
            _check_target(target, source, state)
            counts = source.counts()
            for table in TABLES.values():
                for rows in _parts(source, table, counts[table.name]):
                    target.upsert(table.name, rows, stubs=target.links_need_nodes)
                advance(1)
            # An emptied store's caches are named by versions that must not come back.
            earlier = 0 if description in before.unfinished else before.version
            target.adopt_versions(earlier + state.version, state.data_version)
            return target.counts()


def _parts(source: Store, table: Table, count: int) -> Iterable[pa.Table]:
    size = min(_PART_ROWS.get(column.type, _PART_ROWS["text"]) for column in table.columns)
    return [source.read(table.name)] if count <= size else source.read_parts(table.name, size)


def _description(source: Store, state: State) -> str:
    return f"copy from {source.location} (workspace {state.id[:8]}, version {state.version})"


def _check_target(target: Store, source: Store, original: State) -> None:
    try:
        state = target.state()
    except NoWorkspaceError:
        return
    if state.id == original.id:
        raise InputError(f"{target.location} is the workspace itself. Copy to a new folder or an empty database.")
    if _description(source, original) not in state.unfinished and any(target.counts().values()):
        raise InputError(f"{target.location} is not empty. Copy to a new folder or an empty database.")
