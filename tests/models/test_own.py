"""`TorchLM`: a student's module gets the right score, or a message that says what is wrong."""

import random
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import lmcourse as lm
from lmcourse import course
from tests.models.modules import Attention, Bigram, Gru


def log_q(module, ids):
    with torch.no_grad():
        return module(torch.tensor([ids]))[0].log_softmax(-1).numpy()


def test_the_scores_are_the_modules_own(small):
    model, size = lm.TorchLM(Gru, epochs=1).fit(small), len(small.vocab)
    expected = []
    for sentence in small.valid:
        ids = small.vocab.ids(sentence)
        expected += [
            q[y] for q, y in zip(log_q(model.network, [size, *ids]), [*ids, 0], strict=True)
        ]
    np.testing.assert_allclose(model.log_probs(small.valid), expected, atol=1e-5)
    assert model.n_parameters == sum(p.numel() for p in model.network.parameters())
    assert lm.perplexity(model, small.valid) == pytest.approx(model.history[-1].valid)


@pytest.mark.parametrize(
    ("window", "firsts"),
    [(2, [0, 0, 1, 2, 3, 4, 5, 6]), (4, [0, 0, 0, 0, 2, 2, 4, 4]), (5, [0, 0, 0, 0, 0, 2, 2, 4])],
)
def test_a_long_sentence_is_scored_in_full_through_the_window(toy, window, firsts):
    model = lm.TorchLM(partial(Attention, places=window), window=window, epochs=2).fit(toy)
    sentence = [*toy.train[0], "chased", "dog"]
    ids = [*toy.vocab.ids(sentence), 0]
    expected = [log_q(model.network, [7, *ids[a:i]])[-1, ids[i]] for i, a in enumerate(firsts)]
    np.testing.assert_allclose(model.log_probs([sentence]), expected, atol=1e-5)


@pytest.mark.slow
def test_it_learns_the_toy_corpus(toy):
    model = lm.TorchLM(partial(Gru, hidden=64)).fit(toy)
    assert 3 ** (1 / 6) < lm.perplexity(model, toy.train) < 1.03 * 3 ** (1 / 6)


def test_running_statistics_are_kept_with_the_weights(toy):
    def build(size):
        return Bigram(size, inside=nn.Sequential(Swap(), nn.BatchNorm1d(8), Swap()))

    class Swap(nn.Module):
        def forward(self, x):
            return x.transpose(1, 2)

    model = lm.TorchLM(build, epochs=50).fit(toy)
    assert model.network.inside[1].num_batches_tracked == 50


