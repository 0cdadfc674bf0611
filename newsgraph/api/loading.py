"""Loading files."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import Area

if TYPE_CHECKING:
    import pandas as pd

    from ingest.report import Report


class LoadingArea(Area):
    def ingest(
        self,
        *paths: str | Path,
        format: str | None = None,
        map: Mapping[str, str] | None = None,
        encoding: str = "utf-8-sig",
        date_order: str | None = None,
        decimal: str | None = None,
        timezone: str | None = None,
        rejects: str | Path | None = None,
        fetch: bool = False,
        fetch_private: bool = False,
        settings: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """Load files, folders and archives, and say what became of the rows of each file and table.

        The arguments are the options of `newsgraph ingest`; `map` is `{column: field}`. The result's
        `attrs["rejected"]` lists the `file`, `line` and `reason` of each rejected row.
        """
        import pandas as pd

        report = self.ingest_report(
            *paths,
            format=format,
            map=map or {},
            encoding=encoding,
            date_order=date_order,
            decimal=decimal,
            timezone=timezone,
            rejects=rejects,
            fetch=fetch,
            fetch_private=fetch_private,
            settings=settings or {},
        )
        frame = pd.DataFrame(report.rows())
        frame.attrs["rejected"] = report.rejected_rows()
        return frame

    def ingest_report(self, *paths: str | Path, **options: Any) -> Report:
        """As `ingest`, without the time that importing pandas takes. The options are those of `ingest.options`."""
        from ingest.load import load_files
        from ingest.options import Options

        return load_files(self.store, paths, Options(**options))
