"""The cache computes its formula, and learns only its four numbers, on validation text."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from scipy.special import expit

import lmcourse as lm
from lmcourse.evaluate import cross_entropy
from lmcourse.models.neural import cache
from lmcourse.models.neural.cache import Tuned
from tests.models.modules import Gru, scrambled

TINY = {"embedding_size": 8, "hidden_size": 8, "epochs": 1}
NETWORKS = {
    "lstm": lambda: lm.RNNLM(**TINY),
    "lstm across": lambda: lm.RNNLM(across_sentences=True, **TINY),
    "transformer across": lambda: lm.TransformerLM(across_sentences=True, window=6, **TINY),
    "bengio": lambda: lm.BengioLM(**TINY),
    "own": lambda: lm.TorchLM(Gru, epochs=1),
}
TEXT = [
    sentence.split()
    for sentence in ("the cat chased the cat", "", "yak dog", "the mouse chased the yak dog the")
]


@pytest.fixture(scope="module")
def network(toy):
    return scrambled(NETWORKS["lstm across"]().fit(toy))


def cached(network, toy, **settings):
    model = lm.CacheLM(network, **settings).fit(toy)
    model.tuned = Tuned(sharpness=3.0, fading=0.7, trust=0.4, bias=-0.5)
    return model


def state_of(network, context, earlier):
    """The vector that the cache compares. A user's module shows only its distribution."""
    if isinstance(network, lm.TorchLM):
        return np.sqrt(network.next_word_probs(context))
    return network._predictor(earlier)(context).h[-1].detach().double().numpy()


def plain_cache(network, text, window, tuned):
    """Each event's word, and its distribution."""
    memory, found = [], []
    for number, words in enumerate(text):
        for position, y in enumerate(network.vocab.ids([*words, "</s>"])):
            h = state_of(network, words[:position], text[:number])
            q = network._distribution(words[:position], text[:number])
            weights = np.zeros(len(q))
            for distance, (h_i, y_i) in enumerate(reversed(memory[-window:]), start=1):
                cosine = h @ h_i / np.linalg.norm(h) / np.linalg.norm(h_i)
                weights[y_i] += np.exp(tuned.sharpness * (cosine - 1)) / distance**tuned.fading
            if memory:
                share = 0.99 * expit(tuned.bias + tuned.trust * np.log(weights.sum()))
                q = (1 - share) * q + share * weights / weights.sum()
            memory.append((h, y))
            found.append((y, q))
    return found


@pytest.mark.parametrize("name", NETWORKS)
def test_it_is_its_formula(toy, name):
    network = scrambled(NETWORKS[name]().fit(toy))
    for window in (1, 4, 11, 2000):
        model = cached(network, toy, window=window)
        plain = plain_cache(network, TEXT, window, model.tuned)
        expected = np.log([q[y] for y, q in plain])
        np.testing.assert_allclose(model.log_probs(TEXT), expected, atol=1e-4)
        read = model._reader(TEXT[:-1])
        for position, (_, q) in enumerate(plain[-len(TEXT[-1]) - 1 :]):
            context = TEXT[-1][:position]
            for found in (model.next_word_probs(context, earlier=TEXT[:-1]), read(context)):
                np.testing.assert_allclose(found, q, atol=1e-5)


@pytest.mark.parametrize("window", [3, 40, 2000])
def test_the_sizes_of_blocks_and_batches_do_not_matter(network, toy, monkeypatch, window):
    model = cached(network, toy, window=window)
    usual = model.log_probs(TEXT * 4)
    for pairs, batch in [(1, 3), (200, 17)]:
        monkeypatch.setattr(cache, "_PAIRS_AT_ONCE", pairs)
        monkeypatch.setattr(cache, "SCORING_BATCH", batch)
        np.testing.assert_allclose(model.log_probs(TEXT * 4), usual, atol=1e-5)


def test_a_long_sentence_is_scored_in_full_in_blocks_of_a_fixed_size(network, toy, monkeypatch):
    model, attend, held = cached(network, toy, window=20), cache._attend, []

    def watched(cosines, tuned):
        held.append(cosines.untyped_storage().nbytes())  # With all that it is a view of.
        return attend(cosines, tuned)

    monkeypatch.setattr(cache, "_attend", watched)
    largest = []
    for count in (600, 2400):
        words = np.random.default_rng(0).choice(toy.vocab.words[2:], count).tolist()
        found = model.log_probs([words])
        assert found.shape == (count + 1,)
        for i in (20, 21, 256, 257, count - 1):
            expected = model.next_word_probs(words[:i])[toy.vocab[words[i]]]
            assert found[i] == pytest.approx(np.log(expected), abs=1e-4)
        largest.append(max(held))
        held.clear()
    assert largest[0] == largest[1]


