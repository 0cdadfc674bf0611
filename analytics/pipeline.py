"""The whole job: every analysis that the loaded data allows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from analytics.accounts.listing import rank_accounts
from analytics.coordination.listing import rank_clusters
from analytics.detection.listing import rank_articles
from analytics.likeness.pictures import rank_pictures
from analytics.propagation.cascades import rank_cascades
from analytics.propagation.communities import rank_communities
from analytics.sources.listing import rank_sources
from analytics.stance.labelling import label_stances
from analytics.weak.listing import refresh_weak_labels
from graphdb.errors import InputError
from graphdb.memory import release_memory
from graphdb.store import Store
from ingest.load import load_files
from ingest.options import Options
from ingest.report import Report
from ingest.sample.week import TELLTALE_SOURCE, write_sample


def analyse(store: Store, *, device: str = "auto") -> dict[str, pa.Table]:
    """Bring every result up to date, and return the ranked tables by name."""
    for prepare in (label_stances, refresh_weak_labels):
        release_memory()
        prepare(store, device=device)
    rankings: dict[str, Callable[[Store], pa.Table]] = {
        "articles": partial(rank_articles, device=device),
        "cascades": rank_cascades,
        "communities": rank_communities,
        "pictures": rank_pictures,
        "sources": partial(rank_sources, device=device),
        "clusters": rank_clusters,
        "accounts": partial(rank_accounts, device=device),
    }
    tables = {}
    for name, rank in rankings.items():
        # What one step has freed would otherwise add to the peak of the next.
        release_memory()
        tables[name] = rank(store)
    return tables


def load_sample(store: Store, *, stories: int, seed: int) -> Report:
    """Load the synthetic week, but never among real data."""
    with TemporaryDirectory() as folder, store.writing("load the demo"):
        holds_sample = len(store.read("sources", ["id"], {"id": [TELLTALE_SOURCE]})) > 0
        if any(store.counts().values()) and not holds_sample:
            raise InputError(
                f"{store.location} holds other data, which the demo's invented stories would mix with. "
                "Name an empty workspace with --db."
            )
        return load_files(store, [write_sample(Path(folder) / "sample", stories=stories, seed=seed)], Options())
