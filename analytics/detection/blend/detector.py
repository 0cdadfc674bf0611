"""`blend` behind the interface that every detector shares."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from analytics.detection.blend import matrices
from analytics.detection.blend.audience import Audience
from analytics.detection.blend.calibration import Calibration
from analytics.detection.blend.kernels import Centring, present, take
from analytics.detection.blend.neighbourhood import Nearby
from analytics.detection.blend.process import ANCHORS, Process
from analytics.detection.blend.reasons import Reasons
from analytics.detection.blend.representation import Representation
from analytics.detection.blend.views import Reader, Views, describe
from analytics.evaluation.metrics import quick_figures
from gnn.detector import Prediction
from gnn.hashing import digest_rows, mix, sum_by
from gnn.labels import article_positions, class_numbers, positions
from gnn.settings import Settings, between
from gnn.weights import reading_model
from graphdb.graph import Graph
from graphdb.progress import step

_FOLDS = 20
_FEWEST_EVENTS = 3


@dataclass(frozen=True)
class BlendSettings(Settings):
    text_model: str = "auto"
    """A sentence-transformers name or folder; `auto` chooses by language, and `none` leaves only TF-IDF."""
    fang_epochs: int = between(4, 0)
    """0 leaves FANG out, and with it the embeddings and the attention."""


class BlendDetector:
    """Judges an article by its likeness to labelled ones. `settings` are those of `BlendSettings`.

    A labelled article is scored without its own fold of the labels, so its score is a prediction too.
    """

    classes: list[str]
    _fang: Representation
    _labelled: pa.Table
    """The labelled articles' `id`, `label` and `fold`, and the `audience` size that each had in training."""
    _process: Process
    _coefficients: np.ndarray
    _calibrations: list[Calibration]
    """For articles of an event with labels, and last for the rest."""

    def __init__(self, *, seed: int = 0, device: str = "auto", **settings: Any) -> None:
        self._seed, self._device, self._settings = seed, device, BlendSettings.of(settings)
        self._reader = Reader(self._settings.text_model, device)

    def settings(self) -> dict[str, Any]:
        return {"seed": self._seed, **asdict(self._settings)}

    def fit(self, graph: Graph, labels: pa.Table, classes: Sequence[str]) -> dict[str, Any]:
        if "validation" in labels.column_names:
            # Nothing here stops early, and to learn from those rows would be to use more labels than allowed.
            labels = labels.filter(~labels["validation"].fill_null(False).to_numpy())
        self.classes, audience = list(classes), Audience(graph)
        self._labelled = self._arrange(graph, labels, audience)
        ids, numbers = self._labelled["id"].combine_chunks(), class_numbers(self._labelled, classes)
        self._fang = Representation.fit(
            graph,
            labels,
            classes,
            epochs=self._settings.fang_epochs,
            text_model=self._settings.text_model,
            seed=self._seed,
            device=self._device,
        )
        with step("Weighing the evidence"):
            views, _ = self._read(graph, ids, audience)
            truth = np.eye(len(classes))[numbers]
            targets = truth - truth.mean(axis=0)
            self._process = Process.fit(views, targets)
            foldings = [self._labelled["fold"].to_numpy()]
            if views["event"].shape[1] >= _FEWEST_EVENTS:
                events = views["event"] @ np.arange(1, views["event"].shape[1] + 1)
                foldings.append(np.where(events > 0, events.astype(int), -1 - foldings[0]))
            self._coefficients, held_out = self._process.solve(targets, foldings)
        self._calibrations = [Calibration.fit(scores, numbers) for scores in held_out]
        figures = quick_figures(numbers, self._calibrations[0].probabilities(held_out[0]))
        return figures | {"weights": self._process.weights}

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        return Nearby(graph, ids, self._fang.neighbourhood(graph, ids))

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        audience = Audience(graph)
        views, fang = self._read(graph, ids, audience)
        process = self._process_on(audience)
        # An article without a label is at -1, and so gets the last coefficients: those from every fold.
        folds = np.append(self._labelled["fold"].to_numpy(), -1)[positions(ids, self._labelled["id"])]
        calibrations = np.where(present(views["event"]), 0, len(self._calibrations) - 1)
        probabilities = np.zeros((len(ids), len(self.classes)))
        evidence: dict[str, list[dict]] = {"evidence": [], "nearest_labelled_stories": []}
        for rows, terms in process.terms(views):
            scores = np.tensordot(sum(terms.values()), self._coefficients, 1)[np.arange(len(folds[rows])), folds[rows]]
            by_calibration = np.array([each.probabilities(scores) for each in self._calibrations])
            probabilities[rows] = by_calibration[calibrations[rows], np.arange(len(scores))]
            for at, row in enumerate(range(rows.start, rows.stop) if explain else ()):
                logits = self._coefficients[:, folds[row]] * self._calibrations[calibrations[row]].slope
                towards = 1 if len(self.classes) == 2 else int(probabilities[row].argmax())
                reasons = Reasons({name: term[at] for name, term in terms.items()}, logits, self.classes, towards)
                found = (
                    reasons.shares(),
                    reasons.nearest(self._labelled.select(["id", "label"]).rename_columns(["story", "label"])),
                )
                for listed, more in zip(evidence.values(), found, strict=True):
                    listed += [{"id": ids[row].as_py()} | each for each in more]
        tables = {name: pa.Table.from_pylist(rows) for name, rows in evidence.items() if rows}
        return Prediction(probabilities, fang.embeddings if embed else {}, tables | fang.evidence)

    def save(self) -> dict[str, bytes]:
        process = self._process
        state = {
            "settings": self.settings(),
            "classes": self.classes,
            "labelled": self._labelled.to_pydict(),
            "calibrations": [asdict(calibration) for calibration in self._calibrations],
            "constants": process.centring.constants,
            "weights": process.weights,
            "noise": process.noise,
        }
        # Who engaged is read from the graph when scoring, so the model holds no account's id.
        views = process.labelled | {"users": sparse.csr_array((len(self._labelled), 0), dtype=np.float32)}
        return {
            "blend.json": json.dumps(state).encode(),
            "views.safetensors": matrices.to_bytes(views),
            "solution.safetensors": matrices.to_bytes(process.offsets | {"coefficients": self._coefficients}),
            **self._reader.save(),
            **self._fang.save(),
        }

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        fang = Representation.load(files, device)
        with reading_model("blend"):
            state = json.loads(files["blend.json"])
            detector = cls(device=device, **state["settings"])
            detector.classes, detector._labelled = state["classes"], pa.table(state["labelled"])
            detector._fang, detector._reader = fang, Reader.load(files, device)
            detector._calibrations = [Calibration(**calibration) for calibration in state["calibrations"]]
            views, offsets = (matrices.from_bytes(files[f"{name}.safetensors"]) for name in ("views", "solution"))
            detector._coefficients = offsets.pop("coefficients")
            centring = Centring.of(take(views, slice(ANCHORS)), state["constants"])
            detector._process = Process(views, centring, offsets, state["weights"], state["noise"])
        return detector

    def _arrange(self, graph: Graph, labels: pa.Table, audience: Audience) -> pa.Table:
        """The labels in an order and in folds that follow from content alone. Equal texts share a fold."""
        rows = article_positions(labels["id"], graph["articles"])
        articles, engagements = describe(graph["articles"].take(rows)), graph["engagements"]
        reactions = digest_rows(engagements.select(["stance", "created_at", "delay"]))
        spread = sum_by(positions(engagements["article"], graph["articles"]["id"]), reactions, len(graph["articles"]))
        text = digest_rows(articles.select(["headline"]))
        whole = mix(self._seed, text, digest_rows(articles.select(["host", "path"])), spread[rows])
        order = np.lexsort((class_numbers(labels, self.classes), whole))
        keys = np.where(articles["headline"].to_numpy() == "", whole, mix(self._seed, text))
        folds = np.unique(keys, return_inverse=True)[1] % _FOLDS
        columns = {"id": labels["id"], "label": labels["label"], "fold": folds}
        return pa.table(columns | {"audience": np.diff(audience.users.indptr)[rows]}).take(order)

    def _read(self, graph: Graph, ids: pa.Array, audience: Audience) -> tuple[Views, Prediction]:
        vectors, fang = self._fang.read(graph.for_fang if isinstance(graph, Nearby) else graph, ids)
        views = self._reader.read(graph, ids, audience, vectors)
        return views | {"users": audience.unit_rows(ids)}, fang

    def _process_on(self, audience: Audience) -> Process:
        """The fitted process, with the labelled articles' accounts numbered as in this graph."""
        sizes = self._labelled["audience"].to_numpy()
        labelled = self._process.labelled | {"users": audience.unit_rows(self._labelled["id"], sizes)}
        return replace(self._process, labelled=labelled)
