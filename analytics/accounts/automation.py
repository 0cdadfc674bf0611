"""Signs that a program, not a person, writes an account's posts."""

import pyarrow as pa

from graphdb.sql import sql

_FEWEST_POSTS = 20


def automation_signs(posts: pa.Table) -> pa.Table:
    """For each account with enough posts to tell:

    - `daily_posts`: its mean on the days that it posted
    - `sleepless_days`: the days on which it posted in at least 22 of the hours
    - `interval` and `regularity`: its median seconds between posts, and the share of gaps within 5% of that
    - `repeats`: how often it posted its most used text
    """
    return sql(
        """WITH busy AS (SELECT "user", created_at,
                                if(kind <> 'repost' AND length(text) >= 20, hash(text), NULL) AS said
                         FROM posts WHERE kind <> 'report' AND "user" IN (
                             SELECT "user" FROM posts GROUP BY ALL HAVING count(*) >= $fewest)),
           timed AS (SELECT "user" AS id, epoch_us(created_at) // 1000000 AS second FROM busy
                     WHERE created_at IS NOT NULL),
           days AS (SELECT id, count(*) AS posts, count(DISTINCT second // 3600) AS hours FROM timed
                    GROUP BY id, second // 86400),
           pace AS (SELECT id, avg(posts) AS daily_posts, count(*) FILTER (hours >= 22) AS sleepless_days
                    FROM days GROUP BY id),
           -- A time at midnight sharp is usually a bare date, whose gaps say nothing.
           gaps AS (SELECT id, second - lag(second) OVER (PARTITION BY id ORDER BY second) AS gap
                    FROM (SELECT DISTINCT * FROM timed WHERE second % 86400 <> 0)),
           usual AS (SELECT id, median(gap) AS "interval" FROM gaps GROUP BY id HAVING count(*) >= $fewest),
           rhythm AS (SELECT id, "interval", avg((abs(gap - "interval") <= 0.05 * "interval")::INT) AS regularity
                      FROM gaps JOIN usual USING (id) GROUP BY id, "interval"),
           wording AS (SELECT id, max(uses) AS repeats
                       FROM (SELECT "user" AS id, count(*) AS uses FROM busy
                             WHERE said IS NOT NULL GROUP BY id, said) GROUP BY id)
           FROM pace FULL JOIN rhythm USING (id) FULL JOIN wording USING (id)""",
        {"fewest": _FEWEST_POSTS},
        posts=posts.select(["user", "kind", "created_at", "text"]),
    )
