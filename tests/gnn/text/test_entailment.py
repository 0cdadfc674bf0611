import numpy as np

from gnn.text.download import model_folder
from gnn.text.entailment import CLASSES, MODEL, Entailment
from gnn.text.sentences import first_sentences

PREMISES = ["The bridge is closed.", "A man eats pizza.", "A man eats pizza."]
HYPOTHESES = ["The bridge is open.", "Someone is eating.", "The man is very hungry."]


def test_logits_agree_with_the_float_model_whatever_the_batch(tmp_path):
    from sentence_transformers import CrossEncoder

    logits = Entailment(tmp_path).judge(PREMISES, HYPOTHESES)
    assert tuple(CLASSES[best] for best in logits.argmax(axis=1)) == CLASSES
    stock = CrossEncoder(str(model_folder(MODEL)), device="cpu").predict(list(zip(PREMISES, HYPOTHESES, strict=True)))
    np.testing.assert_allclose(logits, stock, atol=0.4)
    np.testing.assert_array_equal(Entailment(tmp_path / "alone").judge(PREMISES[:1], HYPOTHESES[:1]), logits[:1])


def test_sentences_end_where_a_reader_would_stop():
    body = 'By A. Writer\nThe U.S. Senate met on Monday. "Nothing was decided there." More talks will follow soon.'
    assert first_sentences(body, 2) == ["The U.S. Senate met on Monday.", '"Nothing was decided there."']
    assert first_sentences(None, 3) == [""]
