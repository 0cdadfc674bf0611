"""Commands that look at the graph as it stands."""

from typing import Annotated, Any

import typer

from newsgraph.cli.options import Timeout, assignments, table_command
from newsgraph.workspace import Workspace

app = typer.Typer()


@app.command(rich_help_panel="Load")
@table_command
def stats(workspace: Workspace) -> Any:
    """Say what the graph holds."""
    return workspace.stats_rows()


@app.command(rich_help_panel="Explore")
@table_command
def cypher(
    workspace: Workspace,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The query.")],
    param: Annotated[
        list[str] | None,
        typer.Option(
            "--param",
            "-p",
            metavar="NAME=VALUE",
            help="""A value for $NAME: JSON, or else text. Ids are text, so quote one of digits: id='"42"'.""",
        ),
    ] = None,
    timeout: Timeout = 60,
) -> Any:
    """Run a Cypher query. It cannot change the graph."""
    return workspace.cypher(text, assignments(param, "--param"), timeout=timeout)
