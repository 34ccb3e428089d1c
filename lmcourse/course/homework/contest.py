"""Judging a student's own model without taking its word for anything."""

import dis
import gc
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from lmcourse.course.homework.mistakes import MistakeError
from lmcourse.course.homework.place import beside_the_answers, clock
from lmcourse.errors import CourseError
from lmcourse.evaluate import cross_entropy, perplexity
from lmcourse.models.base import LanguageModel, log
from lmcourse.models.events import Floats
from lmcourse.models.progress import perplexity_of
from lmcourse.models.storage import load_family
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import STOP, Sentence, Vocabulary

if TYPE_CHECKING:
    from lmcourse.models.neural.own import TorchLM

_TRIAL_SENTENCES, _AT_ONCE = 60, 32
_TOO_SMALL_TO_LEARN = 1e-12  # As a learning rate.
_LUCK = 0.1  # In nats: what random weights might gain on so few sentences.


def audited_perplexity(model: Any, vocab: Vocabulary, sentences: Iterable[Sentence]) -> float:
    """Perplexity through `next_word_probs` alone, with every distribution checked.

    No model is shown the earlier sentences.
    """
    # A LanguageModel hides unknown words from itself, unless it reads their spelling.
    text = [list(s) if isinstance(model, LanguageModel) else vocab.known(s) for s in sentences]
    if not text:
        raise CourseError("There are no sentences to score.")
    return perplexity_of(-audited_log_probs(model, vocab, text).mean())


def audited_log_probs(model: Any, vocab: Vocabulary, text: Sequence[Sentence]) -> Floats:
    """(N,) ln q for each event. The model gives each distribution before it sees the word."""
    targets = [vocab.ids([*words, STOP]) for words in text]
    probs: list[list[float]] = [[] for _ in text]
    for t in range(max(map(len, targets))):  # All first words, then all second words, and so on.
        going = [n for n, ids in enumerate(targets) if t < len(ids)]
        for batch in (going[i : i + _AT_ONCE] for i in range(0, len(going), _AT_ONCE)):
            for n, q in zip(
                batch, _distributions(model, [text[n][:t] for n in batch]), strict=True
            ):
                probs[n].append(_checked(q, len(vocab))[targets[n][t]])
    return log(np.concatenate(probs))


def _checked(distribution: Any, size: int) -> Floats:
    q = np.asarray(distribution, dtype=np.float64)
    if q.shape != (size,) or not (q.min() >= 0 and abs(q.sum() - 1) < 1e-4):
        raise CourseError(
            f"A distribution has shape {q.shape} and sums to {q.sum():.5g}. It needs "
            f"{size:,} probabilities, none negative, that sum to 1."
        )
    return q


@beside_the_answers
def _distributions(model: Any, contexts: list[Sentence]) -> list[Any]:
    """`next_word_probs` for contexts of one length, which a `TorchLM` can read as one batch."""
    if "torch" in sys.modules and type(model) is load_family("TorchLM"):
        from lmcourse.models.neural.runtime import scoring
        from lmcourse.models.neural.training import to_tensor

        if len(contexts[0]) < model.chosen.window:
            ids = np.array([[len(model.vocab), *model.vocab.ids(words)] for words in contexts])
            with scoring():
                logits = model._module.eval().logits(to_tensor(ids, model._module))
                return list(logits[:, -1].cpu().double().softmax(-1).numpy())
    across = isinstance(model, LanguageModel) and model.across_sentences
    options: dict[str, Any] = {"earlier": ()} if across else {}
    return [np.array(model.next_word_probs(list(words), **options)) for words in contexts]


def perplexity_by_sentence(model: LanguageModel, sentences: Sequence[Sentence]) -> float:
    """What `audited_perplexity` gives, by the model's fast path: each sentence is read alone."""
    if not model.across_sentences:
        return perplexity(model, sentences)
    perplexity(model, sentences[:_TRIAL_SENTENCES])  # This refuses a fast path that is wrong.
    return perplexity_of(-np.concatenate([model.log_probs([words]) for words in sentences]).mean())


