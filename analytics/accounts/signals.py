"""What is known of each account's conduct, as one row of numbers. No account's label or rating enters."""

import pyarrow as pa

from analytics.accounts.automation import automation_signs
from analytics.accounts.spreading import citing_fact_checks, judged_stories, sides_taken
from analytics.coordination.platform_bots import platform_bots
from graphdb.arrow import numbered
from graphdb.chains import PARENTS
from graphdb.memory import release_memory
from graphdb.places import place_among, with_places
from graphdb.sql import sql
from graphdb.store import Store

_EARLY_SHARE = 0.1
_FEWEST_SPREADERS = 10
"""An account is early if it is in that first share of the spreaders of a story that has so many."""
_POST_COLUMNS = ["id", "user", "kind", "created_at", "text", *PARENTS]
_EDGE_COLUMNS = ["user", "article", "post_id", "stance", "stance_origin", "created_at", "delay"]
_COUNTS = (
    *("posts", "reposts", "replies", "engagements", "stories", "false_stories", "false_weight", "low_stories"),
    *("low_weight", "early", "reached", "disputed", "disputed_false", "unread_false", "bursts", "partners"),
    *("daily_posts", "sleepless_days", "interval", "regularity", "repeats"),
)


def account_signals(store: Store, members: pa.Table) -> pa.Table:
    """A row for every account, in order of `id`. `members` are the rows of the clusters' table of that name."""
    with store.reading():
        users = store.read("users", ["id", "handle", "description", "created_at", "followers", "verified"])
        posts = with_places(store.read("posts", _POST_COLUMNS), users["id"], "user")
        wrote = _writing(posts)
        posts = posts.select(["id", "user", *PARENTS])
        edges = with_places(store.read("engagements", _EDGE_COLUMNS), users["id"], "user")
        stories = judged_stories(store, edges["article"])
        checking = citing_fact_checks(store)
    # From here on, accounts, stories and posts go by their row numbers, which take far less memory than ids.
    edges = with_places(with_places(edges, stories["article"], "article"), posts["id"], "post_id")
    checking = pa.table({"post": place_among(checking["post"], posts["id"])})
    posts = numbered(with_places(posts, posts["id"], *PARENTS).drop_columns("id"), "id")
    stories = numbered(stories.select(["false", "low"]), "article")
    release_memory()
    counts = ", ".join(f'coalesce("{name}", 0) AS "{name}"' for name in _COUNTS)
    return sql(
        f"""WITH engaged AS (SELECT "user", count(*) AS engagements, min(created_at) AS first_engagement,
                                    count(*) FILTER (stance IS NULL AND "false" > 0) AS unread_false
                             FROM edges JOIN stories USING (article) GROUP BY ALL),
                 grouped AS (SELECT "user" AS id, cluster, bursts, count(*) OVER (PARTITION BY cluster) - 1 AS partners
                             FROM members QUALIFY row_number() OVER (PARTITION BY id ORDER BY bursts DESC, cluster) = 1)
            SELECT id, followers, verified, description IS NOT NULL AS described, cluster,
                   id IN (FROM bots) AS platform_bot,
                   (epoch(least(first_post, first_engagement)) - epoch(created_at)) / 86400 AS days_old, {counts}
            FROM users LEFT JOIN wrote USING ("user") LEFT JOIN engaged USING ("user") LEFT JOIN spread USING ("user")
                 LEFT JOIN grouped USING (id)
            ORDER BY id""",
        users=numbered(users, "user"),
        wrote=wrote,
        edges=edges,
        stories=stories,
        members=members,
        bots=pa.table({"id": platform_bots(users)}),
        spread=_spreading(sides_taken(edges, posts, edges, checking), stories, posts),
    )


def _writing(posts: pa.Table) -> pa.Table:
    return sql(
        """FROM (SELECT "user", count(*) AS posts, count(*) FILTER (kind = 'repost') AS reposts,
                        count(*) FILTER (kind = 'reply') AS replies, min(created_at) AS first_post
                 FROM posts GROUP BY ALL)
           LEFT JOIN (SELECT * RENAME (id AS "user") FROM automation) USING ("user")""",
        posts=posts.select(["user", "kind", "created_at"]),
        automation=automation_signs(posts),
    )


def _spreading(sided: pa.Table, stories: pa.Table, posts: pa.Table) -> pa.Table:
    """Each story counts once for an account. `reached` counts others' reposts of its posts that spread false ones."""
    return sql(
        """WITH passed AS (SELECT repost_of AS post_id, "user" AS reposter FROM posts WHERE repost_of IS NOT NULL),
                sides AS (SELECT "user", article, bool_or(spreads) AS spreads, bool_or(disputes) AS disputes,
                                 min(coalesce(delay, epoch(created_at))) AS moment
                          FROM sided GROUP BY ALL),
                judged AS (FROM sides JOIN stories USING (article)),
                firsts AS (SELECT "user", count(*) AS early FROM (
                               FROM judged WHERE spreads AND "false" > 0 WINDOW story AS (PARTITION BY article)
                               QUALIFY count(moment) OVER story >= $spreaders
                                   AND count(moment) OVER (story ORDER BY moment) <= $early * count(moment) OVER story)
                           GROUP BY ALL),
                reach AS (SELECT "user", count(DISTINCT reposter) AS reached
                          FROM sided JOIN stories USING (article) JOIN passed USING (post_id)
                          WHERE spreads AND "false" > 0 AND reposter <> "user" GROUP BY ALL)
           FROM (SELECT "user", count(*) FILTER (spreads) AS stories,
                        count(*) FILTER (spreads AND "false" > 0) AS false_stories,
                        round(fsum("false") FILTER (spreads), 9) AS false_weight,
                        count(*) FILTER (spreads AND low > 0) AS low_stories, sum(low) FILTER (spreads) AS low_weight,
                        count(*) FILTER (disputes) AS disputed,
                        count(*) FILTER (disputes AND "false" > 0) AS disputed_false
                 FROM judged GROUP BY ALL)
           LEFT JOIN firsts USING ("user") LEFT JOIN reach USING ("user")""",
        {"early": _EARLY_SHARE, "spreaders": _FEWEST_SPREADERS},
        sided=sided,
        stories=stories,
        posts=posts,
    )
