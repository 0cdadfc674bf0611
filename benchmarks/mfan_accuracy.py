"""MFAN on its paper's 2,018 PHEME posts, by the paper's split and by unseen event, with each part left out in turn.

The threads that are tested are absent from the graph in training. Each figure is the mean over seeds.
"""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from analytics.detection.fitting import fit
from analytics.evaluation.harness import Trial
from analytics.evaluation.protocol import Protocol
from benchmarks.common import DATA
from gnn.mfan.settings import MfanSettings
from gnn.scores import macro_f1
from newsgraph import Workspace

PARTS = [setting.name for setting in fields(MfanSettings) if setting.default is True]
SHOWN = ["accuracy", "macro_f1", "macro_f1_low", "macro_f1_high", "auc"]


def load_posts(folder: Path) -> None:
    """A workspace with just the paper's posts, their pictures and their threads."""
    with Workspace(folder) as workspace:
        workspace.ingest(DATA / "pheme5-rnr")
        workspace.ingest(DATA / "pheme-images")
        store = workspace.store
        ids = store.read("articles", ["id"])
        store.delete("articles", ids.filter(pc.invert(pc.is_in(ids["id"], store.read("splits")["item"]))))


@cache
def trial_of(folder: Path, split: str, seeds: int) -> Trial:
    return Trial(Workspace(folder).store, "rumour", Protocol(split, repeats=seeds))


def predict(folder: Path, split: str, seeds: int, number: int, settings: dict[str, Any]) -> np.ndarray:
    trial = trial_of(folder, split, seeds)
    fold, articles = trial.folds[number], trial.graph["articles"]
    lesson = trial.lesson(fold)
    unseen = trial.graph.replace(articles=articles.filter(pc.invert(pc.is_in(articles["id"], lesson.held_out))))
    detector, _ = fit(replace(lesson, graph=unseen), "mfan", settings, seed=fold.repeat)
    return detector.predict(trial.graph, lesson.held_out).probabilities


def run(folder: Path, split: str, seeds: int, variants: dict[str, dict[str, Any]], pool: ProcessPoolExecutor) -> None:
    trial = trial_of(folder, split, seeds)
    jobs = {
        name: {id(fold): pool.submit(predict, folder, split, seeds, at, chosen) for at, fold in enumerate(trial.folds)}
        for name, chosen in variants.items()
    }
    scored = {"text baseline": trial.run("text")}
    print(f"\n{split:22}", *SHOWN, "macro_f1_spread")
    for name in (*scored, *jobs):
        found = scored.get(name) or trial.collect(name, lambda fold, name=name: jobs[name][id(fold)].result())
        rows = pd.DataFrame({"target": found.target, "predicted": found.probabilities.argmax(axis=1)})
        spread = np.std([macro_f1(*seed.to_numpy().T) for _, seed in rows.groupby(found.repeat)])
        figures = trial.figures(found)
        print(f"{name:22}", *(f"{figures[key]:{len(key)}.3f}" for key in SHOWN), f"{spread:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splits", nargs="*", default=["given", "event"])
    parser.add_argument("--without", nargs="*", default=PARTS, choices=PARTS, help="the parts to leave out in turn")
    parser.add_argument("--off", nargs="*", default=[], choices=PARTS, help="the parts to leave out of every run")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the workspace and its encoded vectors")
    arguments = parser.parse_args()
    base = dict.fromkeys(arguments.off, False)
    variants = {"mfan": base} | {f"without {part}": base | {part: False} for part in arguments.without}
    pool = ProcessPoolExecutor(arguments.processes, multiprocessing.get_context("spawn"))
    with tempfile.TemporaryDirectory() as temporary, pool:
        if not (folder := arguments.keep or Path(temporary, "db")).exists():
            load_posts(folder)
        for split in arguments.splits:
            run(folder, split, arguments.seeds, variants, pool)


if __name__ == "__main__":
    main()
