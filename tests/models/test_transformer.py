"""The Transformer computes its formula, in any window and on a sentence of any length."""

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

import lmcourse as lm
from lmcourse.models.events import Events
from lmcourse.models.neural import transformer
from tests.models.modules import scrambled, untrained

TINY = {"embedding_size": 8, "hidden_size": 6, "heads": 2, "epochs": 1}
PLAIN = {"output": "full", "tied": False, "direct": False}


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
        parts = norm(h, f"{block}.before_attention") @ p[f"{block}.qkv.weight"].T
        Q, K, V = (np.hsplit(part, model.heads) for part in np.hsplit(parts, 3))
        B = transformer.BIAS_SCALE * p[f"{block}.bias"]
        h = h + np.hstack(list(map(plain_attention, Q, K, V, B))) @ p[f"{block}.mix.weight"].T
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
    attend, masks = transformer.scaled_dot_product_attention, []

    def watched(Q, K, V, attn_mask):
        masks.append(attn_mask.shape[-2:].numel())
        return attend(Q, K, V, attn_mask=attn_mask)

    monkeypatch.setattr(transformer, "scaled_dot_product_attention", watched)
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
        ("window", None, "whole number"),
        ("truncation", 0, "whole number"),
        ("clip", -1, "above 0"),
    ],
)
def test_a_bad_setting_is_named(name, value, message):
    with pytest.raises(lm.CourseError, match=f"^{name} .*{message}") as refused:
        lm.TransformerLM(**{name: value})
    assert refused.value.argument == name
