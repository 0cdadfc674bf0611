"""Commands for loading files."""

from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from newsgraph.cli.options import Command, assignments, parameters_of, table_command, with_options
from newsgraph.cli.startup import start_lean
from newsgraph.workspace import Workspace

app = typer.Typer()

Paths = Annotated[list[Path], typer.Argument(metavar="PATH", help="Files, folders or archives.")]
Format = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="NAME", help="A format, or a plain table such as posts, instead of recognising each file."
    ),
]
Map = Annotated[
    list[str] | None, typer.Option("--map", metavar="COLUMN=FIELD", help="Read a column as a field of a plain table.")
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", show_default="utf-8", help="How the text is encoded, such as cp1252 or utf-16."),
]
DateOrder = Annotated[
    str | None, typer.Option(metavar="dmy|mdy", help="Whether 01/02/2024 has the day or month first.")
]
Decimal = Annotated[str | None, typer.Option(metavar="point|comma", help="The decimal mark, where 1,234 is in doubt.")]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", show_default="UTC", help="The zone of times that name none.")
]
Rejects = Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where to put rejected rows.")]
Fetch = Annotated[bool, typer.Option("--fetch", help="Download titles, text and citations of articles and outlets.")]
FetchPrivate = Annotated[bool, typer.Option("--fetch-private", help="Let --fetch reach addresses that are not public.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting that only one format has.")
]

_LOAD_OPTIONS = {
    "format": (Format, None),
    "map": (Map, None),
    "encoding": (Encoding, None),
    "date_order": (DateOrder, None),
    "decimal": (Decimal, None),
    "timezone": (Timezone, None),
    "rejects": (Rejects, None),
    "fetch": (Fetch, False),
    "fetch_private": (FetchPrivate, False),
    "settings": (Settings, None),
}


def with_load_options(command: Command) -> Command:
    """Give a command the options of a load, gathered in its `options` argument for `ingest.options.Options`."""

    @wraps(command)
    def run(workspace: Workspace, **arguments: Any) -> Any:
        options = {name: arguments.pop(name) for name in _LOAD_OPTIONS}
        options["map"] = assignments(options["map"], "--map", parse=str)
        options["settings"] = assignments(options["settings"], "--set")
        return command(workspace, options=options, **arguments)

    return with_options(run, [own for own in parameters_of(command) if own.name != "options"], **_LOAD_OPTIONS)


@app.command(rich_help_panel="Load")
@table_command
@with_load_options
def ingest(workspace: Workspace, paths: Paths, options: dict[str, Any]) -> Any:
    """Load files into the graph, accounting for every row."""
    start_lean()
    return workspace.ingest_report(*paths, **options).rows()
