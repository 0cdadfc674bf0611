"""The drift study as a picture."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from gnn.wefend.classifier import Encodings, cosines

PERIODS = ("same", "later")

_COLOURS = ("tab:blue", "tab:orange")
_MOST_DRAWN = 600
_PERPLEXITY = 30


def draw_drift(
    encodings: Mapping[str, Encodings], labels: np.ndarray, classes: Sequence[str], rows: list[dict], seed: int
) -> Figure:
    """A map for each model. `labels` is [periods, articles], and each model's encodings follow it period by period."""
    drawn = np.arange(labels.size).reshape(labels.shape)[:, :_MOST_DRAWN].ravel()
    periods = np.repeat(PERIODS, len(drawn) // len(PERIODS))
    labels = labels.ravel()[drawn]
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    figure.suptitle("The tested articles as each model encodes them (t-SNE)")
    for axes, model in zip(figure.subplots(1, len(encodings)), encodings, strict=True):
        points = _on_a_plane(encodings[model][drawn], seed)
        for period, colour in zip(PERIODS, _COLOURS, strict=True):
            for label, marker in zip(classes, "ox", strict=True):
                shown = points[(periods == period) & (labels == label)]
                axes.scatter(*shown.T, s=14, color=colour, marker=marker, alpha=0.6, label=f"{period} period, {label}")
        same, later = (row["auc"] for row in rows if row["model"] == model)
        axes.set(title=f"{model.capitalize()}: AUC {same:.3f}, later {later:.3f}", xticks=[], yticks=[])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _on_a_plane(encodings: Encodings, seed: int) -> np.ndarray:
    distances = (1 - cosines(encodings.products())).clip(0)
    perplexity = min(_PERPLEXITY, len(encodings) / 4)
    mapping = TSNE(perplexity=perplexity, metric="precomputed", init="random", max_iter=500, random_state=seed)
    return mapping.fit_transform(distances)
