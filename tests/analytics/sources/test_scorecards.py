import json
import logging

import pandas as pd
import pyarrow as pa
import pytest
from python_calamine import load_workbook

from analytics.sources.entries import read_entries
from analytics.sources.lookup import match_sources
from analytics.sources.stocktaking import has_moved, take_stock
from graphdb.errors import InputError
from graphdb.graph import Graph
from graphdb.runs import active_run, list_runs
from newsgraph import Workspace

PROBABILITIES = ["low_probability", "mixed_probability", "high_probability"]


def test_every_outlet_is_scored_and_written_back(db, outlets, put):
    with Workspace(db) as workspace:
        truth = pd.Series(outlets(workspace.store))
        put(workspace.store, "sources", [{"id": "bare.example", "factuality": "high"}])
        put(workspace.store, "citations", [{"source": "x.example", "target": "y.example"}])
        cards = workspace.sources().set_index("id")
        stored = workspace.store.read("sources", ["id", "factuality_score"]).to_pandas().set_index("id")
    known, unknown = cards.loc[truth.index], cards.loc[["bare.example", "x.example"]]
    assert (known["predicted_factuality"] == truth)[known["factuality"].isna()].mean() > 0.8
    assert known[PROBABILITIES].sum(axis=1).tolist() == pytest.approx([1] * 90)
    assert known["factuality_score"].tolist() == pytest.approx((known[PROBABILITIES] @ [0, 0.5, 1]).tolist())
    assert {"features.signal", "graph.links"} <= set(known["factuality_channels"].iloc[0])
    assert set(unknown["predicted_factuality"]) == set(cards["predicted_bias"]) == {"unknown"}
    assert unknown[["factuality_score", *PROBABILITIES]].isna().all(axis=None)
    assert cards["factuality_score"].dropna().is_monotonic_increasing
    assert stored["factuality_score"].dropna().to_dict() == cards["factuality_score"].dropna().to_dict()


def test_a_prediction_does_not_echo_the_outlets_own_rating(workspace, outlets, put):
    truth = outlets(workspace.store)
    wrong = [f"o{n}.example" for n in (3, 6, 9, 12)]
    put(workspace.store, "sources", [{"id": id, "factuality": "high"} for id in wrong])
    cards = workspace.sources(wrong)
    assert cards["factuality"].tolist() == ["high"] * 4
    assert cards["predicted_factuality"].tolist() == [truth[id] for id in wrong]


def test_ids_and_row_order_change_no_score(tmp_path, outlets):
    scores = []
    for name, order in (("o{}".format, list), (lambda n: f"z{n * 37 % 90}", lambda rows: rows[::-1])):
        with Workspace(tmp_path / name(0)) as workspace:
            scores.append(workspace.sources(list(outlets(workspace.store, name, order)))["factuality_score"].tolist())
    assert scores[0] == pytest.approx(scores[1], abs=0.01)


def test_results_are_computed_only_when_out_of_date(workspace, outlets, put):
    outlets(workspace.store)
    workspace.train(task="factuality", settings={"combine": "ensemble", "without": "graph", "most_rated": 60})
    first, runs = workspace.sources(), list_runs(workspace.store)
    assert workspace.sources(limit=3).equals(first[:3])
    assert list_runs(workspace.store) == runs
    assert [run.kind for run in runs].count("train") == 1
    one = workspace.score("o5.example", task="factuality")
    assert one["factuality_score"][0] == pytest.approx(
        first.set_index("id")["factuality_score"]["o5.example"], abs=1e-4
    )

    put(workspace.store, "sources", [{"id": "new.example"}])
    put(workspace.store, "features", [{"node": "new.example", "channel": "signal", "vector": [0, 0, 3, 0]}])
    assert workspace.sources(["new.example"])["predicted_factuality"][0] == "high"
    assert active_run(workspace.store, "factuality", "train") in runs

    put(workspace.store, "sources", [{"id": "new.example", "factuality": "high"}])
    workspace.sources()
    assert active_run(workspace.store, "factuality", "train") not in runs
    metrics = active_run(workspace.store, "factuality", "train").metrics
    assert (metrics["strategy"], metrics["outlets"], metrics["channels"]) == ("ensemble", 60, 2)


def test_new_evidence_about_rated_outlets_calls_for_a_refit_once_it_amounts_to_something(store, put):
    def publish(numbers):
        put(store, "articles", [{"id": f"a{number}", "source": "rated"} for number in numbers])

    def stock():
        return take_stock(Graph(store), pa.chunked_array([["rated"]]))

    publish(range(20))
    before = stock()
    publish([20])
    put(store, "features", [{"node": "unrated", "channel": "signal", "vector": [1]}])
    assert not has_moved(before, stock())
    publish(range(23))
    assert has_moved(before, before := stock())
    for vector in ([1], [2]):
        put(store, "features", [{"node": "rated", "channel": "signal", "vector": vector}])
        assert has_moved(before, before := stock())


def test_without_ratings_the_articles_decide_and_it_is_said(workspace, put, caplog):
    caplog.set_level(logging.INFO, "newsgraph")
    labels = {"a1": "fake", "a2": "fake", "a3": "fake", "b1": "real", "c1": None}
    put(workspace.store, "articles", [{"id": id, "source": id[0], "label": label} for id, label in labels.items()])
    cards = workspace.sources()
    assert cards["factuality_score"][:2].tolist() == pytest.approx([1 / 5, 2 / 3])
    assert cards["predicted_factuality"].tolist() == ["low", "mixed", "unknown"]
    assert "from the scores of each outlet's articles" in caplog.text


