"""The moments at which a group of accounts shared one item together, and who was there."""

import numpy as np

from analytics.coordination import chance
from analytics.coordination.arrays import first_of_each, ranges
from analytics.coordination.shares import Shares

_ABOVE_EXPECTED = 5


class Bursts:
    """A burst is a chain of members' shares of one item, each within the window of the last, and the window around it.

    It tests an account only if `quorum` members besides that account are in it, and far more than its crowd explains.
    `ordinary` counts, before each place, the shares of accounts that are under no suspicion.
    """

    def __init__(self, shares: Shares, members: np.ndarray, window: int, quorum: int, ordinary: np.ndarray) -> None:
        self.shares, self.members, self.window = shares, members, window
        own = np.sort(shares.of(members)[0])
        opens = np.diff(shares.key[own], prepend=-window - 1) > window
        first, last = own[opens], own[np.roll(opens, -1)]
        chain = np.cumsum(opens) - 1
        present = np.bincount(np.unique(chain * len(shares.ids) + shares.account[own]) // len(shares.ids))
        enough = present >= quorum
        first, last, present = first[enough], last[enough], present[enough]
        starts, stops = shares.between(shares.key[first] - window, shares.key[last] + window)
        crowd = ordinary[stops] - ordinary[starts] - np.bincount(chain, ordinary[own + 1] - ordinary[own])[enough]
        expected = crowd * shares.activity[:, members].sum(axis=1)[shares.kind[first]]
        needed = np.maximum(quorum, np.minimum(_ABOVE_EXPECTED * expected, len(members) / 2 + expected))
        kept = present >= needed

        self.item, self.kind = shares.item[first[kept]], shares.kind[first[kept]]
        self.start, self.end = shares.time[first[kept]] - window, shares.time[last[kept]] + window
        self.present = present[kept]
        """How many members took part in each."""
        self.tests_others = self.present >= 2
        """One member alone never vouches for a newcomer: that would be the test of a pair."""

        places, burst = ranges(starts[kept], stops[kept])
        is_member = np.isin(shares.account[places], members)
        # A member's share in the margin of one burst belongs to the chain of another.
        inside = ~is_member | ((places >= first[kept][burst]) & (places <= last[kept][burst]))
        self.crowd = np.bincount(burst, (ordinary[places + 1] > ordinary[places]) & ~is_member, len(self.item))
        """How many ordinary shares fell in each."""
        places, burst, is_member = places[inside], burst[inside], is_member[inside]
        visits = first_of_each(burst * len(shares.ids) + shares.account[places], places)
        self.place, self.burst, self.by_member = places[visits], burst[visits], is_member[visits]
        """One visit for each account in each burst: its share, the burst, and whether it is a member."""
        self.visitor = shares.account[self.place]
        self.counts = np.where(
            self.by_member, (self.present - 1 >= needed[kept])[self.burst], self.tests_others[self.burst]
        )
        """Whether each visit is one to a burst that tests the visitor."""

        _, occasion, together = np.unique(
            chance.occasions(self.start + window, window), return_inverse=True, return_counts=True
        )
        self.weight = 1 / together[occasion]
        """The bursts of one occasion, such as those of a post's link and of its text, add up to one."""
