"""Crowds of the same accounts. They seed rings so large that two members' meetings look like those of strangers."""

import numpy as np
from scipy.sparse import csr_array, triu

from analytics.coordination import chance
from analytics.coordination.arrays import connected_sets
from analytics.coordination.shares import Shares

_SMALLEST_CROWD = 10
_MOST_CROWDS = 30
"""An account in more is left out, which keeps the work linear. It can still join the group later."""


def find_regulars(shares: Shares, gap: int) -> list[np.ndarray]:
    """For each set of crowds with too many accounts in common, the accounts that are in two or more of them.

    A crowd is a chain of shares of one item, each within `gap` seconds of the last.
    """
    chain = np.cumsum(np.diff(shares.key, prepend=-gap - 1) > gap) - 1
    large = np.bincount(chain) >= _SMALLEST_CROWD
    places, count = np.flatnonzero(large[chain]), int(large.sum())
    crowd, account = (np.cumsum(large) - 1)[chain[places]], shares.account[places]
    sizes = np.bincount(crowd, minlength=count)
    times = np.bincount(account, minlength=len(shares.ids))[account]
    kept = (times > 1) & (times <= _MOST_CROWDS)
    activity = np.bincount(crowd, shares.activity[shares.kind[places], account] * kept, count)
    attendance = csr_array((np.ones(kept.sum(), bool), (crowd[kept], account[kept])), (count, len(shares.ids)))
    attendance = attendance.astype(np.int32)

    common = triu(attendance @ attendance.T, 1)
    one, other, together = (column[common.data >= _SMALLEST_CROWD // 2] for column in (*common.coords, common.data))
    expected = np.maximum(activity[one] * sizes[other], activity[other] * sizes[one])
    alike = chance.discoveries(chance.poisson_surprise(together, expected) - 2 * np.log(max(count, 1)))
    visits = (
        np.unique(attendance[crowds].indices, return_counts=True) for crowds in connected_sets(one[alike], other[alike])
    )
    return [accounts[counts > 1].astype(np.int64) for accounts, counts in visits]
