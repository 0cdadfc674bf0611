"""What an analyst means by a pasted link, a post's id or a handle."""

from collections.abc import Collection

from analytics.accounts.handles import accounts_named
from analytics.sources.lookup import match_sources
from graphdb.errors import InputError
from graphdb.store import Store
from ingest.addresses import claim_at
from ingest.derive.claims import claim_id
from ingest.urls import canonical_url

_MOST_NAMED = 5


def node_meant(store: Store, text: str, kinds: Collection[str]) -> tuple[str, str] | None:
    """The kind and id of the article, else the source, else the account that the text stands for."""
    for kind, find in (("article", _articles), ("source", _sources), ("user", accounts_named)):
        ids = find(store, text) if kind in kinds else []
        if len(ids) > 1:
            raise InputError(f"'{text}' could be {' or '.join(ids[:_MOST_NAMED])}. Name one by its id.")
        if ids:
            return kind, ids[0]
    return None


def _articles(store: Store, text: str) -> list[str]:
    """Those at this address or, for a post, those that it is about. A home page stands for its outlet."""
    url = canonical_url(text)
    claim = claim_at(text) or claim_id(text)
    post = [claim.removeprefix(claim_id(""))]
    with store.reading():
        # The first of these that has rows.
        found = (
            store.read("articles", ["id"], {"id": [claim]})
            or store.read("articles", ["id"], {"url": [url] if url and not url.endswith("/") else []})
            or store.read("about", ["article"], {"post": post})
            or store.read("engagements", ["article"], {"post_id": post})
        )
    return sorted(found[0].unique().to_pylist())


def _sources(store: Store, text: str) -> list[str]:
    return [id for id in match_sources(store, [text]) if id]
