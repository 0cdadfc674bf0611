"""Loading files."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import Area

if TYPE_CHECKING:
    import pandas as pd

    from ingest.report import Report


class LoadingArea(Area):
    def ingest(self, *paths: str | Path, **options: Any) -> pd.DataFrame:
        """Load files, folders and archives, and say what became of the rows of each file and table.

        The `options` are those of `newsgraph ingest`, such as `format="posts"` or `date_order="dmy"`. `map` is
        `{column: field}`, and `settings` holds what `--set` gives. The result's `attrs["rejected"]` lists the
        `file`, `line` and `reason` of each rejected row.
        """
        return account_of(self.ingest_report(*paths, **options))

    def ingest_report(self, *paths: str | Path, **options: Any) -> Report:
        """As `ingest`, without the time that importing pandas takes."""
        from ingest.load import load_files
        from ingest.options import Options

        given = {name: value for name, value in options.items() if value is not None}
        return load_files(self.store, paths, Options(**given))


def account_of(report: Report) -> pd.DataFrame:
    """A load's report as the table that users get."""
    import pandas as pd

    frame = pd.DataFrame(report.rows())
    frame.attrs["rejected"] = report.rejected_rows()
    return frame
