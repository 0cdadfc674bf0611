"""The Fake News Challenge's first stage (2017): headlines against article bodies."""

from collections import Counter
from hashlib import blake2b

from ingest.files.tree import Folder
from ingest.reader import FolderReader
from ingest.sink import Sink

_PARTS = {"train": "train", "competition_test": "test"}


class Fnc1(FolderReader):
    name = "fnc1"
    table = "pairs"
    columns = ("headline", "body_id", "stance", "articlebody")

    def recognises(self, folder: Folder) -> bool:
        return any(f"{prefix}_stances.csv" in folder and f"{prefix}_bodies.csv" in folder for prefix in _PARTS)

    def read(self, folder: Folder, out: Sink) -> None:
        for prefix, part in _PARTS.items():
            if not (stances := folder.get(f"{prefix}_stances.csv")):
                continue
            bodies = {row.get("body_id"): row.get("articlebody") for row in out.rows(folder[f"{prefix}_bodies.csv"])}
            # Published scores count repeated rows, so each repeat gets an id of its own.
            repeats = Counter[str]()
            for row in out.rows(stances):
                with out.guard:
                    headline = blake2b((row["headline"] or "").encode(), digest_size=6).hexdigest()
                    repeats[pair := f"fnc1:{row['body_id']}:{headline}"] += 1
                    id = f"{pair}:{repeats[pair]}"
                    out.row("pairs", id=id, headline=row["headline"], body=bodies[row["body_id"]], stance=row["stance"])
                    out.row("splits", scheme="fnc1", item=id, part=part)
