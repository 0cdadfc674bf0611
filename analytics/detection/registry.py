"""The names of every task and model. Each is imported only when it is used."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from inspect import signature
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from graphdb.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from analytics.detection.task import Task
    from gnn.detector import Detector


@dataclass(frozen=True)
class Model:
    """A `gnn.detector.Detector` class and the tasks that it serves. A constructor that takes `task` is told which."""

    detector: str
    tasks: tuple[str, ...]
    extras: str | None = None
    """A function of a `fitting.Lesson` and the detector that returns further keyword arguments for its `fit`."""
    after_training: str | None = None
    """A function of the store, the training run and the fitted detector that writes back what the fit found."""


ARTICLE_TASKS = ("fake", "rumour", "veracity", "rumour_class")

TASKS = {
    "fake": "analytics.detection.article_tasks:FAKE",
    "rumour": "analytics.detection.article_tasks:RUMOUR",
    "veracity": "analytics.detection.article_tasks:VERACITY",
    "rumour_class": "analytics.detection.article_tasks:RUMOUR_CLASS",
    "stance": "analytics.stance.tasks:STANCE",
    "account": "analytics.accounts.task:ACCOUNT",
    "factuality": "analytics.sources.tasks:FACTUALITY",
    "bias": "analytics.sources.tasks:BIAS",
    "pair": "analytics.stance.tasks:PAIR",
}

MODELS = {
    "blend": Model(
        "analytics.detection.blend.detector:BlendDetector",
        ARTICLE_TASKS,
        "analytics.weak.labels:weak_labels_for",
        "analytics.weak.labels:write_back",
    ),
    "wefend": Model(
        "gnn.wefend.detector:WefendDetector",
        ("fake", "rumour"),
        "analytics.weak.labels:reports_for",
        "analytics.weak.labels:write_back",
    ),
    "fang": Model("gnn.fang.detector:FangDetector", ARTICLE_TASKS),
    "mfan": Model("gnn.mfan.detector:MfanDetector", ARTICLE_TASKS),
    "svm": Model("gnn.baselines.svm:SvmDetector", ARTICLE_TASKS),
    "csi": Model("gnn.baselines.csi:CsiDetector", ARTICLE_TASKS),
    "gcn": Model("gnn.baselines.gcn:GcnDetector", ARTICLE_TASKS),
    "frozen": Model("gnn.stance.frozen:FrozenStance", ("stance",)),
    "entailment": Model("gnn.stance.pairs:PairStance", ("pair",)),
    "joint": Model(
        "gnn.joint.detector:JointDetector",
        ("rumour", "veracity", "rumour_class", "stance", "pair"),
        "analytics.stance.joint:other_labels",
    ),
    "finetuned": Model("gnn.stance.finetuned:FineTunedStance", ("stance",)),
    "signals": Model("analytics.accounts.model:SignalDetector", ("account",), "analytics.accounts.task:signals_for"),
    "rules": Model("analytics.accounts.model:RuleDetector", ("account",), "analytics.accounts.task:signals_for"),
    "activity": Model("analytics.accounts.model:ActivityDetector", ("account",), "analytics.accounts.task:signals_for"),
    "baly": Model(
        "analytics.sources.detector:SourceDetector", ("factuality", "bias"), "analytics.sources.findings:findings_for"
    ),
}

# By node table: a function of the store, an id and `device` that returns an `analytics.content.Content`.
EXPLAINERS = {
    "articles": "analytics.detection.article_evidence:explain_article",
    "users": "analytics.accounts.evidence:explain_account",
    "clusters": "analytics.coordination.evidence:explain_cluster",
    "sources": "analytics.sources.evidence:explain_source",
}


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise NotFoundError(f"There is no task '{name}'. Choose from {', '.join(TASKS)}.")
    return resolve_name(TASKS[name])


def find_model(name: str, task: str) -> Model:
    serving = [known for known, model in MODELS.items() if task in model.tasks]
    if name not in serving:
        raise NotFoundError(f"There is no model '{name}' for the task {task}. Choose from {', '.join(serving)}.")
    return MODELS[name]


def new_detector(name: str, task: str, settings: Mapping[str, Any], *, seed: int, device: str) -> Detector:
    """An unfitted detector. A setting that it lacks, or of the wrong type, is refused."""
    detector_class = resolve_name(find_model(name, task).detector)
    fixed: dict[str, Any] = {"seed": seed, "device": device}
    if "task" in signature(detector_class).parameters:
        fixed["task"] = task
    defaults = {key: value for key, value in detector_class(**fixed).settings().items() if key not in fixed}
    for key, value in settings.items():
        if key in fixed:
            raise InputError(f"The {key} is no setting of a model. Give it with --{key}.")
        if key not in defaults:
            raise InputError(f"The model {name} has no setting '{key}'. It has: {', '.join(defaults) or 'none'}.")
        if not _same_kind(value, defaults[key]):
            raise InputError(f"The setting {key} takes a value like {defaults[key]!r}, and {value!r} is not one.")
    return detector_class(**settings, **fixed)


def _same_kind(value: Any, default: Any) -> bool:
    if value is None or default is None:
        return default is None or isinstance(default, str)
    # Python counts True as a number.
    if isinstance(value, bool) != isinstance(default, bool):
        return False
    accepted: dict[type, tuple[type, ...]] = {float: (int, float), tuple: (list, tuple), list: (list, tuple)}
    return isinstance(value, accepted.get(type(default), type(default)))
