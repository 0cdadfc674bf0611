"""Load messages into the embedded store, beside coordination-network-toolkit's `preprocess`; then add 1,000 more.

    python -m benchmarks.load_messages [FILE] [--size 1000000] [--toolkit VENV] [--repeats 3]

VENV is a throwaway environment that holds `coordination-network-toolkit==1.5.2`. Without FILE, one is generated.
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

from benchmarks.common import NEWSGRAPH, measure

ADDED = 1_000


def write_additions(messages: Path, path: Path) -> Path:
    """Copies, under new ids and a day later, of messages from all over the file: they join its threads and links."""
    with messages.open() as lines:
        size = sum(1 for _ in lines)
    with messages.open(newline="") as old, path.open("w", newline="") as new:
        reader = csv.DictReader(old)
        writer = csv.DictWriter(new, reader.fieldnames or [])
        writer.writeheader()
        for number, row in enumerate(reader):
            if number % max(size // ADDED, 1) == 0:
                writer.writerow(row | {"message_id": f"new{number}", "timestamp": float(row["timestamp"]) + 86_400})
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--toolkit", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        messages = arguments.file or folder / "messages.csv"
        if not arguments.file:
            # In its own process, since a child's peak memory starts from its parent's.
            measure([sys.executable, "-m", "benchmarks.messages", messages, "--size", arguments.size])
        for repeat in range(arguments.repeats):
            db = folder / f"graph{repeat}"
            ours = measure([*NEWSGRAPH, "ingest", messages, "--db", db])
            print(f"newsgraph ingest     {ours}, {(db / 'graph.duckdb').stat().st_size >> 20} MB on disk", flush=True)
            if arguments.toolkit:
                program = arguments.toolkit / "bin" / "compute_networks"
                peer = measure([program, folder / f"peer{repeat}.db", "preprocess", "--format", "csv", messages])
                print(f"toolkit preprocess   {peer}: {peer.cpu_seconds / ours.cpu_seconds:.1f} times the CPU time")
        additions = write_additions(messages, folder / "additions.csv")
        print(f"adding {ADDED:,} messages {measure([*NEWSGRAPH, 'ingest', additions, '--db', db])}")


if __name__ == "__main__":
    main()
