import numpy as np
import pyarrow as pa
import pytest
from scipy import special

from analytics.detection.blend import audience, process, retellings, stories
from analytics.detection.blend.calibration import Calibration
from analytics.detection.blend.detector import BlendDetector
from analytics.detection.blend.heads import _TRUST_NOISE, _solve_without
from analytics.detection.blend.kernels import invert
from analytics.detection.registry import find_task
from graphdb.errors import ModelError
from graphdb.graph import Graph
from graphdb.places import place_among

FAKE = find_task("fake")


def fitted(workspace, labels=None, **settings):
    detector = BlendDetector(fang_epochs=0, **settings)
    detector.fit(Graph(workspace.store), labels or FAKE.labels(workspace.store), FAKE.classes)
    return detector


def test_leaving_a_fold_out_equals_refitting_without_it():
    random = np.random.default_rng(0)
    points, signs = random.normal(size=(30, 4)), random.choice([-0.5, 0.5], 30)
    kernel, targets = (points @ points.T / 4).astype(np.float32), np.c_[-signs, signs]
    found = _solve_without(np.arange(5), kernel, invert(kernel, 0.5)[0], targets)

    def ridge(rows):
        return np.linalg.solve(kernel[np.ix_(rows, rows)] + 0.5 * np.eye(len(rows)), targets[rows])

    kept = np.arange(5, 30)
    alone = np.array([kernel[row, kept[kept != row]] @ ridge(kept[kept != row]) for row in kept])
    products = kernel[5:, 5:] * np.outer(alone, alone).reshape(25, 2, 25, 2).transpose(1, 3, 0, 2)
    system = products.transpose(2, 0, 3, 1).reshape(50, 50) + _TRUST_NOISE * np.eye(50)
    trust = (np.linalg.solve(system, (targets[kept] - alone).ravel()).reshape(25, 2) * alone).sum(axis=1)
    assert not found[:5].any()
    assert found[5:] == pytest.approx(np.c_[ridge(kept), trust], abs=1e-3)


def test_calibration_recovers_the_true_slope_and_bias():
    random = np.random.default_rng(0)
    scores = random.normal(0, 0.3, 20_000)
    truth = np.eye(2)[(random.random(len(scores)) < special.expit(7 * scores - 1)).astype(int)]
    calibration = Calibration.fit(np.c_[-scores, scores], truth)
    assert (2 * calibration.slope, *np.diff(calibration.biases)) == pytest.approx((7, -1), rel=0.05)


def test_ties_are_the_strongest_by_shared_accounts(week, monkeypatch):
    monkeypatch.setattr(audience, "NEIGHBOURS", 3)
    graph = Graph(week.store)
    ids = graph["articles"]["id"].to_pylist()
    pairs = graph["engagements"].select(["user", "article"]).to_pandas().drop_duplicates()
    pairs["weight"] = (pairs.groupby("user")["article"].transform("size") - 1.0) ** -0.5
    shared = pairs[pairs["article"] == ids[0]].merge(pairs[pairs["article"] != ids[0]], on="user")
    expected = shared.groupby("article_y")["weight_x"].sum()
    ties = audience.Audience(graph).ties(np.array([0]))
    assert list(ties.data) == pytest.approx([expected[ids[column]] for column in ties.indices], rel=0.01)
    assert sorted(ties.data) == pytest.approx(sorted(expected.nlargest(3)), rel=0.01)
    users = pairs["user"][pairs["article"] == ids[0]].tolist()
    by_user = shared[shared["article_y"].isin([ids[column] for column in ties.indices])].groupby("user")["weight_x"]
    crowd = audience.Audience(graph)
    strengths = crowd.tie_strengths(np.zeros(len(users), int), place_among(pa.array(users), crowd.user_ids))
    assert list(strengths) == pytest.approx(list(by_user.sum().reindex(users, fill_value=0)), rel=0.01)


def test_a_new_event_gets_one_score_by_any_route_and_its_effects_add_up(week, monkeypatch):
    monkeypatch.setattr(audience, "NEIGHBOURS", 2)
    monkeypatch.setattr(process, "_PART", 15)
    graph, labels = Graph(week.store), FAKE.labels(week.store)
    articles = graph["articles"].to_pandas().sort_values("id")
    new = articles["id"][articles["event"] == articles["event"].iloc[0]]
    detector = fitted(week, labels.filter(~np.isin(labels["id"], new)))
    ids = pa.array([*new[:2], *articles["id"].drop(new.index)[:2]], pa.string())
    whole = detector.predict(graph, ids, explain=True)

    loaded = BlendDetector.load(detector.save())
    for at in (0, 2):
        part = loaded.predict(loaded.neighbourhood(graph, ids[at : at + 1]), ids[at : at + 1])
        assert part.probabilities[0] == pytest.approx(whole.probabilities[at], abs=1e-5)

    effects = whole.evidence["evidence"].to_pandas().groupby("id")["effect"].sum()[ids.to_pylist()]
    base = special.logit(whole.probabilities[:, 1]) - effects.to_numpy()
    assert base[[0, 2]] == pytest.approx(base[[1, 3]], abs=1e-3)
    assert base[0] != pytest.approx(base[2], abs=1e-3)


def test_a_pass_in_small_parts_on_mapped_arrays_gives_the_same_scores(week, monkeypatch):
    monkeypatch.setattr(retellings, "_MOST_COMPARED", 6)
    graph, detector = Graph(week.store), fitted(week)
    ids = graph["articles"]["id"].combine_chunks()
    at_once = detector.predict(graph, ids).probabilities
    monkeypatch.setattr(stories, "_ROWS_AT_ONCE", len(ids) // 3)
    monkeypatch.setattr(audience, "_PAIRS_AT_ONCE", 500)
    monkeypatch.setenv("NEWSGRAPH_ARRAY_MB", "0")
    assert detector.predict(graph, ids).probabilities == pytest.approx(at_once, abs=1e-5)


def test_evidence_that_an_article_lacks_plays_no_part(week):
    detector = fitted(week)
    rows = [{"id": "text", "title": "Leaked memo: the flood was planned"}, {"id": "bare", "title": None}]
    week.store.upsert("articles", pa.Table.from_pylist(rows))
    prediction = detector.predict(Graph(week.store), pa.array(["text", "bare"]), explain=True)
    assert prediction.evidence["evidence"].select(["id", "evidence"]).to_pylist() == [
        {"id": "text", "evidence": "text"}
    ]
    assert prediction.probabilities[0, 1] > prediction.probabilities[1, 1]


def test_a_saved_model_names_no_account_and_damage_is_reported(week):
    files = fitted(week, text_model="none").save()
    users = week.store.read("users", ["id"])["id"].to_pylist()
    assert not any(user.encode() in content for user in users[:50] for content in files.values())
    with pytest.raises(ModelError, match="train it again"):
        BlendDetector.load(files | {"views.safetensors": b"broken"})
