"""Write a synthetic week of messages in coordination-network-toolkit's CSV layout.

    python -m benchmarks.messages FILE [--size 1000000]

Three in ten are originals, half of them with a link; six are reposts and one is a reply. The activity of accounts and
the popularity of posts and links are heavy-tailed.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa

from graphdb.sql import connect

_WEEK_SECONDS = 7 * 86_400


def write_messages(path: Path, size: int, seed: int = 0) -> Path:
    random = np.random.default_rng(seed)

    def popular(among: int, exponent: float) -> np.ndarray:
        shares = np.cumsum(np.arange(1, among + 1) ** -exponent)
        return np.searchsorted(shares, random.uniform(0, shares[-1], size))

    originals, number = size * 3 // 10, np.arange(size)
    parent, link = popular(originals, 0.9), popular(size // 20, 0.9)
    linked = (number < originals) & (random.random(size) < 0.5)
    wait = random.lognormal(np.log(3600), 1.5, size)
    posted = np.where(
        linked, random.uniform(0, _WEEK_SECONDS, size)[link] + wait, random.uniform(0, _WEEK_SECONDS, size)
    )
    messages = pa.table(
        {
            "number": number,
            "account": popular(size // 10, 0.7),
            "repost": pa.array(parent, mask=(number < originals) | (number >= size * 9 // 10)),
            "reply": pa.array(parent, mask=number < size * 9 // 10),
            "link": pa.array(link, mask=~linked),
            "seconds": np.where(number < originals, posted, posted[parent] + wait).astype(np.int64),
        }
    )
    query = """
        SELECT 1800000000000000000 + number AS message_id, account AS user_id, 'user' || account AS username,
               1800000000000000000 + repost AS repost_id, 1800000000000000000 + reply AS reply_id,
               coalesce('RT post ' || repost, 'reply to ' || reply, 'post ' || number || ' on topic ' || number % 1000)
                   AS message,
               1790000000 + seconds AS timestamp, 'https://news' || link % 2000 || '.example/story/' || link AS urls
        FROM messages ORDER BY seconds, number"""
    with connect() as connection:
        connection.register("messages", messages)
        connection.sql(query).write_csv(str(path))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000)
    arguments = parser.parse_args()
    write_messages(arguments.file, arguments.size)


if __name__ == "__main__":
    main()
