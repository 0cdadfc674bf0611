"""The command that makes weak labels."""

from typing import Annotated, Any

import typer

from newsgraph.cli.options import Device, Limit, Settings, assignments, table_command
from newsgraph.workspace import Workspace

app = typer.Typer()


@app.command(rich_help_panel="Learn")
@table_command
def annotate(
    workspace: Workspace,
    limit: Limit = None,
    settings: Settings = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Make them again with this seed.")] = None,
    device: Device = "auto",
) -> Any:
    """Give unlabelled stories a weak label from their readers' reports, and list them."""
    return workspace.annotate(limit=limit, settings=assignments(settings, "--set"), seed=seed, device=device)
