"""The state of an unfinished training, kept so that the same command can resume it."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

if TYPE_CHECKING:
    import torch


log = logging.getLogger("newsgraph")

_DIGEST_BYTES = sha256().digest_size
_KEPT_SECONDS = 14 * 86_400


class Checkpoint:
    """One file in the cache folder, named by a digest of all that the training depends on.

    With other data, labels or settings among its `inputs`, the name differs and nothing resumes.
    """

    def __init__(self, cache_folder: Path, *inputs: Any) -> None:
        digest = sha256(json.dumps(inputs, sort_keys=True, default=str).encode())
        self.file = cache_folder / "checkpoints" / f"{digest.hexdigest()[:32]}.checkpoint"
        self._writable = True

    def read(self) -> dict[str, torch.Tensor] | None:
        """What was last written, if it is there and whole."""
        from gnn.weights import from_bytes

        try:
            content = self.file.read_bytes()
        except OSError:
            return None
        if sha256(content[_DIGEST_BYTES:]).digest() != content[:_DIGEST_BYTES]:
            log.warning("The training checkpoint is damaged, so training starts again.")
            return None
        return from_bytes(content[_DIGEST_BYTES:])

    def write(self, tensors: Mapping[str, torch.Tensor]) -> None:
        """Replace the file as a whole. Training matters more than its checkpoint, so a failure only warns."""
        from gnn.weights import to_bytes

        if not self._writable:
            return
        content = to_bytes(tensors)
        draft = self.file.with_suffix(f".{uuid4().hex}")
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(sha256(content).digest() + content)
            draft.replace(self.file)
        except OSError as error:
            self._writable = False
            log.warning("Cannot write a checkpoint (%s); if interrupted, this training will start again.", error)
        finally:
            with suppress(OSError):
                draft.unlink()

    def remove(self) -> None:
        """Delete this checkpoint, and those of trainings that nobody came back to."""
        with suppress(OSError):
            for file in self.file.parent.iterdir():
                if file.stem == self.file.stem or file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()


_next: ContextVar[Callable[[Any], Checkpoint] | None] = ContextVar("next_checkpoint", default=None)


@contextmanager
def resumable(cache_folder: Path, *inputs: Any) -> Iterator[None]:
    """Give a checkpoint to each network that is trained in this block. `inputs` must decide all that the block does."""
    stages = count()
    token = _next.set(lambda shapes: Checkpoint(cache_folder, *inputs, next(stages), shapes))
    try:
        yield
    finally:
        _next.reset(token)


def next_checkpoint(network: torch.nn.Module) -> Checkpoint | None:
    """The checkpoint of the training that starts now, if that is within `resumable`."""
    make = _next.get()
    return make({name: list(tensor.shape) for name, tensor in network.state_dict().items()}) if make else None
