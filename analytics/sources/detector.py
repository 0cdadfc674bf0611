"""Media profiling after Baly et al. (ACL 2020, "What Was Written vs. Who Read It"), with the graph's channels added."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import pyarrow as pa

from analytics.sources.channels.reader import LINK_COUNTS, Reader
from analytics.sources.channels.reception import Findings
from analytics.sources.cohort import Cohort, TooLittleEvidenceError
from analytics.sources.combination import Combination, Workshop
from analytics.sources.fitted import Fitted
from analytics.sources.kernel import Kernel
from analytics.sources.settings import STRATEGIES, SourceSettings
from analytics.sources.stocktaking import take_stock
from analytics.sources.votes import Votes
from gnn.detector import Prediction
from gnn.labels import class_numbers
from gnn.scores import macro_f1
from graphdb.graph import Graph
from graphdb.progress import step

_LEAST_SPREAD = 1e-9
"""Below this, the rated outlets are all alike in a channel."""
_LEAST_GAIN = 4
"""The log likelihood that a model must gain over chance, with one more for each channel, whose weight fits noise."""


class SourceDetector:
    """Calibrated SVMs over whichever channels an outlet has.

    Each SVM is kept once for every inner fold, and a rated outlet is scored by the one that has not seen it.
    """

    classes: list[str]
    model: Fitted
    workshop: Workshop
    """Can fit other combinations of the channels. It is not saved."""

    def __init__(self, *, device: str = "auto", **settings: Any) -> None:
        self.chosen, self.device = SourceSettings.of(settings), device
        self.findings: Findings | None = None

    def settings(self) -> dict[str, Any]:
        return asdict(self.chosen)

    def fit(
        self, graph: Graph, labels: pa.Table, classes: Sequence[str], findings: Findings | None = None
    ) -> dict[str, Any]:
        """The inner folds choose everything, so validation rows are learned from like any others."""
        self.classes, self.findings = list(classes), findings
        reader = self._reader(graph, labels["id"].combine_chunks(), self.chosen.text_model)
        cohort = Cohort.gather(reader, class_numbers(labels, classes), self.chosen)
        kernels = {name: Kernel.fit(channel) for name, channel in cohort.channels.items()}
        kernels = {name: kernel for name, kernel in kernels.items() if kernel.spread > _LEAST_SPREAD}
        if not set(kernels) - {LINK_COUNTS}:
            raise TooLittleEvidenceError

        rated = cohort.rated
        with step(f"Fitting SVMs on {len(kernels)} channels"):
            self.workshop = Workshop(kernels, rated, self.chosen.loss)
            strategies = STRATEGIES if self.chosen.combine == "auto" else [self.chosen.combine]
            candidates = [self.workshop.combine(tuple(kernels), strategy) for strategy in strategies]
        best = min(candidates, key=lambda candidate: candidate.loss(rated))
        self.model = Fitted(
            settings=self.chosen,
            text_model=reader.text_model,
            classes=self.classes,
            seen_classes=cohort.classes,
            ids=cohort.ids,
            folds=rated.folds,
            anchors=cohort.anchors,
            taught=cohort.taught,
            kernels=kernels,
            members=self.workshop.members,
            combination=best,
        )
        gain = rated.chance_loss() - rated.loss(best.out_of_fold)
        return {
            "outlets": len(cohort.ids),
            "channels": len(kernels),
            "inner_macro_f1": macro_f1(rated.targets, best.out_of_fold.argmax(axis=1)),
            "beats_chance": gain > _LEAST_GAIN + len(kernels),
            "strategy": best.strategy,
            "weights": best.weights,
            "article_model": findings and findings.model_run,
            "stock": take_stock(graph, labels["id"]),
        }

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        """An outlet's place among the others depends on all their links."""
        return graph

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        """The evidence `channels` is always given. An outlet without a row there has only the classes' base rates."""
        votes = self.votes(graph, ids, [self.model.combination])
        return Prediction(votes.probabilities()[0], evidence={"channels": votes.evidence()})

    def votes(self, graph: Graph, ids: pa.Array, combinations: Sequence[Combination]) -> Votes:
        return Votes(self.model, self._reader(graph, ids, self.model.text_model), combinations)

    def save(self) -> dict[str, bytes]:
        return self.model.save()

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        model = Fitted.load(files, device)
        detector = cls(device=device, **asdict(model.settings))
        detector.classes, detector.model = model.classes, model
        return detector

    def _reader(self, graph: Graph, ids: pa.Array, text_model: str) -> Reader:
        return Reader(graph, ids, self.chosen, text_model, self.device, self.findings)
