"""Web addresses in the place of ids, spelled as the nodes that links give are, so that the two meet."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from ingest.cells.column import any_of, each_distinct, holds, matches, only
from ingest.derive.claims import claim_id
from ingest.labels.sections import rated_source
from ingest.plain import Plain
from ingest.urls import article_url, canonical_url

if TYPE_CHECKING:
    from ingest.sink import Sink

_PERMALINKS = {
    re.compile(r"https://(?:twitter|x)\.com/.+?/status(?:es)?/(\d+)"): "x:{}",
    re.compile(r"https://(?:\w+\.)?reddit\.com/r/\w+/comments/(\w+)(?:/[^/]*)?$"): "reddit:t3_{}",
    re.compile(r"https://bsky\.app/profile/(did:[^/]+)/post/(\w+)"): "bsky:at://{}/app.bsky.feed.post/{}",
}
_PAGE = r"(?i)^\s*(https?://|www\.|([a-z\d-]+\.)+[a-z]{2,}/\S)"
# A domain in lower case is standard already, and `St.Louis` is a name.
_OUTLET = r"^\s*((?i:https?://|www\.)|[a-z\d.-]*[A-Z][A-Za-z\d.-]*\.[a-z]{2,}\s*$|[A-Za-z\d.-]+\.[a-z]{2,}/\s*$)"
_HOME_PAGE = re.compile(r"\s*(?:https?://)?[^/]+/?\s*", re.IGNORECASE)


def claim_at(url: str) -> str | None:
    """The article that a post is, given its permalink."""
    address = canonical_url(url) or ""
    found = (id.format(*match.groups()) for pattern, id in _PERMALINKS.items() if (match := pattern.match(address)))
    return next(map(claim_id, found), None)


def with_standard_addresses(plain: Plain, cells: dict[str, pa.ChunkedArray], out: Sink) -> dict[str, pa.ChunkedArray]:
    """Respell the ids of articles and sources that are addresses, and give `out` the article at each."""
    cells = dict(cells)
    for name, ids in cells.items():
        table = plain.name if name == "id" else plain.columns[name].refers_to
        if table == "articles":
            pages = _standard(ids, _PAGE, article_url)
            if pages is not None:
                urls = pages.drop_null().unique()
                out.table("articles", pa.table({"id": urls, "url": urls}), implied=True)
            found = [pages, _standard(ids, _PAGE, claim_at) if plain.name == "ratings" else None]
        elif table == "sources":
            found = [_standard(ids, _OUTLET, rated_source)]
        elif name in ("item", "node"):
            found = [_standard(ids, _PAGE, _outlet_or_page)]
        else:
            continue
        if standard := [column for column in found if column is not None]:
            cells[name] = pc.coalesce(*standard, ids)
    return cells


def _outlet_or_page(address: str) -> str | None:
    return rated_source(address) if _HOME_PAGE.fullmatch(address) else article_url(address)


def _standard(ids: pa.ChunkedArray, pattern: str, spell: Callable[[str], str | None]) -> pa.Array | None:
    """The spelling of each id that fits the pattern, or None where none does."""
    if ids.type not in (pa.string(), pa.large_string()):
        return None
    texts = ids.combine_chunks().cast(pa.string())
    if not (holds(texts, b".") and any_of(fits := matches(texts, pattern))):
        return None
    return each_distinct(only(texts, fits), spell, pa.string())
