"""Numbering a graph so that random draws fall on the same nodes, whatever their ids or file order."""

import numpy as np

from gnn.fang.social import NODE_TABLES, Social
from gnn.hashing import mix, sum_by

_ROUNDS = 3


def in_content_order(social: Social, articles: np.ndarray, marks: np.ndarray) -> Social:
    """The same graph, with its nodes sorted by a digest of their surroundings, as in the Weisfeiler-Lehman test.

    `marks`, such as labels, tell apart some `articles` that might otherwise be alike.
    """
    colours = social.digests.copy()
    colours[articles] = mix(colours[articles], marks)
    colours = _refined(social, colours)
    # Twin articles are interchangeable, but each must keep its own users and source.
    span = social.spans["articles"]
    colours[span] = mix(np.argsort(np.argsort(colours[span])))
    colours = _refined(social, colours)
    ordered = {name: social.tables[name].take(np.argsort(colours[social.spans[name]])) for name in NODE_TABLES}
    return Social(social.tables | ordered, social.channels)


def _refined(social: Social, colours: np.ndarray) -> np.ndarray:
    engaged, published = social.engagements, np.flatnonzero(social.publishers >= 0)
    edges = [
        (engaged.users, engaged.articles, engaged.digests),
        (social.publishers[published], published, 0),
        (*social.follows, 0),
        (*social.citations, 0),
    ]
    for _ in range(_ROUNDS):
        heard = np.zeros_like(colours)
        for starts, ends, kinds in edges:
            heard += sum_by(ends, mix(colours[starts] + kinds), social.size)
            heard += sum_by(starts, mix(~colours[ends] + kinds), social.size)
        colours = mix(colours, heard)
    return colours
