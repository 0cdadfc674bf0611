"""What else a story's audience reads: the meaning of the stories tied to it, and of those tied to them."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from analytics.detection.blend.stories import Stories
from gnn.arrays import allocate
from gnn.vectors import unit_rows

_ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 20_000, 32


class Tastes:
    """`encode` gives the text vectors of described articles, and `centre` is what a typical one's is."""

    def __init__(self, stories: Stories, encode: Callable[[pa.Table], np.ndarray], centre: np.ndarray) -> None:
        self._first_step, second_step, reached = stories.audience.walk(stories.rows)
        # This is the largest array of a pass, so it is filled and changed in place.
        self._meanings = allocate((len(reached), len(centre)), np.float32, stories.graph.cache_folder)
        for start in range(0, len(reached), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            meaning = encode(stories.described(reached[rows]))
            self._meanings[rows] = meaning - centre * meaning.any(axis=1, keepdims=True)
        for start in range(0, len(centre), _COLUMNS_AT_ONCE):
            columns = slice(start, start + _COLUMNS_AT_ONCE)
            self._meanings[:, columns] += second_step @ self._meanings[:, columns]

    def of(self, places: np.ndarray) -> np.ndarray:
        """A unit row for each of these places among the stories asked for."""
        return unit_rows(self._first_step[places] @ self._meanings)
