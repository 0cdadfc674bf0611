from collections import Counter
from itertools import product
from random import Random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analytics.coordination import chance, coshares
from analytics.coordination.lookalikes import similar_texts
from graphdb.errors import InputError
from tests.analytics.posting import load, post


@given(st.integers(1, 500), st.floats(1e-6, 600))
def test_surprise_never_exceeds_the_exact_poisson_tail(count, mean):
    exact = -stats.poisson.logsf(count - 1, mean)
    [ours] = chance.poisson_surprise(np.array([count]), np.array([mean]))
    assert ours <= exact + 1e-6
    if count > 3 * mean and np.isfinite(exact):
        assert ours == pytest.approx(exact, abs=0.1)


@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=30))
def test_discoveries_are_those_of_benjamini_and_hochberg(values):
    adjusted = stats.false_discovery_control(values)
    clear = np.abs(adjusted - chance.FALSE_DISCOVERY_RATE) > 1e-9
    ours = chance.discoveries(-np.log(values) - np.log(len(values)))
    assert (ours == (adjusted <= chance.FALSE_DISCOVERY_RATE))[clear].all()


@given(st.lists(st.floats(0.001, 0.999), min_size=1, max_size=6))
def test_the_likelihood_ratio_averages_one_under_chance(chances):
    chances, outcomes = np.array(chances), np.array(list(product([False, True], repeat=len(chances))))
    owners, trials = np.nonzero(outcomes)
    ratios = np.exp(chance.evidence(owners, chances[trials], (~outcomes).sum(axis=1), chance.TURNOUTS))
    assert ratios @ np.where(outcomes, chances, 1 - chances).prod(axis=1) == pytest.approx(1)


def test_texts_are_alike_despite_case_links_mentions_and_a_changed_word():
    texts = [
        "Officials hid the report on the poisoned water supply for three whole years",
        "@ann OFFICIALS hid the report, on the poisoned water supply, for three whole years! https://t.co/x",
        "Officials hid the report on the poisoned water supply for three whole decades",
        "The bakery on the corner opens for three hours on Sundays",
        "good morning",
    ]
    sets = similar_texts(pa.array(texts), np.arange(len(texts)))
    assert sets[0] == sets[1] == sets[2] != sets[3]
    assert sets[4] == -1


def test_coshares_match_a_count_by_hand(store, monkeypatch):
    random = Random(0)
    rows = [(f"u{random.randrange(8)}", f"t{random.randrange(6)}", random.randrange(900)) for _ in range(150)]
    load(store, posts=[post(f"p{n}", user, time, repost_of=item) for n, (user, item, time) in enumerate(rows)])
    expected = Counter(
        (user, other)
        for user, item, time in rows
        for other in {who for who, what, when in rows if who != user and what == item and abs(when - time) <= 30}
    )
    counted = coshares.count_coshares(store, kind="repost", window=30, min_weight=2).to_pylist()
    assert {(row["user"], row["target"]): row["weight"] for row in counted} == {
        pair: weight for pair, weight in expected.items() if weight >= 2
    }
    monkeypatch.setattr(coshares, "MOST_COINCIDENCES", 100)
    with pytest.raises(InputError, match="Shorten --window"):
        coshares.count_coshares(store)
