"""Latency of every page of the explorer, with several users at once and no pause between their requests.

python -m benchmarks.explorer_pages --db WORKSPACE
"""

import argparse
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from json import loads
from random import Random

import numpy as np

from benchmarks.suite.client import Client, address_of, start_explorer

# Each kind of node, its list, and the order that puts the busiest first.
NODES = {
    "story": ("stories", "-accounts"),
    "source": ("sources", "-stories"),
    "account": ("accounts", "-posts"),
    "cluster": ("clusters", "-size"),
}


def visits(ids: dict[str, list[str]], random: Random) -> list[tuple[str, str, dict[str, object]]]:
    """One round of every page, in random order: its name, path and query."""
    pages = [(path, path, {}) for path in ("/", "/map", "/review", "/clusters")]
    for kind, (name, sort) in NODES.items():
        if ids[kind]:
            pages.append((f"/{kind}", f"/{kind}", {"id": random.choice(ids[kind])}))
        if kind != "cluster":
            search = {"search": random.choice(["", random.randrange(1000)]), "page": random.randint(1, 5)}
            pages.append((f"/{name}", f"/{name}", search | random.choice([{}, {"sort": sort}])))
    pages.append(("/story, the largest", "/story", {"id": ids["story"][0]}))
    pages.append(("/console", "/console", {"query": "first-sharers", "story": random.choice(ids["story"])}))
    return random.sample(pages, len(pages))


def run(address: str, users: int, rounds: int) -> None:
    ids = {}
    for kind, (name, sort) in NODES.items():
        rows = loads(Client(address).get(f"/api/lists/{name}", sort=sort, size=500))["tables"]["rows"]
        ids[kind] = [row[kind] for row in rows]
    times = defaultdict(list)

    def browse(seed: int, rounds: int) -> None:
        user, random = Client(address), Random(seed)
        for name, path, query in (visit for _ in range(rounds) for visit in visits(ids, random)):
            start = time.perf_counter()
            user.get(path, **query)
            times[name].append(1000 * (time.perf_counter() - start))

    with ThreadPoolExecutor(users) as pool:
        # One round warms the server up, with other seeds than those that are timed.
        list(pool.map(partial(browse, rounds=1), range(users)))
        times.clear()
        list(pool.map(partial(browse, rounds=rounds), range(users, 2 * users)))
    print("| Page | Median ms | 95th percentile |\n|---|---|---|")
    for name, taken in sorted(times.items()):
        print(f"| `{name}` | {np.median(taken):.0f} | {np.percentile(taken, 95):.0f} |")
    print(f"{sum(map(len, times.values()))} requests from {users} users, none of which failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", required=True)
    parser.add_argument("--users", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=8)
    arguments = parser.parse_args()
    start = time.perf_counter()
    with start_explorer(arguments.db) as server:
        try:
            address = address_of(server)
            print(f"Ready after {time.perf_counter() - start:.1f} s")
            run(address, arguments.users, arguments.rounds)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
