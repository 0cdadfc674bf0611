import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from gnn.text.clean import clean, prose
from gnn.text.language import language
from gnn.text.tfidf import Tfidf, words

TEXTS = ["the bridge is shut the bridge", "The bridge is open", "rain shut the road", "rain rain rain", "nothing"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"words": (1, 2)}, {"ngram_range": (1, 2)}),
        ({"words": None, "characters": (2, 4)}, {"analyzer": "char_wb", "ngram_range": (2, 4)}),
    ],
)
def test_rows_equal_scikit_learns(ours, theirs):
    tfidf = Tfidf(**ours).fit(TEXTS)
    reference = TfidfVectorizer(min_df=2, sublinear_tf=True, **theirs).fit(TEXTS)
    assert sorted(tfidf.terms) == sorted(reference.vocabulary_)
    expected = reference.transform(TEXTS).toarray()[:, [reference.vocabulary_[term] for term in tfidf.terms]]
    np.testing.assert_allclose(tfidf.transform(TEXTS).toarray(), expected, atol=1e-6)


@given(st.lists(st.one_of(st.none(), st.text(), st.sampled_from(TEXTS)), max_size=8))
def test_order_and_saving_change_nothing(texts):
    settings = {"characters": (2, 3), "min_df": 1, "max_features": 20}
    rows = Tfidf(**settings).fit_transform(texts).toarray()
    reloaded = Tfidf.load(Tfidf(**settings).fit(texts[::-1]).save())
    np.testing.assert_array_equal(reloaded.transform(texts).toarray(), rows)
    assert rows.shape == (len(texts), reloaded.dimensions)
    assert set(np.linalg.norm(rows, axis=1).round(4)) <= {0, 1}


def test_words_of_other_scripts():
    assert words("这是谣言 iPhone!") == ["这", "是", "谣", "言", "iphone", "!"]
    assert words("यह झूठ है") == ["यह", "झूठ", "है"]
    assert words("Isn\N{RIGHT SINGLE QUOTATION MARK}t it?") == ["isn't", "it", "?"]


def test_cleaning():
    post = "@ann@social.example Q&amp;A\nat https://t.example/a?b=1, mail x@y.example"
    assert clean(post) == "@user Q&A at URL mail x@y.example"
    assert prose(post) == "Q&A at mail x@y.example"
    assert clean(None) == ""


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_has_a_language_or_none(text):
    assert language(text) != "un"
