"""Pairs of accounts that act together beyond chance. They are the seeds of clusters."""

from math import prod

import numpy as np

from analytics.arrays import ranges, run_starts
from analytics.coordination import chance
from analytics.coordination.shares import Shares
from graphdb.schema import SHARE_KINDS

FEWEST_MEETINGS = 3

_CROWDS = (8, 32, 128)
"""Meetings are counted up to each size of crowd, and in all, so that viral items cannot drown the rest."""
_LEVELS = len(_CROWDS) + 1
_LEVEL_BITS = len(_CROWDS).bit_length()
_FULLY_PAIRED = 32
_NEIGHBOURS_IN_A_CROWD = 2
_PARTNERS = 3
_LENIENCY = 7
"""Pairs this much short of a discovery still seed a search: a large ring can be plain while none of its pairs is."""


def find_pairs(shares: Shares, window: int) -> np.ndarray:
    """[pairs, 2], strongest first: those that meet too often for their activity, and too punctually for their taste."""
    pairs, surplus = _frequent(shares, window)
    order = np.argsort(-surplus, kind="stable")
    return _punctual(shares, _among_strongest(pairs[order]), window)


def _frequent(shares: Shares, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Chance here keeps the time of every share, and deals the shares out to accounts by their activity."""
    behind, ahead = shares.between(shares.key - window, shares.key + window)
    crowd = ahead - behind - 1
    level = np.searchsorted(_CROWDS, crowd)
    pairs, counts = _count(shares, window, level, *_meetings(shares, window, crowd, ahead))

    expected = _expected_meetings(shares, pairs, level, crowd)
    surprise = chance.poisson_surprise(counts, expected) * (counts >= FEWEST_MEETINGS)
    surplus = surprise.max(axis=0) + np.log(2 * shares.prominence[pairs].prod(axis=1) / _LEVELS)
    found = chance.discoveries(surplus + _LENIENCY)
    return pairs[found], surplus[found]


def _expected_meetings(shares: Shares, pairs: np.ndarray, level: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    """[levels, pairs]: the shares around those of one account, times the chance that any is the other's."""
    shape = (_LEVELS, len(SHARE_KINDS), len(shares.ids))
    cells = np.ravel_multi_index((level, shares.kind, shares.account), shape)
    company = np.bincount(cells, crowd, prod(shape)).reshape(shape)
    expected = np.zeros((2, _LEVELS, len(pairs)))
    for kind, activity in enumerate(shares.activity):
        for side in (0, 1):
            expected[side] += company[:, kind, pairs[:, side]].cumsum(axis=0) * activity[pairs[:, 1 - side]]
    return expected.max(axis=0)


def _meetings(shares: Shares, window: int, crowd: np.ndarray, ahead: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of two shares of one item within the window.

    In a crowd, a share meets only the next few in the order of accounts. That keeps the work linear, and the members
    of even a huge ring keep meeting the same neighbours. Meetings that are left out can only weaken a pair.
    """
    quiet = np.flatnonzero((crowd > 0) & (crowd <= _FULLY_PAIRED))
    later, owners = ranges(quiet + 1, ahead[quiet])
    firsts, seconds = [quiet[owners]], [later]
    crowded = np.flatnonzero(crowd > _FULLY_PAIRED)
    period = np.cumsum(run_starts(shares.item[crowded]) | run_starts(shares.time[crowded] // window))
    crowded = crowded[np.argsort(period * len(shares.ids) + shares.account[crowded], kind="stable")]
    for step in range(1, _NEIGHBOURS_IN_A_CROWD + 1):
        together = period[step:] == period[:-step]
        firsts.append(crowded[:-step][together])
        seconds.append(crowded[step:][together])
    return np.concatenate(firsts), np.concatenate(seconds)


def _count(
    shares: Shares, window: int, level: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that met on enough occasions, and [levels, pairs]: on how many, up to each size of crowd."""
    accounts = len(shares.ids)
    one, other = shares.account[first], shares.account[second]
    # Pair, occasion and level go into one number, since sorting numbers is several times faster than sorting rows.
    occasion_bits = 63 - _LEVEL_BITS - (accounts**2).bit_length()
    packed = (np.minimum(one, other) * accounts + np.maximum(one, other)) << occasion_bits
    packed |= (chance.occasions(shares.time, window) % (1 << occasion_bits))[first]
    packed = (packed << _LEVEL_BITS | np.maximum(level[first], level[second]))[one != other]
    packed.sort()
    # Each occasion of a pair counts once, at its lowest level.
    packed = packed[run_starts(packed >> _LEVEL_BITS)]
    pair = packed >> (occasion_bits + _LEVEL_BITS)

    later = pair[FEWEST_MEETINGS - 1 :]
    often = later[later == pair[: len(later)]]
    often = often[run_starts(often)]
    meetings, owners = ranges(np.searchsorted(pair, often), np.searchsorted(pair, often, "right"))
    levels = packed[meetings] % (1 << _LEVEL_BITS)
    counts = np.bincount(levels * len(often) + owners, minlength=_LEVELS * len(often))
    return np.stack(np.divmod(often, accounts), axis=1), counts.reshape(_LEVELS, len(often)).cumsum(axis=0)


def _among_strongest(pairs: np.ndarray) -> np.ndarray:
    """Of pairs in falling strength, each account's first few."""
    order = np.argsort(pairs.ravel(), kind="stable")
    ends = pairs.ravel()[order]
    stronger_pairs = np.arange(len(ends)) - np.searchsorted(ends, ends)
    return pairs[np.unique(order[stronger_pairs < _PARTNERS] // 2)]


def _punctual(shares: Shares, pairs: np.ndarray, window: int) -> np.ndarray:
    """Chance here keeps what each account shared, and draws the times from each item's own audience."""
    if not len(pairs):
        return pairs
    sizes = np.bincount(shares.account, minlength=len(shares.ids))[pairs]
    quieter, busier = np.where(sizes[:, 0] <= sizes[:, 1], pairs.T, pairs.T[::-1])
    places, pair = shares.of(quieter)

    def partner_has(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Whether the busier account of each share's pair has a share in this range of places."""
        base = busier[pair] * len(shares)
        return np.searchsorted(shares.by_account, base + starts) < np.searchsorted(shares.by_account, base + stops)

    common = partner_has(shares.item_bounds[shares.item[places]], shares.item_bounds[shares.item[places] + 1])
    places, pair = places[common], pair[common]
    starts, stops = shares.between(shares.key[places] - window, shares.key[places] + window)
    hit = partner_has(starts, stops)
    items, times = shares.item[places], shares.time[places]
    ordinary = shares.count_others(pairs)
    audience = np.diff(ordinary[shares.item_bounds])[items]
    weights = chance.relevance(audience, shares.activity[shares.kind[places], busier[pair]])
    # Only an account's first share of an item can be a miss.
    missed = ~hit & (run_starts(items) | run_starts(pair))
    misses = np.bincount(pair, weights * missed, len(pairs))

    chances = np.maximum((ordinary[stops] - ordinary[starts]) / (audience + 1), chance.least_share(2 * window))
    chances = np.maximum(chances, chance.keen_share(shares, items, times - window, times + window))
    once = np.flatnonzero(hit)[chance.once_an_occasion(pair[hit], times[hit], chances[hit], window)]
    strength = chance.evidence(pair[once], chances[once], misses, chance.PUNCTUALITIES, weights[once])
    return pairs[chance.discoveries(strength - np.log(len(pairs)))]
