"""Who shared what and when, as arrays sorted by item and time."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.arrays import ranges, run_starts
from analytics.coordination.acts import Acts
from analytics.coordination.items import Items, find_items
from graphdb.errors import InputError
from graphdb.graph import Graph
from graphdb.schema import SHARE_KINDS

LONGEST_WINDOW = 86_400

_UNSEEN_SHARES = 1_000
"""Added to each kind's total: a small file is a sample of a platform, whose other accounts were active too."""
_SHOWN_CHARACTERS = 200


class Shares:
    """A post yields one share for each thing in it. Only those of items that were shared twice or more are kept.

    A share is known by its place in these arrays, and an account by its place in the sorted `ids`.
    """

    # For each share.
    account: np.ndarray
    item: np.ndarray
    kind: np.ndarray
    """A place in `SHARE_KINDS`."""
    time: np.ndarray
    """Seconds after `origin`."""
    key: np.ndarray
    """Sorted. It differs by seconds within an item, and by more than any window between items."""

    # For each item.
    item_bounds: np.ndarray
    """Its first place. One more entry closes the last item."""
    seen_born: np.ndarray
    """Whether it is a reposted post whose own time is known."""
    born: np.ndarray
    """That time, or else that of its first share."""

    def __init__(self, graph: Graph, kinds: Sequence[str] = SHARE_KINDS) -> None:
        acts = Acts(graph)
        by_kind, originals = find_items(acts, kinds)
        self.ids, self._acts = acts.account_ids, acts.rows
        self._names = pa.chunked_array([shared.names for shared in by_kind])
        self.origin = int(acts.seconds[acts.usable].min()) if acts.usable.any() else 0

        counts = np.array([np.bincount(acts.account[shared.act], minlength=len(self.ids)) for shared in by_kind])
        self.activity = counts / (counts.sum(axis=1, keepdims=True) + _UNSEEN_SHARES)
        """[kinds, accounts]: the chance that a share of that kind is this account's."""
        total = counts.sum(axis=0)
        self.prominence = (total / max(total.sum(), 1) + 1 / max(int(np.count_nonzero(total)), 1)) / 2
        """Each account's part of the allowance for false discoveries: half is equal, half goes by activity."""

        numbers = self._arrange(acts, by_kind)
        # Reposted items are numbered first, and any other gets the -1 at the end.
        original = np.append(originals, -1)[np.minimum(numbers, len(originals))]
        self.seen_born = (original >= 0) & acts.timed[original]
        posted = np.where(self.seen_born, acts.seconds[original] - self.origin, np.inf)
        self.born = np.minimum(posted, self.time[self.item_bounds[:-1]])

    def _arrange(self, acts: Acts, by_kind: list[Items]) -> np.ndarray:
        """Sort the shares, and return the number that each item had when every kind's were numbered in turn."""
        kind_bounds = np.cumsum([0, *(shared.count for shared in by_kind)])
        number = np.concatenate([shared.item + kind_bounds[kind] for kind, shared in enumerate(by_kind)])
        act = np.concatenate([shared.act for shared in by_kind])
        repeated = np.flatnonzero(np.bincount(number)[number] > 1)
        time = acts.seconds[act[repeated]] - self.origin
        key = number[repeated] * (int(time.max(initial=0)) + 2 * LONGEST_WINDOW) + time

        order = np.argsort(key)
        self.key, self.time = key[order], time[order]
        self._name_row = repeated[order]
        self._act, number = act[self._name_row], number[self._name_row]
        self.account = acts.account[self._act]
        self.kind = np.searchsorted(kind_bounds[1:], number, "right")
        first = run_starts(number)
        self.item = np.cumsum(first) - 1
        self.item_bounds = np.append(np.flatnonzero(first), len(first))
        return number[first]

    def __len__(self) -> int:
        return len(self.key)

    @cached_property
    def by_account(self) -> np.ndarray:
        """Sorted numbers of the form account * len(self) + place."""
        return np.sort(self.account * len(self) + np.arange(len(self)))

    def of(self, accounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of these accounts' shares, and beside each the place of its account among them."""
        found, owners = ranges(*np.searchsorted(self.by_account, np.stack([accounts, accounts + 1]) * len(self)))
        return self.by_account[found] % len(self), owners

    def between(self, earliest: np.ndarray, latest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The range of places whose keys lie between these, both included."""
        return np.searchsorted(self.key, earliest), np.searchsorted(self.key, latest, "right")

    def count_others(self, accounts: np.ndarray) -> np.ndarray:
        """Before each place, and after the last, how many shares are of none of these accounts."""
        return np.append(0, np.cumsum(~np.isin(self.account, accounts)))

    def posts(self) -> np.ndarray:
        """For each share, a number that all shares of one post have in common."""
        numbers = self._acts["id"].take(self._act).combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()
        return np.where(numbers < 0, -1 - self._act, numbers)

    def describe(self, places: np.ndarray) -> pa.Table:
        """These shares as `user`, `kind`, `item`, `post_id` and `created_at`."""
        acts = self._acts.take(self._act[places])
        names = self._names.take(self._name_row[places])
        shown = pc.utf8_slice_codeunits(names, 0, _SHOWN_CHARACTERS)
        kinds = pa.array(SHARE_KINDS).take(self.kind[places])
        return pa.table(
            {
                "user": acts["user"],
                "kind": kinds,
                "item": pc.if_else(pc.equal(kinds, "text"), shown, names),
                "post_id": acts["id"],
                "created_at": acts["created_at"],
            }
        )


def check_window(seconds: int) -> int:
    if not 1 <= seconds <= LONGEST_WINDOW:
        raise InputError(f"The window must be from 1 to {LONGEST_WINDOW:,} seconds.")
    return int(seconds)
