"""Commands for the explorer and its report."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from newsgraph.cli.options import Device, workspace_command
from newsgraph.workspace import Workspace

app = typer.Typer()


@app.command(rich_help_panel="Explore")
@workspace_command
def serve(
    workspace: Workspace,
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, show_default="8765, or a free one", help="The port, on loopback.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open it in your browser, when run from a terminal.")] = True,
) -> None:
    """Open the explorer, a web app on this machine."""

    def announce(address: str) -> None:
        print(f"The explorer is at {address}\nPress Ctrl-C to stop it.", flush=True)
        if browser and sys.stdout.isatty():
            typer.launch(address)

    workspace.serve(port, announce=announce)


@app.command(rich_help_panel="Explore")
@workspace_command
def report(
    workspace: Workspace,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")] = Path(
        "newsgraph-report.html"
    ),
    top: Annotated[int, typer.Option(min=1, max=100, help="How many stories, clusters, sources and accounts.")] = 6,
    device: Device = "auto",
) -> None:
    """Write the findings as one HTML file, to send to a colleague."""
    print(f"Wrote {workspace.report(output, top=top, device=device)}")
