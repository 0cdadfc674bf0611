"""RumourEval 2017 (SemEval-2017 Task 8) and 2019 (SemEval-2019 Task 7)."""

import re
from collections.abc import Iterator
from typing import ClassVar

from ingest.derive.claims import claim_id
from ingest.files.tree import File, Folder
from ingest.formats.research.threads import Threads, document, threads_below
from ingest.reader import FolderReader
from ingest.sink import Sink

_VERACITIES = ("true", "false", "unverified")
_EVENT_FOLDERS = ("rumoureval-data", "twitter-english", "twitter-en-test-data")


class _RumourEval(FolderReader):
    """The keys give both the labels and the split, of threads and of posts alike."""

    parts: ClassVar[str]
    """How the names of the release's folders or archives start."""
    keys: ClassVar[dict[str, str]]
    """`{pattern of a key's file name: part of the split}`"""

    def recognises(self, folder: Folder) -> bool:
        return any(name.startswith(self.parts) for name in (folder.name, *folder.children))

    def read(self, folder: Folder, out: Sink) -> None:
        parts = list(self._parts(folder))
        places = [folder, *parts, *(inner for part in parts for inner in part.folders())]
        veracities, stances, split = self._read_keys({file for place in places for file in place.files()}, out)
        threads = Threads(out)
        for path, thread in (found for part in parts for found in threads_below(part)):
            event = path[-1] if len(path) > 1 and path[-2] in _EVENT_FOLDERS else None
            ids = threads.read(thread, {"event": event, "rumour": True, "label": veracities.get(thread.name)}, stances)
            for name, id in ids.items():
                for item in (id, claim_id(id)) if name == thread.name else (id,):
                    if name in split:
                        out.row("splits", scheme=self.name, item=item, part=split[name])
        if not split:
            out.warn("no key was found, so the threads have no labels. Load the folder that holds the whole release.")

    def _parts(self, folder: Folder) -> Iterator[Folder]:
        if not (parts := [child for name, child in sorted(folder.children.items()) if name.startswith(self.parts)]):
            yield folder
        for part in parts:
            if isinstance(part, Folder):
                yield part
            elif part.kind == "archive" and part.name.partition(".")[0] not in folder.children:
                yield from self._parts(part.contents)

    def _read_keys(self, files: set[File], out: Sink) -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
        """The veracity of threads, the stance of posts, and the part of the split of both."""
        veracities, stances, split = dict[str, str](), dict[str, str](), dict[str, str]()
        for pattern, part in self.keys.items():
            for file in (file for file in files if re.fullmatch(pattern, file.name, re.IGNORECASE)):
                with out.guard:
                    for id, label in _labels(document(file, out)):
                        (veracities if label in _VERACITIES else stances)[id] = label
                        split[id] = part
        return veracities, stances, split


def _labels(key: dict) -> list[tuple[str, str]]:
    """A key of 2019 holds both subtasks, and one of 2017 a single one."""
    subtasks = [key["subtaskaenglish"], key["subtaskbenglish"]] if "subtaskaenglish" in key else [key]
    return [labelled for subtask in subtasks for labelled in subtask.items()]


class RumourEval2017(_RumourEval):
    """RumourEval 2017."""

    name = "rumoureval2017"
    parts = "semeval2017-task8-"
    keys: ClassVar = {
        r"rumoureval-subtask[AB]-train\.json": "train",
        r"rumoureval-subtask[AB]-dev\.json": "validation",
        r"subtask[AB]\.json": "test",
    }


class RumourEval2019(_RumourEval):
    """RumourEval 2019."""

    name = "rumoureval2019"
    parts = "rumoureval-2019-t"
    keys: ClassVar = {r"train-key\.json": "train", r"dev-key\.json": "validation", r"final-eval-key\.json": "test"}
