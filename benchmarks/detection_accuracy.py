"""The default detector on public data, beside the baselines: `python -m benchmarks.detection_accuracy [NAME...]`."""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.common import DATA
from newsgraph import Workspace

FOLDERS = {"fang": "fang", "pheme5": "pheme5-rnr", "pheme9": "pheme9-rumours", "twitter15": "twitter15"}
# The rumour tasks judge a new event by content alone, so training FANG would cost time and change no score.
WITHOUT_FANG = {"fang_epochs": 0}
PROTOCOLS = {
    "fang-cv": ("fang", {"repeats": 3}),
    "fang-source": ("fang", {"split": "source"}),
    "fang-10": ("fang", {"split": "given", "scheme": "fang-10"}),
    "fang-similar": ("fang", {"group_similar": True}),
    "pheme-rumour": ("pheme5", {"task": "rumour", "split": "event", "settings": WITHOUT_FANG}),
    "pheme-veracity": ("pheme9", {"task": "veracity", "split": "event", "settings": WITHOUT_FANG}),
    "twitter15-similar": ("twitter15", {"task": "rumour_class", "group_similar": True, "similarity": 0.3}),
    "twitter15-cv": ("twitter15", {"task": "rumour_class"}),
}
SHOWN = ["model", *(name + end for name in ("auc", "macro_f1") for end in ("", "_low", "_high")), "accuracy", "ece"]


def run(name: str, folder: Path) -> None:
    data, protocol = PROTOCOLS[name]
    loaded = (folder / data).exists()
    with Workspace(folder / data) as workspace:
        if not loaded:
            workspace.ingest(DATA / FOLDERS[data])
        start = time.process_time()
        table = workspace.evaluate(predictions=folder / f"{name}.parquet", **protocol)
    print(f"\n{name}: {table['tested'][0]:,} items, {time.process_time() - start:.0f} CPU s")
    print(table[SHOWN].to_string(index=False, float_format="%.3f"), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=PROTOCOLS, help=f"any of {', '.join(PROTOCOLS)}")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the workspaces and the predictions")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in arguments.names:
            run(name, arguments.keep or Path(temporary))


if __name__ == "__main__":
    main()
