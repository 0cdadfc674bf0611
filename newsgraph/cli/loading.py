"""Commands for loading files."""

from pathlib import Path
from typing import Annotated, Any

import typer

from newsgraph.cli.options import assignments, table_command
from newsgraph.workspace import Workspace

app = typer.Typer()

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders or archives.")]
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
    str, typer.Option(metavar="NAME", show_default="utf-8", help="How the text is encoded, such as cp1252 or utf-16.")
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


@app.command(rich_help_panel="Load")
@table_command
def ingest(
    workspace: Workspace,
    paths: Paths,
    format: Format = None,
    map: Map = None,
    encoding: Encoding = "utf-8-sig",
    date_order: DateOrder = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    rejects: Rejects = None,
    fetch: Fetch = False,
    fetch_private: FetchPrivate = False,
    settings: Settings = None,
) -> Any:
    """Load files into the graph, accounting for every row."""
    return workspace.ingest_report(
        *paths,
        format=format,
        map={column: str(field) for column, field in assignments(map, "--map").items()},
        encoding=encoding,
        date_order=date_order,
        decimal=decimal,
        timezone=timezone,
        rejects=rejects,
        fetch=fetch,
        fetch_private=fetch_private,
        settings=assignments(settings, "--set"),
    ).rows()
