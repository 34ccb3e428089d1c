import os
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

import lmcourse as lm
from lmcourse.models import base, contract
from lmcourse.models.events import Events
from lmcourse.models.neural import output, runtime, training
from lmcourse.models.neural.batching import group_by_length, of_sentences
from lmcourse.models.neural.layers import FastDropout
from lmcourse.models.neural.output import BandedSoftmax
from lmcourse.models.progress import Monitor
from lmcourse.text.vocab import Vocabulary
from tests.models.modules import Gru, scrambled

TINY = {"embedding_size": 6, "hidden_size": 10, "epochs": 1}
PLAIN = {"output": "full", "tied": False}


def arrays(model):
    return {name: p.detach().double().numpy() for name, p in model.network.named_parameters()}


@pytest.mark.parametrize("direct", [False, True])
def test_bengio_is_the_papers_formula(toy, direct):
    model = lm.BengioLM(context=3, direct=direct, **TINY, **PLAIN).fit(toy)
    p = arrays(model)
    x = p["E"][[len(toy.vocab), toy.vocab["the"], toy.vocab["dog"]]].ravel()
    h = np.tanh(p["hidden.0.weight"] @ x + p["hidden.0.bias"])
    scores = p["V"] @ (np.concatenate([h, x]) if direct else h) + p["output.bias"]
    np.testing.assert_allclose(model.next_word_probs(["the", "dog"]), softmax(scores), atol=1e-6)


def test_the_simple_model_is_its_formula(toy):
    model = lm.EmbeddingLM(output="full", embedding_size=6, epochs=1).fit(toy)
    p = arrays(model)
    scores = p["V"] @ model.embeddings[toy.vocab.ids(["the", "dog"])].ravel() + p["output.bias"]
    np.testing.assert_allclose(model.next_word_probs(["the", "dog"]), softmax(scores), atol=1e-6)


def test_elman_is_its_formula_across_truncation(toy):
    model = lm.RNNLM(cell="elman", direct=False, truncation=2, **TINY, **PLAIN).fit(toy)
    p, h = arrays(model), np.zeros(10)
    for word in [len(toy.vocab), *toy.vocab.ids(toy.train[0])]:
        bias = p["cell.bias_ih_l0"] + p["cell.bias_hh_l0"]
        h = np.tanh(p["cell.weight_ih_l0"] @ p["E"][word] + p["cell.weight_hh_l0"] @ h + bias)
    expected = softmax(p["V"] @ h + p["output.bias"])
    np.testing.assert_allclose(model.next_word_probs(toy.train[0]), expected, atol=1e-6)


def test_the_default_bengio_model_is_its_docstrings_formula(toy):
    model = scrambled(lm.BengioLM(**TINY).fit(toy))
    p = arrays(model)
    e = 4 * p["E"][[7, 7, *toy.vocab.ids(["the", "dog"])]].ravel()
    h = np.tanh(p["hidden.0.weight"] @ e + p["hidden.0.bias"])
    expected = softmax(model.embeddings @ p["project.weight"] @ h + p["output.bias"])
    np.testing.assert_allclose(model.next_word_probs(["the", "dog"]), expected, atol=1e-6)


def test_the_default_lstm_is_its_docstrings_formula(toy):
    model = scrambled(lm.RNNLM(**TINY).fit(toy))
    p, h, c = arrays(model), np.zeros(10), np.zeros(10)
    for word in [7, *toy.vocab.ids(toy.train[0])]:
        e = 4 * p["E"][word]
        A = p["cell.weight_ih_l0"] @ e + p["cell.weight_hh_l0"] @ h
        i, f, g, o = np.split(A + p["cell.bias_ih_l0"] + p["cell.bias_hh_l0"], 4)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
    logits = model.embeddings @ p["project.weight"] @ np.append(h, e) + p["output.bias"]
    np.testing.assert_allclose(model.next_word_probs(toy.train[0]), softmax(logits), atol=1e-6)


