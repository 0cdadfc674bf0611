"""Stance on RumourEval 2019 and FNC-1, and the joint model's variants, each beside its baselines.

Usage: python -m benchmarks.stance_accuracy {rumoureval,fnc1,joint-pheme,joint-fnc1} [--keep FOLDER] [--preset paper]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.ensemble import HistGradientBoostingClassifier

from analytics.evaluation.harness import Trial
from analytics.evaluation.metrics import Scored
from analytics.evaluation.protocol import Protocol
from analytics.evaluation.splits import Fold
from benchmarks.common import DATA
from benchmarks.stance_shipped import RUMOUREVAL
from gnn.joint.settings import PRESETS, VARIANTS
from gnn.stance.conversation import CLASSES, Conversations
from gnn.stance.cues import IN_NEWS, find_cues
from gnn.stance.frozen import EFFORTS, FrozenStance
from gnn.stance.overlap import Wording, common_stems
from gnn.stance.pair_features import read_pairs
from gnn.stance.rules import only_shares
from graphdb.store import Store
from newsgraph import Workspace

FNC1 = DATA / "fnc1" / "fnc-1.tar.xz"
PHEME = [DATA / "pheme5-rnr" / "pheme-rnr-dataset.tar.xz", DATA / "pheme9-rumours" / "pheme9-rumours.tar.xz"]
PHEME_STANCES = DATA / "pheme-rumour-scheme" / "pheme-rumour-scheme.tar.xz"
LARGE_EVENTS = {"charliehebdo", "ferguson", "germanwings-crash", "ottawashooting", "sydneysiege"}

Rows = Iterator[tuple[Trial, str, Scored]]


def baselines(trial: Trial) -> Rows:
    yield trial, "majority", trial.run("majority")
    if trial.task.name == "pair":
        yield trial, "boosted trees on overlap and cue words", trial.collect("trees", lambda fold: trees(trial, fold))
    else:
        yield trial, "logistic regression on TF-IDF", trial.run("text")


def trees(trial: Trial, fold: Fold) -> np.ndarray:
    headlines, bodies = read_pairs(trial.graph, pa.array(trial.items["id"].tolist()))
    common = common_stems(sorted({bodies[row] for row in fold.seen}))
    wordings = {text: Wording(text, common) for text in {*headlines, *bodies}}
    flags = np.column_stack(list(find_cues([text.lower() for text in wordings], IN_NEWS).values()))
    cues = dict(zip(wordings, flags, strict=True))
    features = np.array(
        [
            [*wordings[headline].found_in(wordings[body]), *cues[headline], *cues[body]]
            for headline, body in zip(headlines, bodies, strict=True)
        ]
    )
    model = HistGradientBoostingClassifier(max_depth=4, class_weight="balanced", early_stopping=False, random_state=0)
    return model.fit(features[fold.seen], trial.items["target"].iloc[fold.seen]).predict_proba(features[fold.test])


def rumoureval(store: Store, _settings: Mapping[str, object]) -> Rows:
    trial = Trial(store, "stance", Protocol("given"))
    yield from baselines(trial)
    ids, conversations = trial.ids(trial.folds[0].test), Conversations.of(trial.graph)
    shares = only_shares(conversations.exchanges(conversations.rows(ids)))[:, None]
    for effort in EFFORTS:
        read = FrozenStance.shipped(effort).predict(trial.graph, ids).probabilities
        ruled = np.where(shares, np.equal(CLASSES, "support"), read)
        yield trial, f"shipped, {effort}", trial.collect(effort, lambda _, read=read: read)
        yield trial, "the same, bare shares as support", trial.collect(effort, lambda _, ruled=ruled: ruled)


def fnc1(store: Store, _settings: Mapping[str, object]) -> Rows:
    trial = Trial(store, "pair", Protocol("given"))
    yield from baselines(trial)
    yield trial, "entailment", trial.run("entailment")


def variants(trial: Trial, settings: Mapping[str, object]) -> Rows:
    for variant in VARIANTS:
        yield trial, f"joint, {variant}", trial.run("joint", {**settings, "variant": variant})


def joint_pheme(store: Store, settings: Mapping[str, object]) -> Rows:
    """Each of the five large events is left out in turn."""
    for task, schedule in (("stance", {}), ("rumour_class", {"epochs": 4})):
        trial = Trial(store, task, Protocol("event"))
        trial.folds = [fold for fold in trial.folds if trial.items["event"].iloc[fold.test[0]] in LARGE_EVENTS]
        yield from baselines(trial)
        yield from variants(trial, {**schedule, **settings})


def joint_fnc1(store: Store, settings: Mapping[str, object]) -> Rows:
    yield from variants(Trial(store, "pair", Protocol("given")), {"epochs": 3, "max_steps": 8, **settings})


STUDIES: dict[str, tuple[Callable[[Store, Mapping[str, object]], Rows], list[Path]]] = {
    "rumoureval": (rumoureval, [RUMOUREVAL]),
    "fnc1": (fnc1, [FNC1]),
    "joint-pheme": (joint_pheme, [*PHEME, PHEME_STANCES]),
    "joint-fnc1": (joint_fnc1, [*PHEME, FNC1]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--keep", type=Path, help="A folder that keeps the loaded data for the next run")
    parser.add_argument("--preset", choices=PRESETS, default="best", help="Of the joint model")
    arguments = parser.parse_args()
    study, files = STUDIES[arguments.study]
    with tempfile.TemporaryDirectory() as scratch:
        db = Path(arguments.keep or scratch, arguments.study)
        with Workspace(db) as workspace:
            if not db.exists():
                workspace.ingest(*files)
            print("| Task | Model | Tested | Micro-F1 | Macro-F1 | F1 by class | CPU s so far |")
            for trial, name, scored in study(workspace.store, {"preset": arguments.preset}):
                figures = trial.figures(scored)
                macro = "{macro_f1:.3f} [{macro_f1_low:.2f}, {macro_f1_high:.2f}]".format(**figures)
                by_class = ", ".join(f"{each} {figures[f'f1_{each}']:.2f}" for each in trial.task.classes)
                cells = (trial.task.name, name, len(scored.item), f"{figures['accuracy']:.3f}", macro, by_class)
                print("", *cells, f"{time.process_time():.0f} |", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
