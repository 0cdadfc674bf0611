"""No room to write. A limit on the size of files stands in for a full disk, which only root could set up."""

from pathlib import Path

import pytest

from tests.faults.states import QUICK, embedded, fill, given, like, model, scores

ROOM = 1_500


@embedded
def test_a_first_load_without_room_is_completed_once_there_is_some(db, start, clean):
    assert "disk" in start("ingest", clean.files, "--db", db, room=ROOM).failure()
    start("ingest", clean.files, "--db", db).succeeded()
    assert given(db) == clean.given


@embedded
def test_a_write_back_without_room_keeps_the_old_scores(db, start, clean):
    fill(db, clean.stale)
    assert "disk" in start("score", "--db", db, room=ROOM).failure()
    assert scores(db) == clean.old_scores
    start("score", "--db", db).succeeded()
    assert scores(db) == like(clean.scores)


@embedded
def test_no_room_for_the_cypher_file(db, start, clean):
    fill(db, clean.loaded)
    assert "disk space" in start("cypher", "RETURN 1", "--db", db, room=20_000).failure()
    assert not [path for path in Path(db).rglob("*.lbug*") if path.stat().st_size]


def test_a_full_cache_folder_beside_neo4j_only_warns(neo4j_db, start, clean):
    """Only with Neo4j can the cache be on another disk than the store."""
    fill(neo4j_db, clean.loaded)
    assert "Cannot write a checkpoint" in start("train", *QUICK, "--db", neo4j_db, room=ROOM).succeeded().err
    assert model(neo4j_db) == like(clean.model)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_an_output_file_without_room_keeps_its_earlier_content(suffix, start, clean, tmp_path):
    (folder := tmp_path / "results").mkdir()
    (file := folder / f"articles.{suffix}").write_text("earlier")
    line = start("articles", "--output", file, "--db", clean.scored, room=ROOM).failure()
    assert line.startswith(f"Error: Cannot write {file}")
    assert "Free some disk space" in line
    assert (list(folder.iterdir()), file.read_text()) == ([file], "earlier")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
def test_standard_output_without_room(start, clean):
    assert "No space left" in start("stats", "--json", "--db", clean.loaded, stdout="/dev/full").failure()
