"""The `newsgraph` command."""

from importlib import import_module
from typing import Annotated

import typer

from newsgraph.cli.failures import one_line_failures
from newsgraph.cli.help import Commands
from newsgraph.cli.ranks import run_once
from newsgraph.cli.status import show_status

# The modules that hold commands, in the order of the help page.
_AREAS = [
    "analysis",
    "loading",
    "stance",
    "detection",
    "weak",
    "evaluation",
    "studies",
    "sources",
    "accounts",
    "propagation",
    "graph",
    "explorer",
    "likeness",
    "admin",
]

app = typer.Typer(cls=Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for area in _AREAS:
    app.add_typer(import_module(f"newsgraph.cli.{area}").app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"newsgraph {version('newsgraph')}")
        raise typer.Exit


@app.callback()
def newsgraph(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """See how a story spread, whether it is likely false, and which sources and accounts deserve a look."""


def main(arguments: list[str] | None = None) -> None:
    """Run one command. A failure that the user can mend is one line, never a traceback."""
    run_once(lambda: _run(arguments))


def _run(arguments: list[str] | None) -> None:
    show_status()
    with one_line_failures():
        app(arguments, prog_name="newsgraph")
