"""The JSON interface: the data of every page, Cypher, and verdicts."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel, Field

from graphdb.queries import find_query, named_queries
from newsgraph.csv_files import write_csv
from newsgraph.explorer import console
from newsgraph.explorer.pages import ListName, NodeKind, Opened
from newsgraph.explorer.turns import IN_TURN
from newsgraph.records import plain, to_json


class Page(BaseModel):
    """A column named `story`, `source`, `account` or `cluster` holds the id of one."""

    kind: str
    id: str | None
    summary: dict[str, Any]
    tables: dict[str, list[dict[str, Any]]]


class Cypher(BaseModel):
    text: str = Field(examples=["MATCH (a:Article) RETURN a.title, a.verdict LIMIT $n"])
    parameters: dict[str, Any] = Field({}, examples=[{"n": 5}])


class Rows(BaseModel):
    columns: list[str]
    rows: list[dict[str, Any]]
    truncated: bool


class Verdict(BaseModel):
    story: str
    verdict: Literal["fake", "real", "unverified"]


class Receipt(BaseModel):
    status: Literal["saved", "queued"]


router = APIRouter(prefix="/api")


def _json(value: Any) -> Response:
    return Response(to_json(value), media_type="application/json")


@router.get("/overview", response_model=Page, tags=["Pages"], dependencies=IN_TURN)
def overview(workspace: Opened) -> Response:
    """What the graph holds, its activity, the top of each list and the model's quality."""
    return _json(workspace.overview().to_dict())


@router.get("/lists/{name}", response_model=Page, tags=["Pages"], dependencies=IN_TURN)
def browse(
    workspace: Opened, name: ListName, search: str = "", sort: str | None = None, page: int = 1, size: int = 25
) -> Response:
    """One page of a list. `sort` is a column, with a minus for descending."""
    return _json(workspace.browse(name, search=search, sort=sort, page=page, size=size).to_dict())


@router.get("/nodes/{kind}", response_model=Page, tags=["Pages"], dependencies=IN_TURN)
def node(workspace: Opened, kind: NodeKind, id: str) -> Response:
    """All that the page of one story, source, account or cluster shows."""
    return _json(getattr(workspace, kind)(id).to_dict())


@router.get("/map", response_model=Page, tags=["Pages"], dependencies=IN_TURN)
def embedding_map(workspace: Opened, nodes: Literal["stories", "sources", "accounts"] = "stories") -> Response:
    """Embeddings in two dimensions."""
    return _json(workspace.embedding_map(nodes).to_dict())


@router.get("/version", tags=["Pages"])
def version(workspace: Opened) -> int:
    """The version of the store that pages show. It rises with every change."""
    return workspace.view_version()


@router.get("/queries", tags=["Cypher"])
def queries() -> list[dict[str, str]]:
    """The named queries."""
    return [query.describe() for query in named_queries().values()]


@router.post("/queries/{name}", response_model=Rows, tags=["Cypher"])
def named_query(workspace: Opened, name: str, parameters: dict[str, Any]) -> Response:
    """Run a named query."""
    query = find_query(name)
    return cypher(workspace, Cypher(text=query.text_for(workspace.store), parameters=query.bind(parameters)))


@router.post("/cypher", response_model=Rows, tags=["Cypher"])
def cypher(workspace: Opened, query: Cypher, format: Literal["json", "csv"] = "json") -> Response:
    """Run read-only Cypher. With `csv`, the header `X-Truncated` says whether rows were left out."""
    rows, more = console.run(workspace, query.text, query.parameters, console.MAX_ROWS)
    if format == "csv":
        with TemporaryDirectory() as folder:
            write_csv(rows, path := Path(folder, "rows.csv"))
            return Response(path.read_bytes(), media_type="text/csv", headers={"X-Truncated": to_json(more)})
    return _json({"columns": rows.column_names, "rows": plain(rows.to_pylist()), "truncated": more})


@router.post("/verdicts", tags=["Review"])
def review(workspace: Opened, verdict: Verdict) -> Receipt:
    """Record a verdict as a `Rating`. While another command writes, it is `queued` on disk."""
    return Receipt(status=workspace.review(verdict.story, verdict.verdict))