class Forgetful(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.layers = [nn.Embedding(size + 1, size)]


class PeeksOnceTrained(Bigram):
    def __init__(self, size):
        super().__init__(size)
        self.gate = nn.Parameter(torch.zeros(()))

    def forward(self, ids):
        x = self.E(ids)
        return self.V(x + self.gate * x.roll(-1, 1))


class OnlyInTraining(Bigram):
    """`change` acts on the word vectors in training mode, after dropout."""

    def __init__(self, size, change):
        super().__init__(size)
        self.change, self.gate = change, nn.Parameter(torch.zeros(()))

    def forward(self, ids):
        x = nn.functional.dropout(self.E(ids), 0.3, self.training)
        return self.V(self.change(self, x) if self.training else x)


def in_training(change):
    return partial(OnlyInTraining, change=change)


def turns_to_nan(size):
    module = Bigram(size)
    module.after = lambda s: s * torch.nan if module.training else s
    return module


def apply(layers, x):
    return layers[0](x)


def bigram(**changes):
    return partial(Bigram, **changes)


FAULTS = {
    "an instance": (Bigram(7), r"not TorchLM\(MyNet\(\)\)"),
    "no argument": (lambda: None, r"build\(7\) failed.*vocabulary's size"),
    "no module": (lambda size: None, "must return an nn.Module, not None"),
    "no parameters": (Forgetful, "no parameters.*ModuleList"),
    "frozen": (lambda size: Bigram(size).requires_grad_(False), "no parameters to train"),
    "no row for <s>": (lambda size: nn.Embedding(size, size), r"IndexError.*size \+ 1 rows"),
    "widths": (lambda size: Bigram(size, nn.Linear(8, 3)), r"at `return self.after.*window=256\.$"),
    "a score for <s>": (lambda size: Bigram(size + 1), r"\(2, 6, 8\).*= \(2, 6, 7\)"),
    "last position": (bigram(after=lambda s: s[:, -1]), r"shape \(2, 7\).*\(batch, time, size\)"),
    "transposed": (bigram(after=lambda s: s.mT), r"shape \(2, 7, 6\)"),
    "a tuple": (bigram(after=lambda s: (s, None)), "returned a tuple"),
    "argmax": (bigram(after=lambda s: s.long()), "torch.int64.*real scores"),
    "nan": (bigram(after=torch.log), "NaN"),
    "inf": (bigram(after=lambda s: s / 0), "NaN or infinite"),
    "nan in training": (turns_to_nan, "NaN.*smaller learning_rate"),
    "detached": (bigram(after=torch.Tensor.detach), "no gradient"),
    "a layer in a list": (
        lambda size: Bigram(size, partial(apply, [nn.Linear(8, 8)])),
        "never be trained",
    ),
    "in place": (bigram(inside=lambda x: x.tanh().add_(x)), r"backpropagation.*h = h \+ x"),
    "sparse": (lambda size: nn.Embedding(size + 1, size, sparse=True), "sparse=True"),
    "softmax": (bigram(after=nn.Softmax(-1)), "returns probabilities"),
    "dropout left on": (bigram(inside=nn.functional.dropout), "other scores each time"),
    "time first": (partial(Gru, batch_first=False), "batch_first=True"),
    "bidirectional": (partial(Gru, bidirectional=True), "looks ahead.*causal mask"),
    "no mask": (partial(Attention, masked=False), "looks ahead"),
    "mean over time": (bigram(inside=lambda x: x - x.mean(1, keepdim=True)), "looks ahead"),
    "told the length": (bigram(inside=lambda x: x * x.shape[1]), "looks ahead"),
    "only once trained": (PeeksOnceTrained, "looks ahead"),
    "no mask in training": (
        in_training(lambda _, x: nn.functional.scaled_dot_product_attention(x, x, x, None, 0.1)),
        "looks ahead in training mode",
    ),
    "in training, once trained": (
        in_training(lambda module, x: x + module.gate * x.roll(-1, 1)),
        "looks ahead in training mode",
    ),
    "in training, beside Python's noise": (
        in_training(lambda _, x: x.roll(-1, 1) * (1 + random.random())),
        "looks ahead in training mode",
    ),
    "other rows in training": (in_training(lambda _, x: x + x.flip(0)), "mixes.*in training mode"),
}


@pytest.mark.parametrize(("build", "message"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_module_is_told_what_was_expected(toy, build, message):
    with pytest.raises(lm.CourseError, match=message) as caught:
        lm.TorchLM(build, epochs=5).fit(toy)
    assert (caught.value.argument, "\n" in str(caught.value)) == ("build", False)


@pytest.mark.parametrize(
    "noise",
    [random.random, np.random.rand, lambda: np.random.default_rng().random()],
)
def test_noise_in_training_is_not_taken_for_a_leak(toy, noise):
    model = lm.TorchLM(in_training(lambda _, x: x * (1 + noise())), epochs=20).fit(toy)
    assert lm.perplexity(model, toy.train) < 7


def test_too_few_positions_point_to_the_window(small):
    with pytest.raises(lm.CourseError, match="window=256"):
        lm.TorchLM(Attention).fit(small)


def test_looking_ahead_late_in_a_sentence_is_refused_too(toy, small):
    def late(x):
        return x + x.roll(-1, 1) * (torch.arange(x.shape[1]) > 9)[:, None]

    with pytest.raises(lm.CourseError, match="looks ahead"):
        lm.TorchLM(bigram(inside=late), epochs=1).fit(small)
    model = lm.TorchLM(bigram(inside=late), epochs=1).fit(toy)  # Its sentences are too short.
    with pytest.raises(lm.CourseError, match="looks ahead"):
        lm.perplexity(model, [toy.train[0] * 5])


class Keeps(Bigram):
    def forward(self, ids):
        self.latest = self.E(ids).tanh()  # As for drawing attention.
        return self.V(self.latest)


@pytest.mark.parametrize(
    "build", [Keeps, lambda size: Bigram(size).double(), lambda size: Bigram(size).bfloat16()]
)
def test_unusual_modules_train_mix_and_load(toy, tmp_path, build):
    model = lm.TorchLM(build, epochs=20).fit(toy)
    lm.Mixture([model]).fit(toy).save(tmp_path / "m")
    found = lm.perplexity(lm.load_model(tmp_path / "m", build=build), toy.train)
    assert (found, model.notes) == (pytest.approx(lm.perplexity(model, toy.train)), [])
    assert found < 7


def test_a_network_that_is_worse_than_uniform_says_so(toy):
    model = lm.TorchLM(bigram(after=lambda scores: 20 * scores), epochs=1).fit(toy)
    assert "worse than a uniform guess" in model.notes[0]


def test_a_network_that_differs_only_late_in_a_sentence_is_not_loaded(small, tmp_path):
    lm.TorchLM(Bigram, epochs=1).fit(small).save(tmp_path / "m")
    other = bigram(inside=lambda x: x * (torch.arange(x.shape[1]) < 20)[:, None])
    with pytest.raises(lm.CourseError, match="another network"):
        lm.load_model(tmp_path / "m", build=other)


def test_loading_needs_the_same_network_and_not_only_its_shapes(toy, tmp_path):
    tanh, relu, path = bigram(inside=torch.tanh), bigram(inside=torch.relu), tmp_path / "m"
    models = [lm.TorchLM(build, epochs=9).fit(toy) for build in (tanh, relu)]
    models[0].save(path)
    with pytest.raises(lm.CourseError, match=r"^This file holds only.*build=build"):
        lm.load_model(path)
    for other in (relu, Gru, lambda size: 1 / 0):
        with pytest.raises(lm.CourseError, match="another network"):
            lm.load_model(path, build=other)
    with pytest.raises(lm.CourseError, match="build must be"):
        lm.load_model(path, build="mine.py")
    mixture = lm.Mixture(models).fit(toy)
    mixture.save(path)
    loaded = lm.load_model(path, build=[relu, tanh])
    np.testing.assert_array_equal(loaded.log_probs(toy.train), mixture.log_probs(toy.train))


def test_no_two_models_share_weights(toy, tmp_path):
    module = Bigram(7)
    model = lm.TorchLM(lambda size: module, epochs=3).fit(toy)
    mixture, before = lm.Mixture([model]).fit(toy), model.log_probs(toy.train)
    with pytest.raises(lm.CourseError, match="new module at each call"):
        lm.TorchLM(lambda size: module).fit(toy)
    lm.TorchLM(Bigram, epochs=9).fit(toy).save(tmp_path / "m")
    lm.load_model(tmp_path / "m", build=lambda size: module)
    np.testing.assert_array_equal(model.log_probs(toy.train), before)
    module.V.reset_parameters()
    np.testing.assert_allclose(mixture.log_probs(toy.train), before)


@pytest.mark.slow
def test_the_manuals_module_reaches_the_leaderboard(small, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/package.md").read_text("utf-8")
    section = manual.split("## A network of your own")[1].split("\n## ")[0]
    module, use = re.findall(r"```python\n(.*?)```", section, re.DOTALL)[:2]
    (tmp_path / "mine.py").write_text(module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(lm, "load_corpus", lambda _: small)
    exec(use, names := {})
    [row] = course.leaderboard(small, {"Mine": names["again"]}).rows
    assert row[:2] == ["Mine", f"≈{lm.perplexity(names['model'], small.valid):.1f}"]
    assert lm.perplexity(names["model"], small.valid) < len(small.vocab) / 4
