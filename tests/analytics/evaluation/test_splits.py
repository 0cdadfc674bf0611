from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

from analytics.evaluation.harness import Trial, evaluate
from analytics.evaluation.protocol import Protocol
from analytics.evaluation.similar import similar_sets
from graphdb.errors import InputError, ModelError

START = datetime(2026, 1, 1, tzinfo=UTC)
SIZE = 60


def day(number):
    return START + timedelta(days=number)


@pytest.fixture
def stories(store):
    """A story a day, each retold 30 days later, with a reply after one hour and another after ten days."""
    numbers = range(SIZE)
    articles = [
        {
            "id": f"a{n:02}",
            "title": f"alpha{n % 30} beta{n % 30}",
            "source": f"s{n % 7}",
            "event": f"e{n // 20}",
            "published_at": day(n),
            "label": "fake" if n % 3 == 0 else "real",
        }
        for n in numbers
    ]
    replies = [(n, f"p{n}-{hours}", hours) for n in numbers for hours in (1, 240)]
    posts = [{"id": post, "user": "u", "created_at": day(n + hours / 24)} for n, post, hours in replies]
    engagements = [
        {"user": "u", "article": f"a{n:02}", "key": post, "post_id": post, "delay": hours * 3600.0}
        for n, post, hours in replies
    ]
    for table, rows in {"articles": articles, "posts": posts, "engagements": engagements}.items():
        store.upsert(table, pa.Table.from_pylist(rows))
    return store


def test_each_repeat_tests_every_item_once_in_stratified_folds(stories):
    trial = Trial(stories, protocol=Protocol(repeats=2))
    for repeat in (trial.folds[:5], trial.folds[5:]):
        assert sorted(np.concatenate([fold.test for fold in repeat])) == list(range(SIZE))
    for fold in trial.folds:
        assert sorted([*fold.train, *fold.test]) == list(range(SIZE))
        assert trial.items["target"][fold.test].sum() == 4
    assert set(trial.folds[0].test) != set(trial.folds[5].test)


@pytest.mark.parametrize(("split", "folds"), [("source", 5), ("event", 3)])
def test_no_source_or_event_is_on_both_sides(stories, split, folds):
    trial = Trial(stories, protocol=Protocol(split))
    assert len(trial.folds) == folds
    for fold in trial.folds:
        assert not set(trial.items[split][fold.train]) & set(trial.items[split][fold.test])


@pytest.mark.parametrize("split", ["cv", "event", "time"])
def test_near_duplicates_are_counted_or_kept_together(stories, split):
    trial = Trial(stories, protocol=Protocol(split))
    retold = sum((item + 30) % SIZE in fold.train for fold in trial.folds for item in fold.test)
    assert trial.similar_across() == retold > 0
    assert Trial(stories, protocol=Protocol(split, group_similar=True)).similar_across() == 0


def test_similar_sets():
    texts = [
        "Mayor bans bicycles in the old town https://a.example/1",
        "mayor bans bicycles in old town!",
        "Flood closes the bridge",
        "",
        None,
        "市长宣布老城区禁止骑自行车",
        "市长宣布老城区禁止骑自行车了",
    ]
    sets = similar_sets(texts, 0.8)
    assert (sets[0], sets[5]) == (sets[1], sets[6])
    assert len(set(sets)) == 5


@pytest.mark.parametrize("similarity", [0.3, 0.6, 0.8])
def test_similar_sets_are_those_of_comparing_every_pair(similarity):
    random = np.random.default_rng(0)
    drawn = (random.zipf(1.3, random.integers(1, 12)) % 5_000 for _ in range(700))
    texts = sorted({" ".join(f"w{word}" for word in words) for words in drawn})
    vectors = TfidfVectorizer().fit_transform(texts)
    expected = connected_components(vectors @ vectors.T >= similarity - 1e-6, directed=False)[1]
    assert 1 < len(set(expected)) < len(set(texts))
    assert adjusted_rand_score(expected, similar_sets(texts, similarity)) == 1