def test_parameter_counts(toy):
    untied = lm.BengioLM(**TINY, **PLAIN).fit(toy).n_parameters
    assert untied == 8 * 6 + (10 * 24 + 10) + (7 * 10 + 7)
    assert lm.BengioLM(**TINY).fit(toy).n_parameters == untied - 7 * 10 + 10 * 6
    assert lm.BengioLM(layers=2, **TINY, **PLAIN).fit(toy).n_parameters == untied + 110


@pytest.mark.parametrize("size", [3, 499, 500, 1300, 10_400])
def test_banded_losses_are_those_of_one_exact_distribution(size):
    torch.manual_seed(0)
    output = BandedSoftmax(torch.rand(size) * 9, 4, banded=True)
    h, vectors = torch.randn(4), torch.randn(size, 4)
    with torch.no_grad():
        q = output(h.expand(size, 4), vectors)
        probs, losses = q.last_probs(), q.cross_entropy(torch.arange(size))
    assert probs.sum() == pytest.approx(1, abs=1e-12)
    np.testing.assert_allclose(losses, -np.log(probs), atol=1e-4)


@pytest.mark.parametrize("family", ["BengioLM", "RNNLM", "TransformerLM"])
def test_a_batch_with_no_word_in_some_band_uses_no_empty_index(small, monkeypatch, family):
    def as_on_apples_gpus(method):
        def call(tensor, dim, index, *more):
            found = method(tensor, dim, index, *more)
            return found if len(index) else torch.full_like(found, 123.0)

        return call

    model = getattr(lm, family)(embedding_size=8, hidden_size=8, epochs=1).fit(small)
    common = [list(small.vocab.words[2:9])]
    expected = lm.LanguageModel.log_probs(model, common)
    monkeypatch.setattr(torch.Tensor, "index_add", as_on_apples_gpus(torch.Tensor.index_add))
    np.testing.assert_allclose(model.log_probs(common), expected, atol=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        lm.EmbeddingLM(embedding_size=6),
        lm.BengioLM(layers=2, direct=True, **TINY),
        *(lm.RNNLM(cell=cell, **TINY) for cell in ("elman", "gru", "lstm")),
    ],
    ids=lambda model: getattr(model, "cell", type(model).__name__),
)
def test_gradients_equal_finite_differences(small, model):
    model.epochs = 1
    network = model.fit(small.subset(every=50)).network.double()
    batches = list(model.batches(Events.of(small.train[:3], small.vocab), 64, None))

    def loss():
        predictions = training.predictions(network, batches)
        return sum(q.cross_entropy(torch.tensor(b.targets)).sum() for b, q in predictions)

    loss().backward()
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for parameter in network.parameters():
            direction = torch.randn(parameter.shape, generator=generator, dtype=torch.float64)
            parameter.add_(1e-6 * direction)
            above = loss()
            parameter.sub_(2e-6 * direction)
            slope = ((above - loss()) / 2e-6).item()
            parameter.add_(1e-6 * direction)
            assert (parameter.grad * direction).sum().item() == pytest.approx(
                slope, rel=1e-5, abs=1e-6
            )


@pytest.mark.parametrize("family", ["BengioLM", "RNNLM"])
def test_the_scoring_batch_size_does_not_matter(small, family):
    model = getattr(lm, family)(**TINY).fit(small)
    events = Events.of(small.valid, small.vocab)
    first, *others = (
        training.log_probs(model.network, model.batches, events, size) for size in (1, 50, 10_000)
    )
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-5)


@given(st.lists(st.integers(1, 60), min_size=1, max_size=60), st.integers(1, 100))
def test_batches_hold_each_sentence_once_within_their_size(lengths, size):
    lengths = np.array(lengths)
    batches = group_by_length(lengths, size, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * lengths[b].max() <= size for b in batches)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    dropout = FastDropout(rate)
    torch.manual_seed(0)
    dropped = dropout(torch.ones(50_001, 4))
    np.testing.assert_allclose((dropped == 0).double().mean(0), rate, atol=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert (dropout.eval()(torch.ones(99)) == 1).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "settings", "floor"),
    [
        ("EmbeddingLM", {}, 6 ** (1 / 3)),
        ("BengioLM", {}, 3 ** (1 / 6)),
        *(("RNNLM", {"cell": cell}, 3 ** (1 / 6)) for cell in ("elman", "gru", "lstm")),
    ],
)
def test_the_defaults_learn_the_toy_corpus(toy, family, settings, floor):
    model = getattr(lm, family)(**settings).fit(toy)
    assert floor - 1e-6 < lm.perplexity(model, toy.train) < 1.03 * floor


