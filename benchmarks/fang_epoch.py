"""One epoch of FANG with all three losses, beside FaKnow 0.0.4's, on one thread.

    micromamba create -p /tmp/faknow -c conda-forge python=3.11 'pytorch=*=cpu*' pytorch_sparse pytorch_geometric pip
    /tmp/faknow/bin/pip install --no-deps faknow==0.0.4
    python -m benchmarks.fang_epoch /tmp/faknow/bin/python

FaKnow needs two files that the public data lacks, so both get the same stand-ins: 100 random features for each
node and 200,000 random follows. newsgraph runs with its default settings, and its time includes the text
features, validation and checkpoints, which the peer's does not.
"""

import argparse
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch

from benchmarks.common import DATA
from graphdb.progress import Advance, listener
from newsgraph import Workspace

EPOCHS = 4


def write_input(folder: Path) -> None:
    shutil.copytree(DATA / "fang" / "news_graph", folder, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    random, entities = np.random.default_rng(0), (folder / "entities.txt").read_text().split()
    users = [entity for entity in entities if entity.startswith("user")]
    features = pd.DataFrame(random.random((len(entities), 100)), entities)
    features.to_csv(folder / "entity_features.tsv", sep="\t", header=False, float_format="%.4f")
    follows = pd.DataFrame(random.choice(users, (200_000, 2)))
    follows.to_csv(folder / "user_relationships.tsv", sep="\t", header=False, index=False)


def our_epoch(data: Path, db: Path) -> float:
    """The mean CPU seconds of the epochs after the first."""
    ends = []

    @contextmanager
    def listen(description: str, _total: int | None) -> Iterator[Advance]:
        yield lambda _units: ends.append(time.process_time()) if description == "Training FANG" else None

    with Workspace(db) as workspace:
        workspace.ingest(data)
        listener.set(listen)
        workspace.train(model="fang", settings={"epochs": EPOCHS, "patience": EPOCHS}, device="cpu")
    return float(np.diff(ends[-EPOCHS:]).mean())


def peer_epoch(python: str, data: Path, steps: int) -> float:
    shutil.copyfile(data / "train_test_90.json", data / "train_test.json")
    command = [python, str(Path(__file__).parent / "peers" / "faknow_fang.py"), str(data), str(steps)]
    return float(subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"}).split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer_python", help="The Python of an environment that has FaKnow")
    parser.add_argument("--peer-steps", type=int, default=10, help="How many of its 47 steps to time")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_input(folder / "news_graph")
        same = our_epoch(folder / "news_graph", folder / "same")
        peer = peer_epoch(arguments.peer_python, folder / "news_graph", arguments.peer_steps)
        published = our_epoch(DATA / "fang", folder / "published")
    print(f"FaKnow 0.0.4, from {arguments.peer_steps} steps: {peer:.1f} CPU s an epoch")
    print(f"newsgraph, same input: {same:.2f} CPU s an epoch, 1/{peer / same:.0f} of the peer's")
    print(f"newsgraph, the data as published: {published:.2f} CPU s an epoch")


if __name__ == "__main__":
    main()
