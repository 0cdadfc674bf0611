"""Every load ends by resolving the ratings, since new posts can match old ratings too."""

from ingest.labels.apply import apply_ratings
from ingest.reader import after_load
from ingest.writer import Load


@after_load
def resolve_ratings(load: Load) -> None:
    account = apply_ratings(load.store)
    if {tally.table for tally in load.report.tallies.values()} & {"ratings", "wordings", "posts"}:
        for sentence in account:
            load.report.note(sentence)
