"""Commands that do the whole job."""

import shlex
from typing import Annotated

import typer

from newsgraph.api.analysis import Analysis
from newsgraph.cli.options import AsJson, Device, Seed
from newsgraph.cli.output import show, stdout_console
from newsgraph.records import to_json, to_records
from newsgraph.workspace import Workspace

app = typer.Typer()

_TOP = 5


@app.command(rich_help_panel="Start")
def demo(
    db: Annotated[
        str, typer.Option(envvar="NEWSGRAPH_DB", metavar="WHERE", help="An empty folder or Neo4j server.")
    ] = "newsgraph-demo",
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


def _summarise(workspace: Workspace, analysis: Analysis, *, as_json: bool) -> None:
    if as_json:
        print(to_json([{name: to_records(table) for name, table in vars(analysis).items()}]))
        return
    show(analysis.articles[["title", "accounts", "fake_probability", "verdict"]][:_TOP], "Top stories")
    show(analysis.sources[["id", "articles", "factuality_score"]][:_TOP], "Least factual sources")
    show(analysis.accounts[["id", "risk", "reasons"]][:_TOP], "Accounts to review")
    commands = [["articles", "--limit", "20"], ["cypher", "MATCH (a:Article) RETURN a.title, a.verdict LIMIT 5"]]
    console = stdout_console()
    console.print("\nTry next", style="bold")
    for command in commands:
        console.print(" ", shlex.join(["newsgraph", *command, "--db", workspace.store.location]), soft_wrap=True)
