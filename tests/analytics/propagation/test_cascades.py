from collections import Counter
from random import Random

import networkx as nx
import pandas as pd
import pytest


def load(workspace, folder, **tables):
    for name, rows in tables.items():
        pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)
    workspace.ingest(*(folder / f"{name}.csv" for name in tables))


def test_measures_agree_with_networkx(workspace, tmp_path):
    random, posts, trees = Random(0), [], {}
    for story, sizes in {"one": [1], "deep": [150], "several": [40, 2, 1, 9]}.items():
        for size in sizes:
            tree = nx.DiGraph()
            for _ in range(size):
                post = {"id": f"p{len(posts)}", "created_at": 1_700_000_000 + 7 * len(posts)}
                # Some authors have deleted their accounts.
                post["user"] = f"u{random.randrange(400)}" if random.random() < 0.9 else None
                if tree:
                    parent = random.choice(list(tree)[-5:])
                    post[random.choice(["reply_to", "repost_of", "quote_of"])] = parent
                    tree.add_edge(parent, post["id"])
                tree.add_node(post["id"])
                posts.append(post | {"story": story, "article": story if len(tree) == 1 else None})
            trees.setdefault(story, []).append(tree)
    posts = pd.DataFrame(posts)
    load(workspace, tmp_path, posts=posts.drop(columns="story"))

    found = workspace.cascades().set_index("id")
    assert list(found.index) == ["deep", "several", "one"]
    for story, forest in trees.items():
        depths = Counter(d for tree in forest for d in nx.shortest_path_length(tree, next(iter(tree))).values())
        pairs = sum(len(tree) * (len(tree) - 1) / 2 for tree in forest)
        steps = sum(nx.wiener_index(tree.to_undirected()) for tree in forest)
        own = posts[posts.story == story]
        arrivals = own.groupby("user").created_at.min().sort_values() - own.created_at.min()
        expected = [depths.total(), max(depths), max(depths.values()), steps / pairs if pairs else None]
        expected += [arrivals.iloc[n - 1] if len(arrivals) >= n else None for n in (10, 100)]
        assert [None if pd.isna(value) else value for value in found.loc[story][1:]] == pytest.approx(expected)


def test_without_posts_only_size_and_speed_are_known(workspace, tmp_path):
    load(workspace, tmp_path, engagements=[{"user": f"u{n}", "article": "a", "delay": 10 * n} for n in range(12)])
    [row] = workspace.cascades().to_dict("records")
    assert (row["cascade_size"], row["seconds_to_10_accounts"]) == (12, 90)
    assert pd.isna(row["cascade_depth"])

    version = workspace.store.state().version
    workspace.cascades()
    assert workspace.store.state().version == version
    load(workspace, tmp_path, engagements=[{"user": "late", "article": "a", "delay": 999}])
    assert list(workspace.cascades().cascade_size) == [13]


def test_a_story_that_another_command_loads_meanwhile_is_left_for_the_next_run(workspace, tmp_path, monkeypatch):
    load(workspace, tmp_path, posts=[{"id": story, "user": "ann", "article": story} for story in ("early", "late")])
    read = workspace.store.read

    def as_if_read_before_the_load(table, columns=None, where=None):
        return read(table, columns, {"id": ["early"]} if columns == ["id", "published_at"] else where)

    monkeypatch.setattr(workspace.store, "read", as_if_read_before_the_load)
    assert workspace.cascades().set_index("id")["cascade_size"].dropna().to_dict() == {"early": 1}


def test_communities_split_two_camps_and_measure_their_agreement(workspace, tmp_path):
    edges = [(f"a{n}", f"x{s}", "share") for n in range(8) for s in range(3)]
    edges += [(f"b{n}", f"y{s}", "share") for n in range(6) for s in range(3)]
    edges += [("b0", "x0", "deny"), ("b1", "x0", "deny"), ("b2", "x0", "query"), ("b3", "x0", "support")]
    edges += [("loner", "x0", "comment")]
    labels = [{"id": f"{camp}{s}", "label": label} for camp, label in (("x", "fake"), ("y", "real")) for s in range(3)]
    load(workspace, tmp_path, engagements=pd.DataFrame(edges, columns=["user", "article", "stance"]), articles=labels)

    found = workspace.communities()
    assert list(found.accounts) == [8, 6]
    assert list(found.one_sidedness) == pytest.approx([1, (18 + 2) / (18 + 4)])
    assert list(found.fake_share) == pytest.approx([1, 1 / 19])
    users = workspace.store.read("users", ["id", "community"]).to_pylist()
    assert {(user["id"][0], user["community"]) for user in users} == {("a", 1), ("b", 2), ("l", None)}


def test_a_graph_of_sources_alone_has_no_cascades_or_communities(workspace, tmp_path):
    load(workspace, tmp_path, sources=[{"id": "outlet.example", "name": "Outlet"}])
    assert workspace.cascades().empty
    assert workspace.communities().empty
