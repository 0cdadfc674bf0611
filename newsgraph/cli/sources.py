"""Commands for scoring sources."""

from typing import Any

import typer

from newsgraph.cli.options import Device, Limit, table_command
from newsgraph.workspace import Workspace

app = typer.Typer()


@app.command(rich_help_panel="Rank")
@table_command
def sources(workspace: Workspace, limit: Limit = None, device: Device = "auto") -> Any:
    """Rank outlets by factuality."""
    return workspace.sources(limit=limit, device=device)
