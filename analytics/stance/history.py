"""What earlier labellings have left: whether their stances can stand, and how many posts have each."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.pending import pending
from graphdb.runs import Run, list_runs
from graphdb.store import Store

TASK = "stance"


@dataclass(frozen=True)
class History:
    """The labellings so far, beside who is to read now: the user's `trained` model or the shipped one at `effort`."""

    runs: list[Run]
    trained: Run | None
    effort: str | None

    @classmethod
    def read(cls, store: Store, effort: str | None) -> Self:
        runs = [run for run in list_runs(store) if run.task == TASK]
        models = [run for run in runs if run.kind == "train" and not effort]
        return cls([run for run in runs if run.kind == "score"], models[-1] if models else None, effort)

    def accepts(self, run: Run) -> bool:
        """Whether what that run wrote can stand."""
        if self.trained:
            return run.model_run == self.trained.id
        return run.model_run is None and self.effort in (None, run.settings.get("effort"))

    def all_stand(self) -> bool:
        """Whether that holds for every stored stance. After a `uniform` run, all are by the model that it used."""
        for run in reversed(self.runs):
            if not self.accepts(run) or run.settings.get("uniform"):
                return self.accepts(run)
        return True

    def last_effort(self) -> str | None:
        return self.runs[-1].settings.get("effort") if self.runs else None

    def counts(self, store: Store) -> Counter[str]:
        """The posts of each stance, as the last run counted them if no post can have lost its stance since."""
        last = self.runs[-1].metrics if self.runs else {}
        tracked = pending(store, TASK) is not None and not store.state().unfinished
        if tracked and last.get("deletions") == store.counts()["deletions"]:
            return Counter(last["posts"])
        return count_labelled(store.read("posts", ["predicted_stance", "stance_run"]))


def count_labelled(posts: pa.Table) -> Counter[str]:
    return count_stances(posts["predicted_stance"].filter(posts["stance_run"].is_valid()))


def count_stances(stances: pa.ChunkedArray) -> Counter[str]:
    return Counter({row["values"] or "unknown": row["counts"] for row in pc.value_counts(stances).to_pylist()})
