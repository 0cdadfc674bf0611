"""The cost of the default detector on a large synthetic graph: `python -m benchmarks.detection_scale [--size N]`."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.common import NEWSGRAPH, measure
from graphdb.schema import STANCES
from newsgraph import Workspace


def fill(workspace: Workspace, size: int, labels: int) -> None:
    """One article for every 20 engagements, with heavy-tailed activity and popularity. Half the stances are unknown."""
    random, stories = np.random.default_rng(0), size // 20

    def popular(prefix: str, among: int, exponent: float, count: int) -> np.ndarray:
        shares = np.cumsum(np.arange(1, among + 1) ** -exponent)
        return np.char.add(prefix, np.searchsorted(shares, random.uniform(0, shares[-1], count)).astype(str))

    words = ["".join(letters) for letters in random.choice(list("etaoinsrhldcum"), (20_000, 5))]
    titles = np.array(words)[popular("", len(words), 1.0, stories * 8).astype(int)].reshape(stories, 8)
    articles = {
        "id": [f"a{number}" for number in range(stories)],
        "title": [" ".join(title) for title in titles],
        "source": popular("s", stories // 25, 0.9, stories),
        "label": pa.array(random.choice(["fake", "real"], stories), mask=random.permutation(stories) >= labels),
    }
    engagements = {
        "user": popular("u", size // 10, 0.7, size),
        "article": popular("a", stories, 0.7, size),
        "key": np.arange(size).astype(str),
        "stance": pa.array(random.choice(STANCES, size), mask=random.random(size) < 0.5),
        "delay": random.lognormal(8, 1.5, size),
    }
    workspace.store.upsert("articles", pa.table(articles))
    workspace.store.upsert("engagements", pa.table(engagements))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="the number of engagements")
    parser.add_argument("--labels", type=int, default=3_000)
    parser.add_argument("--text-model", default="auto")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with Workspace(db := Path(folder, "db")) as workspace:
            fill(workspace, arguments.size, arguments.labels)
        for command in (["train", "--set", f"text_model={arguments.text_model}"], ["score"], ["score", "a500"]):
            print(" ".join(command), measure([*NEWSGRAPH, *command, "--db", db]), sep=": ", flush=True)


if __name__ == "__main__":
    main()
