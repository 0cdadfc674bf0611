"""openSMILE's acoustic descriptors, averaged over a recording's 15-second segments."""

import io
import logging
from importlib.util import find_spec

import numpy as np

from gnn.text.cache import VectorCache
from graphdb.graph import Graph

log = logging.getLogger("newsgraph")

_SEGMENT_SECONDS = 15
_MOST_SEGMENTS = 20
_SAMPLE_RATE = 16_000


def audio_vectors(graph: Graph, hashes: list[str]) -> np.ndarray:
    """A row for each recording; NaN for one that is shorter than a segment or cannot be decoded."""
    if not find_spec("opensmile"):
        log.warning('Audio is left out. In the clone of newsgraph, `pip install ".[audio]"` adds openSMILE to read it.')
        return np.full((len(hashes), 1), np.nan, np.float32)
    cache = VectorCache(repr(("IS09", _SEGMENT_SECONDS, _MOST_SEGMENTS, _SAMPLE_RATE)), graph.cache_folder)
    vectors = cache.through(hashes, lambda missing: _describe(graph, missing), "Describing audio")
    if unusable := int(np.isnan(vectors).all(axis=1).sum()):
        log.warning(
            "Left out: %s recordings that are under %d seconds long, or not WAV, FLAC, Ogg, MP3 or AIFF.",
            f"{unusable:,}",
            _SEGMENT_SECONDS,
        )
    return vectors


def _describe(graph: Graph, hashes: list[str]) -> np.ndarray:
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.IS09, opensmile.FeatureLevel.Functionals)
    vectors = np.full((len(hashes), smile.num_features), np.nan, np.float32)
    for row, key in enumerate(hashes):
        if segments := _segments(graph.media([key]).get(key, b"")):
            vectors[row] = np.mean([smile(segment, _SAMPLE_RATE).ravel() for segment in segments], axis=0)
    return vectors


def _segments(content: bytes) -> list[np.ndarray]:
    """The first whole segments, in mono and at one rate, so that descriptors compare across recordings."""
    import soundfile
    from scipy.signal import resample_poly

    try:
        with soundfile.SoundFile(io.BytesIO(content)) as sound:
            length = _SEGMENT_SECONDS * sound.samplerate
            whole = min(sound.frames // length, _MOST_SEGMENTS)
            blocks = sound.blocks(length, frames=whole * length, dtype="float32", always_2d=True)
            return [resample_poly(block.mean(axis=1), _SAMPLE_RATE, sound.samplerate).clip(-1, 1) for block in blocks]
    except soundfile.SoundFileError:
        return []
