"""Someone who tries the examples of one page, in order."""

import os
import re
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

from newsgraph import Workspace
from tests.docs.pages import ROOT, Example
from tests.docs.parsing import cannot_run, parse
from tests.docs.shell import run_script
from tests.serving import served

_PROGRAMS = ["newsgraph", "torchrun", "python", "make", "source", "pip", "docker"]
_SERVER = re.compile(r"\b(bolt|neo4j)(?:\+ss?c?)?://[\w.:/-]+")
_NETWORK = re.compile(r"--fetch|fetch=|\b(curl|wget|ssh)\b")


class Reader:
    """Works in `folder`, and knows `story` as ARTICLE_ID. Whichever server a page names, `server` stands for it."""

    def __init__(self, folder: Path, story: str, cli, server) -> None:
        self._story, self._cli, self._server = story, cli, server
        self._environment = os.environ | {"PWD": str(folder), "PYTHONPATH": str(ROOT)}
        self._names = {}

    def follow(self, example: Example) -> None:
        """Raise if the example fails."""
        assert not _NETWORK.search(example.text), "point it at a server of the tests' own, or list it as not run"
        text = self._redirected(example.text.replace("ARTICLE_ID", self._story))
        if example.language in ("sh", "console"):
            script = re.sub(r"^\$ ", "", text, flags=re.MULTILINE)
            self._environment = run_script(script, self._environment, _PROGRAMS, self._run)
            return
        with self._within(self._environment):
            match example.language:
                case "python":
                    exec(text, self._names)
                case "call":
                    with Workspace() as workspace:
                        exec(text, {"Workspace": Workspace, "workspace": workspace, "id": self._story})
                case "cypher":
                    with Workspace() as workspace:
                        assert len(workspace.cypher(text))
                case "csv":
                    Path("shown.csv").write_text(text)
                    self._command(["ingest", "shown.csv"])
                case other:
                    raise AssertionError(f"mark the block as sh, python, cypher, csv or text, not as '{other}'")

    def _redirected(self, text: str) -> str:
        return _SERVER.sub(lambda named: self._server.login().uri.replace("bolt", named[1]), text)

    @contextmanager
    def _within(self, environment: dict[str, str]):
        with patch.dict(os.environ, environment, clear=True), chdir(environment["PWD"]):
            if self._server.in_use:
                os.environ["NEO4J_PASSWORD"] = self._server.login().password
                os.environ["NEWSGRAPH_DB"] = self._redirected(os.environ.get("NEWSGRAPH_DB", ""))
            yield

    def _run(self, words: list[str], environment: dict[str, str]) -> str:
        if cannot_run(words):
            parse(words)
            return ""
        with self._within(environment):
            match words:
                case ["newsgraph", "serve", *_]:
                    with served([sys.executable, "-m", *words]) as fetch:
                        return fetch("/")
                case ["newsgraph", "neo4j", *_]:
                    return self._command([*words[1:], "--home", self._server.home()])
                case ["newsgraph", "copy", *arguments] if _SERVER.match(arguments[arguments.index("--to") + 1]):
                    self._server.empty()
                    return self._command(words[1:])
                case ["newsgraph", *arguments]:
                    return self._command(arguments)
                case ["torchrun", *arguments]:
                    assert "--standalone" in arguments, "without it, torchrun takes a fixed port"
                    return _python("-m", "torch.distributed.run", *arguments)
                case ["python", *arguments]:
                    return _python(*arguments)
        raise AssertionError(f"nothing runs {words}")

    def _command(self, arguments: list[str]) -> str:
        code, out, err = self._cli(*arguments)
        assert code == 0, f"{arguments}: {err}"
        if arguments[0] in ("ingest", "analyze"):
            assert "rejected" not in err
        if arguments[0] == "cypher":
            assert "No rows" not in out, arguments
        return out


def _python(*arguments: str) -> str:
    return subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout
