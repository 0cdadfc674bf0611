"""`newsgraph stance` on a generated graph of a million posts, by the path that it chooses itself.

Texts are cut from PHEME's replies and spliced, so that they have real words and lengths and hardly any repeats.
Usage: python -m benchmarks.stance_scale [--size N] [--reposts SHARE] [--effort E]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.common import NEWSGRAPH, measure, tweet_texts
from benchmarks.stance_accuracy import PHEME_STANCES


def write_posts(path: Path, size: int, reposts: float) -> None:
    """Threads of 20 posts on average. Half of the responses answer the first post, and half another response."""
    tweets = [text.split() for text in tweet_texts(PHEME_STANCES, "en", "reactions")]
    starts = pa.array([" ".join(words[: len(words) // 2]) for words in tweets])
    ends = pa.array([" ".join(words[len(words) // 2 :]) for words in tweets])
    random, number = np.random.default_rng(0), np.arange(size)
    opens = (random.random(size) < 0.05) | (number == 0)
    root = np.maximum.accumulate(np.where(opens, number, 0))
    parent = np.where(random.random(size) < 0.5, root, number - 1).astype(str)
    is_repost = ~opens & (random.random(size) < reposts)
    halves = [half.take(random.integers(len(tweets), size=size)) for half in (starts, ends)]
    posts = {
        "id": number.astype(str),
        "user": random.integers(size // 10, size=size).astype(str),
        "text": pc.if_else(is_repost, "", pc.binary_join_element_wise(*halves, " ")),
        "reply_to": pa.array(parent, mask=opens | is_repost),
        "repost_of": pa.array(parent, mask=~is_repost),
    }
    pq.write_table(pa.table(posts), path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--reposts", type=float, default=0.0, help="They cost little, so 0 is the worst case")
    parser.add_argument("--effort")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        posts, db = Path(scratch, "posts.parquet"), ["--db", Path(scratch, "db")]
        write_posts(posts, arguments.size, arguments.reposts)
        print(f"Load {arguments.size:,} posts: {measure([*NEWSGRAPH, 'ingest', posts, *db])}", flush=True)
        stance = [*NEWSGRAPH, "stance", *db, *(["--effort", arguments.effort] if arguments.effort else [])]
        print(f"Label them: {measure(stance)}", flush=True)
        print(f"Again, with nothing new: {measure(stance)}")


if __name__ == "__main__":
    main()
