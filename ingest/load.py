"""Files to graph: find the readers, read, write, derive, and account for it all."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from graphdb.errors import InputError
from graphdb.memory import release_memory
from graphdb.progress import step
from graphdb.store import Store
from ingest.discover import Discovery, Job
from ingest.files.disk import locate
from ingest.files.rows import bare, column_name
from ingest.files.tree import Context, File
from ingest.options import Options
from ingest.plain import PLAIN
from ingest.reader import readers
from ingest.rejects import save_rejects
from ingest.report import Report
from ingest.settle import derive_graph, resolve_ratings
from ingest.sink import Sink
from ingest.writer import Load

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def load_files(store: Store, paths: Sequence[str | Path], options: Options | None = None) -> Report:
    """Load files, folders and archives as one write. Loading them again changes nothing."""
    if not paths:
        raise InputError("Name at least one file or folder to load.")
    options, report = options or Options(), Report()
    inputs = list(dict.fromkeys(Path(path).expanduser() for path in paths))
    description = "load " + ", ".join(sorted(str(path.resolve()) for path in inputs))
    context = Context(options.encoding, _known_columns(options))
    with context.keep:
        discovery = Discovery(options, report)
        with step("Looking at the files"):
            jobs = [job for path in inputs for job in discovery.jobs(locate(path, context))]
        _warn_of_idle_settings(jobs, options, report)
        with store.writing(description):
            load = Load(store, options, report)
            with _rare_collections():
                _read(jobs, load, context)
            _check_usable(jobs, report)
            with step("Writing to the store"):
                load.flush()
            with step("Deriving articles and stance edges"):
                release_memory()
                derive_graph(load)
            resolve_ratings(load)
        save_rejects(report, Path(options.rejects) if options.rejects else None, store, description)
    if options.fetch:
        from ingest.fetch.pages import fetch_pages

        fetch_pages(load)
    report.note_skips()
    return report


def _known_columns(options: Options) -> set[str]:
    plain = (name for table in PLAIN.values() for name in table.columns)
    declared = (name for reader in readers() for name in reader.columns)
    return {bare(column_name(name)) for name in (*plain, *declared, *options.map)}


def _warn_of_idle_settings(jobs: list[Job], options: Options, report: Report) -> None:
    """A filter that is silently ignored would look like one that let everything through."""
    taken = {name for job in jobs for name in job.reader.settings}
    for name in sorted(set(options.settings) - taken):
        formats = ", ".join(reader.name for reader in readers() if name in reader.settings)
        report.warn(f"--set {name} has no effect on these files. It is a setting of: {formats}.")


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Readers make millions of small objects and no cycles, and looking for cycles took a third of their time."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _read(jobs: list[Job], load: Load, context: Context) -> None:
    for job in jobs:
        size = job.input.size if isinstance(job.input, File) else 0
        with step(f"Reading {job.input.name}", size or None) as context.on_read:
            out = Sink(load, job.input.label, job.reader.name, job.reader.table)
            job.reader.read(job.input, out)  # type: ignore[attr-defined]
            out.flush()
        context.on_read = lambda _bytes: None
        if isinstance(job.input, File):
            job.input.release()


def _check_usable(jobs: list[Job], report: Report) -> None:
    """A file with no usable row fails the load. Inside a folder, one with no rows at all is only mentioned."""
    usable = {tally.file for tally in report.tallies.values() if tally.read > tally.rejected}
    for job in (job for job in jobs if job.input.label not in usable):
        label = job.input.label
        for file, reasons in report.rejections.items():
            if file.label == label or file.label.startswith(f"{label}/"):
                line = min(reasons)
                place = f"line {line}" if file.label == label else f"{file.label}, line {line}"
                raise InputError(f"{label} has no usable row: {place} {reasons[line]}.")
        if job.named or not usable:
            raise InputError(f"{label} has no rows.")
        report.warn(f"{label} has no rows.")
