"""What chance would give, and how strongly what happened speaks against it. Evidence is in natural logarithms."""

import numpy as np

from analytics.arrays import first_of_each
from analytics.coordination.shares import Shares

FALSE_DISCOVERY_RATE = 0.05
TURNOUTS = (0.003, 0.03, 0.15, 0.4, 0.8)
"""In how many of a ring's bursts a member may take part."""
PUNCTUALITIES = (0.7, 0.95)
"""How many of a member's shares of its ring's items may fall in the bursts."""

_OCCASION_SECONDS = 120
_ANYWAY = 10
"""A share counts half where its account had one chance in so many of sharing that item anyway."""
_FLARE_SECONDS = 7_200
_KEEN_MEDIAN_SECONDS = 180
_USUAL_MEDIAN_SECONDS = 3_600


def occasions(times: np.ndarray, window: int) -> np.ndarray:
    """Whatever an account does in one stretch of time counts once: it is one post, or one sitting."""
    return times // max(window, _OCCASION_SECONDS)


def once_an_occasion(owners: np.ndarray, times: np.ndarray, chances: np.ndarray, window: int) -> np.ndarray:
    """The place of each owner's least likely event on each occasion."""
    occasion = occasions(times, window)
    return first_of_each(owners * (occasion.max(initial=0) + 1) + occasion, chances)


def keen_share(shares: Shares, items: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The part of a keen but ordinary audience that would share each item between these times.

    Such an audience is quickest just after a post appears, and thins out with a long tail.
    """
    median = np.where(shares.seen_born[items], _KEEN_MEDIAN_SECONDS, _USUAL_MEDIAN_SECONDS)

    def part_by(times: np.ndarray) -> np.ndarray:
        age = np.maximum(times - shares.born[items], 0)
        return age / (age + median)

    return part_by(ends) - part_by(starts)


def least_share(seconds: np.ndarray | int, lifespan: np.ndarray | int = 0) -> np.ndarray:
    """The part of an audience that so many seconds may catch at any age, since old items flare up again."""
    return np.asarray(seconds / (np.maximum(seconds, lifespan) + _FLARE_SECONDS))


def relevance(audience: np.ndarray, activity: np.ndarray) -> np.ndarray:
    """How much the timing of a share says: little, where so busy an account would share so popular an item anyway."""
    return 1 / (1 + _ANYWAY * audience * activity)


def evidence(
    owners: np.ndarray, chances: np.ndarray, misses: np.ndarray, rates: tuple[float, ...], weights: np.ndarray | int = 1
) -> np.ndarray:
    """For each owner, the log likelihood ratio of a ring member against chance, averaged over `rates`.

    Each hit has an owner and the chance of its happening anyway. A member joins in at the given rate, and otherwise
    behaves like anyone. Under chance the ratio averages 1, so it exceeds x at most once in x times. A trial may count
    for less than one: `weights` are those of the hits, and `misses` is each owner's sum for the rest.
    """
    ratios = []
    for rate in rates:
        absent = (1 - rate) ** weights
        hits = np.bincount(owners, np.log(absent + (1 - absent) / chances), len(misses))
        ratios.append(hits + misses * np.log1p(-rate))
    return np.logaddexp.reduce(ratios, axis=0) - np.log(len(rates))


def poisson_surprise(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Minus the log of a close upper bound on the chance of so many events or more."""
    log_factorials = np.append(0, np.cumsum(np.log(np.arange(1, counts.max(initial=0) + 1))))
    mean = np.clip(expected, 1e-300, np.maximum(counts, 1e-300))
    surprise = mean - counts * np.log(mean) + log_factorials[counts] + np.log1p(-mean / (counts + 1))
    return np.where(counts > expected, np.maximum(surprise, 0), 0)


def discoveries(surplus: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's rule. `surplus` is each test's evidence plus the log of its share of all tests."""
    needed = -np.log(FALSE_DISCOVERY_RATE * np.arange(1, len(surplus) + 1))
    passing = np.flatnonzero(np.sort(surplus)[::-1] >= needed)
    return surplus >= (needed[passing[-1]] if len(passing) else np.inf)
