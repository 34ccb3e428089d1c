"""The Transformer computes its formula, in any window and on a sentence of any length."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

import lmcourse as lm
from lmcourse.models.events import Events
from lmcourse.models.neural import training, transformer
from lmcourse.models.neural.batching import PADDING, of_packed_sentences
from tests.models.modules import scrambled, untrained

TINY = {"embedding_size": 8, "hidden_size": 6, "heads": 2, "epochs": 1}
PLAIN = {"output": "full", "tied": False, "direct": False, "gated": False}


def plain_attention(Q, K, V, by_distance):
    """One head: each position averages the values of those within the window."""
    found = []
    for t in range(len(Q)):
        seen = [i for i in range(t + 1) if t - i < len(by_distance)]
        scores = [Q[t] @ K[i] / np.sqrt(len(Q[t])) + by_distance[t - i] for i in seen]
        found.append(softmax(scores) @ V[seen])
    return np.array(found)


def plain_transformer(model, ids):
    """(steps, |V|) the distribution after each of these inputs."""
    p = {name: w.detach().double().numpy() for name, w in model.network.named_parameters()}

    def norm(h, name):
        unit = (h - h.mean(1, keepdims=True)) / np.sqrt(h.var(1, keepdims=True) + 1e-5)
        return unit * p[f"{name}.weight"] + p[f"{name}.bias"]

    h = e = p["E"][ids] * (4 if model.tied else 1)
    for block in (f"blocks.{i}" for i in range(model.chosen.layers)):
        x = norm(h, f"{block}.before_attention")
        parts = x @ p[f"{block}.qkv.weight"].T
        Q, K, V = (np.hsplit(part, model.heads) for part in np.hsplit(parts, 3))
        B = transformer.BIAS_SCALE * p[f"{block}.bias"]
        A = np.hstack(list(map(plain_attention, Q, K, V, B)))
        if model.gated:
            A = A * expit(x @ p[f"{block}.gate.weight"].T)
        h = h + A @ p[f"{block}.mix.weight"].T
        wide = norm(h, f"{block}.before_feedforward") @ p[f"{block}.widen.weight"].T
        gate, value = np.hsplit(wide, 2)
        h = h + (gate * expit(gate) * value) @ p[f"{block}.narrow.weight"].T
    h = np.hstack([norm(h, "norm"), e]) if model.direct else norm(h, "norm")
    V = p["E"][:-1] @ p["project.weight"] if model.tied else p["V"]
    return softmax(h @ V.T + p["output.bias"], axis=1)


def random_words(vocab, count):
    return np.random.default_rng(count).choice(vocab.words[2:], count).tolist()


@pytest.mark.parametrize("ends", [{}, PLAIN], ids=["default", "plain"])
@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize(("window", "truncation"), [(128, 64), (5, 64), (5, 3), (2, 1), (1, 4)])
def test_it_is_its_formula(toy, window, truncation, across, ends):
    model = lm.TransformerLM(
        window=window, truncation=truncation, across_sentences=across, **TINY, **ends
    )
    scrambled(model.fit(toy))
    text = [random_words(toy.vocab, count) for count in (4, 0, 17, 9)]
    inputs = [[len(toy.vocab), *toy.vocab.ids(words)] for words in text]
    runs = [np.concatenate(inputs)] if across else inputs
    probs = np.vstack([plain_transformer(model, ids) for ids in runs])
    targets = Events.of(text, toy.vocab).targets
    expected = np.log(probs[np.arange(len(targets)), targets])
    np.testing.assert_allclose(model.log_probs(text), expected, atol=1e-4)
    last = model.next_word_probs(text[-1], earlier=text[:-1])
    np.testing.assert_allclose(last, probs[-1], atol=1e-5)


@pytest.mark.parametrize(("window", "truncation"), [(32, 32), (5, 16), (9, 3), (1, 4)])
def test_a_packed_sentence_gets_the_loss_that_it_has_alone(toy, window, truncation):
    model = scrambled(lm.TransformerLM(window=window, truncation=truncation, **TINY).fit(toy))
    text = [random_words(toy.vocab, count) for count in (4, 0, 17, 9, 1, 40, 0, 2, 6, 3, 11)]
    events, found, places = Events.of(text, toy.vocab), [], []
    batches = list(model.batches(events, 48, np.random.default_rng(0)))
    for batch, q in training.predictions(model.network, batches):
        found += q.cross_entropy(torch.tensor(batch.targets))[batch.targets != PADDING].tolist()
        places += batch.places.tolist()
    assert sorted(places) == list(range(len(events))) != places
    assert any((batch.inputs[:, 1:] == events.start_id).any() for batch in batches[:2])
    np.testing.assert_allclose(found, -model.log_probs(text)[places], atol=1e-4)


def test_packed_batches_have_one_shape_and_a_new_order_in_each_epoch(small):
    events, rng = Events.of(small.train, small.vocab), np.random.default_rng(0)
    first, second = (list(of_packed_sentences(events, 128, rng, 16)) for _ in range(2))
    full = [batch for batch in first if len(batch.places) == 128]
    assert {batch.inputs.shape for batch in full} == {(8, 16)}
    assert len(first) - len(full) <= 2 * events.lengths.max() / 16 + 1

    def followers(batches):
        rows = [row for batch in batches[:20] for row in batch.places.reshape(8, 16)]
        return {(a, b) for row in rows for a, b in pairwise(row) if not events.positions[b]}

    assert len(followers(first) & followers(second)) < len(followers(first)) / 10


def test_attention_is_torchs():
    Q, K, V, B = torch.randn(4, 2, 3, 5, 5, generator=torch.Generator().manual_seed(0))
    B = B + torch.full((5, 5), -torch.inf).triu(1)
    expected = torch.nn.functional.scaled_dot_product_attention(Q, K, V, B)
    torch.testing.assert_close(transformer.attention(Q, K, V, B), expected)


def test_each_layer_reaches_one_window_further_back(toy):
    model = scrambled(lm.TransformerLM(layers=2, window=3, **TINY).fit(toy))
    words = ["the"] * 12
    usual = model.next_word_probs(words)
    changed = ([*words[:i], "cat", *words[i + 1 :]] for i in range(12))
    sways = [not np.array_equal(model.next_word_probs(other), usual) for other in changed]
    assert sways == [False] * 7 + [True] * 5


@pytest.mark.parametrize("across", [False, True])
def test_a_long_sentence_is_scored_in_full_with_attention_of_a_fixed_size(toy, monkeypatch, across):
    model = scrambled(lm.TransformerLM(window=6, across_sentences=across, **TINY).fit(toy))
    attend, masks = transformer.attention, []

    def watched(Q, K, V, B):
        masks.append(B.shape[-2:].numel())
        return attend(Q, K, V, B)

    monkeypatch.setattr(transformer, "attention", watched)
    largest = []
    for count in (600, 2400):
        words = random_words(toy.vocab, count)
        found = model.log_probs([words])
        assert found.shape == (count + 1,)
        for i in (5, 6, 64, 65, 256, 257, count - 1):
            expected = model.next_word_probs(words[:i])[toy.vocab[words[i]]]
            assert found[i] == pytest.approx(np.log(expected), abs=1e-4)
        model.sample(prefix=words, max_length=count + 1)
        largest.append(max(masks))
        masks.clear()
    assert largest[0] == largest[1] < 600**2 / 4


def test_training_moves_every_weight_and_leaves_dropout_off(toy):
    model = lm.TransformerLM(dropout=0.5, weight_decay=0, **TINY).fit(toy)
    first = untrained(model, toy)
    for (name, now), then in zip(model.network.named_parameters(), first.parameters(), strict=True):
        assert not (now.numel() and torch.equal(now, then)), name
    np.testing.assert_array_equal(model.next_word_probs(["the"]), model.next_word_probs(["the"]))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("heads", 5, "must divide embedding_size=96"),
        ("heads", 0, "whole number"),
        ("layers", 0, "whole number"),
        ("window", 0, "whole number"),
        ("window", 2.5, "whole number"),
        ("gated", "no", "True or False"),
        ("truncation", 0, "whole number"),
        ("clip", -1, "above 0"),
    ],
)
def test_a_bad_setting_is_named(name, value, message):
    with pytest.raises(lm.CourseError, match=f"^{name} .*{message}") as refused:
        lm.TransformerLM(embedding_size=96, **{name: value})
    assert refused.value.argument == name
