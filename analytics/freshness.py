"""Whether written-back results still describe the graph."""

from graphdb.runs import list_runs
from graphdb.store import Store


def is_current(store: Store, task: str, *inputs: str) -> bool:
    """Whether the task's last scoring saw the present data, and came after those of the tasks that it reads."""
    with store.reading():
        scorings = {run.task: run for run in list_runs(store) if run.kind == "score"}
        if task not in scorings or scorings[task].data_version < store.state().data_version:
            return False
    return all(scorings[other].number < scorings[task].number for other in inputs if other in scorings)
