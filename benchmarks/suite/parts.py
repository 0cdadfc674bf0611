"""Run a command, and charge its time and memory to its parts by looking at its stack fifty times a second.

python -m benchmarks.suite.parts PARTS.json SERVER_PID analyze FILE --db WHERE
"""

import json
import os
import sys
import time
import traceback
from collections import defaultdict
from pathlib import Path
from threading import Event, Thread, main_thread

import psutil

from benchmarks.common import SAMPLE_SECONDS, Family

TEXT_VECTORS = ("encode-text", "text-vector-cache")
# Time goes to the first part whose functions are all running.
PARTS = {
    TEXT_VECTORS[0]: {"TextEncoder._compute"},
    TEXT_VECTORS[1]: {"TextEncoder.encode"},
    "ingest": {"load_files"},
    "stance": {"label_stances"},
    "annotate": {"refresh_weak_labels"},
    "train": {"rank_articles", "train"},
    "score": {"rank_articles", "score"},
    **{name: {f"rank_{name}"} for name in ("articles", "cascades", "communities", "pictures", "sources")},
    "accounts": {"rank_accounts"},
    "clusters": {"rank_clusters"},
    "the-rest": set(),
}
_CLOCKS = ("cpu_seconds", "wall_seconds", "server_cpu_seconds")


def _present_part() -> str:
    running = {
        frame.f_code.co_qualname for frame, _ in traceback.walk_stack(sys._current_frames()[main_thread().ident])
    }
    return next(name for name, functions in PARTS.items() if functions <= running)


def _sample(path: Path, server: psutil.Process | None, done: Event) -> None:
    def clocks() -> tuple[float, float, float]:
        waited_for = sum(os.times()[2:4])
        return time.process_time() + waited_for, time.perf_counter(), sum(server.cpu_times()[:2]) if server else 0

    parts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    family, before, last = Family(os.getpid()), clocks(), None
    while not done.wait(SAMPLE_SECONDS):
        part, now = parts[_present_part()], clocks()
        for clock, start, end in zip(_CLOCKS, before, now, strict=True):
            part[clock] += end - start
        part["peak_megabytes"] = max(part["peak_megabytes"], family.megabytes())
        # What is finished outlives a command that is killed.
        if part is not last:
            path.write_text(json.dumps({name: each for name, each in parts.items() if each is not part}))
        before, last = now, part
    path.write_text(json.dumps(parts))


if __name__ == "__main__":
    from newsgraph.cli.main import main

    path, pid, *arguments = sys.argv[1:]
    finished = Event()
    sampler = Thread(target=_sample, args=[Path(path), psutil.Process(int(pid)) if int(pid) else None, finished])
    sampler.start()
    try:
        main(arguments)
    finally:
        finished.set()
        sampler.join()
