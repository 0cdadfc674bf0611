"""The explorer and its report."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from newsgraph.api.views import ViewsArea

if TYPE_CHECKING:
    from newsgraph.workspace import Workspace


class ExplorerArea(ViewsArea):
    def serve(self, port: int | None = None, *, announce: Callable[[str], object] = print) -> None:
        """Run the explorer on loopback until interrupted. `announce` gets its address, with the token."""
        from newsgraph.explorer.app import serve

        serve(cast("Workspace", self), port, announce)

    def report(self, path: str | Path = "newsgraph-report.html", *, top: int = 6, device: str = "auto") -> Path:
        """Bring the results up to date, and write the findings as one HTML file that needs nothing else."""
        from analytics.destinations import check_file, replacing
        from analytics.pipeline import refresh_everything
        from newsgraph.explorer.report import render_report

        check_file(path := Path(path), (".html", ".htm"))
        refresh_everything(self.store, device=device)
        with replacing(path) as draft:
            draft.write_text(render_report(self, top), encoding="utf-8")
        return path
