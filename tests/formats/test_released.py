"""A workspace saved in each released format opens whole, and its model gives the scores that it gave then.

`python -m tests.formats.test_released` saves one in the present format. Never replace one that was released.
"""

import json
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from graphdb.schema import FORMAT_VERSION
from ingest.sample.week import write_sample
from newsgraph import Workspace

HERE = Path(__file__).parent


def describe(workspace):
    scores = workspace.store.read("articles", ["id", "fake_probability"]).to_pydict()
    counts = {name: count for name, count in workspace.store.counts().items() if count}
    return {"counts": counts, "scores": dict(zip(*scores.values(), strict=True))}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_saved_workspace_opens_and_scores_as_it_did(version, tmp_path):
    with tarfile.open(HERE / f"format-{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "expected.json").read_text())
    with Workspace(tmp_path) as workspace:
        assert describe(workspace) == expected
        assert workspace.cypher("MATCH (p:Post) RETURN count(p) AS n").n[0] == expected["counts"]["posts"]
        assert len(workspace.explain(min(expected["scores"])).tables["evidence"])
        workspace.score(device="cpu")
        assert describe(workspace)["scores"] == pytest.approx(expected["scores"], abs=1e-3)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        with Workspace(folder) as workspace:
            workspace.ingest(write_sample(Path(folder, "week"), stories=24))
            workspace.train(settings={"text_model": "none"}, device="cpu")
            workspace.score(device="cpu")
            workspace.clusters()
            workspace.cascades()
            Path(folder, "expected.json").write_text(json.dumps(describe(workspace)))
        with tarfile.open(HERE / f"format-{FORMAT_VERSION}.tar.xz", "x:xz") as archive:
            for name in ("graph.duckdb", "expected.json"):
                archive.add(Path(folder, name), name)