@pytest.mark.parametrize(("vector", "reason"), [(None, "Too little is known"), ([1, 2, 3], "no better than chance")])
def test_ratings_that_nothing_explains_give_no_guess(workspace, put, vector, reason):
    put(workspace.store, "sources", [{"id": str(n), "bias": ("left", "right")[n % 2]} for n in range(24)])
    if vector:
        put(workspace.store, "features", [{"node": str(n), "channel": "c", "vector": [n // 2 % 3]} for n in range(24)])
    assert set(workspace.sources()["predicted_bias"]) == {"unknown"}
    assert reason in workspace.explain("0").summary["bias_note"]


def test_a_graph_without_sources_has_no_rows(workspace, put):
    put(workspace.store, "users", [{"id": "u"}])
    assert workspace.sources().empty
    assert workspace.sources(["a.com"])["predicted_factuality"].tolist() == ["unknown"]


def test_every_spelling_finds_its_source_and_no_other(store, put):
    ids = ["a.com", "www.b.org", "news.c.com", "c.com", "d.org/review", "wordpress.com", "medium.com", "Daily"]
    put(store, "sources", [{"id": id} for id in ids])
    expected = {
        "HTTP://WWW.A.com/story?utm_source=x": "a.com",
        "https://web.archive.org/web/2020/https://blog.a.com/x": "a.com",
        "b.org": "www.b.org",
        "news.c.com/x": "news.c.com",
        "sport.c.com": "c.com",
        "https://d.org/review/2020": "d.org/review",
        "daily": "Daily",
        **dict.fromkeys(["d.org/reviews", "me.wordpress.com", "medium.com/@me/x", "a.com.evil.net", "", "no such"]),
    }
    assert match_sources(store, list(expected)) == list(expected.values())


@pytest.mark.parametrize(
    "content",
    [
        "a.com\n\n# a remark\nb.org/x,y\n",
        '\ufeffnote,Domain\nfirst,a.com\nsecond,"b.org/x,y"\n',
        "Title;Web page\nThe first;a.com\nThe second;b.org/x,y\n",
        '[{"url": "a.com"}, {"url": "b.org/x,y"}]',
    ],
)
def test_lists_are_read_with_or_without_a_header(tmp_path, content):
    (tmp_path / "list").write_text(content)
    assert read_entries(tmp_path / "list") == ["a.com", "b.org/x,y"]


@pytest.mark.parametrize(
    "content", ["a-b.com\nc.org \n", "a-b.com,The AB\nc.org,The C\n", "a-b.com, c.org", "a-b.com,c.org"]
)
def test_a_list_without_headings_keeps_its_first_entry(tmp_path, content):
    (tmp_path / "list.csv").write_text(content + "\nno address\n")
    assert read_entries(tmp_path / "list.csv") == ["a-b.com", "c.org", "no address"]


def test_a_sheet_without_headings_keeps_its_first_entry(tmp_path):
    pd.DataFrame([["The AB", "a-b.com"], ["The C", "c.org"]]).to_excel(tmp_path / "l.xlsx", index=False, header=False)
    assert read_entries(tmp_path / "l.xlsx") == ["a-b.com", "c.org"]


def test_without_scores_shared_outlets_rated_low_come_first(workspace, put):
    put(workspace.store, "sources", [{"id": f"{name}.example", "factuality": "low"} for name in ("a", "z")])
    put(workspace.store, "articles", [{"id": str(n), "source": f"{name}.example"} for n, name in enumerate("bbz")])
    assert workspace.sources()["id"].tolist() == ["z.example", "b.example", "a.example"]


@pytest.mark.parametrize("content", [b"", b"domain\n", b"\x00\x01\x02", b"caf\xe9.com\n"])
def test_an_unusable_list_is_refused(tmp_path, content):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(InputError):
        read_entries(tmp_path / "list")


def test_the_command_scores_a_list_in_its_order(workspace, outlets, cli, tmp_path):
    outlets(workspace.store)
    entries = ["https://www.O5.example/story", "nowhere.example", "o0.example", "o5.example"]
    pd.DataFrame({"url": entries}).to_excel(tmp_path / "list.xlsx", index=False)
    command = ("sources", tmp_path / "list.xlsx", "--db", tmp_path / "db")
    rows = json.loads(cli(*command, "--json")[1])
    assert [row["input"] for row in rows] == entries
    assert [row["predicted_factuality"] for row in rows] == ["high", "unknown", "low", "high"]
    assert "predicted factuality" in " ".join(cli(*command)[1].split())

    def read_excel(path):
        header, *rows = load_workbook(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
        return pd.DataFrame(rows, columns=header)

    for suffix, read in ((".csv", pd.read_csv), (".xlsx", read_excel), (".parquet", pd.read_parquet)):
        assert cli(*command, "--output", tmp_path / f"out{suffix}")[0] == 0
        assert read(tmp_path / f"out{suffix}")["id"].tolist() == [row["id"] for row in rows]


def test_explain_gives_each_channels_verdict_and_the_rated_neighbours(workspace, outlets):
    outlets(workspace.store)
    evidence = workspace.explain("https://o5.example/about")
    channels, neighbours = evidence.tables["factuality_channels"], evidence.tables["rated_neighbours"]
    assert (evidence.id, evidence.summary["predicted_factuality"]) == ("o5.example", "high")
    assert channels["weight"].sum() == pytest.approx(1)
    assert channels.set_index("channel").loc["graph.links", ["low", "mixed", "high"]].idxmax() == "high"
    assert neighbours["factuality"].mode()[0] == "high"
