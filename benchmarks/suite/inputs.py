"""The data of each size, and the nodes that the features are asked about."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.common import DATA

REAL = {"weibo": DATA / "weibo-ced"}
NODES = ("story", "source", "account", "cluster")
ADDED_POSTS = 1_000
BATCHES_APART = [f"apart_{number}" for number in range(5)]

_MESSAGES_APART = 5_000
_LABELS, _RATED_SOURCES = 1_000, 300
_RINGS, _RING_SIZE, _BURSTS = 10, 20, 15


def messages_in(size: str) -> int | None:
    """The number that `50k` or `10m` stands for; nothing for a size that is not generated."""
    found = re.fullmatch(r"([1-9]\d*)([km])", size)
    return int(found[1]) * {"k": 10**3, "m": 10**6}[found[2]] if found else None


def prepare(size: str, folder: Path) -> dict[str, str]:
    """Write the input unless it is there. Returns where it is, and for generated data the batches of later posts."""
    if size in REAL:
        if not REAL[size].is_dir():
            raise FileNotFoundError(f"{REAL[size]} is missing. NEWSGRAPH_DATA names the folder of data sets.")
        return {"input": str(REAL[size])}
    from ingest.sample.week import write_sample

    count = messages_in(size)
    if not count:
        return {"input": str(_written_once(folder / "input", write_sample))}
    week = _written_once(folder / "input", partial(_generate, count))
    batches = _written_once(folder / "batches", partial(_generate_batches, week / "messages.csv"))
    return {"input": str(week)} | {path.stem: str(path) for path in batches.iterdir()}


def _written_once(folder: Path, write: Callable[[Path], object]) -> Path:
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        write(draft)
        draft.rename(folder)
    return folder


def _generate(count: int, folder: Path) -> None:
    """A week of messages, with rings that repost in step, and enough labels and ratings for the models to train."""
    from benchmarks.messages import write_messages

    links = count // 200
    queries = {
        # Most stories of an even-numbered outlet are fake.
        folder / "articles.csv": f"""
            SELECT 'https://news' || n % 2000 || '.example/story/' || n AS url,
                   if((n % 2 = 0) = (hash(n) % 5 > 0), 'fake', 'real') AS label
            FROM range({links}) links(n) ORDER BY hash(n, 1) LIMIT {_LABELS}""",
        folder / "sources.csv": f"""
            SELECT 'news' || n || '.example' AS id, if(n % 5 = 0, 'mixed', ['low', 'high'][1 + n % 2]) AS factuality,
                   ['left', 'center', 'right'][1 + n % 3] AS bias
            FROM range({min(links, _RATED_SOURCES)}) outlets(n)""",
        folder / "rings.csv": f"""
            SELECT concat_ws('-', 'ring', burst, member) AS message_id,
                   concat_ws('-', 'ring', burst % {_RINGS}, member) AS user_id, message_id AS repost_id,
                   NULL AS reply_id, timestamp + 600 + hash(burst, member) % 30 AS timestamp
            FROM (SELECT message_id, timestamp, row_number() OVER (ORDER BY hash(message_id)) AS burst FROM messages
                  WHERE urls IS NOT NULL QUALIFY burst <= {_RINGS * _BURSTS}), range({_RING_SIZE}) members(member)""",
    }
    _write_selections(write_messages(folder / "messages.csv", count), queries)


def _generate_batches(week: Path, folder: Path) -> None:
    """Two batches that join the week's threads, and a community of a fixed size with batches that join only that."""
    from benchmarks.messages import write_messages

    batches = {folder / "first_batch.csv": _later_copies(0), folder / "second_batch.csv": _later_copies(1)}
    _write_selections(week, batches)

    plain = write_messages(folder / "plain.csv", _MESSAGES_APART, seed=1)
    renamed = ", ".join(f"'apart-' || {name} AS {name}" for name in ("message_id", "user_id", "repost_id", "reply_id"))
    apart = f"SELECT * REPLACE ({renamed}, replace(urls, 'news', 'apart') AS urls) FROM messages"
    _write_selections(plain, {folder / "community.csv": apart})
    plain.unlink()
    batches = {folder / f"{name}.csv": _later_copies(number) for number, name in enumerate(BATCHES_APART, 1)}
    _write_selections(folder / "community.csv", batches)


def _later_copies(number: int) -> str:
    """Copies, a day later, of messages from all over the week: they join its threads, the largest ones included."""
    return f"""SELECT * REPLACE ('later{number}-' || message_id AS message_id, timestamp + 86400 AS timestamp)
               FROM (FROM messages ORDER BY hash(message_id, {number}) LIMIT {ADDED_POSTS})"""


def _write_selections(messages: Path, queries: dict[Path, str]) -> None:
    from graphdb.sql import connect

    with connect() as connection:
        connection.read_csv(str(messages)).create_view("messages")
        for path, query in queries.items():
            connection.sql(query).write_csv(str(path))


def busiest_nodes(db: str) -> dict[str, str]:
    """The largest story, its two busiest accounts, the outlet with most stories and the largest cluster, if any."""
    from graphdb.sql import sql
    from newsgraph import Workspace

    def commonest(column: str, rows: object) -> list[str]:
        query = f'SELECT "{column}" AS id FROM rows WHERE id IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 2'
        return sql(query, rows=rows)["id"].to_pylist()

    with Workspace(db) as workspace, (store := workspace.store).reading():
        articles = store.read("articles", ["id", "source", "cascade_size"])
        stories = sql("SELECT id FROM rows ORDER BY cascade_size DESC, id LIMIT 1", rows=articles)["id"].to_pylist()
        found = {
            ("story",): stories,
            ("account", "other"): commonest("user", store.read("engagements", ["user"], {"article": stories})),
            ("source",): commonest("source", articles.select(["source"])),
            ("cluster",): commonest("cluster", store.read("members", ["cluster"])),
        }
    return {name: id for names, ids in found.items() for name, id in zip(names, ids, strict=False)}
