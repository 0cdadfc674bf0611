"""An analyst's own verdict."""

from datetime import UTC, datetime
from hashlib import blake2b

import pyarrow as pa

from graphdb.errors import InputError, NotFoundError
from graphdb.store import Store
from ingest.labels.apply import apply_ratings
from ingest.labels.resolve import ANALYST, LABELS
from ingest.labels.wordings import CLASSES


def record_verdict(
    store: Store,
    id: str,
    verdict: str,
    analyst: str | None = None,
    aspect: str | None = None,
    at: datetime | None = None,
) -> str | None:
    """Rate an article, source or account, and return the label that it then has; a loaded label stays as it is.

    The verdict is a class, such as `fake`, `low` or `malicious`. `undecided`, with its `aspect`, withdraws one.
    Recording it again with the same time `at` changes nothing.
    """
    aspect = aspect or next((aspect for aspect, classes in CLASSES.items() if verdict in classes), None)
    if aspect not in CLASSES or verdict not in (*CLASSES[aspect], "undecided"):
        known = ", ".join(value for classes in CLASSES.values() for value in classes)
        raise InputError(f"'{verdict}' is no verdict here. Choose from {known}, or undecided with an aspect.")
    table, label = LABELS[aspect]
    kind = table.removesuffix("s")
    now = at or datetime.now(UTC)
    rater = f"{ANALYST}:{analyst}" if analyst else ANALYST
    with store.writing("record a verdict"):
        if not len(store.read(table, ["id"], {"id": [id]})):
            raise NotFoundError(f"There is no {kind} '{id}'. Check its id.")
        rating = {
            "id": f"{rater}:{aspect}:{now.isoformat()}:{blake2b(id.encode(), digest_size=8).hexdigest()}",
            "rater": rater,
            "aspect": aspect,
            "original": verdict,
            "rated_at": now,
            kind: id,
        }
        store.upsert("ratings", pa.Table.from_pylist([rating]))
        apply_ratings(store)
        return store.read(table, [label], {"id": [id]})[label][0].as_py()
