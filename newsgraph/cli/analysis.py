"""Commands that do the whole job."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from newsgraph.api.analysis import Analysis
from newsgraph.cli.failures import DEMO_FOLDER
from newsgraph.cli.loading import with_load_options
from newsgraph.cli.options import AsJson, Device, Seed, workspace_command
from newsgraph.cli.output import printable, show, stdout_console
from newsgraph.records import to_json, to_records
from newsgraph.workspace import Workspace

app = typer.Typer()

_TOP = 5
_SUMMARY = {
    "articles": ("Top stories", ["title", "accounts", "fake_probability", "rumour_probability", "verdict", "label"]),
    "pictures": ("Reused pictures", ["title", "stories", "events"]),
    "sources": (
        "Top sources, least factual first",
        ["id", "articles", "factuality_score", "factuality", "predicted_factuality"],
    ),
    "clusters": ("Accounts acting in step", ["id", "size", "bursts", "kinds"]),
    "accounts": ("Accounts to review (leads, not findings)", ["id", "risk", "reasons"]),
}


@app.command(rich_help_panel="Start")
def demo(
    db: Annotated[
        str, typer.Option(envvar="NEWSGRAPH_DB", metavar="WHERE", help="An empty folder or Neo4j server.")
    ] = DEMO_FOLDER,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Run the whole job on a synthetic news week."""
    with Workspace(db) as workspace:
        analysis = workspace.demo(seed=seed, device=device)
        if not as_json:
            stdout_console().print("A synthetic news week: every outlet, account and story below is invented.")
        _summarise(workspace, analysis, as_json=as_json)


@app.command(rich_help_panel="Start")
@workspace_command
@with_load_options
def analyze(
    workspace: Workspace,
    options: dict[str, Any],
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Files, folders or archives to load first.")
    ] = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Load files, run every analysis that the data allows, and sum up."""
    analysis = workspace.analyze(*paths or [], device=device, **options)
    if paths and not as_json:
        show(analysis.loaded, "Loaded")
    _summarise(workspace, analysis, as_json=as_json)


def _summarise(workspace: Workspace, analysis: Analysis, *, as_json: bool) -> None:
    if as_json:
        tables = vars(analysis).items()
        print(to_json([{"section": name, **row} for name, table in tables for row in to_records(table)]))
        return
    for name, (title, columns) in _SUMMARY.items():
        table = getattr(analysis, name)[:_TOP]
        if name == "articles":
            table = table.assign(title=table["title"].fillna(table["id"]))
        if name == "accounts":
            # Nobody is put on show without a reason.
            table = table[table["risk"] > 0]
        if len(table):
            show(table.filter(columns), title)
    _suggest_commands(workspace, story=next(iter(analysis.articles["id"]), None))


def _suggest_commands(workspace: Workspace, story: str | None) -> None:
    commands = [["serve"], ["articles", "--limit", "20"]]
    commands += [["explain", story], ["query", "first-sharers", "-p", f"story={story}"]] if story else [["query"]]
    console = stdout_console()
    console.print("\nTry next", style="bold")
    for command in commands:
        line = shlex.join(["newsgraph", *command, "--db", workspace.store.location])
        console.print(" ", printable(line), soft_wrap=True)