def test_settings_may_be_numpy_numbers(toy):
    swept = lm.RNNLM(seed=np.int64(3), **{name: np.int64(n) for name, n in TINY.items()}).fit(toy)
    np.testing.assert_array_equal(swept.embeddings, lm.RNNLM(seed=3, **TINY).fit(toy).embeddings)


def test_another_seed_gives_another_model(toy):
    first, second = (lm.RNNLM(seed=seed, **TINY).fit(toy).embeddings for seed in (0, 1))
    assert not np.allclose(first, second, atol=0.05)


def test_early_stopping_keeps_the_best_epoch(small):
    model = lm.BengioLM(hidden_size=32, dropout=0, weight_decay=0, epochs=30, patience=2).fit(small)
    curve = [row.valid for row in model.history]
    assert len(curve) == np.argmin(curve) + 1 + 2
    assert lm.perplexity(model, small.valid) == pytest.approx(min(curve))


@pytest.mark.parametrize("notebook", [False, True])
@pytest.mark.parametrize("family", ["LogLinearLM", "BengioLM"])
def test_an_interrupt_leaves_the_best_model_so_far(small, monkeypatch, family, notebook):
    record = Monitor.record

    def interrupt_third(monitor, *arguments):
        if len(monitor.log.history) == 2:
            raise KeyboardInterrupt
        return record(monitor, *arguments)

    monkeypatch.setattr(Monitor, "record", interrupt_third)
    monkeypatch.setattr(contract, "in_notebook", lambda: notebook)
    model = getattr(lm, family)()
    with nullcontext() if notebook else pytest.raises(KeyboardInterrupt):
        model.fit(small)
    assert lm.perplexity(model, small.valid) == pytest.approx(min(r.valid for r in model.history))
    assert "interrupted" in model.notes[0]


@pytest.mark.parametrize(
    "make", [lambda: lm.LogLinearLM(optimizer="sgd"), lambda: lm.RNNLM(**TINY)], ids=["sgd", "rnn"]
)
def test_an_interrupt_in_the_first_epoch_keeps_what_was_learned(small, monkeypatch, make):
    def interrupt(*_):
        raise SystemError from KeyboardInterrupt()  # As it comes out of a compiled loop.

    monkeypatch.setattr(Monitor, "record", interrupt)
    monkeypatch.setattr(contract, "in_notebook", lambda: True)
    model = make().fit(small)
    assert lm.perplexity(model, small.valid) < len(small.vocab) / 4
    assert (model.history, "part of the first epoch" in model.notes[0]) == ([], True)


def test_divergence_stops_with_advice(small):
    with pytest.raises(lm.CourseError, match="smaller learning_rate"):
        lm.BengioLM(learning_rate=1e6, **TINY).fit(small)


def test_training_keeps_within_the_quota_and_restores_the_threads(toy, monkeypatch):
    before, used = torch.get_num_threads(), []
    monkeypatch.setattr(runtime, "usable_cores", lambda: 1)
    monkeypatch.setattr(
        training, "check_not_diverged", lambda _: used.append(torch.get_num_threads())
    )
    torch.set_num_threads(3)
    try:
        lm.BengioLM(**TINY).fit(toy)
        assert (used, torch.get_num_threads()) == ([1], 3)
    finally:
        torch.set_num_threads(before)


def test_settings_beyond_the_machine_are_named(toy):
    with pytest.raises(lm.CourseError, match="seed"):
        lm.BengioLM(seed=2**70)
    with pytest.raises(lm.CourseError, match="does not fit in memory"):
        lm.BengioLM(hidden_size=10**15).fit(toy)


def test_other_devices_use_torchs_own_dropout(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "random_", None)  # Apple's refuses the range that we draw.
    assert FastDropout(0.1)(torch.ones(3, 4, device="meta")).shape == (3, 4)


