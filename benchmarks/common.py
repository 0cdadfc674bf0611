"""What the benchmarks share: where the public data is, how work is timed, and how a peer's time is reported."""

import json
import os
import re
import resource
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import Any

import psutil

from graphdb.progress import Advance, listener

DATA = Path(os.environ.get("NEWSGRAPH_DATA", Path(__file__).parents[2] / "shared" / "data"))
TOOLKIT = "coordination-network-toolkit"
NEWSGRAPH = [sys.executable, "-m", "newsgraph"]
SAMPLE_SECONDS = 0.02
COMPARISON = re.compile(r"^(?P<work>.+): newsgraph (?P<ours>\S+), (?P<peer>.+) (?P<theirs>\S+) (?P<unit>(CPU|wall) s),")

_SAMPLES_PER_SEARCH = 25
_RUSAGE_MEGABYTE = 1 << (20 if sys.platform == "darwin" else 10)


@dataclass
class Cost:
    cpu_seconds: float = 0
    wall_seconds: float = 0
    peak_megabytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        peak = max(self.peak_megabytes, other.peak_megabytes)
        return Cost(self.cpu_seconds + other.cpu_seconds, self.wall_seconds + other.wall_seconds, peak)

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.2f} CPU s, {self.wall_seconds:.2f} s, {self.peak_megabytes:.0f} MB"


class Family:
    """A running process and its descendants."""

    def __init__(self, pid: int) -> None:
        self._head = psutil.Process(pid)
        self._members = [self._head]
        self._samples = 0

    def cpu_seconds(self) -> float:
        self._search()
        spent = self._ask("cpu_times")
        return sum(times.user + times.system + times.children_user + times.children_system for times in spent)

    def megabytes(self) -> float:
        self._samples += 1
        if self._samples % _SAMPLES_PER_SEARCH == 0:
            self._search()
        return sum(memory.rss for memory in self._ask("memory_info")) / 2**20

    def kill(self) -> None:
        self._search()
        self._ask("kill")

    def _search(self) -> None:
        with suppress(psutil.Error):
            self._members = [self._head, *self._head.children(recursive=True)]

    def _ask(self, method: str) -> list[Any]:
        answers = []
        for member in self._members:
            with suppress(psutil.Error):
                answers.append(getattr(member, method)())
        return answers


@contextmanager
def watching(pid: int, limit: float = float("inf")) -> Iterator[Cost]:
    """What a process and its descendants spend during the block. After `limit` seconds they are killed."""
    family, cost, done = Family(pid), Cost(), Event()

    def sample() -> None:
        while not done.wait(SAMPLE_SECONDS):
            cost.peak_megabytes = max(cost.peak_megabytes, family.megabytes())
            if time.perf_counter() - start > limit:
                family.kill()

    sampler = Thread(target=sample)
    before, start = family.cpu_seconds(), time.perf_counter()
    sampler.start()
    try:
        yield cost
    except BaseException as error:
        if not isinstance(error, Exception):
            family.kill()
        elif time.perf_counter() - start > limit:
            raise TimeoutError(f"stopped after {limit:.0f} s, at {cost.peak_megabytes:.0f} MB") from error
        raise
    finally:
        cost.wall_seconds = time.perf_counter() - start
        done.set()
        sampler.join()
    cost.cpu_seconds = family.cpu_seconds() - before
    cost.peak_megabytes = max(cost.peak_megabytes, family.megabytes())


def measure(command: Sequence[object], limit: float = float("inf"), **options: Any) -> Cost:
    """Run a command to its end, with the `options` of `Popen`. CPU time includes the processes that it waited for."""
    arguments = [str(part) for part in command]
    with (
        subprocess.Popen(arguments, stdout=subprocess.DEVNULL, **options) as process,
        watching(process.pid, limit) as cost,
    ):
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
    cost.cpu_seconds = usage.ru_utime + usage.ru_stime
    # The system's figure misses no spike, but a child's starts from its parent's.
    if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        cost.peak_megabytes = max(cost.peak_megabytes, usage.ru_maxrss / _RUSAGE_MEGABYTE)
    return cost


@contextmanager
def cpu_clock_at_advances(step: str) -> Iterator[list[float]]:
    """This process's CPU seconds each time that the step of this description advances, such as after an epoch."""
    readings: list[float] = []

    @contextmanager
    def listen(description: str, _total: int | None) -> Iterator[Advance]:
        yield lambda _units: readings.append(time.process_time()) if description == step else None

    token = listener.set(listen)
    try:
        yield readings
    finally:
        listener.reset(token)


def tweet_texts(archive: Path, *folders: str) -> list[str]:
    """The tweets in one of PHEME's archives whose path has all of these folders."""
    with tarfile.open(archive, "r|xz") as files:
        tweets = (file for file in files if file.isfile() and all(f"/{name}/" in file.name for name in folders))
        return [json.load(files.extractfile(tweet))["text"] for tweet in tweets]


def print_comparison(work: str, peer: str, ours: float, theirs: float, unit: str = "CPU s") -> None:
    """One line for people, which `python -m benchmarks` also reads, by `COMPARISON`."""
    print(f"{work}: newsgraph {ours:.4g}, {peer} {theirs:.4g} {unit}, {theirs / ours:.1f} times as long", flush=True)
