import mmap

import numpy as np
import pytest

from gnn import arrays
from gnn.arrays import allocate, blocks, release
from gnn.text.cache import VectorCache
from graphdb.errors import InputError, ModelError


def is_mapped(array):
    return isinstance(array.base, mmap.mmap)


def test_only_an_array_past_the_limit_is_mapped_and_it_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSGRAPH_ARRAY_MB", "1")
    small, large = (allocate((rows, 250), np.float32, tmp_path) for rows in (1000, 1001))
    assert (is_mapped(small), is_mapped(large)) == (False, True)
    assert not large.any()
    assert not list(tmp_path.iterdir())


def test_values_outlive_a_release_and_blocks_cover_every_row(tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSGRAPH_ARRAY_MB", "0")
    monkeypatch.setattr(arrays, "_BYTES_PER_BLOCK", 1000)
    values, mapped = np.random.default_rng(0).random((103, 7)), allocate((103, 7), float, tmp_path)
    for rows in blocks(mapped):
        mapped[rows] += values[rows]
    release(mapped[5:].T)
    np.testing.assert_array_equal(mapped, values)
    assert not list(blocks(allocate((0, 7), float, tmp_path)))


def test_an_unusable_folder_or_limit_is_one_line(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NEWSGRAPH_ARRAY_MB", "0")
    with pytest.raises(ModelError, match="Make room there"):
        allocate((5,), float, tmp_path / "file" / "below")
    monkeypatch.setenv("NEWSGRAPH_ARRAY_MB", "lots")
    with pytest.raises(InputError, match="whole number"):
        allocate((5,), float, tmp_path)


def test_the_cache_fills_a_mapped_array_from_stored_and_new_vectors(tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSGRAPH_ARRAY_MB", "0")
    numbers, asked = np.random.default_rng(0).integers(3000, size=20_000), []

    def compute(texts):
        asked.extend(texts)
        return np.array([[int(text), 1] for text in texts])

    cache = VectorCache("numbers", tmp_path)
    cache.through([str(number) for number in range(1, 3000, 2)], compute, "Counting")
    rows = cache.through([str(number) if number else None for number in numbers], compute, "Counting")
    assert is_mapped(rows)
    np.testing.assert_array_equal(rows, np.column_stack([numbers, numbers > 0]))
    assert len(asked) == len(set(asked))
