"""Commands for finding accounts to review."""

from typing import Annotated, Any

import typer

from graphdb.schema import SHARE_KINDS
from newsgraph.cli.options import Device, Limit, table_command
from newsgraph.cli.startup import start_lean
from newsgraph.workspace import Workspace

app = typer.Typer()

_WINDOW = "The longest time between two shares that count as together."


@app.command(rich_help_panel="Rank")
@table_command
def accounts(workspace: Workspace, limit: Limit = None, device: Device = "auto") -> Any:
    """Rank accounts as leads for review."""
    return workspace.accounts(limit=limit, device=device)


@app.command(rich_help_panel="Rank")
@table_command
def clusters(
    workspace: Workspace,
    limit: Limit = None,
    window: Annotated[int | None, typer.Option(metavar="SECONDS", help=_WINDOW, show_default="several")] = None,
) -> Any:
    """Find groups of accounts that act together more than chance allows."""
    start_lean()
    return workspace.clusters(limit=limit, window=window)


@app.command(rich_help_panel="Explore")
@table_command
def coshares(
    workspace: Workspace,
    kind: Annotated[str | None, typer.Option(help=f"One of {', '.join(SHARE_KINDS)}.", show_default="all")] = None,
    window: Annotated[int, typer.Option(metavar="SECONDS", help=_WINDOW)] = 60,
    min_weight: Annotated[int, typer.Option(min=1, help="The fewest matched posts of a listed pair.")] = 2,
) -> Any:
    """Count how often each two accounts shared the same thing at once."""
    return workspace.coshares(kind=kind, window=window, min_weight=min_weight)


@app.command(rich_help_panel="Manage")
@table_command
def forget(
    workspace: Workspace, ids: Annotated[list[str], typer.Argument(metavar="ID", help="The accounts' ids.")]
) -> Any:
    """Erase accounts and all that was derived from them, trained models included."""
    return workspace.forget(*ids)
