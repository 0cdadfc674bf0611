"""From reports to weak labels, and from those to a detector."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pyarrow as pa

from gnn.labels import article_positions, class_numbers
from gnn.text.articles import TITLE_AND_TEXT
from gnn.text.clean import clean, prose
from gnn.wefend.classifier import Classifier, Course, Examples, TextSets
from gnn.wefend.settings import COUNTERS, NETWORKS, WefendSettings
from graphdb.errors import ModelError
from graphdb.graph import Graph
from graphdb.progress import step
from graphdb.sql import sql

log = logging.getLogger("newsgraph")

FEWEST_REPORTED = 5
"""Labelled articles with reports, for each class."""

_ARTICLE_CHARACTERS = 600
_LEAST_SURENESS = 0.4
_GIVEN, _VALIDATION, _POOL = range(3)
_CLASSES = {
    **dict.fromkeys(("sentences", "terms"), "gnn.wefend.linear:LinearClassifier"),
    **dict.fromkeys(NETWORKS, "gnn.wefend.neural:NeuralClassifier"),
    **dict.fromkeys(COUNTERS, "gnn.wefend.counts:CountClassifier"),
}


def new_classifier(settings: WefendSettings, seed: int, device: str, *, of_reports: bool = False) -> Classifier:
    """The annotator or the detector, not yet prepared."""
    kind = settings.annotator if of_reports else settings.detector
    return resolve_name(_CLASSES[kind])(kind, settings, seed, device, of_reports)


def article_texts(graph: Graph, ids: pa.Array | pa.ChunkedArray) -> list[list[str]]:
    """All that the detector reads of each article: its title and the opening of its text."""
    articles = graph["articles"].select(["id", "title", "text"])
    shown = sql(
        f"SELECT {TITLE_AND_TEXT}[:{_ARTICLE_CHARACTERS}] AS text FROM articles",
        articles=articles.take(article_positions(ids, articles)),
    )
    return [[clean(text)] for text in shown["text"].to_pylist()]


def report_texts(reports: pa.Table, ids: pa.Array | pa.ChunkedArray) -> list[list[str]]:
    """Each article's reports, from rows of `article` and `text`, without their links and mentions."""
    found: dict[str, list[str]] = {id: [] for id in ids.to_pylist()}
    for article, text in zip(reports["article"].to_pylist(), reports["text"].to_pylist(), strict=True):
        if article in found:
            found[article].append(prose(text))
    return [sorted(texts) for texts in found.values()]


@dataclass(frozen=True)
class Corpus:
    """The labelled articles and then the pool, which is every other article with a report.

    Each part is in the order of its content, so that neither ids nor the order of rows affect a result.
    """

    ids: pa.Array
    texts: TextSets
    reports: TextSets
    given: Examples
    validation: Examples
    pool: np.ndarray
    cache_folder: Path

    @classmethod
    def of(cls, graph: Graph, labels: pa.Table, classes: list[str], reports: pa.Table) -> Self:
        others = sql(
            "SELECT DISTINCT article FROM reports ANTI JOIN labels ON article = id",
            reports=reports,
            labels=labels.select(["id"]),
        )
        ids = pa.array(labels["id"].to_pylist() + others["article"].to_pylist(), pa.string())
        texts = article_texts(graph, ids)
        said = report_texts(reports, ids)
        targets = np.append(class_numbers(labels, classes), np.zeros(len(others)))
        part = np.repeat([_GIVEN, _POOL], [len(labels), len(others)])
        if "validation" in labels.column_names:
            part[: len(labels)] = np.where(labels["validation"].fill_null(False).to_numpy(), _VALIDATION, _GIVEN)
        order = np.array(sorted(range(len(ids)), key=lambda row: (part[row], texts[row], said[row], targets[row])))
        everyone = Examples(np.arange(len(ids)), targets[order])
        part = part[order]
        return cls(
            ids.take(order),
            [texts[row] for row in order],
            [said[row] for row in order],
            given=everyone[part == _GIVEN],
            validation=everyone[part == _VALIDATION],
            pool=np.flatnonzero(part == _POOL),
            cache_folder=graph.cache_folder,
        )

    def read_by(self, detector: Classifier) -> Any:
        """Prepare a detector on these articles, and return its inputs."""
        with step("Reading the articles"):
            detector.prepare(self.texts, self.cache_folder)
            return detector.read(self.texts, self.cache_folder)


def fit_annotator(corpus: Corpus, annotator: Classifier) -> Classifier:
    """Learn what the reports of the labelled articles say about their class."""
    reported = np.array([bool(texts) for texts in corpus.reports])
    given, validation = (part[reported[part.rows]] for part in (corpus.given, corpus.validation))
    if (fewest := np.bincount(given.targets.astype(int), minlength=2).min()) < FEWEST_REPORTED:
        raise ModelError(
            f"Learning from reports needs {FEWEST_REPORTED} labelled articles of each class that have some, and one "
            f"class has {fewest}. Ingest a reports table, label reported articles, or use --set reports=replies."
        )
    with step("Learning from the reports"):
        annotator.prepare([corpus.reports[row] for row in given.rows], corpus.cache_folder)
        inputs = annotator.read(corpus.reports[: len(corpus.given) + len(corpus.validation)], corpus.cache_folder)
        return annotator.fitted(inputs, Course(given, validation=validation))


def annotate(corpus: Corpus, annotator: Classifier) -> np.ndarray:
    """The pool's probabilities of the second class, by its reports alone."""
    fitted = fit_annotator(corpus, annotator)
    if not len(corpus.pool):
        return np.zeros(0)
    with step("Reading the reports"):
        found = fitted.probabilities(fitted.read([corpus.reports[row] for row in corpus.pool], corpus.cache_folder))
    if Examples(corpus.pool, found).sureness().mean() < _LEAST_SURENESS:
        log.warning(
            "The reports hardly tell the classes apart. Evaluate with and without weak labels before using them."
        )
    return found


def weak_course(corpus: Corpus, probabilities: np.ndarray, settings: WefendSettings) -> Course:
    """The given labels, and a weak one for each article of the pool."""
    weak = Examples(corpus.pool, probabilities)
    return Course(corpus.given, weak if settings.soft else weak.hard(), corpus.validation)


def narrowed(course: Course, kept: np.ndarray, settings: WefendSettings) -> Course:
    """The course with only the `kept` weak labels; under `supervision=weak`, with no others."""
    weak = course.weak[kept]
    if settings.supervision != "weak":
        return replace(course, weak=weak)
    if np.bincount(weak.targets > 0.5, minlength=2).min() < FEWEST_REPORTED:
        raise ModelError(f"Learning from weak labels alone needs {FEWEST_REPORTED} of each class. Load more reports.")
    return Course(weak)
