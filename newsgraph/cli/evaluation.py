"""Commands for measuring models."""

import typer

app = typer.Typer()
