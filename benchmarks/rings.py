"""How well `clusters` finds planted rings, how often it invents one, and how `accounts` ranks real operations.

python -m benchmarks.rings planted [--size 100000] [--rings 20] [--seeds 200 201 202 203 204]
python -m benchmarks.rings none [--size 1000000] [--seeds 200]
python -m benchmarks.rings operations
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.common import DATA
from benchmarks.planted import Week, varied_rings
from newsgraph import Workspace


def planted(size: int, rings: int, seeds: list[int], *, lifelike: bool, faint: bool = False) -> str:
    """A member is right if it is in the cluster that holds most of its ring. The baseline gets the true number."""
    tally = Counter[str]()
    for seed in seeds:
        week = Week(size, seed, varied_rings(rings, seed, faint=faint), lifelike=lifelike)
        truth = [set(members) for _, members in week.rings]
        with TemporaryDirectory() as folder, Workspace(Path(folder) / "db") as workspace:
            workspace.ingest(week.write(Path(folder)))
            clusters = [set(members) for members in workspace.clusters()["members"]]
            if everyone := set().union(*truth):
                heaviest = workspace.coshares()["user"].drop_duplicates()[: len(everyone)]
                tally["raw"] += len(everyone.intersection(heaviest))
        overlaps = [max((len(ring & cluster) for cluster in clusters), default=0) for ring in truth]
        tally.update(right=sum(overlaps), members=len(everyone), listed=sum(map(len, clusters)), rings=len(truth))
        tally.update(found=sum(map(bool, overlaps)), false=sum(not cluster & everyone for cluster in clusters))
    if not rings:
        return f"{tally['false']} clusters in {size * len(seeds):,} messages"
    return (
        f"precision {tally['right'] / max(tally['listed'], 1):.3f}, recall {tally['right'] / tally['members']:.3f} "
        f"of {tally['members']:,} members; {tally['found']} of {tally['rings']} rings; "
        f"{tally['false']} false clusters; heaviest raw co-shares {tally['raw'] / tally['members']:.3f}"
    )


def operations() -> None:
    """No label is loaded. Ids of accounts and cascades give the class away, so they are replaced at random."""
    logs = pd.read_csv(DATA / "io-retweet-logs" / "retweets.csv", dtype=str).sample(frac=1, random_state=0)
    for campaign, rows in logs.groupby("campaign"):
        users, items = (pd.factorize(rows[name])[0].astype(str) for name in ("account_id", "object_id"))
        posts = pd.DataFrame({"user": users, "repost_of": "item" + items, "created_at": rows["timestamp"].to_numpy()})
        with TemporaryDirectory() as folder, Workspace(Path(folder) / "db") as workspace:
            posts.to_csv(path := Path(folder) / "posts.csv", index_label="id")
            workspace.ingest(path, timezone="UTC")
            ranked, clusters = workspace.accounts().set_index("id"), workspace.clusters()
        ranked["operation"] = (rows["is_io"] == "1").groupby(users).max()
        ranked["listed"] = ranked.groupby(["risk", "posts"]).ngroup()
        members = ranked["operation"][clusters["members"].explode().unique()]
        print(f"{campaign}: {len(clusters)} clusters of {len(members)} accounts, {members.sum()} of them operation")
        for title, part in (("all accounts", ranked), ("2+ retweets", ranked[ranked["posts"] >= 2])):
            aucs = (
                f"{name} {roc_auc_score(part['operation'], part[name]):.3f}" for name in ("listed", "risk", "posts")
            )
            print(f"  AUC, {title}: {', '.join(aucs)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["planted", "none", "operations"])
    parser.add_argument("--size", type=int)
    parser.add_argument("--rings", type=int, default=20)
    parser.add_argument("--seeds", type=int, nargs="+")
    arguments = parser.parse_args()
    if arguments.part == "operations":
        operations()
    elif arguments.part == "none":
        for name in ("plain", "lifelike"):
            result = planted(arguments.size or 1_000_000, 0, arguments.seeds or [200], lifelike=name == "lifelike")
            print(f"{name}: {result}", flush=True)
    else:
        setting = (arguments.size or 100_000, arguments.rings, arguments.seeds or list(range(200, 205)))
        for name in ("plain", "lifelike", "lifelike, faint rings"):
            print(f"{name}: {planted(*setting, lifelike='lifelike' in name, faint='faint' in name)}", flush=True)


if __name__ == "__main__":
    main()
