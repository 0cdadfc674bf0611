"""Results as JSON Lines. Each is appended as its step ends, and the last one for a step counts."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

WITHIN = "within analyze"
"""Stands for the interface, in the results of the parts of `analyze`."""
PEERS = "peers"
"""Stands for the size, in comparisons. Their store is the benchmark, and their interface the peer."""


class Key(NamedTuple):
    size: str
    store: str
    interface: str
    feature: str


class Results(dict[Key, dict[str, Any]]):
    """Reads every file, and appends to the last."""

    def __init__(self, *paths: Path) -> None:
        self._path = paths[-1]
        for path in filter(Path.exists, paths):
            for row in map(json.loads, path.read_text().splitlines()):
                self[Key(*(row[name] for name in Key._fields))] = row

    def has(self, key: Key) -> bool:
        return key in self and "error" not in self[key]

    def add(self, key: Key, **values: Any) -> None:
        values = {name: round(value, 5) if isinstance(value, float) else value for name, value in values.items()}
        self[key] = key._asdict() | values | {"at": datetime.now(UTC).isoformat(timespec="seconds")}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:
            print(json.dumps(self[key]), file=file)
