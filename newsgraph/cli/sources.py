"""Commands for scoring sources."""

from pathlib import Path
from typing import Annotated

import typer

from newsgraph.cli.options import AsJson, Device, Limit, Output, workspace_command
from newsgraph.cli.output import emit
from newsgraph.workspace import Workspace

app = typer.Typer()

# What fits a terminal, under its heading there.
_SHOWN = {
    "input": "input",
    "id": "id",
    "articles": "articles",
    "factuality_score": "score",
    "predicted_factuality": "predicted factuality",
    "factuality": "rated factuality",
    "predicted_bias": "predicted bias",
    "bias": "rated bias",
    "factuality_evidence": "evidence",
}


@app.command(rich_help_panel="Rank")
@workspace_command
def sources(
    workspace: Workspace,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", help="Domains or links, one a line or in a table's column.", show_default="every source"
        ),
    ] = None,
    limit: Limit = None,
    device: Device = "auto",
    as_json: AsJson = False,
    output: Output = None,
) -> None:
    """Score outlets for factuality and political leaning.

    --json and --output add the probabilities and the channels of evidence.
    """
    table = workspace.sources(file, limit=limit, device=device)
    if not (as_json or output):
        table = table.filter(_SHOWN).rename(columns=_SHOWN)
    emit(table, as_json=as_json, output=output)
