import json
import subprocess
import sys

import pyarrow as pa
import pytest

from analytics.stance import labelling
from graphdb.errors import InputError
from graphdb.runs import list_runs
from ingest.derive.deletions import delete_posts, remember_deletions

HEADLINE = "Flood closes the old harbour bridge"
ARTICLES = [{"id": "story", "title": HEADLINE, "url": "https://daily.example/bridge"}]


def post(id, text=None, **columns):
    return {"id": id, "user": f"by-{id}", "text": text, **columns}


POSTS = [
    post("headline", f"BREAKING: {HEADLINE} https://daily.example/bridge #flood", article="story"),
    post("link", "https://daily.example/bridge", article="story"),
    post("repost", repost_of="headline"),
    post("denial", "This is false, the photo is from 2011", reply_to="headline"),
    post("repost-of-denial", repost_of="denial"),
    post("bare-quote-of-denial", "https://social.example/denial", quote_of="denial"),
    post("linking-denial", "Fake news, this never happened https://daily.example/bridge", article="story"),
    post("agrees-with-link", "Exactly, I agree", reply_to="linking-denial"),
    post("question", "Do you have any source for that?", reply_to="headline"),
    post("support", "Yes it's true, I can confirm", reply_to="headline"),
    post("angry-support", "It's true, I saw it myself. Horrible, disgusting failure!", reply_to="headline"),
    post("chat", "Stay safe out there, friends", reply_to="headline"),
    post("given", "Lovely weather", reply_to="headline", stance="deny"),
    post("repost-of-given", repost_of="given"),
    post("silent", reply_to="headline"),
]
EXPECTED = {
    **dict.fromkeys(["headline", "link", "repost"], "share"),
    **dict.fromkeys(
        ["denial", "repost-of-denial", "bare-quote-of-denial", "linking-denial", "repost-of-given"], "deny"
    ),
    **dict.fromkeys(["support", "angry-support"], "support"),
    **dict.fromkeys(["chat", "given"], "comment"),
    "agrees-with-link": "deny",
    "question": "query",
    "silent": None,
}


def predicted(workspace):
    return dict(zip(*workspace.store.read("posts", ["id", "predicted_stance"]).to_pydict().values(), strict=True))


def edges(workspace):
    rows = workspace.store.read("engagements").to_pylist()
    return {row["post_id"]: (row["stance"], row["sentiment"], row["stance_origin"]) for row in rows}


def read_now(workspace, **options):
    return workspace.stance(**options)["new"].sum()


def test_posts_and_edges_get_their_stance(any_workspace, load):
    load(any_workspace, articles=ARTICLES, posts=POSTS)
    counts = any_workspace.stance().set_index("stance")["posts"].to_dict()
    assert predicted(any_workspace) == EXPECTED
    assert counts == {"support": 2, "deny": 6, "query": 1, "comment": 2, "share": 3, "unknown": 1}
    found = edges(any_workspace)
    assert found["repost-of-denial"] == ("deny", None, "predicted")
    assert found["support"] == ("support", "neutral", "predicted")
    assert found["angry-support"] == ("support", "negative", "predicted")
    assert found["given"] == found["repost-of-given"] == ("deny", None, "given")
    assert found["silent"] == (None, None, None)


def test_the_fast_model_reads_plain_cases_alike(workspace, load):
    load(workspace, articles=ARTICLES, posts=POSTS)
    workspace.stance(effort="fast")
    assert predicted(workspace) == EXPECTED


def test_only_new_or_changed_posts_are_read(workspace, load, contents):
    load(workspace, articles=ARTICLES, posts=POSTS)
    assert read_now(workspace) == len(POSTS)
    before = contents(workspace.store)
    assert read_now(workspace) == 0
    assert contents(workspace.store) == before

    load(workspace, posts=[post("late", "Not true at all", reply_to="link"), post("silent", "Is this real?")])
    assert read_now(workspace) == 2
    assert predicted(workspace) == EXPECTED | {"late": "deny", "silent": "query"}
    assert edges(workspace)["late"][0] == "deny"
    assert read_now(workspace, effort="standard") == 0
    assert read_now(workspace, effort="fast") == read_now(workspace, redo=True) == len(POSTS) + 1


def test_a_headline_that_arrives_later_is_used(workspace, load):
    load(workspace, articles=[{"id": "story", "url": ARTICLES[0]["url"]}], posts=POSTS[:1])
    workspace.stance()
    assert predicted(workspace)["headline"] != "share"
    load(workspace, articles=ARTICLES)
    workspace.stance()
    assert predicted(workspace)["headline"] == "share"


