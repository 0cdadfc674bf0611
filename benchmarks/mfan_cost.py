"""What training MFAN costs on one thread: a step beside FaKnow 0.0.4's, and memory on a graph ten times as large.

    uv venv /tmp/faknow && uv pip install -p /tmp/faknow --no-deps faknow==0.0.4
    uv pip install -p /tmp/faknow torch torchvision torch_geometric transformers scikit-learn pandas tensorboard
    python -m benchmarks.mfan_cost step --peer-python /tmp/faknow/bin/python
    python -m benchmarks.mfan_cost memory

FaKnow's matrices are dense, 6.5 GB each for all the paper's posts, so the step is timed on a part of them.
The larger graph holds copies of every thread and account. Their texts and pictures repeat, which spares encoding
them again but none of the rows that training holds for each node.
"""

import argparse
import subprocess
from math import ceil
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from analytics.detection.registry import find_task
from benchmarks.common import NEWSGRAPH, cpu_clock_at_advances, measure, print_comparison
from benchmarks.mfan_accuracy import load_posts
from gnn.labels import article_positions, class_numbers
from gnn.mfan.detector import MfanDetector
from gnn.mfan.nodes import start_vectors
from gnn.mfan.settings import MfanSettings
from gnn.mfan.social import Social
from gnn.mfan.words import tokenise
from gnn.text.encoder import DEFAULT_MODEL
from graphdb.graph import Graph
from graphdb.schema import TABLES
from newsgraph import Workspace

RUMOUR = find_task("rumour")
PAPERS_WIDTH, PAPERS_TOKENS = 300, 50


def our_step(graph: Graph, labels: pa.Table, batch_size: int, width: int) -> float:
    """The mean CPU seconds of a step in the second epoch, with sampling and the attack."""
    settings = {"epochs": 2, "batch_size": batch_size, "width": width, "validation_share": 0}
    with cpu_clock_at_advances("Training MFAN") as ends:
        MfanDetector(device="cpu", **settings).fit(graph, labels, RUMOUR.classes)
    return (ends[-1] - ends[-2]) / ceil(len(labels) / batch_size)


def compare_steps(folder: Path, scratch: Path, arguments: argparse.Namespace) -> None:
    torch.set_num_threads(1)
    with Workspace(folder) as workspace:
        labels, graph = RUMOUR.labels(workspace.store).sort_by("id"), Graph(workspace.store)
        labels = labels.take(np.random.default_rng(0).permutation(len(labels))[: arguments.stories])
        graph = graph.replace(articles=graph.pull("articles", id=labels["id"]))
        ours = {
            width: our_step(graph, labels, arguments.batch_size, width) for width in (MfanSettings.width, PAPERS_WIDTH)
        }
        social = Social(graph, MfanSettings.max_engagements)
        nodes = start_vectors(social, DEFAULT_MODEL, "cpu", graph.cache_folder)
    words, tokens = np.unique(
        tokenise(social.stories["text"].to_pylist(), DEFAULT_MODEL, PAPERS_TOKENS), return_inverse=True
    )
    stories = article_positions(labels["id"], social.stories)[: arguments.batch_size]
    batch = {
        "stories": stories,
        "tokens": tokens[stories],
        "labels": class_numbers(labels, RUMOUR.classes)[: len(stories)],
    }
    edges = {"senders": social.senders, "receivers": social.receivers}
    np.savez(scratch / "input.npz", nodes=nodes, words=len(words), **edges, **batch)
    script = Path(__file__).parent / "peers" / "faknow_mfan.py"
    output = subprocess.check_output([arguments.peer_python, script, scratch / "input.npz", str(arguments.steps)])
    whole, without_resnet = map(float, output.split()[-2:])
    print(f"{len(labels)} stories, {social.size:,} nodes, batches of {arguments.batch_size}")
    for width, step in ours.items():
        for peer, theirs in (("FaKnow", whole), ("FaKnow without its ResNet-50", without_resnet)):
            print_comparison(f"A step of MFAN at width {width}", peer, step, theirs)


def multiply(folder: Path, times: int) -> None:
    """Add copies of every thread and account, until the workspace holds so many of each."""
    with Workspace(folder) as workspace, (store := workspace.store).writing("copy the threads"):
        engagements = store.read("engagements")
        tables = {
            "users": store.read("users", TABLES["users"].names("given"), {"id": engagements["user"].unique()}),
            "articles": store.read("articles", TABLES["articles"].names("given", "label")),
            "posts": store.read("posts", TABLES["posts"].names("given"), {"id": engagements["post_id"]}),
            "engagements": engagements,
        }
        for name, rows in tables.items():
            store.upsert(name, pa.concat_tables(_with_suffix(name, rows, f"#{copy}") for copy in range(1, times)))


def _with_suffix(table: str, rows: pa.Table, suffix: str) -> pa.Table:
    """The rows with the suffix on every id in them."""
    for place, name in enumerate(rows.column_names):
        if TABLES[table][name].refers_to or name in ("id", "post_id"):
            rows = rows.set_column(place, name, pc.binary_join_element_wise(rows[name], suffix, ""))
    return rows


def compare_memory(folder: Path, scratch: Path, arguments: argparse.Namespace) -> None:
    def train(folder: Path) -> None:
        with Workspace(folder) as workspace:
            counts = workspace.store.counts()
        options = ["--model", "mfan", "--task", "rumour", "--set", "epochs=1", "--device", "cpu", "--db", folder]
        cost = measure([*NEWSGRAPH, "train", *options])
        print(f"{counts['articles']:,} stories, {counts['engagements']:,} engagements, one epoch: {cost}", flush=True)

    train(folder)
    multiply(larger := copytree(folder, scratch / "larger"), arguments.times)
    train(larger)


def main() -> None:
    comparisons = {"step": compare_steps, "memory": compare_memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=comparisons)
    parser.add_argument("--peer-python", default="python", help="the Python of an environment that has FaKnow")
    for name, default in {"stories": 192, "batch-size": 16, "steps": 1, "times": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the workspace and its encoded vectors")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if not (folder := arguments.keep or Path(scratch, "db")).exists():
            load_posts(folder)
        comparisons[arguments.what](folder, Path(scratch), arguments)


if __name__ == "__main__":
    main()
