"""From domains and links, however they are spelled, to the sources that they name."""

from collections.abc import Iterator, Sequence

from graphdb.store import Store
from ingest.labels.sections import enclosing_places
from ingest.urls import canonical_url, source_of


def match_sources(store: Store, entries: Sequence[str]) -> list[str | None]:
    """For each entry, the source with that id or else the most specific one at whose address it lies."""
    ids = set(store.read("sources", ["id"])["id"].to_pylist())
    if ids.issuperset(entries):
        return list(entries)
    # Of several ids that spell one address, the shortest is entered last, and stays.
    by_address = {_address(id): id for id in sorted(ids, key=lambda id: (len(id), id), reverse=True)}

    def nearest(entry: str) -> str | None:
        return next((by_address[place] for place in _places(entry) if place in by_address), None)

    return [entry if entry in ids else nearest(entry) for entry in entries]


def _address(text: str) -> str:
    return (canonical_url(text) or text).split("://", 1)[-1].strip().rstrip("/").lower()


def _places(entry: str) -> Iterator[str]:
    """Ever wider addresses, up to the outlet's own: a blog is never taken for its host."""
    address, outlet = _address(entry), source_of(entry)
    yield address
    if outlet is None:
        return
    yield from (place for place in enclosing_places(address.partition("?")[0]) if outlet in place)
    yield outlet
