"""Which steps run on which workspace, and running them."""

import json
import logging
import shutil
import subprocess
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.suite import inputs
from benchmarks.suite.features import ANALYZE, FEATURES, Case, Feature, Kind
from benchmarks.suite.interfaces import RUNNERS, Runner, elsewhere
from benchmarks.suite.parts import TEXT_VECTORS
from benchmarks.suite.places import Place, check_disk, exchange_vectors, opened
from benchmarks.suite.results import WITHIN, Key, Results

log = logging.getLogger("benchmarks")


@dataclass(frozen=True)
class Choice:
    interfaces: Collection[str]
    features: Collection[str]
    stepwise: Collection[str]
    """The sizes at which the command line and Python each build a workspace, one feature at a time."""
    limit: float
    again: bool


class Step(NamedTuple):
    interface: str
    feature: Feature


def plan(size: str, choice: Choice) -> dict[str, list[Step]]:
    """The steps of each workspace. Unless stepwise, there is one, and only light features use every interface."""

    def offered(interface: str) -> list[Step]:
        chosen = interface in choice.interfaces
        return [Step(interface, feature) for feature in FEATURES if chosen and getattr(feature, interface)]

    if size in choice.stepwise:
        return {
            "analysed": [Step("cli", ANALYZE), *offered("http")],
            "cli": offered("cli"),
            "python": offered("python"),
        }
    steps: list[Step] = []
    for step in (step for interface in RUNNERS for step in offered(interface) if step.feature.kind is not Kind.BUILDS):
        if step.feature.kind is Kind.LIGHT or all(step.feature is not other.feature for other in steps):
            steps.append(step)
    spoiling = sorted((step for step in steps if step.feature.kind is Kind.SPOILS), key=lambda s: FEATURES.index(s[1]))
    return {"analysed": [Step("cli", ANALYZE), *(step for step in steps if step not in spoiling), *spoiling]}


class Trial:
    """The steps of one workspace. Once built, it is kept for a later run, until a step spoils it."""

    def __init__(self, size: str, store: str, folder: Path, choice: Choice, results: Results) -> None:
        self._size, self._store, self._folder, self._choice, self._results = size, store, folder, choice, results
        self._built, self._vectors = folder / "built", folder.parent / "vectors"
        self._log = folder.with_suffix(".log")

    def run(self, steps: list[Step], case: Case) -> None:
        building = [step for step in steps if step.feature.kind is Kind.BUILDS and hasattr(case, step.feature.needs)]
        known = vars(case).keys() | inputs.NODES
        wanted = [step for step in steps if step.feature.needs in known and self._is_wanted(step)]
        if not wanted:
            return
        later = [step for step in wanted if step not in building]
        if self._built.exists() and later == wanted:
            building = []
        else:
            shutil.rmtree(self._folder, ignore_errors=True)
        # Without a later step, building stops at the last one that is wanted.
        needed = building if later else building[: building.index(wanted[-1]) + 1]
        self._folder.mkdir(parents=True, exist_ok=True)
        if building:
            check_disk(self._folder, self._store, self._size)
        with opened(self._folder, self._store, self._size) as place:
            elsewhere(exchange_vectors, place.db, self._vectors)
            try:
                built = all(self._take(needed, place, case))
            finally:
                if needed and needed[0].feature is ANALYZE:
                    elsewhere(exchange_vectors, place.db, self._vectors)
            if built and needed == building:
                self._built.touch()
            if built and later:
                case = Case(**vars(case), **elsewhere(inputs.busiest_nodes, place.db))
                list(self._take([step for step in later if hasattr(case, step.feature.needs)], place, case))
        if not self._built.exists():
            shutil.rmtree(self._folder)

    def _key(self, step: Step) -> Key:
        return Key(self._size, self._store, step.interface, step.feature.name)

    def _is_wanted(self, step: Step) -> bool:
        return step.feature.name in self._choice.features and (
            self._choice.again or not self._results.has(self._key(step))
        )

    def _take(self, steps: list[Step], place: Place, case: Case) -> Iterator[bool]:
        """Whether each step succeeded."""
        with self._log.open("a") as notes:
            for interface, group in groupby(steps, lambda step: step.interface):
                with closing(RUNNERS[interface](place, self._choice.limit, notes)) as runner:
                    yield from (self._record(runner, step, case) for step in group)

    def _record(self, runner: Runner, step: Step, case: Case) -> bool:
        """A step that runs only for the sake of others replaces no earlier result."""
        key, parts = self._key(step), {}
        if step.feature.kind is Kind.SPOILS:
            self._built.unlink(missing_ok=True)
        with TemporaryDirectory(dir=self._folder) as scratch:
            out = Path(scratch, "out")
            outcome = self._attempt(runner, step, Case(**vars(case), out=str(out)))
            if step.feature is ANALYZE and out.exists():
                parts = json.loads(out.read_text() or "{}")
        if self._is_wanted(step) or not self._results.has(key):
            for part, figures in parts.items():
                self._results.add(key._replace(interface=WITHIN, feature=part), **figures)
            if parts and "error" not in outcome:
                outcome["text_vectors"] = [parts[part] for part in TEXT_VECTORS if part in parts]
            self._results.add(key, **outcome)
        return "error" not in outcome

    def _attempt(self, runner: Runner, step: Step, case: Case) -> dict[str, object]:
        name, logged = ", ".join(self._key(step)), self._log.stat().st_size
        try:
            cost, server_seconds = runner.run(step.feature, case)
        except Exception as error:
            runner.close()
            cause = f"{type(error).__name__}: {error}"
            if isinstance(error, subprocess.CalledProcessError):
                said = self._log.read_bytes()[logged:].decode(errors="replace").splitlines()
                cause = " ".join([f"Exit status {error.returncode}.", *said[-1:]])
            log.warning("%s: failed. %s", name, cause)
            return {"error": cause[:300]}
        log.info("%s: %s%s", name, cost, f", Neo4j {server_seconds:.2f} CPU s" if server_seconds else "")
        return asdict(cost) | {"server_cpu_seconds": server_seconds}


def run_size(size: str, stores: list[str], work: Path, choice: Choice, results: Results) -> None:
    for store in stores:
        key = Key(size, store, "", "set-up")
        try:
            case = Case(**elsewhere(inputs.prepare, size, work / size), **{size: True})
            for name, steps in plan(size, choice).items():
                Trial(size, store, work / size / f"{store}-{name}", choice, results).run(steps, case)
        except Exception as error:
            log.warning("%s, %s: cannot go on. %s", size, store, error)
            results.add(key, error=f"{type(error).__name__}: {error}"[:300])
        else:
            if key in results and not results.has(key):
                results.add(key)
