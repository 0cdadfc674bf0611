import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from analytics.evaluation.metrics import Scored
from analytics.evaluation.protocol import Protocol
from analytics.studies.attention import by_window
from analytics.studies.comparisons import compare
from analytics.studies.embeddings import cluster_figures
from analytics.studies.setup import Setup
from graphdb.errors import InputError, NotFoundError
from newsgraph import Workspace

QUICK = {"text_model": "none", "epochs": 1, "batch_size": 256, "max_engagements": 5}


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """Even sources publish fakes, which draw quick reactions, and are rated low in a rater's own words."""
    ids, sources, fake = [f"a{n}" for n in range(200)], [f"s{n % 20}" for n in range(200)], np.arange(200) % 2 == 0
    tables = {
        "articles": {"id": ids, "source": sources, "label": np.where(fake, "fake", "real"), "title": ids},
        "engagements": {
            "user": [f"u{n % 90}" for n in range(600)],
            "article": ids * 3,
            "key": [str(n) for n in range(600)],
            "stance": ["share"] * 600,
            "delay": np.tile(np.where(fake, 60.0, 100_000.0), 3) + np.arange(600),
        },
        "ratings": {"id": sources[:20], "source": sources[:20], "original": ["very_low", "High"] * 9 + ["mixed"] * 2},
    }
    with Workspace(tmp_path_factory.mktemp("studies") / "db") as workspace:
        for name, columns in tables.items():
            workspace.store.upsert(name, pa.table(columns))
        yield workspace


@pytest.mark.parametrize(
    ("name", "rows"), [("baselines", 6), ("ablations", 6), ("attention", 8), ("embeddings", 2), ("sources", 4)]
)
def test_a_study_gives_a_table_and_a_plot_and_writes_nothing(week, tmp_path, name, rows):
    version = week.store.state().version
    table = week.study(name, folds=2, settings=QUICK, plot=tmp_path / "study.png")
    assert len(table) == rows
    assert table.notna().all(axis=None)
    assert (tmp_path / "study.png").read_bytes().startswith(b"\x89PNG")
    assert week.store.state().version == version
    if name == "attention":
        assert table.query("attention > 0")[["label", "window"]].values.tolist() == [
            ["fake", "0-12 h"],
            ["real", "12-36 h"],
        ]
    elif name in ("baselines", "sources"):
        assert table.set_index("model").loc["source's fake rate", "auc"] == 1


def test_the_order_of_a_stores_rows_changes_no_bit_of_the_vectors(week, monkeypatch):
    def vectors():
        trial = Setup(week.store, Protocol(folds=2), QUICK, "cpu").trial()
        prediction = trial.fitted(trial.folds[0], "fang", QUICK, "cpu").predict(trial.graph, trial.ids([0]), embed=True)
        return prediction.embeddings["articles"].sort_by("id")

    def shuffled(*arguments):
        rows = read(*arguments)
        return rows.take(np.random.default_rng(0).permutation(len(rows)))

    read, expected = week.store.read, vectors()
    monkeypatch.setattr(week.store, "read", shuffled)
    assert vectors() == expected


def test_the_labels_study_trains_on_growing_shares(week, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("analytics.studies.scarce_labels._MODELS", ("fang",))
    parts = ["train"] * 150 + ["test"] * 50
    ids = [f"a{n}" for n in range(200)]
    week.store.upsert("splits", pa.table({"scheme": ["own"] * 200, "fold": [0] * 200, "item": ids, "part": parts}))
    settings = [f"--set={name}={value}" for name, value in QUICK.items()]
    options = ["--split=given", "--json", "--plot", tmp_path / "labels.svg", "--db", week.store.location]
    code, printed, _ = cli("study", "labels", *options, *settings)
    assert code == 0
    assert [row["training"] for row in json.loads(printed) if row["model"] == "fang"] == [16, 46, 76, 106, 136]
    assert "source's fake rate" in (tmp_path / "labels.svg").read_text()


def test_mistakes_are_refused_before_any_training(week, tmp_path):
    with pytest.raises(NotFoundError, match="Choose from baselines"):
        week.study("nothing")
    with pytest.raises(InputError, match="no setting 'epoch'"):
        week.study("baselines", settings={"epoch": 1})
    with pytest.raises(InputError, match="Cannot write"):
        week.study("baselines", plot=tmp_path / "plot.txt")
    with pytest.raises(InputError, match="there are 9 and 9"):
        week.study("sources", folds=10)


def test_differences_are_paired():
    random = np.random.default_rng(0)
    target, fold = np.arange(200) % 2, np.arange(200) // 100
    good = target + random.normal(size=200)
    scores = {"good": good, "nearly": good + random.normal(0, 0.05, 200), "noise": random.normal(size=200)}
    scored = {
        name: Scored(np.arange(200), fold * 0, fold, target, np.column_stack([-values, values]))
        for name, values in scores.items()
    }
    first, nearly, noise = compare(scored, 0, "").table.to_pylist()
    assert first["auc"] == pytest.approx(np.mean([roc_auc_score(target[fold == n], good[fold == n]) for n in (0, 1)]))
    assert nearly["difference_high"] - nearly["difference_low"] < (first["auc_high"] - first["auc_low"]) / 5
    assert noise["difference_high"] < 0


def test_each_article_counts_once_in_the_windows():
    hours, weights = [1, 12, 0, 0, 400, None], [0.75, 0.25, 0.1, 0.1, 0.3, 0.5]
    read = pd.DataFrame({"id": list("aabbbb"), "delay": pd.Series(hours) * 3_600, "weight": weights})
    table = by_window(read.assign(label="fake", repeat=0)).to_pydict()
    assert table["attention"] == pytest.approx([(0.75 + 0.4) / 2, 0.25 / 2, 0, 0.6 / 2])
    assert table["engagements"] == pytest.approx([(1 / 2 + 2 / 3) / 2, 1 / 4, 0, 1 / 6])


def test_homogeneity_is_high_only_where_clusters_follow_labels():
    labels = np.arange(80) % 2
    figures = cluster_figures(np.repeat(labels[:, None], 2, axis=1) * 9.0, labels, np.random.default_rng(0))
    assert figures["homogeneity"] == pytest.approx(1)
    assert figures["by_chance"] < 0.05
