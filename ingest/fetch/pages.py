"""Titles, text and citations from the pages of the articles and outlets that a load names."""

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
import trafilatura
from ada_url import URL, join_url

from graphdb.arrow import joined
from graphdb.progress import step
from graphdb.schema import CITATIONS, TABLES
from graphdb.sql import sql
from graphdb.store import Store
from ingest.fetch.client import Client, FetchError, Page, UnreachableError
from ingest.urls import source_of
from ingest.writer import Load

_THREADS = 8
_PAGES_PER_WRITE = 200
_ABOUT_PAGE = re.compile(r"/(about|about-?us|who-we-are)(/|\.html?)?$", re.IGNORECASE)


@dataclass(frozen=True)
class _Target:
    """The page at `url` is to fill the node `id` of `table`. Its links are citations by `source`."""

    table: str
    id: str
    url: str
    source: str | None


@dataclass
class _Found:
    cells: dict[str, str | None] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    failure: str | None = None


def fetch_pages(load: Load) -> None:
    """Fill empty cells only. It runs after the load's own write and saves as it goes, so a rerun carries on."""
    targets = _targets(load)
    visit = partial(_visit, Client(private=load.options.fetch_private))
    failures: Counter[str] = Counter()
    pool = ThreadPoolExecutor(_THREADS)
    try:
        with step("Fetching pages", len(targets)) as advance:
            for start in range(0, len(targets), _PAGES_PER_WRITE):
                batch, visits = targets[start : start + _PAGES_PER_WRITE], {}
                for target, found in zip(batch, pool.map(visit, batch), strict=True):
                    visits[target] = found
                    advance(1)
                failures.update(found.failure for found in visits.values() if found.failure)
                _save(load.store, visits)
    finally:
        pool.shutdown(cancel_futures=True)
    load.report.note(f"Fetched {len(targets) - failures.total():,} of {len(targets):,} pages.")
    for failure, count in failures.most_common():
        load.report.warn(f"Pages that {failure}: {count:,}.")


def _targets(load: Load) -> list[_Target]:
    """The load's outlets without a description, then its articles without a text."""
    store = load.store
    linked = store.read("about", ["article"], {"post": load.named["posts"].ids})["article"]
    article_ids = joined(load.named["articles"].ids, linked)
    articles = store.read("articles", ["id", "url", "text", "source"], {"id": article_ids})
    source_ids = joined(load.named["sources"].ids, articles["source"])
    sources = store.read("sources", ["id", "description"], {"id": source_ids})
    outlets = sql(
        """SELECT id, (SELECT min(url) FROM articles WHERE source = sources.id) AS article
           FROM sources WHERE description IS NULL ORDER BY id""",
        articles=articles,
        sources=sources,
    )
    # Taking the outlets in turn keeps the threads from all waiting on one of them.
    pages = sql(
        """SELECT id, url, source FROM articles WHERE text IS NULL AND url IS NOT NULL
           ORDER BY row_number() OVER (PARTITION BY source ORDER BY id), id""",
        articles=articles,
    )
    homes = {row["id"]: _home_page(row["id"], row["article"]) for row in outlets.to_pylist()}
    return [
        *(_Target("sources", id, url, id) for id, url in homes.items() if url),
        *(_Target("articles", **row) for row in pages.to_pylist()),
    ]


def _home_page(source: str, article: str | None) -> str | None:
    """An outlet's id, where that is a domain, or else the site of one of its articles, unless others share it."""
    publisher = source_of(article or "")
    site = URL(article) if article and publisher and "/" not in publisher else None
    if source_of(source) == source and not (site and site.hostname == source):
        return f"https://{source}"
    return site.origin if site else None


def _visit(client: Client, target: _Target) -> _Found:
    try:
        page = _first_to_answer(client, target.url)
    except FetchError as error:
        return _Found(failure=str(error))
    found = _article(page) if target.table == "articles" else _outlet(client, page)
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
    details = trafilatura.extract_metadata(home.content, extensive=False)
    text = _about_text(client, home, links) or trafilatura.extract(home.content, include_comments=False)
    description = "\n".join(filter(None, (details.description, text)))
    return _Found({"name": details.sitename, "description": description or None}, links)


def _about_text(client: Client, home: Page, links: list[str]) -> str | None:
    own = (link for link in links if _ABOUT_PAGE.search(link) and source_of(link) == source_of(home.url))
    if address := next(own, None):
        with suppress(FetchError):
            return trafilatura.extract(client.page(address).content, include_comments=False)
    return None


def _absolute(page: Page, links: list[str]) -> Iterator[str]:
    for link in links:
        with suppress(ValueError):
            yield join_url(page.url, str(link))


def _save(store: Store, visits: dict[_Target, _Found]) -> None:
    citations = [
        {"source": target.source, "target": cited}
        for target, found in visits.items()
        if target.source
        for cited in set(map(source_of, found.links)) - {None, target.source, source_of(target.url)}
    ]
    with store.writing("store fetched pages"):
        for table, columns in (("articles", ["id", "title", "text"]), ("sources", ["id", "name", "description"])):
            rows = [{"id": target.id, **found.cells} for target, found in visits.items() if target.table == table]
            store.upsert(table, pa.Table.from_pylist(rows, TABLES[table].arrow_schema(columns)), fill_only=True)
        store.upsert("citations", pa.Table.from_pylist(citations, CITATIONS.arrow_schema(["source", "target"])))
