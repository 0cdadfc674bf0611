import numpy as np
import pyarrow as pa
import pytest

from graphdb.schema import FACTUALITIES, TABLES


@pytest.fixture
def put():
    """Store rows that are given as dictionaries."""

    def store_rows(store, table, rows):
        names = [name for name in TABLES[table].names() if any(name in row for row in rows)]
        store.upsert(table, pa.Table.from_pylist(rows, TABLES[table].arrow_schema(names)))

    return store_rows


@pytest.fixture
def outlets(put):
    """Fill a store with 90 outlets whose vectors and links follow their factuality. Every fifth is unrated."""

    def fill(store, name="o{}.example".format, order=list):
        random, numbers = np.random.default_rng(0), range(90)
        truth = {name(n): FACTUALITIES[n % 3] for n in numbers}
        vectors = {"signal": 2.5 * np.eye(4)[np.arange(90) % 3] + random.normal(size=(90, 4))}
        vectors["noise"] = random.normal(size=(90, 6))
        rows = {
            "sources": [{"id": name(n), "factuality": truth[name(n)] if n % 5 else None} for n in numbers],
            "features": [
                {"node": name(n), "channel": channel, "vector": values[n].tolist()}
                for channel, values in vectors.items()
                for n in numbers
            ],
            "audiences": [
                {"source": name(n), "target": name((n + step) % 90)}
                for n in numbers
                for step in (*(3 * random.integers(1, 30, 3)), random.integers(1, 90))
            ],
        }
        with store.writing("fill"):
            for table, some in rows.items():
                put(store, table, order(some))
        return truth

    return fill
