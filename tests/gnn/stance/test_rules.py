import re
from importlib.resources import files

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from gnn.scores import macro_f1
from gnn.stance.cues import IN_POSTS, find_cues
from gnn.stance.features import describe
from gnn.stance.frozen import EFFORTS, FrozenStance
from gnn.stance.head import Features, Head, Recipe
from gnn.stance.rules import only_shares, sentiments
from graphdb.errors import ModelError

HEADLINE = "Deadly flood does not close the old harbour bridge - Daily Example"


def exchanges(*texts, story=HEADLINE):
    setting = {"story": story, "parent": "", "opens": False, "direct": True, "by_opener": False, "passes_on": True}
    return pa.Table.from_pylist([setting | {"text": text} for text in texts])


@pytest.mark.parametrize(
    ("text", "shares"),
    [
        ("Deadly flood does not close the old harbour bridge", True),
        ("RT @daily: DEADLY #FLOOD DOES NOT CLOSE OLD HARBOUR BRIDGE! \N{WATER WAVE} https://t.example via @x", True),
        ("Deadly flood does not close the old harb… https://t.example", True),
        ("Deadly flood does not close the old harbour bridge | Other Paper", True),
        ("https://t.example #news", True),
        ("Deadly flood does close the old harbour bridge", False),
        ("Deadly flood does not close the old harbour bridge?", False),
        ("Deadly flood does not close the old harbour bridge #FakeNews", False),
        ("Deadly flood does not close the old harbour bridge - Fake News", False),
        ("No: deadly flood does not close the old harbour bridge", False),
        ("Deadly flood does not close the old harbour bridge. False...", False),
        ("The old bridge", False),
    ],
)
def test_only_a_bare_headline_is_a_share(text, shares):
    assert only_shares(exchanges(text)).tolist() == [shares]


def test_bad_news_is_not_a_negative_tone():
    story = "Deadly attack kills ten"
    assert sentiments(exchanges(f"True. {story}", "True, and disgusting", story=story)) == ["neutral", "negative"]


@given(st.lists(st.text(), min_size=1, max_size=4), st.text())
def test_any_text_is_described_whatever_is_beside_it(texts, story):
    together, _ = describe(exchanges(*texts, story=story))
    assert np.isfinite(together).all()
    np.testing.assert_array_equal(together[-1:], describe(exchanges(texts[-1], story=story))[0])
    assert len(only_shares(exchanges(*texts, story=story))) == len(sentiments(exchanges(*texts, story=story)))


WORDS = ["is", "it", "not", "really", "true", "no", "fake", "isn't", "a", "made-up", "up", "é", "?", "2011", "from"]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), max_size=6))
def test_cues_are_found_where_their_patterns_match(texts):
    cues = IN_POSTS | {"opening": "^(?:no|is)"}
    for name, found in find_cues(texts, cues).items():
        assert found.tolist() == [bool(re.search(rf"\b(?:{cues[name]})\b", text, re.ASCII)) for text in texts]


@given(st.lists(st.text("ab ", max_size=16), min_size=1, max_size=4), st.text("ab ", max_size=16))
def test_own_words_leave_out_runs_of_three_from_the_story(texts, story):
    def own(said):
        runs = [start for start in range(len(said) - 2) if f" {' '.join(said[start : start + 3])} " in told]
        return [word for place, word in enumerate(said) if not any(0 <= place - start < 3 for start in runs)]

    told = f" {' '.join(story.split())} "
    assert describe(exchanges(*texts, story=story))[1].to_pylist() == [own(text.split()) for text in texts]


@pytest.mark.parametrize("seen", [[1], [0, 3], [0, 1, 3]])
def test_a_head_learns_the_classes_that_it_sees(seen):
    targets = np.tile(seen, 60)
    numbers = np.eye(4)[targets] + np.random.default_rng(0).normal(0, 0.1, (len(targets), 4))
    features = Features.of(numbers)
    probabilities = Head.fit(features, targets, np.ones(len(targets)), 4, Recipe(), 0).probabilities(features)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (probabilities.argmax(axis=1) == targets).all()
    assert not probabilities[:, 2].any()


def test_macro_f1_equals_scikit_learns():
    targets, predicted = np.random.default_rng(0).choice([0, 1, 4], (2, 50))
    assert macro_f1(targets, predicted) == pytest.approx(f1_score(targets, predicted, average="macro"))


def test_the_shipped_models_load_and_are_small():
    shipped = [FrozenStance.shipped(effort) for effort in EFFORTS]
    assert [(model.chosen.effort, model.languages) for model in shipped] == [(effort, ["en"]) for effort in EFFORTS]
    assert sum(len(content) for model in shipped for content in model.save().values()) < 5e6
    assert "CC BY 4.0" in files("gnn.stance").joinpath("shipped", "CREDIT.md").read_text()
    with pytest.raises(ModelError, match="damaged"):
        FrozenStance.load(shipped[0].save() | {"stance.safetensors": b"?"})
