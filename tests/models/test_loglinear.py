from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

import lmcourse as lm
from lmcourse.models.events import Events
from lmcourse.models.loglinear import pieces
from lmcourse.models.loglinear.features import Features
from lmcourse.models.loglinear.objective import Objective
from lmcourse.models.loglinear.templates import DEFAULT_TEMPLATES
from lmcourse.optimize import gradient_error

texts = st.lists(
    st.lists(st.sampled_from(["ab", "bb", "cab", "d"]), min_size=1, max_size=5),
    min_size=1,
    max_size=4,
)


def only_after_d(x):
    return x[-2] if x[-1] == "d" else None


TEMPLATES = (*DEFAULT_TEMPLATES, only_after_d)


def dense_phi(features, sentences):
    """(N, |V|, d) every feature vector, straight from the definition."""
    templates = {template.__name__: template for template in features.templates}
    named = features.describe(range(len(features)))
    padded = [("<s>",) * 4 + tuple(features.vocab.known(s)) for s in sentences]
    contexts = [s[i - 4 : i] for s in padded for i in range(4, len(s) + 1)]
    return np.array(
        [
            [
                [templates[t](x) == key and y == word for t, key, word in named]
                for y in features.vocab
            ]
            for x in contexts
        ],
        dtype=float,
    )


def objective_for(train, scored=None, templates=TEMPLATES):
    vocab = lm.Corpus.from_sentences(train).vocab
    features, _ = Features.of(Events.of(train, vocab), vocab, templates, 4)
    return Objective(features, Events.of(scored or train, vocab))


@given(texts, texts, st.integers(0, 999), st.sampled_from([0.1, 1, 12]))
def test_the_tree_equals_the_plain_sums(train, scored, seed, spread):
    objective = objective_for(train, scored)
    w = np.random.default_rng(seed).normal(scale=spread, size=len(objective.features))
    phi, events = dense_phi(objective.features, scored), np.arange(len(objective))
    log_q = log_softmax(phi @ w, axis=1)
    np.testing.assert_allclose(objective.log_probs(w), log_q[events, objective.targets], atol=1e-9)
    if spread <= 1:
        expected = np.einsum("ly,lyi->i", np.exp(log_q), phi) - phi[events, objective.targets].sum(
            0
        )
        np.testing.assert_allclose(
            objective.loss_and_gradient(w)[1], expected / len(events), atol=1e-10
        )


@given(texts, st.integers(0, 999))
def test_the_gradient_equals_finite_differences(train, seed):
    objective = objective_for(train)
    w = np.random.default_rng(seed).normal(size=len(objective.features))
    assert objective.loss_and_gradient(w)[0] == pytest.approx(objective.loss(w))
    assert gradient_error(objective.loss, lambda w: objective.loss_and_gradient(w)[1], w) < 1e-7


@pytest.mark.parametrize("batch_size", [1, 5, 18])
def test_sgd_equals_the_plain_loop(toy, batch_size):
    options = {"learning_rate": 0.3, "epochs": 2, "batch_size": batch_size, "l2": 0, "seed": 7}
    model = lm.LogLinearLM(optimizer="sgd", **options).fit(toy)
    phi, targets = dense_phi(model.features, toy.train), Events.of(toy.train, toy.vocab).targets
    w, rng = np.zeros(len(model.features)), np.random.default_rng(7)
    for _ in range(2):
        for batch in np.split(rng.permutation(18), range(batch_size, 18, batch_size)):
            q = np.exp(log_softmax(phi[batch] @ w, axis=1))
            gradient = np.einsum("ly,lyi->i", q, phi[batch]) - phi[batch, targets[batch]].sum(0)
            w -= 0.3 * gradient / len(batch)
    np.testing.assert_allclose(model.weights, w, atol=1e-12)


@pytest.mark.parametrize("optimizer", ["lbfgs", "gd"])
@pytest.mark.parametrize(
    ("l1", "l2"), [(0, 0.01), (0.03, 0), (0.02, 0.01), (0, [0.01, 0.1, 0.02, 0.05])]
)
def test_training_minimises_the_mean_loss_plus_the_penalties(toy, optimizer, l1, l2):
    options = {"templates": lm.LECTURE_TEMPLATES, "optimizer": optimizer, "epochs": 3000}
    model = lm.LogLinearLM(l1=l1, l2=l2, **options).fit(toy)
    w = model.weights
    l2 = np.repeat(np.broadcast_to(l2, 4), model.features.per_template())
    slope = (
        objective_for(toy.train, templates=lm.LECTURE_TEMPLATES).loss_and_gradient(w)[1]
        + 2 * l2 * w
    )
    np.testing.assert_allclose((slope + l1 * np.sign(w))[w != 0], 0, atol=1e-4)
    assert (np.abs(slope[w == 0]) <= l1 + 1e-4).all()
    assert (model.n_parameters < 50) == (l1 > 0)


