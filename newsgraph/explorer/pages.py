"""The pages. Each shows what one `Workspace` method returns."""

import json
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse, Response

from graphdb.errors import NewsgraphError
from graphdb.queries import named_queries
from newsgraph.api.views import View
from newsgraph.explorer import console
from newsgraph.explorer.rendering import render
from newsgraph.explorer.turns import IN_TURN
from newsgraph.workspace import Workspace

NodeKind = Literal["story", "source", "account", "cluster"]
ListName = Literal["stories", "sources", "accounts", "clusters", "review"]

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


Opened = Annotated[Workspace, Depends(_workspace)]


def _page(template: str, workspace: Workspace, view: View | None = None, **values: Any) -> str:
    return render(template, version=workspace.view_version(), **(view.to_dict() if view else {}), **values)


@router.get("/", dependencies=IN_TURN)
def overview(workspace: Opened) -> str:
    return _page("page.html", workspace, workspace.overview())


@router.get("/map", dependencies=IN_TURN)
def embedding_map(workspace: Opened, nodes: str = "stories") -> str:
    return _page("page.html", workspace, workspace.embedding_map(nodes))


@router.get("/picture")
def picture(workspace: Opened, story: str) -> Response:
    return Response(workspace.picture(story), media_type="image/jpeg")


@router.get("/docs")
def api_docs() -> str:
    return render("docs.html")


@router.get("/console")
def cypher_console(workspace: Opened, request: Request, query: str = "", text: str = "", parameters: str = "") -> str:
    rows, more, error = None, False, None
    try:
        if query:
            given = {name: value for name, value in request.query_params.items() if name != "query"}
            text, values = console.named_example(workspace, query, given)
            parameters = json.dumps(values, ensure_ascii=False)
        if text:
            table, more = console.run(workspace, text, console.parse_parameters(parameters), console.SHOWN_ROWS)
            rows = console.readable(table)
    except NewsgraphError as refusal:
        error = str(refusal)
    result = {"rows": rows, "more": more, "error": error, "network": console.as_network(rows or [])}
    form = {"queries": named_queries(), "query": query, "text": text, "parameters": parameters}
    return _page("console.html", workspace, None, kind="console", **form, **result)


def _add_node(kind: str) -> None:
    @router.get(f"/{kind}", dependencies=IN_TURN)
    def node(workspace: Opened, id: str) -> str:
        return _page("page.html", workspace, getattr(workspace, kind)(id))


def _add_list(name: str) -> None:
    @router.get(f"/{name}", dependencies=IN_TURN)
    def listing(workspace: Opened, search: str = "", sort: str | None = None, page: int = 1) -> str:
        return _page("list.html", workspace, workspace.browse(name, search=search, sort=sort, page=page))


for _kind in get_args(NodeKind):
    _add_node(_kind)
for _name in get_args(ListName):
    _add_list(_name)
