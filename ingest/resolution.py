"""A load that bears on the ratings ends by resolving them. New posts can match old ratings too."""

import pyarrow as pa

from graphdb.arrow import joined
from ingest.derive.claims import claim_ids
from ingest.labels.apply import apply_ratings
from ingest.labels.sections import move_to_sections
from ingest.reader import after_load
from ingest.writer import Load


@after_load
def resolve_ratings(load: Load) -> None:
    if not load.store.counts()["ratings"]:
        return
    tables = {tally.table for tally in load.report.tallies.values()}
    if "wordings" not in tables and not len(load.named("ratings")) and not _changes_something_rated(load):
        move_to_sections(load.store, joined(load.named("articles"), load.named("linked articles")))
        return
    account = apply_ratings(load.store)
    if tables & {"ratings", "wordings", "posts"}:
        for sentence in account:
            load.report.note(sentence)


def _changes_something_rated(load: Load) -> bool:
    posts = joined(load.changed("posts"), pa.chunked_array([list(load.deleted_posts)], pa.string()))
    changed = {
        "article": joined(load.changed("articles"), claim_ids(posts)),
        "source": load.changed("sources"),
        "user": load.changed("users"),
    }
    return any(len(load.store.read("ratings", ["id"], {column: ids})) for column, ids in changed.items())
