"""Time every feature through the command line, Python and HTTP, on both stores, at each size.

    python -m benchmarks                                    # everything that has no result yet, then the tables
    python -m benchmarks --sizes demo 50k --stores embedded --features analyze add-posts-first add-posts
    python -m benchmarks --sizes --peer toolkit=VENV --peer py2neo
    python -m benchmarks --sizes --results first.jsonl second.jsonl       # only the tables, of two runs merged

A run can be stopped and started again. benchmarks/README.md gives the method.
"""

import argparse
import logging
import signal
from pathlib import Path

from benchmarks.suite.features import BY_NAME
from benchmarks.suite.inputs import REAL, messages_in
from benchmarks.suite.interfaces import RUNNERS
from benchmarks.suite.peers import BENCHMARKS, INSTALLED_APART, run_peer
from benchmarks.suite.places import STORES
from benchmarks.suite.render import MEASURES, render
from benchmarks.suite.results import Results
from benchmarks.suite.run import Choice, run_size


def size(text: str) -> str:
    if text not in ("demo", *REAL) and not messages_in(text):
        raise argparse.ArgumentTypeError(f"choose demo, {', '.join(REAL)} or a number of messages such as 50k or 1m")
    return text


def peer(text: str) -> tuple[str, str]:
    name, _, environment = text.partition("=")
    if name not in BENCHMARKS or (name in INSTALLED_APART) != bool(environment):
        forms = (f"{name}=FOLDER" if name in INSTALLED_APART else name for name in BENCHMARKS)
        raise argparse.ArgumentTypeError(f"choose from {', '.join(forms)}")
    return name, environment


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", None, __doc__, None, [], argparse.RawTextHelpFormatter)
    add, names = parser.add_argument, {"nargs": "+", "choices": BY_NAME, "metavar": "NAME"}
    add("--sizes", nargs="*", type=size, default=["demo", "1m", "weibo", "10m"], help="default: demo 1m weibo 10m")
    add("--stores", nargs="+", choices=STORES, default=STORES)
    add("--interfaces", nargs="+", choices=RUNNERS, default=RUNNERS)
    add("--features", **names, default=BY_NAME, help="default: all, which are\n" + "\n".join(BY_NAME))
    add("--skip", **names, default=[], help="features to leave out")
    add("--stepwise", nargs="*", type=size, default=["demo"], metavar="SIZE", help="default: demo")
    add("--peer", action="append", type=peer, default=[], metavar="NAME[=FOLDER]", help=", ".join(BENCHMARKS))
    add("--limit", type=float, default=3600, metavar="SECONDS", help="a step that takes longer is stopped")
    add("--again", action="store_true", help="also time what has a result")
    add("--work", type=Path, default=Path("build/benchmarks"), help="for inputs, workspaces and text vectors")
    add("--results", nargs="+", type=Path, metavar="FILE", help="the last is appended to; default: WORK/results.jsonl")
    add("--measure", choices=MEASURES, default="wall", help="what the tables of interfaces show")
    return parser.parse_args()


def main() -> None:
    options = parse()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("benchmarks").setLevel(logging.INFO)
    # Neo4j is stopped on the way out, which a plain termination would skip.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    work = options.work.resolve()
    results = Results(*options.results or [work / "results.jsonl"])
    features = set(options.features) - set(options.skip)
    choice = Choice(options.interfaces, features, options.stepwise, options.limit, options.again)
    try:
        for name, environment in options.peer:
            run_peer(name, environment, work, results, again=options.again)
        for each in options.sizes:
            run_size(each, options.stores, work, choice, results)
    except KeyboardInterrupt:
        raise SystemExit("Stopped. The same command goes on from here.") from None
    print(render(results, options.measure))


if __name__ == "__main__":
    main()
