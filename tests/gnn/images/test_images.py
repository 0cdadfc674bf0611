import io

import numpy as np
import pytest
from PIL import Image
from scipy.sparse.csgraph import connected_components

from gnn.images.decoding import decoded
from gnn.images.encoder import PictureEncoder
from gnn.images.fingerprints import COARSE_DISTANCE, DISTANCE, group_numbers
from graphdb.errors import ModelError


def saved(picture, format="PNG", **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def noise(seed, size=(40, 30)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), np.uint8))


def test_pictures_are_decoded_as_a_viewer_shows_them():
    (turned := Image.Exif())[0x0112] = 6
    files = {
        "turned": saved(noise(0), "JPEG", exif=turned),
        "clear": saved(Image.new("RGBA", (4, 4), (0, 0, 0, 0))),
        "cut": saved(noise(0))[:200],
        "deep": saved(Image.new("I;16", (4, 4), 0x8000)),
        **{format: saved(noise(0), format) for format in ("GIF", "WEBP", "BMP", "TIFF", "AVIF")},
    }
    names = [*files, "missing"]
    found = {names[place]: picture for place, picture in decoded(names, lambda _: files, 100)}
    assert set(names) - set(found) == {"cut", "missing"}
    assert {picture.mode for picture in found.values()} == {"RGB"}
    assert found["turned"].size == (30, 40)
    assert [found[name].getpixel((0, 0)) for name in ("clear", "deep")] == [(255, 255, 255), (128, 128, 128)]


def test_features_are_timms_whatever_the_batch_and_are_computed_once(tmp_path):
    import timm
    import torch

    pictures = [noise(seed, (4, 4)).resize((256, 256)) for seed in range(3)]
    files = {str(number): saved(picture) for number, picture in enumerate(pictures)}
    encoder = PictureEncoder(cache_folder=tmp_path)
    together = encoder.encode(list(files), lambda _: files)
    assert np.array_equal(encoder.encode(["again"], lambda _: {"again": files["2"]})[0], together[2])
    assert np.array_equal(PictureEncoder(cache_folder=tmp_path).encode(["1"], pytest.fail)[0], together[1])

    stock = timm.create_model(encoder.model.removeprefix("timm/"), pretrained=True).eval()
    prepare = timm.data.create_transform(224, crop_pct=0.875, interpolation="bicubic")
    with torch.no_grad():
        corner = stock.forward_features(prepare(pictures[0])[None])[0, :, :4, 3:].mean(dim=(1, 2))
    assert np.corrcoef(together[0, 1], corner)[0, 1] > 0.98


def test_a_folder_that_is_no_image_model_is_named(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"")
    with pytest.raises(ModelError, match="cannot be loaded"):
        PictureEncoder(str(tmp_path), cache_folder=tmp_path / "cache").encode(["a"], lambda _: {})


def test_groups_are_those_of_comparing_every_pair():
    random = np.random.default_rng(0)
    bits = (random.random((150, 256)) < 0.5)[np.arange(600) % 150]
    bits ^= random.random(bits.shape) < random.uniform(0, 0.18, (600, 1))
    differing = bits[:, None] != bits
    matches = (differing[..., :64].sum(axis=2) <= COARSE_DISTANCE) & (differing.sum(axis=2) <= DISTANCE)
    count, expected = connected_components(matches)
    found = group_numbers(np.packbits(bits, axis=1).view(np.uint64))
    assert 200 < count < 550
    assert np.array_equal(found[:, None] == found, expected[:, None] == expected)
