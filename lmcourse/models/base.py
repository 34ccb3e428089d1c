"""The contract that every language model keeps.

A model gives q(y | x), a distribution over the vocabulary for the next word y after the start x
of a sentence. The chain rule does the rest:

    q(w1 ... wm) = q(w1 | ) q(w2 | w1) ... q(STOP | w1 ... wm)
"""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import cached_property, wraps
from typing import Any, Self

import numpy as np

from lmcourse.errors import CourseError, check_number, check_whole
from lmcourse.models.events import Floats
from lmcourse.models.progress import INTERRUPTED, Epoch, in_notebook
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import STOP, STOP_ID, Sentence, Vocabulary, as_sentences, as_tokens


class LanguageModel(ABC):
    """Subclass this with `fit` and `next_word_probs`, and scoring and sampling come with it.

    >>> import lmcourse as lm
    >>> class Uniform(LanguageModel):
    ...     def fit(self, corpus):
    ...         return self
    ...     def next_word_probs(self, context):
    ...         return np.full(len(self.vocab), 1 / len(self.vocab))
    >>> toy = lm.load_corpus("toy")
    >>> round(lm.perplexity(Uniform().fit(toy), toy.train), 6)
    7.0
    """

    tokenization = "given"  # That of the training corpus.
    seconds: float | None = None  # How long `fit` took.
    _fitting = False
    _fitted_with: Mapping[str, Any]  # The settings as `fit` found them, which are those to save.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "next_word_probs" in vars(cls) and "log_probs" not in vars(cls):
            # A parent's fast scoring would know nothing of the new distribution.
            cls.log_probs = LanguageModel.log_probs  # type: ignore[method-assign]
        for name, wrap in [("fit", _with_bookkeeping), ("next_word_probs", _with_known_words)]:
            owner = next(parent for parent in cls.__mro__ if name in vars(parent))
            if owner is cls or not issubclass(owner, LanguageModel):
                setattr(cls, name, wrap(vars(owner)[name]))

    @abstractmethod
    def fit(self, corpus: Corpus) -> Self:
        """Learn from `corpus.train`, choose on `corpus.valid`, and return the model."""

    @abstractmethod
    def next_word_probs(self, context: Sentence) -> Floats:
        """(|V|,) q(y | context) in vocabulary order, where `context` starts a sentence."""

    @cached_property
    def vocab(self) -> Vocabulary:
        """The vocabulary of the training corpus. `fit` sets it."""
        raise CourseError(f"This {type(self).__name__} is not trained. Call .fit(corpus) first.")

    @cached_property
    def history(self) -> list[Epoch]:
        """One record for each epoch of training; none for a model that only counts."""
        return []

    @cached_property
    def notes(self) -> list[str]:
        """The fallbacks and guesses that `fit` made."""
        return []

    @property
    def n_parameters(self) -> int | None:
        """How many numbers the model has learned, if it can say."""
        return None

    def require_fitted(self) -> None:
        """Raise a `CourseError` unless the model has been trained."""
        _ = self.vocab

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        """(N,) ln q(y | x) for each word and each STOP of `sentences`, in order."""
        probs = []
        for words in as_sentences(sentences):
            for i, y in enumerate([*words, STOP]):
                probs.append(self._distribution(words[:i])[self.vocab[y]])
        return log(np.array(probs))

    def sample(
        self,
        *,
        seed: int | None = None,
        temperature: float = 1.0,
        max_length: int = 100,
        prefix: Sentence = (),
    ) -> list[str]:
        """Draw words after `prefix` until STOP is drawn or the sentence has `max_length` words.

        The result begins with `prefix`. Each word is drawn in proportion to q ** (1 / temperature),
        and temperature 0 takes the likeliest.
        """
        check_number("temperature", temperature, zero=True)
        check_whole("max_length", max_length, least=0)
        if seed is not None:
            check_whole("seed", seed, least=0)
        rng = np.random.default_rng(seed)
        words = as_tokens(prefix, "The prefix")
        while len(words) < max_length:
            probs = at_temperature(self._distribution(words), temperature)
            y = int(rng.choice(len(probs), p=probs))
            if y == STOP_ID:
                break
            words.append(self.vocab.words[y])
        return words

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `lmcourse.load_model` reads."""
        from lmcourse.models.storage import save_model  # Here, as it imports this module.

        save_model(self, path)

    def _distribution(self, context: Sentence) -> Floats:
        """`next_word_probs`, refused unless it is a distribution: a perplexity rests on that."""
        probs = np.asarray(self.next_word_probs(context), dtype=np.float64)
        name = f"{type(self).__name__}.next_word_probs({list(context)!r:.60})"
        if probs.shape != (len(self.vocab),):
            raise CourseError(
                f"{name} has shape {probs.shape}. It must give one probability for each of the "
                f"{len(self.vocab)} vocabulary entries, STOP and <unk> included."
            )
        if not (probs.min() >= 0 and abs(probs.sum() - 1) < 1e-4):
            raise CourseError(
                f"{name} sums to {probs.sum():.6g}, and its least value is {probs.min():.3g}. "
                "Probabilities must be 0 or more and sum to 1."
            )
        return probs


def is_ours(model: LanguageModel) -> bool:
    """Whether the model's class is the package's own, and not a user's or a user's subclass."""
    return type(model).__module__.startswith("lmcourse.")


def fix_settings(model: Any) -> None:
    """Check the settings of one of our models, since they can be changed, and record them."""
    if is_ours(model) and hasattr(model, "__post_init__"):
        model.__post_init__()
        model._fitted_with = {field.name: getattr(model, field.name) for field in fields(model)}


def _with_bookkeeping(fit: Callable[..., Any]) -> Callable[..., Any]:
    """For every `fit`: take the vocabulary, start a new history, time it, undo a failure.

    An interrupt after the first steps leaves the best model so far. In a notebook `fit` then
    returns it. In a script the interrupt goes on, so that nothing takes it for a finished model.
    """

    @wraps(fit)
    def wrapped(model: LanguageModel, corpus: Corpus, *args: Any, **options: Any) -> LanguageModel:
        if not isinstance(corpus, Corpus):
            raise CourseError(
                f"fit takes a Corpus, not a {type(corpus).__name__}. "
                "Make one with load_corpus(...) or Corpus.from_sentences(...)."
            )
        if model._fitting:  # A subclass is calling its parent's `fit`.
            fit(model, corpus, *args, **options)
            return model
        before = dict(vars(model))
        fix_settings(model)
        model._fitting = True
        model.vocab, model.tokenization = corpus.vocab, corpus.tokenization
        model.history, model.notes = [], []
        began = time.perf_counter()
        try:
            fit(model, corpus, *args, **options)
        except BaseException:
            model.__dict__ = before
            raise
        model._fitting, model.seconds = False, time.perf_counter() - began
        if not in_notebook() and any(note.startswith(INTERRUPTED) for note in model.notes):
            raise KeyboardInterrupt
        return model

    return wrapped


def _with_known_words(next_word_probs: Callable[..., Any]) -> Callable[..., Any]:
    """For every `next_word_probs`: check the context, and turn its unknown words into `<unk>`."""

    @wraps(next_word_probs)
    def wrapped(model: LanguageModel, context: Sentence, *args: Any, **options: Any) -> Floats:
        known = model.vocab.known(as_tokens(context, "The context"))
        probs = np.asarray(next_word_probs(model, known, *args, **options))
        if probs.dtype.kind not in "iuf":
            raise CourseError(
                f"{type(model).__name__}.next_word_probs must return an array of numbers, "
                "in the order of self.vocab."
            )
        return probs

    return wrapped


def at_temperature(probs: Floats, temperature: float) -> Floats:
    """The distribution in proportion to probs ** (1 / temperature). At 0, the likeliest has all."""
    if temperature == 0:
        return np.asarray(np.arange(len(probs)) == probs.argmax(), dtype=np.float64)
    weights = (probs / probs.max()) ** (1 / temperature)
    return np.asarray(weights / weights.sum())


def log(probs: Floats) -> Floats:
    """The natural logarithm, with ln 0 = -inf and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(probs)


def softmax(scores: Floats) -> Floats:
    """exp(scores) / sum(exp(scores)) along the last axis, shifted so that it cannot overflow."""
    unnormalized = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(unnormalized / unnormalized.sum(axis=-1, keepdims=True))
