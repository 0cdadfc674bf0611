"""Looking after stores."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from newsgraph.api.base import Area

if TYPE_CHECKING:
    import pandas as pd


class AdminArea(Area):
    def copy(self, to: str | Path, *, username: str | None = None, password: str | None = None) -> pd.DataFrame:
        """Copy the data, models and results to a new folder or an empty Neo4j database, whose credentials these are.

        Returns the `name` and `count` of each table that has rows.
        """
        import pandas as pd

        from graphdb.copying import copy_store
        from graphdb.errors import InputError
        from graphdb.locate import open_store

        if not str(to):
            raise InputError("Name a new folder or an empty database to copy to.")
        with closing(open_store(to, username=username, password=password)) as target:
            counts = copy_store(self.store, target)
        return pd.DataFrame([(name, count) for name, count in counts.items() if count], columns=["name", "count"])
