"""A network's weights as safetensors, and one clear error for a saved model that cannot be read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import safetensors.torch
import torch
from safetensors import SafetensorError

from gnn.device import resolve_device
from graphdb.errors import InputError, ModelError


def to_bytes(tensors: Mapping[str, torch.Tensor]) -> bytes:
    # safetensors refuses tensors that share memory, as tied weights and cuDNN's recurrent layers do.
    layout = torch.contiguous_format
    copies = {name: tensor.detach().to("cpu", memory_format=layout, copy=True) for name, tensor in tensors.items()}
    return safetensors.torch.save(copies)


def from_bytes(content: bytes) -> dict[str, torch.Tensor]:
    return safetensors.torch.load(content)


@contextmanager
def reading_model(name: str, device: str = "cpu") -> Iterator[None]:
    """Report missing, damaged or mismatched model files as a `ModelError`."""
    resolve_device(device)  # A wrong device is the caller's to mend, and no sign of damage.
    try:
        yield
    except (KeyError, ValueError, TypeError, RuntimeError, SafetensorError, InputError) as error:
        raise ModelError(f"The saved {name} model is damaged or from another version; train it again.") from error
