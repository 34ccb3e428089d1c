"""What every model promises, tested on every model."""

import random

import numpy as np
import pytest
import torch

import lmcourse as lm
from lmcourse.models.base import fast_path
from lmcourse.models.families import FAMILIES
from tests.checks.device import DEVICE
from tests.models.modules import Attention, Gru

TRAINING = {"batch_size": 256, "device": DEVICE}
TINY = {"embedding_size": 8, "hidden_size": 12, "epochs": 2, **TRAINING}
ACROSS = {"across_sentences": True}


class LongWords(lm.LanguageModel):
    """A user's model, with only the two required methods."""

    def fit(self, corpus):
        self.lengths = np.array([len(word) for word in corpus.vocab])

    def next_word_probs(self, context):
        weights = self.lengths + len(context[-1] if context else "")
        return weights / weights.sum()


class Recent(lm.LanguageModel):
    """A user's model that reads across sentences: it favours the words of the one before."""

    across_sentences = True

    def fit(self, corpus):
        self.counts = np.ones(len(corpus.vocab))

    def next_word_probs(self, context, *, earlier=()):
        weights = self.counts.copy()
        weights[self.vocab.ids(earlier[-1] if earlier else [])] += 1
        return weights / weights.sum()


def across_mixture(corpus):
    cache = lm.CacheLM(lm.TransformerLM(**TINY).fit(corpus), window=30)
    models = [lm.NGramLM(), cache, lm.RNNLM(**ACROSS, **TINY)]
    return lm.Mixture([model.fit(corpus) for model in models])


def first_letter(x):
    return None if x[-1] == "<s>" else x[-1][0]


OWN = [
    first_letter,
    lm.Template(lambda x: x[-1], lambda y: y[-2:]),
    lambda x, y: x[-1][0] == y[0],
]
MODELS = {
    "unigram": lambda _: lm.NGramLM(order=1),
    "mle": lambda _: lm.NGramLM(order=3, smoothing="mle"),
    "add-k": lambda _: lm.NGramLM(order=3, smoothing="add-k", k=0.1),
    "interpolated": lambda _: lm.NGramLM(order=3, smoothing="interpolated"),
    "kneser-ney": lambda _: lm.NGramLM(order=5),
    "log-linear": lambda _: lm.LogLinearLM(epochs=8),
    "log-linear l1": lambda _: lm.LogLinearLM(l1=1e-4, epochs=8),
    "log-linear sgd": lambda _: lm.LogLinearLM(optimizer="sgd", epochs=2),
    "log-linear gd": lambda _: lm.LogLinearLM(templates=[first_letter], optimizer="gd", epochs=8),
    "log-linear on y": lambda _: lm.LogLinearLM(templates=OWN, context=1, epochs=4),
    "log-linear classes": lambda _: lm.LogLinearLM(classes=8, epochs=8),
    "embedding": lambda _: lm.EmbeddingLM(embedding_size=8, epochs=2, **TRAINING),
    "bengio": lambda _: lm.BengioLM(**TINY),
    "bengio plain": lambda _: lm.BengioLM(output="full", tied=False, **TINY),
    "bengio deep": lambda _: lm.BengioLM(layers=2, direct=True, dropout=0.3, **TINY),
    "elman": lambda _: lm.RNNLM(cell="elman", output="full", tied=False, direct=False, **TINY),
    "gru": lambda _: lm.RNNLM(cell="gru", **TINY),
    "lstm": lambda _: lm.RNNLM(**TINY),
    "lstm stacked": lambda _: lm.RNNLM(layers=2, truncation=5, **TINY),
    "own gru": lambda _: lm.TorchLM(Gru, epochs=9, **TRAINING),
    "own attention": lambda _: lm.TorchLM(Attention, window=16, epochs=9, **TRAINING),
    "mixture": lambda corpus: lm.Mixture([lm.NGramLM().fit(corpus), lm.RNNLM(**TINY).fit(corpus)]),
    "subclass": lambda _: LongWords(),
    "transformer": lambda _: lm.TransformerLM(**TINY),
    "transformer narrow": lambda _: lm.TransformerLM(
        heads=2, layers=3, window=4, truncation=5, dropout=0.2, tied=False, direct=False, **TINY
    ),
}
# These take the sentences that they are given as one running text.
MODELS_ACROSS = {
    "lstm across": lambda _: lm.RNNLM(**ACROSS, **TINY),
    "transformer across": lambda _: lm.TransformerLM(window=16, **ACROSS, **TINY),
    "own across": lambda _: lm.TorchLM(Attention, window=16, epochs=9, **TRAINING, **ACROSS),
    "cache": lambda corpus: lm.CacheLM(lm.RNNLM(**ACROSS, **TINY).fit(corpus)),
    "cache on bengio": lambda corpus: lm.CacheLM(lm.BengioLM(**TINY).fit(corpus), window=9),
    "cache on own": lambda corpus: lm.CacheLM(MODELS["own gru"](corpus).fit(corpus), window=30),
    "mixture across": across_mixture,
    "subclass across": lambda _: Recent(),
}
MODELS |= MODELS_ACROSS
# Real text would be slow for these, and would show nothing that it does not show of their parts.
TOY_ONLY = {"transformer narrow", *MODELS_ACROSS} - {"cache"}
CASES = [
    *((name, "toy") for name in MODELS),
    *(pytest.param((n, "small"), marks=pytest.mark.slow) for n in MODELS if n not in TOY_ONLY),
]


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def name(case):
    return case[0]


