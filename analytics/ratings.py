"""The raters' judgements of one node, as explanations and pages show them."""

from typing import Literal

import pyarrow as pa

from graphdb.store import Store

SHOWN_OF_A_RATING = ("rater", "value", "original", "rated_at", "url")


def ratings_of(store: Store, kind: Literal["article", "source", "user"], id: str) -> pa.Table:
    return latest_first(store.read("ratings", SHOWN_OF_A_RATING, {kind: [id]}))


def latest_first(ratings: pa.Table) -> pa.Table:
    order = [(name, "ascending") for name in SHOWN_OF_A_RATING if name != "rated_at"]
    return ratings.sort_by([("rated_at", "descending"), *order])
