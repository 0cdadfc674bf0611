import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from graphdb.runs import list_runs
from newsgraph import InputError, ModelError, NotFoundError, Workspace

QUICK = {"fang_epochs": 0, "text_model": "none"}


def stored(workspace, table="articles"):
    return workspace.store.read(table).to_pandas().set_index("id").sort_index()


def add_story(workspace):
    """A new article that the accounts of a known fake one pass on."""
    fake = stored(workspace).query("label == 'fake'").index[0]
    users = workspace.store.read("engagements", ["user"], {"article": [fake]})["user"].unique()
    workspace.store.upsert("articles", pa.table({"id": ["new"], "title": ["Leaked memo: the flood was planned"]}))
    rows = [{"user": user, "article": "new", "key": "k", "delay": 60.0} for user in users.to_pylist()]
    workspace.store.upsert("engagements", pa.Table.from_pylist(rows))


def test_scores_embeddings_and_attention_are_written_back(scored):
    articles = stored(scored)
    assert articles["fake_probability"].between(0, 1).all()
    assert list(articles["verdict"] == "likely fake") == list(articles["fake_probability"] >= 0.7)
    assert set(articles["fake_run"]) == {list_runs(scored.store)[-1].id}
    for table in ("articles", "sources", "users"):
        assert stored(scored, table)["embedding"].notna().all()
    attention = scored.store.read("attention").to_pandas().sort_values("place").groupby("article")
    assert attention.size().max() == 5
    assert attention["weight"].is_monotonic_decreasing.all()


@pytest.mark.parametrize("rows_worth_pulling", [10**6, 0])
def test_a_neighbourhood_gives_the_scores_of_a_full_pass(scored, monkeypatch, rows_worth_pulling):
    monkeypatch.setattr("graphdb.graph._FEW_ROWS", rows_worth_pulling)
    add_story(scored)
    before = stored(scored)
    assert list(scored.score(new=True)["id"]) == ["new"]
    assert stored(scored)["fake_run"].drop("new").equals(before["fake_run"].drop("new"))
    some = [before["label"].first_valid_index(), before.index[before["label"].isna()][0]]
    scored.score(some)
    part = stored(scored).loc[["new", *some]]
    scored.score()
    whole = stored(scored).loc[part.index]
    assert list(part["fake_probability"]) == pytest.approx(list(whole["fake_probability"]), abs=1e-5)
    assert np.stack(part["embedding"]) == pytest.approx(np.stack(whole["embedding"]), abs=1e-5)


def test_new_means_added_or_touched_since_the_last_scoring(db, week_files):
    with Workspace(db) as workspace:
        workspace.ingest(week_files)
        workspace.train(settings=QUICK)
        old = workspace.score()["id"][3]
        assert workspace.score(new=True).empty
        add_story(workspace)
        workspace.store.upsert("engagements", pa.table({"user": ["late"], "article": [old], "key": ["k"]}))
        assert list(workspace.score(new=True)["id"]) == sorted(["new", old])
        assert workspace.score(new=True).empty


