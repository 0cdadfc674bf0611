import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

from graphdb.runs import Run
from newsgraph import InputError, NotFoundError, Workspace

HOSTILE = '=1+1 <b>&"secret words"\x07'
STORY = "https://outlet.example/story"
POSTS = [
    {"id": "secret-1", "user": "secret-ann", "text": "secret link", "urls": STORY},
    {"id": "secret-2", "user": "secret-bob", "text": HOSTILE, "reply_to": "secret-1", "stance": "deny"},
    {"id": "secret-3", "user": "secret-cat", "repost_of": "secret-2"},
    {"id": "secret-4", "user": "secret-ann", "text": "a secret claim", "hashtags": "secret"},
    {"id": "secret-5", "user": "secret-dan", "text": "secret answer", "reply_to": "secret-4"},
]


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    pd.DataFrame(POSTS).assign(created_at="2026-01-02T03:04:05Z").to_csv(folder / "posts.csv", index=False)
    (folder / "users.csv").write_text("id,handle,description,label\nsecret-ann,secret handle,secret profile,benign\n")
    with Workspace(folder / "db") as workspace:
        workspace.ingest(folder / "posts.csv", folder / "users.csv")
        ring = {"user": ["secret-bob", "secret-cat"], "cluster": ["secret-c"] * 2}
        shares = {"burst": [1, 1], "kind": ["text"] * 2, "item": ["secret"] * 2, "post_id": ["secret-2", "secret-3"]}
        results = {
            "clusters": pa.table({"id": ["secret-c"], "size": [2]}),
            "members": pa.table(ring),
            "cluster_shares": pa.table(ring | shares),
            "ties": pa.table({"user": ["secret-bob"], "target": ["secret-cat"], "cluster": ["secret-c"]}),
            "users": pa.table({"id": ["secret-bob"], "reasons": [["secret reason"]]}),
        }
        workspace.store.write_results(Run("score", "cluster", "planted", 0), results)
        yield workspace


def graph_of(workspace, path, **options):
    workspace.export(path, **options)
    return nx.read_graphml(path, force_multigraph=True)


def test_graphml_holds_the_story_and_keeps_text_as_text(loaded, tmp_path):
    graph = graph_of(loaded, tmp_path / "story.graphml", story=STORY)
    assert set(graph) == {
        *(f"Article:{STORY}", "Source:outlet.example"),
        *(f"Post:secret-{n}" for n in (1, 2, 3)),
        *(f"User:secret-{name}" for name in ("ann", "bob", "cat")),
    }
    assert graph.nodes["Post:secret-2"]["text"] == HOSTILE.replace("\x07", " ")
    assert graph.nodes["User:secret-ann"]["label"] == "secret handle"
    [edge] = graph["User:secret-cat"][f"Article:{STORY}"].values()
    assert (edge["relationship"], edge["stance"], edge["origin"]) == ("ENGAGED", "deny", "derived")
    assert edge["created_at"] == "2026-01-02T03:04:05Z"


def test_a_cluster_comes_with_its_members_and_posts(loaded, tmp_path):
    graph = graph_of(loaded, tmp_path / "cluster.graphml", cluster="secret-c")
    assert {node for node in graph if node.startswith(("User", "Post"))} == {
        *("User:secret-bob", "User:secret-cat", "Post:secret-2", "Post:secret-3")
    }
    assert all("node_type" in properties for _, properties in graph.nodes(data=True))


@pytest.mark.parametrize(("format", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_tables_hold_every_row(loaded, tmp_path, format, read):
    report = loaded.export(tmp_path / "out", format=format)
    counts = loaded.store.counts()
    assert {row.table: len(read(row.file)) for row in report.itertuples()} == {
        name: count for name, count in counts.items() if count and name != "runs"
    }
    text = read(tmp_path / "out" / f"posts.{format}").set_index("id").text["secret-2"]
    assert text == ("'" if format == "csv" else "") + HOSTILE


def test_pseudonyms_hide_people_and_keep_the_shape(loaded, tmp_path):
    plain = graph_of(loaded, tmp_path / "plain.graphml")
    first, second = (graph_of(loaded, tmp_path / f"{n}.graphml", pseudonymise=True) for n in (1, 2))
    assert nx.is_isomorphic(plain, first, node_match=lambda a, b: a["node_type"] == b["node_type"])
    assert set(first) & set(second) == {"Source:outlet.example"}

    loaded.export(tmp_path / "tables", pseudonymise=True)
    for file in [tmp_path / "1.graphml", *(tmp_path / "tables").iterdir()]:
        assert "secret" not in file.read_text()
    engagements, posts = (pd.read_csv(tmp_path / "tables" / f"{name}.csv") for name in ("engagements", "posts"))
    assert engagements.post_id.isin(posts.id).all()


def test_refusals_name_the_cause(loaded, tmp_path):
    with pytest.raises(NotFoundError, match="absent"):
        loaded.export(tmp_path / "a.graphml", story="absent")
    with pytest.raises(InputError, match="graphml"):
        loaded.export(tmp_path / "a.docx")
    (tmp_path / "users.csv").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        loaded.export(tmp_path)


def test_an_export_that_breaks_off_can_be_run_again(loaded, tmp_path, monkeypatch):
    def until_posts(rows, path):
        if "posts" in path.name:
            raise KeyboardInterrupt
        path.write_text("rows")

    with monkeypatch.context() as patch:
        patch.setattr("newsgraph.export_files.write_csv", until_posts)
        with pytest.raises(KeyboardInterrupt):
            loaded.export(tmp_path)
    assert "posts" in set(loaded.export(tmp_path).table)
