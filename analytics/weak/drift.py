"""The drift study: whether a model of articles' text, and one of their reports, hold up on a later period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from analytics.detection.registry import find_model, new_detector
from analytics.evaluation.harness import Trial
from analytics.evaluation.metrics import Scored
from analytics.evaluation.protocol import Protocol
from analytics.evaluation.splits import Fold
from analytics.weak.reports import counted_reports
from gnn.wefend.classifier import Course, Encodings, Examples, cosines
from gnn.wefend.detector import WefendDetector
from gnn.wefend.teaching import FEWEST_REPORTED, Corpus, article_texts, fit_annotator, report_texts
from graphdb.errors import InputError, ModelError
from graphdb.places import place_among
from graphdb.progress import step
from graphdb.store import Store

MODELS, PERIODS = ("content", "reports"), ("same", "later")

_PARTS = 5
_MOST_DRAWN = 600
_PERPLEXITY = 30


@dataclass(frozen=True)
class Sample:
    """Positions among the labelled items: those to train on, and equally many to test from each period."""

    fold: Fold
    tested: np.ndarray
    """[periods, articles]"""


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
    find_model("wefend", task)
    teachers: list[Any] = [
        new_detector("wefend", task, settings, seed=protocol.seed + repeat, device=device)
        for repeat in range(protocol.repeats)
    ]
    trial = Trial(store, task, protocol)
    lesson = trial.lesson(trial.folds[0])
    known = counted_reports(lesson, teachers[0].chosen)
    reports = counted_reports(replace(lesson, graph=trial.graph), teachers[0].chosen)
    samples = [_draw(trial, fold, known, reports) for fold in trial.folds]
    results = []
    with step("Studying drift", len(samples)) as advance:
        for sample, teacher in zip(samples, teachers, strict=True):
            results.append(_fit_and_test(trial, sample, teacher, known, reports))
            advance(1)
    rows = [
        {"model": model, "period": period}
        | trial.figures(_scored(trial, samples, [result[model][0] for result in results], at))
        | {"trained": len(samples[0].fold.train), "tested": samples[0].tested.shape[1], "cut": lesson.cut}
        for model in MODELS
        for at, period in enumerate(PERIODS)
    ]
    if plot:
        _plot(trial, samples[0], {model: results[0][model][1] for model in MODELS}, rows).savefig(plot, dpi=120)
    return pa.Table.from_pylist(rows)


def _draw(trial: Trial, fold: Fold, known: pa.Table, reports: pa.Table) -> Sample:
    seed = trial.protocol.seed + fold.repeat
    random, items = np.random.default_rng(seed), trial.items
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
    train, sets = early[~held_out], items["similar"].to_numpy()
    if trial.protocol.group_similar:
        train = train[~np.isin(sets[train], sets[tested[0]])]
    return Sample(replace(fold, train=train), tested)


def _fit_and_test(
    trial: Trial, sample: Sample, teacher: WefendDetector, known: pa.Table, reports: pa.Table
) -> dict[str, tuple[np.ndarray, Encodings]]:
    """For each model, the tested articles' probabilities by period, and their encodings."""
    labels, ids = trial.labels(sample.fold.train), trial.ids(sample.tested.ravel())
    own = known.filter(place_among(known["article"], labels["id"]) >= 0)
    corpus, detector = Corpus.of(trial.graph, labels, list(trial.task.classes), own), teacher.new_classifier()
    inputs = corpus.read_by(detector)
    fitted = {
        "content": (detector.fitted(inputs, Course(corpus.given)), article_texts(trial.graph, ids)),
        "reports": (fit_annotator(corpus, teacher.new_classifier(of_reports=True)), report_texts(reports, ids)),
    }
    results = {}
    for name, (model, texts) in fitted.items():
        inputs = model.read(texts, corpus.cache_folder)
        results[name] = model.probabilities(inputs).reshape(sample.tested.shape), model.encodings(inputs)
    return results


def _scored(trial: Trial, samples: list[Sample], probabilities: list[np.ndarray], period: int) -> Scored:
    item = np.concatenate([sample.tested[period] for sample in samples])
    second = np.concatenate([each[period] for each in probabilities])
    repeat = np.repeat(np.arange(len(samples)), [sample.tested.shape[1] for sample in samples])
    return Scored(item, repeat, repeat, trial.items["target"].to_numpy()[item], np.column_stack([1 - second, second]))


def _plot(trial: Trial, sample: Sample, encodings: dict[str, Encodings], rows: list[dict]) -> Figure:
    drawn = np.arange(sample.tested.size).reshape(sample.tested.shape)[:, :_MOST_DRAWN].ravel()
    periods = np.repeat(PERIODS, len(drawn) // len(PERIODS))
    labels = trial.items["label"].to_numpy()[sample.tested.ravel()[drawn]]
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    figure.suptitle("The tested articles as each model encodes them (t-SNE)")
    for axes, model in zip(figure.subplots(1, len(MODELS)), MODELS, strict=True):
        distances = (1 - cosines(encodings[model][drawn].products())).clip(0)
        perplexity, seed = min(_PERPLEXITY, len(drawn) / 4), trial.protocol.seed % 2**32
        mapping = TSNE(perplexity=perplexity, metric="precomputed", init="random", max_iter=500, random_state=seed)
        points = mapping.fit_transform(distances)
        for period, colour in zip(PERIODS, ("tab:blue", "tab:orange"), strict=True):
            for label, marker in zip(trial.task.classes, "ox", strict=True):
                shown = points[(periods == period) & (labels == label)]
                axes.scatter(*shown.T, s=14, color=colour, marker=marker, alpha=0.6, label=f"{period} period, {label}")
        same, later = (row["auc"] for row in rows if row["model"] == model)
        axes.set(title=f"{model.capitalize()}: AUC {same:.3f}, later {later:.3f}", xticks=[], yticks=[])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
