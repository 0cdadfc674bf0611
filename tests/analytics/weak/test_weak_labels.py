import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from analytics.evaluation.harness import Trial
from analytics.evaluation.protocol import Protocol
from analytics.weak.listing import refresh_weak_labels
from graphdb.errors import InputError, ModelError
from graphdb.runs import list_runs
from newsgraph import Workspace

QUICK = {"text_model": "none", "bags": 10, "bag_size": 20}
BLEND = {"text_model": "none", "fang_epochs": 0}
POOL, UNREPORTED = slice(80, 140), slice(140, None)


def stored(workspace, *columns):
    return workspace.store.read("articles", ["id", *columns]).sort_by("id").to_pandas()


def later_auc(workspace, stories, model, settings):
    """On the new topics' stories that nobody reported."""
    workspace.train(model, settings=settings)
    later = stories[UNREPORTED]
    return roc_auc_score(later["label"] == "fake", workspace.score(list(later["id"]))["fake_probability"])


def test_reports_teach_new_topics_and_weak_labels_stay_apart(db, reported_files, stories):
    with Workspace(db) as workspace:
        workspace.ingest(reported_files)
        assert later_auc(workspace, stories, "wefend", QUICK | {"supervision": "labelled"}) < 0.8
        assert stored(workspace, "weak_probability")["weak_probability"].isna().all()

        assert later_auc(workspace, stories, "wefend", QUICK) > 0.95
        rows = stored(workspace, "label", "weak_probability", "weak_kept", "weak_run")
        assert rows["label"].notna().tolist() == [number < 80 for number in range(160)]
        for column in ("weak_probability", "weak_kept", "weak_run"):
            assert rows[column].notna().tolist() == [80 <= number < 140 for number in range(160)]
        assert ((rows["weak_probability"] > 0.5) == (stories["label"] == "fake"))[POOL].all()
        kept = workspace.cypher("MATCH (a:Article) WHERE a.weak_kept RETURN count(a) AS kept")["kept"][0]
        assert kept == rows["weak_kept"].sum() > 0


def test_blend_learns_from_weak_labels_only_when_asked(reported, stories):
    reported.annotate(settings=QUICK)
    assert later_auc(reported, stories, "blend", BLEND) < 0.8
    assert later_auc(reported, stories, "blend", BLEND | {"weak_labels": True}) > 0.95
    nearest = reported.explain("s150").tables.get("nearest_labelled_stories", pd.DataFrame({"story": []}))
    assert set(nearest["story"]) <= set(stories["id"][:80])


@pytest.mark.parametrize(
    "settings",
    [
        {"supervision": "weak", "selection": "all"},
        {"selection": "random", "share": 0.5},
        {"preset": "paper", "epochs": 3, "batch_size": 10, "rounds": 2, "selection": "confidence", "share": 1.0},
    ],
)
def test_the_comparisons_learn_the_new_topics(reported, stories, settings):
    assert later_auc(reported, stories, "wefend", QUICK | settings) > 0.9


@pytest.mark.parametrize(
    "settings",
    [{"preset": "paper", "rounds": 2}, {"detector": "lstm", "supervision": "semi"}, {"detector": "forest"}],
)
def test_the_papers_other_settings_score_every_story(reported, settings):
    reported.train("wefend", settings=QUICK | {"epochs": 1} | settings)
    assert reported.score()["fake_probability"].between(0, 1).sum() == 160
    assert stored(reported, "weak_kept")["weak_kept"].count() == (0 if "supervision" in settings else 60)


def test_the_simple_filters_keep_as_many_as_the_selector(reported):
    settings = QUICK | {"prior": 0.0, "bags": 1}
    kept = [
        reported.annotate(settings=settings | {"selection": name}, seed=1)["weak_kept"].sum()
        for name in ("selector", "confidence", "random")
    ]
    assert 0 < kept[0] == kept[1] == kept[2] < 60


