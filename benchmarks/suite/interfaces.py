"""A runner for each interface. All work happens in other processes, so a crash or a kill costs one step."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from statistics import mean, median
from typing import IO, Any

from benchmarks.common import NEWSGRAPH, Cost, Family, measure, watching
from benchmarks.suite.client import Client, address_of, start_explorer
from benchmarks.suite.features import ANALYZE, BY_NAME, SERVE, Case, Feature, Kind
from benchmarks.suite.places import Place
from newsgraph import Workspace

_REPEATS = 5
_REPEAT_UNDER_SECONDS = 1
_PATIENCE_SECONDS = 10


def elsewhere(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a function in a new process, which takes its memory and its open files with it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


class Runner:
    """`run` returns the cost of one use of a feature, and the CPU seconds that Neo4j spent on it."""

    def __init__(self, place: Place, limit: float, log: IO) -> None:
        self._place, self._db, self._limit, self._log = place, place.db, limit, log

    def run(self, feature: Feature, case: Case) -> tuple[Cost, float]:
        raise NotImplementedError

    def close(self) -> None:
        """End its process. The next `run` starts another."""

    def _watched(self, pid: int, use: Callable[[], object]) -> tuple[Cost, float]:
        before = self._place.server_seconds()
        with watching(pid, self._limit) as cost:
            use()
        return cost, self._place.server_seconds() - before

    def _warm(self, pid: int, feature: Feature, use: Callable[[], object]) -> tuple[Cost, float]:
        """Of a light feature the first use only warms up, unless it is so slow that warmth does not matter."""
        first = self._watched(pid, use)
        if feature.kind is not Kind.LIGHT or feature.remembered or first[0].wall_seconds > _PATIENCE_SECONDS:
            return first
        uses = [self._watched(pid, use)]
        if uses[0][0].wall_seconds < _REPEAT_UNDER_SECONDS:
            uses += [self._watched(pid, use) for _ in range(_REPEATS - 1)]
        costs, server_seconds = zip(*uses, strict=True)
        total, wall = sum(costs, Cost()), median(cost.wall_seconds for cost in costs)
        return Cost(total.cpu_seconds / len(costs), wall, total.peak_megabytes), mean(server_seconds)


class CommandLine(Runner):
    """A new process for each command, start-up included. `analyze` writes its parts' costs to the case's `out`."""

    def run(self, feature: Feature, case: Case) -> tuple[Cost, float]:
        program, server, before = NEWSGRAPH, self._place.server, self._place.server_seconds()
        if feature is ANALYZE:
            program = [sys.executable, "-m", "benchmarks.suite.parts", case.out, server.pid if server else 0]
        arguments = [word.format_map(vars(case)) for word in shlex.split(feature.cli)]
        cost = measure([*program, *arguments, "--db", self._db], self._limit, stderr=self._log)
        return cost, self._place.server_seconds() - before


class Python(Runner):
    """One process with one open `Workspace`, as in a notebook."""

    _pool: ProcessPoolExecutor | None = None

    def run(self, feature: Feature, case: Case) -> tuple[Cost, float]:
        if not self._pool:
            self._pool = ProcessPoolExecutor(1, get_context("spawn"))
            self._pid = self._pool.submit(os.getpid).result()
        return self._warm(self._pid, feature, lambda: self._pool.submit(_use, feature.name, self._db, case).result())

    def close(self) -> None:
        if pool := self._pool:
            self._pool = None
            pool.shutdown()


_opened = cache(Workspace)


def _use(name: str, db: str, case: Case) -> None:
    BY_NAME[name].python(_opened(db), case)


class Http(Runner):
    """One user of `newsgraph serve`. CPU time and memory are the server's."""

    _explorer: subprocess.Popen | None = None

    def run(self, feature: Feature, case: Case) -> tuple[Cost, float]:
        if not self._explorer:
            self._explorer = start_explorer(self._db, self._log)
            self._start = self._watched(self._explorer.pid, partial(self._await_answer, case))
        if feature is SERVE:
            return self._start
        return self._warm(self._explorer.pid, feature, partial(feature.http, Client(self._address), case))

    def _await_answer(self, case: Case) -> None:
        self._address = address_of(self._explorer)
        SERVE.http(Client(self._address), case)

    def close(self) -> None:
        if explorer := self._explorer:
            self._explorer = None
            if explorer.poll() is None:
                Family(explorer.pid).kill()
            explorer.communicate()


RUNNERS = {"cli": CommandLine, "http": Http, "python": Python}
