"""The py2neo classes, on a real server."""

from datetime import UTC, datetime

import pyarrow as pa
import pytest

from newsgraph import InputError, Workspace, ogm

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def test_objects_have_the_schemas_properties_and_neighbours(neo4j_db):
    with Workspace(neo4j_db.replace("bolt", "neo4j")) as workspace:
        store = workspace.store
        store.upsert("articles", pa.table({"id": ["a"], "title": ["Hi"], "published_at": [NOON], "source": ["s"]}))
        store.upsert("engagements", pa.table({"user": ["u", "u"], "article": ["a", "a"], "key": ["1", "2"]}))
        store.upsert("follows", pa.table({"user": ["u"], "target": ["v"]}))
        store.upsert("source_follows", pa.table({"user": ["u"], "target": ["s"]}))
        repository = ogm.repository(workspace)

    article = repository.get(ogm.Article, "a")
    assert (article.title, article.label, article.published_at) == ("Hi", None, NOON)
    assert [source.id for source in article.published_by] == ["s"]
    [user] = article.engaged_by
    assert [(type(other), other.id) for other in user.follows] == [(ogm.Source, "s"), (ogm.User, "v")]
    assert [found.id for found in repository.match(ogm.User).where(id="v")] == ["v"]
    with pytest.raises(InputError, match="for reading"):
        repository.save(article)


def test_a_folder_is_told_how_to_move(workspace):
    with pytest.raises(InputError, match="copy --to"):
        ogm.repository(workspace)
