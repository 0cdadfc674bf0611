"""Commands for looking after stores."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from newsgraph.cli.help import Commands
from newsgraph.cli.options import table_command
from newsgraph.workspace import Workspace

app = typer.Typer()
neo4j = typer.Typer(cls=Commands, no_args_is_help=True, help="Run a Neo4j server on this machine, without Docker.")
app.add_typer(neo4j, name="neo4j", rich_help_panel="Manage")

Home = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", show_default="in your user data", help="Where the server keeps its data and logs."),
]


@app.command(rich_help_panel="Manage")
@table_command
def copy(
    workspace: Workspace,
    to: Annotated[str, typer.Option(metavar="WHERE", help="A new folder, or the address of an empty Neo4j database.")],
) -> Any:
    """Copy the whole workspace, with its models and results: to move it, or to back it up."""
    return workspace.copy(
        to, username=os.environ.get("NEO4J_TO_USERNAME"), password=os.environ.get("NEO4J_TO_PASSWORD")
    )


@neo4j.command()
def start(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, show_default="7687, or a free one", help="The port to listen on.")
    ] = None,
    home: Home = None,
    memory: Annotated[
        str | None, typer.Option(metavar="SIZE", help="The size of its heap and of its page cache, such as 4g.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print uri, username and password as JSON.")] = False,
) -> None:
    """Start the server, and print the settings that point newsgraph at it. Needs Java and Maven."""
    from graphdb.neo4j.server import LocalServer

    server = LocalServer(home, memory=memory)
    login = server.start(port)
    if as_json:
        print(json.dumps(asdict(login)))
    else:
        print(f"Neo4j is running, with its data in {server.home}. To use it:", file=sys.stderr)
        print(f"export NEWSGRAPH_DB={login.uri} NEO4J_USERNAME={login.username} NEO4J_PASSWORD={login.password}")


@neo4j.command()
def stop(home: Home = None) -> None:
    """Stop the server. Its data stays."""
    from graphdb.neo4j.server import LocalServer

    server = LocalServer(home)
    print("Neo4j has stopped." if server.stop() else f"No Neo4j is running from {server.home}.", file=sys.stderr)
