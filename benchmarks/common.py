"""What the benchmarks share: where the public data is, and how work is timed."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("NEWSGRAPH_DATA", Path(__file__).parents[2] / "shared" / "data"))
NEWSGRAPH = [sys.executable, "-m", "newsgraph"]


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float

    def __add__(self, other: "Cost") -> "Cost":
        peak = max(self.peak_megabytes, other.peak_megabytes)
        return Cost(self.cpu_seconds + other.cpu_seconds, self.wall_seconds + other.wall_seconds, peak)

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.2f} CPU s, {self.wall_seconds:.2f} s, {self.peak_megabytes:.0f} MB"


def measure(command: Sequence[object]) -> Cost:
    """Run a command to its end. CPU time includes the processes that it waited for."""
    start = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    per_megabyte = 1 << (20 if sys.platform == "darwin" else 10)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / per_megabyte)
