"""What the tests run in one process and in two: `torchrun script.py DB FOLDER` leaves each rank's findings there."""

import json
import os
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa

from analytics.detection.registry import find_task
from analytics.detection.training import load_detector, trained_run
from gnn.fang.network import BiLstm
from gnn.ranks.graph import SharedGraph
from gnn.ranks.jobs import in_step, lead, share_out, together
from gnn.text.encoder import TextEncoder
from gnn.text.int8 import Int8Bert
from graphdb.errors import NewsgraphError, NotFoundError
from graphdb.graph import Graph
from graphdb.neo4j.pages import Pages
from newsgraph import Workspace

OTHER_MODELS = {
    "csi": ("fake", {"epochs": 2}),
    "mfan": ("fake", {"epochs": 1, "max_engagements": 4}),
    "joint": ("stance", {"epochs": 1, "width": 8}),
    "wefend": ("fake", {"detector": "cnn", "epochs": 2, "bags": 2}),
    "blend": ("fake", {"fang_epochs": 1}),
}
RANK = int(os.environ.get("RANK", 0))


@contextmanager
def counting_pulls():
    """How many rows of each table this process gets from Neo4j."""
    fetch, pulled = Pages._fetch, Counter()

    def counted(pages, *arguments):
        rows = fetch(pages, *arguments)
        pulled[pages.table.name] += 0 if rows is None else len(rows)
        return rows

    with patch.object(Pages, "_fetch", counted):
        yield pulled


def learn(workspace):
    """Each model's probabilities, and how much of FANG's work and reading this process did."""
    with (
        counting_pulls() as pulled,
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
    return {"probabilities": found, "work": work, "pulled": pulled}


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


def read_astray(store):
    SharedGraph(store)["users" if RANK else "articles"]


def read_and_fail(store):
    with patch.object(store, "read_share", side_effect=NotFoundError("It is gone.") if RANK else store.read_share):
        SharedGraph(store)["users"]


def read_in_slices(store):
    with patch("gnn.ranks.link._ROWS_AT_ONCE", 7):
        graph = SharedGraph(store).replace()
        found = graph.select("posts", ["id"], kind=["reply"]), graph["users"], graph["pairs"]
    return in_step().gather("found", [sorted(rows["id"].to_pylist()) for rows in found])


def read_beside_a_write(store):
    """Between the two ranks' pulls, a load replaces every edge of a table, and brings a new source."""
    graph, read_share = SharedGraph(store), store.read_share
    known = sorted(graph["sources"]["id"].to_pylist())[:4]

    def in_turn(*arguments):
        rows = read_share(*arguments) if RANK else None
        in_step().gather("the second has pulled")
        if RANK:
            return rows
        store.delete("audiences")
        store.upsert("audiences", pa.table({"source": [known[0]] * 5, "target": [*known, "late.example"]}))
        return read_share(*arguments)

    with patch.object(store, "read_share", in_turn):
        found = in_step().gather("found", sorted(graph["audiences"]["target"].to_pylist()))
    if not RANK:
        store.delete("sources", {"id": ["late.example"]})
    return {"found": found, "known": known}


READINGS = (read_astray, read_and_fail, read_in_slices, read_beside_a_write)


def whose(items):
    return [RANK, items]


def outcome(work, store=None):
    try:
        return lead(work, lambda _: store)
    except (NewsgraphError, ZeroDivisionError) as error:
        return str(error)


def reading(job, store):
    return outcome(lambda: together(job, store=store), store)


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
            **{job.__name__: reading(job, opened.store) for job in READINGS},
        }
    (folder / f"{RANK}.json").write_text(json.dumps(findings))
