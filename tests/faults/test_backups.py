"""`copy --to` as the way to move a workspace, to back it up and to restore it."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.faults.states import like, opened, scores

OLDEST = Path(__file__).parents[1] / "formats" / "format-1.tar.xz"


def test_a_workspace_goes_to_neo4j_and_back_and_its_model_scores_in_both(neo4j_db, start, clean, contents, tmp_path):
    back = tmp_path / "back"
    start("copy", "--db", clean.stale, "--to", neo4j_db).succeeded()
    start("copy", "--db", neo4j_db, "--to", back).succeeded()
    for db in (neo4j_db, back):
        with opened(db) as copy, opened(clean.stale) as original:
            assert contents(copy) == contents(original)
        start("score", "--db", db).succeeded()
        assert scores(db) == like(clean.scores)


def test_the_oldest_format_moves_whole_to_neo4j(neo4j_db, start, contents, tmp_path):
    with tarfile.open(OLDEST) as archive:
        archive.extractall(old := tmp_path / "old", filter="data")
    start("copy", "--db", old, "--to", neo4j_db).succeeded()
    with opened(neo4j_db) as copy, opened(old) as original:
        assert contents(copy) == contents(original)
    start("score", "--db", neo4j_db).succeeded()
    assert scores(neo4j_db) == pytest.approx(json.loads((old / "expected.json").read_text())["scores"], abs=1e-3)
