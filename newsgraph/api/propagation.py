"""Exploring how stories spread, and taking the graph elsewhere."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class PropagationArea(Area):
    def query(
        self, name: str | None = None, parameters: Mapping[str, Any] | None = None, *, timeout: float = 60
    ) -> pd.DataFrame:
        """Run a named query, as in `query("cascade", {"story": id})`. Without a name, list them."""
        import pandas as pd

        from graphdb.queries import find_query, named_queries

        if name is None:
            return pd.DataFrame([query.describe() for query in named_queries().values()])
        return to_frame(find_query(name).run(self.store, parameters or {}, timeout=timeout))

    def query_text(self, name: str, parameters: Mapping[str, Any] | None = None) -> str:
        """A named query's text, to paste into Neo4j Browser."""
        from graphdb.queries import find_query

        return find_query(name).for_browser(parameters or {})

    def cascades(self, *, limit: int | None = None) -> pd.DataFrame:
        """Each story's size, depth, breadth, structural virality and speed, the largest first."""
        from analytics.propagation.cascades import rank_cascades

        return to_frame(rank_cascades(self.store, limit=limit))

    def communities(self, *, limit: int | None = None) -> pd.DataFrame:
        """The communities of accounts, the largest first, with how one-sided each is."""
        from analytics.propagation.communities import rank_communities

        return to_frame(rank_communities(self.store, limit=limit))

    def export(
        self,
        destination: str | Path,
        *,
        format: str | None = None,
        story: str | None = None,
        cluster: str | None = None,
        pseudonymise: bool = False,
    ) -> pd.DataFrame:
        """Write the graph, or one story or cluster, as a `.graphml` file or a folder of `csv` or `parquet` tables."""
        import pandas as pd

        from analytics.export import pseudonyms, selection
        from newsgraph.export_files import choose_format, write_export

        format = choose_format(Path(destination), format)
        tables = selection.select(self.store, story=story, cluster=cluster)
        if pseudonymise:
            tables = pseudonyms.pseudonymise(tables)
        return pd.DataFrame(write_export(tables, Path(destination), format))

    def to_networkx(self, *, story: str | None = None, cluster: str | None = None) -> Any:
        """The graph, or one story or cluster, as a `MultiDiGraph` whose nodes are `(label, id)`."""
        from analytics.export import libraries, selection

        return libraries.to_networkx(selection.select(self.store, story=story, cluster=cluster))

    def to_dgl(self, *, story: str | None = None, cluster: str | None = None) -> tuple[Any, dict[str, list[str]]]:
        """The same as a DGL heterograph with `embedding` as node data, and each label's ids by node number."""
        from analytics.export import libraries, selection

        return libraries.to_dgl(selection.select(self.store, story=story, cluster=cluster))
