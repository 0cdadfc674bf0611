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
from analytics.detection.blend.heads import Head, fit_for_new_events, fit_usual, trust
from analytics.detection.blend.kernels import CONTENT, PRIOR, Centring, present, take
from analytics.detection.blend.neighbourhood import Nearby
from analytics.detection.blend.process import ANCHORS, Process
from analytics.detection.blend.reasons import Reasons, weigh_engagements
from analytics.detection.blend.representation import Representation
from analytics.detection.blend.stories import Stories, describe
from analytics.detection.blend.views import Reader, Views
from analytics.evaluation.metrics import quick_figures
from gnn.detector import Prediction
from gnn.hashing import digest_rows, mix, sum_by
from gnn.labels import article_positions, class_numbers
from gnn.settings import Settings, between
from gnn.weights import reading_model
from graphdb.graph import Graph
from graphdb.memory import release_memory
from graphdb.places import place_among
from graphdb.progress import step

_FOLDS = 20
_FEWEST_EVENTS = 3
# Rumours and their outcomes differ so much between events that less carries over to a new one.
_TASK_DEFAULTS: dict[str, dict[str, Any]] = {
    "rumour": {"content_only": True, "balance": 0.5},
    "veracity": {"content_only": True, "balance": 1.0, "caution": 25.0},
    "rumour_class": {"content_only": True, "balance": 1.0, "caution": 3.0},
}


@dataclass(frozen=True)
class BlendSettings(Settings):
    text_model: str = "auto"
    """A sentence-transformers name or folder; `auto` chooses by language, and `none` leaves only TF-IDF."""
    fang_epochs: int = between(10, 0)
    """0 leaves FANG out, and with it the embeddings and the attention."""
    weak_labels: bool = False
    """Also learn from what readers' reports say about the articles that have no label."""

    # For a story of an event that has no labels.
    content_only: bool = False
    """Leave out source, timing and shared audience, which may tell events apart rather than classes."""
    caution: float = between(0.5, 0.01, 1000)
    """The noise assumed in the labels. The higher, the less any one labelled story counts."""
    balance: float = between(0.0, 0, 1)
    """Assume the classes' shares among the labels (0), equal ones (1), or between."""