@pytest.mark.parametrize(("model", "settings"), [("wefend", QUICK), ("blend", BLEND | {"weak_labels": True})])
def test_test_labels_test_reports_and_stored_weak_labels_change_no_score(reported, stories, model, settings):
    store, tested = reported.store, stories[120:140]
    parts = {"scheme": ["s"] * 100, "fold": [0] * 100, "part": ["train"] * 80 + ["test"] * 20}
    store.upsert("splits", pa.table(parts | {"item": [*stories["id"][:80], *tested["id"]]}))

    def scores(labels):
        store.upsert("articles", pa.table({"id": list(tested["id"]), "label": list(labels)}))
        return Trial(store, protocol=Protocol("given")).run(model, settings).probabilities[:, 1]

    expected = scores(tested["label"])
    assert roc_auc_score(tested["label"] == "fake", expected) > 0.95
    assert not list_runs(store)

    posts = store.read("about", ["post"], {"article": list(tested["id"])})["post"]
    store.upsert("posts", pa.table({"id": posts, "text": ["this is a hoax"] * len(posts)}))
    store.overwrite("articles", pa.table({"id": list(stories["id"]), "weak_probability": [1.0] * 160}))
    assert scores(tested["label"].map({"fake": "real", "real": "fake"})) == pytest.approx(expected, abs=1e-5)


def test_ids_and_row_order_change_no_weak_label(reported, workspace, reported_files, tmp_path):
    for name, column in (("articles", "id"), ("reports", "article")):
        rows = pd.read_csv(reported_files / f"{name}.csv").sample(frac=1, random_state=0)
        rows.assign(**{column: rows[column].str[::-1]}).to_csv(tmp_path / f"{name}.csv", index=False)
    workspace.ingest(tmp_path / "articles.csv", tmp_path / "reports.csv")
    first, second = (each.annotate(settings=QUICK).sort_values("title") for each in (reported, workspace))
    assert first["weak_probability"].tolist() == pytest.approx(second["weak_probability"].tolist())
    assert first["weak_kept"].tolist() == second["weak_kept"].tolist()


def test_annotate_ranks_and_renews_only_what_is_out_of_date(reported, cli):
    ranked = reported.annotate(settings=QUICK)
    assert len(ranked) == 60
    assert ranked["weak_probability"].is_monotonic_decreasing
    code, out, _ = cli("annotate", "--db", reported.store.location, "--json", "--limit", 3)
    assert (code, [row["id"] for row in json.loads(out)]) == (0, list(ranked["id"][:3]))
    assert len(list_runs(reported.store)) == 1

    reported.store.upsert("articles", pa.table({"id": [ranked["id"][0]], "label": ["real"]}))
    refresh_weak_labels(reported.store)
    assert set(reported.annotate()["id"]) == set(ranked["id"][1:])
    assert [run.settings["bags"] for run in list_runs(reported.store)] == [10, 10]


def test_without_reports_the_error_names_the_remedy(reported):
    with pytest.raises(ModelError, match="reports=replies"):
        reported.train("wefend", settings=QUICK | {"reports": "replies"})
    assert not list_runs(reported.store)


def test_with_every_story_labelled_there_is_nothing_to_annotate(reported, stories):
    reported.store.upsert("articles", pa.Table.from_pandas(stories[["id", "label"]]))
    assert reported.train("wefend", settings=QUICK)["weak_labels"][0] == 0
    assert reported.annotate().empty


def test_drift_shows_the_content_model_fall_and_the_report_model_hold(reported, stories, cli, tmp_path):
    reported.store.upsert("articles", pa.Table.from_pandas(stories[["id", "label"]]))
    cut = stories["published_at"][79].to_pydatetime()
    table = reported.evaluate(drift=True, cut=cut, repeats=3, settings=QUICK)
    auc = table.set_index(["model", "period"])["auc"]
    assert auc["content", "later"] < 0.8
    assert np.all(auc.drop(("content", "later")) > 0.95)
    assert table[["trained", "tested"]].to_numpy().tolist() == [[64, 16]] * 4

    plot, db = tmp_path / "drift.svg", reported.store.location
    code, out, _ = cli("evaluate", "--db", db, "--drift", "--set", "text_model=none", "--plot", plot)
    assert (code, "later" in out, "later period, fake" in plot.read_text()) == (0, True, True)
    with pytest.raises(InputError, match="Leave out"):
        reported.evaluate("fang", drift=True)
    with pytest.raises(ModelError, match="move --cut"):
        reported.evaluate(drift=True, cut=stories["published_at"][138].to_pydatetime(), settings=QUICK)
