"""Features of each quarter of a picture from a frozen timm network, each distinct picture encoded once."""

import json
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from safetensors.torch import load_file

from gnn.device import half_precision, resolve_device
from gnn.images.decoding import Fetch, decoded
from gnn.text.cache import VectorCache
from gnn.text.download import opened_model
from gnn.text.encoder import model_identity
from graphdb.errors import ModelError

DEFAULT_MODEL = "timm/resnet50.a1_in1k"
REGIONS = 4

_SIDE, _MARGIN = 224, 1 / 16
# Kernels are chosen by shape, so every pass has the same one, and a picture's features do not depend on its batch.
_PICTURES_PER_PASS = 8


class PictureEncoder:
    """Encodes with `model`, a convolutional timm model's name or folder, loaded only when the cache lacks a picture."""

    def __init__(self, model: str = DEFAULT_MODEL, *, device: str = "auto", cache_folder: Path | None = None) -> None:
        self.model = model
        self._device = resolve_device(device)
        self._cache = VectorCache(repr(("quarters", model_identity(model))), cache_folder)

    def encode(self, hashes: Sequence[str], fetch: Fetch) -> np.ndarray:
        """[pictures, regions, features] for one or more content hashes, with zeros for one that cannot be read."""
        rows = self._cache.through(hashes, lambda missing: self._compute(missing, fetch), "Encoding pictures")
        return rows.reshape(len(hashes), REGIONS, -1)

    @torch.inference_mode()
    def _compute(self, hashes: list[str], fetch: Fetch) -> np.ndarray:
        network, means, spreads = self._loaded
        features = np.zeros((len(hashes), REGIONS * network.num_features), np.float32)
        crops = ((place, _centre(picture)) for place, picture in decoded(hashes, fetch, 2 * _SIDE))
        while batch := dict(islice(crops, _PICTURES_PER_PASS)):
            pixels = np.zeros((_PICTURES_PER_PASS, _SIDE, _SIDE, 3), np.uint8)
            pixels[: len(batch)] = list(batch.values())
            inputs = ((torch.from_numpy(pixels).to(self._device) / 255 - means) / spreads).permute(0, 3, 1, 2)
            with half_precision(self._device):
                grid = network.forward_features(inputs)
            if grid.ndim != 4 or grid.shape[1] != network.num_features:
                raise ModelError(f"The model {self.model} is not convolutional. Choose one like {DEFAULT_MODEL}.")
            quarters = torch.nn.functional.adaptive_avg_pool2d(grid, 2).permute(0, 2, 3, 1).flatten(1)
            features[list(batch)] = quarters[: len(batch)].float().cpu().numpy()
        return features

    @cached_property
    def _loaded(self) -> tuple[Any, torch.Tensor, torch.Tensor]:
        """The network, and the means and spreads of the colours that it was trained on."""
        import timm

        with opened_model(self.model) as folder:
            config = json.loads((folder / "config.json").read_bytes())
            network = timm.models.model_entrypoint(config["architecture"])(num_classes=config["num_classes"])
            network.load_state_dict(load_file(folder / "model.safetensors"))
            means, spreads = (
                torch.tensor(config["pretrained_cfg"][name], device=self._device) for name in ("mean", "std")
            )
        return network.eval().to(self._device, memory_format=torch.channels_last), means, spreads


def _centre(picture: Image.Image) -> np.ndarray:
    """The middle 224 pixels of the picture at a shorter side of 256."""
    return np.asarray(ImageOps.fit(picture, (_SIDE, _SIDE), Image.Resampling.BICUBIC, bleed=_MARGIN))
