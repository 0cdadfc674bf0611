"""From pairs to groups: each account is tested against the bursts of the others, until the group stops changing."""

from collections import defaultdict
from collections.abc import Sequence
from math import log

import numpy as np

from analytics.coordination.bursts import Bursts
from analytics.coordination.chance import FALSE_DISCOVERY_RATE
from analytics.coordination.components import connected_sets
from analytics.coordination.crowds import find_regulars
from analytics.coordination.membership import Verdict, judge
from analytics.coordination.pairs import find_pairs
from analytics.coordination.shares import Shares
from graphdb.progress import step

_ROUNDS = 8
_QUORUM_SHARE = 0.2
_SMALL_GROUP = 5
_CROWD_GAP_SECONDS = 120


def find_groups(shares: Shares, windows: Sequence[int]) -> list[Verdict]:
    """The groups that clear the bar, strongest first. Of those that are mostly the same accounts, the fullest stays."""
    found: list[Verdict] = []
    bar = log(len(windows) / FALSE_DISCOVERY_RATE)
    with step("Looking for accounts that act together", len(windows)) as advance:
        regulars = find_regulars(shares, min(max(windows), _CROWD_GAP_SECONDS))
        for window in windows:
            found += _Search(shares, window, bar).groups(found, regulars)
            advance(1)
    kept = []
    taken = np.zeros(len(shares.ids), bool)
    for group in sorted(found, key=lambda group: (-len(group.bursts.members), -group.margin)):
        if _mostly_new(group.bursts.members, taken):
            taken[group.bursts.members] = True
            kept.append(group)
    return sorted(kept, key=lambda group: -group.margin)


def _mostly_new(accounts: np.ndarray, is_known: np.ndarray) -> bool:
    return bool(is_known[accounts].mean() < 0.5)


class _Search:
    """The search within one window, for groups whose margin is above `bar`."""

    def __init__(self, shares: Shares, window: int, bar: float) -> None:
        self._shares, self._window, self._bar = shares, window, bar
        self._pairs = find_pairs(shares, window)
        self._ordinary = shares.count_others(self._pairs)
        self._tried: set[bytes] = set()

    def groups(self, earlier: list[Verdict], regulars: list[np.ndarray]) -> list[Verdict]:
        """A group from an `earlier` search is where its pairs start from, which saves growing it again."""
        known = {member: group.bursts.members for group in earlier for member in group.bursts.members.tolist()}
        partners = defaultdict(set)
        for one, other in self._pairs.tolist():
            partners[one].add(other)
            partners[other].add(one)
        found = []
        seeded, placed = np.zeros((2, len(self._shares.ids)), bool)
        for pair in self._pairs:
            if seeded[pair].all() or placed[pair].any():
                continue
            seeded[pair] = True
            # In a ring of three, two may seldom be there together to vouch for the third.
            with_mutual = np.array(sorted({*pair, *partners[pair[0]] & partners[pair[1]]}))
            seeds = [known[member] for member in pair if member in known] + [with_mutual, pair]
            if group := next(filter(None, map(self._grow, seeds)), None):
                placed[group.bursts.members] = True
                found.append(group)
        # Two members of a large, slow ring span too little of its bursts for the rest to be tested against them.
        for web in (*connected_sets(*self._pairs.T), *regulars):
            if _mostly_new(web, placed) and (group := self._grow(web)):
                found.append(group)
        return found

    def _grow(self, members: np.ndarray) -> Verdict | None:
        """The last group on the way that clears the bar, and all of whose members pass."""
        best = None
        for _ in range(_ROUNDS):
            if len(members) < 2 or members.tobytes() in self._tried:
                break
            self._tried.add(members.tobytes())
            verdicts = (
                judge(Bursts(self._shares, members, self._window, quorum, self._ordinary))
                for quorum in _quorums(len(members))
            )
            verdict = max(verdicts, key=lambda verdict: (len(verdict.passing), verdict.margin))
            if verdict.margin > self._bar and np.isin(members, verdict.passing).all():
                best = verdict
            members = verdict.passing
        return best


def _quorums(size: int) -> range:
    """How many other members may make a burst. In a small group, meetings of two are much of the evidence."""
    if size <= _SMALL_GROUP:
        return range(1, min(size, 3))
    quorum = max(2, round(_QUORUM_SHARE * size))
    return range(quorum, quorum + 1)
