"""Commands for finding accounts to review."""

import typer

app = typer.Typer()
