"""The whole job: every analysis that the loaded data allows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from analytics.accounts.listing import rank_accounts, refresh_accounts
from analytics.coordination.listing import rank_clusters, refresh_clusters
from analytics.detection.listing import rank_articles
from analytics.detection.scoring import refresh_articles
from analytics.likeness.pictures import rank_pictures, refresh_pictures
from analytics.propagation.cascades import rank_cascades, refresh_cascades
from analytics.propagation.communities import rank_communities, refresh_communities
from analytics.sources.listing import rank_sources
from analytics.sources.scoring import refresh_sources
from analytics.stance.labelling import label_stances
from analytics.weak.listing import refresh_weak_labels
from graphdb.memory import release_memory
from graphdb.store import Store


class _Analysis(NamedTuple):
    refresh: Callable[[Store], object]
    rank: Callable[[Store], pa.Table]
    """It refreshes first."""


def analyse(store: Store, *, device: str = "auto") -> dict[str, pa.Table]:
    """Bring every result up to date, and return the ranked tables by name."""
    _prepare(store, device)
    tables = {}
    for name, analysis in _analyses(device).items():
        # What one step has freed would otherwise add to the peak of the next.
        release_memory()
        tables[name] = analysis.rank(store)
    return tables


def refresh_everything(store: Store, *, device: str = "auto") -> None:
    """Bring every result up to date. Where all are, this reads none of the large tables."""
    _prepare(store, device)
    for analysis in _analyses(device).values():
        release_memory()
        analysis.refresh(store)


def _prepare(store: Store, device: str) -> None:
    for prepare in (label_stances, refresh_weak_labels):
        release_memory()
        prepare(store, device=device)


def _analyses(device: str) -> dict[str, _Analysis]:
    """Each follows those whose results it reads."""
    return {
        "articles": _Analysis(partial(refresh_articles, device=device), partial(rank_articles, device=device)),
        "cascades": _Analysis(refresh_cascades, rank_cascades),
        "communities": _Analysis(refresh_communities, rank_communities),
        "pictures": _Analysis(refresh_pictures, rank_pictures),
        "sources": _Analysis(partial(refresh_sources, device=device), partial(rank_sources, device=device)),
        "clusters": _Analysis(refresh_clusters, rank_clusters),
        "accounts": _Analysis(partial(refresh_accounts, device=device), partial(rank_accounts, device=device)),
    }
