"""Titles, text and citations from the pages of the articles and outlets that a load names."""

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import trafilatura
from ada_url import URL, join_url

from graphdb.progress import step
from graphdb.schema import TABLES
from graphdb.sql import sql
from ingest.fetch.client import Client, FetchError, Page, UnreachableError
from ingest.urls import source_of
from ingest.writer import Load

_THREADS = 8
_PAGES_PER_WRITE = 200
_ABOUT_PAGE = re.compile(r"/(about|about-?us|who-we-are)(/|\.html?)?$", re.IGNORECASE)


@dataclass
class _Found:
    cells: dict[str, str | None] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    failure: str | None = None


def fetch_pages(load: Load) -> None:
    """Fill empty cells only. It runs after the load's own write and saves as it goes, so a rerun carries on."""
    store, client = load.store, Client(private=load.options.fetch_private)
    linked = store.read("about", ["article"], {"post": load.named("posts")})["article"]
    ids = pa.chunked_array([*load.named("articles").chunks, *linked.chunks], pa.string())
    articles = store.read("articles", ["id", "url", "text", "source"], {"id": ids})
    ids = pa.chunked_array([*load.named("sources").chunks, *articles["source"].chunks], pa.string())
    # Taking the outlets in turn keeps the threads from all waiting on one of them.
    wanted = sql(
        """SELECT 'articles' AS "table", id, url, source, row_number() OVER (PARTITION BY source ORDER BY id) AS turn
           FROM articles WHERE text IS NULL AND url IS NOT NULL
           UNION ALL
           SELECT 'sources', id, (SELECT min(url) FROM articles WHERE source = sources.id), id, 0
           FROM sources WHERE description IS NULL
           ORDER BY turn, id""",
        articles=articles,
        sources=store.read("sources", ["id", "description"], {"id": ids}),
    ).to_pylist()
    wanted = [row for row in wanted if row["table"] == "articles" or _aim_at_home(row)]
    failures: Counter[str] = Counter()
    pool = ThreadPoolExecutor(_THREADS)
    try:
        with step("Fetching pages", len(wanted)) as advance:
            for start in range(0, len(wanted), _PAGES_PER_WRITE):
                rows, found = wanted[start : start + _PAGES_PER_WRITE], []
                for one in pool.map(lambda row: _visit(client, row), rows):
                    found.append(one)
                    advance(1)
                failures.update(one.failure for one in found if one.failure)
                _save(load, list(zip(rows, found, strict=True)))
    finally:
        pool.shutdown(cancel_futures=True)
    load.report.note(f"Fetched {len(wanted) - failures.total():,} of {len(wanted):,} pages.")
    for failure, count in failures.most_common():
        load.report.warn(f"Pages that {failure}: {count:,}.")


def _aim_at_home(source: dict[str, Any]) -> bool:
    """Set an outlet's `url` to its home page: its id, where that is a domain, or else the site of its articles."""
    article, id = source["url"], source["id"]
    own = article and (outlet := source_of(article)) and "/" not in outlet
    if source_of(id) == id and not (own and URL(article).hostname == id):
        source["url"] = f"https://{id}"
    else:
        source["url"] = own and URL(article).origin
    return bool(source["url"])


def _visit(client: Client, row: dict[str, Any]) -> _Found:
    try:
        page = _first_to_answer(client, row["url"])
    except FetchError as error:
        return _Found(failure=str(error))
    found = _article(page) if row["table"] == "articles" else _outlet(client, page)
    return found if any(found.cells.values()) or found.links else _Found(failure="had no text")


def _first_to_answer(client: Client, url: str) -> Page:
    """A canonical address has lost its `www.` and says `https`, and a few sites answer only to what was posted."""
    rest = url.removeprefix("https://")
    *first, last = (url,) if rest == url else (url, f"https://www.{rest}", f"http://{rest}")
    for address in first:
        with suppress(UnreachableError):
            return client.page(address)
    return client.page(last)


def _article(page: Page) -> _Found:
    """Only links in the body count as citations; those of menus and adverts do not."""
    linked: Any = trafilatura.bare_extraction(page.content, url=page.url, include_comments=False, include_links=True)
    links = [link.get("target", "") for link in linked.body.iter("ref")] if linked else []
    title = trafilatura.extract_metadata(page.content, extensive=False).title
    return _Found(
        {"title": title, "text": trafilatura.extract(page.content, include_comments=False)},
        list(_absolute(page, links)),
    )


def _outlet(client: Client, home: Page) -> _Found:
    if (tree := trafilatura.load_html(home.content)) is None:
        return _Found()
    links = list(_absolute(home, tree.xpath("//a/@href")))
    details, about = trafilatura.extract_metadata(home.content, extensive=False), None
    if address := next(
        (link for link in links if _ABOUT_PAGE.search(link) and source_of(link) == source_of(home.url)), None
    ):
        with suppress(FetchError):
            about = trafilatura.extract(client.page(address).content, include_comments=False)
    texts = (details.description, about or trafilatura.extract(home.content, include_comments=False))
    return _Found({"name": details.sitename, "description": "\n".join(filter(None, texts)) or None}, links)


def _absolute(page: Page, links: list[str]) -> Iterator[str]:
    for link in links:
        with suppress(ValueError):
            yield join_url(page.url, str(link))


def _save(load: Load, visits: list[tuple[dict[str, Any], _Found]]) -> None:
    citations = [
        {"source": row["source"], "target": target}
        for row, found in visits
        for target in {source_of(link) for link in found.links} - {None, row["source"], source_of(row["url"])}
        if row["source"]
    ]
    with load.store.writing("store fetched pages"):
        for table, columns in (("articles", ["id", "title", "text"]), ("sources", ["id", "name", "description"])):
            rows = [{"id": row["id"], **found.cells} for row, found in visits if row["table"] == table]
            load.store.upsert(table, pa.Table.from_pylist(rows, TABLES[table].arrow_schema(columns)), fill_only=True)
        load.store.upsert(
            "citations", pa.Table.from_pylist(citations, TABLES["citations"].arrow_schema(["source", "target"]))
        )
