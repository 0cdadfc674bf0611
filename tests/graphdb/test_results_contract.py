"""Writing a run's results, on both stores."""

import pyarrow as pa
import pytest

from graphdb.errors import ModelError
from graphdb.runs import Run, active_run


@pytest.fixture
def articles(any_store):
    any_store.upsert("articles", pa.table({"id": ["a", "b", "c"], "label": ["fake", None, None]}))
    return any_store


def score(store, *, replace=True, **columns):
    run = Run("score", "fake", "test", store.state().data_version)
    store.write_results(run, {"articles": pa.table(columns)}, replace=replace)
    return run


def column(store, name):
    return store.read("articles", ["id", name]).sort_by("id")[name].to_pylist()


def test_a_run_replaces_or_extends_the_last_one(articles):
    data_version = articles.state().data_version
    score(articles, id=["a", "b"], fake_probability=[0.1, 0.2])
    second = score(articles, id=["b", "deleted"], fake_probability=[0.3, 0.9])
    assert column(articles, "fake_probability") == [None, 0.3, None]
    third = score(articles, id=["c"], fake_probability=[0.4], replace=False)
    assert column(articles, "fake_probability") == [None, 0.3, 0.4]
    assert column(articles, "fake_run") == [None, second.id, third.id]
    assert active_run(articles, "fake", "score") == third
    assert (articles.state().data_version, articles.state().unfinished) == (data_version, [])


def test_a_run_cannot_touch_a_label(articles):
    with pytest.raises(ValueError, match="label"):
        score(articles, id=["a"], label=["real"])
    assert column(articles, "label") == ["fake", None, None]


def test_embeddings_change_width_only_all_at_once(articles):
    score(articles, id=["a", "b"], embedding=[[1.0, 2.0], [0.0, 0.0]])
    assert column(articles, "embedding") == [[1, 2], None, None]
    with pytest.raises(ModelError, match="2 wide"):
        score(articles, id=["c"], embedding=[[1.0, 2.0, 3.0]], replace=False)
    score(articles, id=["c"], embedding=[[1.0, 2.0, 3.0]])
    assert column(articles, "embedding") == [None, None, [1, 2, 3]]


@pytest.mark.parametrize("vectors", [[[1.0], [1.0, 2.0]], [[1.0], [float("nan")]]])
def test_unusable_embeddings_leave_the_store_as_it_was(articles, vectors):
    before = articles.state()
    with pytest.raises(ModelError):
        score(articles, id=["a", "b"], embedding=vectors)
    assert articles.state() == before
    assert active_run(articles, "fake", "score") is None
