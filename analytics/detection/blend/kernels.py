"""How alike two articles are in each view, and how much each likeness should count."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, sparse

from analytics.detection.blend.matrices import Matrix, Views

KINDS = {
    "text": ("meaning", "words", "style"),
    "source": ("source", "citations", "link", "link_form", "author"),
    "timing and stances": ("spread",),
    "replies": ("replies", "reply_words"),
    "audience": ("taste", "users", "accounts"),
    "FANG's representation": ("fang",),
    "event": ("event",),
    "retellings": ("retold", "retold_meaning", "retold_style", "retold_replies"),
}
KIND_OF = {view: kind for kind, views in KINDS.items() for view in views}
CONTENT = (*KINDS["text"], *KINDS["retellings"], "replies", "author", "accounts", "event")
"""The terms that say what a story is like, more than when and among whom it spread."""

# The views compared by a Gaussian kernel, with its sharpness. The others are compared by their dot product.
_SHARPNESS = {
    "meaning": 1.1,
    "retold_meaning": 1.0,
    "spread": 0.6,
    "retold": 0.3,
    "replies": 0.2,
    "retold_replies": 0.8,
    **dict.fromkeys(("style", "retold_style", "link", "taste", "accounts", "fang"), 0.5),
}

# Being of another event, or sharing no account, is no likeness and no unlikeness.
_UNCENTRED = ("event", "users")

# The weight that each term starts from. `a*b` is high for articles that are alike in both views.
# What holds only within an event goes to the `event` terms, so that the others carry over to a new one.
# fmt: off
PRIOR = {
    "meaning": 0.07, "words": 0.05, "style": 0.01,
    "source": 0.01, "citations": 0.005, "link": 0.01, "link_form": 0.04, "author": 0.015,
    "spread": 0.07, "replies": 0.02, "reply_words": 0.02,
    "taste": 0.15, "users": 0.02, "accounts": 0.015, "fang": 0.04,
    "retold": 0.015, "retold_meaning": 0.07, "retold_style": 0.05, "retold_replies": 0.04,
    "spread*meaning": 0.03, "spread*taste": 0.02, "meaning*taste": 0.02,
    "event": 0.15, "event*meaning": 0.05, "event*words": 0.05, "event*retold_meaning": 0.05,
}
# fmt: on
_PRIOR_NOISE = 0.45
_PRIOR_PRECISION = 8
_STEPS = 12


def take(views: Views, rows: np.ndarray | slice) -> Views:
    return {name: matrix[rows] for name, matrix in views.items()}


def present(matrix: Matrix) -> np.ndarray:
    return matrix.count_nonzero(axis=1) > 0 if sparse.issparse(matrix) else matrix.any(axis=1)


def likeness(view: str, first: Matrix, second: Matrix) -> np.ndarray:
    """[first, second]: the view's kernel before centring."""
    if sparse.issparse(first):
        # A labelled article's audience can have outgrown the size that it was scaled by.
        return np.minimum((first @ second.T).toarray(), 1)
    product = first @ second.T
    if sharpness := _SHARPNESS.get(view):
        product *= 2 * sharpness
        product -= sharpness * np.square(first).sum(axis=1)[:, None]
        product -= sharpness * np.square(second).sum(axis=1)
        np.exp(product, out=product)
    return product


