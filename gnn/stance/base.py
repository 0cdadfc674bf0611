"""What the detectors of this package and the joint model share."""

from dataclasses import asdict
from functools import cached_property
from typing import Any, ClassVar

import pyarrow as pa

from gnn.settings import Settings
from gnn.text.encoder import TextEncoder
from graphdb.graph import Graph

_MOST_TOKENS = 64


class TextDetector:
    """A `gnn.detector.Detector` that reads text alone, with its settings in `chosen`."""

    offered: ClassVar[type[Settings]]

    def __init__(self, *, seed: int = 0, device: str = "auto", **settings: Any) -> None:
        self.seed, self.device = seed, device
        self.chosen: Any = self.offered.of(settings)
        self.classes: list[str] = []
        self.languages: list[str] = []
        """Those that it was trained on."""

    def settings(self) -> dict[str, Any]:
        return {"seed": self.seed, **asdict(self.chosen)}

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        """The whole graph: finding a thread in it costs little beside reading the thread."""
        return graph

    @cached_property
    def _encoder(self) -> TextEncoder:
        return TextEncoder(self.chosen.encoder, device=self.device, max_tokens=_MOST_TOKENS)

    def _description(self) -> dict[str, Any]:
        return {"settings": self.settings(), "classes": self.classes, "languages": self.languages}

    @classmethod
    def _described(cls, description: dict[str, Any], device: str) -> Any:
        detector = cls(device=device, **description["settings"])
        detector.classes = description["classes"]
        detector.languages = description["languages"]
        return detector
