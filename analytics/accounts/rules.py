"""From an account's signals to a risk and its reasons, without any account labels."""

import pyarrow as pa

from graphdb.sql import sql

PRIOR_STORIES = 5
"""So many harmless stories are added to each account's own, so that one share decides little."""


def assess(signals: pa.Table) -> pa.Table:
    """Each row's `id`, `risk` and `reasons`, the weightiest first.

    Each sign has a weight from 0 to 1, and the risk is the chance that at least one holds, were the weights
    independent chances. It orders accounts for review, and is not the probability of anything.
    """
    return sql(
        """WITH sized AS (
               SELECT *, false_weight / (stories + $prior) AS falseness, early / (false_stories + 1) AS earliness,
                      least(greatest(log10(1 + reached) / 3, log10(1 + greatest(followers, 0)) / 3 - 1), 1) AS reach
               FROM signals),
           weighed AS (
               SELECT id, platform_bot, list_filter([
                   (0.7 * falseness, format('spread {:,} false or likely false {} (of {:,} that it spread)',
                       false_stories, CASE WHEN false_stories = 1 THEN 'story' ELSE 'stories' END, stories)),
                   (0.4 * falseness * earliness, format('among the first to spread a false story, {:,} {}', early,
                       CASE WHEN early = 1 THEN 'time' ELSE 'times' END)),
                   (0.4 * falseness * reach, CASE WHEN reached >= 5
                       THEN format('{:,} accounts reposted its posts of false stories', reached)
                       WHEN followers >= 2000 THEN format('spreads false stories to {:,} followers', followers) END),
                   (0.5 * low_weight / (stories + $prior), format('spread {:,} {} from sources of low factuality',
                       low_stories, CASE WHEN low_stories = 1 THEN 'story' ELSE 'stories' END)),
                   (0.8 * bursts / (bursts + 3), format('acted in step with {:,} other {} {:,} times ({})',
                       partners, CASE WHEN partners = 1 THEN 'account' ELSE 'accounts' END, bursts, cluster)),
                   (0.15 * (daily_posts >= 100)::INT, format('posts {:,.0f} times a day', daily_posts)),
                   (0.15 * (sleepless_days >= 2)::INT, format('posted around the clock on {:,} days', sleepless_days)),
                   (0.2 * (regularity >= 0.8)::INT, format('posts like clockwork, every {:,.0f} s', "interval")),
                   (0.15 * (repeats >= 10)::INT, format('posted one text {:,} times', repeats))
               ]::STRUCT(weight DOUBLE, reason VARCHAR)[], lambda sign: sign.weight > 0) AS signs
               FROM sized)
           SELECT id,
                  CASE WHEN platform_bot THEN 0
                       ELSE round(1 - coalesce(list_product([1 - sign.weight FOR sign IN signs]), 1), 6) END AS risk,
                  CASE WHEN platform_bot THEN ['set aside: a service of the platform']
                       ELSE [sign.reason FOR sign IN list_reverse_sort(signs) IF sign.reason IS NOT NULL] END AS reasons
           FROM weighed ORDER BY id""",
        {"prior": PRIOR_STORIES},
        signals=signals,
    )
