"""Commands for training, scoring and explaining."""

from typing import Annotated, Any

import typer

from analytics.detection.registry import MODELS, TASKS
from newsgraph.cli.options import Device, Limit, Seed, Settings, assignments, table_command, workspace_command
from newsgraph.cli.output import printable, show, stdout_console
from newsgraph.records import to_json
from newsgraph.workspace import Workspace

app = typer.Typer()

MODEL_HELP = f"One of {', '.join(MODELS)}."
TaskName = Annotated[str, typer.Option("--task", "-t", help=f"One of {', '.join(TASKS)}.")]

_EVIDENCE_ROWS = 10


@app.command(rich_help_panel="Learn")
@table_command
def train(
    workspace: Workspace,
    model: Annotated[str | None, typer.Option("--model", "-m", help=MODEL_HELP, show_default="the task's best")] = None,
    task: TaskName = "fake",
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> Any:
    """Fit a model on the labels in the graph, and keep it there."""
    return workspace.train(model, task, settings=assignments(settings, "--set"), seed=seed, device=device)


@app.command(rich_help_panel="Learn")
@table_command
def score(
    workspace: Workspace,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="The items to score.", show_default="all")
    ] = None,
    task: TaskName = "fake",
    new: Annotated[
        bool, typer.Option("--new", help="Score only what was added or touched since the last scoring.")
    ] = False,
    device: Device = "auto",
) -> Any:
    """Apply the trained model, and write its results back to the graph."""
    return workspace.score(ids or None, task=task, new=new, device=device)


@app.command(rich_help_panel="Rank")
@table_command
def articles(workspace: Workspace, limit: Limit = None, device: Device = "auto") -> Any:
    """List the stories, most likely fake first."""
    return workspace.articles(limit=limit, device=device)


@app.command(rich_help_panel="Explore")
@workspace_command
def explain(
    workspace: Workspace,
    id: Annotated[
        str, typer.Argument(metavar="ID", help="An article, source, user or cluster: its id, link or handle.")
    ],
    kind: Annotated[str | None, typer.Option(help="article, source, user or cluster, where two share the id.")] = None,
    device: Device = "auto",
    as_json: Annotated[bool, typer.Option("--json", help="Print all of it as one JSON object.")] = False,
) -> None:
    """Show the evidence for a score."""
    evidence = workspace.explain(id, kind=kind, device=device)
    if as_json:
        print(to_json(evidence.to_dict()))
        return
    console = stdout_console()
    console.print(printable(f"{evidence.kind.capitalize()} {evidence.id}"), style="bold")
    for name, value in evidence.summary.items():
        if value is not None:
            console.print(printable(f"{_words(name)}: {_in_words(value)}"))
    for name, table in evidence.tables.items():
        if len(table):
            more = f" (the first {_EVIDENCE_ROWS} of {len(table):,})" if len(table) > _EVIDENCE_ROWS else ""
            show(table[:_EVIDENCE_ROWS], _words(name) + more)


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_in_words, value))
    return f"{value:.3f}" if isinstance(value, float) else str(value)
