"""What is done for a user's subclass, and what is left alone."""

import copy
import pickle
from dataclasses import dataclass

import numpy as np
import pytest

import lmcourse as lm
from lmcourse.evaluate import score
from lmcourse.models import contract


class Flat:
    def next_word_probs(self, context):
        return np.full(len(self.vocab), 1 / len(self.vocab))


class Uniform(Flat, lm.LanguageModel):
    def fit(self, corpus):
        pass


@pytest.mark.parametrize("family", ["NGramLM", "LogLinearLM", "BengioLM", "RNNLM"])
def test_a_mixins_distribution_is_the_one_that_is_scored_and_sampled(toy, family):
    class Mine(Flat, getattr(lm, family)):
        pass

    class Child(Mine):
        pass

    model = Child(**{} if family == "NGramLM" else {"epochs": 1}).fit(toy)
    assert lm.perplexity(model, toy.train) == pytest.approx(7)
    np.testing.assert_allclose(model.log_probs(toy.train), -np.log(7))
    assert model.sample(seed=1) == Uniform().fit(toy).sample(seed=1)
    assert not hasattr(Flat.next_word_probs, "__wrapped__")


def test_a_distribution_set_on_one_model_is_the_one_that_is_scored(toy):
    model, uniform = lm.NGramLM().fit(toy), Uniform().fit(toy)
    model.next_word_probs = uniform.next_word_probs
    assert lm.perplexity(model, toy.train) == pytest.approx(7)
    assert model.sample(seed=1) == uniform.sample(seed=1)


@pytest.mark.parametrize("family", ["NGramLM", "LogLinearLM", "BengioLM", "RNNLM"])
def test_a_distribution_assigned_in_a_later_cell_is_the_one_that_is_scored(toy, family):
    class Mine(getattr(lm, family)):
        pass

    class Child(Mine):
        pass

    shown, settings = set(), {} if family == "NGramLM" else {"epochs": 1}
    models = [Mine(**settings).fit(toy), Child(**settings).fit(toy)]
    Mine.next_word_probs = lambda self, x: shown.update(x) or Flat.next_word_probs(self, x)
    for model in [*models, lm.Mixture(models).fit(toy)]:
        assert lm.perplexity(model, toy.train) == pytest.approx(7)
        np.testing.assert_allclose(model.log_probs([["zzz"]]), -np.log(7))
        assert model.sample(seed=1) == Uniform().fit(toy).sample(seed=1)
    assert ("<unk>" in shown, "zzz" in shown) == (True, False)


def test_a_class_may_get_all_its_methods_in_later_cells(toy):
    class Mine(lm.LanguageModel):
        pass

    Mine.log_probs = lambda self, text: np.full(sum(len(s) + 1 for s in text), -np.log(7))
    Mine.fit = lambda self, corpus: None
    Mine.next_word_probs = Flat.next_word_probs
    assert lm.perplexity(Mine().fit(toy), toy.train) == pytest.approx(7)
    assert Mine.log_probs is not lm.LanguageModel.log_probs


def test_a_mixin_that_has_both_keeps_its_fast_path(toy):
    class Both(Flat):
        def log_probs(self, sentences):
            return np.zeros(sum(len(words) + 1 for words in sentences))

    with pytest.raises(lm.CourseError, match="gets no score"):
        lm.perplexity(type("Mine", (Both, lm.NGramLM), {})().fit(toy), toy.train)


def test_a_subclass_may_ask_for_its_parents_scores(toy):
    class Mine(Flat, lm.NGramLM):
        def parents(self, sentences):
            return lm.NGramLM.log_probs(self, sentences)

    expected = lm.NGramLM().fit(toy).log_probs(toy.train)
    np.testing.assert_array_equal(Mine().fit(toy).parents(toy.train), expected)


def test_a_wrapper_may_pass_on_what_it_lacks_and_have_helpers(toy):
    class Wrapper(lm.LanguageModel):
        def __getattr__(self, name):
            return getattr(self.inner, name)

        def _run(self, corpus):
            return lm.NGramLM(2).fit(corpus)

        def fit(self, corpus):
            self.inner = self._run(corpus)
            self.history += ["once"]

        def next_word_probs(self, context):
            return self.inner.next_word_probs(context)

    model = Wrapper().fit(toy).fit(toy)
    assert (model.order, model.history) == (2, ["once"])
    assert lm.perplexity(model, toy.train) == pytest.approx(lm.perplexity(model.inner, toy.train))


@pytest.mark.parametrize("early", [False, True])
def test_an_interrupted_refit_never_pairs_new_words_with_old_counts(toy, small, early):
    class Mine(lm.NGramLM):
        def fit(self, corpus):
            if not (early and corpus is small):
                super().fit(corpus)
            if corpus is small:
                raise KeyboardInterrupt

    model, kept = Mine().fit(toy), toy if early else small
    with pytest.raises(KeyboardInterrupt):
        model.fit(small)
    assert lm.perplexity(model, kept.train) == lm.perplexity(lm.NGramLM().fit(kept), kept.train)


