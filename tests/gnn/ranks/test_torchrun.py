"""Two real ranks under `torchrun`, against one process."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gnn.text.encoder import TextEncoder
from ingest.sample.week import write_sample
from newsgraph import Workspace

SCRIPT = Path(__file__).with_name("script.py")
SLICED_READS = [("posts", ["id"], {"kind": ["reply"]}), ("users", ["id"]), ("pairs", ["id"])]


def torchrun(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3]), "OMP_NUM_THREADS": "1"}
    command = [*launcher, "--nproc-per-node=2", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def vectors(store, table):
    rows = store.read(table, ["id", "embedding"]).drop_null().sort_by("id")
    return dict(zip(*rows.to_pydict().values(), strict=True))


def test_two_ranks_on_neo4j_train_and_score_as_one_process_does(neo4j_db, tmp_path):
    files, routed = write_sample(tmp_path / "files", stories=30), neo4j_db.replace("bolt://", "neo4j://")
    assert routed.startswith("neo4j://")
    with Workspace(routed) as workspace:
        workspace.ingest(files)
        done = torchrun(SCRIPT, routed, tmp_path)
        assert done.returncode == 0, done.stderr
        first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))
        shared = {table: vectors(workspace.store, table) for table in ("articles", "sources", "users")}
        scores = workspace.score(device="cpu")["fake_probability"]
        whole = {table: vectors(workspace.store, table) for table in shared}
        counts = workspace.store.counts()
        ids = [workspace.store.read(*read)["id"].sort().to_pylist() for read in SLICED_READS]

    assert first["scores"] == second["scores"]
    np.testing.assert_allclose(first["scores"], scores, atol=1e-5)
    for table, found in shared.items():
        assert found.keys() == whole[table].keys()
        np.testing.assert_allclose(list(found.values()), list(whole[table].values()), atol=1e-4)

    with Workspace(tmp_path / "alone") as workspace:
        workspace.ingest(files)
        alone = runpy.run_path(str(SCRIPT))["learn"](workspace)
    for model, probabilities in alone["probabilities"].items():
        np.testing.assert_allclose(first["probabilities"][model], probabilities, atol=1e-3, err_msg=model)
    for kind, count in alone["work"].items():
        assert first["work"][kind] + second["work"][kind] == count
        assert second["work"][kind] > 0.4 * count

    for table in ("users", "engagements"):
        assert first["pulled"][table] + second["pulled"][table] == counts[table]
        assert second["pulled"][table] == pytest.approx(counts[table] / 2, rel=0.2)
    assert first["read_in_slices"] == [ids, ids]
    assert first["read_and_fail"] == second["read_and_fail"] == "Rank 1 failed: It is gone."
    assert first["read_astray"] == second["read_astray"] == first["astray"]
    assert first["read_beside_a_write"]["found"] == [first["read_beside_a_write"]["known"]] * 2

    encoded = TextEncoder(device="cpu", cache_folder=tmp_path / "unused").encode(["one", "", "two", "three", "one"])
    np.testing.assert_array_equal(second["vectors"], encoded)
    assert first["shares"] == second["shares"] == [[[0, [0]]], [[0, [0, 1, 2]], [1, [3, 4]]]]
    assert (first["first fails"], second["first fails"]) == ("oops", "ZeroDivisionError: oops")
    assert first["second fails"] == second["second fails"] == "Rank 1 failed: It is not here."
    assert first["astray"] == second["astray"]
    assert "out of step" in first["astray"]


@pytest.mark.parametrize("exists", [True, False])
def test_a_command_runs_and_prints_once(tmp_path, exists):
    file = tmp_path / "users.csv"
    if exists:
        file.write_text("id,followers\nann,5\n")
    done = torchrun("-m", "newsgraph", "ingest", file, "--db", tmp_path / "db", "--json")
    if exists:
        assert (done.returncode, len(json.loads(done.stdout))) == (0, 1), done.stderr
    else:
        assert (done.returncode, done.stdout) == (1, "")
        assert sum(line.startswith("Error: ") for line in done.stderr.splitlines()) == 1
