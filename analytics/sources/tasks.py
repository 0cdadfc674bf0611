"""The tasks that judge outlets."""

from functools import partial

from analytics.detection.task import Task, column_labels
from analytics.sources.ablation import ablate
from analytics.sources.results import model_results
from analytics.sources.scoring import score_sources
from graphdb.schema import SOURCES


def _task(name: str) -> Task:
    classes = SOURCES[name].choices
    return Task(
        name=name,
        table="sources",
        classes=classes,
        labels=column_labels("sources", name),
        how_to_label=f"Ingest a sources table with the columns id and {name} ({', '.join(classes)}).",
        items=lambda graph: graph["sources"].select(["id"]),
        results=lambda _graph, ids, prediction: model_results(name, ids, prediction),
        default_model="baly",
        baselines=("majority",),
        scorer=partial(score_sources, task=name),
        ablation=ablate,
    )


FACTUALITY, BIAS = _task("factuality"), _task("bias")
