"""Commands in processes of their own, which send themselves a real signal at a chosen point.

They are forked from one server that has imported everything, so each costs only its work.
"""

import gc
import io
import json
import os
import resource
import signal
import subprocess
import sys
import time
import traceback
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import count
from pathlib import Path
from pkgutil import resolve_name, walk_packages

import psutil

_STORES = ("graphdb.embedded.store:EmbeddedStore", "graphdb.neo4j.store:Neo4jStore")
_CALLS = {
    "read": [(store, "_read") for store in _STORES],
    "write": [(store, method) for store in _STORES for method in ("_insert", "_update", "_delete")],
    "commit": [("graphdb.neo4j.lease:Lease", "run")],
    "graph table": [("graphdb.graph:Graph", "__getitem__")],
}
_WAITERS = ("graphdb.embedded.store", "graphdb.neo4j.lease")
_PACKAGES = ("graphdb", "ingest", "gnn", "analytics", "newsgraph.cli")
# These import transformers, which takes seconds and reads the hub's settings before a test can choose them.
_NOT_PRELOADED = ("gnn.text.finetune", "gnn.stance.finetuned")
_IMPORTED_ON_FIRST_USE = (
    "torch._dynamo",
    "pyarrow.acero",
    "pyarrow.dataset",
    "pydantic.type_adapter",
    "pydantic.main",
    "rich.table",
)


class Forks:
    """The tests' end of the server."""

    def __init__(self):
        self._server = subprocess.Popen(
            [sys.executable, "-m", __spec__.name],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, **request):
        print(json.dumps(request), file=self._server.stdin, flush=True)
        return int(self._server.stdout.readline())

    def close(self):
        self._server.kill()
        self._server.communicate()


class Command:
    """One run of `newsgraph`.

    `at` is a signal, a kind of event and a number: the signal comes after that many events. An event is a `read`
    or `write` of a store, a `commit` on Neo4j, a model's use of a `graph table`, or else a finished unit of a step
    whose description starts so.
    `room` is the size past which no file can grow.
    """

    def __init__(self, forks, folder, arguments, *, at=None, room=None, stdout=None, **environment):
        folder.mkdir()
        self._forks, self._folder, self.status = forks, folder, None
        self._pid = forks.ask(
            arguments=[str(argument) for argument in arguments],
            environment=os.environ | {name: str(value) for name, value in environment.items()},
            files=[stdout or str(folder / "out"), str(folder / "err")],
            at=at,
            room=room,
        )

    def wait(self):
        """Until it has ended, which sets `status`, or has stopped itself."""
        status = self._forks.ask(wait=self._pid)
        self.status = None if os.WIFSTOPPED(status) else os.waitstatus_to_exitcode(status)
        assert "Traceback" not in self.err, self.err
        return self

    def stopped(self):
        assert self.wait().status is None, self.err
        return self

    def resume(self):
        os.kill(self._pid, signal.SIGCONT)
        return self

    def discard(self):
        if self.status is None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def await_notice(self, text):
        """Until it has said this, or has ended without."""
        process = psutil.Process(self._pid)
        while text not in self.err and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.02)
        return self

    def succeeded(self):
        assert self.wait().status == 0, self.err
        return self

    def failure(self):
        """The one line with which it failed. Only notes and warnings may come before."""
        assert self.wait().status == 1, self.err
        *notes, last = self.err.splitlines()
        assert last.startswith("Error: "), self.err
        assert not any(note.startswith("Error") for note in notes), self.err
        return last

    @property
    def rows(self):
        return json.loads((self._folder / "out").read_text())

    @property
    def err(self):
        file = self._folder / "err"
        return file.read_text() if file.exists() else ""


def _serve():
    for package in _PACKAGES:
        for module in walk_packages(import_module(package).__path__, f"{package}."):
            if module.name not in _NOT_PRELOADED:
                import_module(module.name)
    for module in _IMPORTED_ON_FIRST_USE:
        import_module(module)
    # Each process would otherwise parse the list of public suffixes.
    resolve_name("ingest.urls:_suffixes")()
    for module in _WAITERS:
        import_module(module)._QUIET_WAIT_SECONDS = 0.2
    gc.freeze()
    for line in sys.stdin:
        request = json.loads(line)
        if "wait" in request:
            answer = os.waitpid(request["wait"], os.WUNTRACED)[1]
        elif not (answer := os.fork()):
            os._exit(_run(**request))
        print(answer, flush=True)


def _run(arguments, environment, files, at, room):
    from newsgraph.cli.main import main

    try:
        os.environ.clear()
        os.environ.update(environment)
        for descriptor, file in enumerate(files, 1):
            os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), descriptor)
        sys.stdout = io.TextIOWrapper(os.fdopen(1, "wb", closefd=False))
        # A test run that was started in the background ignores this signal.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if room:
            # Python would keep a compiled module that the limit had cut short.
            sys.dont_write_bytecode = True
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        if at:
            _arm(*at)
        main(arguments)
    except SystemExit as end:
        return end.code or 0
    except BaseException:
        traceback.print_exc()
    return 1


def _arm(chosen_signal, event, number):
    from graphdb.progress import listener

    seen = count(1)

    def happen():
        if next(seen) == number:
            signal.raise_signal(chosen_signal)

    def counted(method):
        def call(*arguments, **named):
            result = method(*arguments, **named)
            happen()
            return result

        return call

    @contextmanager
    def listen(description, _total):
        yield lambda units: units and description.startswith(event) and happen()

    listener.set(listen)
    for owner, name in _CALLS.get(event, ()):
        setattr(resolve_name(owner), name, counted(getattr(resolve_name(owner), name)))


if __name__ == "__main__":
    _serve()
