"""Following posts up to their roots, in arrays."""

import numpy as np

PARENTS = ("repost_of", "reply_to", "quote_of")
"""A post with several of these belongs to the thread of the first."""


def last_of_chain(step: np.ndarray) -> np.ndarray:
    """Follow `step` from each place to one that points at itself. A place that leads into a cycle stays put."""
    last = step
    for _ in range(len(step).bit_length()):
        last, before = last[last], last
        if np.array_equal(last, before):
            break
    return np.where(step[last] == last, last, np.arange(len(step), dtype=step.dtype))
