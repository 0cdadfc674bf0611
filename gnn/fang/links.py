"""Who hears from whom, and in what order. Every choice is capped, and made by content."""

import numpy as np
from scipy.sparse import csr_array

from gnn.fang.social import Social
from gnn.hashing import mix, sum_by, top_by_digest
from gnn.sampling import Sampler
from gnn.sparse import distinct, mean_matrix

HISTORY_ENGAGEMENTS = 32
"""How many of a user's engagements say what they read."""
ANCHOR_ENGAGEMENTS = 2
"""How many of a user's engagements give co-engagers: the user just before and the one just after."""


def message_graph(social: Social) -> Sampler:
    """Follow, citation and publication edges both ways, and co-engagers for each user without a follow edge."""
    published = np.flatnonzero(social.publishers >= 0)
    ties = np.hstack([social.follows, social.citations, (social.publishers[published], published)])
    senders, receivers = np.hstack([ties, ties[::-1], _co_engagers(social)])
    # SciPy drops the repeats far faster than `np.unique` does.
    edges = csr_array((np.ones(len(senders), bool), (receivers, senders)), (social.size, social.size)).tocoo()
    receivers, senders = edges.coords
    return Sampler(senders, receivers, social.size, mix(social.digests[senders], social.digests[receivers]))


def anchors(social: Social) -> np.ndarray:
    """The engagements from which co-engagers are taken."""
    engaged = social.engagements
    has_follows = np.bincount(np.concatenate(social.follows), minlength=social.size) > 0
    return np.flatnonzero(_top_of_each_user(social, ANCHOR_ENGAGEMENTS) & ~has_follows[engaged.users])


def adjacent(runs: np.ndarray, articles: np.ndarray, engagements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of an engagement and the start of the run (moment or slot) before or after its own, on its article."""
    starts = runs[engagements]
    beside = np.concatenate([starts - 1, starts + np.bincount(runs)[starts]])
    engagements = np.tile(engagements, 2)
    exists = (beside >= 0) & (beside < len(runs))
    exists[exists] = articles[beside[exists]] == articles[engagements[exists]]
    return engagements[exists], runs[beside[exists]]


def histories(social: Social) -> csr_array:
    """[nodes, articles]: a user's row averages the articles that they engaged with."""
    engaged, kept = social.engagements, _top_of_each_user(social, HISTORY_ENGAGEMENTS)
    return mean_matrix(engaged.users[kept], engaged.articles[kept], (social.size, social.spans["articles"].stop))


def earliest(social: Social, runs: np.ndarray, articles: np.ndarray, limit: int) -> np.ndarray:
    """The engagements with these articles whose run (moment or slot) starts among the first `limit`."""
    engaged = social.engagements.articles
    return np.flatnonzero(np.isin(engaged, articles) & (runs - np.searchsorted(engaged, engaged) < limit))


def sequences(
    social: Social, sampler: Sampler, articles: np.ndarray, limit: int, fanouts: tuple[int, ...]
) -> np.ndarray:
    """The first `limit` engagements with each of these articles, sorted by article and time.

    Users who are alike and reacted alike are ordered by a digest of all that GraphSAGE will see of them.
    Where even that is equal, so are their vectors, and their order cannot matter.
    """
    engaged = social.engagements
    chosen = earliest(social, engaged.slots, articles, limit)
    slots = engaged.slots[chosen]
    tied = np.bincount(slots)[slots] > 1
    users, user_of = distinct(engaged.users[chosen[tied]])
    blocks = sampler.blocks(users, fanouts)
    colours = social.digests[blocks[0].nodes]
    for block in blocks:
        colours = mix(colours[: block.outputs], sum_by(block.receivers, mix(colours[block.senders]), block.outputs))
    chosen[tied] = chosen[tied][np.lexsort((engaged.users[chosen[tied]], colours[user_of], slots[tied]))]
    owners = engaged.articles[chosen]
    return chosen[np.arange(len(chosen)) - np.searchsorted(owners, owners) < limit]


def _top_of_each_user(social: Social, limit: int) -> np.ndarray:
    users = social.engagements.users
    busy = np.bincount(users)[users] > limit
    kept = ~busy
    kept[busy] = top_by_digest(users[busy], social.engagements.digests[busy], limit)
    return kept


def _co_engagers(social: Social) -> np.ndarray:
    engaged = social.engagements
    own, beside = adjacent(engaged.slots, engaged.articles, anchors(social))
    # Among look-alikes in one slot, only an id could choose.
    kept = (np.bincount(engaged.slots)[beside] == 1) & (engaged.users[beside] != engaged.users[own])
    return engaged.users[np.stack([beside[kept], own[kept]])]
