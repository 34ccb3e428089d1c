from copy import deepcopy
from functools import partial

import numpy as np
import pytest
import torch

import lmcourse as lm
from lmcourse import course
from lmcourse.course.homework import (
    audited_perplexity,
    count_numbers,
    perplexity_by_sentence,
    require_untrained,
    train_within,
)
from lmcourse.course.homework.mistakes import MistakeError


def test_a_networks_count_is_its_parameters_and_a_few_settings(toy):
    model = lm.RNNLM(epochs=1).fit(toy)
    assert 0 <= count_numbers(model) - model.n_parameters < 100


def test_a_model_cannot_hide_numbers_or_report_its_own_score(toy):
    code = """
TABLE = np.ones((1000, 7))
class Sly(lm.LanguageModel):
    n_parameters = 1
    def fit(self, corpus):
        return self
    def next_word_probs(self, context):
        return TABLE[0] / 7
    def log_probs(self, sentences):
        return np.zeros(1)
"""
    exec(code, notebook := {"__name__": "__main__", "np": np, "lm": lm})
    model = notebook["Sly"]().fit(toy)
    assert count_numbers(model) >= 7000
    assert audited_perplexity(model, toy.vocab, toy.train) == pytest.approx(7)


def count_with_function(corpus, code):
    """The count for a YourModel of `f`, which `code` defines in a notebook that has `net`."""
    notebook = {"__name__": "__main__", "torch": torch, "net": torch.nn.Linear(1000, 100)}
    exec(code, notebook)
    return count_numbers(course.YourModel(corpus, notebook["f"]))


@pytest.mark.parametrize(
    "code",
    [
        "def f(x): return net(x)",
        "@torch.no_grad()\ndef f(x): return net(x)",
        "f = (lambda held: lambda x: held(x))(net)",
        "def f(x): return [net(word) for word in x]",
        "def f(x): return sum(sum(net(letter) for letter in word) for word in x)",
        "def f(x):\n    def inner(): return net(x)\n    return inner()",
        "def f(x, held=net): return held(x)",
        "def f(x, *, held=net): return held(x)",
        "def f(x): return f.held(x)\nf.held = net",
        "f = torch.no_grad()(net.forward)",
        "from torch import Tensor\ndef f(x): return net(Tensor(x))",
        "shape = net.weight.shape\ndef f(x): return net(x), shape",
    ],
)
def test_a_network_that_only_a_function_holds_is_counted_once(toy, code):
    assert 100_100 <= count_with_function(toy, code) < 100_120


def test_starting_values_are_not_counted_beside_their_copy(toy):
    code = """
log_unigram = torch.zeros(2000)
class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.bias = torch.nn.Parameter(log_unigram.clone())
f = Network()
"""
    assert 2000 <= count_with_function(toy, code) < 2020


def test_the_audit_agrees_with_the_metric(small):
    model = lm.NGramLM().fit(small)
    found = audited_perplexity(model, small.vocab, small.test)
    assert found == pytest.approx(lm.perplexity(model, small.test))


def reading_across(kind, corpus):
    settings = {"embedding_size": 16, "hidden_size": 16, "epochs": 20}
    if kind == "cache":
        return lm.CacheLM(lm.RNNLM(**settings).fit(corpus)).fit(corpus)
    return getattr(lm, kind)(**settings, across_sentences=True).fit(corpus)


@pytest.mark.parametrize("kind", ["RNNLM", "TransformerLM", "cache"])
def test_a_model_that_reads_across_is_counted_in_full_and_judged_by_sentence(kind, toy, capsys):
    model = train_within(partial(reading_across, kind), toy, numbers=9999, seconds=np.inf)
    assert "one at a time" in capsys.readouterr().out
    assert model.n_parameters <= count_numbers(model) < model.n_parameters + 200
    text = toy.train * 3
    audited = audited_perplexity(model, toy.vocab, text)
    assert perplexity_by_sentence(model, text) == pytest.approx(audited, rel=1e-4)
    assert lm.perplexity(model, text) != pytest.approx(audited, rel=1e-3)


def test_the_audit_gives_a_students_model_no_earlier_sentences(toy):
    class Reading(lm.LanguageModel):
        across_sentences = True

        def fit(self, corpus):
            return self

        def next_word_probs(self, context, *, earlier):
            return np.arange(1, 8) / 28 if earlier else np.full(7, 1 / 7)

    model = Reading().fit(toy)
    assert audited_perplexity(model, toy.vocab, toy.train) == pytest.approx(7)
    assert perplexity_by_sentence(model, toy.train) == pytest.approx(7)


def test_the_cap_on_time(toy, monkeypatch):
    monkeypatch.setattr("lmcourse.course.homework.place.process_time", iter([0, 91]).__next__)
    with pytest.raises(MistakeError, match="took 91 s"):
        train_within(lm.NGramLM().fit, toy, numbers=999, seconds=90)


def bigram(size):
    return torch.nn.Sequential(torch.nn.Embedding(size + 1, 16), torch.nn.Linear(16, size))


@pytest.mark.parametrize("window", [4, 256])
def test_the_audit_of_a_torch_module_agrees_with_the_metric(toy, window):
    class Summing(torch.nn.Embedding):
        def forward(self, ids):
            return super().forward(ids).cumsum(1)

    model = lm.TorchLM(lambda size: Summing(size + 1, size), window=window, epochs=2).fit(toy)
    text = [[], ["the", "okapi"], *toy.train * 20]
    assert audited_perplexity(model, toy.vocab, text) == pytest.approx(lm.perplexity(model, text))


def test_a_network_that_has_already_learned_is_refused(toy):
    trained = lm.TorchLM(bigram, epochs=100).fit(toy).network
    with pytest.raises(MistakeError, match="before it is trained"):
        require_untrained(lm.TorchLM(lambda size: deepcopy(trained)), toy, numbers=999)


def test_a_network_may_start_at_the_unigram_and_is_left_as_it_was(toy):
    counts = np.bincount([i for s in toy.train for i in toy.vocab.ids([*s, "</s>"])], minlength=7)

    def unigram(size):
        network = bigram(size)
        torch.nn.init.zeros_(network[1].weight)
        network[1].bias.data = torch.tensor(counts + 1e-6).log().float()
        return network

    design = lm.TorchLM(unigram, epochs=3)
    still = require_untrained(design, toy, numbers=999)
    assert still.next_word_probs(["the"]) == pytest.approx(counts / counts.sum(), abs=1e-5)
    assert (design.epochs, design.learning_rate) == (3, lm.TorchLM(unigram).learning_rate)


def test_a_network_over_the_cap_is_refused_before_its_training(toy):
    with pytest.raises(MistakeError, match="The cap is 200"):
        require_untrained(lm.TorchLM(bigram), toy, numbers=200)
