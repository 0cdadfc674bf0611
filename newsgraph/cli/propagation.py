"""Commands for exploring how stories spread, and for taking the graph elsewhere."""

from pathlib import Path
from typing import Annotated, Any

import typer

from newsgraph.cli.options import Limit, Timeout, assignments, table_command
from newsgraph.workspace import Workspace

app = typer.Typer()


@app.command(rich_help_panel="Rank")
@table_command
def cascades(workspace: Workspace, limit: Limit = None) -> Any:
    """Rank stories by how far and how fast they spread."""
    return workspace.cascades(limit=limit)


@app.command(rich_help_panel="Rank")
@table_command
def communities(workspace: Workspace, limit: Limit = None) -> Any:
    """List the communities of accounts, and how one-sided each is."""
    return workspace.communities(limit=limit)


@app.command(rich_help_panel="Explore")
@table_command
def query(
    workspace: Workspace,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The query. Leave it out to list them.")] = None,
    param: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="NAME=VALUE", help="A parameter of the query.")
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Print its text for Neo4j Browser instead.")] = False,
    timeout: Timeout = 60,
) -> Any:
    """Run a named Cypher query."""
    parameters = assignments(param, "--param", parse=str)
    if show and name:
        print(workspace.query_text(name, parameters))
        return None
    return workspace.query(name, parameters, timeout=timeout)


@app.command(rich_help_panel="Explore")
@table_command
def export(
    workspace: Workspace,
    destination: Annotated[
        Path, typer.Argument(metavar="DESTINATION", help="A .graphml file, or a new folder for tables.")
    ],
    format: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help="csv (the default), parquet or graphml.")
    ] = None,
    story: Annotated[str | None, typer.Option(metavar="ID", help="Only this story's cascade.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ID", help="Only this cluster.")] = None,
    pseudonymise: Annotated[
        bool, typer.Option("--pseudonymise", help="Replace ids, and leave out profiles and the words of posts.")
    ] = False,
) -> Any:
    """Write the graph for a spreadsheet, a notebook or Gephi."""
    return workspace.export(destination, format=format, story=story, cluster=cluster, pseudonymise=pseudonymise)
