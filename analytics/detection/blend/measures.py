"""Plain numbers about articles: wording, link, timing, stances, replies and accounts. No label enters them."""

import numpy as np
import pyarrow as pa

from gnn.labels import positions
from gnn.stance.cues import IN_POSTS
from graphdb.graph import Graph
from graphdb.schema import STANCES
from graphdb.sql import sql

_FIRST_REPLIES = 40

_MARKS = {"question": r"\?", "exclamation": "!", "link": r"https?://|\bURL\b"}
_WORDING = _MARKS | {
    **{cue: rf"(?i)\b(?:{IN_POSTS[cue]})\b" for cue in ("negation", "false", "evidence", "doubt")},
    "colon": r":\s",
    "quotation": '["\u201c\u2018]',
    "number": r"\b\d",
    "hashtag": r"#\w",
    "mention": r"@\w",
    "capitals": r"\b\p{Lu}{3,}\b",
    "hedge": r"(?i)\b(report\w*|alleg\w*|claim\w*|according|apparent\w*|believed|possibl\w|may|might|says?|said)\b",
    "person": r"(?i)\b(i|we|you|my|our|your|us|me)\b",
}
_WORDS = r"len(regexp_extract_all(text, '\S+'))"
_PROFILE = {
    "followers": "ln(1 + greatest(followers, 0)) + 0 * followers",
    "verified": "verified::INT",
    "described": "(description <> '')::INT",
    "age": "ln(1 + abs(epoch(engaged.created_at) - epoch(users.created_at)) / 86400)",
}


