"""A fast path gets a score only if it gives what the model's own distributions give."""

from pathlib import Path

import numpy as np
import pytest

import lmcourse as lm
from lmcourse import course, show
from lmcourse.models.events import Events


class Bigram(lm.LanguageModel):
    calls = 0

    def fit(self, corpus):
        events, size = Events.of(corpus.train, self.vocab), len(self.vocab)
        counts = np.full((size + 1, size), 0.05)
        np.add.at(counts, (events.back(1), events.targets), 1)
        self.table = counts / counts.sum(1, keepdims=True)

    def next_word_probs(self, context):
        self.calls += 1
        return self.table[self.vocab[context[-1]] if context else -1]

    def log_probs(self, sentences):
        events = Events.of(sentences, self.vocab)
        return self.spoil(np.log(self.table[events.back(1), events.targets]), events)

    def spoil(self, found, events):
        return found


def spoiled(spoil, corpus):
    return type("Mine", (Bigram,), {"spoil": staticmethod(spoil)})().fit(corpus)


def keeps_padding(found, events):
    return np.append(found, np.zeros(events.lengths.max() * len(events.lengths) - len(found)))


def sees_the_next_word(found, events):
    following = np.where(events.targets == 0, 0, np.roll(events.targets, -1))
    return found + 0.1 * (following > 0)


def noisy(found, _, rng=np.random.default_rng(0)):  # noqa: B008
    return found - rng.uniform(0.1, 1, len(found))


def one_free_event(found, _):
    return np.where(np.arange(len(found)) == 123, 0, found)


FAULTS = {
    "padding": (keeps_padding, "events.*none for padding"),
    "no stop": (lambda found, e: found[e.targets != 0], "one for each sentence's STOP"),
    "a column": (lambda found, _: found[:, None], "one flat array"),
    "a total": (lambda found, _: found.sum(), r"shape \(\)"),
    "ragged": (lambda found, e: np.split(found, e.starts[1:]), "flat array of numbers"),
    "base 10": (lambda found, _: found / np.log(10), "another base"),
    "losses": (lambda found, _: -found, "minus sign"),
    "a percent better": (lambda found, _: found + 0.01, "the same ln q"),
    "sees y": (lambda found, _: found * 0, "looks ahead at the very word"),
    "sees beyond y": (sees_the_next_word, "It looks ahead.*causal mask"),
    "free stop": (lambda found, e: np.where(e.targets == 0, found / 2, found), "'</s>' after"),
    "first word": (lambda found, e: np.where(e.positions == 0, found / 2, found), r"after \[\]"),
    "unknown words": (lambda found, e: np.where(e.targets == 1, found / 2, found), "no score"),
    "in batches": (lambda found, e: found + 0.1 * (len(e.lengths) > 1), "Alone, the sentence"),
    "dropout": (noisy, r"\.eval\(\)"),
    "one free event": (one_free_event, "gives 0.0000"),
    "nan": (lambda found, e: np.where(e.positions == 17, np.nan, found), "NaN"),
}


@pytest.mark.parametrize(("spoil", "message"), FAULTS.values(), ids=FAULTS)
def test_a_wrong_fast_path_gets_no_perplexity(small, spoil, message):
    with pytest.raises(lm.CourseError, match=message):
        lm.perplexity(spoiled(spoil, small), small.valid)


def test_there_is_no_way_round_the_check(small):
    model, ours = spoiled(lambda found, _: found / 2, small), lm.NGramLM().fit(small)
    ours.log_probs = model.log_probs
    impostor = spoiled(lambda found, _: found / 2, small)
    type(impostor).__module__ = lm.NGramLM.__module__
    for call in (
        lambda: course.leaderboard(small, {"Mine": model}),
        lambda: lm.Mixture([model, lm.NGramLM().fit(small)]).fit(small),
        lambda: show.surprise({"Mine": model}, small.valid[0]),
        lambda: lm.perplexity(ours, small.valid),
        lambda: lm.perplexity(impostor, small.valid),
    ):
        with pytest.raises(lm.CourseError, match="gets no score"):
            call()


@pytest.mark.parametrize(
    "spoil", [lambda f, _: f, lambda f, _: f.astype(np.float32), lambda f, _: f.tolist()]
)
def test_a_right_one_is_used_and_costs_a_few_dozen_distributions(small, spoil):
    model, text = spoiled(spoil, small), [*small.valid, []]
    true = np.exp(-lm.LanguageModel.log_probs(model, text).mean())
    model.calls = 0
    assert lm.perplexity(model, iter(text * 50)) == pytest.approx(true)
    assert 20 < model.calls < 40


def test_the_manuals_subclass_is_the_add_one_unigram(small):
    manual = (Path(__file__).parents[2] / "docs/package.md").read_text("utf-8")
    code = manual.split("## Any other model of your own")[1].split("```")[1].removeprefix("python")
    exec(code, names := {"lm": lm})
    theirs, ours = names["Unigram"]().fit(small), lm.NGramLM(1, smoothing="add-k").fit(small)
    assert lm.perplexity(theirs, small.valid) == pytest.approx(lm.perplexity(ours, small.valid))


def test_the_packages_own_models_are_checked_too(small, monkeypatch):
    model, right = lm.NGramLM().fit(small), lm.NGramLM.log_probs
    monkeypatch.setattr(lm.NGramLM, "log_probs", lambda *arguments: right(*arguments) / 2)
    with pytest.raises(lm.CourseError, match="NGramLM gets no score"):
        lm.perplexity(model, small.valid)


def test_a_mixtures_subclass_with_a_fast_path_of_its_own_is_checked(small):
    class Mine(lm.Mixture):
        def log_probs(self, sentences):
            return super().log_probs(sentences) / 2

    with pytest.raises(lm.CourseError, match="Mine gets no score"):
        lm.perplexity(Mine([lm.NGramLM().fit(small)]).fit(small), small.valid)


def test_probability_0_is_no_disagreement(small):
    class Mine(lm.NGramLM):
        pass

    assert lm.perplexity(Mine(smoothing="mle").fit(small), small.valid) == np.inf


def test_a_fast_path_may_pad_its_sentences_in_place(small):
    class Pads(Bigram):
        def log_probs(self, sentences):
            found = super().log_probs(sentences)
            for sentence in sentences:
                sentence.insert(0, "<s>")
            return found

    right = lm.perplexity(Bigram().fit(small), small.valid)
    assert lm.perplexity(Pads().fit(small), small.valid) == right
