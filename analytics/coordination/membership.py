"""The two tests of an account against a group's bursts, and the test of the group as a whole."""

from dataclasses import dataclass
from math import lgamma, log
from typing import NamedTuple

import numpy as np

from analytics.coordination import chance
from analytics.coordination.bursts import Bursts

_FEWEST_HITS = 2
_TURNOUT_ERROR_RATE = 0.01
_ON_TIME = 2 / 3
"""How many of the typical member's shares of the group's items must fall in bursts. An audience straggles more."""
_DECISIVE_HIT = 1.5
"""Or else the mean evidence of a hit, net of misses, from which no error in an audience's pace could explain it."""


@dataclass(frozen=True)
class Verdict:
    """What a group's bursts say about its members, and about everyone else who was in them."""

    bursts: Bursts
    evidence: np.ndarray
    """For each member, by the weaker of the two tests."""
    margin: float
    """The evidence for the whole group, less the log of the number of such groups that could have been tried."""
    passing: np.ndarray
    """The accounts, members or not, that pass both tests."""


class _Turnout(NamedTuple):
    accounts: np.ndarray
    """The members and the visitors, sorted."""
    evidence: np.ndarray
    hits: np.ndarray


class _Timing(NamedTuple):
    evidence: np.ndarray
    on_time: np.ndarray
    late: np.ndarray
    """Like `on_time`, a number of shares, each weighed by how much its timing says."""


def judge(bursts: Bursts) -> Verdict:
    """Test everyone's turnout, and then the timing of the members and of the others who came often."""
    accounts, turnout, hits = _turnout(bursts)
    allowance = bursts.shares.prominence[accounts] * len(bursts.members) * _TURNOUT_ERROR_RATE
    frequent = (hits >= _FEWEST_HITS) & (turnout + np.log(allowance) > 0)
    is_member = np.isin(accounts, bursts.members)
    kept = frequent | is_member
    accounts, turnout, frequent, is_member = accounts[kept], turnout[kept], frequent[kept], is_member[kept]

    timing = _timing(bursts, accounts, is_member)
    punctual = chance.discoveries(timing.evidence - log(len(accounts)))
    margin = -np.inf
    if _is_sharp(timing, is_member):
        margin = _margin(bursts, turnout[is_member].sum(), timing.evidence[is_member].sum())
    return Verdict(bursts, np.minimum(turnout, timing.evidence)[is_member], margin, accounts[frequent & punctual])


def _is_sharp(timing: _Timing, is_member: np.ndarray) -> bool:
    """Whether the members keep time better than an audience does."""
    evidence, on_time, late = (column[is_member] for column in timing)
    typical = np.median(on_time / np.maximum(on_time + late, 1e-9))
    return bool(typical >= _ON_TIME or evidence.sum() > _DECISIVE_HIT * on_time.sum())


def _turnout(bursts: Bursts) -> _Turnout:
    """The evidence that each account came to the bursts too often for its activity."""
    shares, is_test = bursts.shares, bursts.is_test
    accounts = np.union1d(bursts.visitor, bursts.members)
    owner = np.searchsorted(accounts, bursts.visitor)
    trials = np.where(np.isin(accounts, bursts.members), bursts.weight.sum(), bursts.weight[bursts.tests_others].sum())
    # A burst that exists only with this member in it is no trial of that member.
    trials -= np.bincount(owner, bursts.weight[bursts.burst] * (bursts.by_member & ~is_test), len(accounts))

    owner, burst = owner[is_test], bursts.burst[is_test]
    chances = 1 - (1 - shares.activity[bursts.kind[burst], accounts[owner]]) ** (bursts.crowd[burst] + 1)
    once = chance.once_an_occasion(owner, shares.time[bursts.place[is_test]], chances, bursts.window)
    hits = np.bincount(owner[once], minlength=len(accounts))
    misses = np.maximum(trials - hits, 0)
    return _Turnout(accounts, chance.evidence(owner[once], chances[once], misses, chance.TURNOUTS), hits)