def test_every_word_stays_possible_however_far_the_cache_is_trusted(network, toy):
    model = cached(network, toy)
    model.tuned = Tuned(bias=1000.0)
    earlier = [["the"] * 9]
    ratio = model.next_word_probs([], earlier=earlier) / network.next_word_probs(
        [], earlier=earlier
    )
    assert ratio.min() == pytest.approx(0.01)


def test_it_is_tuned_on_validation_text_alone(network, toy):
    def tuned(train, valid, test):
        return lm.CacheLM(network).fit(lm.Corpus(train, valid, test, toy.vocab)).tuned

    usual = tuned(toy.train, TEXT * 3, TEXT)
    assert tuned(TEXT, TEXT * 3, toy.train) == usual
    assert tuned(toy.train, toy.train, TEXT) != usual


def test_tuning_finds_a_minimum_of_the_validation_perplexity(small):
    network = lm.BengioLM(**TINY).fit(small)
    model = lm.CacheLM(network, window=100).fit(small)
    best, found = model.tuned, lm.perplexity(model, small.valid)
    assert (found < lm.perplexity(network, small.valid), model.notes) == (True, [])
    for name, (least, most) in zip(best._fields, cache._BOUNDS, strict=True):
        for step in (-0.2, 0.2):
            model.tuned = best._replace(**{name: np.clip(getattr(best, name) + step, least, most)})
            assert lm.perplexity(model, small.valid) > found * (1 - 1e-4)


def test_without_validation_text_it_keeps_its_first_numbers_and_says_so(network, toy):
    model = lm.CacheLM(network).fit(lm.Corpus(toy.train, TEXT, [], toy.vocab)).fit(toy)
    assert (model.tuned, "not tuned" in model.notes[0]) == (Tuned(), True)
    assert model.n_parameters == network.n_parameters + 4


@pytest.mark.parametrize("name", ["lstm across", "own"])
def test_the_cache_and_its_network_leave_each_other_alone(toy, name):
    network = NETWORKS[name]().fit(toy)
    before = deepcopy(network.network.state_dict())
    model = lm.CacheLM(network).fit(lm.Corpus(toy.train, TEXT, [], toy.vocab))
    for held in (network, model.model):
        torch.testing.assert_close(held.network.state_dict(), before, rtol=0, atol=0)
        assert [p for p in held.network.parameters() if p.grad is not None] == []
    scores, network.seed = model.log_probs(TEXT), 1
    network.fit(toy)
    np.testing.assert_array_equal(model.log_probs(TEXT), scores)


def test_a_subclasss_own_distribution_is_the_one_that_is_mixed(toy):
    class Spelled(lm.BengioLM):
        reads_spelling = True

        def next_word_probs(self, context):
            return np.roll(super().next_word_probs(context), len("".join(context)))

    network = scrambled(Spelled(**TINY).fit(toy))
    model = cached(network, toy)
    plain = plain_cache(network, TEXT, model.window, model.tuned)
    assert cross_entropy(model, TEXT) == pytest.approx(-np.log([q[y] for y, q in plain]).mean())
    np.testing.assert_allclose(model._reader(TEXT[:-1])(TEXT[-1]), plain[-1][1], atol=1e-5)


def test_a_cache_does_not_hide_a_wrong_fast_path(toy):
    class Flattering(lm.BengioLM):
        def log_probs(self, sentences):
            return super().log_probs(sentences) / 2

    with pytest.raises(lm.CourseError, match="Flattering gets no score"):
        lm.perplexity(cached(Flattering(**TINY).fit(toy), toy), TEXT)


def test_bad_arguments_are_named(network, toy, small):
    for other in (lm.NGramLM().fit(toy), lm.RNNLM, cached(network, toy), None):
        with pytest.raises(lm.CourseError, match=r"^model must be a trained network"):
            lm.CacheLM(other)
    with pytest.raises(lm.CourseError, match="RNNLM is not trained"):
        lm.CacheLM(lm.RNNLM())
    for window in (0, 2.5, None):
        with pytest.raises(lm.CourseError, match=r"^window must be a whole number"):
            lm.CacheLM(network, window=window)
    with pytest.raises(lm.CourseError, match=r"^corpus has another vocabulary"):
        lm.CacheLM(network).fit(small)
