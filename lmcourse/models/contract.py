"""The two decorators that go on a model's methods.

`@fitting` goes on `fit`, and `@with_known_words` on `next_word_probs`. A subclass of
`LanguageModel` gets any that it leaves out.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from lmcourse.errors import CourseError, within_memory
from lmcourse.models.events import Floats
from lmcourse.models.progress import INTERRUPTED, Epoch, Interruption, in_notebook
from lmcourse.text.corpus import Corpus
from lmcourse.text.sentences import EDITION
from lmcourse.text.vocab import Sentence, Vocabulary, as_sentences, as_tokens

Method = TypeVar("Method", bound=Callable[..., Any])
_BEING_FITTED: set[int] = set()  # The ids of models.


@dataclass
class FitRecord:
    """What one call of `fit` leaves on record."""

    tokenization: str = "given"
    language: str | None = None
    history: list[Epoch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float | None = None
    edition: int = EDITION  # Of the rules for `language`.
    learned: set[str] = field(default_factory=set)  # The attributes that `fit` set.


class FromRecord:
    """An attribute that reads the `FitRecord`, unless the model has its own of that name."""

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name

    def __get__(self, model: Any, _: type) -> Any:
        return self if model is None else getattr(model._fit_record, self.name)


class _NothingToKeep(KeyboardInterrupt):
    """An interrupt that left a model half built."""


def fitting(fit: Method) -> Method:
    """Give the model the corpus's vocabulary and a new record, run `fit`, and return the model.

    An error puts the model back as it was. After an interrupt it keeps what it has learned. If
    `fit` caught the interrupt and kept its best epoch, a notebook carries on. A script stops, so
    that nothing takes the model for a finished one.
    """

    @wraps(fit)
    def decorated(model: Any, corpus: Corpus, *args: Any, **options: Any) -> Any:
        if not isinstance(corpus, Corpus):
            raise CourseError(
                f"fit takes a Corpus, not a {type(corpus).__name__}. "
                "Make one with load_corpus(...) or Corpus.from_sentences(...).",
                argument="corpus",
            )
        if id(model) in _BEING_FITTED:  # A subclass is calling its parent's `fit`.
            fit(model, corpus, *args, **options)
            return model
        before = dict(vars(model))
        record, began = _start_record(model, corpus), time.perf_counter()
        try:
            _BEING_FITTED.add(id(model))
            with within_memory("Use less text, a smaller vocabulary or a smaller model."):
                fit(model, corpus, *args, **options)
            _check_vocab(model, model.vocab)
        except BaseException as error:
            if type(error) is KeyboardInterrupt and not _has_stale_tables(model, before):
                record.notes.append(Interruption(f"{INTERRUPTED} Kept what it had learned."))
            else:
                model.__dict__ = before
            if isinstance(error, _NothingToKeep):
                raise KeyboardInterrupt from None
            raise
        finally:
            _BEING_FITTED.discard(id(model))
            record.seconds, record.learned = time.perf_counter() - began, _set_since(before, model)
        if not in_notebook() and any(isinstance(note, Interruption) for note in record.notes):
            raise KeyboardInterrupt
        return model

    return cast(Method, _marked(decorated))


def all_or_nothing(fit: Method) -> Method:
    """Goes under `@fitting`, on a `fit` whose work is of no use until it returns."""

    @wraps(fit)
    def decorated(model: Any, corpus: Corpus) -> Any:
        try:
            return fit(model, corpus)
        except KeyboardInterrupt:
            raise _NothingToKeep from None

    return cast(Method, decorated)


def _start_record(model: Any, corpus: Corpus) -> FitRecord:
    own = vars(model)
    vocab = own.get("vocab")
    if vocab and not (isinstance(vocab, Iterable) and list(vocab) == list(corpus.vocab)):
        _check_vocab(model, vocab)
    for name in ("history", "notes"):  # The last record's list, or an empty placeholder, gives way.
        kept = own.get(name)
        if isinstance(kept, list) and (not kept or kept is getattr(model._fit_record, name)):
            del own[name]
    model.vocab = corpus.vocab
    model._fit_record = record = FitRecord(corpus.tokenization, corpus.language)
    return record


def _set_since(before: dict[str, Any], model: Any) -> set[str]:
    now = vars(model)
    return {name for name in now if name not in before or now[name] is not before[name]}


def _has_stale_tables(model: Any, before: dict[str, Any]) -> bool:
    """Whether an interrupted fit left something that was learned for another vocabulary."""
    if "_fit_record" not in before or before.get("vocab") == model.vocab:
        return False
    return bool(before["_fit_record"].learned - _set_since(before, model))


def _check_vocab(model: Any, vocab: object) -> None:
    if not isinstance(vocab, Vocabulary):
        raise CourseError(
            f"{type(model).__name__} sets self.vocab to {vocab!r:.40}. That name is for "
            "corpus.vocab, by which every model is scored, so give yours another."
        )


def with_known_words(next_word_probs: Method) -> Method:
    """Check the context, and show it as the model knows it: with `<unk>` for unknown words."""

    @wraps(next_word_probs)
    def decorated(model: Any, context: Sentence, *args: Any, **options: Any) -> Floats:
        model.require_fitted()
        shown = list if model.reads_spelling else model.vocab.known
        words = shown(as_tokens(context, "The context"))
        if model._reads_across and "earlier" in options:
            options["earlier"] = [shown(sentence) for sentence in as_sentences(options["earlier"])]
        probs = np.asarray(next_word_probs(model, words, *args, **options))
        if probs.dtype.kind not in "iuf":
            raise CourseError(
                f"{type(model).__name__}.next_word_probs must return an array of numbers, "
                "in the order of self.vocab."
            )
        return probs

    return cast(Method, _marked(decorated))


def add_missing_decorators(cls: type) -> None:
    """Put each decorator on its method, if it is not there."""
    for name, decorator in [("fit", fitting), ("next_word_probs", with_known_words)]:
        method = getattr(cls, name)
        is_abstract = getattr(method, "__isabstractmethod__", False)
        if not (is_abstract or hasattr(method, "_keeps_the_contract")):
            method = method if name in vars(cls) else _calling_super(cls, name)
            type.__setattr__(cls, name, decorator(method))


def _calling_super(cls: Any, name: str) -> Callable[..., Any]:
    """A method that only calls the one that `cls` inherits, so that a mixin is left alone."""

    @wraps(getattr(cls, name))
    def inherited(model: Any, *args: Any, **options: Any) -> Any:
        return getattr(super(cls, model), name)(*args, **options)

    return inherited


def _marked(method: Any) -> Any:
    method._keeps_the_contract = True
    return method