def test_a_saved_model_works_from_another_home(db, week_files, tmp_path, monkeypatch):
    with Workspace(db) as first:
        first.ingest(week_files)
        first.train(settings=QUICK)
        id, expected = first.score().loc[7, ["id", "fake_probability"]]
    for name in ("HOME", "NEWSGRAPH_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    with Workspace(db) as second:
        assert second.score(id)["fake_probability"][0] == pytest.approx(expected, abs=1e-5)


def test_articles_computes_only_what_is_out_of_date(week):
    def runs_after_listing():
        known = len(list_runs(week.store))
        assert week.articles()["fake_probability"].is_monotonic_decreasing
        return [run.kind for run in list_runs(week.store)[known:]]

    week.train(settings=QUICK, seed=3)
    assert runs_after_listing() == ["score"]
    assert runs_after_listing() == []
    add_story(week)
    week.score(new=True)
    assert runs_after_listing() == ["score"]
    week.store.upsert("articles", pa.table({"id": ["new"], "label": ["fake"]}))
    assert runs_after_listing() == ["train", "score"]
    assert list_runs(week.store)[-2].settings == list_runs(week.store)[0].settings


def test_a_model_without_embeddings_clears_those_of_the_last(scored):
    scored.train(settings=QUICK)
    scored.score()
    assert stored(scored, "users")["embedding"].isna().all()
    assert not len(scored.store.read("attention"))


def test_without_labels_stories_are_ranked_by_reach(workspace, cli):
    rows = {"user": ["u", "u", "v"], "article": ["small", "big", "big"], "key": ["k"] * 3}
    workspace.store.upsert("engagements", pa.table(rows))
    code, out, err = cli("articles", "--json", "--db", workspace.store.location)
    assert (code, [(row["id"], row["accounts"]) for row in json.loads(out)]) == (0, [("big", 2), ("small", 1)])
    assert "Labels would add" in err
    assert workspace.explain("big").summary["note"].startswith("No score.")


def test_a_limit_gives_the_top_of_the_whole_ranking(scored):
    ranked = scored.articles()
    tied = pa.table({"id": ranked["id"][2:12].tolist(), "fake_probability": [ranked["fake_probability"][2]] * 10})
    scored.store.overwrite("articles", tied)
    ranked = scored.articles().to_dict("list")
    for limit in (1, 5):
        assert scored.articles(limit=limit)[["id", "accounts"]].to_dict("list") == {
            name: ranked[name][:limit] for name in ("id", "accounts")
        }


def test_errors_name_the_remedy(workspace):
    workspace.store.upsert("articles", pa.table({"id": list("abcdefghijkl"), "label": ["fake"] * 10 + ["real"] * 2}))
    with pytest.raises(ModelError, match=r"there are 2 real, 10 fake\. Ingest"):
        workspace.train()
    with pytest.raises(NotFoundError, match="newsgraph train"):
        workspace.score()
    with pytest.raises(NotFoundError, match="Choose from blend"):
        workspace.train("oracle")
    with pytest.raises(NotFoundError, match="has the id 'z'"):
        workspace.explain("z")


@pytest.mark.parametrize("settings", [{"depth": 3}, {"fang_epochs": "many"}, {"fang_epochs": -1}, {"seed": 4}])
def test_a_bad_setting_is_refused(week, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        week.train(settings=settings)


def test_articles_about_which_nothing_is_known_get_no_verdict(workspace):
    ids = [str(number) for number in range(50)]
    workspace.store.upsert("articles", pa.table({"id": ids, "label": ["fake"] * 5 + ["real"] * 45}))
    articles = workspace.articles()
    assert set(articles["verdict"]) == {"not enough evidence"}
    assert list(articles["fake_probability"]) == pytest.approx([0.1] * 50, abs=0.01)


def test_explain_accounts_for_the_written_score(scored, cli):
    articles = stored(scored)
    id = articles.query("label == 'fake'").index[0]
    evidence = scored.explain(id)
    assert evidence.summary["fake_probability"] == pytest.approx(articles["fake_probability"][id], abs=1e-5)
    assert evidence.tables["evidence"]["share"].sum() == pytest.approx(1)
    weights = evidence.tables["attention"]["weight"]
    assert weights.sum() == pytest.approx(1)
    assert weights.max() > 1.2 * weights.min()
    written = scored.store.read("attention", ["weight"], {"article": [id]})["weight"].to_pylist()
    assert sorted(written, reverse=True) == pytest.approx(list(weights[:5]), abs=1e-5)
    assert id not in set(evidence.tables["nearest_labelled_stories"]["story"])
    engagements = len(scored.store.read("engagements", where={"article": [id]}))
    assert evidence.tables["stance_over_time"].drop(columns="period").sum().sum() == engagements
    others = articles[articles["source"] == articles["source"][id]].drop(id)
    assert evidence.tables["source_record"]["labelled_fake"][0] == (others["label"] == "fake").sum()

    printed = json.loads(cli("explain", id, "--json", "--db", scored.store.location)[1])
    assert set(printed["tables"]["attention"][0]) >= {"user", "stance", "delay", "weight"}
    assert "Nearest labelled stories" in cli("explain", id, "--db", scored.store.location)[1]


@pytest.mark.parametrize("task", ["rumour", "veracity", "rumour_class"])
def test_the_rumour_tasks_write_their_own_columns(week, task):
    articles = stored(week).dropna(subset="label")
    labels = pd.DataFrame({"rumour": articles["label"] == "fake"}).reset_index()
    week.store.upsert("articles", pa.Table.from_pandas(labels))
    week.train(task=task, settings=QUICK)
    week.score(task=task)
    after = stored(week)
    assert after[f"{task}_probability"].notna().all()
    assert after["fake_probability"].isna().all()


def test_evaluate_reports_baselines_and_changes_nothing(week, cli, tmp_path):
    state, plot, rows = week.store.state(), tmp_path / "plot.png", tmp_path / "rows.csv"
    options = ["--set", "fang_epochs=0", "--folds", 3, "--plot", plot, "--predictions", rows]
    code, out, _ = cli("evaluate", *options, "--json", "--db", week.store.location)
    figures = {row["model"]: row for row in json.loads(out)}
    assert (code, list(figures)) == (0, ["blend", "majority", "source", "text"])
    assert figures["blend"]["auc_low"] > figures["majority"]["auc"] == 0.5
    assert len(pd.read_csv(rows)) == 4 * stored(week)["label"].count()
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert week.store.state() == state
    assert "By class" in cli("evaluate", "-m", "majority", "--db", week.store.location)[1]
