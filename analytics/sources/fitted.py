"""A fitted source model, and its files."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import safetensors.numpy
from safetensors import SafetensorError

from analytics.sources.channels.taught import Taught
from analytics.sources.combination import Combination, Machine
from analytics.sources.kernel import Kernel
from analytics.sources.settings import SourceSettings
from graphdb.errors import InputError, ModelError

_VERSION = 1
"""Raise it when a channel changes, since saved models then no longer fit."""
_UNUSABLE = "The saved source model is damaged or from another version; train it again."


@dataclass(frozen=True)
class Fitted:
    settings: SourceSettings
    text_model: str
    """The one that was used, where the settings say `auto`."""
    classes: list[str]
    seen_classes: np.ndarray
    """The numbers of those that the rated outlets have. The SVMs know no others."""
    ids: pa.Array
    folds: np.ndarray
    """The rated outlets that it learned from, and the inner fold of each."""
    anchors: pa.Table
    taught: Taught
    kernels: dict[str, Kernel]
    members: dict[str, Machine]
    """Each channel's own SVM."""
    combination: Combination

    def save(self) -> dict[str, bytes]:
        arrays = {"folds": self.folds, "seen": self.seen_classes, "heads": self.taught.heads}
        arrays |= _arrays_of(self.combination, "combination")
        for number, name in enumerate(self.kernels):
            arrays |= _arrays_of(self.kernels[name], f"kernel{number}")
            arrays |= _arrays_of(self.members[name], f"member{number}")
        described = {
            "version": _VERSION,
            "settings": asdict(self.settings),
            "classes": self.classes,
            "text_model": self.text_model,
            "weights": self.combination.weights,
            "ids": self.ids.to_pylist(),
            "anchors": self.anchors.to_pydict(),
        }
        packed = safetensors.numpy.save({key: np.ascontiguousarray(value) for key, value in arrays.items()})
        files = {"model.json": json.dumps(described).encode(), "svm.safetensors": packed}
        return files | (self.taught.tuned.save() if self.taught.tuned else {})

    @classmethod
    def load(cls, files: Mapping[str, bytes], device: str) -> Self:
        try:
            described = json.loads(files["model.json"])
            if described["version"] != _VERSION:
                raise ModelError(_UNUSABLE)
            arrays = safetensors.numpy.load(files["svm.safetensors"])
            settings, weights = SourceSettings.of(described["settings"]), described["weights"]
            return cls(
                settings=settings,
                text_model=described["text_model"],
                classes=described["classes"],
                seen_classes=arrays["seen"],
                ids=pa.array(described["ids"]),
                folds=arrays["folds"],
                anchors=pa.table(described["anchors"]),
                taught=Taught.load(arrays["heads"], files, settings, device),
                kernels={name: Kernel(**_under(arrays, f"kernel{number}")) for number, name in enumerate(weights)},
                members={name: Machine(**_under(arrays, f"member{number}")) for number, name in enumerate(weights)},
                combination=Combination(weights, **_under(arrays, "combination")),
            )
        except (KeyError, ValueError, TypeError, SafetensorError, InputError) as error:
            raise ModelError(_UNUSABLE) from error


def _arrays_of(part: Combination | Kernel | Machine, prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}/{key}": value for key, value in asdict(part).items() if isinstance(value, np.ndarray)}


def _under(arrays: dict[str, np.ndarray], prefix: str) -> dict[str, Any]:
    return {key.partition("/")[2]: value for key, value in arrays.items() if key.startswith(f"{prefix}/")}
