"""Commands for loading files."""

import typer

app = typer.Typer()
