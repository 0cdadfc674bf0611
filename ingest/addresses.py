"""Web addresses in the place of ids, spelled as the nodes that links give are, so that the two meet."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from ingest.cells.column import any_of, each_distinct, holds, matches, only, text_cells
from ingest.derive.claims import claim_id
from ingest.labels.sections import rated_source
from ingest.plain import Plain
from ingest.urls import article_url, canonical_url

Cells = dict[str, pa.ChunkedArray]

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
    for pattern, post in _PERMALINKS.items():
        if match := pattern.match(address):
            return claim_id(post.format(*match.groups()))
    return None


def with_standard_addresses(plain: Plain, cells: Cells) -> tuple[Cells, pa.Array | None]:
    """Respell the ids of articles and sources that are addresses. Also returns each row's article that is a page."""
    standard, pages = {}, None
    for name, ids in cells.items():
        table = plain.name if name == "id" else plain.columns[name].refers_to
        if table == "articles":
            pages = _standard(ids, _PAGE, article_url)
            found = [pages, _standard(ids, _PAGE, claim_at) if plain.name == "ratings" else None]
        elif table == "sources":
            found = [_standard(ids, _OUTLET, rated_source)]
        elif name in ("item", "node"):
            found = [_standard(ids, _PAGE, _outlet_or_page)]
        else:
            continue
        if spellings := [column for column in found if column is not None]:
            standard[name] = pc.coalesce(*spellings, ids.cast(pa.string()))
    return cells | standard, pages


def _outlet_or_page(address: str) -> str | None:
    return rated_source(address) if _HOME_PAGE.fullmatch(address) else article_url(address)


def _standard(ids: pa.ChunkedArray, pattern: str, spell: Callable[[str], str | None]) -> pa.Array | None:
    """The spelling of each id that fits the pattern, or None where none does."""
    texts = text_cells(ids)
    if texts is None or not (holds(texts, b".") and any_of(fits := matches(texts, pattern))):
        return None
    return each_distinct(only(texts, fits), spell, pa.string())