class BlendDetector:
    """Judges an article by its likeness to labelled ones. `settings` are those of `BlendSettings`.

    A labelled article is scored without its own fold of the labels, so its score is a prediction too.
    """

    classes: list[str]
    _fang: Representation
    _labelled: pa.Table
    """The labelled articles' `id`, `label` and `fold`, and the `audience` size that each had in training.

    Those that had only a weak label come last, with an empty `label`.
    """
    _process: Process
    _heads: list[Head]
    """The usual one and, where the labels span events, that for an event without labels."""

    def __init__(self, *, seed: int = 0, device: str = "auto", task: str = "fake", **settings: Any) -> None:
        self._seed, self._device = seed, device
        self._settings = BlendSettings.of(_TASK_DEFAULTS.get(task, {}) | settings)
        self._reader = Reader(self._settings.text_model, device)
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
        self.classes, audience = list(classes), Audience(graph)
        self.weak_labels, given, taught = weak, len(labels), labels.select(["id", "label"])
        if weak is not None:
            kept = weak.filter(weak["weak_kept"]).select(["id"])
            taught = pa.concat_tables([taught, kept], promote_options="permissive")
        self._labelled = self._arrange(graph, taught, audience)
        ids, numbers = self._labelled["id"].combine_chunks(), class_numbers(self._labelled[:given], classes)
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
            views = self._views(stories, np.arange(len(ids)), vectors)
            truth = np.eye(len(classes))[numbers]
            if weak is not None:
                second = weak["weak_probability"].to_numpy()[place_among(ids[given:], weak["id"])]
                truth = np.vstack([truth, np.column_stack([1 - second, second])])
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
        stories = Stories(graph, audience, article_positions(ids, graph["articles"]))
        process = self._process_on(graph, audience)
        # An article without a label is at -1, and so gets the last coefficients: those from every fold.
        folds = np.append(self._labelled["fold"].to_numpy(), -1)[place_among(ids, self._labelled["id"])]
        may_be_new = graph["articles"]["event"].is_valid().to_numpy()[stories.rows] & (folds < 0)
        probabilities = np.zeros((len(ids), len(self.classes)))
        reasons = Reasons(self._labelled, self.classes)
        for places in stories.parts():
            release_memory()
            views = self._views(stories, places, vectors)
            heads = np.where(may_be_new[places] & ~present(views["event"]), len(self._heads) - 1, 0)
            for number, head in enumerate(self._heads):
                served = np.flatnonzero(heads == number)
                for batch, terms in process.terms(head.weights, take(views, served)):
                    rows = places[served[batch]]
                    sums = np.tensordot(sum(terms.values()), head.coefficients, 1)[np.arange(len(rows)), folds[rows]]
                    probabilities[rows] = head.calibration.probabilities(sums[:, :-1] * trust(sums))
                    for at, row in enumerate(rows if explain else ()):
                        logits = head.coefficients[:, folds[row], :-1] * head.calibration.slope * trust(sums[at])
                        likeness = {name: term[at] for name, term in terms.items()}
                        reasons.add(ids[row].as_py(), likeness, logits, probabilities[row])
        del stories
        evidence = reasons.tables()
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
            views, offsets, coefficients = (
                matrices.from_bytes(files[f"{name}.safetensors"]) for name in ("views", "offsets", "heads")
            )
            detector._process = Process(views, Centring.of(take(views, slice(ANCHORS)), state["constants"]), offsets)
            detector._heads = [
                Head(head["weights"], coefficients[str(at)], Calibration(**head["calibration"]))
                for at, head in enumerate(state["heads"])
            ]
        return detector

    def _arrange(self, graph: Graph, labels: pa.Table, audience: Audience) -> pa.Table:
        """The labels in an order and in folds that follow from content alone. Equal texts share a fold."""
        rows = article_positions(labels["id"], graph["articles"])
        articles, theirs = describe(graph["articles"].take(rows)), np.isin(audience.ends[0], rows)
        reactions = digest_rows(graph["engagements"].select(["stance", "created_at", "delay"]).filter(theirs))
        spread = sum_by(audience.ends[0][theirs], reactions, len(graph["articles"]))
        text = digest_rows(articles.select(["headline"]))
        whole = mix(self._seed, text, digest_rows(articles.select(["host", "path"])), spread[rows])
        numbers = place_among(labels["label"], pa.array(self.classes))
        order = np.lexsort((numbers, whole, numbers < 0))
        keys = np.where(articles["headline"].to_numpy() == "", whole, mix(self._seed, text))
        folds = np.unique(keys, return_inverse=True)[1] % _FOLDS
        columns = {"id": labels["id"], "label": labels["label"], "fold": folds}
        return pa.table(columns | {"audience": np.diff(audience.users.indptr)[rows]}).take(order)

    def _fit_for_new_events(self, truth: np.ndarray, weights: dict[str, float]) -> Head:
        settings, one_hot = self._settings, self._process.labelled["event"]
        events = (one_hot @ np.arange(1, one_hot.shape[1] + 1)).astype(int)
        if settings.content_only:
            weights = {name: PRIOR[name] for name in weights if name in CONTENT} or weights
        return fit_for_new_events(self._process, truth, events, weights, settings.caution, settings.balance)

    def _views(self, stories: Stories, places: np.ndarray, vectors: np.ndarray | None) -> Views:
        users = stories.audience.unit_rows(stories.rows[places])
        # FANG has nothing to say of an article that nobody engaged with.
        fang = {} if vectors is None else {"fang": np.where(present(users)[:, None], vectors[places], np.nan)}
        return self._reader.read(stories, places, fang) | {"users": users}

    def _process_on(self, graph: Graph, audience: Audience) -> Process:
        """The fitted process, with the labelled articles' accounts numbered as in this graph."""
        rows = place_among(self._labelled["id"], graph["articles"]["id"])
        labelled = self._process.labelled | {"users": audience.unit_rows(rows, self._labelled["audience"].to_numpy())}
        return replace(self._process, labelled=labelled)
