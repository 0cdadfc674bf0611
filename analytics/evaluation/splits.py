"""Dividing labelled items into training and test parts."""

import logging
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from analytics.detection.task import Task
from analytics.evaluation.protocol import Protocol
from analytics.evaluation.similar import join_sets
from graphdb.errors import InputError
from graphdb.schema import RATINGS
from graphdb.sql import sql
from graphdb.store import Store
from ingest.labels.resolve import LABELS, resolved_labels

log = logging.getLogger("newsgraph")

_MOST_EVENTS_LEFT_OUT = 20
_TRAINING_SHARE_IN_TIME = 0.8


@dataclass(frozen=True)
class Fold:
    """Positions among the labelled items. `validation` is a given part that only guides stopping."""

    train: np.ndarray
    test: np.ndarray
    validation: np.ndarray = field(default_factory=lambda: np.array([], int))
    cut: datetime | None = None
    repeat: int = 0

    @property
    def seen(self) -> np.ndarray:
        return np.concatenate([self.train, self.validation])


def make_folds(store: Store, task: Task, items: pd.DataFrame, protocol: Protocol) -> list[Fold]:
    """The folds of every repeat. `items` has `id`, `label`, and numbers for each `group` and `similar` set."""
    # Items with one number in `bound` must stay on one side.
    bound = items["group"].to_numpy()
    if protocol.group_similar:
        bound = join_sets(bound, items["similar"].to_numpy())
    folds = []
    for repeat in range(protocol.repeats):
        seed = protocol.seed + repeat
        for fold in _divide(store, task, items, bound, protocol, seed):
            # A given split is followed to the letter, unless the caller asks for more.
            if protocol.split != "given" or protocol.group_similar:
                fold = _without_relatives_of_tested(fold, bound)
            folds.append(replace(fold, train=_draw(items, fold.train, protocol.label_share, seed), repeat=repeat))
    return folds


def _without_relatives_of_tested(fold: Fold, bound: np.ndarray) -> Fold:
    related = np.isin(bound, bound[fold.test])
    return replace(fold, train=fold.train[~related[fold.train]], validation=fold.validation[~related[fold.validation]])


def _divide(
    store: Store, task: Task, items: pd.DataFrame, bound: np.ndarray, protocol: Protocol, seed: int
) -> Iterator[Fold]:
    if protocol.split == "given":
        return _given(store, task, items, protocol.scheme)
    if protocol.split == "time":
        return _in_time(store, task, items, protocol.cut)
    if protocol.split == "cv":
        return _stratified(items, np.arange(len(items)), bound, protocol.folds, seed)
    return _by_source_or_event(task, items, bound, protocol, seed)


def _by_source_or_event(
    task: Task, items: pd.DataFrame, bound: np.ndarray, protocol: Protocol, seed: int
) -> Iterator[Fold]:
    """Each is left out in turn where there are few, and otherwise several at a time."""
    known = _having(items, protocol.split, task)
    codes, names = pd.factorize(items[protocol.split].iloc[known], sort=True)
    if len(names) < 2:
        raise InputError(f"All labelled {task.table} have the same {protocol.split}. Choose another split.")
    most_left_out = _MOST_EVENTS_LEFT_OUT if protocol.split == "event" else protocol.folds
    if len(names) <= most_left_out:
        return (Fold(known[codes != code], known[codes == code]) for code in range(len(names)))
    return _stratified(items, known, join_sets(bound[known], codes), protocol.folds, seed)


def _stratified(items: pd.DataFrame, among: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> Iterator[Fold]:
    """Folds of the items at the positions `among`, that keep the mix of classes and part none of their `groups`."""
    labels = items["label"].to_numpy()[among]
    distinct = len(np.unique(groups))
    if min(distinct, np.unique(labels, return_counts=True)[1].max()) < folds:
        raise InputError(f"There are too few independent labelled items for {folds} folds. Lower --folds.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        if distinct == len(groups):
            parts = list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels))
        else:
            # Groups of equal size and mix would otherwise fall the same way in every repeat.
            shuffled = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
            parts = list(StratifiedGroupKFold(folds, shuffle=True, random_state=seed).split(labels, labels, shuffled))
    return (Fold(among[train], among[test]) for train, test in parts if len(test))


