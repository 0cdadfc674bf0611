"""Commands for reused pictures and hidden links."""

from typing import Any

import typer

from newsgraph.cli.options import Device, Limit, Settings, assignments, table_command
from newsgraph.workspace import Workspace

app = typer.Typer()


@app.command(rich_help_panel="Rank")
@table_command
def pictures(workspace: Workspace, limit: Limit = None) -> Any:
    """List the pictures that several stories show, the same or nearly so."""
    return workspace.pictures(limit=limit)


@app.command(rich_help_panel="Learn")
@table_command
def links(workspace: Workspace, settings: Settings = None, device: Device = "auto") -> Any:
    """Write RESEMBLES edges between stories, posts and accounts whose texts are alike."""
    return workspace.links(settings=assignments(settings, "--set"), device=device)
