"""A model's scores are checked before they are reported.

`next_word_probs` is never shown the word that it must predict, and each distribution that it gives
must sum to 1, so its scores are honest. A faster `log_probs` is shown whole sentences, and can go
wrong in ways that flatter it. So its result must have one number for each event, and must agree
with `next_word_probs` at a few dozen of them, chosen where such mistakes are made.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from lmcourse.errors import CourseError
from lmcourse.models.base import LanguageModel, fast_path, has_fast_path, log
from lmcourse.models.contract import Method
from lmcourse.models.events import Events, Floats
from lmcourse.text.vocab import STOP, UNK_ID, Sentence, as_sentences

TOLERANCE = 1e-3  # In nats, and so a thousandth of a perplexity.
FLOOR = -80  # Below about e to this power, single precision rounds a probability to 0.
_AT_RANDOM = 24
_SELF_CHECKING: list[Callable[..., Any]] = [LanguageModel.log_probs]


def checks_its_parts(log_probs: Method) -> Method:
    """Marks a `log_probs` that only combines other models' checked ones, and so needs no check."""
    _SELF_CHECKING.append(log_probs)
    return log_probs


def checked_log_probs(model: LanguageModel, sentences: Iterable[Sentence]) -> Floats:
    """`model.log_probs(sentences)`, refused unless that is what its distributions give."""
    model.require_fitted()
    text = as_sentences(sentences)
    if not text or not has_fast_path(model, "log_probs"):
        return LanguageModel.log_probs(model, text)
    if getattr(model.log_probs, "__func__", None) in _SELF_CHECKING:
        return model.log_probs(text)
    found, events = _fast(model, text), Events.of(text, model.vocab)
    checked = np.unique(list(_worth_checking(events, found)))
    numbers = np.searchsorted(events.starts, checked, side="right") - 1
    places = list(zip(numbers.tolist(), events.positions[checked].tolist(), strict=True))
    distributions = fast_path(model, "_distributions")(text, places)
    for event, (number, position), q in zip(checked, places, distributions, strict=True):
        true = float(log(q[events.targets[event]]))
        if not _agree(found[event], true):
            words, earlier = text[number], text[:number] if model._reads_across else []
            raise CourseError(
                f"{type(model).__name__} gets no score. For {[*words, STOP][position]!r} after "
                f"{words[max(position - 5, 0) : position]}, in sentence {number + 1}, log_probs "
                f"gives {found[event]:.4f}, but the log of next_word_probs is {true:.4f}. "
                + _diagnose(model, earlier, words, position, true)
            )
    return found


def _fast(model: LanguageModel, text: list[list[str]]) -> Floats:
    """The fast path's result, if that is one number for each event."""
    name, events = f"{type(model).__name__}.log_probs", sum(map(len, text)) + len(text)
    given = model.log_probs([list(words) for words in text])  # Copies, which it may pad in place.
    try:
        found = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise CourseError(f"{name} must return one flat array of numbers: {error}") from error
    if found.shape != (events,):
        raise CourseError(
            f"{name} has shape {found.shape}, and this text has {events:,} events. It must give "
            "one number for each word and one for each sentence's STOP, in one flat array, with "
            "none for padding or <s>."
        )
    return found


def _worth_checking(events: Events, found: Floats) -> Iterator[int]:
    rng, lengths = np.random.default_rng(0), events.lengths
    yield from rng.choice(len(found), min(_AT_RANDOM, len(found)), replace=False).tolist()
    yield from (int(found.argmax()), int(found.argmin()))  # With any NaN, these are one.
    # Both ends of the sentences that are batched or padded unlike the rest.
    for number in (0, -1, lengths.argmin(), lengths.argmax()):
        yield from (events.starts[number], events.starts[number] + lengths[number] - 1)
    # An unknown word, as y and then as context.
    for event in np.flatnonzero(events.targets == UNK_ID)[:1].tolist():
        yield from (event, event + 1)


def _agree(first: float, second: float) -> bool:
    return bool(abs(np.maximum(first, FLOOR) - np.maximum(second, FLOOR)) <= TOLERANCE)


def _diagnose(
    model: LanguageModel, earlier: list[list[str]], words: list[str], position: int, true: float
) -> str:
    """Say what the disagreement points to, by scoring the sentence in other ways."""
    event = sum(map(len, earlier)) + len(earlier) + position
    alone, again = (_fast(model, [*earlier, words])[event] for _ in range(2))
    if np.isnan(alone):
        return "A NaN often comes from the log of a negative number, or from 0 / 0."
    if not _agree(alone, again):
        return "It changes from call to call. Turn dropout off when scoring, with .eval()."
    if _agree(alone, true) and model._reads_across:
        return "It looks ahead: without the later sentences, this one is scored rightly."
    if _agree(alone, true):
        return (
            "Alone, the sentence is scored rightly, so look at the padding and the batching. A "
            "model that means to read the earlier sentences must set across_sentences = True."
        )
    if _agree(alone * np.log(2), true) or _agree(alone * np.log(10), true):
        return "That is a logarithm to another base. Use the natural one, np.log."
    if _agree(-alone, true):
        return "That is the loss. Leave out the minus sign."
    if not _agree(alone, _fast(model, [*earlier, words[: position + 1]])[event]):
        return (
            "It looks ahead: that score changes with the words after it. Let each position see "
            "only the words before it, with a causal mask, padding on the left, and no backward "
            "direction."
        )
    advice = (
        "Both must give the same ln q(y | x). If the inputs are not shifted by one place behind "
        "<s>, a model looks ahead at the very word that it predicts."
    )
    if words != model.vocab.known(words) and not model.reads_spelling:
        advice += " Only log_probs is shown unknown words as written, unless reads_spelling = True."
    return advice
