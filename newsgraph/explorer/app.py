"""The web app, and its server."""

import asyncio
import secrets
import socket
from collections.abc import Callable
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from graphdb.errors import InputError, NewsgraphError, NotFoundError, StoreError
from newsgraph.explorer import api, pages
from newsgraph.explorer.rendering import STATIC, render
from newsgraph.explorer.security import Guard
from newsgraph.explorer.turns import PAGES_AT_ONCE
from newsgraph.workspace import Workspace

DEFAULT_PORT = 8765


def create_app(workspace: Workspace, token: str) -> FastAPI:
    app = FastAPI(
        title="newsgraph",
        version=version("newsgraph"),
        description="Scripts send the launch's token as `Authorization: Bearer TOKEN`.",
        docs_url=None,
        redoc_url=None,
    )
    app.state.workspace = workspace
    app.state.turns = asyncio.Semaphore(PAGES_AT_ONCE)
    app.include_router(api.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (NewsgraphError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, token=token)
    return app


def serve(workspace: Workspace, port: int | None, announce: Callable[[str], object]) -> None:
    """Answer on loopback until interrupted. `announce` gets the address, token included, once it can be opened."""
    token = secrets.token_urlsafe(24)
    with listen(port) as listener, workspace.following():
        server = uvicorn.Server(uvicorn.Config(create_app(workspace, token), log_level="warning", ws="none"))
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
        server.run([listener])


def listen(port: int | None) -> socket.socket:
    """The port asked for; else the usual one, or any that is free."""
    try:
        listener = socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is not None:
            raise InputError(f"Cannot listen on port {port}: it is taken or reserved. Choose another.") from error
        return listen(0)
    # Accepted sockets inherit this. Without it each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            status, message = error.status_code, f"{error.detail}."
        case RequestValidationError():
            status, message = 422, " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        case NotFoundError():
            status, message = 404, str(error)
        case StoreError():
            status, message = 503, str(error)
        case _:
            status, message = 400, str(error)
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": message}, status)
    return HTMLResponse(render("error.html", kind="error", version=None, status=status, message=message), status)
