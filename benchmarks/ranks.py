"""`train` and `score` in one process and under torchrun, with one thread a rank and no text cached.

    python -m benchmarks.ranks [PATH ...] --ranks 2 4 --model fang

Without files it generates a synthetic week. Each run has an embedded workspace of its own, and the difference is
the greatest between its probabilities and those of the one process. It needs a free core for each rank.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import measure
from ingest.sample.week import write_sample
from newsgraph import Workspace


def run(files: list[Path], ranks: int, model: str, settings: list[str], device: str) -> tuple[str, np.ndarray]:
    """What both commands cost, and the scores. No `ranks` means no torchrun."""
    launcher = ["-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={ranks}"] if ranks else []
    with TemporaryDirectory() as folder, Workspace(Path(folder, "db")) as workspace:
        workspace.ingest(*files)
        program = [sys.executable, *launcher, "-m", "newsgraph"]
        options = ["--db", Path(folder, "db"), "--device", device]
        training = measure([*program, "train", "--model", model, *(f"--set={each}" for each in settings), *options])
        scoring = measure([*program, "score", *options])
        scores = workspace.store.read("articles", ["id", "fake_probability"]).sort_by("id")["fake_probability"]
    return f"train {training}; score {scoring}", scores.to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, metavar="PATH")
    parser.add_argument("--ranks", nargs="+", type=int, default=[2])
    parser.add_argument("--model", default="blend")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--stories", type=int, default=2_000)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with TemporaryDirectory() as folder:
        files = arguments.files or [write_sample(Path(folder), stories=arguments.stories)]
        costs, alone = run(files, 0, arguments.model, arguments.set, arguments.device)
        print(f"One process: {costs}", flush=True)
        for ranks in arguments.ranks:
            costs, scores = run(files, ranks, arguments.model, arguments.set, arguments.device)
            print(f"{ranks} ranks: {costs}; difference {np.abs(scores - alone).max():.1e}", flush=True)


if __name__ == "__main__":
    main()
