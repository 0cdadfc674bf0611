"""The options that commands share, and the decorators that add them."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from graphdb.errors import InputError
from newsgraph.cli.output import emit
from newsgraph.workspace import Workspace


def _writable(path: Path | None) -> Path | None:
    if path:
        from newsgraph.table_files import check_destination

        check_destination(path)
    return path


Db = Annotated[
    str | None,
    typer.Option(
        envvar="NEWSGRAPH_DB",
        metavar="WHERE",
        show_default="./newsgraph-data",
        help="A folder, or a neo4j:// or bolt:// address (with NEO4J_USERNAME and NEO4J_PASSWORD).",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print every row as a JSON list of objects.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        callback=_writable,
        help="Write every row to a .csv, .tsv, .xlsx, .json, .jsonl or .parquet file.",
    ),
]
Limit = Annotated[int | None, typer.Option(min=1, help="Keep only the first rows.")]
Timeout = Annotated[float, typer.Option(min=0.01, metavar="SECONDS", help="Stop the query after this long.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting of the model.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the results as .png, .svg or .pdf.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of every random choice.")]
Device = Annotated[str, typer.Option(envvar="NEWSGRAPH_DEVICE", help="Where models run: auto, cpu, cuda or cuda:N.")]

Command = Callable[..., Any]


def workspace_command(command: Command) -> Command:
    """Give a command `--db`, and pass the opened workspace as its first argument."""

    @wraps(command)
    def run(db: str | None, **arguments: Any) -> Any:
        from graphdb.locate import import_lean_driver

        import_lean_driver(db)
        with Workspace(db) as workspace:
            return command(workspace, **arguments)

    return with_options(run, parameters_of(command)[1:], db=(Db, None))


def table_command(command: Command) -> Command:
    """As `workspace_command`, for one that returns a table: adds `--json` and `--output`, and prints it."""
    opened = workspace_command(command)

    @wraps(command)
    def run(as_json: bool, output: Path | None, **arguments: Any) -> None:
        if (table := opened(**arguments)) is not None:
            emit(table, as_json=as_json, output=output)

    return with_options(run, parameters_of(opened), as_json=(AsJson, False), output=(Output, None))


def assignments(pairs: list[str] | None, option: str, parse: Callable[[str], Any] = json.loads) -> dict[str, Any]:
    """Read repeated `name=value` options. A value that does not parse, by default as JSON, stays text."""
    values = {}
    for pair in pairs or []:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise InputError(f"{option} takes name=value, and '{pair}' is not of that form.")
        try:
            values[name] = parse(text)
        except ValueError:
            values[name] = text
    return values


def parameters_of(command: Command) -> list[inspect.Parameter]:
    return list(inspect.signature(command, eval_str=True).parameters.values())


def with_options(run: Command, parameters: list[inspect.Parameter], **options: tuple[Any, Any]) -> Command:
    """Typer reads a command's options from its signature, so the shared ones are added there."""
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for name, (annotation, default) in options.items()
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
