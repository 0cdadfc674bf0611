import json
import random

import pytest

from analytics.coordination.clusters import find_clusters
from analytics.coordination.listing import rank_clusters, refresh_clusters
from analytics.detection.explanation import explain
from analytics.evaluation.cuts import until
from benchmarks.planted import Ring, Week
from graphdb.errors import InputError
from graphdb.graph import Graph
from graphdb.locate import open_store
from graphdb.runs import list_runs
from ingest.load import load_files
from tests.analytics.posting import START, load, post, ring

MEMBERS = ["ann", "bob", "cat", "dan"]
RINGS = [
    Ring(12, 14, 30, 0.8, "repost", "busy"),
    Ring(5, 20, 240, 0.9, "link", "ordinary"),
    Ring(8, 12, 60, 0.9, "text", "busy"),
    Ring(6, 15, 20, 0.8, "hashtags", "new"),
    Ring(400, 8, 45, 0.95, "repost", "new", own_items=True),
]


def reposting(burst, _place):
    return {"repost_of": f"target{burst}"}


def found(store, **options):
    return [sorted(members) for members in rank_clusters(store, **options)["members"].to_pylist()]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder, week = tmp_path_factory.mktemp("week"), Week(30_000, 11, RINGS, lifelike=True)
    store = open_store(folder / "db")
    load_files(store, [week.write(folder)])
    return store, week


def test_planted_rings_are_found_whole_and_nothing_else(planted):
    store, week = planted
    assert sorted(found(store)) == sorted(sorted(members) for _, members in week.rings)


def test_the_order_of_rows_does_not_matter(planted):
    store, graph = planted[0], Graph(planted[0])
    reversed_graph = graph.replace(**{name: graph[name][::-1] for name in ("posts", "users", "about", "articles")})
    refresh_clusters(store)
    for name, rows in find_clusters(reversed_graph).items():
        assert sorted(map(str, rows.to_pylist())) == sorted(map(str, store.read(name).to_pylist()))


def test_communities_fans_and_breaking_news_are_no_rings(store, tmp_path):
    load_files(store, [Week(30_000, 12, lifelike=True).write(tmp_path)])
    assert found(store) == []


def test_a_cluster_is_written_with_its_posts_and_times(any_store):
    posts = ring(MEMBERS, reposting)
    load(any_store, posts=[*posts, post("late", "eve", 90_000, repost_of="target0")])
    [cluster] = rank_clusters(any_store).to_pylist()
    assert (cluster["size"], cluster["bursts"], cluster["kinds"], cluster["seconds"]) == (4, 8, ["repost"], 6)
    members = any_store.cypher("MATCH (u:User)-[:MEMBER_OF]->(:Cluster) RETURN u.id AS id ORDER BY id")
    assert members["id"].to_pylist() == MEMBERS

    tables = explain(any_store, cluster["id"]).tables
    shown = {(row["post_id"], row["item"], row["created_at"].isoformat()) for row in tables["posts"].to_pylist()}
    assert shown == {(row["id"], row["repost_of"], row["created_at"]) for row in posts}
    assert tables["shared_items"]["item"].to_pylist() == [f"target{burst}" for burst in range(8)]
    assert tables["ties"]["bursts"].to_pylist() == [8] * 6


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("link", lambda burst, place: {"urls": f"https://www.a.example/{burst}?utm_source={place}"}),
        ("link", lambda burst, _: {"urls": f"https://t.co/short{burst}"}),
        ("repost", lambda burst, place: {"repost_of": f"{MEMBERS[place - 1]}-{burst}" if place else f"t{burst}"}),
        ("object", lambda burst, _: {"objects": [f"image:{burst}"]}),
        ("hashtags", lambda _, place: {"hashtags": ["Vote", "stolen", "wakeup"][:: 1 - 2 * (place % 2)]}),
        (
            "text",
            lambda burst, place: {"text": f"@u{place} " + " ".join(f"W{burst}x{n}" for n in range(9)) + "!" * place},
        ),
        ("text", lambda burst, place: {"text": "".join(chr(0x4E00 + 30 * burst + n) for n in range(20 + place))}),
    ],
)
def test_each_kind_of_share_ties_a_ring(store, kind, content):
    load(store, posts=ring(MEMBERS, content))
    [cluster] = rank_clusters(store).to_pylist()
    assert (sorted(cluster["members"]), cluster["kinds"]) == (MEMBERS, [kind])


