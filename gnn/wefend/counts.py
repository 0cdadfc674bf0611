"""The paper's feature-based comparisons: logistic regression, an SVM and a random forest on counts of word kinds.

The paper counts with LIWC, which is not free. These are open counts of the same sort, in English and Chinese.
"""

from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
import regex
import safetensors.numpy
from scipy import special
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from gnn.wefend.classifier import Classifier, Course, Encodings, TextSets
from gnn.wefend.linear import platt

_WORD_KINDS = {
    "self": ("i|me|my|we|us|our", "我|咱"),
    "reader": ("you|your", "你|您|大家"),
    "others": ("he|she|they|him|her|them|their", "他|她|它"),
    "negation": ("not|no|never|nothing|nobody|cannot", "不|没|无|别|未"),
    "certainty": ("always|all|every|definitely|must|sure", "一定|绝对|必须|肯定|所有|千万"),
    "hedging": ("maybe|perhaps|may|might|reportedly|allegedly", "可能|也许|据说|听说|网传|疑似"),
    "cause": ("because|so|therefore|cause[sd]?", "因为|所以|导致|由于"),
    "urging": ("share|please|urgent|breaking|warning", "转发|扩散|请|紧急|注意|求"),
    "good feeling": ("good|great|love|happy|best|thanks", "好|爱|喜|乐|美|谢"),
    "bad feeling": ("bad|hate|fear|angry|shocking|terrible", "恨|怕|怒|惨|恐|震惊"),
    "harm": ("dead|death|kill(?:ed|s)?|poison|cancer|danger", "死|杀|毒|癌|伤|危"),
    "family": ("child|children|mother|father|family|friends?", "孩|妈|爸|家人|朋友"),
    "money": ("money|pay|price|dollars?|free", "钱|元|价|免费"),
    "time": ("now|today|yesterday|tomorrow|just", "今|昨|明天|刚|现在"),
}
_MARKS = {
    "word": r"\w+",
    "letter": r"\p{L}",
    "capital": r"\p{Lu}",
    "digit": r"\d",
    "symbol": r"\p{So}",
    "exclamation": "[!\uff01]",
    "question": "[?\uff1f]",
    "comma": "[,\uff0c]",
    "full stop": "[.\u3002]",
    "hashtag": "#",
    "mention": "@",
    "colon": "[:\uff1a]",
    "quotation": '["\u201c\u201d]',
    "bracket": r"\p{Ps}",
    "ellipsis": r"\.\.\.|\u2026",
    "link": "URL",
}
_PATTERNS = [
    *(regex.compile(rf"(?i)\b(?:{english})\b|{chinese}") for english, chinese in _WORD_KINDS.values()),
    *map(regex.compile, _MARKS.values()),
]
_TREES, _DEPTH = 100, 12


class CountClassifier(Classifier):
    _arrays: dict[str, np.ndarray]

    def prepare(self, texts: TextSets, cache_folder: Path | None) -> None:
        counts = _counts(texts)
        self._arrays = {"mean": counts.mean(axis=0), "spread": np.maximum(counts.std(axis=0), 0.05)}

    def read(self, texts: TextSets, cache_folder: Path | None) -> np.ndarray:
        return ((_counts(texts) - self._arrays["mean"]) / self._arrays["spread"]).astype(np.float32)

    def fitted(self, inputs: np.ndarray, course: Course) -> Self:
        """An uncertain label is learned as both classes, each by its probability."""
        examples, weights = course.weighted(self.settings)
        weights = np.append(weights * (1 - examples.targets), weights * examples.targets)
        used = weights > 0
        features = inputs[np.tile(examples.rows, 2)[used]]
        truth = np.repeat([0, 1], len(examples))[used]
        if self.kind == "forest":
            forest = RandomForestClassifier(_TREES, max_depth=_DEPTH, min_samples_leaf=2, random_state=self.seed)
            learned = forest_arrays(forest.fit(features, truth, weights[used]))
        else:
            model = LinearSVC(C=0.1, dual=False) if self.kind == "svm" else LogisticRegression()
            model.fit(features, truth, weights[used])
            slope, bias = platt(model.decision_function(features), truth) if self.kind == "svm" else (1, 0)
            learned = {"weights": slope * model.coef_[0], "bias": slope * model.intercept_ + bias}
        fitted = copy(self)
        fitted._arrays = self._arrays | learned
        return fitted

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        if self.kind == "forest":
            return forest_votes(self._arrays, inputs)
        return special.expit(inputs.astype(float) @ self._arrays["weights"] + self._arrays["bias"])

    def encodings(self, inputs: np.ndarray) -> Encodings:
        return Encodings.dense(inputs)

    def save(self) -> dict[str, bytes]:
        return {"counts.safetensors": safetensors.numpy.save(self._arrays)}

    def restore(self, files: Mapping[str, bytes]) -> None:
        self._arrays = safetensors.numpy.load(files["counts.safetensors"])


def forest_arrays(forest: RandomForestClassifier) -> dict[str, np.ndarray]:
    """Every tree's nodes in one list, where a leaf leads to itself. scikit-learn's own form needs a pickle."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.concatenate([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
    return {
        "roots": roots,
        "children": np.where(children < 0, np.arange(sum(sizes))[:, None], children + np.repeat(roots, sizes)[:, None]),
        "feature": np.concatenate([tree.feature for tree in trees]).clip(0),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "vote": np.concatenate([tree.value[:, 0, -1] for tree in trees]),
    }


def forest_votes(arrays: Mapping[str, np.ndarray], features: np.ndarray) -> np.ndarray:
    nodes = np.tile(arrays["roots"], (len(features), 1))
    for _ in range(_DEPTH):
        above = np.take_along_axis(features, arrays["feature"][nodes], axis=1) > arrays["threshold"][nodes]
        nodes = arrays["children"][nodes, above.astype(int)]
    return arrays["vote"][nodes].mean(axis=1)


def _counts(texts: TextSets) -> np.ndarray:
    """The logarithm of each pattern's matches in a set, for each of its texts."""
    joined = ("\n".join(members) for members in texts)
    found = np.array([[len(pattern.findall(text)) for pattern in _PATTERNS] for text in joined], float)
    return np.log1p(found / np.array([max(len(members), 1) for members in texts])[:, None])