def test_only_the_network_in_training_is_handed_to_cudnn(toy, monkeypatch):
    """cuDNN rounds too much for the check of scores, and warns of a copied cell's weights."""
    calls, forward = set(), torch.nn.LSTM.forward

    def watched(cell, *inputs):
        calls.add((cell.training, torch.backends.cudnn.enabled))
        return forward(cell, *inputs)

    monkeypatch.setattr(torch.nn.LSTM, "forward", watched)
    model = lm.RNNLM(**TINY).fit(lm.Corpus.from_sentences(toy.train, toy.train))
    lm.perplexity(model, [model.sample(seed=0)])
    assert (calls, torch.backends.cudnn.enabled) == ({(True, True), (False, False)}, True)


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize(
    "make",
    [lambda: lm.RNNLM(**TINY), lambda: lm.BengioLM(**TINY), lambda: lm.TorchLM(Gru, window=8)],
    ids=["rnn", "bengio", "own"],
)
def test_each_sampled_word_takes_the_same_work(toy, monkeypatch, make, mixed):
    model = make()
    model.epochs = 1
    model.fit(toy)
    model = lm.Mixture([model, lm.NGramLM().fit(toy)]).fit(toy) if mixed else model
    read, ids = [], Vocabulary.ids
    monkeypatch.setattr(
        Vocabulary, "ids", lambda v, words: read.append(len(words)) or ids(v, words)
    )
    monkeypatch.setattr(base, "at_temperature", lambda *_: np.eye(7)[2])  # Never STOP.
    work = []
    for length in (40, 400):
        assert len(model.sample(max_length=length)) == length
        work.append(sum(read) / length)
        read.clear()
    assert 0 < work[1] < 1.15 * work[0]


@pytest.mark.parametrize("family", ["BengioLM", "RNNLM", "TransformerLM"])
def test_low_precision_learns_nearly_the_same_and_scores_in_full(toy, family):
    full, low = (
        getattr(lm, family)(embedding_size=8, hidden_size=8, epochs=20, **given).fit(toy)
        for given in ({"low_precision": False}, {})
    )
    assert np.array_equal(low.embeddings, full.embeddings) != runtime.has_bfloat16("cpu")
    assert lm.perplexity(low, toy.train) == pytest.approx(lm.perplexity(full, toy.train), rel=0.02)
    one_by_one = lm.LanguageModel.log_probs(low, toy.train)
    np.testing.assert_allclose(low.log_probs(toy.train), one_by_one, atol=1e-5)


@pytest.mark.slow
def test_a_processor_without_bfloat16_trains_in_32_bits():
    script = """
import lmcourse as lm
toy = lm.load_corpus("toy")
for family in lm.RNNLM, lm.TransformerLM:
    full, low = (family(epochs=3, low_precision=flag).fit(toy) for flag in (False, True))
    print((full.embeddings == low.embeddings).all())
"""
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=older, text=True)
    assert printed.split() == ["True", "True"]


def test_another_device_and_a_users_module_keep_32_bits():
    assert (runtime.has_bfloat16("meta"), lm.TorchLM(Gru).low_precision) == (False, False)


def test_long_sentences_still_fill_each_step(toy):
    events = Events.of([["the"] * 31] * 16, toy.vocab)
    batches = [batch.places for batch in of_sentences(events, 64, np.random.default_rng(0), 8)]
    assert [len(batch) for batch in batches] == [64] * 8
    assert sorted(np.concatenate(batches)) == list(range(len(events)))


def test_a_band_gives_the_plain_product_in_few_shapes(monkeypatch):
    shapes, linear = set(), output.linear
    monkeypatch.setattr(output, "linear", lambda h, *V: shapes.add(len(h)) or linear(h, *V))
    h, V = torch.randn(2, 48, 3, generator=torch.Generator().manual_seed(0))
    for rows in range(1, 49):
        found = output.linear_in_few_shapes(h[:rows], V, V[:, 0])
        torch.testing.assert_close(found, h[:rows] @ V.T + V[:, 0])
    assert shapes == {16, 32, 48}