def test_a_fast_path_may_build_on_its_parents_until_a_child_outgrows_it(toy):
    class Smoothed(lm.NGramLM):
        def next_word_probs(self, context):
            return super().next_word_probs(context) / 2 + 1 / 14

        def log_probs(self, sentences):
            return np.log(np.exp(super().log_probs(sentences)) / 2 + 1 / 14)

    class Child(Smoothed):
        next_word_probs = Flat.next_word_probs

    expected = np.log(np.exp(lm.NGramLM().fit(toy).log_probs(toy.train)) / 2 + 1 / 14)
    assert lm.perplexity(Smoothed().fit(toy), toy.train) == pytest.approx(np.exp(-expected.mean()))
    np.testing.assert_allclose(Child().fit(toy).log_probs(toy.train), -np.log(7))


def test_methods_are_found_in_pythons_own_order(toy):
    class Peaked(Flat):
        def next_word_probs(self, context):
            return np.eye(7)[0]

    class Both(Uniform, Peaked):
        pass

    assert Both().fit(toy).next_word_probs([])[0] == 1


def test_a_class_with_the_decorators_is_left_as_written():
    @contract.fitting
    def fit(self, corpus):
        return self

    written = {"fit": fit, "next_word_probs": contract.with_known_words(Flat.next_word_probs)}
    mine = type("Mine", (lm.LanguageModel,), written)
    assert {name: vars(mine)[name] for name in written} == written


@pytest.mark.parametrize("parent", [Uniform, lm.LogLinearLM])
@pytest.mark.parametrize("name", ["history", "notes", "seconds", "tokenization"])
@pytest.mark.parametrize("value", [2, 0, None, ["mine"]])
def test_an_attribute_of_the_subclasss_own_is_kept(toy, parent, name, value):
    class InInit(parent):
        def __init__(self):
            super().__init__()
            setattr(self, name, copy.copy(value))

    for model in (InInit(), type("InClass", (parent,), {name: copy.copy(value)})()):
        assert getattr(model.fit(toy).fit(toy), name) == value
        assert 0 < score("mine", model, toy).seconds != 2


def test_a_dataclass_may_have_such_a_field(toy):
    @dataclass
    class Mine(Uniform):
        history: int
        notes: str = "none"

    model = Mine(3).fit(toy)
    assert (model.history, model.notes) == (3, "none")


def test_placeholders_are_filled_at_each_fit(toy):
    class Mine(Uniform):
        def __init__(self):
            self.vocab, self.notes = None, []

        def fit(self, corpus):
            self.notes.append(len(self.vocab))

    assert Mine().fit(toy).fit(toy).notes == [7]


@pytest.mark.parametrize("method", ["__init__", "fit"])
def test_another_use_of_vocab_is_refused(toy, method):
    mine = type("Mine", (Uniform,), {method: lambda self, *_: setattr(self, "vocab", {"a", "b"})})
    with pytest.raises(lm.CourseError, match="give yours another"):
        mine().fit(toy)


@pytest.mark.parametrize("parent", [Uniform, lm.NGramLM])
def test_an_interrupted_fit_keeps_what_it_learned(toy, parent):
    class Mine(parent):
        def fit(self, corpus):
            super().fit(corpus)
            self.learned = 5
            raise KeyboardInterrupt

    model = Mine()
    with pytest.raises(KeyboardInterrupt):
        model.fit(toy)
    assert (model.learned, "interrupted" in model.notes[-1]) == (5, True)
    assert lm.perplexity(model, toy.train) == lm.perplexity(parent().fit(toy), toy.train)


@pytest.mark.parametrize("family", [lm.LogLinearLM, type("Mine", (lm.LogLinearLM,), {})])
def test_an_interrupt_with_nothing_to_keep_leaves_the_old_model(toy, small, family):
    def template(x):
        if "congress" in x:
            raise KeyboardInterrupt
        return x[-1]

    model = family(templates=[template]).fit(toy)
    before = model.log_probs(toy.train)
    with pytest.raises(KeyboardInterrupt):
        model.fit(small)
    np.testing.assert_array_equal(model.log_probs(toy.train), before)


def test_a_copy_made_during_fit_is_a_model_of_its_own(toy, small):
    class Tuned(Uniform):
        def fit(self, corpus):
            if corpus is toy:
                self.trial = copy.copy(self).fit(small)

    model = Tuned().fit(toy)
    assert (model.vocab, model.trial.vocab) == (toy.vocab, small.vocab)


@pytest.mark.parametrize("name", ["vocab", "n_parameters", "embeddings"])
def test_an_untrained_model_lacks_what_fit_gives(toy, name):
    model = lm.EmbeddingLM(epochs=1)
    assert not hasattr(model, name)
    with pytest.raises(lm.CourseError, match="not trained"):
        getattr(model, name)
    assert hasattr(model.fit(toy), name)


def test_models_can_be_pickled(toy):
    for model in (Uniform(), lm.LogLinearLM(classes=3), lm.RNNLM(epochs=1)):
        again = pickle.loads(pickle.dumps(model.fit(toy)))
        np.testing.assert_array_equal(again.log_probs(toy.train), model.log_probs(toy.train))
