import time
from io import BytesIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image

from analytics.verdicts import queued_stories
from analytics.views.spread import DRAWN_POSTS
from graphdb.files import put_media
from newsgraph import Workspace
from newsgraph.explorer.security import MAX_BODY_BYTES

PAGES = ("", "stories", "sources", "accounts", "clusters", "review", "map", "console", "docs")


def eventually(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


def test_only_this_machine_with_the_token_gets_in(client):
    def status(path="/api/overview", **headers):
        return client.get(path, headers={name.replace("_", "-"): value for name, value in headers.items()}).status_code

    assert status() == 200
    assert status(Host="rebound.example") == 400
    assert status(Origin="http://127.0.0.1:1") == 403
    assert client.post("/api/cypher", data="x" * (MAX_BODY_BYTES + 1)).status_code == 413
    assert "script-src 'self';" in client.get("/").headers["Content-Security-Policy"]

    del client.headers["Authorization"]
    assert {status(path) for path in ("/", "/api/overview", "/static/style.css", "/?token=wrong", "/?token=é")} == {401}
    assert status(client.sign_in.removeprefix(client.base)) == 200
    assert status() == 200
    assert status(Sec_Fetch_Site="same-site") == 401


def test_errors_name_their_cause(client):
    for path, code, words in [
        ("/story?id=absent", 404, "No story has the id"),
        ("/api/nodes/account?id=absent", 404, "No account has the id"),
        ("/stories?sort=id;drop", 400, "Cannot sort"),
        ("/api/lists/stories?size=100000", 400, "1 to 500 rows"),
        ("/api/lists/stories?page=x", 422, "page:"),
        ("/console?text=RETURN+1&parameters=[", 200, "one JSON object"),
    ]:
        response = client.get(path)
        assert (response.status_code, words in response.text) == (code, True), path
    refused = client.post("/api/cypher", json={"text": "LOAD FROM 'notes.csv' RETURN *"})
    assert (refused.status_code, "cannot read files" in refused.json()["detail"]) == (400, True)


def test_pages_agree_with_pandas(analysed):
    users, edges = (analysed.store.read(name).to_pandas() for name in ("users", "engagements"))
    expected = users[users.handle.str.contains("otter")].sort_values("risk")
    pages = [analysed.browse("accounts", search="OTTER", sort="risk", page=page, size=7) for page in (1, 2)]
    assert pages[0].summary["total"] == len(expected)
    assert list(pd.concat(page.tables["rows"] for page in pages).account) == list(expected.id[:14])

    id = edges.article.mode()[0]
    story, own = analysed.story(id), edges[edges.article == id]
    assert story.summary["accounts"] == own.user.nunique()
    assert story.tables["timeline"].groupby("stance").engagements.sum().to_dict() == own.stance.value_counts().to_dict()
    vectors = analysed.store.read("articles").to_pandas().set_index("id").embedding.map(lambda v: v / np.linalg.norm(v))
    assert list(story.tables["similar"].story) == list(vectors.drop(id).map(vectors[id].dot).nlargest(6).index)


def test_a_large_cascade_is_summarised_whole_branches_first(workspace, serving, tmp_path):
    size, random = 5_000, np.random.default_rng(0)
    parents = [None, *(f"p{random.integers(min(n, 1500))}" for n in range(1, size))]
    posts = pd.DataFrame({"id": [f"p{n}" for n in range(size)], "reply_to": parents, "article": ["a", *[None] * 4_999]})
    posts.assign(user=posts.id).to_parquet(tmp_path / "posts.parquet")
    workspace.ingest(tmp_path / "posts.parquet")
    cascade = workspace.story("a").tables["cascade"]
    assert (len(cascade), cascade.below.max()) == (DRAWN_POSTS, size)
    assert cascade.parent.dropna().isin(cascade.node).all()
    with serving(workspace) as client:
        assert "1,000 of 5,000 posts" in client.get("/story?id=a").text


def test_a_nearly_empty_graph_has_every_page_on_both_stores(db, serving):
    picture = BytesIO()
    Image.new("RGB", (900, 300)).save(picture, "PNG")
    with Workspace(db) as workspace:
        [image] = put_media(workspace.store, [picture.getvalue()])
        workspace.store.upsert("articles", pa.table({"id": ["a"], "source": ["s"], "image": [image]}))
        workspace.store.upsert("users", pa.table({"id": ["u"]}))
        with serving(workspace) as client:
            for path in (*PAGES, "story?id=a", "source?id=s", "account?id=u", "console?query=cluster-items"):
                assert client.get(f"/{path}").status_code == 200, path
            assert Image.open(BytesIO(client.get("/picture?story=a").content)).size == (640, 213)
            answer = client.post("/api/cypher", json={"text": "MATCH (u:User) RETURN u.id AS id"}).json()
            assert answer == {"columns": ["id"], "rows": [{"id": "u"}], "truncated": False}


def test_it_keeps_working_while_another_command_writes(analysed, client):
    def review_queue():
        return [row["story"] for row in client.get("/api/lists/review").json()["tables"]["rows"]]

    count = {"text": "MATCH (u:User) RETURN count(u) AS n"}
    before, story = client.post("/api/cypher", json=count).json(), review_queue()[0]
    with Workspace(analysed.store.location) as other, other.store.writing("a slow load"):
        other.store.upsert("users", pa.table({"id": ["newcomer"]}))
        assert client.get("/").status_code == 200
        assert client.post("/api/cypher", json=count).json() == before
        assert client.post("/api/verdicts", json={"story": story, "verdict": "fake"}).json() == {"status": "queued"}
        assert queued_stories(other.store) == {story}
        assert story not in review_queue()
    eventually(lambda: client.get("/account?id=newcomer").ok)
    eventually(lambda: client.get("/api/nodes/story", params={"id": story}).json()["summary"]["label"] == "fake")
    eventually(lambda: client.post("/api/cypher", json=count).json() != before)


def test_the_next_training_uses_a_verdict_that_was_left_in_the_queue(analysed, monkeypatch):
    quick = {"fang_epochs": 0, "text_model": "none"}
    labels = analysed.train(settings=quick).labels[0]
    story = analysed.browse("review").tables["rows"].story[0]
    with monkeypatch.context() as patch:
        # As if the explorer had been stopped before the store was free.
        patch.setattr("analytics.verdicts.apply_queued_verdicts", lambda store: None)
        assert analysed.review(story, "real") == "queued"
    assert analysed.train(settings=quick).labels[0] == labels + 1


def test_graphs_convert_to_networkx_and_dgl(analysed):
    edges = analysed.store.read("engagements").to_pandas()
    expected = sorted(zip(edges.user, edges.article, strict=True))
    graph = analysed.to_networkx()
    assert sorted((u[1], a[1]) for u, a, type in graph.edges(data="relationship") if type == "ENGAGED") == expected

    graph, ids = analysed.to_dgl()
    pairs = zip(*graph.edges(etype="ENGAGED"), strict=True)
    assert sorted((ids["User"][u], ids["Article"][a]) for u, a in pairs) == expected
    [stored] = analysed.store.read("users", ["embedding"], {"id": ids["User"][3:4]})["embedding"].to_pylist()
    assert graph.nodes["User"].data["embedding"][3].tolist() == stored


def test_a_page_is_built_even_if_its_turn_never_comes(analysed, serving, monkeypatch):
    monkeypatch.setattr("newsgraph.explorer.app.PAGES_AT_ONCE", 0)
    with serving(analysed) as client:
        assert [client.get(path).status_code for path in ("/", "/api/overview")] == [200, 200]
