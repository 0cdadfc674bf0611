"""A runner for each interface. All work happens in other processes, so a crash or a kill costs one step."""

import os
import shlex
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from statistics import median
from typing import IO, Any

from benchmarks.common import NEWSGRAPH, Cost, Family, measure, watching
from benchmarks.suite.client import Client, address_of, start_explorer
from benchmarks.suite.features import BY_NAME, SERVE, Case, Feature, Kind
from newsgraph import Workspace

_REPEATS = 5
_REPEAT_UNDER_SECONDS = 1
_PATIENCE_SECONDS = 10


def elsewhere(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a function in a new process, which takes its memory and its open files with it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def arguments_of(feature: Feature, case: Case, db: str) -> list[str]:
    return [word.format_map(vars(case)) for word in shlex.split(feature.cli)] + ["--db", db]


class Runner:
    """`run` returns the cost of one use of a feature, and how many uses it made."""

    def __init__(self, db: str, limit: float, log: IO) -> None:
        self.db, self.limit, self.log = db, limit, log

    def run(self, feature: Feature, case: Case) -> tuple[Cost, int]:
        raise NotImplementedError

    def close(self) -> None:
        """End its process. The next `run` starts another."""

    def _warm(self, pid: int, feature: Feature, use: Callable[[], object]) -> tuple[Cost, int]:
        """Of a light feature the first use only warms up, unless it is so slow that warmth does not matter."""

        def once() -> Cost:
            with watching(pid, self.limit) as cost:
                use()
            return cost

        first = once()
        if feature.kind is not Kind.LIGHT or feature is SERVE or first.wall_seconds > _PATIENCE_SECONDS:
            return first, 1
        costs = [once()]
        if costs[0].wall_seconds < _REPEAT_UNDER_SECONDS:
            costs += [once() for _ in range(_REPEATS - 1)]
        total, wall = sum(costs, Cost()), median(cost.wall_seconds for cost in costs)
        return Cost(total.cpu_seconds / len(costs), wall, total.peak_megabytes), len(costs) + 1


class CommandLine(Runner):
    """A new process for each command, start-up included."""

    def run(self, feature: Feature, case: Case) -> tuple[Cost, int]:
        return measure([*NEWSGRAPH, *arguments_of(feature, case, self.db)], self.limit, stderr=self.log), 1


class Python(Runner):
    """One process with one open `Workspace`, as in a notebook."""

    _pool: ProcessPoolExecutor | None = None

    def run(self, feature: Feature, case: Case) -> tuple[Cost, int]:
        if not self._pool:
            self._pool = ProcessPoolExecutor(1, get_context("spawn"))
            self._pid = self._pool.submit(os.getpid).result()
        return self._warm(self._pid, feature, lambda: self._pool.submit(_use, feature.name, self.db, case).result())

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

    def run(self, feature: Feature, case: Case) -> tuple[Cost, int]:
        if not self._explorer:
            self._explorer = start_explorer(self.db, self.log)
            with watching(self._explorer.pid, self.limit) as self._start:
                self._address = address_of(self._explorer)
                SERVE.http(Client(self._address), case)
        if feature is SERVE:
            return self._start, 1
        return self._warm(self._explorer.pid, feature, partial(feature.http, Client(self._address), case))

    def close(self) -> None:
        if explorer := self._explorer:
            self._explorer = None
            if explorer.poll() is None:
                Family(explorer.pid).kill()
            explorer.communicate()


RUNNERS = {"cli": CommandLine, "http": Http, "python": Python}
