"""Looking at the graph as it stands."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class GraphArea(Area):
    def stats(self) -> pd.DataFrame:
        """What the graph holds: a `name` and a `count` for each table, and for each unfinished load."""
        import pandas as pd

        return pd.DataFrame(self.stats_rows())

    def stats_rows(self) -> list[dict[str, Any]]:
        """`stats` as plain rows, for callers who cannot wait for pandas to load."""
        from analytics.stats import describe

        return describe(self.store)

    def cypher(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = 60,
        max_rows: int | None = None,
    ) -> pd.DataFrame:
        """Run read-only Cypher for at most `timeout` seconds. Values travel as `$name` parameters."""
        return to_frame(self.store.cypher(text, parameters, timeout=timeout, max_rows=max_rows))
