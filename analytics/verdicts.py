"""An analyst's verdicts. Each goes to disk first, so none is lost while another command holds the store."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal
from uuid import uuid4

import msgspec

from graphdb.errors import InputError
from graphdb.schema import VERACITIES
from graphdb.store import Store
from ingest.labels.verdict import record_verdict

log = logging.getLogger("newsgraph")

_WAIT_SECONDS = 1.5
_WRITER = ThreadPoolExecutor(1)


class _Verdict(msgspec.Struct):
    story: str
    verdict: str
    analyst: str | None
    time: datetime


def submit_verdict(store: Store, story: str, verdict: str, analyst: str | None) -> Literal["saved", "queued"]:
    """Queue a verdict, and wait a moment for it to reach the store."""
    if verdict not in VERACITIES:
        raise InputError(f"A verdict is one of {', '.join(VERACITIES)}, not '{verdict}'.")
    store.queue_folder().mkdir(parents=True, exist_ok=True)
    now = datetime.now(UTC)
    path = store.queue_folder() / f"{now:%Y%m%d%H%M%S%f}-{uuid4().hex[:8]}.verdict"
    with (draft := path.with_suffix(".draft")).open("wb") as file:
        file.write(msgspec.json.encode(_Verdict(story, verdict, analyst, now)))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    wait([_WRITER.submit(apply_queued_verdicts, store)], _WAIT_SECONDS)
    return "queued" if path.exists() else "saved"


def apply_queued_verdicts(store: Store) -> None:
    """Record the waiting verdicts as ratings. Recording one twice changes nothing, so files go only afterwards."""
    if not (queue := _queue(store)):
        return
    with store.writing("record verdicts"):
        stored = store.read("articles", ["id"], {"id": [item.story for item in queue.values()]})
        stories = set(stored["id"].to_pylist())
        for item in (item for item in queue.values() if item.story in stories):
            record_verdict(store, item.story, item.verdict, item.analyst, at=item.time)
    for path in queue:
        path.unlink(missing_ok=True)


def queued_stories(store: Store) -> set[str]:
    return {item.story for item in _queue(store).values()}


def _queue(store: Store) -> dict[Path, _Verdict]:
    queue = {}
    for path in sorted(store.queue_folder().glob("*.verdict")):
        # Another process may have just applied it.
        with suppress(FileNotFoundError):
            try:
                queue[path] = msgspec.json.decode(path.read_bytes(), type=_Verdict)
            except ValueError:
                kept = path.replace(path.with_suffix(".damaged"))
                log.warning("A waiting verdict is damaged, and was set aside as %s. Give that verdict again.", kept)
    return queue
