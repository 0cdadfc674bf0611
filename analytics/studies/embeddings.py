"""Whether article vectors gather by label, for FANG and for the GCN."""

from functools import partial

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure
from sklearn.cluster import OPTICS
from sklearn.decomposition import PCA
from sklearn.metrics import homogeneity_score

from analytics.studies.setup import LABEL_COLOURS, Finding, Setup, vectors_of
from graphdb.errors import InputError

_MIN_SAMPLES = 5
_SHUFFLES = 50
# OPTICS takes quadratic time.
_MOST_ARTICLES = 3_000


def embeddings(setup: Setup) -> Finding:
    """Only test articles count, as training pulls the others apart. Each fold's model has a space of its own."""
    trial = setup.trial()
    random = np.random.default_rng(setup.protocol.seed)
    if min(len(fold.test) for fold in trial.folds) < _MIN_SAMPLES:
        raise InputError(f"Clustering needs {_MIN_SAMPLES} articles in each test part. Lower --folds, or add labels.")
    rows = []
    maps: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    for model in ("fang", "gcn"):
        figures = []
        for fold, prediction in setup.predictions(trial, model, embed=True):
            tested = np.random.default_rng(setup.protocol.seed).permutation(fold.test)[:_MOST_ARTICLES]
            vectors = vectors_of(prediction.embeddings["articles"], trial.ids(tested))
            labels = trial.items["label"].to_numpy()[tested]
            figures.append(cluster_figures(vectors, labels, random))
            maps.setdefault(model, (vectors, labels))
        rows.append({"model": model} | {name: float(np.mean([one[name] for one in figures])) for name in figures[0]})
    return Finding(pa.Table.from_pylist(rows), partial(_draw, maps))


def cluster_figures(vectors: np.ndarray, labels: np.ndarray, random: np.random.Generator) -> dict[str, float]:
    """Homogeneity rises with the number of clusters alone, so `by_chance` gives it for shuffled labels."""
    with np.errstate(divide="ignore", invalid="ignore"):  # Twin articles are at distance zero.
        clusters = OPTICS(min_samples=_MIN_SAMPLES).fit_predict(vectors)
    by_chance = [homogeneity_score(random.permutation(labels), clusters) for _ in range(_SHUFFLES)]
    return {
        "homogeneity": homogeneity_score(labels, clusters),
        "by_chance": float(np.mean(by_chance)),
        "clusters": clusters.max() + 1,
        "unclustered": float(np.mean(clusters < 0)),
    }


def _draw(maps: dict[str, tuple[np.ndarray, np.ndarray]], figure: Figure) -> None:
    figure.suptitle("The first fold's test articles, by their two principal components")
    for axes, (model, (vectors, labels)) in zip(figure.subplots(1, len(maps)), maps.items(), strict=True):
        points = PCA(2, svd_solver="full").fit_transform(vectors)
        for label, colour in LABEL_COLOURS.items():
            axes.scatter(*points[labels == label].T, s=16, color=colour, alpha=0.7, label=label)
        axes.set(title=model, xticks=[], yticks=[])
    axes.legend()
