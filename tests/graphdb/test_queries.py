"""Each named query, on both stores, against the same question asked of pandas or NetworkX."""

import json
import re
from itertools import pairwise
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from graphdb.errors import InputError, NotFoundError
from graphdb.queries import find_query, named_queries
from graphdb.runs import Run
from graphdb.schema import TABLES
from ingest.sample.week import write_sample
from newsgraph import Workspace

SPREADING = ["share", "support"]
CHECKS = {}


def check(function):
    CHECKS[function.__name__.replace("_", "-")] = function
    return function


def top(frame, by, then, limit=20):
    return frame.sort_values([by, then], ascending=[False, True])[:limit]


def same(found, expected):
    def rows(frame):
        return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()

    assert len(expected)
    assert rows(found[expected.columns]) == rows(expected)


@check
def cascade(g, run):
    posts = g.posts.assign(parent=g.posts.repost_of.fillna(g.posts.reply_to))
    rows = g.edges.merge(posts[["id", "parent", "text"]], left_on="post_id", right_on="id")
    expected = rows.rename(columns={"id": "post", "user": "account"}).sort_values(["delay", "post"])
    same(run(story=g.story), expected[["post", "parent", "account", "stance", "text"]])
    same(run(story=g.story, limit=3), expected[["post"]][:3])


@check
def first_sharers(g, run):
    first = g.edges[g.edges.stance.isin(SPREADING)].groupby("user").delay.min().rename_axis("account").reset_index()
    same(run(story=g.story), first.sort_values(["delay", "account"])[:20])


def reposted(g, posts):
    pairs = g.posts[["repost_of"]].merge(posts[["id", "user"]], left_on="repost_of", right_on="id")
    counts = pairs.groupby("user").agg(posts=("id", "nunique"), reposts=("id", "size"))
    return top(counts.rename_axis("account").reset_index(), "reposts", "account")


@check
def amplifiers(g, run):
    same(run(story=g.story), reposted(g, g.posts[g.posts.id.isin(g.edges.post_id)]))


@check
def top_amplifiers(g, run):
    same(run(), reposted(g, g.posts))


