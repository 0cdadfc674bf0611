"""Messages between ranks, on torch.distributed. They are MessagePack and Arrow, never pickles.

Every exchange opens with a header of one size from each rank. A rank that has failed sends such a header too, which
meets whichever exchange the others have reached, so that none is left waiting.
"""

import atexit
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from io import BytesIO
from typing import Any, cast
from zlib import crc32

import msgspec
import numpy as np
import pyarrow as pa
import torch
from torch import distributed

from graphdb.arrow import to_stream
from graphdb.errors import ModelError, NewsgraphError

# Rank 0 may load or write for hours while the others wait. A rank that dies closes its connections at once.
_PATIENCE = timedelta(days=1)
_FAILED = -1
_TABLE, _ARRAY = 0, 1
# A message is copied several times on its way, so a large table travels in slices.
_ROWS_AT_ONCE = 100_000


class Link:
    """This process's place among the ranks. Making one waits for all of them."""

    def __init__(self) -> None:
        self.rank, self.size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        self.local_rank = int(os.environ["LOCAL_RANK"])
        self._all_know = False
        """Whether every rank has heard that the present job has failed."""
        self._lost = False
        with self._in_contact():
            gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
            if not distributed.is_initialized():
                if gpus:
                    torch.cuda.set_device(self.local_rank % gpus)
                distributed.init_process_group("gloo", timeout=_PATIENCE)
                atexit.register(distributed.destroy_process_group)
            self._group = self._gpu_group = _new_group("gloo")
            # NCCL refuses two ranks on one GPU.
            if all(self.gather("devices", gpus >= int(os.environ["LOCAL_WORLD_SIZE"]))):
                self._gpu_group = _new_group("nccl")

    def share(self, count: int) -> slice:
        """This rank's part of so many items. Rank 0's is never the smaller."""
        return slice(math.ceil(count * self.rank / self.size), math.ceil(count * (self.rank + 1) / self.size))

    def gather(self, topic: str, value: Any = None, *, everywhere: bool = True) -> list[Any]:
        """Each rank's value. Unless `everywhere`, only rank 0 gets the others'. All must name the same `topic`."""
        message = b"" if value is None else msgspec.msgpack.encode(value, enc_hook=_packed)
        messages = self._carry(message, self._meet(crc32(topic.encode()), message), everywhere=everywhere)
        return [msgspec.msgpack.decode(each, ext_hook=_unpacked) if each else None for each in messages]

    def from_first(self, topic: str, value: Any = None) -> Any:
        """Rank 0's value."""
        return self.gather(topic, None if self.rank else value)[0]

    def all_rows(self, topic: str, rows: pa.Table | None) -> pa.Table:
        """The rows of every rank that has any, in one order on all of them."""
        longest = max(self.gather(topic, 0 if rows is None else len(rows)))
        slices = []
        for start in range(0, max(longest, 1), _ROWS_AT_ONCE):
            slices += self.gather(topic, None if rows is None else rows.slice(start, _ROWS_AT_ONCE))
        return pa.concat_tables(each for each in slices if each is not None)

    def add_up(self, tensor: torch.Tensor) -> torch.Tensor:
        """Replace a contiguous tensor by its sum over the ranks."""
        self.gather(f"sum of {tensor.shape} {tensor.dtype} on {tensor.device.type}")
        with self._in_contact():
            distributed.all_reduce(tensor, group=self._gpu_group if tensor.is_cuda else self._group)
        return tensor

    @contextmanager
    def failing_as_one(self) -> Iterator[None]:
        """Pass a failure on to the other ranks. The block must end with an exchange, for it to meet."""
        self._all_know = False
        try:
            yield
        except Exception as error:
            if not (self._all_know or self._lost):
                self._meet(_FAILED, in_one_line(error).encode(errors="replace"))
            raise

    def _meet(self, topic: int, message: bytes) -> list[int]:
        """The length of each rank's message, once all have come to the same topic."""
        headers = torch.zeros(self.size, 2, dtype=torch.long)
        headers[self.rank] = torch.tensor([topic, len(message)])
        with self._in_contact():
            distributed.all_reduce(headers, group=self._group)
        topics, lengths = headers.T.tolist()
        if _FAILED in topics:
            self._all_know = True
            rank = topics.index(_FAILED)
            only_its_length = [length if each == rank else 0 for each, length in enumerate(lengths)]
            cause = self._carry(message, only_its_length)[rank]
            if topic != _FAILED:
                raise ModelError(f"Rank {rank} failed: {cause.decode()}")
        elif len(set(topics)) > 1:
            self._all_know = True
            raise ModelError(
                "The ranks are out of step. Give all the same version of newsgraph and the same workspace."
            )
        return lengths

    def _carry(self, own: bytes, lengths: list[int], *, everywhere: bool = True) -> list[bytearray]:
        messages = [bytearray() for _ in lengths]
        for sender, length in enumerate(lengths):
            if length and (everywhere or self.rank in (0, sender)):
                messages[sender] = bytearray(own if sender == self.rank else length)
                content = torch.frombuffer(messages[sender], dtype=torch.uint8)
                with self._in_contact():
                    if everywhere:
                        distributed.broadcast(content, sender, self._group)
                    elif self.rank:
                        distributed.send(content, 0, self._group)
                    elif sender:
                        distributed.recv(content, sender, self._group)
        return messages

    @contextmanager
    def _in_contact(self) -> Iterator[None]:
        lost = f"Rank {self.rank} has lost contact with another rank. Check that one's machine, and run again."
        if self._lost:
            raise ModelError(lost)
        try:
            yield
        except RuntimeError as error:
            self._lost = True
            raise ModelError(lost) from error


def in_one_line(error: Exception) -> str:
    kind = "" if isinstance(error, NewsgraphError) else f"{type(error).__name__}: "
    return " ".join(f"{kind}{error}".split())


def _new_group(backend: str) -> distributed.ProcessGroup:
    """One of newsgraph's own, so that a script's other use of torch.distributed is not disturbed."""
    return cast(distributed.ProcessGroup, distributed.new_group(backend=backend, timeout=_PATIENCE))


def _packed(value: pa.Table | np.ndarray | np.generic) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, pa.Table):
        return msgspec.msgpack.Ext(_TABLE, to_stream(value))
    content = BytesIO()
    np.save(content, value, allow_pickle=False)
    return msgspec.msgpack.Ext(_ARRAY, content.getvalue())


def _unpacked(kind: int, content: memoryview) -> pa.Table | np.ndarray:
    return np.load(BytesIO(content)) if kind == _ARRAY else pa.ipc.open_stream(bytes(content)).read_all()
