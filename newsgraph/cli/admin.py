"""Commands for looking after stores."""

import typer

app = typer.Typer()
