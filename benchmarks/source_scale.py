"""Time and memory of `newsgraph sources` on many generated outlets whose vectors are already stored."""

import argparse
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from benchmarks.common import NEWSGRAPH, measure
from graphdb.schema import BIASES, FACTUALITIES
from newsgraph import Workspace

WIDTHS = {"articles": 384, "style": 141, "wikipedia": 384, "traffic": 5}
COVERAGE = {"wikipedia": 0.6}
LINKS_EACH = 5


def generate(db: Path, size: int, rated: int) -> None:
    """Outlets of nine kinds, by factuality and bias. Their vectors and most of their links follow the kind."""
    random, numbers = np.random.default_rng(0), np.arange(size)
    ids, kinds = pa.array([f"outlet{number}.example" for number in numbers]), numbers % 9
    ratings = {"factuality": np.array(FACTUALITIES)[kinds % 3], "bias": np.array(BIASES)[kinds // 3]}
    starts = np.repeat(numbers, LINKS_EACH)
    steps = random.integers(1, size // 9, len(starts)) * np.where(random.random(len(starts)) < 0.7, 9, 1)
    with Workspace(db) as workspace, workspace.store.writing("generate"):
        workspace.store.upsert("sources", pa.table({"id": ids}))
        workspace.store.upsert("sources", pa.table({"id": ids} | ratings)[:rated])
        links = {"source": ids.take(starts), "target": ids.take((starts + steps) % (size // 9 * 9))}
        workspace.store.upsert("audiences", pa.table(links))
        for channel, width in WIDTHS.items():
            having = np.flatnonzero(random.random(size) < COVERAGE.get(channel, 1))
            vectors = random.standard_normal((len(having), width), np.float32)
            vectors += random.normal(0, 2 / width**0.5, (9, width)).astype(np.float32)[kinds[having]]
            lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), width).cast(pa.list_(pa.float32()))
            rows = {"node": ids.take(having), "channel": pa.repeat(channel, len(having)), "vector": lists}
            workspace.store.upsert("features", pa.table(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, default=100_000)
    parser.add_argument("--rated", type=int, default=1_000)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        db, output = Path(folder) / "db", Path(folder) / "sources.parquet"
        # In a process of its own, whose memory the measured commands do not inherit.
        with get_context("spawn").Pool(1) as pool:
            pool.apply(generate, (db, options.sources, options.rated))
        for title, command in (
            ("Train and score both tasks", ["sources"]),
            ("List again", ["sources"]),
            ("Score one task with its saved model", ["score", "--task", "factuality"]),
        ):
            print(f"{title}: {measure([*NEWSGRAPH, *command, '--db', db, '--output', output])}", flush=True)


if __name__ == "__main__":
    main()
