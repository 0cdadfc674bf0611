"""What the labelled articles fix for good: vocabularies, means and spreads. Each is set by its first use."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gnn.text.encoder import choose_model
from gnn.text.tfidf import Tfidf
from graphdb.errors import ModelError
from graphdb.places import place_among

_VOCABULARIES: dict[str, dict[str, Any]] = {
    "words": {"characters": (3, 5), "min_df": 1, "max_features": 60_000},
    "link_form": {"words": None, "characters": (2, 5), "max_features": 5_000},
    "author": {"words": (1, 1), "max_features": 5_000},
    "reply_words": {"words": (1, 1), "max_features": 10_000},
}
_LEAST_SPREAD = 1e-6
_MOST_DEVIATIONS = 3


@dataclass
class Scales:
    text_model: str
    tfidf: dict[str, Tfidf] = field(default_factory=dict)
    frozen: dict[str, Any] = field(default_factory=dict)

    @property
    def knows_events(self) -> bool:
        return bool(self.frozen["event"])

    def has_text_model(self, headlines: list[str]) -> bool:
        """Settles `auto` by the language of the first headlines that it is given."""
        if self.text_model == "auto":
            self.text_model = choose_model(headlines) if any(headlines) else "none"
        return self.text_model != "none"

    def centre(self, meaning: np.ndarray) -> np.ndarray:
        """The mean of the labelled articles' text vectors."""
        centre = np.array(self.frozen.setdefault("centre", meaning.mean(axis=0, dtype=float).tolist()), np.float32)
        if len(centre) != meaning.shape[1]:
            raise ModelError(f"The text model {self.text_model} has changed since training. Train again.")
        return centre

    def standardised(self, view: str, values: np.ndarray) -> np.ndarray:
        """Columns centred and scaled so that rows have about unit length. An unknown value counts as typical."""
        if view not in self.frozen:
            known = np.ma.masked_invalid(values.astype(float))
            spreads = known.std(axis=0).filled(0)
            spreads[spreads <= _LEAST_SPREAD] = 0
            self.frozen[view] = [known.mean(axis=0).filled(0).tolist(), spreads.tolist()]
        means, spreads = np.array(self.frozen[view])
        varied = spreads > 0
        deviations = np.nan_to_num((values[:, varied] - means[varied]) / spreads[varied])
        return (deviations.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS) / np.sqrt(max(varied.sum(), 1))).astype(np.float32)

    def weighed(self, view: str, texts: list[str]) -> sparse.csr_array:
        if view not in self.tfidf:
            self.tfidf[view] = Tfidf(**_VOCABULARIES[view]).fit(texts)
        return sparse.csr_array(self.tfidf[view].transform(texts))

    def bag(self, view: str, rows: np.ndarray, tokens: pa.ChunkedArray, size: int) -> sparse.csr_array:
        """Unit rows that say only which articles have a token in common, never what it is called."""
        if view not in self.frozen:
            self.frozen[view] = pc.unique(tokens).drop_null().to_pylist()
        columns = place_among(tokens, pa.array(self.frozen[view], pa.string()))
        weights, known = np.bincount(rows)[rows] ** -0.5, columns >= 0
        shape = (size, len(self.frozen[view]))
        return sparse.csr_array((weights[known], (rows[known], columns[known])), shape, np.float32)

    def save(self) -> dict[str, bytes]:
        files = {f"{view}.tfidf.json": tfidf.save() for view, tfidf in self.tfidf.items()}
        return files | {"reader.json": json.dumps({"text_model": self.text_model, "frozen": self.frozen}).encode()}

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        tfidf = {view: Tfidf.load(files[f"{view}.tfidf.json"]) for view in _VOCABULARIES}
        return cls(tfidf=tfidf, **json.loads(files["reader.json"]))
