"""Queries over large tables, with the thresholds lowered."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest

from analytics.forget import forget
from graphdb.scratch import scratch_folder
from graphdb.sql import sql

KILLED_WHILE_SPILLING = """
import os, signal
from graphdb.sql import _spilling

with _spilling(0) as connection:
    connection.execute("SET threads = 1; SET memory_limit = '20MB'; CREATE TABLE numbers AS FROM range(5_000_000)")
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(autouse=True)
def temporary(monkeypatch, tmp_path):
    """The folder that stands for TMPDIR."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    # `forget` would empty the cache that other tests share.
    monkeypatch.setenv("NEWSGRAPH_CACHE", str(tmp_path / "cache"))
    return folder


@pytest.fixture
def _every_table_is_large(monkeypatch):
    monkeypatch.setattr("graphdb.sql.LARGE_BYTES", 0)
    monkeypatch.setattr("graphdb.sql._LIMIT_MEMORY", "SET memory_limit = least(?, 20_000_000) || 'B'")


@pytest.mark.usefixtures("_every_table_is_large")
def test_a_large_query_spills_to_a_folder_that_ends_with_it(temporary):
    [folder] = sql("SELECT current_setting('temp_directory') AS folder")["folder"].to_pylist()
    assert folder.startswith(str(temporary))
    assert not list(temporary.iterdir())


@pytest.mark.usefixtures("_every_table_is_large")
def test_a_query_that_cannot_spill_runs_without_the_limit():
    query = "SELECT len(list(range + x)) AS n, current_setting('temp_directory') AS folder FROM range(4_000_000), one"
    assert sql(query, one=pa.table({"x": [1]})).to_pylist() == [{"n": 4_000_000, "folder": ""}]


@pytest.mark.parametrize("later", ["forget", "large query"])
def test_what_a_killed_query_spilled_is_removed_later_and_a_folder_in_use_is_not(later, temporary, store, request):
    store.upsert("users", pa.table({"id": ["ann"]}))
    with scratch_folder() as in_use:
        command, environment = [sys.executable, "-c", KILLED_WHILE_SPILLING], os.environ | {"TMPDIR": str(temporary)}
        assert subprocess.run(command, env=environment, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
        assert any(file.stat().st_size for file in temporary.glob("*/*"))
        if later == "forget":
            forget(store, ["ann"])
        else:
            request.getfixturevalue("_every_table_is_large")
            sql("SELECT 1")
        assert list(temporary.iterdir()) == [in_use]
