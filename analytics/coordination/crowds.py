"""Crowds of the same accounts. They seed rings so large that two members' meetings look like those of strangers."""

import numpy as np
from scipy.sparse import csr_array, triu

from analytics.coordination import chance
from analytics.coordination.components import connected_sets
from analytics.coordination.shares import Shares

_SMALLEST_CROWD = 10
_MOST_CROWDS = 30
"""An account in more is left out, which keeps the work linear. It can still join the group later."""


def find_regulars(shares: Shares, gap: int) -> list[np.ndarray]:
    """For each set of crowds with too many accounts in common, the accounts that are in two or more of them.

    A crowd is a chain of shares of one item, each within `gap` seconds of the last.
    """
    attendance, sizes, activity = _attendance(shares, gap)
    common = triu(attendance @ attendance.T, 1)
    many = common.data >= _SMALLEST_CROWD // 2
    one, other, together = common.row[many], common.col[many], common.data[many]
    expected = np.maximum(activity[one] * sizes[other], activity[other] * sizes[one])
    alike = chance.discoveries(chance.poisson_surprise(together, expected) - 2 * np.log(max(len(sizes), 1)))
    regulars = []
    for crowds in connected_sets(one[alike], other[alike]):
        accounts, visits = np.unique(attendance[crowds].indices, return_counts=True)
        regulars.append(accounts[visits > 1].astype(np.int64))
    return regulars


def _attendance(shares: Shares, gap: int) -> tuple[csr_array, np.ndarray, np.ndarray]:
    """[crowds, accounts] for the accounts that came more than once; each crowd's size; and those accounts' activity."""
    chain = np.cumsum(np.diff(shares.key, prepend=-gap - 1) > gap) - 1
    is_crowd = np.bincount(chain) >= _SMALLEST_CROWD
    count = int(is_crowd.sum())
    places = np.flatnonzero(is_crowd[chain])
    crowd, account = (np.cumsum(is_crowd) - 1)[chain[places]], shares.account[places]
    visits = np.bincount(account, minlength=len(shares.ids))[account]
    kept = (visits > 1) & (visits <= _MOST_CROWDS)
    attended = csr_array((np.ones(kept.sum(), bool), (crowd[kept], account[kept])), (count, len(shares.ids)))
    activity = np.bincount(crowd, shares.activity[shares.kind[places], account] * kept, count)
    return attended.astype(np.int32), np.bincount(crowd, minlength=count), activity
