"""The whole job on the FANG data, as a user runs it: ingest, train and score. Models must be downloaded already."""

import argparse
from tempfile import TemporaryDirectory

from benchmarks.common import DATA, NEWSGRAPH, Cost, measure


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    total = Cost()
    with TemporaryDirectory() as db:
        for command in (["ingest", DATA / "fang"], ["train", "--model", "fang"], ["score"]):
            cost = measure([*NEWSGRAPH, *command, "--db", db])
            total += cost
            print(f"{command[0]}: {cost}", flush=True)
    print(f"In all: {total}")


if __name__ == "__main__":
    main()
