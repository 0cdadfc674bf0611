"""What is known of each account's conduct, as one row of numbers. No account's label or rating enters."""

import pyarrow as pa

from analytics.accounts.automation import automation_signs
from analytics.accounts.spreading import judged_stories, reactions
from analytics.coordination.platform_bots import platform_bots
from graphdb.graph import Graph
from graphdb.sql import sql
from graphdb.store import Store

_EARLY_SHARE, _FEWEST_SPREADERS = 0.1, 10
_COUNTS = (
    *("posts", "reposts", "replies", "engagements", "stories", "false_stories", "false_weight", "low_stories"),
    *("low_weight", "early", "reached", "disputed", "disputed_false", "unread_false", "bursts", "partners"),
    *("daily_posts", "sleepless_days", "interval", "regularity", "repeats"),
)


def account_signals(store: Store, graph: Graph, members: pa.Table) -> pa.Table:
    """A row for every account, in order of `id`. `members` are the rows of the clusters' table of that name."""
    users, posts, engagements = graph["users"], graph["posts"], graph["engagements"]
    stories = judged_stories(store, engagements["article"])
    counts = ", ".join(f'coalesce("{name}", 0) AS "{name}"' for name in _COUNTS)
    return sql(
        f"""WITH wrote AS (SELECT "user" AS id, count(*) AS posts, count(*) FILTER (kind = 'repost') AS reposts,
                                  count(*) FILTER (kind = 'reply') AS replies, min(created_at) AS first_post
                           FROM posts GROUP BY ALL),
                 engaged AS (SELECT "user" AS id, count(*) AS engagements, min(created_at) AS first_engagement,
                                    count(*) FILTER (stance IS NULL AND "false" > 0) AS unread_false
                             FROM engagements JOIN stories USING (article) GROUP BY ALL),
                 grouped AS (SELECT "user" AS id, cluster, bursts, count(*) OVER (PARTITION BY cluster) - 1 AS partners
                             FROM members QUALIFY row_number() OVER (PARTITION BY id ORDER BY bursts DESC, cluster) = 1)
            SELECT id, followers, verified, description IS NOT NULL AS described, cluster,
                   id IN (FROM bots) AS platform_bot,
                   (epoch(least(first_post, first_engagement)) - epoch(created_at)) / 86400 AS days_old, {counts}
            FROM users LEFT JOIN wrote USING (id) LEFT JOIN engaged USING (id) LEFT JOIN spread USING (id)
                 LEFT JOIN grouped USING (id) LEFT JOIN automation USING (id)
            ORDER BY id""",
        users=users,
        posts=posts,
        engagements=engagements,
        stories=stories,
        members=members,
        bots=pa.table({"id": platform_bots(users)}),
        spread=_spreading(reactions(store, engagements), stories, posts),
        automation=automation_signs(posts),
    )


def _spreading(sided: pa.Table, stories: pa.Table, posts: pa.Table) -> pa.Table:
    """Each story counts once for an account. `reached` counts others' reposts of its posts that spread false ones."""
    return sql(
        """WITH passed AS (SELECT repost_of AS post_id, "user" AS reposter FROM posts WHERE repost_of IS NOT NULL),
                sides AS (SELECT "user", article, bool_or(spreads) AS spreads, bool_or(disputes) AS disputes,
                                 min(coalesce(delay, epoch(created_at))) AS moment
                          FROM sided GROUP BY ALL),
                placed AS (SELECT *, spreads AND count(moment) OVER story >= $spreaders
                                     AND count(moment) OVER (story ORDER BY moment) <= $early * count(moment) OVER story
                                     AS first
                           FROM sides JOIN stories USING (article) WINDOW story AS (PARTITION BY article, spreads)),
                reach AS (SELECT "user" AS id, count(DISTINCT reposter) AS reached
                          FROM sided JOIN stories USING (article) JOIN passed USING (post_id)
                          WHERE spreads AND "false" > 0 AND reposter <> "user" GROUP BY ALL)
           FROM (SELECT "user" AS id, count(*) FILTER (spreads) AS stories,
                        count(*) FILTER (spreads AND "false" > 0) AS false_stories,
                        round(fsum("false") FILTER (spreads), 9) AS false_weight,
                        count(*) FILTER (spreads AND low > 0) AS low_stories, sum(low) FILTER (spreads) AS low_weight,
                        count(*) FILTER (first AND "false" > 0) AS early, count(*) FILTER (disputes) AS disputed,
                        count(*) FILTER (disputes AND "false" > 0) AS disputed_false
                 FROM placed GROUP BY ALL)
           LEFT JOIN reach USING (id)""",
        {"early": _EARLY_SHARE, "spreaders": _FEWEST_SPREADERS},
        sided=sided,
        stories=stories,
        posts=posts,
    )