def _timing(bursts: Bursts, accounts: np.ndarray, is_member: np.ndarray) -> _Timing:
    """The evidence that each account's shares of the group's items fell in the bursts too often."""
    shares = bursts.shares
    items, item_of = np.unique(bursts.item, return_inverse=True)

    # A cell is one account, its `owner`, with one `item` that it `shared` so many times.
    places, sharer = shares.of(accounts)
    on_items = np.isin(shares.item[places], items)
    cells = sharer[on_items] * len(items) + np.searchsorted(items, shares.item[places[on_items]])
    cells, shared = np.unique(cells, return_counts=True)
    owner, item = np.divmod(cells, max(len(items), 1))

    # The cell of each visit of these accounts, and of each that is a hit.
    theirs = np.isin(bursts.visitor, accounts)
    visitors = np.searchsorted(accounts, bursts.visitor[theirs])
    visited = np.searchsorted(cells, visitors * len(items) + item_of[bursts.burst[theirs]])
    is_test = bursts.is_test[theirs]
    hit = visited[is_test]

    # How many bursts tested each cell, and how many of those its shares could have hit and did not.
    offered_to_member = np.bincount(item_of)[item] - np.bincount(visited[~is_test], minlength=len(cells))
    offered = np.where(is_member[owner], offered_to_member, np.bincount(item_of, bursts.tests_others)[item])
    missed = np.maximum(np.minimum(shared, offered) - np.bincount(hit, minlength=len(cells)), 0)

    # The part of each item's other sharers that the bursts caught gives the chance of a hit.
    first, stop = shares.item_bounds[items], shares.item_bounds[items + 1]
    audience = stop - first - np.bincount(item, shared, len(items))
    caught = np.bincount(item_of[bursts.burst[~theirs]], minlength=len(items)) / (audience + 1)
    caught = np.clip(caught, _least_caught(bursts, items, item_of), 1)
    chances = 1 - (1 - caught[item[hit]]) ** np.maximum(shared[hit] / offered[hit], 1)

    weight = chance.relevance(audience[item], shares.activity[shares.kind[first[item]], accounts[owner]])
    on_time = np.bincount(owner[hit], weight[hit], len(accounts))
    late = np.bincount(owner, weight * missed, len(accounts))
    once = chance.once_an_occasion(owner[hit], shares.time[bursts.place[theirs][is_test]], chances, bursts.window)
    evidence = chance.evidence(owner[hit[once]], chances[once], late, chance.PUNCTUALITIES, weight[hit[once]])
    return _Timing(evidence, on_time, late)


def _least_caught(bursts: Bursts, items: np.ndarray, item_of: np.ndarray) -> np.ndarray:
    """The part of an audience that each item's bursts may catch, whatever its other sharers did."""
    shares = bursts.shares
    seconds = np.bincount(item_of, bursts.end - bursts.start)
    lifespan = shares.time[shares.item_bounds[items + 1] - 1] - shares.time[shares.item_bounds[items]]
    keen = np.bincount(item_of, chance.keen_share(shares, bursts.item, bursts.start, bursts.end))
    of_one_burst = chance.least_share(seconds / np.bincount(item_of))
    return np.max([keen, of_one_burst, chance.least_share(seconds, lifespan)], axis=0)


def _margin(bursts: Bursts, turnout: float, timing: float) -> float:
    """Turnout competes with every group of this size; timing with every such group among the items' audience."""
    shares, size = bursts.shares, len(bursts.members)
    attended = bursts.burst[bursts.by_member & bursts.is_test]
    # One member of each burst only sets its time, and is no evidence.
    independent = np.mean(1 - 1 / bursts.present[attended])
    items = np.unique(bursts.item[attended])
    sharers = (shares.item_bounds[items + 1] - shares.item_bounds[items]).sum() // _FEWEST_HITS
    audience = int(np.clip(sharers, size, len(shares.ids)))
    any_groups = -np.log(shares.prominence[bursts.members]).sum() - lgamma(size + 1)
    audience_groups = log(len(shares.ids)) + lgamma(audience) - lgamma(size + 1) - lgamma(audience - size + 1)
    return float(min(independent * turnout - any_groups, independent * timing - audience_groups))
