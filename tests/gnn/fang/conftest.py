"""Small graphs full of ties, twins and hubs, where any choice made by id or position would show."""

import numpy as np
import pyarrow as pa
import pytest

from gnn.fang.detector import FangDetector
from graphdb.graph import Graph
from graphdb.schema import TABLES

QUICK = {"text_model": "none", "epochs": 2, "max_engagements": 6, "fanouts": [3, 2]}


def draw_tables(seed=0, *, articles=48, users=150, without=()):
    """Odd articles are fake, and draw earlier reactions and more denials. `without` names columns or tables."""
    random = np.random.default_rng(seed)

    def names(prefix, numbers):
        return [f"{prefix}{number}" for number in numbers]

    count = articles * 10
    read = np.concatenate([random.integers(articles - 2, size=count), np.zeros(60, int), np.arange(articles - 2)])
    readers = np.concatenate([random.integers(users, size=count + 60), np.zeros(articles - 2, int)])
    readers[:count:2] = users + np.arange(count // 2)
    denies = random.random(len(read)) < 0.1 + 0.5 * (read % 2)
    follows, citations = random.integers(users // 2, size=(2, users * 2)), random.integers(9, size=(2, 25))
    described = [*names("u", range(0, users, 3)), *names("a", range(0, articles, 2)), "s1"]
    tables = {
        "articles": {
            "id": names("a", range(articles)),
            "title": random.choice(["flood warning", "vote count", "miracle cure", "", "market news"], articles),
            "source": [None if n % 7 == 3 else f"s{min(n % 12, 6)}" for n in range(articles)],
        },
        "users": {
            "id": names("u", range(users)),
            "description": random.choice(["nurse", "fan", ""], users),
            "followers": random.choice([None, 5, 900], users).tolist(),
        },
        "engagements": {
            "user": names("u", readers),
            "article": names("a", read),
            "key": names("k", range(len(read))),
            "stance": np.where(denies, "deny", random.choice(["support", "share", None], len(read))).tolist(),
            "delay": random.integers(4, size=len(read)) * np.where(read % 2, 60.0, 90_000.0),
        },
        "follows": {"user": names("u", follows[0]), "target": names("u", follows[1])},
        "citations": {"source": names("s", citations[0]), "target": names("s", citations[1])},
        "features": {
            "node": described,
            "channel": ["given"] * len(described),
            "vector": random.integers(2, size=(len(described), 3)).astype(float).tolist(),
        },
    }
    return {
        name: pa.table(columns).drop_columns(
            [column for column in without if column in columns.keys() - TABLES[name].key]
        )
        for name, columns in tables.items()
        if name not in without
    }


@pytest.fixture
def load():
    """Put a drawn graph in a store; returns the graph and its labels."""

    def fill(store, **options):
        tables = draw_tables(**options)
        with store.writing("fill"):
            for name, rows in tables.items():
                store.upsert(name, rows.cast(TABLES[name].arrow_schema(rows.column_names)))
        ids = tables["articles"]["id"]
        labels = pa.table({"id": ids, "label": ["real", "fake"] * (len(ids) // 2)})
        return Graph(store), labels

    return fill


@pytest.fixture
def fitted():
    def fit(graph, labels, classes=("real", "fake"), model=FangDetector, **settings):
        quick = {name: value for name, value in QUICK.items() if name in model().settings()}
        detector = model(device="cpu", **quick | settings)
        detector.fit(graph, labels, classes)
        return detector

    return fit
