"""Numbers that describe what nodes did, on fixed scales. No label enters them."""

import numpy as np
import pyarrow as pa

from gnn.fang.social import NODE_TABLES, REACTIONS, Social, seconds

_HOUR, _DAY = 3_600, 86_400
_QUANTILES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)

NODE_NUMBERS = len(NODE_TABLES) + len(REACTIONS) + 12
ENGAGEMENT_NUMBERS = len(REACTIONS) + 4
SUMMARY_NUMBERS = len(_QUANTILES) + len(REACTIONS) + 5 + NODE_NUMBERS - len(NODE_TABLES)


class Behaviour:
    """With `time` off, every time counts as unknown, though engagements keep their order."""

    def __init__(self, social: Social, *, time: bool) -> None:
        self._social = social
        engaged = social.engagements
        unknown = np.full(len(engaged.rows), np.nan)
        self._created, self._delays = (engaged.created, engaged.delays) if time else (unknown, unknown)
        self._elapsed = elapsed(social) if time else unknown

    def nodes(self) -> np.ndarray:
        """[nodes, NODE_NUMBERS]: each node's kind, a user's habits and profile, and a source's citations."""
        social, users = self._social, self._social.engagements.users
        counts = np.bincount(users, minlength=social.size)
        opened, followers, verified = np.full((3, social.size), np.nan)
        profiles, span = social.tables["users"], social.spans["users"]
        opened[span] = seconds(profiles["created_at"])
        followers[span] = profiles["followers"].to_numpy()
        verified[span] = profiles["verified"].cast(pa.int8()).to_numpy()
        columns = [
            *(social.among(table, np.arange(social.size)) for table in NODE_TABLES),
            *self._reaction_shares(users, social.size),
            np.log(np.maximum(social.articles_of_user, 1)),
            np.log(np.maximum(counts, 1) / np.maximum(social.articles_of_user, 1)),
            social.articles_of_user > 1,
            social.articles_of_user > 4,
            _mean_by(users, _log_time(self._delays), social.size),
            _mean_by(users, self._delays < _HOUR, social.size),
            _mean_by(users, _log(self._created - opened[users], _DAY) / 4 - 1, social.size),
            _log(followers) / 4 - 1,
            np.isfinite(followers),
            verified,
            *(_log(np.bincount(end, minlength=social.size)) / 2 for end in social.citations),
        ]
        return _matrix(columns)

    def engagements(self, chosen: np.ndarray) -> np.ndarray:
        """[chosen, ENGAGEMENT_NUMBERS]: the paper's m_i. `chosen` is sorted by article and time."""
        engaged, times = self._social.engagements, self._elapsed[chosen]
        gaps = np.where(np.diff(engaged.articles[chosen], prepend=-1) == 0, np.diff(times, prepend=0), np.nan)
        # The paper's scale cannot tell apart times past a week, or much within an hour; logarithms can.
        timing = [np.clip(times / (7 * _DAY), 0, 1), _log_time(times), _log_time(gaps), np.isfinite(times)]
        return _matrix([*(engaged.reactions[chosen] == reaction for reaction in range(len(REACTIONS))), *timing])

    def summaries(self, audience_means: np.ndarray) -> np.ndarray:
        """[articles, SUMMARY_NUMBERS]: the timing and stances of all engagements, and the early users' habits."""
        articles, size = self._social.engagements.articles, self._social.spans["articles"].stop
        counts, users = np.bincount(articles, minlength=size), self._social.users_of_article[:size]
        timed = np.isfinite(self._elapsed)
        timed_counts = np.bincount(articles[timed], minlength=size)
        # Engagements are sorted by time, so a quantile is a position. The extra NaN serves articles without any.
        times, starts = np.append(_log_time(self._elapsed[timed]), np.nan), timed_counts.cumsum() - timed_counts
        places = [starts + np.round(share * (timed_counts - 1)).astype(int) for share in _QUANTILES]
        columns = [
            *(times[np.where(timed_counts > 0, place, -1)] for place in places),
            *self._reaction_shares(articles, size),
            _mean_by(articles, self._elapsed < _HOUR, size),
            _mean_by(articles, self._elapsed < _DAY, size),
            _log(counts),
            np.log(np.maximum(counts, 1) / np.maximum(users, 1)),
            counts > 0,
            *audience_means[:, len(NODE_TABLES) :].T,
        ]
        return _matrix(columns)

    def _reaction_shares(self, groups: np.ndarray, size: int) -> list[np.ndarray]:
        reactions = self._social.engagements.reactions
        return [_mean_by(groups, reactions == reaction, size) for reaction in range(len(REACTIONS))]


def elapsed(social: Social) -> np.ndarray:
    """Each engagement's seconds after publication or, where that date is unknown, after the first engagement."""
    engaged = social.engagements
    first = np.full(social.spans["articles"].stop, np.nan)
    np.fmin.at(first, engaged.articles, engaged.created)
    return np.where(np.isnan(engaged.delays), engaged.created - first[engaged.articles], engaged.delays)


def _log(values: np.ndarray, unit: float = 1) -> np.ndarray:
    return np.log1p(np.maximum(values, 0) / unit)


def _log_time(seconds: np.ndarray) -> np.ndarray:
    """About -2 at once, 0 after six hours and 2 after a decade."""
    return _log(seconds) / 5 - 2


def _mean_by(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    known = np.isfinite(values)
    return np.bincount(groups[known], values[known], size) / np.maximum(np.bincount(groups[known], minlength=size), 1)


def _matrix(columns: list[np.ndarray]) -> np.ndarray:
    return np.nan_to_num(np.stack(columns, axis=1, dtype=np.float32), copy=False)
