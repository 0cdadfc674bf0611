"""The command that reads stance from text."""

from typing import Annotated, Any

import typer

from newsgraph.cli.options import Device, table_command
from newsgraph.workspace import Workspace

app = typer.Typer()

Effort = Annotated[
    str | None,
    typer.Option(
        help="Use the shipped model at this effort: fast or standard.",
        show_default="your trained model, else by the number of posts",
    ),
]


@app.command(rich_help_panel="Learn")
@table_command
def stance(
    workspace: Workspace,
    effort: Effort = None,
    redo: Annotated[bool, typer.Option("--redo", help="Label every post again, not just the new ones.")] = False,
    device: Device = "auto",
) -> Any:
    """Read whether each post shares, supports, denies, queries or comments on its story."""
    return workspace.stance(effort=effort, redo=redo, device=device)