@pytest.mark.parametrize("optimizer", ["lbfgs", "gd", "sgd"])
def test_a_heavy_l1_leaves_the_uniform_model(toy, optimizer):
    model = lm.LogLinearLM(l1=5, optimizer=optimizer).fit(toy)
    assert model.n_parameters == 0
    assert lm.perplexity(model, toy.train) == pytest.approx(7)


def test_sgd_with_l2_nears_the_full_batch_solution(toy):
    exact = lm.LogLinearLM(l2=0.01).fit(toy)
    rough = lm.LogLinearLM(l2=0.01, optimizer="sgd", learning_rate=0.01, epochs=2000).fit(toy)
    np.testing.assert_allclose(rough.weights, exact.weights, atol=0.03)


def test_early_stopping_keeps_the_best_epoch(small):
    model = lm.LogLinearLM(l2=0, patience=3).fit(small)
    curve = [row.valid for row in model.history]
    assert len(curve) == np.argmin(curve) + 1 + 3
    assert lm.perplexity(model, small.valid) == pytest.approx(min(curve))
    assert "Early stopping" in model.notes[0]

    run_on = lm.LogLinearLM(l2=0, early_stopping=False, epochs=20).fit(small)
    assert lm.perplexity(run_on, small.valid) == pytest.approx(run_on.history[-1].valid)
    assert run_on.history[-1].valid > min(curve)


def test_a_template_may_be_any_callable(toy):
    @dataclass
    class Suffix:
        length: int

        def __call__(self, x):
            return x[-1][-self.length :]

    assert len(lm.LogLinearLM(templates=[Suffix(2)]).fit(toy).features) == 11


def test_a_users_template_can_see_further(toy):
    def far(x):
        return x[-5]

    with pytest.raises(lm.CourseError, match=r"far failed.*raise context="):
        lm.LogLinearLM(templates=[far]).fit(toy)
    model = lm.LogLinearLM(templates=[far], context=5).fit(toy)
    assert model.largest_weights(1)[0][0] == ("far", "the", "</s>")


@pytest.mark.parametrize(
    ("template", "message"), [(list, "unhashable"), (lambda x: None, "no feature")]
)
def test_bad_templates_are_named(toy, template, message):
    with pytest.raises(lm.CourseError, match=message):
        lm.LogLinearLM(templates=[template]).fit(toy)


@pytest.mark.parametrize("optimizer", ["gd", "sgd"])
def test_divergence_stops_with_advice(small, optimizer):
    with pytest.raises(lm.CourseError, match="smaller learning_rate"):
        lm.LogLinearLM(optimizer=optimizer, learning_rate=1e6, l2=0).fit(small)


@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 20), ("gd", 50)])
def test_a_loss_that_rises_but_stays_finite_is_divergence(toy, optimizer, rate):
    with pytest.raises(lm.CourseError, match="the loss went up"):
        lm.LogLinearLM(optimizer=optimizer, learning_rate=rate, epochs=5).fit(toy)


def test_a_model_that_is_worse_than_uniform_on_validation_text_says_so():
    corpus = lm.Corpus.from_sentences([["a", "b"]] * 20, [["b", "a", "z"]])
    assert "worse than a uniform guess" in lm.LogLinearLM().fit(corpus).notes[-1]


@pytest.mark.parametrize("classes", [None, 5])
def test_the_walk_in_pieces_equals_the_whole_on_any_number_of_cores(small, monkeypatch, classes):
    model = lm.LogLinearLM(classes=classes, epochs=1).fit(small)
    events, w = Events.of(small.train, small.vocab), model.weights

    def walked(worth_cutting, cores):
        monkeypatch.setattr(pieces, "WORTH_CUTTING", worth_cutting)
        monkeypatch.setattr(pieces, "usable_cores", lambda: cores)
        objective = Objective(model.features, events)
        count = len(pieces.even_pieces(objective.tree.leaves, objective.cells))
        return count, np.append(objective.log_probs(w), objective.loss_and_gradient(w)[1])

    (one, whole), (four, alone), (_, together) = walked(np.inf, 1), walked(0, 1), walked(0, 3)
    assert (one, four) == (1, 4)
    np.testing.assert_allclose(alone, whole, rtol=0, atol=1e-11)
    np.testing.assert_array_equal(together, alone)
