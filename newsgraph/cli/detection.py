"""Commands for training, scoring and explaining."""

import typer

app = typer.Typer()
