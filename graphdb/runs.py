"""Runs: the record of each training and scoring, and the promotion of its results."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, Literal
from uuid import uuid4

import pyarrow as pa

from graphdb.errors import ModelError
from graphdb.files import get_files, keep_only, put_files
from graphdb.results import check_results
from graphdb.schema import RUNS, TABLES
from graphdb.sql import quoted, sql
from graphdb.store import Store
from graphdb.tables import Table

Kind = Literal["train", "score"]

_DIGEST_FILE = ".sha256"
_ERASURE = "forget"
_KEPT_MODELS = 2
"""For each task: the active one, and the one before, which another command may be about to load."""


@dataclass
class Run:
    """One training or scoring. `data_version` is the store's, read before the data that the run used."""

    kind: Kind
    task: str
    model: str
    data_version: int
    settings: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    model_run: str | None = None
    id: str = field(default_factory=lambda: uuid4().hex[:12])
    number: int = 0
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    def to_row(self) -> pa.Table:
        row = asdict(self) | {"settings": json.dumps(self.settings), "metrics": json.dumps(self.metrics)}
        return pa.Table.from_pylist([row], RUNS.arrow_schema())

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Run":
        return cls(**row | {"settings": json.loads(row["settings"]), "metrics": json.loads(row["metrics"])})


def list_runs(store: Store) -> list[Run]:
    """Every finished run, oldest first."""
    return [Run.from_row(row) for row in store.read("runs").sort_by("number").to_pylist()]


def active_run(store: Store, task: str, kind: Kind) -> Run | None:
    """The latest finished run of this task and kind."""
    return next((run for run in reversed(list_runs(store)) if (run.task, run.kind) == (task, kind)), None)


def save_model(store: Store, run: Run, files: Mapping[str, bytes]) -> None:
    """Store a trained model and make it the active one for its task.

    The files of older models go, and so do any that a killed command left. Every run's record stays.
    """
    with store.writing(f"save the {run.task} model"):
        if (erasure := active_run(store, _ERASURE, "score")) and erasure.data_version > run.data_version:
            raise ModelError("An account was forgotten during this training, so its model is not saved. Train again.")
        put_files(store, {run.id: {**files, _DIGEST_FILE: _digest(files)}})
        _record(store, run)
        trained = defaultdict(list)
        for other in list_runs(store):
            if other.kind == "train":
                trained[other.task].append(other.id)
        keep_only(store, [id for ids in trained.values() for id in ids[-_KEPT_MODELS:]])


def record_erasure(store: Store) -> None:
    """Refuse from now on any model whose training began earlier, as it may have memorised what was erased."""
    _record(store, Run("score", _ERASURE, "none", store.state().data_version))


def model_files(store: Store, run_id: str) -> dict[str, bytes]:
    """The files as they were saved, or an error."""
    stored = get_files(store, [run_id]).get(run_id, {})
    files = {name: content for name, content in stored.items() if name != _DIGEST_FILE}
    if stored.get(_DIGEST_FILE) != _digest(files):
        tasks = store.read("runs", ["task"], {"id": [run_id]})["task"].to_pylist()
        if not (stored and tasks):
            raise ModelError(f"The model of run {run_id} is no longer stored. Run the command again, or train a model.")
        raise ModelError(
            f"The saved {tasks[0]} model is damaged. Train it again with `newsgraph train --task {tasks[0]}`."
        )
    return files


def _digest(files: Mapping[str, bytes]) -> bytes:
    return sha256(json.dumps({name: sha256(files[name]).hexdigest() for name in sorted(files)}).encode()).digest()


def promote(store: Store, run: Run, results: Mapping[str, pa.Table], *, replace: bool) -> None:
    """Apply `{table: rows}`, then record the run. Applying the same results twice changes nothing.

    Rows for a given table hold its key and result columns, and are stamped where it has a `<task>_run`
    column; rows of nodes deleted in the meantime are dropped. Rows for a computed table are whole. With
    `replace`, whatever an earlier run left in those columns or tables, and this one does not renew, goes.
    """
    results = check_results(store, results, replace=replace)
    for table in (table for table in TABLES.values() if table.name in results):
        rows = _without_deleted_nodes(store, table, results[table.name])
        if (stamp := f"{run.task}_run") in table.names():
            rows = rows.append_column(stamp, pa.repeat(run.id, len(rows)))
        if table.computed:
            if replace:
                store.delete(table.name)
            store.upsert(table.name, rows, overwrite=True)
        else:
            store.overwrite(table.name, rows)
            if replace:
                _clear_others(store, table, rows)
    _record(store, run)


def _clear_others(store: Store, table: Table, rows: pa.Table) -> None:
    """Empty these columns in every stored row but these."""
    stored, keys = store.read(table.name, table.key), rows.select(table.key)
    others = sql(f"FROM stored ANTI JOIN keys USING ({quoted(table.key)})", stored=stored, keys=keys)
    for name in (name for name in rows.column_names if name not in table.key):
        others = others.append_column(name, pa.nulls(len(others)))
    store.upsert(table.name, others, overwrite=True)


def _without_deleted_nodes(store: Store, table: Table, rows: pa.Table) -> pa.Table:
    """Drop rows that refer to a given node that has gone, which an upsert would bring back as a stub."""
    for name in rows.column_names:
        if (target := table[name].refers_to) and not TABLES[target].computed:
            stored = store.read(target, ["id"], {"id": rows[name]})
            rows = sql(f'FROM rows WHERE "{name}" IS NULL OR "{name}" IN (FROM stored)', rows=rows, stored=stored)
    return rows


def _record(store: Store, run: Run) -> None:
    run.number = max(store.read("runs", ["number"])["number"].to_pylist(), default=0) + 1
    store.upsert("runs", run.to_row())
