"""Making weak labels for a fit, and writing them back."""

from typing import Any

import pyarrow as pa

from analytics.detection.fitting import Lesson
from analytics.weak import TASK
from analytics.weak.reports import lesson_reports
from gnn.detector import Detector
from gnn.wefend.detector import WefendDetector
from graphdb.errors import InputError
from graphdb.runs import Run
from graphdb.store import Store


def reports_for(lesson: Lesson, detector: WefendDetector) -> dict[str, Any]:
    """What `wefend` learns from beside the labels."""
    if detector.chosen.supervision == "labelled":
        return {}
    return {"reports": lesson_reports(lesson, detector.chosen)}


def weak_labels_for(lesson: Lesson, detector: Detector) -> dict[str, Any]:
    """What `blend` learns from beside the labels, if it is asked to."""
    settings = detector.settings()
    if not settings["weak_labels"]:
        return {}
    if len(lesson.task.classes) != 2:
        raise InputError(f"Weak labels have two classes, and the task {lesson.task.name} has more. Leave them out.")
    return {"weak": make_weak_labels(lesson, _blends_teacher(settings))}


def make_weak_labels(lesson: Lesson, teacher: WefendDetector) -> pa.Table:
    """Rows of `id`, `weak_probability` and `weak_kept`, from this lesson alone and never from an earlier run."""
    return teacher.label_pool(lesson.graph, lesson.labels, lesson.task.classes, lesson_reports(lesson, teacher.chosen))


def write_back(store: Store, trained: Run, detector: Any) -> None:
    """Record the weak labels of fake that a training made."""
    if trained.task == "fake" and detector.weak_labels is not None:
        settings = trained.settings if trained.model == "wefend" else _blends_teacher(trained.settings).settings()
        write_weak_labels(store, detector.weak_labels, trained.data_version, settings)


def write_weak_labels(store: Store, rows: pa.Table, data_version: int, settings: dict[str, Any]) -> None:
    metrics = {"weak_labels": len(rows), "kept": int(rows["weak_kept"].to_numpy().sum())}
    store.write_results(Run("score", TASK, "wefend", data_version, settings, metrics), {"articles": rows})


def _blends_teacher(settings: dict[str, Any]) -> WefendDetector:
    return WefendDetector(seed=settings["seed"], device="cpu", text_model=settings["text_model"])
