"""The tasks that the joint model serves, and how each maps onto its three heads."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from gnn.joint.sequences import Sequences, of_articles, of_pairs, of_posts
from gnn.stance.conversation import CLASSES
from graphdb.graph import Graph
from graphdb.schema import PAIR_STANCES

_RUMOURS = ("non-rumour", "true", "false", "unverified")

HEADS = {"rumour": _RUMOURS, "thread": CLASSES, "pair": PAIR_STANCES}


@dataclass(frozen=True)
class JointTask:
    head: str
    sequences: Callable[[Graph, pa.Array, int], Sequences]
    members: dict[str, tuple[str, ...]]
    """For each of the task's classes, the head's classes that it covers."""


def _same(classes: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    return {name: (name,) for name in classes}


TASKS = {
    "rumour_class": JointTask("rumour", of_articles, _same(_RUMOURS)),
    "rumour": JointTask(
        "rumour", of_articles, {"non-rumour": ("non-rumour",), "rumour": ("true", "false", "unverified")}
    ),
    "veracity": JointTask(
        "rumour", of_articles, {"fake": ("false",), "real": ("true",), "unverified": ("unverified",)}
    ),
    "stance": JointTask("thread", of_posts, _same(CLASSES)),
    "pair": JointTask("pair", of_pairs, _same(PAIR_STANCES)),
}
