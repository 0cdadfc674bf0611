"""The two tests of an account against a group's bursts, and the test of the group as a whole."""

from dataclasses import dataclass
from math import lgamma, log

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


def judge(bursts: Bursts) -> Verdict:
    accounts, turnout, hits = _turnout(bursts)
    allowance = bursts.shares.prominence[accounts] * len(bursts.members) * _TURNOUT_ERROR_RATE
    frequent = (hits >= _FEWEST_HITS) & (turnout + np.log(allowance) > 0)
    is_member = np.isin(accounts, bursts.members)
    accounts, turnout, frequent, is_member = (
        column[frequent | is_member] for column in (accounts, turnout, frequent, is_member)
    )
    timing, on_time, late = _timing(bursts, accounts, is_member)
    punctual = chance.discoveries(timing - log(len(accounts)))
    sharp = (
        np.median((on_time / np.maximum(on_time + late, 1e-9))[is_member]) >= _ON_TIME
        or timing[is_member].sum() > _DECISIVE_HIT * on_time[is_member].sum()
    )
    margin = _margin(bursts, turnout[is_member].sum(), timing[is_member].sum()) if sharp else -np.inf
    return Verdict(bursts, np.minimum(turnout, timing)[is_member], margin, accounts[frequent & punctual])


def _turnout(bursts: Bursts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The members and visitors, the evidence that each came too often for its activity, and how often it came."""
    shares, counts = bursts.shares, bursts.counts
    accounts = np.union1d(bursts.visitor, bursts.members)
    owner = np.searchsorted(accounts, bursts.visitor)
    trials = np.where(np.isin(accounts, bursts.members), bursts.weight.sum(), bursts.weight[bursts.tests_others].sum())
    trials -= np.bincount(owner, bursts.weight[bursts.burst] * (bursts.by_member & ~counts), len(accounts))
    owner, burst = owner[counts], bursts.burst[counts]
    chances = 1 - (1 - shares.activity[bursts.kind[burst], accounts[owner]]) ** (bursts.crowd[burst] + 1)
    once = chance.once_an_occasion(owner, shares.time[bursts.place[counts]], chances, bursts.window)
    hits = np.bincount(owner[once], minlength=len(accounts))
    return accounts, chance.evidence(owner[once], chances[once], np.maximum(trials - hits, 0), chance.TURNOUTS), hits


def _timing(bursts: Bursts, accounts: np.ndarray, is_member: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The evidence that each account's shares of the group's items fell in bursts too often; its hits and misses."""
    shares = bursts.shares
    items, item_of = np.unique(bursts.item, return_inverse=True)
    places, sharer = shares.of(accounts)
    on_items = np.isin(shares.item[places], items)
    # A cell is one account with one item that it shared.
    cells = sharer[on_items] * len(items) + np.searchsorted(items, shares.item[places[on_items]])
    cells, shared = np.unique(cells, return_counts=True)
    owner, item = np.divmod(cells, max(len(items), 1))

    tested = np.isin(bursts.visitor, accounts)
    visited = np.searchsorted(accounts, bursts.visitor[tested]) * len(items) + item_of[bursts.burst[tested]]
    visited, counts = np.searchsorted(cells, visited), bursts.counts[tested]
    hit = visited[counts]
    offered = np.where(
        is_member[owner],
        np.bincount(item_of)[item] - np.bincount(visited[~counts], minlength=len(cells)),
        np.bincount(item_of, bursts.tests_others)[item],
    )
    missed = np.maximum(np.minimum(shared, offered) - np.bincount(hit, minlength=len(cells)), 0)

    first, stop = shares.item_bounds[items], shares.item_bounds[items + 1]
    audience = stop - first - np.bincount(item, shared, len(items))
    weight = chance.relevance(audience[item], shares.activity[shares.kind[first[item]], accounts[owner]])
    caught = np.bincount(item_of[bursts.burst[~tested]], minlength=len(items)) / (audience + 1)
    caught = np.clip(caught, _least_caught(bursts, items, item_of), 1)
    chances = 1 - (1 - caught[item[hit]]) ** np.maximum(shared[hit] / offered[hit], 1)
    once = chance.once_an_occasion(owner[hit], shares.time[bursts.place[tested][counts]], chances, bursts.window)
    hits, misses = (
        np.bincount(owner[hit], weight[hit], len(accounts)),
        np.bincount(owner, weight * missed, len(accounts)),
    )
    strength = chance.evidence(owner[hit[once]], chances[once], misses, chance.PUNCTUALITIES, weight[hit[once]])
    return strength, hits, misses


def _least_caught(bursts: Bursts, items: np.ndarray, item_of: np.ndarray) -> np.ndarray:
    """The part of an audience that each item's bursts may catch, whatever its other sharers did."""
    shares = bursts.shares
    seconds = np.bincount(item_of, bursts.end - bursts.start)
    lifespan = shares.time[shares.item_bounds[items + 1] - 1] - shares.time[shares.item_bounds[items]]
    keen = np.bincount(item_of, chance.keen_share(shares, bursts.item, bursts.start, bursts.end))
    return np.max([keen, chance.least_share(seconds / np.bincount(item_of)), chance.least_share(seconds, lifespan)], 0)


def _margin(bursts: Bursts, turnout: float, timing: float) -> float:
    """Turnout competes with every group of this size; timing with every such group among the items' audience."""
    shares, size = bursts.shares, len(bursts.members)
    attended = bursts.burst[bursts.by_member & bursts.counts]
    # One member of each burst only sets its time, and is no evidence.
    independent = np.mean(1 - 1 / bursts.present[attended])
    items = np.unique(bursts.item[attended])
    sharers = (shares.item_bounds[items + 1] - shares.item_bounds[items]).sum() // _FEWEST_HITS
    audience = int(np.clip(sharers, size, len(shares.ids)))
    any_groups = -np.log(shares.prominence[bursts.members]).sum() - lgamma(size + 1)
    audience_groups = log(len(shares.ids)) + lgamma(audience) - lgamma(size + 1) - lgamma(audience - size + 1)
    return float(min(independent * turnout - any_groups, independent * timing - audience_groups))
