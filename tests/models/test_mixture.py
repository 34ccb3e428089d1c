import numpy as np
import pytest

import lmcourse as lm


def test_the_weights_are_the_best_on_validation_and_the_models_are_untouched(small):
    models = [lm.NGramLM(order=n, smoothing="add-k", k=0.01).fit(small) for n in (1, 2)]
    a, b = (np.exp(model.log_probs(small.valid)) for model in models)
    grid = np.linspace(0, 1, 1001)
    best = grid[np.argmax([np.log(w * a + (1 - w) * b).sum() for w in grid])]
    mixture = lm.Mixture(models).fit(small)
    np.testing.assert_allclose(mixture.weights, [best, 1 - best], atol=1e-3)
    np.testing.assert_array_equal(np.exp(models[0].log_probs(small.valid)), a)


def test_without_validation_text_it_weighs_evenly_and_says_so(toy):
    mixture = lm.Mixture([lm.NGramLM(order=n).fit(toy) for n in (1, 2, 3)]).fit(toy)
    np.testing.assert_allclose(mixture.weights, 1 / 3)
    assert "weigh the same" in mixture.notes[0]


def test_events_that_every_model_rules_out_do_not_spoil_the_weights(small):
    models = [lm.NGramLM(order=n, smoothing="mle").fit(small) for n in (2, 3)]
    mixture = lm.Mixture(models).fit(small)
    assert mixture.weights.sum() == pytest.approx(1)
    assert lm.perplexity(mixture, small.valid) == np.inf


def test_what_cannot_be_mixed_is_refused(toy, small):
    model = lm.NGramLM().fit(toy)
    for models, message in [
        ([], "list of trained"),
        (model, "list of trained"),
        ([model, lm.NGramLM()], "not trained"),
        ([model, lm.NGramLM().fit(small)], "different vocabularies"),
    ]:
        with pytest.raises(lm.CourseError, match=message):
            lm.Mixture(models)
    with pytest.raises(lm.CourseError, match="another vocabulary"):
        lm.Mixture([model]).fit(small)


def test_refitting_a_member_leaves_the_mixture_as_it_was(toy, small):
    model = lm.NGramLM().fit(toy)
    mixture = lm.Mixture([model]).fit(toy)
    before = mixture.log_probs(toy.train)
    model.fit(small)
    np.testing.assert_array_equal(mixture.log_probs(toy.train), before)
