"""Factuality and bias on Baly et al.'s released folds, and bias from raw articles, with the ablation tables."""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from analytics.evaluation.baselines import text
from analytics.evaluation.harness import Trial, evaluate
from analytics.evaluation.protocol import Protocol
from analytics.evaluation.splits import Fold
from benchmarks.common import DATA
from newsgraph import Workspace

SHOWN = ["model", "macro_f1", "macro_f1_low", "macro_f1_high", "accuracy", "ece"]
CORPORA = ("acl2020", "emnlp18", "allsides")


def released_svm(trial: Trial, fold: Fold) -> np.ndarray:
    """One RBF SVM on the released vectors, scaled to [0, 1], with zeros for an absent channel."""
    rows = trial.graph.pull("features", node=trial.items["id"].tolist()).to_pandas()
    blocks = [
        pd.DataFrame(np.stack(channel["vector"]), channel["node"]).reindex(trial.items["id"]).fillna(0)
        for name, channel in rows.groupby("channel")
        if not name.startswith("alexa_")
    ]
    vectors, targets = np.hstack(blocks), trial.items["target"].to_numpy()
    search = GridSearchCV(
        make_pipeline(MinMaxScaler(clip=True), SVC(class_weight="balanced")),
        {"svc__C": [0.3, 1, 3, 10, 30]},
        scoring="f1_macro",
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
    )
    return np.eye(3)[search.fit(vectors[fold.train], targets[fold.train]).predict(vectors[fold.test])]


def headline_words(trial: Trial, fold: Fold) -> np.ndarray:
    """Logistic regression on the TF-IDF of each outlet's headlines."""
    headlines = trial.graph["articles"].to_pandas().sort_values("title").groupby("source")["title"].agg(" ".join)
    items = trial.items.assign(text=trial.items["id"].map(headlines))
    return text(items.iloc[fold.train], items.iloc[fold.test], 3)


def report(workspace: Workspace, corpus: str) -> None:
    if corpus == "allsides":
        workspace.ingest(DATA / "allsides-articles" / "articles.jsonl.xz")
        tasks, protocol, baseline = ["bias"], Protocol(), headline_words
    else:
        workspace.ingest(DATA / "baly-media", DATA / "media-audience-graph", settings={"corpus": corpus})
        tasks, protocol, baseline = ["factuality", "bias"], Protocol("given", scheme=corpus), released_svm
    for task in tasks:
        evaluation = evaluate(workspace.store, task=task, protocol=protocol)
        trial = evaluation.trial
        evaluation.scored[baseline.__name__] = trial.collect(baseline.__name__, partial(baseline, trial))
        print(f"\n{corpus}, {task}: {len(trial.items):,} outlets")
        print(evaluation.table().to_pandas()[SHOWN].round(3).to_string(index=False), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=CORPORA, action="append")
    for corpus in parser.parse_args().corpus or CORPORA:
        with TemporaryDirectory() as folder, Workspace(Path(folder) / "db") as workspace:
            report(workspace, corpus)


if __name__ == "__main__":
    main()
