"""Searchable, sorted, paged lists."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil
from typing import Any

import pyarrow as pa

from analytics.content import Content
from analytics.views.catalog import Catalog
from graphdb.errors import InputError

MAX_PAGE_SIZE = 500
MAX_SEARCH_WORDS = 10


@dataclass(frozen=True)
class Listing:
    rows: str
    """A table of the catalog, or a query."""
    columns: tuple[str, ...]
    """The id first."""
    sort: str
    tie_break: str


_STORY_COLUMNS = (
    *("story", "title", "verdict", "fake_probability", "rumour_probability"),
    *("label", "accounts", "source", "published_at"),
)

# A label teaches most where the model is unsure, or readers' reports say otherwise, and matters most where many
# have seen the story.
_REVIEW = """(SELECT *, ln(2 + accounts) * greatest(
                     1 - abs(2 * coalesce(fake_probability, 0.5) - 1),
                     2 * abs(weak_probability - coalesce(fake_probability, 0))) AS priority
              FROM stories WHERE label IS NULL)"""

LISTS = {
    "stories": Listing("stories", _STORY_COLUMNS, "-accounts", "accounts DESC"),
    "sources": Listing(
        "sources",
        ("source", "factuality_score", "predicted_factuality", "factuality", "predicted_bias", "bias", "stories"),
        "factuality_score",
        "stories DESC",
    ),
    "accounts": Listing(
        "accounts", ("account", "handle", "risk", "reasons", "stories", "posts", "followers"), "-risk", "posts DESC"
    ),
    "clusters": Listing("clusters", ("cluster", "size", "score", "bursts", "kinds", "first_at"), "-score", "size DESC"),
    "review": Listing(
        _REVIEW,
        ("story", "title", "fake_probability", "weak_probability", "accounts", "source", "priority"),
        "-priority",
        "accounts DESC",
    ),
}


def list_page(
    catalog: Catalog,
    name: str,
    *,
    search: str = "",
    sort: str | None = None,
    page: int = 1,
    size: int = 25,
    without: Collection[str] = (),
) -> Content:
    """One page of the `rows` that hold every word of `search`. `sort` is a column, with a minus for descending."""
    if name not in LISTS:
        raise InputError(f"There is no list '{name}'. Choose from {', '.join(LISTS)}.")
    listing = LISTS[name]
    words = search.lower().split()
    sort = sort or (_story_order(catalog) if name == "stories" else listing.sort)
    if (column := sort.removeprefix("-")) not in listing.columns:
        raise InputError(f"Cannot sort {name} by '{column}'. Choose from {', '.join(listing.columns)}.")
    if page < 1 or not 1 <= size <= MAX_PAGE_SIZE or len(words) > MAX_SEARCH_WORDS:
        raise InputError(
            f"Pages count from 1, hold 1 to {MAX_PAGE_SIZE} rows, and are searched by at most {MAX_SEARCH_WORDS} words."
        )
    values: dict[str, Any] = {f"word{place}": word for place, word in enumerate(words)}
    conditions = [f"contains(search, ${word})" for word in values]
    if without:
        values["without"] = list(without)
        conditions.append(f"NOT list_contains($without, {listing.columns[0]})")
    matches = f"FROM {listing.rows} WHERE {' AND '.join(conditions) or 'true'}"
    total = catalog.table(f"SELECT count(*) AS total {matches}", values)["total"][0].as_py()
    pages = max(1, ceil(total / size))
    page = min(page, pages)
    order = f"{column} {'DESC' if sort[0] == '-' else 'ASC'} NULLS LAST, {listing.tie_break}, {listing.columns[0]}"
    rows = catalog.table(
        f"SELECT {', '.join(listing.columns)} {matches} ORDER BY {order} LIMIT {size:d} OFFSET {(page - 1) * size:d}",
        values,
    )
    summary = {"search": search, "sort": sort, "page": page, "pages": pages, "total": total}
    return Content(name, None, summary, {"rows": rows})


def _story_order(catalog: Catalog) -> str:
    scored = {run.task for run in catalog.runs if run.kind == "score"}
    return next((f"-{task}_probability" for task in ("fake", "rumour") if task in scored), LISTS["stories"].sort)


def top(catalog: Catalog, name: str, count: int) -> pa.Table:
    return list_page(catalog, name, size=count).tables["rows"]
