"""What a fitted model's channels say of some outlets, alone and combined."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from analytics.sources import svm
from analytics.sources.channels.channel import Channel
from analytics.sources.channels.reader import LINK_COUNTS, LINKS, Reader
from analytics.sources.channels.taught import TAUGHT
from analytics.sources.combination import Combination, votes_of
from analytics.sources.fitted import Fitted
from graphdb.places import place_among

_OUTLETS_AT_ONCE = 2_048


class Votes:
    """For the reader's outlets. One pass over the channels serves all of `combinations`."""

    def __init__(self, model: Fitted, reader: Reader, combinations: Sequence[Combination]) -> None:
        self._model, self._ids, self._combinations = model, reader.ids, combinations
        self._names = list(model.kernels)
        # An outlet that taught nothing is at -1, and so gets the machines that have seen every fold.
        self._folds = np.append(model.folds, svm.INNER_FOLDS)[place_among(reader.ids, model.ids)]

        outlets, channels, classes = len(reader.ids), len(self._names), len(model.seen_classes)
        self._alone = np.zeros((outlets, channels, classes), np.float32)
        """The probabilities from each channel's own SVM."""
        self._items = np.full((outlets, channels), -1)
        """How many items stand behind each channel, or -1 where the outlet lacks it."""
        self._decisions = np.zeros((len(combinations), outlets, classes))
        """Those of each concatenation's SVM, which are a sum over the channels."""
        for column, channel in enumerate(self._channels(reader)):
            self._add(column, channel)
        # That an outlet has links says nothing while they lead to no rated outlet.
        telling = self._items[:, [name != LINK_COUNTS for name in self._names]]
        self._items[(telling < 0).all(axis=1)] = -1

    def probabilities(self) -> list[np.ndarray]:
        """Under each of the combinations."""
        results = []
        for decisions, combination in zip(self._decisions, self._combinations, strict=True):
            if combination.coefficients is None:
                weights = np.array([combination.weights.get(name, 0) for name in self._names])
                decisions = votes_of(self._alone, self._items >= 0, weights)
            results.append(self._all_classes(svm.calibrated(decisions, combination.calibration)))
        return results

    def evidence(self) -> pa.Table:
        """A row for each channel that an outlet has, with its weight in the model and its own probabilities."""
        rows, columns = np.nonzero(self._items >= 0)
        weights = np.array(list(self._model.combination.weights.values()))
        evidence = {
            "id": self._ids.take(rows),
            "channel": pa.array(self._names).take(columns),
            "items": self._items[rows, columns],
            "weight": (weights / weights.sum())[columns],
        }
        by_class = self._all_classes(self._alone[rows, columns]).T
        return pa.table(evidence | dict(zip(self._model.classes, by_class, strict=True)))

    def _channels(self, reader: Reader) -> Iterator[Channel]:
        """One at a time, so that only one is in memory."""
        taught = self._model.taught.channels(reader, self._folds)
        for name in self._names:
            if name == LINKS:
                yield reader.links.position(self._ids, self._model.anchors)
            else:
                yield taught[name] if name in TAUGHT else reader.read(name)

    def _add(self, column: int, channel: Channel) -> None:
        name = self._names[column]
        kernel, member = self._model.kernels[name], self._model.members[name]
        if channel.vectors.shape[1] != kernel.rated.shape[1]:
            # Vectors of another length come from another producer than the model's did.
            return
        self._items[channel.rows, column] = channel.counts
        for start in range(0, len(channel.rows), _OUTLETS_AT_ONCE):
            part = slice(start, start + _OUTLETS_AT_ONCE)
            rows, similar = channel.rows[part], kernel.to_rated(channel.vectors[part])
            own = svm.decide(similar, member.coefficients[kernel.rows], self._folds[rows])
            self._alone[rows, column] = svm.calibrated(own, member.calibration)
            for decisions, combination in zip(self._decisions, self._combinations, strict=True):
                if combination.coefficients is not None and name in combination.weights:
                    share = svm.decide(similar, combination.coefficients[kernel.rows], self._folds[rows])
                    decisions[rows] += combination.weights[name] * share

    def _all_classes(self, probabilities: np.ndarray) -> np.ndarray:
        widened = np.zeros((len(probabilities), len(self._model.classes)))
        widened[:, self._model.seen_classes] = probabilities
        return widened
