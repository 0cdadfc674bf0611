"""The Python interface. Every command is one call of the method of the same name."""

from pathlib import Path
from typing import Self

from newsgraph.api.accounts import AccountsArea
from newsgraph.api.admin import AdminArea
from newsgraph.api.analysis import AnalysisArea
from newsgraph.api.detection import DetectionArea
from newsgraph.api.evaluation import EvaluationArea
from newsgraph.api.explorer import ExplorerArea
from newsgraph.api.graph import GraphArea
from newsgraph.api.likeness import LikenessArea
from newsgraph.api.propagation import PropagationArea
from newsgraph.api.sources import SourcesArea
from newsgraph.api.stance import StanceArea
from newsgraph.api.studies import StudiesArea
from newsgraph.api.weak import WeakArea


class Workspace(
    GraphArea,
    DetectionArea,
    EvaluationArea,
    SourcesArea,
    AccountsArea,
    AnalysisArea,
    PropagationArea,
    StanceArea,
    StudiesArea,
    WeakArea,
    ExplorerArea,
    LikenessArea,
    AdminArea,
):
    """One graph, with its models and scores.

    `db` is a folder or a `neo4j://` or `bolt://` address; by default `NEWSGRAPH_DB`, else `./newsgraph-data`.
    Neo4j's credentials default to `NEO4J_USERNAME` and `NEO4J_PASSWORD`.
    """

    def __init__(self, db: str | Path | None = None, *, username: str | None = None, password: str | None = None):
        from graphdb.locate import open_store

        self.store = open_store(db, username=username, password=password)

    def close(self) -> None:
        """Release connections and helper processes."""
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Workspace({self.store.location!r})"
