"""Who may ask: this machine's browser or scripts, with the token of this launch."""

from secrets import compare_digest
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1 << 20

_LOOPBACK = ("127.0.0.1", "localhost")
_OWN_SITE = ("none", "same-origin")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Checks every request before the app sees it, and gives every response the same strict headers."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_strictly(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        return await (self._intercept(Request(scope)) or self._app)(scope, receive, send_strictly)

    def _intercept(self, request: Request) -> Response | None:
        headers = request.headers
        host, _, port = headers.get("host", "").partition(":")
        # Another name that resolves to this machine is how a web page would reach a local server.
        if host not in _LOOPBACK or not (port.isascii() and (port or "0").isdecimal()):
            return PlainTextResponse("The explorer answers only to 127.0.0.1 and localhost.", 400)
        if headers.get("origin", own := f"http://{headers['host']}") != own:
            return PlainTextResponse("The explorer takes no requests from other sites.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(f"A request must state its length, at most {MAX_BODY_BYTES:,} bytes.", 413)

        # Browsers share cookies between ports, so each launch names its own.
        cookie = f"newsgraph-{port}"
        if self._accepts(request.query_params.get("token")):
            return None if request.url.path.startswith("/api/") else self._sign_in(request, cookie)
        if self._accepts(headers.get("authorization", "").partition(" ")[2]):
            return None
        if self._accepts(request.cookies.get(cookie)) and headers.get("sec-fetch-site", "none") in _OWN_SITE:
            return None
        return PlainTextResponse("Open the address that 'newsgraph serve' printed: it holds this launch's token.", 401)

    def _accepts(self, token: str | None) -> bool:
        return compare_digest((token or "").encode(), self._token.encode())

    def _sign_in(self, request: Request, cookie: str) -> Response:
        """Move the token from the address, where it would be copied and shared, to a cookie."""
        query = urlencode([item for item in request.query_params.multi_items() if item[0] != "token"])
        response = RedirectResponse(str(request.url.replace(query=query)), 303)
        response.set_cookie(cookie, self._token, httponly=True, samesite="strict")
        return response
