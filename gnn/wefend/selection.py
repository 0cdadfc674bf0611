"""Which weak labels to learn from: all, the selector's choice, or a simple filter's."""

from dataclasses import replace
from typing import Any

import numpy as np

from gnn.training import shuffled_batches
from gnn.wefend.classifier import Classifier, Course, cosines
from gnn.wefend.selector import Candidates, Selector
from gnn.wefend.trials import Trials

_REWARD_FOLDS = 5
# The trials hold every product of these.
_MOST_CANDIDATES, _MOST_GIVEN = 2_000, 1_000


def select(detector: Classifier, inputs: Any, course: Course, probabilities: np.ndarray) -> np.ndarray:
    """A mask over `course.weak`, whose `probabilities` are the annotator's. `detector` is prepared, and not fitted."""
    settings = detector.settings
    if settings.selection == "all" or not len(probabilities):
        return np.ones(len(probabilities), bool)
    if settings.selection == "selector":
        return reinforced(detector, inputs, course, probabilities)
    share = settings.share or reinforced(detector, inputs, course, probabilities).mean()
    if settings.selection == "confidence":
        return most_confident(probabilities, share)
    return at_random(len(probabilities), share, detector.seed)


def most_confident(probabilities: np.ndarray, share: float) -> np.ndarray:
    """That share of each predicted class which lies furthest from one half."""
    order = np.argsort(probabilities, kind="stable")
    size = round(share * len(probabilities))
    low = round(size * (probabilities <= 0.5).mean())
    high = size - low
    kept = np.zeros(len(order), bool)
    kept[order[:low]] = True
    kept[order[len(order) - high :]] = True
    return kept


def at_random(size: int, share: float, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(size) < round(share * size)


def reinforced(detector: Classifier, inputs: Any, course: Course, probabilities: np.ndarray) -> np.ndarray:
    """Each round trains the selector and filters the pool, and the next starts from detectors that learned from it.

    A reward is measured on given labels that its detector has not seen, or the selector would learn to agree with
    that detector. Each fold takes that part in turn; only the first does where the encodings depend on the labels.
    """
    settings, given, weak = detector.settings, course.given, course.weak
    random = np.random.default_rng(detector.seed)
    folds = given.folds(_REWARD_FOLDS, detector.seed)
    held_out = [folds == fold for fold in range(1 if detector.learns_encodings else _REWARD_FOLDS)]
    drawn = random.permutation(len(weak))[:_MOST_CANDIDATES]
    judges = random.permutation(len(given))[:_MOST_GIVEN]
    sample = inputs[np.append(weak.rows[drawn], given.rows[judges])]
    pool = inputs[weak.rows]

    selector = Selector(settings, detector.seed)
    models = [detector] * len(held_out)
    trials: list[Trials] = []
    kept = np.zeros(len(weak), bool)
    for _ in range(settings.rounds):
        lessons = (replace(course, given=given[~part], weak=weak[kept]) for part in held_out)
        models = [model.fitted(inputs, lesson) for model, lesson in zip(models, lessons, strict=True)]
        products = models[0].encodings(sample).products()
        if not trials:
            # Every round's rewards are gains over the first detectors, which had no weak label.
            trials = [
                Trials.around(products, model.scores(sample), weak[drawn], given[judges], part[judges], settings)
                for model, part in zip(models, held_out, strict=True)
            ]
        opinions = np.array([model.probabilities(pool) for model in models])
        alike = cosines(products)
        candidates = [Candidates(probabilities[drawn], opinion[drawn], alike) for opinion in opinions]
        selector.learn(list(zip(candidates, trials, strict=True)), int(random.integers(1 << 32)))

        encodings = models[0].encodings(pool)
        opinion = opinions.mean(axis=0)
        for bag in shuffled_batches(np.arange(len(weak)), settings.bag_size, random):
            kept[bag] = selector.keep(Candidates(probabilities[bag], opinion[bag], cosines(encodings[bag].products())))
    return kept
