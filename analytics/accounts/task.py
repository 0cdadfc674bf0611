"""The task `account`: a risk for every account, by rules or, once there are labels, by a model."""

import logging
from collections.abc import Sequence
from typing import Any, cast
from weakref import WeakKeyDictionary

import pyarrow as pa
import pyarrow.compute as pc

from analytics.accounts.model import Accounts, SignalDetector
from analytics.accounts.rules import assess
from analytics.accounts.signals import account_signals
from analytics.coordination.listing import cluster_members, refresh_clusters
from analytics.detection.fitting import Lesson
from analytics.detection.registry import ARTICLE_TASKS
from analytics.detection.scoring import last_whole_scoring, wanted_ids
from analytics.detection.task import Task, column_labels
from analytics.detection.training import load_detector, train
from gnn.detector import Detector, Prediction
from graphdb.graph import Graph
from graphdb.progress import step
from graphdb.runs import Run, active_run
from graphdb.sql import sql
from graphdb.store import Store

log = logging.getLogger("newsgraph")

_RESEMBLES = 0.5
"""The risk from which the model's finding is given as a reason."""
_measured: WeakKeyDictionary[Graph, Accounts] = WeakKeyDictionary()


def signals_for(lesson: Lesson, detector: Detector) -> dict[str, Any]:
    """The extra argument of `fit`. No account label enters it, so the folds of an evaluation share one."""
    if lesson.graph not in _measured:
        _measured[lesson.graph] = _measure(lesson.store, lesson.graph, embed=True)
    return {"accounts": _measured[lesson.graph]}


def score_accounts(
    store: Store, *, ids: Sequence[str] | None = None, new: bool = False, device: str = "auto"
) -> pa.Table:
    """Score every account, since each one's risk depends on the others, and return the rows asked for."""
    wanted = wanted_ids(store, ACCOUNT, ids, new=new)
    refresh_clusters(store)
    trained = active_run(store, "account", "train")
    if trained and trained.metrics["embedded_by"] != _embedded_by(store):
        log.info("The accounts' embeddings have changed, so their model is trained again.")
        trained = train(store, task="account", model=trained.model, seed=trained.settings["seed"])
    run = Run("score", "account", "rules", store.state().data_version, {"whole": True})
    graph = Graph(store)
    accounts = _measure(store, graph, embed=trained is not None)
    rows = assess(accounts.signals)
    if trained:
        detector = cast(SignalDetector, load_detector(store, trained))
        detector.accounts = accounts
        rows = _learned(rows, accounts, _results(graph, rows["id"], detector.predict(graph, rows["id"])))
        run.model, run.model_run = trained.model, trained.id
    if unread := pc.sum(accounts.signals["unread_false"]).as_py():
        log.info("Reactions to false stories whose stance is unknown count against nobody: %s here.", f"{unread:,}")
    run.metrics["items"] = len(rows)
    with step("Writing the risks back"):
        store.write_results(run, {"users": rows})
    return rows.filter(pc.is_in(rows["id"], wanted))


def _measure(store: Store, graph: Graph, *, embed: bool) -> Accounts:
    with step("Measuring what each account does"):
        signals = account_signals(store, cluster_members(store, graph))
        embeddings = store.read("users", ["id", "embedding"], None if embed else {"id": []}).drop_null()
    return Accounts(signals, embeddings, _embedded_by(store))


def _embedded_by(store: Store) -> str:
    """The models that may have written the embeddings. Vectors compare only within one."""
    scorings = (last_whole_scoring(store, task) for task in ARTICLE_TASKS)
    return " ".join(str(run.model_run) for run in scorings if run)


def _results(graph: Graph, ids: pa.Array, prediction: Prediction) -> pa.Table:
    return pa.table({"id": ids, "risk": prediction.probabilities[:, 1].round(6)})


def _learned(by_rules: pa.Table, accounts: Accounts, by_model: pa.Table) -> pa.Table:
    """The model's risk, with the same plain reasons."""
    return sql(
        """SELECT id, CASE WHEN platform_bot THEN 0 ELSE by_model.risk END AS risk,
                  CASE WHEN by_model.risk >= $resembles AND NOT platform_bot
                       THEN reasons || ['resembles the accounts that reviewers labelled malicious']
                       ELSE reasons END AS reasons
           FROM by_rules JOIN by_model USING (id) JOIN signals USING (id) ORDER BY id""",
        {"resembles": _RESEMBLES},
        by_rules=by_rules,
        by_model=by_model,
        signals=accounts.signals,
    )


ACCOUNT = Task(
    name="account",
    table="users",
    classes=("benign", "malicious"),
    labels=column_labels("users", "label"),
    how_to_label="Ingest a users table with the columns id and label (malicious or benign).",
    items=lambda graph: graph["users"].select(["id"]),
    results=_results,
    default_model="signals",
    baselines=("majority", "activity", "rules"),
    scorer=score_accounts,
)
