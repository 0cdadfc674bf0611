"""The data of each size, and the nodes that the features are asked about."""

import re
from pathlib import Path

from benchmarks.common import DATA

REAL = {"weibo": DATA / "weibo-ced"}
NODES = ("story", "source", "account", "cluster")
ADDED_POSTS = 1_000

_LABELS, _RATED_SOURCES = 1_000, 300
_RINGS, _RING_SIZE, _BURSTS = 10, 20, 15


def messages_in(size: str) -> int | None:
    """The number that `50k` or `10m` stands for; nothing for a size that is not generated."""
    found = re.fullmatch(r"([1-9]\d*)([km])", size)
    return int(found[1]) * {"k": 10**3, "m": 10**6}[found[2]] if found else None


def prepare(size: str, folder: Path) -> dict[str, str]:
    """Write the input unless it is there. Returns where it is, and for generated data two batches of later posts."""
    if size in REAL:
        if not REAL[size].is_dir():
            raise FileNotFoundError(f"{REAL[size]} is missing. NEWSGRAPH_DATA names the folder of data sets.")
        return {"input": str(REAL[size])}
    count, ready, draft = messages_in(size), folder / "input", folder / "draft"
    batches = {name: str(folder / f"{name}.csv") for name in ("first_batch", "second_batch")} if count else {}
    if not ready.exists():
        from ingest.sample.week import write_sample

        draft.mkdir(parents=True, exist_ok=True)
        _generate(draft, count, list(batches.values())) if count else write_sample(draft)
        draft.rename(ready)
    return {"input": str(ready)} | batches


def _generate(folder: Path, count: int, batches: list[str]) -> None:
    """A week of messages, with rings that repost in step, and enough labels and ratings for the models to train."""
    from benchmarks.messages import write_messages
    from graphdb.sql import connect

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
    # Copies, a day later, of messages from all over the week: they join its threads, the largest ones included.
    for number, batch in enumerate(batches):
        queries[Path(batch)] = f"""
            SELECT * REPLACE ('later{number}-' || message_id AS message_id, timestamp + 86400 AS timestamp)
            FROM (FROM messages ORDER BY hash(message_id, {number}) LIMIT {ADDED_POSTS})"""
    with connect() as connection:
        connection.read_csv(str(write_messages(folder / "messages.csv", count))).create_view("messages")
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
