"""Queries over large tables, with the thresholds lowered."""

import tempfile

import pyarrow as pa
import pytest

from graphdb.sql import sql


@pytest.fixture(autouse=True)
def _every_table_is_large(monkeypatch, tmp_path):
    monkeypatch.setattr("graphdb.sql.LARGE_BYTES", 0)
    monkeypatch.setattr("graphdb.sql._LIMIT_MEMORY", "SET memory_limit = least(?, 20_000_000) || 'B'")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_a_large_query_spills_to_a_folder_that_ends_with_it(tmp_path):
    [folder] = sql("SELECT current_setting('temp_directory') AS folder")["folder"].to_pylist()
    assert folder.startswith(str(tmp_path))
    assert not list(tmp_path.iterdir())


def test_a_query_that_cannot_spill_runs_without_the_limit():
    query = "SELECT len(list(range + x)) AS n, current_setting('temp_directory') AS folder FROM range(4_000_000), one"
    assert sql(query, one=pa.table({"x": [1]})).to_pylist() == [{"n": 4_000_000, "folder": ""}]