def test_stance_edges_without_posts_are_shares_too(store):
    rows = ring(MEMBERS, lambda burst, _: {"article": f"story{burst}", "stance": "share"})
    load(store, engagements=[{name: value for name, value in row.items() if name != "id"} for row in rows])
    assert found(store) == [MEMBERS]


def test_a_graph_that_is_cut_in_time_shows_no_later_ring(store):
    rows = ring(MEMBERS, lambda burst, _: {"article": f"story{burst}", "stance": "share"})
    articles = [{"id": f"story{burst}", "published_at": START.isoformat()} for burst in range(8)]
    load(store, articles=articles, engagements=[{name: row[name] for name in row.keys() - {"id"}} for row in rows])
    assert len(find_clusters(Graph(store))["clusters"]) == 1
    assert len(find_clusters(until(Graph(store), START))["clusters"]) == 0


def test_one_post_is_one_occasion_however_much_it_shares(store):
    def everything(burst, _place):
        words = " ".join(f"word{burst}x{n}" for n in range(8))
        return {"text": f"{words} #a{burst} #b{burst}", "urls": [f"https://a.example/{burst}/{n}" for n in range(9)]}

    load(store, posts=ring(MEMBERS, everything, bursts=2))
    assert found(store) == []
    load(store, posts=ring(MEMBERS, everything, bursts=8))
    assert rank_clusters(store)["bursts"].to_pylist() == [8]


def test_bare_dates_are_not_simultaneous(store):
    posts = ring(MEMBERS, reposting, bursts=20, every=86_400)
    load(store, posts=[row | {"created_at": row["created_at"][:10]} for row in posts])
    assert found(store) == []


def test_platform_bots_are_set_aside(store):
    users = [{"id": "reddit:t2_6l4z3", "handle": "AutoModerator"}]
    load(store, users=users, posts=ring([*MEMBERS, "reddit:t2_6l4z3", "news-ModTeam"], reposting))
    assert found(store) == [MEMBERS]


def test_a_viral_item_takes_linear_work_and_makes_no_cluster(store):
    # All pairs of these would be 450 million.
    viral = [post(f"v{n}", f"fan{n}", random.Random(n).randrange(10), repost_of="viral") for n in range(30_000)]
    load(store, posts=[*viral, *ring(MEMBERS, reposting)])
    assert found(store) == [MEMBERS]


def test_clusters_are_computed_only_when_stale(store):
    load(store, posts=ring(MEMBERS, reposting))
    first = rank_clusters(store)
    assert rank_clusters(store) == first
    assert len(list_runs(store)) == 1
    load(store, posts=ring(["eve", "fay", "gus"], lambda burst, _: {"repost_of": f"other{burst}"}))
    assert first["id"][0] in rank_clusters(store)["id"]
    assert len(found(store)) == 2
    assert found(store, window=1) == []
    with pytest.raises(InputError, match="window"):
        rank_clusters(store, window=0)


@pytest.mark.parametrize("tables", [{"sources": [{"id": "a.example"}]}, {"posts": [{"id": "p", "user": "u"}]}])
def test_data_without_dated_shares_has_no_clusters(store, cli, tables):
    load(store, **tables)
    for command in ("clusters", "coshares"):
        code, out, _ = cli(command, "--json", "--db", store.location)
        assert (code, json.loads(out)) == (0, [])
