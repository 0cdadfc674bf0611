"""Plain numbers about articles: wording, link, timing, stances, replies and accounts. No label enters them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.blend.reactions import Reactions
from gnn.stance.cues import IN_POSTS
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
    "described": "described::INT",
    "age": "ln(1 + abs(epoch(created_at) - epoch(opened_at)) / 86400)",
}


class Measures:
    """The measures of some articles, as matrices with a row for each and NaN for what is unknown."""

    def __init__(self, reactions: Reactions, rows: np.ndarray, articles: pa.Table) -> None:
        """`articles` has the `text`, `host` and `path` of these `rows` of the graph's articles."""
        self._reactions = reactions
        self._articles = articles.select(["text", "host", "path"]).append_column("id", pa.array(np.arange(len(rows))))
        self._engaged = sql(
            """WITH starts AS (SELECT article, min(epoch(created_at)) AS start FROM engaged GROUP BY article),
               timed AS (SELECT engaged.*, coalesce(delay, epoch(created_at) - start) AS raw,
                                CASE WHEN raw < 0 THEN 0 ELSE raw END AS elapsed
                         FROM engaged JOIN starts USING (article))
               SELECT * EXCLUDE (raw, delay), elapsed - least_elapsed AS since_first FROM timed
               JOIN (SELECT article, min(elapsed) AS least_elapsed FROM timed GROUP BY article) USING (article)""",
            engaged=reactions.to(rows),
        )
        replies = self._engaged.select(["article", "elapsed", "reply"]).filter(pc.field("reply").is_valid())
        self._replies = sql(
            "FROM replies QUALIFY row_number() OVER (PARTITION BY article ORDER BY elapsed, text) <= $first",
            {"first": _FIRST_REPLIES},
            replies=replies.append_column("text", reactions.replies.take(replies["reply"])),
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
            *_quantiles("late", [0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0]),
            *_quantiles("gap", [0.1, 0.5, 0.9]),
            *_quantiles("ln(1 + since_first)", [0.1, 0.5, 0.9]),
            *(f"avg((elapsed <= {hours * 3600})::INT)" for hours in (0, 0.1, 1, 6, 24, 168, 720, 8760)),
            *(f"avg((stance = '{stance}')::INT)" for stance in STANCES),
            "avg((stance = 'support' AND coalesce(sentiment = 'negative', false))::INT) FILTER (stance IS NOT NULL)",
        ]
        return self._matrix(
            f"""SELECT article, {", ".join(columns)} FROM (
                    SELECT *, ln(1 + elapsed) AS late, count(*) OVER (PARTITION BY article, "user") AS repeats,
                           ln(1 + elapsed - lag(elapsed) OVER (PARTITION BY article ORDER BY elapsed)) AS gap
                    FROM engaged) GROUP BY article"""
        )

    def accounts(self) -> np.ndarray:
        """The activity and profiles of all who engaged, and of those who were first."""
        averages = ", ".join(f"avg({name}), avg({name}) FILTER (first)" for name in ("activity", *_PROFILE))
        return self._matrix(
            f"""SELECT article, max(activity), avg((activity > 0)::INT), {averages} FROM (
                    SELECT article, activity, since_first = 0 AS first,
                           {", ".join(f"{formula} AS {name}" for name, formula in _PROFILE.items())}
                    FROM engaged) GROUP BY article"""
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
        first = self._engaged.filter(pc.field("since_first") == 0)
        texts = pa.table({"article": first["article"], "text": self._reactions.descriptions.take(first["user"])})
        return self._joined(sql("SELECT article, min(text[:300]) AS text FROM texts GROUP BY article", texts=texts))

    def _joined(self, texts: pa.Table) -> list[str | None]:
        joined = sql("SELECT article, string_agg(text, ' ' ORDER BY text) AS text FROM texts GROUP BY ALL", texts=texts)
        return joined["text"].take(pc.index_in(self._articles["id"], joined["article"].cast(pa.int64()))).to_pylist()

    def _matrix(self, query: str, parameters: dict[str, str] | None = None) -> np.ndarray:
        """The query's numbers, whose first column is the article's place."""
        found = sql(query, parameters, articles=self._articles, engaged=self._engaged, replies=self._replies)
        places, *columns = found.columns
        values = np.full((len(self._articles), len(columns)), np.nan, np.float32)
        # Rounding hides the order in which the sums were taken.
        values[places.to_numpy()] = np.column_stack([cells.cast(pa.float64()).to_numpy() for cells in columns]).round(5)
        return values


def _quantiles(values: str, shares: list[float]) -> list[str]:
    """Asked for as one list, they need one pass."""
    return [f"quantile_cont({values}, {shares})[{place + 1}]" for place in range(len(shares))]
