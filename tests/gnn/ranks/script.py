"""What the tests run in one process and in two: `torchrun script.py DB FOLDER` leaves each rank's findings there."""

import json
import os
import sys
from pathlib import Path
from unittest.mock import patch

from analytics.detection.registry import find_task
from analytics.detection.training import load_detector, trained_run
from gnn.fang.network import BiLstm
from gnn.ranks.jobs import in_step, lead, share_out, together
from gnn.text.encoder import TextEncoder
from gnn.text.int8 import Int8Bert
from graphdb.errors import NewsgraphError, NotFoundError
from graphdb.graph import Graph
from newsgraph import Workspace

OTHER_MODELS = {
    "csi": ("fake", {"epochs": 2}),
    "mfan": ("fake", {"epochs": 1, "max_engagements": 4}),
    "joint": ("stance", {"epochs": 1, "width": 8}),
    "wefend": ("fake", {"detector": "cnn", "epochs": 2, "bags": 2}),
    "blend": ("fake", {"fang_epochs": 1}),
}
RANK = int(os.environ.get("RANK", 0))


def learn(workspace):
    """Each model's probabilities, and how much of FANG's work this process did."""
    with (
        patch.object(BiLstm, "forward", autospec=True, side_effect=BiLstm.forward) as lstm,
        patch.object(Int8Bert, "pooled", autospec=True, side_effect=Int8Bert.pooled) as bert,
    ):
        workspace.train("fang", settings={"epochs": 2}, device="cpu")
    work = {
        "sequences": sum(call.args[1].shape[1] for call in lstm.call_args_list),
        "texts": sum(len(call.args[1]) for call in bert.call_args_list),
    }
    found = {"fang": probabilities(workspace.store, "fake")}
    for model, (task, settings) in OTHER_MODELS.items():
        workspace.train(model, task, settings=settings, device="cpu")
        found[model] = probabilities(workspace.store, task)
    return {"probabilities": found, "work": work}


def probabilities(store, task):
    if RANK:
        return None
    ids = find_task(task).labels(store).sort_by("id")["id"].combine_chunks()
    return (
        load_detector(store, trained_run(store, task), device="cpu").predict(Graph(store), ids).probabilities.tolist()
    )


def fail(rank):
    if rank == RANK:
        raise NotFoundError("It is not here.") if rank else ZeroDivisionError("oops")
    in_step().gather("something else")


def stray():
    in_step().gather(f"the topic of {RANK}")


def whose(items):
    return [RANK, items]


def outcome(work):
    try:
        return lead(work, None)
    except (NewsgraphError, ZeroDivisionError) as error:
        return str(error)


if __name__ == "__main__":
    db, folder = sys.argv[1], Path(sys.argv[2])
    encoder = TextEncoder(device="cpu", cache_folder=folder)
    with Workspace(db) as opened:
        findings = {
            "first fails": outcome(lambda: together(fail, rank=0)),
            "second fails": outcome(lambda: together(fail, rank=1)),
            "astray": outcome(lambda: together(stray)),
            "shares": outcome(lambda: [share_out(whose, list(range(count))) for count in (1, 5)]),
            "vectors": outcome(lambda: encoder.encode(["one", "", "two", "three", "one"]).tolist()),
            **learn(opened),
            "scores": opened.score(device="cpu")["fake_probability"].tolist(),
        }
    (folder / f"{RANK}.json").write_text(json.dumps(findings))