@dataclass(frozen=True)
class Centring:
    """Makes likeness relative to the typical labelled article, so that absent evidence, a zero, is neutral.

    For each view, `constants` are the mean likeness among the `anchors` and the scale that gives unit variance.
    """

    anchors: Views
    constants: dict[str, list[float]]

    @classmethod
    def fit(cls, sample: Views) -> "Centring":
        # Even articles that nothing tells apart then have a term, and are scored at the classes' shares.
        constants = {"users": [0.0, 1.0]}
        for view, matrix in sample.items():
            if (known := matrix[present(matrix)]).shape[0] > 1:
                kernel = likeness(view, known, known).astype(float)
                if (variance := kernel.diagonal().mean() - kernel.mean()) > 1e-4:
                    constants[view] = [kernel.mean(), 1 / variance]
        return cls.of(sample, constants)

    @classmethod
    def of(cls, sample: Views, constants: dict[str, list[float]]) -> "Centring":
        return cls(
            {view: sample[view][present(sample[view])] for view in constants if view not in _UNCENTRED}, constants
        )

    def offsets(self, views: Views) -> dict[str, np.ndarray]:
        """Each article's share of what centring subtracts from a likeness."""
        return {
            view: likeness(view, views[view], anchors).mean(axis=1) - np.float32(self.constants[view][0] / 2)
            for view, anchors in self.anchors.items()
        }

    def kernels(self, first: Views, first_offsets: Views | None, second: Views, second_offsets: Views) -> Views:
        """The centred likenesses. Where `second` starts with the anchors, `first_offsets` can be left to follow."""
        kernels = {}
        for view, (mean, scale) in self.constants.items():
            kernel = kernels[view] = likeness(view, first[view], second[view])
            if view in _UNCENTRED:
                continue
            known = present(second[view])
            if first_offsets is None:
                count = self.anchors[view].shape[0]
                shares = (known & (known.cumsum() <= count)) / np.float32(count)
                kernel -= (kernel @ shares - np.float32(mean / 2))[:, None]
            else:
                kernel -= first_offsets[view][:, None]
            kernel -= second_offsets[view]
            kernel *= np.float32(scale) * known
            kernel[~present(first[view])] = 0
        return kernels


def term(name: str, kernels: dict[str, np.ndarray]) -> np.ndarray:
    first, _, second = name.partition("*")
    return kernels[first] * kernels[second] if second else kernels[first]


def weigh_terms(kernels: dict[str, np.ndarray], targets: np.ndarray) -> tuple[dict[str, float], float]:
    """The terms' weights and the noise under which a Gaussian process finds these centred targets most probable.

    A log-normal prior keeps the weights near `PRIOR` until there are labels enough to move them.
    """
    names = [name for name in PRIOR if set(name.split("*")) <= set(kernels)]
    size, outputs = targets.shape[0], np.count_nonzero(targets.any(axis=0)) - 1
    stack = np.stack([*(term(name, kernels) for name in names), np.eye(size, dtype=np.float32)]).reshape(-1, size**2)
    scaled = targets * np.sqrt(outputs * size / np.square(targets).sum()) if outputs > 0 else targets
    start = np.log([*(PRIOR[name] for name in names), _PRIOR_NOISE])

    def cost(logarithms: np.ndarray) -> tuple[float, np.ndarray]:
        weights, strayed = np.exp(logarithms), logarithms - start
        inverse, log_determinant = invert((weights.astype(np.float32) @ stack).reshape(size, size))
        solved = inverse @ scaled
        value = (scaled * solved).sum() + outputs * log_determinant + _PRIOR_PRECISION * strayed @ strayed
        slopes = stack @ (outputs * inverse - solved @ solved.T).astype(np.float32).ravel()
        return value / 2, weights * slopes / 2 + _PRIOR_PRECISION * strayed

    bounds = [*((value - 5, value + 4) for value in start[:-1]), (np.log(0.05), np.log(2))]
    best = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _STEPS})
    *weights, noise = np.exp(best.x).tolist()
    return dict(zip(names, weights, strict=True)), noise


def invert(kernel: np.ndarray, noise: float = 0) -> tuple[np.ndarray, float]:
    """The inverse of a positive definite matrix with `noise` added to its diagonal, and its log determinant."""
    noisy = kernel.astype(float).T
    noisy[np.diag_indices(len(noisy))] += noise
    factor = linalg.cholesky(noisy, lower=True, overwrite_a=True, check_finite=False)
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    lower = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    lower += np.tril(lower, -1).T
    return lower.T, log_determinant
