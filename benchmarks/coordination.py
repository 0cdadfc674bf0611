"""Load messages and find coordination, beside coordination-network-toolkit; or check that the raw pairs agree.

    python -m benchmarks.coordination speed [FILE] [--size 1000000] [--toolkit VENV]
    python -m benchmarks.coordination agreement --toolkit VENV

VENV is a throwaway environment that holds `coordination-network-toolkit==1.5.2`. Without FILE, one is generated.
"""

import argparse
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import DATA, NEWSGRAPH, TOOLKIT, Cost, measure, print_comparison
from newsgraph import Workspace

NETWORKS = {"repost": "co_retweet", "link": "co_link"}


def run_toolkit(venv: Path, messages: Path, db: Path, min_weight: int) -> tuple[Cost, Cost]:
    """The cost of loading, and that of loading and computing both networks."""
    program = [venv / "bin" / "compute_networks", db]
    cost = load = measure([*program, "preprocess", "--format", "csv", messages])
    with closing(sqlite3.connect(db)) as connection, connection:
        # It takes an empty cell for a shared link, which would make its work false and ten times longer.
        connection.execute("DELETE FROM message_url WHERE url = ''")
    for network in NETWORKS.values():
        cost += measure(
            [*program, "compute", network, "--time_window", 60, "--min_edge_weight", min_weight, "--n_cpus", 2]
        )
    return load, cost


def speed(folder: Path, messages: Path | None, size: int, venv: Path | None) -> None:
    if messages is None:
        messages = folder / "messages.csv"
        measure([sys.executable, "-m", "benchmarks.messages", messages, "--size", size])
    load = measure([*NEWSGRAPH, "ingest", messages, "--db", folder / "db"])
    search = measure([*NEWSGRAPH, "clusters", "--db", folder / "db"])
    print(f"newsgraph ingest    {load}\nnewsgraph clusters  {search}\ntogether            {load + search}", flush=True)
    if venv:
        peer_load, peer = run_toolkit(venv, messages, folder / "peer.db", min_weight=2)
        print(f"toolkit             {peer}")
        print_comparison("Load messages", TOOLKIT, load.cpu_seconds, peer_load.cpu_seconds)
        print_comparison("Load them and find coordination", TOOLKIT, (load + search).cpu_seconds, peer.cpu_seconds)


def agreement(folder: Path, venv: Path) -> None:
    """Both tools read the same CSV, with one message for each post of CooRTweet's two tables."""
    russian = pd.read_csv(DATA / "coortweet" / "russian_coord_tweets.csv.xz", dtype=str).drop_duplicates("content_id")
    german = pd.read_csv(DATA / "coortweet" / "german_elections.csv.xz", dtype=str).dropna(subset=["post_id", "url_id"])
    urls = "https://link.example/" + german["url_id"]
    links = urls.groupby(german["post_id"]).agg(lambda of_post: " ".join(set(of_post)))
    german = german.drop_duplicates("post_id").assign(urls=lambda rows: rows["post_id"].map(links))
    tables = {
        "repost": russian.rename(
            columns={"content_id": "post_id", "object_id": "repost_id", "timestamp_share": "timestamp"}
        ),
        "link": german,
    }
    columns = ["message_id", "user_id", "username", "repost_id", "reply_id", "message", "timestamp", "urls"]
    for kind, rows in tables.items():
        messages = folder / f"{kind}.csv"
        rows = rows.assign(message_id="post" + rows["post_id"], user_id=rows["account_id"], username=rows["account_id"])
        rows.reindex(columns=columns).to_csv(messages, index=False)
        run_toolkit(venv, messages, folder / f"{kind}.db", min_weight=1)
        with closing(sqlite3.connect(folder / f"{kind}.db")) as connection:
            query = f"SELECT user_1, user_2, weight FROM {NETWORKS[kind]}_network WHERE user_1 <> user_2"
            theirs = {(str(user), str(target), weight) for user, target, weight in connection.execute(query)}
        with Workspace(folder / kind) as workspace:
            workspace.ingest(messages)
            ours = set(workspace.coshares(kind=kind, min_weight=1).itertuples(index=False, name=None))
        print(
            f"{kind}: {len(ours):,} directed pairs, the toolkit {len(theirs):,}; {len(ours & theirs):,} equal in weight"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "agreement"])
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--toolkit", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        if arguments.part == "speed":
            speed(Path(folder), arguments.file, arguments.size, arguments.toolkit)
        elif arguments.toolkit:
            agreement(Path(folder), arguments.toolkit)
        else:
            parser.error("agreement needs --toolkit")


if __name__ == "__main__":
    main()