def _having(items: pd.DataFrame, column: str, task: Task) -> np.ndarray:
    known = np.flatnonzero(items[column].notna()) if column in items else np.array([], int)
    if not len(known):
        raise InputError(f"None of the labelled {task.table} has a {column}. Supply it, or choose another split.")
    if len(known) < len(items):
        log.info("Left out: %s labelled %s with no %s.", f"{len(items) - len(known):,}", task.table, column)
    return known


def _given(store: Store, task: Task, items: pd.DataFrame, scheme: str | None) -> Iterator[Fold]:
    rows = store.read("splits").to_pandas()
    rows["position"] = pd.Index(items["id"]).get_indexer(rows["item"])
    rows = rows[rows["position"] >= 0].sort_values("position")
    schemes = sorted(rows["scheme"].unique())
    if not schemes:
        raise InputError(f"No given split holds labelled {task.table}. Ingest a splits table, or choose another split.")
    if scheme not in schemes and (scheme or len(schemes) > 1):
        raise InputError(f"Choose a given split with --scheme, from {', '.join(schemes)}.")
    scheme = scheme or schemes[0]
    for number, fold in rows[rows["scheme"] == scheme].groupby("fold"):
        train, test, validation = (
            fold.loc[fold["part"] == part, "position"].to_numpy() for part in ("train", "test", "validation")
        )
        if not (len(train) and len(test)):
            raise InputError(f"Fold {number} of {scheme} lacks labelled train or test items. Ingest those parts.")
        yield Fold(train, test, validation)


def _in_time(store: Store, task: Task, items: pd.DataFrame, cut: datetime | None) -> Iterator[Fold]:
    dated = _having(items, "time", task)
    times = items["time"].iloc[dated]
    cut = cut or times.quantile(_TRAINING_SHARE_IN_TIME, interpolation="lower").to_pydatetime()
    cut = cut if cut.tzinfo else cut.replace(tzinfo=UTC)
    early = (times <= cut).to_numpy()
    if early.all() or not early.any():
        raise InputError(f"All labelled {task.table} lie on one side of {cut:%Y-%m-%d %H:%M}. Choose another --cut.")
    late_label = items["id"].iloc[dated].isin(_settled_after(store, task, cut)).to_numpy()
    if withheld := int((early & late_label).sum()):
        log.info(
            "Left out of training: %s %s whose ratings were settled only after the cut.", f"{withheld:,}", task.table
        )
    yield Fold(dated[early & ~late_label], dated[~early], cut=cut)


def _settled_after(store: Store, task: Task, cut: datetime) -> set[str]:
    """The items whose label nobody could have known at the cut: first rated, or rated differently, after it."""
    late: set[str] = set()
    for link in (column.name for column in RATINGS.columns if column.refers_to == task.table):
        first = store.read("ratings", [link, "rated_at"]).to_pandas().groupby(link)["rated_at"].min()
        late.update(first.index[first > cut])
    for aspect in (aspect for aspect, (table, _) in LABELS.items() if table == task.table):
        now, then = resolved_labels(store, aspect), resolved_labels(store, aspect, cut)
        late.update(sql("FROM now EXCEPT FROM earlier", now=now, earlier=then)["id"].to_pylist())
    return late


def _draw(items: pd.DataFrame, train: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A share of each class. With one seed, a smaller share lies within a larger one."""
    shuffled = np.random.default_rng(seed).permutation(train)
    classes = items["label"].iloc[shuffled].groupby(items["label"])
    return np.sort(shuffled[(classes.cumcount() < classes.transform("size") * share).to_numpy()])