@check
def timeline(g, run):
    steps = g.edges.assign(hour=g.edges.delay // 7200 * 2).groupby(["hour", "stance"]).size()
    same(run(story=g.story, hours=2), steps.rename("engagements").reset_index())


@check
def debunkers(g, run):
    denials = g.edges[g.edges.stance == "deny"].merge(g.posts[["id", "text"]], left_on="post_id", right_on="id")
    expected = denials.rename(columns={"user": "account"}).sort_values(["delay", "account"])
    same(run(story=g.story), expected[["account", "created_at", "text"]][:20])


@check
def path(g, run):
    graph = nx.Graph(zip(g.engagements.user, g.engagements.article, strict=True))
    start = g.edges.user.min()
    distance, other = max((d, n) for n, d in nx.shortest_path_length(graph, start).items() if n in set(g.users.id))
    found = run(account=start, other=other)
    assert (found.id.iloc[0], found.id.iloc[-1], list(found.step)) == (start, other, list(range(distance + 1)))
    assert all(graph.has_edge(*step) for step in pairwise(found.id))
    assert found.kind.iloc[0] == found.kind.iloc[-1] == "User"


@check
def shared_audience(g, run):
    others = g.engagements[g.engagements.user.isin(g.edges.user) & (g.engagements.article != g.story)]
    shared = others.groupby("article").user.nunique().rename_axis("story").rename("shared_accounts").reset_index()
    same(run(story=g.story), top(shared, "shared_accounts", "story"))


@check
def citations(g, run):
    graph = nx.from_pandas_edgelist(g.citations, edge_attr="weight", create_using=nx.DiGraph)
    source = max(graph, key=graph.degree)
    expected = [["cites", other, weight] for _, other, weight in graph.out_edges(source, "weight")]
    expected += [["cited by", other, weight] for other, _, weight in graph.in_edges(source, "weight")]
    assert sorted(run(source=source)[["relation", "source", "weight"]].to_numpy().tolist()) == sorted(expected)


def nearest(nodes, run, parameter):
    nodes = nodes.dropna(subset="embedding")
    vectors = np.stack(nodes.embedding)
    cosines = vectors[1:] @ vectors[0] / np.linalg.norm(vectors[1:], axis=1) / np.linalg.norm(vectors[0])
    expected = pd.Series(cosines, nodes.id[1:]).nlargest(5)
    found = run(**{parameter: nodes.id.iloc[0]}, limit=5)
    assert list(found[parameter]) == list(expected.index)
    assert list(found.similarity) == pytest.approx(list(expected), abs=1e-5)


@check
def similar_stories(g, run):
    nearest(g.articles, run, "story")


@check
def similar_sources(g, run):
    nearest(g.sources, run, "source")


@check
def similar_accounts(g, run):
    nearest(g.users, run, "account")


@check
def same_picture(g, run):
    a = g.articles.rename(columns={"id": "story"}).sort_values(["published_at", "story"])
    this = a[a.image == "twice"].iloc[0]
    others = a[(a.picture_group == this.picture_group) & (a.story != this.story)]
    same(run(story=this.story), others.assign(identical=others.image == "twice")[["story", "identical"]])
    ungrouped = a[a.image == "not compared yet"].story
    assert list(run(story=ungrouped.iloc[0]).story) == list(ungrouped[1:])
    assert run(story=a[a.image.isna()].story.iloc[0]).empty


def spread_of(g, articles):
    spread = g.engagements[g.engagements.stance.isin(SPREADING)].rename(columns={"user": "account"})
    return spread.merge(articles, left_on="article", right_on="id").groupby("account", as_index=False)


@check
def repeat_spreaders(g, run):
    a = g.articles
    counts = spread_of(g, a[(a.label == "fake") | (a.label.isna() & (a.verdict == "likely fake"))])
    counts = counts.agg(false_stories=("id", "nunique"))
    same(run(limit=999), top(counts[counts.false_stories >= 2], "false_stories", "account", 999))


@check
def low_factuality_backers(g, run):
    articles = g.articles[g.articles.source.isin(g.sources.id[g.sources.factuality == "low"])]
    counts = spread_of(g, articles).agg(stories=("id", "nunique"), sources=("source", "nunique"))
    same(run(), top(counts, "stories", "account"))


@check
def account_stories(g, run):
    account = g.engagements.user.mode()[0]
    own = g.engagements[g.engagements.user == account].rename(columns={"article": "story"})
    same(run(account=account), top(own, "created_at", "story")[["story", "stance", "created_at"]])


@check
def cluster_items(g, run):
    bursts = g.cluster_shares.groupby(["burst", "item"], as_index=False)
    same(run(cluster="c"), bursts.agg(accounts=("user", "size"), first_at=("created_at", "min")))


def write_results(store):
    random = np.random.default_rng(0)
    results = {}
    for name in ("articles", "sources", "users"):
        ids = store.read(name, ["id"]).sort_by("id")[1:]
        results[name] = ids.append_column("embedding", pa.array(random.normal(size=(len(ids), 8)).tolist()))
    verdicts = random.choice(["likely fake", "likely real"], len(results["articles"]))
    results["articles"] = results["articles"].append_column("verdict", pa.array(verdicts))
    images = ["twice", "twice", "rescaled", "other", "not compared yet", "not compared yet"]
    store.upsert("articles", pa.table({"id": results["articles"]["id"][:6], "image": images}))
    groups = pa.array([*"aaab"] + [None] * (len(verdicts) - 4))
    results["articles"] = results["articles"].append_column("picture_group", groups)
    posts = store.read("posts", ["user", "created_at"]).to_pandas().sort_values("user").drop_duplicates("user")[:7]
    shares = posts.assign(cluster="c", kind="link", burst=[1, 1, 1, 2, 2, 2, 2], item=list("aaabbbb"))
    results |= {"clusters": pa.table({"id": ["c"]}), "cluster_shares": pa.table(shares.reset_index(drop=True))}
    store.write_results(Run("score", "fake", "chance", 0), results)


def test_every_named_query_agrees_with_an_independent_computation(db, tmp_path):
    with Workspace(db) as workspace:
        workspace.ingest(write_sample(tmp_path / "week", stories=12))
        write_results(workspace.store)
        with workspace.store.reading():
            g = SimpleNamespace(**{name: workspace.store.read(name).to_pandas() for name in TABLES})
        g.story = g.engagements[g.engagements.stance == "deny"].article.mode()[0]
        g.edges = g.engagements[g.engagements.article == g.story]

        assert set(CHECKS) == set(workspace.query().name)
        for name, agrees in CHECKS.items():
            agrees(g, lambda name=name, **parameters: workspace.query(name, parameters))
        with pytest.raises(NotFoundError, match="No Article has the id 'absent'"):
            workspace.query("cascade", {"story": "absent"})


@pytest.mark.parametrize("query", named_queries().values(), ids=lambda query: query.name)
def test_a_query_declares_what_it_uses(query):
    assert query.doc
    assert set(re.findall(r"\$(\w+)", query.text)) == {parameter.name for parameter in query.parameters}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs the parameter 'story'"),
        ({"story": 1, "k": 2}, "no parameter 'k'"),
        ({"story": 1, "limit": "x"}, "number"),
    ],
)
def test_bad_parameters_are_named(given, message):
    with pytest.raises(InputError, match=message):
        find_query("cascade").bind(given)


def test_show_prints_text_in_which_an_id_stays_text(cli, tmp_path):
    code, out, _ = cli("query", "cascade", "--show", "-p", 'story=1e5"}', "--db", tmp_path)
    assert code == 0
    assert out.startswith(f":param {{story: {json.dumps('1e5' + chr(34) + '}')}, limit: 1000}};")
    assert find_query("cascade").text in out
