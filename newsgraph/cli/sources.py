"""Commands for scoring sources."""

import typer

app = typer.Typer()
