"""Commands for measuring models."""

from datetime import datetime
from math import isnan
from pathlib import Path
from typing import Annotated, Any

import typer

from analytics.evaluation.protocol import SPLITS, Protocol, is_part
from newsgraph.cli.detection import MODEL_HELP, TaskName
from newsgraph.cli.options import AsJson, Device, Output, Plot, Seed, Settings, assignments, workspace_command
from newsgraph.cli.output import emit, show
from newsgraph.workspace import Workspace

app = typer.Typer()


@app.command(rich_help_panel="Learn")
@workspace_command
def evaluate(
    workspace: Workspace,
    model: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", help=f"{MODEL_HELP} Repeat to compare.", show_default="the task's best"),
    ] = None,
    task: TaskName = "fake",
    split: Annotated[str, typer.Option(help=f"One of {', '.join(SPLITS)}.")] = Protocol.split,
    folds: Annotated[int, typer.Option(help="The number of folds.")] = Protocol.folds,
    repeats: Annotated[int, typer.Option(help="Run it this often, with other seeds.")] = Protocol.repeats,
    scheme: Annotated[str | None, typer.Option(help="Which given split.")] = None,
    cut: Annotated[
        datetime | None,
        typer.Option(metavar="DATE", help="Where a split in time ends training, in UTC.", show_default="after 80%"),
    ] = None,
    group_similar: Annotated[
        bool, typer.Option("--group-similar", help="Keep near-duplicate texts on one side of the split.")
    ] = False,
    similarity: Annotated[float, typer.Option(help="The cosine that makes a near-duplicate.")] = Protocol.similarity,
    label_share: Annotated[float, typer.Option(help="Use this share of the training labels.")] = Protocol.label_share,
    hours: Annotated[float | None, typer.Option(help="Use only each story's first hours of engagement.")] = None,
    drift: Annotated[
        bool,
        typer.Option("--drift", help="Test a content model and a report model on the same period and a later one."),
    ] = False,
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
    plot: Plot = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each tested item's probabilities as a table.")
    ] = None,
    as_json: AsJson = False,
    output: Output = None,
) -> None:
    """Measure a model on labels that it has not seen, beside simple baselines."""
    table = workspace.evaluate(
        model,
        task,
        split,
        settings=assignments(settings, "--set"),
        device=device,
        plot=plot,
        predictions=predictions,
        drift=drift,
        folds=folds,
        repeats=repeats,
        scheme=scheme,
        cut=cut,
        group_similar=group_similar,
        similarity=similarity,
        label_share=label_share,
        hours=hours,
        seed=seed,
    )
    if as_json or output:
        emit(table, as_json=as_json, output=output)
    elif drift:
        _show_drift(table.to_dict("records"))
    else:
        _show_figures(table.to_dict("records"))


def _show_drift(rows: list[dict[Any, Any]]) -> None:
    show(
        [{"model": row["model"], "period": row["period"]} | _intervals(row) for row in rows],
        f"Drift: {rows[0]['tested']:,} articles tested in each period, with 95% intervals",
    )


def _show_figures(rows: list[dict[Any, Any]]) -> None:
    first = rows[0]
    show(
        [{"model": row["model"]} | _intervals(row) for row in rows],
        f"Task {first['task']}, split {first['split']}: {first['tested']:,} items tested, with 95% intervals",
    )
    classes = [name.removeprefix("f1_") for name in first if name.startswith("f1_")]
    by_class = [
        {"model": row["model"], "class": name} | {kind: row[f"{kind}_{name}"] for kind in ("precision", "recall", "f1")}
        for row in rows
        for name in classes
        if not (isnan(row[f"f1_{name}"]) or is_part(row["model"]))
    ]
    show(by_class, "By class")


def _intervals(row: dict[str, Any]) -> dict[str, str | None]:
    headings = {"auc": "AUC", "macro_f1": "macro-F1", "accuracy": "accuracy", "ece": "calibration error"}
    return {text: _interval(row, name) for name, text in headings.items()}


def _interval(row: dict[str, Any], name: str) -> str | None:
    return None if isnan(row[name]) else f"{row[name]:.3f} [{row[f'{name}_low']:.2f}, {row[f'{name}_high']:.2f}]"