class Measures:
    """The measures of some articles, as matrices with a row for each and NaN for what is unknown."""

    def __init__(self, graph: Graph, articles: pa.Table) -> None:
        """`articles` has `id`, `text`, `host` and `path`."""
        self._graph, self._articles = graph, articles
        self._engaged = sql(
            """SELECT article, "user", stance, sentiment, post_id, created_at,
                      coalesce(delay, epoch(created_at) - min(epoch(created_at)) OVER (PARTITION BY article)) AS raw,
                      CASE WHEN raw < 0 THEN 0 ELSE raw END AS elapsed
               FROM engagements SEMI JOIN articles ON article = id""",
            engagements=graph["engagements"],
            articles=articles.select(["id"]),
        )
        self._replies = sql(
            """SELECT article, elapsed, posts.text[:500] AS text FROM engaged JOIN posts ON post_id = id
               WHERE kind IN ('reply', 'quote') AND posts.text <> ''
               QUALIFY row_number() OVER (PARTITION BY article ORDER BY elapsed, posts.text) <= $first""",
            {"first": _FIRST_REPLIES},
            engaged=self._engaged,
            posts=graph["posts"],
        )

    def views(self) -> dict[str, np.ndarray]:
        return {view.__name__: view() for view in (self.style, self.link, self.spread, self.accounts, self.replies)}

    def style(self) -> np.ndarray:
        counts = ", ".join(f"ln(1 + len(regexp_extract_all(text, ${name})))" for name in _WORDING)
        return self._matrix(
            rf"""SELECT id, ln(1 + {_WORDS}), ln(len(text)), {counts},
                        len(regexp_extract_all(text, '(^|\s)\p{{Lu}}')) / {_WORDS}
                 FROM articles WHERE text <> ''""",
            _WORDING,
        )

    def link(self) -> np.ndarray:
        return self._matrix(
            r"""SELECT id, len(host), len(string_split(host, '.')), regexp_matches(host, '\d'), suffix(host, '.com'),
                       regexp_matches(host, '\.(gov|edu|org)\b'), ln(1 + len(path)), len(string_split(path, '/')),
                       ln(1 + len(regexp_extract_all(path, '\pL+'))), ln(1 + len(regexp_extract_all(path, '\d'))),
                       regexp_matches(path, '20\d\d/'), regexp_matches(path, '\.s?html?$')
                FROM articles WHERE host <> ''"""
        )

    def spread(self) -> np.ndarray:
        """How much, how soon, how evenly and with which stances."""
        columns = [
            'ln(count(*)), count(DISTINCT "user") / count(*), ln(max(repeats))',
            "stddev_samp(late), stddev_samp(gap), avg((gap = 0)::INT)",
            *(f"quantile_cont(late, {share})" for share in (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)),
            *(f"quantile_cont({name}, {share})" for name in ("gap", "since_first") for share in (0.1, 0.5, 0.9)),
            *(f"avg((elapsed <= {hours * 3600})::INT)" for hours in (0, 0.1, 1, 6, 24, 168, 720, 8760)),
            *(f"avg((stance = '{stance}')::INT)" for stance in STANCES),
            "avg((stance = 'support' AND coalesce(sentiment = 'negative', false))::INT) FILTER (stance IS NOT NULL)",
        ]
        return self._matrix(
            f"""SELECT article, {", ".join(columns)} FROM (
                    SELECT *, ln(1 + elapsed) AS late, count(*) OVER (PARTITION BY article, "user") AS repeats,
                           ln(1 + elapsed - lag(elapsed) OVER (PARTITION BY article ORDER BY elapsed)) AS gap,
                           ln(1 + elapsed - min(elapsed) OVER (PARTITION BY article)) AS since_first
                    FROM engaged) GROUP BY article"""
        )

    def accounts(self) -> np.ndarray:
        """The activity and profiles of all who engaged, and of those who were first."""
        averages = ", ".join(f"avg({name}), avg({name}) FILTER (first)" for name in ("activity", *_PROFILE))
        return self._matrix(
            f"""WITH active AS (SELECT "user", ln(count(DISTINCT article)) AS activity FROM engagements GROUP BY ALL)
                SELECT article, max(activity), avg((activity > 0)::INT), {averages} FROM (
                    SELECT article, activity, elapsed = min(elapsed) OVER (PARTITION BY article) AS first,
                           {", ".join(f"{formula} AS {name}" for name, formula in _PROFILE.items())}
                    FROM engaged JOIN active USING ("user") LEFT JOIN users ON "user" = id) GROUP BY article""",
            engagements=self._graph["engagements"],
            users=self._graph["users"],
        )

    def replies(self) -> np.ndarray:
        """The wording of the first replies. Three blank ones are added, so that one reply sets no share to 1."""
        cues = _MARKS | {cue: rf"(?i)\b(?:{pattern})\b" for cue, pattern in IN_POSTS.items()}
        shares = ", ".join(f"sqrt(count(*) FILTER (regexp_matches(text, $cue_{cue})) / (count(*) + 3))" for cue in cues)
        query = f"SELECT article, ln(count(*)), avg(ln(1 + {_WORDS})), {shares} FROM replies GROUP BY article"
        return self._matrix(query, {f"cue_{cue}": pattern for cue, pattern in cues.items()})

    def reply_texts(self) -> list[str | None]:
        """Each article's first replies, as one text."""
        return self._joined(self._replies)

    def author_texts(self) -> list[str | None]:
        """The profile text of the account that engaged first, which for a thread is its author."""
        first = sql(
            """SELECT article, min(description[:300]) AS text FROM (
                   FROM engaged QUALIFY elapsed = min(elapsed) OVER (PARTITION BY article))
               JOIN users ON "user" = id GROUP BY article""",
            engaged=self._engaged,
            users=self._graph["users"],
        )
        return self._joined(first)

    def _joined(self, texts: pa.Table) -> list[str | None]:
        joined = sql("SELECT article, string_agg(text, ' ' ORDER BY text) AS text FROM texts GROUP BY ALL", texts=texts)
        rows = positions(self._articles["id"], joined["article"])
        return joined["text"].take(pa.array(rows, mask=rows < 0)).to_pylist()

    def _matrix(self, query: str, parameters: dict[str, str] | None = None, **tables: pa.Table) -> np.ndarray:
        """The query's numbers, whose first column names the article."""
        found = sql(query, parameters, articles=self._articles, engaged=self._engaged, replies=self._replies, **tables)
        ids, *columns = found.columns
        values = np.full((len(found) + 1, len(columns)), np.nan, np.float32)
        for at, column in enumerate(columns):
            # Rounding hides the order in which the sums were taken.
            values[:-1, at] = column.cast(pa.float64()).to_numpy().round(5)
        return values[positions(self._articles["id"], ids)]
