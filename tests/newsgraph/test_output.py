import csv
import json
import re
import subprocess
import sys
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import typer

from newsgraph import InputError
from newsgraph.api.base import to_frame
from newsgraph.cli import output
from newsgraph.cli.main import app
from newsgraph.cli.options import assignments
from newsgraph.cli.output import SHOWN_ROWS, emit
from newsgraph.table_files import write_table

FORMULA = '=HYPERLINK("http://site.example")'
ROWS = [
    {"id": FORMULA, "n": 2**60 + 1, "p": -0.5, "at": datetime(2026, 1, 2, tzinfo=UTC), "tags": ["a", "b"], "ok": True},
    {"id": "[red]x\x1b[2J", "n": None, "p": None, "at": None, "tags": None, "ok": None},
]


@pytest.fixture
def frame():
    return to_frame(pa.Table.from_pylist(ROWS))


def test_json_keeps_every_row_and_value(frame, capsys):
    emit(pd.concat([frame] * SHOWN_ROWS), as_json=True)
    assert json.loads(capsys.readouterr().out) == [ROWS[0] | {"at": "2026-01-02T00:00:00+00:00"}, ROWS[1]] * SHOWN_ROWS


def test_text_cannot_steer_the_terminal(frame, capsys):
    emit(frame)
    printed = capsys.readouterr().out
    assert "[red]x" in printed
    assert "\x1b" not in printed


def test_text_stays_text_in_a_spreadsheet(frame, tmp_path):
    write_table(frame, tmp_path / "t.csv")
    first, second = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (first["id"], first["n"], first["p"], first["tags"]) == (f"'{FORMULA}", str(2**60 + 1), "-0.5", '["a", "b"]')
    assert (second["n"], second["tags"]) == ("", "")

    write_table(frame, tmp_path / "t.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == (FORMULA, "s")


def test_a_refused_table_leaves_the_old_file(tmp_path):
    (path := tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(InputError, match="parquet"):
        write_table(pd.DataFrame({"text": ["x" * 40_000]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_option_values_are_json_or_text():
    assert assignments(["k=3", "id=x:1", 'n="7"'], "--param") == {"k": 3, "id": "x:1", "n": "7"}
    with pytest.raises(InputError, match="name=value"):
        assignments(["k"], "--param")


def test_a_missing_workspace_is_one_line_and_is_not_created(cli, tmp_path):
    code, out, err = cli("stats", "--db", tmp_path / "typo")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert "newsgraph ingest" in err
    assert not (tmp_path / "typo").exists()


def test_stats_loads_no_heavy_library(store):
    store.upsert("users", pa.table({"id": ["a"]}))
    command = [sys.executable, "-X", "importtime", "-m", "newsgraph", "stats", "--json", "--db", store.location]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not imported & {"torch", "pandas", "sklearn", "scipy"}
    assert {"name": "users", "cypher": "User", "count": 1} in json.loads(done.stdout)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ingest posts.csv --output rows.doc", ".xlsx"),
        ("ingest posts.csv --output folder.csv", "is a folder"),
        ("ingest posts.csv --rejects posts.csv", "takes a folder"),
        ("ingest posts.csv --format csv", "need no --format"),
        ("ingest posts.csv --db posts.csv", "Cannot use"),
        ("report --output posts.csv", ".html"),
        ("articles", "give --db newsgraph-demo"),
    ],
)
def test_a_slip_is_refused_before_any_work(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "posts.csv").write_text("id,user\n1,ann\n")
    for name in ("folder.csv", "newsgraph-demo"):
        (tmp_path / name).mkdir()
    code, _, err = cli(*arguments.split())
    assert (code, words in err, (tmp_path / "newsgraph-data").exists()) == (1, True, False)


@pytest.mark.parametrize("width", [30, 80, 100, 120, 200])
def test_ids_and_numbers_stay_whole_on_any_screen(width, capsys, monkeypatch):
    monkeypatch.setattr(output, "_PIPE_COLUMNS", width)
    ids = [f"https://daily.example/{'a-long-slug-' * 4}{n}" for n in range(2)]
    emit([{"id": id, "title": "Some words " * 8, "cascade_size": 1_234_567, "url": id} for id in ids])
    words = capsys.readouterr().out.split()
    assert [words.count(word) for word in (*ids, "1,234,567", "words")] == [1, 1, 2, 16]


def test_help_names_no_python_type(cli):
    for command in ([], ["neo4j", "start"], *([name] for name in typer.main.get_command(app).commands)):
        code, out, _ = cli(*command, "--help")
        assert (code, re.findall(r"<[a-zA-Z]\S*", out)) == (0, [])
