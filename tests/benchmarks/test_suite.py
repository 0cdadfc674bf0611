import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.common import COMPARISON, measure, print_comparison
from benchmarks.suite.features import BY_NAME, FEATURES, Kind
from benchmarks.suite.interfaces import RUNNERS
from benchmarks.suite.parts import PARTS
from benchmarks.suite.render import render
from benchmarks.suite.results import WITHIN, Key, Results
from benchmarks.suite.run import Choice, plan

ROOT = Path(__file__).parents[2]


def test_a_tiny_run_records_each_step_survives_a_failure_and_resumes(tmp_path):
    def run(*features):
        command = [sys.executable, "-m", "benchmarks", "--sizes", "1k", "--stores", "embedded", "--work", tmp_path]
        environment = os.environ | {"NEWSGRAPH_DB": str(tmp_path / "the user's")}
        tables = subprocess.check_output([*command, "--features", *features], cwd=ROOT, env=environment, text=True)
        return tables, [json.loads(line) for line in (tmp_path / "results.jsonl").read_text().splitlines()]

    # Five labels are too few to evaluate a model on.
    tables, rows = run("analyze", "stats", "evaluate", "story")
    steps = {(row["interface"], row["feature"]): row for row in rows if row["interface"] != WITHIN}
    assert "label" in steps.pop(("cli", "evaluate"))["error"]
    assert list(steps) == [
        ("cli", "analyze"),
        ("cli", "stats"),
        ("http", "story"),
        ("python", "stats"),
        ("python", "story"),
    ]
    assert all({"cpu_seconds", "wall_seconds", "peak_megabytes"} <= row.keys() for row in steps.values())
    assert {row["feature"] for row in rows if row["interface"] == WITHIN} <= PARTS.keys()
    assert "| `analyze` |" in tables
    assert "- 1k, embedded, cli, evaluate: Exit status 1." in tables
    assert not (tmp_path / "the user's").exists()
    assert run("analyze", "stats", "story")[1] == rows


def test_a_large_size_repeats_only_light_features_and_spoils_last():
    [steps] = plan("10m", Choice(RUNNERS, BY_NAME, ["demo"], 1, again=False)).values()
    heavy = [step.feature.name for step in steps if step.feature.kind is not Kind.LIGHT]
    expected = [feature.name for feature in FEATURES if feature.kind in (Kind.COSTLY, Kind.SPOILS)]
    assert heavy == ["analyze", *expected]
    assert steps[-1].feature.name == "forget"


def test_runs_merge_and_the_table_shows_growth(tmp_path):
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    cost = {"cpu_seconds": 3, "server_cpu_seconds": 0, "peak_megabytes": 2048}
    Results(first).add(Key("1m", "embedded", "cli", "analyze"), **cost, wall_seconds=2)
    Results(first).add(Key("10m", "embedded", "cli", "analyze"), error="Exit status -9.")
    Results(second).add(Key("10m", "embedded", "cli", "analyze"), **cost, wall_seconds=23)
    assert "| `analyze` | 3.0 / 2.0 / 2.0 | failed |" in render(Results(first))
    assert render(Results(first, second)).endswith("| `analyze` | 3.0 / 2.0 / 2.0 | 3.0 / 23 / 2.0 | 11.5 |")


def test_a_printed_comparison_is_read_back(capsys):
    print_comparison("Encode 3,000 texts", "FaKnow with batches of 32", 0.25, 22.0)
    found = COMPARISON.match(capsys.readouterr().out)
    assert found.group("work", "ours", "peer", "theirs") == (
        "Encode 3,000 texts",
        "0.25",
        "FaKnow with batches of 32",
        "22",
    )


def test_a_command_past_its_limit_is_stopped():
    with pytest.raises(TimeoutError):
        measure([sys.executable, "-c", "import signal; signal.pause()"], limit=0)
