"""Throwaway workspaces, each in a folder of its own, with its own server if it needs one."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.suite.inputs import messages_in
from newsgraph import Workspace

STORES = ("embedded", "neo4j")

_GIGABYTES_A_MILLION = {"embedded": 1.5, "neo4j": 3}


@dataclass(frozen=True)
class Place:
    db: str
    server: psutil.Process | None = None

    def server_seconds(self) -> float:
        return sum(self.server.cpu_times()[:2]) if self.server else 0


def _millions(size: str) -> float:
    """Of messages, roughly."""
    return (messages_in(size) or (0 if size == "demo" else 2 * 10**6)) / 10**6


def server_memory(size: str) -> str:
    """Of its heap, and again of its page cache."""
    return "1g" if _millions(size) <= 0.2 else "3g" if _millions(size) <= 2 else "4g"


def check_disk(folder: Path, store: str, size: str) -> None:
    needed, free = _millions(size) * _GIGABYTES_A_MILLION[store], shutil.disk_usage(folder).free / 10**9
    if free < needed:
        raise OSError(f"This needs about {needed:.0f} GB of disk, and {free:.0f} are free. Choose another --work.")


@contextmanager
def opened(folder: Path, store: str, size: str) -> Iterator[Place]:
    """Meanwhile, the environment keeps this process and its children away from the user's own workspace and caches."""
    for name in [name for name in os.environ if name.startswith(("NEO4J_", "NEWSGRAPH_DB"))]:
        del os.environ[name]
    os.environ.update(NEWSGRAPH_CACHE=str(folder / "cache"), XDG_STATE_HOME=str(folder / "state"))
    if store == "embedded":
        yield Place(str(folder / "db"))
        return
    from graphdb.neo4j.server import LocalServer

    server = LocalServer(folder / "neo4j", memory=server_memory(size))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    try:
        login = server.start(None if server.process() else port)
        os.environ["NEO4J_PASSWORD"] = login.password
        yield Place(login.uri, server.process())
    finally:
        server.stop()


def exchange_vectors(db: str, shelf: Path) -> None:
    """Copy the vector caches from whichever side has more, so that each text is encoded once for each size."""
    with Workspace(db) as workspace:
        # A new store gets its id, and so its cache folder, with its first write.
        with workspace.store.writing("prepare a benchmark"):
            pass
        caches = {"store": workspace.store.cache_folder(), "user": Path(os.environ["NEWSGRAPH_CACHE"], "vectors")}
    for name, cache in caches.items():
        for source, target in ((cache, shelf / name), (shelf / name, cache)):
            for file in source.glob("*.sqlite"):
                if not (target / file.name).exists() or (target / file.name).stat().st_size < file.stat().st_size:
                    target.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, target / "draft").rename(target / file.name)
