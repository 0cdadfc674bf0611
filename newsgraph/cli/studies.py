"""The command for the FANG paper's studies."""

from typing import Annotated, Any

import typer

from analytics.evaluation.protocol import SPLITS, Protocol
from analytics.studies import STUDIES
from newsgraph.cli.options import Device, Plot, Seed, Settings, assignments, table_command
from newsgraph.workspace import Workspace

app = typer.Typer()


@app.command(rich_help_panel="Learn")
@table_command
def study(
    workspace: Workspace,
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of {', '.join(STUDIES)}.")],
    plot: Plot = None,
    split: Annotated[str, typer.Option(help=f"As in evaluate: {', '.join(SPLITS)}.")] = Protocol.split,
    scheme: Annotated[str | None, typer.Option(help="Which given split.")] = None,
    folds: Annotated[int, typer.Option(help="How many folds each model is fitted in.")] = Protocol.folds,
    repeats: Annotated[int, typer.Option(help="Repeat the study with other seeds.")] = Protocol.repeats,
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> Any:
    """Repeat one of the FANG paper's analyses on this graph, as a table and a plot."""
    protocol = {"scheme": scheme, "folds": folds, "repeats": repeats, "seed": seed}
    return workspace.study(name, split, settings=assignments(settings, "--set"), device=device, plot=plot, **protocol)