@pytest.fixture(scope="module")
def corpus(case, request):
    return request.getfixturevalue(case[1])


@pytest.fixture(scope="module")
def model(name, corpus):
    return MODELS[name](corpus).fit(corpus)


@pytest.fixture(scope="module")
def sentences(corpus):
    return [*corpus.train[:3], [], ["zzz", "the", "<unk>"], ["the"] * 70, *corpus.valid[:3]]


def assert_same(first, second):
    np.testing.assert_allclose(first, second, rtol=1e-5, atol=1e-5)


def test_every_family_is_tested_here(toy):
    apart = {"PretrainedLM"}  # It has tokens of its own, and its tests are in pretrained/.
    assert {type(make(toy)).__name__ for make in MODELS.values()} >= FAMILIES.keys() - apart


def test_distributions_sum_to_one(model, corpus):
    for context in ([], corpus.train[0][:2], ["zzz"], ["the"] * 9, list(corpus.vocab)[:1:-1][:5]):
        probs = model.next_word_probs(context)
        assert probs.shape == (len(corpus.vocab),)
        assert probs.min() >= 0
        assert probs.sum() == pytest.approx(1, abs=1e-9)


def test_log_probs_agree_with_next_word_probs(model, sentences):
    one_by_one = lm.LanguageModel.log_probs(model, sentences)
    assert len(one_by_one) == sum(len(sentence) + 1 for sentence in sentences)
    assert_same(model.log_probs(sentences), one_by_one)


def test_no_look_ahead(model, corpus):
    sentence = corpus.train[0]
    changed = [*sentence[:3], "the", "zzz", "the"]
    assert_same(model.log_probs([sentence])[:3], model.log_probs([changed])[:3])


def test_later_text_changes_no_earlier_score(model, sentences):
    whole, done = model.log_probs(sentences), 0
    for number, words in enumerate(sentences):
        half = len(words) // 2
        changed = [*sentences[:number], [*words[:half], "zzz", "the"], *sentences[::-1]]
        assert_same(model.log_probs(changed)[: done + half], whole[: done + half])
        done += len(words) + 1
        assert_same(model.log_probs(sentences[: number + 1]), whole[:done])


def test_a_model_says_whether_earlier_sentences_sway_it(model, name, corpus):
    first, second = corpus.train[:2]
    after, alone = model.log_probs([first, second])[len(first) + 1 :], model.log_probs([second])
    swayed = not np.allclose(after, alone, rtol=1e-5, atol=1e-5)
    assert swayed == model.across_sentences == (name in MODELS_ACROSS)


def test_neighbours_and_batch_size_do_not_matter(model, name, sentences):
    many_batches = model.log_probs(iter(sentences * 15))
    if name in MODELS_ACROSS:  # Its neighbours matter, but a longer text is cut up differently.
        twice = model.log_probs(sentences * 2)
        assert_same(many_batches[: len(twice)], twice)
        last = model.next_word_probs(sentences[-1], earlier=(sentences * 15)[:-1])
        assert_same(many_batches[-1], np.log(last[model.vocab["</s>"]]))
    else:
        alone = [model.log_probs([sentence]) for sentence in sentences]
        assert_same(model.log_probs(sentences[::-1]), np.concatenate(alone[::-1]))
        assert_same(many_batches, np.concatenate(alone * 15))
    assert model.log_probs([]).shape == (0,)


