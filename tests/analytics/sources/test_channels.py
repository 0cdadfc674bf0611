import io
import wave

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.sources.channels import audio
from analytics.sources.channels.links import Links
from analytics.sources.channels.reader import Reader
from analytics.sources.channels.sharers import common_sharers
from analytics.sources.channels.style import STYLE_NAMES, style_vectors
from analytics.sources.settings import SourceSettings
from gnn.text.encoder import TextEncoder
from graphdb.files import put_media
from graphdb.graph import Graph


def reader(store, *ids, **settings):
    return Reader(Graph(store), pa.array(ids), SourceSettings(**settings), "auto", "cpu", None)


def tone(hertz, seconds, rate):
    phase = 2 * np.pi * hertz * np.arange(seconds * rate) / rate
    samples = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, rate // 2 // hertz))
    with wave.open(content := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes((samples * 8_000).astype("<i2").tobytes())
    return content.getvalue()


def test_style_counts_what_it_names():
    style = dict(zip(STYLE_NAMES, style_vectors(["SHOCKING hoax! We hate it, she said."])[0], strict=True))
    once = ("exclamations", "commas", "shouted_words", "sensational", "conspiracy", "first_plural", "reporting")
    assert [style[name] for name in once] == pytest.approx([1 / 7] * len(once))
    assert np.exp([style["log_words"], style["log_sentence_words"]]) == pytest.approx([7, 3.5])
    assert style["valence"] < 0 == style["hedges"]


@given(st.text())
def test_any_text_has_a_whole_style_or_none(text):
    finite = np.isfinite(style_vectors([text]))
    assert finite.all() or not finite.any()


def test_articles_lose_their_outlets_name_and_boilerplate(store, put):
    texts = [f"The Daily Planet reports story {n}.\nSubscribe now" for n in range(3)]
    put(store, "articles", [{"id": text, "source": "dailyplanet.com", "text": text} for text in texts])
    assert sorted(reader(store, "dailyplanet.com").texts("articles")[1]) == [
        f"The outlet reports story {n}." for n in range(3)
    ]
    assert len(reader(store, "dailyplanet.com", items=2).texts("articles")[1]) == 2


def test_each_kind_of_material_makes_its_channels_for_those_that_have_it(store, put):
    put(store, "sources", [{"id": "a", "description": "Local news", "wikipedia": "A paper"}, {"id": "b"}])
    put(store, "users", [{"id": "u", "description": "Gardener"}])
    put(store, "source_follows", [{"user": "u", "target": "b"}])
    items = [
        {"source": "a", "channel": "youtube", "text": "Watch this", "numbers": [10, 1]},
        {"source": "a", "channel": "youtube", "numbers": [30, np.nan]},
        {"source": "a", "channel": "youtube", "numbers": [1, 2, 3]},
        {"source": "a", "channel": "captions", "text": "Good evening"},
        {"source": "b", "channel": "followers", "text": "Nurse"},
        {"source": "b", "channel": "audience_bands", "numbers": [1, 1, 2, 0, 0]},
    ]
    put(store, "source_items", [item | {"id": str(n)} for n, item in enumerate(items)])
    put(store, "features", [{"node": node, "channel": "given", "vector": [x, 0]} for node, x in (("a", 0), ("b", 2))])
    found = reader(store, "a", "b")
    channels = {name: found.read(name) for name in found.names()}
    having = [{name for name, channel in channels.items() if row in channel.rows} for row in (0, 1)]
    assert having[0] == {
        *("description.text", "wikipedia.text", "captions.text", "captions.style"),
        *("youtube.text", "youtube.style", "youtube.numbers"),
    }
    assert having[1] == {"followers.text", "audience_bands.numbers", "features.given"}
    assert channels["youtube.numbers"].vectors.tolist() == [[20, 1]]
    assert channels["audience_bands.numbers"].vectors.tolist() == [[0.25, 0.25, 0.5, 0, 0]]
    bios = TextEncoder(device="cpu", cache_folder=store.cache_folder()).encode(["Gardener", "Nurse"])
    assert channels["followers.text"].vectors[0] == pytest.approx(bios.mean(axis=0), abs=0.02)


def test_opensmile_hears_the_pitch_at_any_sample_rate(store, put, caplog):
    opensmile = pytest.importorskip("opensmile")
    sounds = {"a": tone(160, 16, 16_000), "b": tone(220, 31, 22_050), "short": tone(120, 3, 8_000), "bad": b"ID3 no"}
    keys = dict(zip(sounds, put_media(store, list(sounds.values())), strict=True))
    put(store, "source_items", [{"id": id, "source": id, "channel": "youtube", "media": keys[id]} for id in keys])
    channel = reader(store, *sounds).read("youtube.audio")
    pitch = opensmile.Smile(opensmile.FeatureSet.IS09).feature_names.index("F0_sma_amean")
    assert (channel.rows.tolist(), channel.vectors.shape) == ([0, 1], (2, 384))
    assert channel.vectors[:, pitch] == pytest.approx([160, 220], rel=0.05)
    assert "2 recordings" in caplog.text


def test_without_the_extra_audio_is_absent_and_the_remedy_is_named(store, put, caplog, monkeypatch):
    monkeypatch.setattr(audio, "find_spec", lambda _name: None)
    put(store, "source_items", [{"id": "1", "source": "a", "channel": "youtube", "media": "0"}])
    assert not len(reader(store, "a").read("youtube.audio").rows)
    assert ".[audio]" in caplog.text


def test_reach_is_the_sum_of_the_normalised_adjacencys_powers(store, put):
    put(store, "sources", [{"id": id} for id in "abcde"])
    put(store, "audiences", [{"source": source, "target": target} for source, target in ("ab", "ba", "bc", "ee")])
    put(store, "citations", [{"source": "c", "target": "d", "weight": 7}])
    edges = np.diag([2.0, 1, 1], 1) + np.diag([2.0, 1, 1], -1)
    spread = 0.95 * edges / np.sqrt(np.outer(edges.sum(0), edges.sum(0)))
    expected = sum(np.linalg.matrix_power(spread, power) for power in range(1, 21)) * (1 - np.eye(4))
    anchors = pa.table({"id": ["a", "d", "gone"], "column": [0, 1, 2]})
    reach = Links(Graph(store)).reach(pa.array(list("abcde")), anchors)
    assert reach == pytest.approx(np.pad(expected[:, [0, 3]], (0, 1)), abs=1e-5)


def test_sharers_link_outlets_and_stances_average_over_articles(store, put):
    put(store, "articles", [{"id": id, "source": id[0]} for id in ("a1", "a2", "b1", "c1")])
    reactions = [
        ("u", "a1", "share"),
        ("u", "b1", None),
        ("u", "c1", "deny"),
        ("v", "a1", "deny"),
        ("w", "a2", "share"),
    ]
    rows = [{"user": user, "article": article, "key": "", "stance": stance} for user, article, stance in reactions]
    put(store, "engagements", rows)
    pairs = {(row["source"], row["target"]): row["weight"] for row in common_sharers(Graph(store)).to_pylist()}
    assert pairs == pytest.approx({("a", "b"): 0.5**0.5, ("b", "a"): 0.5**0.5})
    assert reader(store, "a", "b").read("graph.stances").vectors.tolist() == [[0, 0.25, 0, 0, 0.75]]


def test_the_accounts_that_span_most_outlets_are_dropped_first(store, put, monkeypatch):
    follows = {"narrow": "ab", "wide": "abc"}
    put(store, "source_follows", [{"user": user, "target": id} for user, ids in follows.items() for id in ids])
    monkeypatch.setattr("analytics.sources.channels.sharers._MOST_PAIRS", 2**2 + 3**2 - 1)
    pairs = {(row["source"], row["target"]): row["weight"] for row in common_sharers(Graph(store)).to_pylist()}
    assert pairs == {("a", "b"): 0.5, ("b", "a"): 0.5}
