"""`blend` behind the interface that every detector shares."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from analytics.detection.blend import matrices
from analytics.detection.blend.audience import Audience
from analytics.detection.blend.calibration import Calibration
from analytics.detection.blend.heads import Head, fit_for_new_events, fit_usual
from analytics.detection.blend.kernels import CONTENT, PRIOR, Centring, present, take
from analytics.detection.blend.labelled import arrange
from analytics.detection.blend.neighbourhood import Nearby
from analytics.detection.blend.process import ANCHORS, Process
from analytics.detection.blend.reasons import Reasons, weigh_engagements
from analytics.detection.blend.representation import Representation
from analytics.detection.blend.scales import Scales
from analytics.detection.blend.settings import TASK_DEFAULTS, BlendSettings
from analytics.detection.blend.stories import Stories
from analytics.detection.blend.views import Reader
from analytics.evaluation.metrics import quick_figures
from gnn.detector import Prediction
from gnn.labels import article_positions, class_numbers
from gnn.weights import reading_model
from graphdb.graph import Graph
from graphdb.memory import release_memory
from graphdb.places import place_among
from graphdb.progress import step

_FEWEST_EVENTS = 3


class BlendDetector:
    """Judges an article by its likeness to labelled ones. `settings` are those of `BlendSettings`.

    A labelled article is scored without its own fold of the labels, so its score is a prediction too.
    """

    classes: list[str]
    _fang: Representation
    _labelled: pa.Table
    """As `arrange` gave them in training. Those that had only a weak label have an empty `label`."""
    _process: Process
    _heads: list[Head]
    """The usual one and, where the labels span events, that for an event without labels."""

    def __init__(self, *, seed: int = 0, device: str = "auto", task: str = "fake", **settings: Any) -> None:
        self._seed, self._device = seed, device
        self._settings = BlendSettings.of(TASK_DEFAULTS.get(task, {}) | settings)
        self._scales = Scales(self._settings.text_model)
        self.weak_labels: pa.Table | None = None

    def settings(self) -> dict[str, Any]:
        return {"seed": self._seed, **asdict(self._settings)}

    def fit(
        self, graph: Graph, labels: pa.Table, classes: Sequence[str], weak: pa.Table | None = None
    ) -> dict[str, Any]:
        """`weak` has rows of `id`, `weak_probability` and `weak_kept`. They teach, but never weigh or calibrate."""
        if "validation" in labels.column_names:
            # Nothing here stops early, and to learn from those rows would be to use more labels than allowed.
            labels = labels.filter(~labels["validation"].fill_null(False).to_numpy())
        self.classes, self.weak_labels = list(classes), weak
        taught = labels.select(["id", "label"])
        if weak is not None:
            kept = weak.filter(weak["weak_kept"]).select(["id"])
            taught = pa.concat_tables([taught, kept], promote_options="permissive")
        audience, given = Audience(graph), len(labels)
        self._labelled = arrange(graph, audience, taught, classes, self._seed)
        ids = self._labelled["id"].combine_chunks()
        numbers = class_numbers(self._labelled[:given], classes)
        truth = np.eye(len(classes))[numbers]
        if weak is not None:
            second = weak["weak_probability"].to_numpy()[place_among(ids[given:], weak["id"])]
            truth = np.vstack([truth, np.column_stack([1 - second, second])])

        self._fang = Representation.fit(
            graph,
            labels,
            classes,
            epochs=self._settings.fang_epochs,
            text_model=self._settings.text_model,
            seed=self._seed,
            device=self._device,
        )
        release_memory()
        with step("Weighing the evidence"):
            vectors, _ = self._fang.read(graph, ids, embed=False)
            stories = Stories(graph, audience, article_positions(ids, graph["articles"]))
            views = Reader(stories, vectors, self._scales, self._device).read(np.arange(len(ids)))
            self._process = Process.over(views)
            usual, held_out = fit_usual(self._process, truth, self._labelled["fold"].to_numpy(), given)
            self._heads = [usual]
            if views["event"].shape[1] >= _FEWEST_EVENTS:
                self._heads.append(self._fit_for_new_events(truth, usual.weights))
        counts = {} if weak is None else {"weak_labels": len(weak), "kept": len(ids) - given}
        return quick_figures(numbers, held_out) | counts | {"weights": usual.weights}

    def neighbourhood(self, graph: Graph, ids: pa.Array) -> Graph:
        return Nearby(graph, ids, self._fang.neighbourhood(graph, ids))

    def predict(self, graph: Graph, ids: pa.Array, *, embed: bool = False, explain: bool = False) -> Prediction:
        vectors, fang = self._fang.read(graph.for_fang if isinstance(graph, Nearby) else graph, ids, embed=embed)
        release_memory()
        audience = Audience(graph)
        probabilities, evidence = self._judge(graph, audience, ids, vectors, explain=explain)
        if (embed or explain) and len(attention := fang.evidence.get("attention", ())):
            evidence["attention"] = weigh_engagements(attention, graph, audience, self._heads[0].weights)
        return Prediction(probabilities, fang.embeddings if embed else {}, evidence)

    def save(self) -> dict[str, bytes]:
        process = self._process
        state = {
            "settings": self.settings(),
            "classes": self.classes,
            "labelled": self._labelled.to_pydict(),
            "constants": process.centring.constants,
            "heads": [{"weights": head.weights, "calibration": asdict(head.calibration)} for head in self._heads],
        }
        # Who engaged is read from the graph when scoring, so the model holds no account's id.
        views = process.labelled | {"users": sparse.csr_array((len(self._labelled), 0), dtype=np.float32)}
        return {
            "blend.json": json.dumps(state).encode(),
            "views.safetensors": matrices.to_bytes(views),
            "offsets.safetensors": matrices.to_bytes(process.offsets),
            "heads.safetensors": matrices.to_bytes({str(at): head.coefficients for at, head in enumerate(self._heads)}),
            **self._scales.save(),
            **self._fang.save(),
        }

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        fang = Representation.load(files, device)
        with reading_model("blend"):
            state = json.loads(files["blend.json"])
            detector = cls(device=device, **state["settings"])
            detector.classes, detector._labelled = state["classes"], pa.table(state["labelled"])
            detector._fang, detector._scales = fang, Scales.load(files)
            views, offsets, coefficients = (
                matrices.from_bytes(files[f"{name}.safetensors"]) for name in ("views", "offsets", "heads")
            )
            detector._process = Process(views, Centring.of(take(views, slice(ANCHORS)), state["constants"]), offsets)
            detector._heads = [
                Head(head["weights"], coefficients[str(at)], Calibration(**head["calibration"]))
                for at, head in enumerate(state["heads"])
            ]
        return detector

    def _judge(
        self, graph: Graph, audience: Audience, ids: pa.Array, vectors: np.ndarray | None, *, explain: bool
    ) -> tuple[np.ndarray, dict[str, pa.Table]]:
        """These articles' probabilities and, with `explain`, the tables of their evidence."""
        stories = Stories(graph, audience, article_positions(ids, graph["articles"]))
        reader = Reader(stories, vectors, self._scales, self._device)
        process = self._process_on(graph, audience)
        # An article without a label is at -1, and so gets the last coefficients: those from every fold.
        folds = np.append(self._labelled["fold"].to_numpy(), -1)[place_among(ids, self._labelled["id"])]
        may_be_new = graph["articles"]["event"].is_valid().to_numpy()[stories.rows] & (folds < 0)
        probabilities = np.zeros((len(ids), len(self.classes)))
        reasons = Reasons(self._labelled, self.classes)
        for places in stories.parts():
            release_memory()
            views = reader.read(places)
            for head, served in self._served(may_be_new[places] & ~present(views["event"])):
                for batch, terms in process.terms(head.weights, take(views, served)):
                    rows = places[served[batch]]
                    sums = head.sums(terms, folds[rows])
                    probabilities[rows] = head.probabilities(sums)
                    for at, row in enumerate(rows if explain else ()):
                        likeness = {name: term[at] for name, term in terms.items()}
                        reasons.add(ids[row].as_py(), likeness, head.logits(folds[row], sums[at]), probabilities[row])
        return probabilities, reasons.tables()

    def _served(self, of_new_event: np.ndarray) -> list[tuple[Head, np.ndarray]]:
        """Each head, with the places of the stories that it judges."""
        numbers = np.where(of_new_event, len(self._heads) - 1, 0)
        return [(head, np.flatnonzero(numbers == number)) for number, head in enumerate(self._heads)]

    def _fit_for_new_events(self, truth: np.ndarray, weights: dict[str, float]) -> Head:
        settings, one_hot = self._settings, self._process.labelled["event"]
        events = (one_hot @ np.arange(1, one_hot.shape[1] + 1)).astype(int)
        if settings.content_only:
            weights = {name: PRIOR[name] for name in weights if name in CONTENT} or weights
        return fit_for_new_events(self._process, truth, events, weights, settings.caution, settings.balance)

    def _process_on(self, graph: Graph, audience: Audience) -> Process:
        """The fitted process, with the labelled articles' accounts numbered as in this graph."""
        rows = place_among(self._labelled["id"], graph["articles"]["id"])
        labelled = self._process.labelled | {"users": audience.unit_rows(rows, self._labelled["audience"].to_numpy())}
        return replace(self._process, labelled=labelled)