def test_nothing_dated_after_the_cut_reaches_training(stories):
    rated = [("a01", 50, "real"), ("a02", 3, "real"), ("a02", 50, "real"), ("a04", 5, "fake"), ("a04", 50, "real")]
    ratings = [{"id": f"{id}-{n}", "article": id, "rated_at": day(n), "value": value} for id, n, value in rated]
    stories.upsert("ratings", pa.Table.from_pylist([rating | {"rater": "desk"} for rating in ratings]))
    trial = Trial(stories, protocol=Protocol("time", cut=day(40)))
    [fold] = trial.folds
    lesson = trial.lesson(fold)
    assert lesson.labels["id"].to_pylist() == [f"a{n:02}" for n in range(41) if n not in (1, 4)]
    assert lesson.held_out.to_pylist() == [f"a{n:02}" for n in range(41, SIZE)]
    assert max(lesson.graph["articles"]["published_at"].to_pylist()) == day(40)
    early = {f"p{n}-1" for n in range(40)} | {f"p{n}-240" for n in range(31)}
    assert set(lesson.graph["posts"]["id"].to_pylist()) == early
    assert set(lesson.graph["engagements"]["post_id"].to_pylist()) == early


def test_first_hours_cut_engagements_and_their_posts(stories):
    graph = Trial(stories, protocol=Protocol(hours=2)).graph
    early = {f"p{n}-1" for n in range(SIZE)}
    assert set(graph["posts"]["id"].to_pylist()) == set(graph["engagements"]["post_id"].to_pylist()) == early


def test_a_share_of_labels_keeps_the_mix_and_the_test_part(stories):
    whole, half = (Trial(stories, protocol=Protocol(label_share=share)) for share in (1, 0.5))
    assert list(half.folds[0].test) == list(whole.folds[0].test)
    assert set(half.folds[0].train) < set(whole.folds[0].train)
    assert half.items["label"][half.folds[0].train].value_counts().to_dict() == {"real": 16, "fake": 8}


def test_a_given_split_is_followed(stories):
    parts = ["train"] * 30 + ["validation"] * 10 + ["test"] * 15
    rows = [{"scheme": "paper", "fold": 0, "item": f"a{n:02}", "part": part} for n, part in enumerate(parts)]
    stories.upsert("splits", pa.Table.from_pylist(rows))
    trial = Trial(stories, protocol=Protocol("given"))
    lesson = trial.lesson(trial.folds[0])
    assert lesson.labels["validation"].to_pylist() == [False] * 30 + [True] * 10
    assert lesson.held_out.to_pylist() == [f"a{n}" for n in range(40, 55)]
    with pytest.raises(InputError, match="from paper"):
        Trial(stories, protocol=Protocol("given", scheme="other"))


@pytest.mark.parametrize(
    ("choices", "remedy"),
    [
        ({"split": "random"}, "Choose from cv"),
        ({"split": "given"}, "Ingest a splits table"),
        ({"folds": 50}, "Lower --folds"),
        ({"label_share": 0.05}, "too little in a training part"),
        ({"split": "time", "cut": day(99)}, "another --cut"),
        ({"scheme": "paper"}, "--split given"),
        ({"seed": 2**32}, "seed must be"),
    ],
)
def test_an_impossible_protocol_names_the_remedy(stories, choices, remedy):
    with pytest.raises(InputError, match=remedy):
        Trial(stories, protocol=Protocol(**choices))


def test_every_models_settings_are_checked_before_any_is_trained(stories, monkeypatch):
    monkeypatch.setattr(Trial, "run", pytest.fail)
    with pytest.raises(InputError, match="svm has no setting 'epochs'"):
        evaluate(stories, models=["fang", "svm"], settings={"epochs": 1})


def test_no_labels(store):
    store.upsert("articles", pa.table({"id": ["a"]}))
    with pytest.raises(ModelError, match=r"there are none\. Ingest"):
        Trial(store)


def test_source_baseline_by_hand(stories):
    trial = Trial(stories)
    scored, fold = trial.run("source"), trial.folds[0]
    train = trial.items.iloc[fold.train]
    same = train[train["source"] == trial.items["source"][fold.test[0]]]["target"]
    assert scored.probabilities[0, 1] == pytest.approx((same.sum() + 2 * train["target"].mean()) / (len(same) + 2))
