"""Loading the synthetic week of the demo."""

from pathlib import Path
from tempfile import TemporaryDirectory

from graphdb.errors import InputError
from graphdb.store import Store
from ingest.load import load_files
from ingest.options import Options
from ingest.report import Report
from ingest.sample.week import TELLTALE_SOURCE, write_sample


def load_sample(store: Store, *, stories: int, seed: int) -> Report:
    """Load the synthetic week, but never among real data."""
    with TemporaryDirectory() as folder, store.writing("load the demo"):
        holds_sample = len(store.read("sources", ["id"], {"id": [TELLTALE_SOURCE]})) > 0
        if any(store.counts().values()) and not holds_sample:
            raise InputError(
                f"{store.location} holds other data, which the demo's invented stories would mix with. "
                "Name an empty workspace with --db."
            )
        return load_files(store, [write_sample(Path(folder) / "sample", stories=stories, seed=seed)], Options())
