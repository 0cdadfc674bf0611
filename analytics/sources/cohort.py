"""The rated outlets that a model learns from, with their channels, in an order that only their content decides."""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from analytics.detection.fitting import FEWEST_LABELS
from analytics.sources.channels.channel import Channel
from analytics.sources.channels.reader import LINK_COUNTS, LINKS, Reader
from analytics.sources.channels.reception import ARTICLE_SCORES, EMBEDDING
from analytics.sources.channels.taught import TAUGHT, Taught
from analytics.sources.settings import SourceSettings
from analytics.sources.svm import INNER_FOLDS, Rated, evenly
from graphdb.errors import InputError, ModelError

log = logging.getLogger("newsgraph")


class TooLittleEvidenceError(ModelError):
    """There are ratings, but too little else is known of the outlets that have them."""

    def __init__(self) -> None:
        super().__init__(
            f"Too little is known of the rated outlets: {FEWEST_LABELS} of each of two classes must share some "
            "evidence. Ingest their articles, descriptions, source_items, features, citations or audiences."
        )


@dataclass(frozen=True)
class Cohort:
    ids: pa.Array
    classes: np.ndarray
    """The numbers of the task's classes that occur, which `rated` numbers from 0."""
    rated: Rated
    channels: dict[str, Channel]
    anchors: pa.Table
    taught: Taught

    @classmethod
    def gather(cls, reader: Reader, targets: np.ndarray, settings: SourceSettings) -> Self:
        """From the reader's outlets, whose classes are `targets`. `kept` holds positions among those."""
        size, offered = len(targets), reader.names()
        _check_names(settings, {*offered, LINKS, *TAUGHT, ARTICLE_SCORES, EMBEDDING})
        channels = {name: reader.read(name) for name in offered if settings.uses(name)}
        # The channel of links is measured from the outlets that are kept, so their link counts stand in for it first.
        link_counts = [reader.read(LINK_COUNTS)] if settings.uses(LINKS) else []
        kept = _at_most(settings.most_rated, _in_content_order([*channels.values(), *link_counts], targets))
        anchors = reader.links.anchors(reader.ids.take(kept if settings.uses(LINKS) else kept[:0]))
        if len(anchors):
            channels[LINKS] = reader.links.position(reader.ids, anchors)
        ordered = _in_content_order([channel for name, channel in channels.items() if name != LINK_COUNTS], targets)
        kept = ordered[np.isin(ordered, kept)]
        if not _enough(targets[kept]):
            raise TooLittleEvidenceError

        classes, numbers = np.unique(targets[kept], return_inverse=True)
        rated = Rated(numbers, _stratified_folds(numbers, settings.seed), settings.balance)
        taught = Taught.fit(reader, kept, rated, settings)
        folds = np.full(size, INNER_FOLDS)
        folds[kept] = rated.folds
        channels |= {name: found for name, found in taught.channels(reader, folds).items() if settings.uses(name)}
        channels = {name: channel.among(kept, size) for name, channel in sorted(channels.items())}
        usable = {name: channel for name, channel in channels.items() if _enough(numbers[channel.rows])}
        return cls(reader.ids.take(kept), classes, rated, usable, anchors, taught)


def _at_most(most: int, outlets: np.ndarray) -> np.ndarray:
    if len(outlets) <= most:
        return outlets
    log.info("Learning from %s of %s rated outlets.", f"{most:,}", f"{len(outlets):,}")
    return outlets[evenly(len(outlets), most)]


def _stratified_folds(targets: np.ndarray, seed: int) -> np.ndarray:
    """Each class is shuffled, and dealt out to the folds in turn."""
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(targets)), targets))
    return np.argsort(shuffled) % INNER_FOLDS


def _enough(targets: np.ndarray) -> bool:
    return int((np.bincount(targets) >= FEWEST_LABELS).sum()) >= 2


def _in_content_order(channels: list[Channel], targets: np.ndarray) -> np.ndarray:
    """The outlets that have any channel, by class and then by a sum that rounding errors barely move."""
    known, keys = np.zeros(len(targets), bool), np.zeros(len(targets))
    for number, channel in enumerate(channels):
        # The columns of a comparable channel come in no set order.
        slopes = 1 if channel.comparable else np.sqrt(np.arange(channel.vectors.shape[1]) + 2)
        values = np.arcsinh(np.nan_to_num(channel.vectors), dtype=float) * slopes
        known[channel.rows] = True
        keys[channel.rows] += np.sqrt(number + 2) * (values.sum(axis=1) + 1)
    order = np.lexsort((keys, targets))
    return order[known[order]]


def _check_names(settings: SourceSettings, offered: set[str]) -> None:
    for name in f"{settings.channels},{settings.without}".split(","):
        if name not in ("all", "none") and not any(map(SourceSettings(channels=name).uses, offered)):
            raise InputError(f"The rated outlets have no channel '{name}'. Choose from {', '.join(sorted(offered))}.")