def test_a_run_that_breaks_off_is_made_good(any_workspace, load, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    load(any_workspace, articles=ARTICLES, posts=POSTS[:4])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(labelling, "restate_edges", interrupt)
        any_workspace.stance(effort="fast")
    assert any_workspace.stance(effort="fast")["posts"].sum() == 4
    assert edges(any_workspace)["denial"][0] == "deny"


def test_a_load_between_reading_and_writing_loses_nothing(workspace, load, monkeypatch):
    def load_then_write(*arguments, **options):
        load(workspace, posts=POSTS[4:])
        write(*arguments, **options)

    write = labelling._write
    load(workspace, articles=ARTICLES, posts=POSTS[:2])
    workspace.stance(effort="fast")
    load(workspace, posts=POSTS[2:4])
    monkeypatch.setattr(labelling, "_MOST_POSTS_IN_ONE_WRITE", 0)
    with monkeypatch.context() as patch:
        patch.setattr(labelling, "_write", load_then_write)
        workspace.stance()
    assert edges(workspace)["denial"][0] == "deny"
    assert read_now(workspace) == len(POSTS) - 4
    assert predicted(workspace) == EXPECTED


def test_a_deleted_post_leaves_the_counts(workspace, load):
    load(workspace, articles=ARTICLES, posts=POSTS[:4])
    workspace.stance(effort="fast")
    remember_deletions(workspace.store, ["denial"])
    delete_posts(workspace.store, pa.chunked_array([["denial"]]))
    assert workspace.stance()["posts"].sum() == 3


def test_a_claim_is_shared_by_reposts_and_replies_are_read_with_their_parent(workspace, load):
    posts = [
        post("claim", "The mayor has resigned this morning, officials say"),
        post("repost", repost_of="claim"),
        post("denial", "That's a hoax", reply_to="claim"),
        post("agrees-with-claim", "Exactly right, I agree", reply_to="claim"),
        post("agrees-with-denial", "Exactly right, I agree", reply_to="denial"),
        post("alone", "Good morning"),
    ]
    load(workspace, posts=posts)
    workspace.stance()
    assert list(map(predicted(workspace).get, (row["id"] for row in posts))) == [
        *("support", "share", "deny", "support", "deny", None)
    ]
    assert edges(workspace)["repost"][0] == "share"


def test_loaded_edges_are_filled_but_never_overwritten(workspace, load):
    posts = [post("open", "This is fake"), post("settled", "This is fake")]
    loaded = [
        {"user": "by-open", "article": "story", "post_id": "open"},
        {"user": "by-settled", "article": "story", "post_id": "settled", "stance": "support"},
    ]
    load(workspace, articles=ARTICLES, posts=posts, engagements=loaded)
    workspace.stance()
    assert edges(workspace) == {"open": ("deny", None, "predicted"), "settled": ("support", None, "given")}


def test_unknown_languages_stay_unknown(workspace, load, caplog):
    german = "Die alte Hafenbrücke ist wegen des Hochwassers gesperrt"
    posts = [
        post("shares", german, article="de"),
        post("short", "Nein!", reply_to="shares"),
        post("english", "This story is completely false and has been debunked", reply_to="shares"),
        post("chinese", "谣言", article="story"),
        post("french", "Ce n'est pas vrai du tout, arrêtez de partager cette histoire", article="story"),
    ]
    load(workspace, articles=[*ARTICLES, {"id": "de", "title": german}], posts=posts)
    workspace.stance()
    assert predicted(workspace) == {"shares": "share", "english": "deny"} | dict.fromkeys(
        ["short", "chinese", "french"]
    )
    assert "The stance of 3 posts stays unknown" in caplog.text


def test_a_model_learns_the_language_of_its_labels(workspace, load):
    said = {"deny": "这是谣言不要相信", "query": "请问消息来源是哪里"}
    posts = [
        post(f"{stance}{n}", text, article="story", stance=stance) for stance, text in said.items() for n in range(6)
    ]
    posts += [post("new", "又是谣言", article="story"), post("english", POSTS[3]["text"], article="story")]
    load(workspace, articles=ARTICLES, posts=posts)
    workspace.train(task="stance", settings={"effort": "fast"})
    workspace.stance()
    assert [predicted(workspace)[name] for name in ("new", "english")] == ["deny", None]


def test_a_large_graph_takes_the_fast_model(workspace, load, monkeypatch):
    monkeypatch.setattr(labelling, "MOST_POSTS_FOR_STANDARD", 5)
    load(workspace, articles=ARTICLES, posts=POSTS)
    workspace.stance()
    assert list_runs(workspace.store)[-1].settings["effort"] == "fast"


def test_a_graph_without_posts_is_left_alone(workspace, load):
    load(workspace, articles=ARTICLES)
    assert read_now(workspace) == 0
    assert not list_runs(workspace.store)
    with pytest.raises(InputError, match="fast, standard"):
        workspace.stance(effort="best")


def test_the_command_needs_no_torch(workspace, load, tmp_path):
    load(workspace, articles=ARTICLES, posts=POSTS)
    code = (
        "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules, file=sys.stderr));"
        "from newsgraph.cli.main import main; main()"
    )
    command = [sys.executable, "-c", code, "stance", "--json", "--device", "cpu", "--db", tmp_path / "db"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert sum(row["new"] for row in json.loads(done.stdout)) == len(POSTS)
    assert done.stderr.split()[-1] == "False"


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("frozen", {"examples": 0}),
        ("finetuned", {"encoder": "all-MiniLM-L6-v2", "epochs": 3, "learning_rate": 3e-4, "max_tokens": 12}),
        ("joint", {"epochs": 12, "patience": 12, "batch_size": 4, "width": 16}),
    ],
)
def test_a_model_trained_on_the_users_labels_takes_over(model, settings, workspace, load, threads):
    """These labels swap support and denial, which no shipped model would."""
    swap = {"support": "deny", "deny": "support"}
    posts = [row | {"stance": swap.get(row.get("stance"), row.get("stance"))} for row in threads["posts"]]
    load(workspace, posts=[*posts, post("new", "That is a hoax about the museum", reply_to="t0")])
    workspace.stance(effort="fast")
    assert predicted(workspace)["new"] == "deny"
    workspace.train(model, "stance", settings=settings)
    assert read_now(workspace) == len(posts) + 1
    assert predicted(workspace)["new"] == "support"
    assert workspace.score("new", task="stance")["predicted_stance"].tolist() == ["support"]
