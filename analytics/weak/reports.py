"""The reports that count: one for each voice, and none about an article that will be tested."""

import logging
from weakref import WeakKeyDictionary

import pyarrow as pa

from analytics.coordination.clusters import find_clusters
from analytics.coordination.listing import cluster_members
from analytics.detection.fitting import Lesson
from gnn.wefend.settings import WefendSettings
from graphdb.graph import Graph
from graphdb.schema import MEMBERS
from graphdb.sql import sql

log = logging.getLogger("newsgraph")

_REPORT_CHARACTERS = 500
_members_in: WeakKeyDictionary[Graph, pa.Table] = WeakKeyDictionary()


def given_reports(graph: Graph) -> pa.Table:
    """Rows of `article`, `user`, `text` and a `time` that puts one article's reports in order."""
    return sql(
        """SELECT article, "user", text, epoch(created_at) AS time FROM posts JOIN about ON id = post
           WHERE kind = 'report' AND trim(text) <> ''""",
        posts=graph["posts"],
        about=graph["about"],
    )


def early_replies(graph: Graph, hours: float) -> pa.Table:
    """The same for replies and quotes that came within `hours` of their article, or for all of them at 0."""
    return sql(
        """SELECT article, posts."user", text, delay AS time FROM engagements JOIN posts ON post_id = id
           WHERE kind IN ('reply', 'quote') AND trim(text) <> '' AND ($seconds = 0 OR delay <= $seconds)""",
        {"seconds": hours * 3600},
        posts=graph["posts"],
        engagements=graph["engagements"],
    )


def one_for_each_voice(reports: pa.Table, members: pa.Table, limit: int) -> pa.Table:
    """Each article's first `limit` reports, as rows of `article` and `text`.

    An account, or all the accounts of one cluster, speak once: by their first report. Each unsigned report counts.
    """
    return sql(
        f"""WITH clustered AS (SELECT "user", min(cluster) AS cluster FROM members GROUP BY ALL),
            firsts AS (
                SELECT article, text, time FROM reports LEFT JOIN clustered USING ("user")
                QUALIFY "user" IS NULL OR row_number() OVER (
                    PARTITION BY article, cluster, if(cluster IS NULL, "user", NULL) ORDER BY time, text) = 1)
            SELECT article, text[:{_REPORT_CHARACTERS}] AS text FROM firsts
            QUALIFY row_number() OVER (PARTITION BY article ORDER BY time, md5(text)) <= $limit""",
        {"limit": limit},
        reports=reports,
        members=members.select(["user", "cluster"]),
    )


def counted_reports(lesson: Lesson, settings: WefendSettings) -> pa.Table:
    """The reports that count in the lesson's graph, about any article."""
    reports = _reports_or_replies(lesson, settings)
    signed = reports["user"].null_count < len(reports)
    members = _cluster_members(lesson) if signed else MEMBERS.arrow_schema().empty_table()
    return one_for_each_voice(reports, members, settings.max_reports)


def lesson_reports(lesson: Lesson, settings: WefendSettings) -> pa.Table:
    """Those that a fit may read. A copy of a test article would bring its weak label, and so is left out too."""
    return sql(
        """WITH stories AS (SELECT id, nullif(concat_ws(' ', title, text), '') AS words FROM articles),
           copies AS (SELECT id FROM stories WHERE words IN (SELECT words FROM stories SEMI JOIN tested USING (id))
                      EXCEPT SELECT id FROM labels)
           FROM reports WHERE article IN (SELECT id FROM articles EXCEPT FROM tested EXCEPT FROM copies)""",
        reports=counted_reports(lesson, settings),
        articles=lesson.graph["articles"],
        labels=lesson.labels,
        tested=pa.table({"id": lesson.held_out}),
    )


def _reports_or_replies(lesson: Lesson, settings: WefendSettings) -> pa.Table:
    if settings.reports == "replies":
        return early_replies(lesson.graph, settings.reply_hours)
    reports = given_reports(lesson.graph)
    if len(reports) or settings.reports == "given":
        return reports
    replies = early_replies(lesson.graph, settings.reply_hours)
    if len(replies) and not len(lesson.held_out):
        log.info("There are no reports, so each story's first replies stand in for them.")
    return replies


def _cluster_members(lesson: Lesson) -> pa.Table:
    """The stored clusters may rest on posts that an evaluation has cut away, so it finds its own, once for a graph."""
    if not len(lesson.held_out):
        return cluster_members(lesson.store, lesson.graph)
    if lesson.graph not in _members_in:
        _members_in[lesson.graph] = find_clusters(lesson.graph)["members"]
    return _members_in[lesson.graph]
