"""Outlets that are rated apart from their domain: a subdomain, or a path such as `newyorker.com/humor`."""

import re

import pyarrow as pa

from graphdb.store import Store
from ingest.urls import canonical_url, source_of


def rated_source(subject: str) -> str | None:
    """The source that a list's entry names. None for a shared host, whose rating must not pass to its tenants."""
    source, place = source_of(subject), _place(subject)
    return source and (place if source in place else source)


def _place(url: str) -> str:
    """The host and path."""
    return re.split("[?#]", canonical_url(url) or "")[0].partition("://")[2].rstrip("/").lower()


def move_to_sections(store: Store, rated: list[str]) -> None:
    """Give each article whose source came from its address the longest rated host and path that it lies under."""
    sections = {id: domain for id in rated if (domain := source_of(id)) and domain != id}
    articles = store.read("articles", ["id", "url", "source"], {"source": [*sections, *set(sections.values())]})
    moved = {}
    for id, url, source in zip(*articles.drop_null().to_pydict().values(), strict=True):
        host, *path = _place(url).split("/")
        labels = host.split(".")
        places = ["/".join([host, *path[:end]]) for end in range(len(path), 0, -1)]
        places += [".".join(labels[start:]) for start in range(len(labels))]
        if (section := next((place for place in places if place in sections), source)) != source:
            moved[id] = section
    if moved:
        store.upsert("articles", pa.table({"id": list(moved), "source": list(moved.values())}))
