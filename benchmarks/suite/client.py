"""A running explorer, and a client of it."""

import json
import subprocess
from http.client import HTTPConnection
from typing import IO, Any
from urllib.parse import urlencode, urlsplit

from benchmarks.common import NEWSGRAPH


def start_explorer(db: str, log: IO | None = None) -> subprocess.Popen:
    command = [*NEWSGRAPH, "serve", "--db", db, "--port", "0"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)


def address_of(explorer: subprocess.Popen) -> str:
    """Wait until it is ready."""
    if announcement := explorer.stdout.readline():
        return announcement.split()[-1]
    raise subprocess.CalledProcessError(explorer.wait(), explorer.args)


class Client:
    """One user, on one connection. Any answer but a page without an alert is an error."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self._connection = HTTPConnection(parts.netloc)
        token = parts.query.removeprefix("token=")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def get(self, path: str, **query: object) -> bytes:
        return self._ask("GET", f"{path}?{urlencode(query)}", None)

    def post(self, path: str, body: dict[str, Any]) -> bytes:
        return self._ask("POST", path, json.dumps(body))

    def _ask(self, method: str, target: str, body: str | None) -> bytes:
        self._connection.request(method, target, body, self._headers)
        response = self._connection.getresponse()
        content = response.read()
        if response.status != 200 or b'role="alert"' in content:
            raise RuntimeError(f"{target} answered {response.status}: {content[:200].decode(errors='replace')}")
        return content
