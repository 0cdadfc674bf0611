"""The drift study: whether a model of articles' text, and one of their reports, hold up on a later period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from analytics.detection.registry import new_detector
from analytics.evaluation.harness import Trial
from analytics.evaluation.metrics import Scored
from analytics.evaluation.plots import save_plot
from analytics.evaluation.protocol import Protocol
from analytics.evaluation.splits import Fold
from analytics.weak.drift_plot import PERIODS, draw_drift
from analytics.weak.reports import counted_reports
from gnn.wefend.classifier import Course, Encodings, Examples
from gnn.wefend.detector import WefendDetector
from gnn.wefend.teaching import FEWEST_REPORTED, Corpus, article_texts, fit_annotator, report_texts
from graphdb.errors import InputError, ModelError
from graphdb.places import place_among
from graphdb.progress import step
from graphdb.store import Store

MODELS = ("content", "reports")

_PARTS = 5


@dataclass(frozen=True)
class Sample:
    """Positions among the labelled items: those to train on, and equally many to test from each period."""

    fold: Fold
    tested: np.ndarray
    """[periods, articles]"""


@dataclass(frozen=True)
class _Result:
    """What one model makes of a sample's tested articles."""

    probabilities: np.ndarray
    """[periods, articles]"""
    encodings: Encodings


def check_request(models: Sequence[str], split: str, predictions: object) -> None:
    if set(models) - {"wefend"} or split not in ("cv", "time") or predictions:
        raise InputError(
            "--drift tests wefend's two models on a split in time. Leave out --model, --split and --predictions."
        )


def drift_study(
    store: Store, task: str, protocol: Protocol, settings: Mapping[str, Any], device: str, plot: Path | None = None
) -> pa.Table:
    """Train both models on given labels from before the cut, and test them on a fifth of that period and on the next.

    Only articles with reports take part, so that both models meet the same ones.
    """
    teachers: list[Any] = [
        new_detector("wefend", task, settings, seed=protocol.seed + repeat, device=device)
        for repeat in range(protocol.repeats)
    ]
    trial = Trial(store, task, protocol)
    lesson = trial.lesson(trial.folds[0])
    # Training reads the reports that were known at the cut, and testing reads all.
    known = counted_reports(lesson, teachers[0].chosen)
    reports = counted_reports(replace(lesson, graph=trial.graph), teachers[0].chosen)
    samples = [_sample(trial, fold, known, reports) for fold in trial.folds]
    results = []
    with step("Studying drift", len(samples)) as advance:
        for sample, teacher in zip(samples, teachers, strict=True):
            results.append(_fit_and_test(trial, sample, teacher, known, reports))
            advance(1)
    rows = [
        {"model": model, "period": period}
        | trial.figures(_scored(trial, samples, [result[model].probabilities for result in results], at))
        | {"trained": len(samples[0].fold.train), "tested": samples[0].tested.shape[1], "cut": lesson.cut}
        for model in MODELS
        for at, period in enumerate(PERIODS)
    ]
    if plot:
        encodings = {model: results[0][model].encodings for model in MODELS}
        labels = trial.items["label"].to_numpy()[samples[0].tested]
        save_plot(draw_drift(encodings, labels, trial.task.classes, rows, protocol.seed), plot)
    return pa.Table.from_pylist(rows)


def _sample(trial: Trial, fold: Fold, known: pa.Table, reports: pa.Table) -> Sample:
    seed = trial.protocol.seed + fold.repeat
    random = np.random.default_rng(seed)
    items = trial.items
    early, later = (
        part[place_among(trial.ids(part), found["article"].unique()) >= 0]
        for part, found in ((fold.train, known), (fold.test, reports))
    )
    held_out = Examples(early, items["target"].to_numpy()[early]).folds(_PARTS, seed) == 0
    size = min(held_out.sum(), len(later))
    if size < FEWEST_REPORTED:
        raise ModelError(
            f"The drift study needs {_PARTS * FEWEST_REPORTED} labelled articles with reports before the cut and "
            f"{FEWEST_REPORTED} after it, and there are {len(early):,} and {len(later):,}. Load more, or move --cut."
        )
    tested = np.array([random.permutation(part)[:size] for part in (early[held_out], later)])
    train = early[~held_out]
    sets = items["similar"].to_numpy()
    if trial.protocol.group_similar:
        train = train[~np.isin(sets[train], sets[tested[0]])]
    return Sample(replace(fold, train=train), tested)


def _fit_and_test(
    trial: Trial, sample: Sample, teacher: WefendDetector, known: pa.Table, reports: pa.Table
) -> dict[str, _Result]:
    labels = trial.labels(sample.fold.train)
    ids = trial.ids(sample.tested.ravel())
    own = known.filter(place_among(known["article"], labels["id"]) >= 0)
    corpus = Corpus.of(trial.graph, labels, list(trial.task.classes), own)
    detector = teacher.new_classifier()
    inputs = corpus.read_by(detector)
    fitted = {
        "content": (detector.fitted(inputs, Course(corpus.given)), article_texts(trial.graph, ids)),
        "reports": (fit_annotator(corpus, teacher.new_classifier(of_reports=True)), report_texts(reports, ids)),
    }
    results = {}
    for name, (model, texts) in fitted.items():
        inputs = model.read(texts, corpus.cache_folder)
        results[name] = _Result(model.probabilities(inputs).reshape(sample.tested.shape), model.encodings(inputs))
    return results


def _scored(trial: Trial, samples: list[Sample], probabilities: list[np.ndarray], period: int) -> Scored:
    item = np.concatenate([sample.tested[period] for sample in samples])
    second = np.concatenate([each[period] for each in probabilities])
    repeat = np.repeat(np.arange(len(samples)), [sample.tested.shape[1] for sample in samples])
    return Scored(item, repeat, repeat, trial.items["target"].to_numpy()[item], np.column_stack([1 - second, second]))
