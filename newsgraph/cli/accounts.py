"""Commands for finding accounts to review."""

from typing import Any

import typer

from newsgraph.cli.options import Device, Limit, table_command
from newsgraph.workspace import Workspace

app = typer.Typer()


@app.command(rich_help_panel="Rank")
@table_command
def accounts(workspace: Workspace, limit: Limit = None, device: Device = "auto") -> Any:
    """Rank accounts as leads for review."""
    return workspace.accounts(limit=limit, device=device)
