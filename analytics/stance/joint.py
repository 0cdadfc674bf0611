"""The labels of other tasks that the joint model may learn from."""

import logging
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.fitting import Lesson, missing_labels
from analytics.detection.registry import find_task
from gnn.joint.detector import JointDetector
from gnn.stance.conversation import Conversations
from graphdb.sql import sql

log = logging.getLogger("newsgraph")

# For each table, the first task that has enough labels counts.
_PARTNERS = {"articles": ("rumour_class", "veracity", "rumour"), "posts": ("stance",), "pairs": ("pair",)}


def other_labels(lesson: Lesson, detector: JointDetector) -> dict[str, Any]:
    """Corpora overlap, so whatever belongs to a thread that will be tested is left out of every task."""
    if detector.chosen.variant == "single":
        return {}
    others = {}
    withheld = _withheld(lesson)
    for table, names in _PARTNERS.items():
        if table == lesson.task.table:
            continue
        for task in map(find_task, names):
            labels = sql(
                "FROM labels SEMI JOIN present USING (id) ANTI JOIN withheld USING (id) ORDER BY id",
                labels=task.labels(lesson.store),
                present=lesson.graph[table].select(["id"]),
                withheld=pa.table({"id": withheld[table]}),
            )
            if not missing_labels(task, labels):
                others[task.name] = labels
                break
    if not others:
        log.info("No other task has labels, so the joint model learns %s alone.", lesson.task.name)
    return {"others": others}


def _withheld(lesson: Lesson) -> dict[str, pa.ChunkedArray]:
    """By table, the ids of the stories that will be tested or hold a tested post, and of all posts about them."""
    conversations = Conversations.of(lesson.graph)
    posts = conversations.posts["id"]
    story = conversations.of_story("article", np.arange(len(posts)))
    none = pa.chunked_array([], pa.string())
    articles = pa.chunked_array([lesson.held_out]) if lesson.task.table == "articles" else none
    if lesson.task.table == "posts":
        articles = story.filter(pc.is_in(posts, lesson.held_out)).drop_null()
    linking = lesson.graph["about"].filter(pc.is_in(lesson.graph["about"]["article"], articles))["post"]
    about_them = pc.or_(pc.is_in(story, articles), pc.is_in(posts.take(conversations.root), linking))
    return {"articles": articles, "posts": posts.filter(about_them), "pairs": none}
