"""The moments at which a group of accounts shared one item together, and who was there."""

from typing import NamedTuple

import numpy as np

from analytics.arrays import first_of_each, ranges
from analytics.coordination import chance
from analytics.coordination.shares import Shares

_ABOVE_EXPECTED = 5


class _Chains(NamedTuple):
    first: np.ndarray
    last: np.ndarray
    """The places of each chain's first and last share."""
    present: np.ndarray
    needed: np.ndarray
    """How many members are in it, and how many make it more than its crowd explains."""


class Bursts:
    """A burst is a chain of members' shares of one item, each within the window of the last, and the window around it.

    It tests an account only if `quorum` members besides that account are in it, and far more than its crowd explains.
    `ordinary` counts, before each place, the shares of accounts that are under no suspicion.
    """

    def __init__(self, shares: Shares, members: np.ndarray, window: int, quorum: int, ordinary: np.ndarray) -> None:
        self.shares, self.members, self.window = shares, members, window
        chains = self._find_chains(quorum, ordinary)
        places, burst = ranges(*self._around(chains.first, chains.last))
        is_member = np.isin(shares.account[places], members)
        is_ordinary = (ordinary[places + 1] > ordinary[places]) & ~is_member

        # For each burst.
        self.item, self.kind = shares.item[chains.first], shares.kind[chains.first]
        self.start, self.end = shares.time[chains.first] - window, shares.time[chains.last] + window
        self.present = chains.present
        """How many members took part."""
        self.tests_others = self.present >= 2
        """One member alone never vouches for a newcomer: that would be the test of a pair."""
        self.crowd = np.bincount(burst, is_ordinary, len(self.item))
        """How many ordinary shares fell in it."""
        self.weight = _shares_of_occasion(shares.time[chains.first], window)

        # A member's share in the margin of one burst belongs to the chain of another.
        inside = np.flatnonzero(~is_member | ((places >= chains.first[burst]) & (places <= chains.last[burst])))
        burst_and_account = burst[inside] * len(shares.ids) + shares.account[places[inside]]
        visits = inside[first_of_each(burst_and_account, places[inside])]

        # For each visit, which is an account's first share in a burst.
        self.place, self.burst, self.by_member = places[visits], burst[visits], is_member[visits]
        self.visitor = shares.account[self.place]
        tests_members = chains.present - 1 >= chains.needed
        self.is_test = np.where(self.by_member, tests_members[self.burst], self.tests_others[self.burst])
        """Whether the burst tests this visitor."""

    def _find_chains(self, quorum: int, ordinary: np.ndarray) -> _Chains:
        shares, accounts = self.shares, len(self.shares.ids)
        own = np.sort(shares.of(self.members)[0])
        opens = np.diff(shares.key[own], prepend=-self.window - 1) > self.window
        chain = np.cumsum(opens) - 1
        present = np.bincount(np.unique(chain * accounts + shares.account[own]) // accounts)
        enough = present >= quorum
        first, last, present = own[opens][enough], own[np.roll(opens, -1)][enough], present[enough]

        starts, stops = self._around(first, last)
        ordinary_members = np.bincount(chain, ordinary[own + 1] - ordinary[own])[enough]
        crowd = ordinary[stops] - ordinary[starts] - ordinary_members
        expected = crowd * shares.activity[:, self.members].sum(axis=1)[shares.kind[first]]
        needed = np.maximum(quorum, np.minimum(_ABOVE_EXPECTED * expected, len(self.members) / 2 + expected))
        kept = present >= needed
        return _Chains(first[kept], last[kept], present[kept], needed[kept])

    def _around(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The range of places from one window before each chain to one window after it."""
        return self.shares.between(self.shares.key[first] - self.window, self.shares.key[last] + self.window)


def _shares_of_occasion(times: np.ndarray, window: int) -> np.ndarray:
    """The bursts of one occasion, such as those of a post's link and of its text, add up to one."""
    _, occasion, together = np.unique(chance.occasions(times, window), return_inverse=True, return_counts=True)
    return 1 / together[occasion]
