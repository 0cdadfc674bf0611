import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from gnn.wefend.classifier import Course, Encodings, Examples, cosines
from gnn.wefend.linear import PENALTY, ridge
from gnn.wefend.selection import at_random, most_confident
from gnn.wefend.selector import Candidates, Selector, play
from gnn.wefend.settings import WefendSettings
from gnn.wefend.trials import Trials

CANDIDATES = 200


def world(flipped=0.0, given=120):
    """Candidates and then labelled rows. A flipped weak label is less sure than a right one."""
    random = np.random.default_rng(0)
    truth = random.integers(2, size=CANDIDATES + given)
    vectors = random.normal(size=(len(truth), 30)) + 0.2 * (2 * truth[:, None] - 1)
    wrong = random.random(CANDIDATES) < flipped
    sureness = np.where(wrong, -random.uniform(0.05, 0.4, CANDIDATES), random.uniform(0.6, 1, CANDIDATES))
    weak = Examples(np.arange(CANDIDATES), (1 + sureness * (2 * truth[:CANDIDATES] - 1)) / 2)
    labelled = Examples(np.arange(CANDIDATES, len(truth)), truth[CANDIDATES:].astype(float))
    return Encodings.dense(vectors.astype(np.float32)), weak, labelled, wrong


def refitted(encodings, course, settings):
    """Every row's score by scikit-learn, with the constant penalised like any weight."""
    examples, weights = course.weighted(settings)
    design = np.column_stack([encodings.vectors, encodings.terms.toarray(), np.ones(len(encodings))])
    model = Ridge(PENALTY, fit_intercept=False).fit(design[examples.rows], 2 * examples.targets - 1, weights)
    return model.predict(design), model.coef_


def trials_of(encodings, weak, given, held_out, settings):
    scores, _ = refitted(encodings, Course(given[~held_out]), settings)
    return Trials.around(encodings.products(), scores, weak, given, held_out, settings), scores


def test_ridge_agrees_with_scikit_learn():
    dense, weak, given, _ = world()
    encodings = Encodings(dense.vectors, sparse.random(len(dense), 50, 0.1, "csr", np.float32, 0))
    settings, course = WefendSettings(weak_weight=0.5), Course(given, weak)
    examples, weights = course.weighted(settings)
    solved = ridge(encodings[examples.rows], examples, weights, PENALTY)
    assert solved == pytest.approx(refitted(encodings, course, settings)[1], abs=1e-3)


@pytest.mark.parametrize("reward", ["accuracy", "auc"])
def test_a_trial_equals_retraining_from_scratch(reward):
    encodings, weak, given, _ = world(0.1, given=400)
    settings, held_out = WefendSettings(reward=reward, weak_weight=2.0), np.arange(len(given)) >= 20
    trials, before = trials_of(encodings, weak, given, held_out, settings)
    bag, judged = np.arange(150, 50, -1), given[held_out]
    kept = np.array([np.arange(100) % 3 > 0, np.zeros(100, bool)])
    after, _ = refitted(encodings, Course(given[~held_out], weak[bag[kept[0]]]), settings)

    assert trials.retrained(bag, kept)[0] == pytest.approx(after[judged.rows], abs=1e-3)
    figure = roc_auc_score if reward == "auc" else lambda truth, scores: np.mean(truth == (scores > 0))
    gain = figure(judged.targets, after[judged.rows]) - figure(judged.targets, before[judged.rows])
    assert gain > 0.02
    assert trials.rewards(bag, kept) == pytest.approx([gain, 0], abs=0.01 if reward == "auc" else 1e-9)


def test_states_and_decisions_follow_the_papers_definition():
    encodings, weak, _, _ = world(0.3)
    random = np.random.default_rng(1)
    bag = Candidates(weak.targets, random.random(CANDIDATES), cosines(encodings.products()))[np.arange(25)]
    policy, chances = Selector(WefendSettings(), 0).policy, random.random((3, 25))
    states, kept = play(policy, bag, chances, 0)

    for number in range(3):
        chosen = {}
        for place in range(25):
            nearest = max([0, *(bag.cosines[place, other] for other in chosen)])
            own = 2 * np.array([bag.annotator[place], bag.detector[place], nearest, bag.annotator[place] > 0.5]) - 1
            state = np.append(own, np.mean(list(chosen.values()), axis=0) if chosen else np.zeros(4))
            assert states[number, place] == pytest.approx(state, abs=1e-5)
            if policy(torch.tensor(state).float()).sigmoid() > chances[number, place]:
                chosen[place] = own
        assert np.flatnonzero(kept[number]).tolist() == list(chosen)


def game(settings):
    encodings, weak, given, wrong = world(0.3, given=220)
    trials, _ = trials_of(encodings, weak.hard(), given, np.arange(len(given)) >= 10, settings)
    opinions = np.where((weak.targets > 0.5) ^ wrong, 0.9, 0.1)
    return Candidates(weak.targets, opinions, cosines(encodings[weak.rows].products())), trials, wrong


def test_the_reward_alone_teaches_the_selector_to_drop_wrong_labels():
    settings = WefendSettings(prior=0.0, restraint=0.0, bag_size=20, bags=300, reward="accuracy")
    candidates, trials, wrong = game(settings)
    selector = Selector(settings, 0)
    before = selector.keep(candidates)
    selector.learn([(candidates, trials)], 0)
    after = selector.keep(candidates)
    assert before[~wrong].mean() - before[wrong].mean() < 0.1
    assert after[~wrong].mean() - after[wrong].mean() > 0.4


def test_the_target_trails_the_policy_and_plays_the_odd_bags(monkeypatch):
    settings = WefendSettings(bags=2, bag_size=10, tau=0.25)
    candidates, trials, _ = game(settings)
    selector, seen = Selector(settings, 0), []

    def watched(actor, *arguments):
        seen.append((actor, selector.policy[0].weight.detach().clone()))
        return play(actor, *arguments)

    monkeypatch.setattr("gnn.wefend.selector.play", watched)
    selector.learn([(candidates, trials)], 0)
    (even, start), (odd, moved) = seen
    assert (even, odd) == (selector.policy, selector.target)
    assert not torch.equal(start, moved)
    torch.testing.assert_close(selector.target[0].weight.detach(), 0.75 * start + 0.25 * moved)


def test_the_simple_filters_keep_their_share():
    probabilities = np.array([0.6, 0.1, 0.99, 0.4, 0.7, 0.8])
    assert probabilities[most_confident(probabilities, 0.5)].tolist() == [0.1, 0.99, 0.8]
    for size in range(7):
        assert most_confident(probabilities, size / 6).sum() == at_random(6, size / 6, 0).sum() == size
