"""Our encoder beside stock `SentenceTransformer.encode`, on 3,000 PHEME source tweets.

Tokenising is timed and loading is not; our time includes writing the cache, which starts empty in every round.
Both sides use OMP_NUM_THREADS threads. Usage: python -m benchmarks.encoding [--texts 3000]
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable

import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks.common import DATA, print_comparison, tweet_texts
from gnn.text.download import model_folder
from gnn.text.encoder import DEFAULT_MODEL, TextEncoder
from gnn.text.int8 import thread_count

ROUNDS = 3


def source_tweets(count: int) -> list[str]:
    texts = set(tweet_texts(DATA / "pheme5-rnr" / "pheme-rnr-dataset.tar.xz", "source-tweet"))
    return random.Random(0).sample(sorted(texts), count)


def timed(encode: Callable[[list[str]], np.ndarray], texts: list[str]) -> tuple[float, np.ndarray]:
    encode(["Warming up."])
    start = time.process_time()
    vectors = encode(texts)
    return time.process_time() - start, vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=3_000)
    count = parser.parse_args().texts
    texts = source_tweets(count)
    stock = SentenceTransformer(str(model_folder(DEFAULT_MODEL)), device="cpu")
    runs: dict[str, list[tuple[float, np.ndarray]]] = {"stock": [], "newsgraph": []}
    for _ in range(ROUNDS):
        runs["stock"].append(timed(stock.encode, texts))
        with tempfile.TemporaryDirectory() as cache:
            runs["newsgraph"].append(timed(TextEncoder(device="cpu", cache_folder=cache).encode, texts))
    print(f"{count} texts, {thread_count()} threads, median of {ROUNDS} rounds")
    theirs, ours = (statistics.median(seconds for seconds, _ in side) for side in runs.values())
    print_comparison(f"Encode {count:,} texts", "sentence-transformers", ours, theirs)
    cosines = (runs["stock"][0][1] * runs["newsgraph"][0][1]).sum(axis=1)
    print(f"Cosine to the stock vectors: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


if __name__ == "__main__":
    main()