def test_the_same_seed_gives_the_same_model(model, name, corpus, sentences):
    torch.manual_seed(123)
    before = torch.get_rng_state(), np.random.get_state()[1].copy(), random.getstate()  # noqa: NPY002
    again = MODELS[name](corpus).fit(corpus)
    np.testing.assert_array_equal(again.log_probs(sentences), model.log_probs(sentences))
    assert again.sample(seed=3) == model.sample(seed=3)
    assert torch.equal(torch.get_rng_state(), before[0])
    assert (np.random.get_state()[1] == before[1]).all()  # noqa: NPY002
    assert random.getstate() == before[2]


def test_unknown_words_score_as_unk_and_finitely(model, name):
    scores = model.log_probs([["the", "zzz", "qqq", "the"]])
    np.testing.assert_array_equal(scores, model.log_probs([["the", "<unk>", "<unk>", "the"]]))
    if name != "mle":
        assert np.isfinite(scores).all()
        assert model.next_word_probs(["the"]).min() > 0


def test_it_learns(model, name, corpus):
    if not name.startswith("subclass"):
        assert lm.perplexity(model, corpus.train) < len(corpus.vocab)
    assert model.vocab == corpus.vocab
    assert all((row.valid is None) == (not corpus.valid) for row in model.history)


def test_samples(model):
    words = model.sample(seed=1, prefix=["the", "zzz"], max_length=12)
    assert words[:2] == ["the", "zzz"]
    assert len(words) <= 12
    assert all(word in model.vocab and word != "</s>" for word in words[2:])


def test_sampling_draws_from_the_same_distributions(model, corpus):
    words, read = (
        [*corpus.train[0], "zzz", *corpus.train[1] * 4][:25],
        fast_path(model, "_reader")([]),
    )
    for length in range(3, len(words)):
        assert_same(read(words[:length]), model.next_word_probs(words[:length]))


def test_sampling_after_earlier_sentences_does_too(model, name, sentences):
    words, read = sentences[0] * 4, fast_path(model, "_reader")(sentences)
    options = {"earlier": sentences} if name in MODELS_ACROSS else {}
    for length in (0, 1, 2, 5, 6, 18, 19):
        expected = model.next_word_probs(words[:length], **options)
        assert_same(np.log(read(words[:length]) + 1e-30), np.log(expected + 1e-30))


def test_the_check_sees_the_same_distributions(model, sentences):
    places = [(0, 0), (0, 2), (1, 1), (3, 0), (5, 69), (5, 70)]
    found = fast_path(model, "_distributions")(sentences, places)
    assert_same(list(found), list(lm.LanguageModel._distributions(model, sentences, places)))


def test_bare_strings_are_refused(model):
    for call in (model.log_probs, lambda s: model.log_probs([s]), lambda s: model.sample(prefix=s)):
        with pytest.raises(lm.CourseError, match="list of"):
            call("the dog")
    with pytest.raises(lm.CourseError, match="list of words"):
        model.next_word_probs("the dog")


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_scoring_before_fit_is_refused(make, toy):
    fresh = make(toy)
    for call in (
        lambda: fresh.log_probs(toy.train),
        lambda: fresh.next_word_probs([]),
        fresh.sample,
    ):
        with pytest.raises(lm.CourseError, match=r"Call \.fit"):
            call()


def test_saving_keeps_the_scores(model, name, sentences, tmp_path):
    path = tmp_path / "model"
    if name.startswith("subclass"):
        with pytest.raises(lm.CourseError, match="own models"):
            model.save(path)
        return
    model.save(path)
    loaded = lm.load_model(path, templates=OWN, build=[Gru, Attention])
    assert_kept = np.testing.assert_array_equal if DEVICE == "cpu" else assert_same
    assert_kept(loaded.log_probs(sentences), model.log_probs(sentences))  # It opens on the CPU.
    for part in ("vocab", "history", "notes", "tokenization", "n_parameters"):
        assert getattr(loaded, part) == getattr(model, part)
    assert repr(loaded) == repr(model).replace(f"device={DEVICE!r}", "device='cpu'")
