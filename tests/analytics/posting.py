"""Small inputs for the tests of accounts, written as the plain tables that a user would load."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from ingest.load import load_files

START = datetime(2026, 3, 2, 0, 0, 1, tzinfo=UTC)


def post(id, user, seconds=0, **fields):
    return {"id": id, "user": user, "created_at": (START + timedelta(seconds=seconds)).isoformat(), **fields}


def load(store, **tables):
    with TemporaryDirectory() as folder:
        for name, rows in tables.items():
            Path(folder, f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return load_files(store, [folder])


def ring(members, content, bursts=8, every=7_200):
    """Each member posts `content(burst, place)` within seconds of the others."""
    return [
        post(f"{member}-{burst}", member, 1_000 + burst * every + 2 * place, **content(burst, place))
        for burst in range(bursts)
        for place, member in enumerate(members)
    ]
