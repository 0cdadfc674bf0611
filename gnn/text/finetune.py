"""A pretrained transformer, fine-tuned to classify texts or pairs of texts."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from gnn.arrays import allocate
from gnn.device import half_precision, resolve_device
from gnn.ranks.rows import by_rows
from gnn.scores import balanced_weights, macro_f1
from gnn.settings import Settings, between
from gnn.text.clean import printable
from gnn.text.download import opened_model
from gnn.training import Schedule, seeded, shuffled_batches, train
from gnn.weights import from_bytes, reading_model, to_bytes
from graphdb.progress import step

_WARM_UP_SHARE = 0.1
_CHARACTERS_READ = 20_000


@dataclass(frozen=True)
class Tuning(Settings):
    """The defaults are those of FANG's stance classifier, with the base model in place of the large one."""

    encoder: str = "FacebookAI/roberta-base"
    max_tokens: int = between(80, 8, 512)
    batch_size: int = between(20, 1)
    learning_rate: float = between(2e-5, 0, 1)
    epochs: int = between(10, 1)
    patience: int = between(2, 1)
    balance: float = between(0.6, 0, 1)
    """From 0, where every example weighs the same, to 1, where every class does."""


class FineTuned(nn.Module):
    """A linear layer on the mean of the last hidden layer.

    Token embeddings stay frozen, which saves a third of the work and of the saved model; loading takes them from
    the pretrained model again.
    """

    def __init__(self, classes: int, tuning: Tuning, *, seed: int = 0, device: str = "auto") -> None:
        super().__init__()
        self.tuning = tuning
        self._seed = seed
        self._device = resolve_device(device)
        transformers_logging.disable_progress_bar()
        transformers_logging.set_verbosity_error()
        with opened_model(tuning.encoder) as folder, seeded(seed):
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            self.encoder = AutoModel.from_pretrained(folder, use_safetensors=True, dtype=torch.float32)
            self.output = nn.Linear(self.encoder.config.hidden_size, classes)
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.to(self._device).eval()

    def forward(self, texts: Sequence[str], seconds: Sequence[str] | None) -> tuple[Tensor, Tensor]:
        """Logits, and the mean of the second-to-last layer."""
        sides = [[printable(text[:_CHARACTERS_READ]) for text in side] for side in (texts, seconds) if side is not None]
        limit = self.tuning.max_tokens
        tokens = self._tokenizer(*sides, padding=True, truncation=True, max_length=limit, return_tensors="pt")
        layers = self.encoder(**tokens.to(self._device), output_hidden_states=True).hidden_states
        shares = (tokens["attention_mask"] / tokens["attention_mask"].sum(1, keepdim=True))[..., None]
        return self.output((layers[-1] * shares).sum(1)), (layers[-2] * shares).sum(1)

    def fit(
        self,
        texts: Sequence[str],
        targets: np.ndarray,
        *,
        seconds: Sequence[str] | None = None,
        validation: np.ndarray | None = None,
    ) -> dict[str, Any]:
        """Learn class numbers. The rows that `validation` marks only choose the epoch, by macro-F1."""
        tuning = self.tuning
        held_out = np.zeros(len(texts), bool) if validation is None else validation
        learned, checked = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        weights = balanced_weights(targets[learned], self.output.out_features, tuning.balance)
        loss = nn.CrossEntropyLoss(torch.tensor(weights, dtype=torch.float32, device=self._device))
        optimizer = torch.optim.AdamW(
            [weight for weight in self.parameters() if weight.requires_grad], tuning.learning_rate, fused=True
        )
        steps = tuning.epochs * math.ceil(len(learned) / tuning.batch_size)
        rates = np.interp(np.arange(steps) + 0.5, [0, _WARM_UP_SHARE * steps, steps], [0, 1, 0])
        carried = {"step": torch.tensor(0)}

        def losses(rows: np.ndarray, _: np.random.Generator) -> dict[str, Tensor]:
            optimizer.param_groups[0]["lr"] = tuning.learning_rate * float(rates[int(carried["step"])])
            carried["step"] += 1
            with half_precision(self._device):
                logits = by_rows(lambda own: self(*_taken(texts, seconds, own))[0], rows)
            return {"class": loss(logits.float(), torch.as_tensor(targets[rows], device=self._device).long())}

        def validate() -> float:
            return macro_f1(targets[checked], self.read(*_taken(texts, seconds, checked))[0].argmax(axis=1))

        outcome = train(
            self,
            optimizer,
            Schedule(tuning.epochs, tuning.patience),
            batches=lambda random: shuffled_batches(learned, tuning.batch_size, random),
            losses=losses,
            validate=validate if len(checked) else None,
            seed=self._seed,
            description=f"Fine-tuning {tuning.encoder}",
            carried=carried,
        )
        return {"epochs": outcome.epochs, "best_epoch": outcome.best_epoch, "validation_macro_f1": outcome.best_score}

    @torch.no_grad()
    def read(self, texts: Sequence[str], seconds: Sequence[str] | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each text's class probabilities, and its vector."""
        probabilities = np.empty((len(texts), self.output.out_features), np.float32)
        vectors = allocate((len(texts), self.output.in_features), np.float32)
        by_length = np.argsort([len(text) for text in texts], kind="stable")
        with step(f"Reading with {self.tuning.encoder}", len(texts)) as advance:
            for start in range(0, len(texts), self.tuning.batch_size):
                rows = by_length[start : start + self.tuning.batch_size]
                logits, means = self(*_taken(texts, seconds, rows))
                probabilities[rows] = logits.softmax(1).cpu().numpy()
                vectors[rows] = means.cpu().numpy()
                advance(len(rows))
        return probabilities, vectors

    def save(self) -> dict[str, bytes]:
        described = {"classes": self.output.out_features, "tuning": asdict(self.tuning)}
        return {"tuning.json": json.dumps(described).encode(), "tuned.safetensors": to_bytes(self._tuned())}

    @classmethod
    def load(cls, files: Mapping[str, bytes], *, device: str = "auto") -> Self:
        with reading_model("fine-tuned", device):
            described = json.loads(files["tuning.json"])
            saved = from_bytes(files["tuned.safetensors"])
            loaded = cls(described["classes"], Tuning.of(described["tuning"]), device=device)
            loaded.load_state_dict({name: saved[name] for name in loaded._tuned()}, strict=False)
        return loaded

    def _tuned(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}


def _taken(texts: Sequence[str], seconds: Sequence[str] | None, rows: np.ndarray) -> tuple[list[str], list[str] | None]:
    return [texts[row] for row in rows], None if seconds is None else [seconds[row] for row in rows]
