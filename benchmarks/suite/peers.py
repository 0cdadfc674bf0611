"""The side-by-side benchmarks, and their ratios as results."""

import logging
import subprocess
import sys
from pathlib import Path

from benchmarks.common import COMPARISON
from benchmarks.suite import inputs
from benchmarks.suite.interfaces import elsewhere
from benchmarks.suite.results import PEERS, Key, Results

log = logging.getLogger("benchmarks")

# By peer: each benchmark, and its arguments. `environment` is the folder in which the peer is installed.
BENCHMARKS = {
    "toolkit": {"coordination": "speed --toolkit {environment}", "x_json_load": "--toolkit {environment} --repeats 1"},
    "faknow": {"fang_epoch": "{environment}/bin/python", "mfan_cost": "step --peer-python {environment}/bin/python"},
    "py2neo": {"neo4j_load": "{messages}"},
    "sentence-transformers": {"encoding": ""},
}
INSTALLED_APART = ("toolkit", "faknow")


def run_peer(peer: str, environment: str, work: Path, results: Results, *, again: bool) -> None:
    for module, arguments in BENCHMARKS[peer].items():
        key = Key(PEERS, module, "", "run")
        if results.has(key) and not again:
            continue
        values = {"environment": environment}
        if "{messages}" in arguments:
            values["messages"] = f"{elsewhere(inputs.prepare, '200k', work / '200k')['input']}/messages.csv"
        command = [sys.executable, "-m", f"benchmarks.{module}", *(word.format(**values) for word in arguments.split())]
        compared = 0
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout:
                log.info("%s: %s", module, line.rstrip())
                if found := COMPARISON.match(line):
                    compared += 1
                    times = {side: float(found[side]) for side in ("ours", "theirs")}
                    results.add(Key(PEERS, module, found["peer"], found["work"]), **times, unit=found["unit"])
        if process.returncode or not compared:
            results.add(key, error=f"Exit status {process.returncode}, after {compared} comparisons.")
        else:
            results.add(key)
