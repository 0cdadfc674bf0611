"""An outlet's raw material from every table that holds some, as one bounded table."""

import re

import pyarrow as pa

from analytics.sources.settings import SourceSettings
from graphdb.arrow import numbered
from graphdb.graph import Graph
from graphdb.sql import sql

_CHARACTERS_READ = 6_000
_BOILERPLATE_ARTICLES = 3


def gather(graph: Graph, ids: pa.Array, settings: SourceSettings) -> dict[str, pa.Table]:
    """By kind, rows of `owner` (a position in `ids`), `text`, `media` and `numbers`.

    Where an outlet has too many items, a digest of their content picks among them.
    """
    followed = graph.select("source_follows", ["user", "target"], target=ids)
    items = sql(
        """WITH material AS (
               SELECT source, 'articles' AS kind, text FROM articles
               UNION ALL BY NAME SELECT source, 'headlines' AS kind, title AS text FROM articles
               UNION ALL BY NAME SELECT id AS source, 'description' AS kind, description AS text FROM sources
               UNION ALL BY NAME SELECT id AS source, 'wikipedia' AS kind, wikipedia AS text FROM sources
               UNION ALL BY NAME SELECT target AS source, 'followers' AS kind, description AS text
                                 FROM followed JOIN followers ON "user" = id
               UNION ALL BY NAME SELECT source, coalesce(lower(trim(channel)), 'items') AS kind, text, media, numbers
                                 FROM source_items),
           owned AS (
               SELECT owner, source, kind, nullif(trim(text[:$characters]), '') AS text, media, numbers
               FROM material JOIN wanted USING (source))
           SELECT owned.*, name, md5(concat(text, media, numbers::VARCHAR)) AS digest
           FROM owned JOIN sources ON source = id
           WHERE text IS NOT NULL OR media IS NOT NULL OR len(numbers) > 0
           QUALIFY row_number() OVER (PARTITION BY owner, kind ORDER BY digest)
                   <= if(kind = 'followers', $followers, $items)
           ORDER BY kind, owner, digest""",
        {"characters": _CHARACTERS_READ, "followers": settings.followers, "items": settings.items},
        wanted=numbered(pa.table({"source": ids}), "owner"),
        followed=followed,
        followers=graph.select("users", ["id", "description"], id=followed["user"].unique()),
        articles=graph.select("articles", ["source", "title", "text"], source=ids),
        sources=graph.select("sources", ["id", "name", "description", "wikipedia"], id=ids),
        source_items=graph.select("source_items", ["source", "channel", "text", "media", "numbers"], source=ids),
    )
    kinds, start = {}, 0
    for run in items["kind"].value_counts().to_pylist():
        kinds[run["values"]] = items.slice(start, run["counts"])
        start += run["counts"]
    return kinds


def own_words(items: pa.Table) -> list[str]:
    """Each item's text without its outlet's name and boilerplate, which would tell the outlet and not its manner."""
    stripped = sql(
        r"""WITH lines AS (SELECT place, owner, unnest(parts) AS line, generate_subscripts(parts, 1) AS number
                           FROM (SELECT place, owner, string_split(coalesce(text, ''), chr(10)) AS parts FROM items)),
                 marked AS (SELECT *, count(DISTINCT place) OVER (PARTITION BY owner, line) < $repeats AS own
                            FROM lines)
            SELECT coalesce(nullif(trim(string_agg(line, chr(10) ORDER BY number) FILTER (own), chr(10)), ''),
                            string_agg(line, chr(10) ORDER BY number)) AS text
            FROM marked GROUP BY place ORDER BY place""",
        {"repeats": _BOILERPLATE_ARTICLES},
        items=numbered(items, "place"),
    )
    rows = zip(stripped["text"].to_pylist(), items["source"].to_pylist(), items["name"].to_pylist(), strict=True)
    return [_without_name(text, source, name) for text, source, name in rows]


def _without_name(text: str, source: str, name: str | None) -> str:
    spellings = [re.escape(name)] if name and name.strip() else []
    stem, dot, _ = source.partition(".")
    if dot:
        # `dailyplanet.com` also matches "Daily Planet".
        spellings += [re.escape(source), " ?".join(map(re.escape, stem.removeprefix("the") or stem))]
    return re.sub(rf"\b(?:{'|'.join(spellings)})\b", "outlet", text, flags=re.IGNORECASE) if spellings else text
