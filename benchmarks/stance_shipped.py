"""Rebuild the shipped stance models from RumourEval 2019's training and development parts.

Usage: python -m benchmarks.stance_shipped
"""

import argparse
import tempfile
from pathlib import Path

import pyarrow.compute as pc

import gnn.stance
from analytics.stance.tasks import STANCE
from benchmarks.common import DATA
from gnn.stance.frozen import EFFORTS, FrozenStance
from graphdb.graph import Graph
from newsgraph import Workspace

RUMOUREVAL = DATA / "rumoureval2019" / "rumoureval2019.tar.xz"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch, Workspace(Path(scratch, "db")) as workspace:
        workspace.ingest(RUMOUREVAL)
        store = workspace.store
        allowed = store.read("splits", ["item"], {"part": ["train", "validation"]})["item"]
        labels = STANCE.labels(store)
        labels = labels.filter(pc.is_in(labels["id"], allowed))
        for effort in EFFORTS:
            model = FrozenStance(effort=effort, device="cpu")
            model.fit(Graph(store), labels, STANCE.classes)
            folder = Path(gnn.stance.__file__).parent / "shipped" / effort
            files = model.save()
            for name, content in files.items():
                (folder / name).write_bytes(content)
            print(f"{effort}: {len(labels):,} posts, {sum(map(len, files.values())) / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
