"""One epoch of FANG with all three losses, beside FaKnow 0.0.4's, on one thread.

    micromamba create -p /tmp/faknow -c conda-forge python=3.11 'pytorch=*=cpu*' pytorch_sparse pytorch_geometric pip
    /tmp/faknow/bin/pip install --no-deps faknow==0.0.4
    python -m benchmarks.fang_epoch /tmp/faknow/bin/python

FaKnow needs two files that the public data lacks, so both get the same stand-ins: 100 random features for each
node and 200,000 random follows. The peer runs at newsgraph's batch size, and at its own default. Neither's time
includes loading or validation. newsgraph has its default settings, so it also reads text and writes checkpoints.
"""

import argparse
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch

from benchmarks.common import DATA, cpu_clock_at_advances, print_comparison
from gnn.fang.settings import FangSettings
from newsgraph import Workspace

EPOCHS = 6
PEERS_BATCH_SIZE = 32


def write_input(folder: Path) -> None:
    shutil.copytree(DATA / "fang" / "news_graph", folder, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    random, entities = np.random.default_rng(0), (folder / "entities.txt").read_text().split()
    users = [entity for entity in entities if entity.startswith("user")]
    features = pd.DataFrame(random.random((len(entities), 100)), entities)
    features.to_csv(folder / "entity_features.tsv", sep="\t", header=False, float_format="%.4f")
    follows = pd.DataFrame(random.choice(users, (200_000, 2)))
    follows.to_csv(folder / "user_relationships.tsv", sep="\t", header=False, index=False)


def our_epoch(workspace: Workspace, batch_size: int) -> float:
    """The mean CPU seconds of the epochs after the first. With no labels set aside, nothing is validated."""
    settings = {"epochs": EPOCHS, "batch_size": batch_size, "validation_share": 0}
    with cpu_clock_at_advances("Training FANG") as ends:
        workspace.train(model="fang", settings=settings, device="cpu")
    return float(np.diff(ends[-EPOCHS:]).mean())


def peer_epoch(python: str, data: Path, batch_size: int, anchors: int) -> float:
    shutil.copyfile(data / "train_test_90.json", data / "train_test.json")
    script, steps = Path(__file__).parent / "peers" / "faknow_fang.py", max(anchors // batch_size, 1)
    command = [python, str(script), str(data), str(batch_size), str(steps)]
    return float(subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"}).split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer_python", help="The Python of an environment that has FaKnow")
    parser.add_argument("--batch-size", type=int, default=FangSettings.batch_size, help="The paper's is 32")
    parser.add_argument("--peer-anchors", type=int, default=512, help="Time the peer on so many of an epoch's 1,496")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder, Workspace(Path(folder, "db")) as workspace:
        write_input(data := Path(folder, "news_graph"))
        workspace.ingest(data)
        # Ours runs on both sides of the peer, so that a change in the machine's load shows.
        before = our_epoch(workspace, arguments.batch_size)
        sizes = dict.fromkeys([arguments.batch_size, PEERS_BATCH_SIZE])
        peers = {size: peer_epoch(arguments.peer_python, data, size, arguments.peer_anchors) for size in sizes}
        after = our_epoch(workspace, arguments.batch_size)
    print(f"newsgraph, batches of {arguments.batch_size}: {before:.2f} and {after:.2f} CPU s an epoch")
    for size, seconds in peers.items():
        print_comparison("An epoch of FANG", f"FaKnow with batches of {size}", (before + after) / 2, seconds)


if __name__ == "__main__":
    main()
