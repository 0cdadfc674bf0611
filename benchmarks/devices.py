"""Every neural model and encoder on the CPU and on a GPU, timed and compared, on a synthetic week.

    python -m benchmarks.devices [--stories 2000] [NAME ...]

Each model is trained on both devices with its texts already encoded. The one from the GPU then scores on both.
Each encoder reads the same inputs on both with an empty cache, once its model is loaded. Times are by the clock.
"""

import argparse
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from analytics.detection.registry import find_task
from analytics.detection.training import load_detector, train
from gnn.images.encoder import PictureEncoder
from gnn.labels import class_numbers
from gnn.text.encoder import DEFAULT_MODEL, TextEncoder
from gnn.text.entailment import Entailment
from gnn.vectors import unit_rows
from graphdb.graph import Graph
from graphdb.runs import Run
from graphdb.store import Store
from ingest.sample.week import write_sample
from newsgraph import Workspace

# Name: model, task and settings.
MODELS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "fang": ("fang", "fake", {}),
    "fang without sentences": ("fang", "fake", {"text_model": "none"}),
    "blend": ("blend", "fake", {}),
    "gcn": ("gcn", "fake", {}),
    "csi": ("csi", "fake", {}),
    "mfan": ("mfan", "fake", {}),
    "wefend": ("wefend", "fake", {}),
    "wefend cnn": ("wefend", "fake", {"annotator": "cnn", "detector": "cnn", "epochs": 3}),
    "wefend lstm": ("wefend", "fake", {"detector": "lstm", "supervision": "semi", "epochs": 3}),
    "joint": ("joint", "stance", {"epochs": 3}),
    "joint paper": ("joint", "stance", {"preset": "paper", "epochs": 3}),
    "frozen": ("frozen", "stance", {}),
    "finetuned": ("finetuned", "stance", {"encoder": DEFAULT_MODEL, "epochs": 1, "batch_size": 64}),
    "entailment": ("entailment", "pair", {}),
}
# Name: what the number of its inputs is divided by, as the slower ones get fewer.
ENCODERS = {"sentence vectors": 1, "entailment logits": 4, "picture features": 20}

_MOST_PICTURES = 64
_MOST_PAIRS = 200
_MOST_SCORED = 2_000


@dataclass(frozen=True)
class Trained:
    cpu_seconds: float
    gpu_seconds: float
    cpu_accuracy: float
    """On the training labels, as is the next: they show that it learns, and not how well it predicts."""
    gpu_accuracy: float
    mean_difference: float
    """Between the probabilities that one model gives on the two devices."""
    greatest_difference: float


@dataclass(frozen=True)
class Encoded:
    inputs: int
    cpu_seconds: float
    gpu_seconds: float
    mean_cosine: float
    least_cosine: float


def fill(workspace: Workspace, folder: Path, stories: int) -> None:
    """The sample week, with pictures, and pairs of a headline and a body."""
    articles = pd.read_csv(write_sample(folder, stories=stories) / "articles.csv")
    for number in range(min(stories // 2, _MOST_PICTURES)):
        (folder / f"{number}.jpg").write_bytes(picture(number))
        articles.loc[number, "image"] = f"{number}.jpg"
    articles.to_csv(folder / "articles.csv", index=False)
    titles = articles["title"][:_MOST_PAIRS]
    bodies = {
        "agree": "It is confirmed: " + titles,
        "disagree": "It is not true that " + titles,
        "discuss": "Some say that " + titles,
        "unrelated": titles[::-1].to_numpy(),
    }
    pairs = (pd.DataFrame({"headline": titles, "body": body, "stance": stance}) for stance, body in bodies.items())
    pd.concat(pairs, ignore_index=True).to_csv(folder / "pairs.csv", index_label="id")
    workspace.ingest(*sorted(folder.glob("*.csv")))


def picture(seed: int) -> bytes:
    colours, content = np.random.default_rng(seed).integers(256, size=(6, 8, 3), dtype=np.uint8), BytesIO()
    Image.fromarray(colours).resize((400, 300)).save(content, "JPEG")
    return content.getvalue()


def compare_model(store: Store, name: str, gpu: str, *, warm_up: bool = False) -> Trained:
    model, task, settings = MODELS[name]
    labels = find_task(task).labels(store).sort_by("id")[:_MOST_SCORED]
    seconds, accuracies = [], []

    def probabilities(run: Run, device: str) -> np.ndarray:
        detector = load_detector(store, run, device=device)
        return detector.predict(Graph(store), labels["id"].combine_chunks()).probabilities

    for device in ("cpu", gpu):
        for _ in range(1 + warm_up):
            run, taken = _timed(train, store, task=task, model=model, settings=settings, device=device)
        found = probabilities(run, device)
        seconds.append(taken)
        accuracies.append(float(np.mean(found.argmax(axis=1) == class_numbers(labels, find_task(task).classes))))
    differences = np.abs(found - probabilities(run, "cpu"))
    return Trained(*seconds, *accuracies, float(differences.mean()), float(differences.max()))


def compare_encoder(store: Store, name: str, gpu: str, count: int) -> Encoded:
    written = sorted(store.read("posts", ["text"])["text"].drop_null().unique().to_pylist())
    texts = [f"{written[number % len(written)]} ({number})" for number in range(count)]
    inputs = texts[: count // ENCODERS[name]]
    if name == "picture features":
        files = {str(number): picture(number) for number in range(len(inputs))}
        inputs = list(files)

    def encoder(device: str, folder: Path) -> Callable[[list[str]], np.ndarray]:
        if name == "sentence vectors":
            return TextEncoder(device=device, cache_folder=folder).encode
        if name == "entailment logits":
            return Entailment(folder, device=device).says_false
        pictures = PictureEncoder(device=device, cache_folder=folder)
        return lambda hashes: pictures.encode(hashes, lambda _: files).reshape(len(hashes), -1)

    seconds, vectors = [], []
    for device in ("cpu", gpu):
        with TemporaryDirectory() as folder:
            encode = encoder(device, Path(folder))
            encode(inputs[:1])
            rows, taken = _timed(encode, inputs)
        seconds.append(taken)
        vectors.append(unit_rows(rows))
    cosines = (vectors[0] * vectors[1]).sum(axis=1)
    return Encoded(len(inputs), *seconds, float(cosines.mean()), float(cosines.min()))


def _timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Of {', '.join([*ENCODERS, *MODELS])}")
    parser.add_argument("--stories", type=int, default=2_000)
    parser.add_argument("--device", default="cuda", help="What to compare with the CPU")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, Workspace(Path(folder, "db")) as workspace:
        os.environ["NEWSGRAPH_CACHE"] = folder
        fill(workspace, Path(folder, "files"), arguments.stories)
        for name in arguments.names or [*ENCODERS, *MODELS]:
            result: Trained | Encoded
            if name in ENCODERS:
                result = compare_encoder(workspace.store, name, arguments.device, 20 * arguments.stories)
            else:
                result = compare_model(workspace.store, name, arguments.device, warm_up=True)
            figures = (f"{figure.replace('_', ' ')} {value:.5g}" for figure, value in vars(result).items())
            print(f"{name}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
