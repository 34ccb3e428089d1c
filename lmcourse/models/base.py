"""What every language model is, and what follows from that: scoring and sampling."""

import os
from abc import ABCMeta, abstractmethod, update_abstractmethods
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from lmcourse.errors import CourseError, NotFittedError, check_number, check_whole
from lmcourse.models.contract import FitRecord, FromRecord, add_missing_decorators
from lmcourse.models.events import Floats
from lmcourse.models.modelfile import Parts, Stored, save_model
from lmcourse.text.corpus import Corpus
from lmcourse.text.cutting import to_sentences
from lmcourse.text.subwords import Subwords
from lmcourse.text.vocab import STOP, STOP_ID, Sentence, Vocabulary, as_sentences, as_tokens

Reader = Callable[[list[str]], Floats]  # From the words so far to the next word's distribution.
Text = Sequence[Sentence]
Place = tuple[int, int]  # An event's sentence, and its position there.


class _ModelClass(ABCMeta):
    """Treats a method alike whether it is in the class's body or is assigned in a later cell."""

    def __setattr__(cls: Any, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("fit", "next_word_probs"):
            _apply_contract(cls)
            update_abstractmethods(cls)


class LanguageModel(metaclass=_ModelClass):
    """A distribution q(y | x) over the vocabulary, for the word y after the start x of a sentence.

    By the chain rule::

        q(w1 ... wm) = q(w1 | ) q(w2 | w1) ... q(STOP | w1 ... wm)

    Subclass this with `next_word_probs` and `fit`. Scoring and sampling follow from those.

    >>> import lmcourse as lm
    >>> class Uniform(LanguageModel):
    ...     def next_word_probs(self, context):
    ...         return np.full(len(self.vocab), 1 / len(self.vocab))
    ...     def fit(self, corpus):
    ...         return self
    >>> toy = lm.load_corpus("toy")
    >>> round(lm.perplexity(Uniform().fit(toy), toy.train), 6)
    7.0

    A subclass's `fit` starts with `self.vocab` set, and its `next_word_probs` sees `<unk>` for each
    unknown word. Two decorators in `lmcourse.models.contract` do that, and are added if left out.

    A model with `across_sentences = True` reads the sentences that it scores as one running text.
    Its `next_word_probs` then also takes `earlier=()`, the sentences before this one.

    After `fit`, `history` has a row for each epoch, `notes` lists fallbacks, `seconds` is the time
    taken, and `tokenization` is the corpus's. A subclass may take these four names for itself.
    """

    @abstractmethod
    def next_word_probs(self, context: Sentence) -> Floats:
        """(|V|,) q(y | context) in vocabulary order, where `context` starts a sentence."""

    @abstractmethod
    def fit(self, corpus: Corpus) -> Self:
        """Learn from `corpus.train`, choose on `corpus.valid`, and return the model."""

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        """(N,) ln q(y | x) for each word and each STOP of `sentences`, in order.

        A subclass may have a faster way to these numbers. Scoring checks that it is right.
        """
        probs: list[float] = []
        earlier: list[Sentence] = []
        for words in as_sentences(sentences):
            for i, y in enumerate([*words, STOP]):
                probs.append(self._distribution(words[:i], earlier)[self.vocab[y]])
            earlier.append(words)
        return log(np.array(probs))

    def sample(
        self,
        *,
        seed: int | None = None,
        temperature: float = 1.0,
        max_length: int = 100,
        prefix: Sentence = (),
        earlier: Text = (),
    ) -> list[str]:
        """Draw words after `prefix` until STOP is drawn or the sentence has `max_length` words.

        The result begins with `prefix`. Each word is drawn in proportion to q ** (1 / temperature),
        and temperature 0 takes the likeliest. Only a model that reads across sentences is swayed by
        the `earlier` ones.
        """
        check_number("temperature", temperature, zero=True)
        check_whole("max_length", max_length, least=0)
        if seed is not None:
            check_whole("seed", seed, least=0)
        rng = np.random.default_rng(seed)
        words = as_tokens(prefix, "The prefix")
        self.require_fitted()
        read = fast_path(self, "_reader")(as_sentences(earlier))
        while len(words) < max_length:
            probs = at_temperature(read(words), temperature)
            y = int(rng.choice(len(probs), p=probs))
            if y == STOP_ID:
                break
            words.append(self.vocab.words[y])
        return words

    def cut(self, text: str, format: str = "prose") -> list[list[str]]:
        """The sentences of a string, cut into tokens by the rules that cut the training text."""
        self.require_fitted()
        if not isinstance(text, str):
            raise CourseError(f"cut takes a string, not {text!r:.60}.")
        record = self._fit_record
        level, vocab = record.tokenization, self.vocab
        if level == "given":
            format, level = "tokenized", "word"
        sentences = to_sentences(text, format, level, record.language, record.edition)
        if isinstance(vocab, Subwords):
            return [vocab.encode(" ".join(words)) for words in sentences]
        return sentences

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `lmcourse.load_model` reads."""
        save_model(self, path)

    @cached_property
    def vocab(self) -> Vocabulary:
        """The vocabulary of the training corpus. `fit` sets it."""
        raise NotFittedError(f"This {type(self).__name__} is not trained. Call .fit(corpus) first.")

    def require_fitted(self) -> None:
        """Raise a `CourseError` unless the model has been trained."""
        _ = self.vocab

    @property
    def n_parameters(self) -> int | None:
        """How many numbers the model has learned, if it can say."""
        return None

    across_sentences = False
    reads_spelling = False  # Set this to be shown the context's unknown words as written.
    history = FromRecord()
    notes = FromRecord()
    seconds = FromRecord()
    tokenization = FromRecord()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _apply_contract(cls)

    def __repr__(self) -> str:
        """The settings as they were given, or after `fit` as they were used."""
        if not is_dataclass(self):
            return super().__repr__()
        settings = vars(self).get("chosen", self)
        shown = (f"{f.name}={getattr(settings, f.name)!r}" for f in fields(self))
        return f"{type(self).__name__}({', '.join(shown)})"

    @cached_property
    def _fit_record(self) -> FitRecord:
        return FitRecord()

    @property
    def _reads_across(self) -> bool:
        """`across_sentences` as the model was fitted. A changed setting waits for the next fit."""
        return bool(self.across_sentences)

    def _reader(self, earlier: Text) -> Reader:
        """`next_word_probs` for one sentence as it grows. A family can save work between words."""
        return lambda words: self._distribution(words, earlier)

    def _distributions(self, text: Text, places: Sequence[Place]) -> Iterator[Floats]:
        """`next_word_probs` at some places of a text, in order. A family can save work here too."""
        for number, position in places:
            yield self._distribution(text[number][:position], text[:number])

    def _parts(self) -> Parts:
        """The settings and the arrays that `save` writes."""
        raise NotImplementedError

    @classmethod
    def _from_parts(cls, stored: Stored) -> Self:
        """The model whose `_parts` these are."""
        raise NotImplementedError

    def _distribution(self, context: Sentence, earlier: Text = ()) -> Floats:
        """`next_word_probs`, refused unless it is a distribution: a perplexity rests on that."""
        options = {"earlier": earlier} if self._reads_across else {}
        probs = np.asarray(self.next_word_probs(context, **options), dtype=np.float64)
        if probs.shape != (len(self.vocab),):
            fault = (
                f"has shape {probs.shape}. It must give one probability for each of the "
                f"{len(self.vocab)} vocabulary entries, STOP and <unk> included."
            )
        elif not (probs.min() >= 0 and abs(probs.sum() - 1) < 1e-4):
            fault = (
                f"sums to {probs.sum():.6g}, and its least value is {probs.min():.3g}. "
                "Probabilities must be 0 or more and sum to 1."
            )
        else:
            return probs
        raise CourseError(f"{type(self).__name__}.next_word_probs({list(context)!r:.60}) {fault}")


def has_fast_path(thing: Any, name: str) -> bool:
    """Whether a model's method `name` was written for its present `next_word_probs`.

    `log_probs`, `_reader` and `_distributions` are faster ways to one distribution, so a model
    with a new distribution cannot inherit them. That is Python's rule for `__eq__` and `__hash__`.
    """
    owners = thing.__mro__ if isinstance(thing, type) else (thing, *type(thing).__mro__)
    return name in next(vars(o) for o in owners if vars(o).keys() & {name, "next_word_probs"})


def fast_path(model: LanguageModel, name: str) -> Any:
    """The model's method `name`, or else the plain one, which only calls `next_word_probs`."""
    if has_fast_path(model, name):
        return getattr(model, name)
    return partial(getattr(LanguageModel, name), model)


def _apply_contract(cls: Any) -> None:
    log_probs = cls.log_probs if has_fast_path(cls, "log_probs") else LanguageModel.log_probs
    add_missing_decorators(cls)
    if not has_fast_path(cls, "log_probs"):
        cls.log_probs = log_probs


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