@beside_the_answers
def count_numbers(model: object) -> int:
    """How many numbers a model keeps, in arrays, tensors, lists and dicts, keys of tables included.

    It follows attributes, closures, and the globals that a notebook's own functions name. The
    vocabulary is free.

    >>> count_numbers({"W": np.zeros((2, 3)), "counts": {"the": 5, "dog": 5}})
    8
    """
    total, seen, waiting = 0, set(), [model]
    while waiting:
        thing: Any = waiting.pop()
        if isinstance(thing, Number):
            total += not isinstance(thing, bool)
        elif id(thing) not in seen:
            seen.add(id(thing))
            if isinstance(thing, np.ndarray):
                if thing.dtype == object:
                    waiting += thing.ravel().tolist()
                else:
                    total += thing.size
            elif "torch" in sys.modules and isinstance(thing, sys.modules["torch"].Tensor):
                total += thing.numel()
            else:
                waiting += _held_by(thing)
    return total


def _held_by(thing: Any) -> list[Any]:
    if isinstance(thing, str | Vocabulary | ModuleType):
        return []
    if isinstance(thing, type):
        if thing.__module__ != "__main__":
            return []  # A library's code is no part of the model.
        # What is used only to build or train a model is not kept.
        kept = [value for name, value in vars(thing).items() if name not in ("__init__", "fit")]
        return [*kept, *thing.__bases__]
    if isinstance(thing, FunctionType):
        if thing.__globals__.get("__name__") != "__main__":
            return [getattr(thing, "__wrapped__", None)]  # It may be a decorator's, as no_grad's.
        named = [thing.__globals__.get(name) for name in _globals_named(thing.__code__)]
        return [*named, thing.__closure__, thing.__defaults__, thing.__kwdefaults__, vars(thing)]
    if isinstance(thing, Mapping):
        return [*thing.keys(), *thing.values()]
    return gc.get_referents(thing)


def _globals_named(code: CodeType) -> list[str]:
    """Comprehensions, lambdas and inner functions have code of their own, among the constants."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _globals_named(constant)
    return names


@beside_the_answers
def count_flops(function: Callable[..., Any], *args: Any) -> tuple[Any, int]:
    """`function(*args)`, and the floating-point operations in its torch matrix products."""
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    # The counter cannot see into torch's fused attention, so we ask for the plain one.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        result = function(*args)
    return result, counter.get_total_flops()


@beside_the_answers
@contextmanager
def _one_thread() -> Iterator[None]:
    import torch
    from threadpoolctl import threadpool_limits

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)


def train_within(
    train: Callable[[Corpus], Any],
    corpus: Corpus,
    *,
    numbers: int,
    seconds: float,
) -> LanguageModel:
    """`train(corpus)`, on one thread, refused if it passes a cap.

    The clock is the processor's, so that other work on the machine does not count against it.
    """
    with _one_thread():
        began, model = clock(), train(corpus)
        spent = clock() - began
    # An object may claim any class to `isinstance`, and then change its vocabulary.
    if not issubclass(type(model), LanguageModel) or model.vocab != corpus.vocab:
        raise MistakeError("Return a fitted LanguageModel with the vocabulary of the given corpus.")
    _require_within(count_numbers(model), numbers)
    if spent > seconds:
        raise MistakeError(f"The cap is {seconds:g} s.", seen=f"Training took {spent:.0f} s.")
    if model.across_sentences:
        print(
            "This model reads across sentences, but the grader shows it one at a time, so "
            "lm.perplexity may flatter it."
        )
    return cast(LanguageModel, model)


@beside_the_answers
def require_untrained(design: "TorchLM", corpus: Corpus, *, numbers: int) -> "TorchLM":
    """A copy of `design` with its first weights, refused if it is too large or already predicts.

    No model that ignores the context can beat the sentences' own word frequencies, so a bias that
    starts at the log unigram passes. This takes a moment, and so finds faults before the training.
    """
    sample = corpus.train[:: max(len(corpus.train) // _TRIAL_SENTENCES, 1)]
    still = replace(design, epochs=1, learning_rate=_TOO_SMALL_TO_LEARN, weight_decay=0.0)
    still.fit(replace(corpus, train=sample, valid=[], test=[]))
    _require_within(count_numbers(still), numbers)
    counts = Counter(i for words in sample for i in corpus.vocab.ids([*words, STOP]))
    shares = np.array(list(counts.values())) / counts.total()
    if cross_entropy(still, sample) < -shares @ np.log(shares) - _LUCK:
        raise MistakeError(
            "The network predicts the text before it is trained. Build it with new, random weights."
        )
    return still


def _require_within(kept: int, numbers: int) -> None:
    if kept > numbers:
        raise MistakeError(f"The cap is {numbers:,}.", seen=f"The model keeps {kept:,} numbers.")
