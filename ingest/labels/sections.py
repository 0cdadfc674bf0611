"""Outlets that are rated apart from their domain: a subdomain, or a path such as `newyorker.com/humor`."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.sql import sql
from graphdb.store import Store
from ingest.labels.resolve import JUDGES
from ingest.urls import canonical_url, source_of


def rated_source(subject: str) -> str | None:
    """The source that a list's entry names. None for a shared host, whose rating must not pass to its tenants."""
    source, place = source_of(subject), _place(subject)
    return source and (place if source in place else source)


def _place(url: str) -> str:
    """The host and path."""
    return re.split("[?#]", canonical_url(url) or "")[0].partition("://")[2].rstrip("/").lower()


def enclosing_places(place: str) -> list[str]:
    """A host and path, then ever wider ones: `a.b.example/c`, `a.b.example`, `b.example`, `example`."""
    host, *path = place.split("/")
    labels = host.split(".")
    paths = ["/".join([host, *path[:end]]) for end in range(len(path), 0, -1)]
    return paths + [".".join(labels[start:]) for start in range(len(labels))]


def move_to_sections(store: Store, ids: pa.ChunkedArray | None = None) -> None:
    """Give these articles, or all, the longest rated host and path that each lies under in place of its domain."""
    if ids is not None and not len(ids):
        return
    ratings = store.read("ratings", ["source", "aspect", "value", "original"])
    rated = sql(f"SELECT DISTINCT source FROM ratings WHERE source NOTNULL AND {JUDGES}", ratings=ratings)["source"]
    sections = {id: domain for id in rated.to_pylist() if (domain := source_of(id)) and domain != id}
    outlets = pa.array([*sections, *set(sections.values())], pa.string())
    articles = store.read("articles", ["id", "url", "source"], {"source": outlets} if ids is None else {"id": ids})
    articles = articles.filter(pc.is_in(articles["source"], outlets))
    moved = {}
    for id, url, source in zip(*articles.drop_null().to_pydict().values(), strict=True):
        section = next((place for place in enclosing_places(_place(url)) if place in sections), source)
        if section != source:
            moved[id] = section
    if moved:
        store.upsert("articles", pa.table({"id": list(moved), "source": list(moved.values())}))
