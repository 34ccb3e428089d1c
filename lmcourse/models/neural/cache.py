"""A trained network that looks back at its own earlier states: the simplest use of attention."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from lmcourse.errors import bad_argument, check_whole
from lmcourse.models.base import LanguageModel, Reader, Text, has_fast_path
from lmcourse.models.checking import checked_log_probs, checks_its_parts
from lmcourse.models.contract import all_or_nothing, fitting, with_known_words
from lmcourse.models.events import Events, Floats, Ints
from lmcourse.models.modelfile import Parts, Stored, are_finite, describe, prefixed, require
from lmcourse.models.neural.base import TrainedLM
from lmcourse.models.neural.batching import PADDING
from lmcourse.models.neural.runtime import scoring, within_quota
from lmcourse.models.neural.training import SCORING_BATCH, predictions
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Sentence


class Tuned(NamedTuple):
    """The four numbers that a cache learns, and where its search starts."""

    sharpness: float = 8.0
    fading: float = 0.5
    trust: float = 0.3
    bias: float = -2.0


_BOUNDS = [(0, 50), (0, 3), (0, 2), (-20, 10)]
_LARGEST_WEIGHT = 0.99  # So that every word stays possible.
_PAIRS_AT_ONCE = 2**19
_PAIRS_TO_TUNE_ON = 2**24


@dataclass(eq=False)
class CacheLM(LanguageModel):
    """A fitted network, mixed with the words that followed its most similar recent states.

    Each of the last `window` events i, in this sentence or an earlier one, had a state h_i and a
    word y_i. With h the present state::

        s_i = sharpness (cos(h, h_i) - 1) - fading ln(the distance back to i)
        a = softmax(s)
        weight = 0.99 sigmoid(bias + trust ln(sum of exp(s_i)))
        q(y | x) = (1 - weight) q_network(y | x) + weight (sum of the a_i with y_i = y)

    `sharpness` is the attention's inverse temperature, and `fading` is a penalty on distance. The
    better the matches, the larger the cache's interpolation weight. This follows Grave, Joulin and
    Usunier (2016), whose cache has no such penalty and a fixed weight. `fit` leaves the network as
    it is, and chooses the four numbers, which are then `tuned`, on validation text.

    Args:
        model: a fitted `RNNLM`, `TransformerLM`, `BengioLM`, `EmbeddingLM` or `TorchLM`.
        window: how many events are remembered.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> model = CacheLM(lm.RNNLM().fit(toy)).fit(toy)
    >>> fresh = model.next_word_probs(["the"])
    >>> primed = model.next_word_probs(["the"], earlier=[["the", "dog"]] * 5)
    >>> bool(primed[toy.vocab["dog"]] > fresh[toy.vocab["dog"]])
    True
    """

    model: TrainedLM
    _: KW_ONLY
    window: int = 2000

    across_sentences = True

    @with_known_words
    def next_word_probs(self, context: Sentence, *, earlier: Text = ()) -> Floats:
        keys, words = self._remember([*earlier, context])  # The last is the present event.
        return self._mixed(self.model._distribution(context, earlier), keys, words[:-1])

    def _mixed(self, q_network: Floats, keys: Tensor, words: Ints) -> Floats:
        """(|V|,) from the `words` of the earlier events, and their keys and the present one."""
        if not len(words):
            return q_network
        cosines = (keys[:-1] @ keys[-1]).double()
        a, weight = _attend(cosines, torch.tensor(self.tuned, dtype=torch.float64))
        q_cache = np.bincount(words, a.numpy(), minlength=len(self.vocab))
        return np.asarray((1 - weight.item()) * q_network + weight.item() * q_cache)

    @fitting
    @all_or_nothing
    def fit(self, corpus: Corpus) -> Self:
        self.__post_init__()  # The settings may have been changed.
        if self.model.vocab != corpus.vocab:
            raise bad_argument("corpus", "has another vocabulary than the network. Use its own.")
        self.tuned, events = Tuned(), Events.of(corpus.valid, self.vocab)
        if len(events) < 2:
            self._fit_record.notes.append("With no validation text, the cache is not tuned.")
            return self
        log_q = torch.from_numpy(checked_log_probs(self.model, corpus.valid))
        blocks = list(self._blocks(events, most=_PAIRS_TO_TUNE_ON // _PAIRS_AT_ONCE))
        count = sum(len(cosines) for _, cosines, _ in blocks)

        def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
            tuned, total = torch.tensor(values, requires_grad=True), 0.0
            for rows, cosines, same in blocks:
                loss = -_log_probs(log_q[rows], cosines, same, tuned).sum() / count
                loss.backward()
                total += loss.item()
            assert tuned.grad is not None
            return total, tuned.grad.numpy()

        with within_quota(), torch.enable_grad():
            best = minimize(loss_and_gradient, self.tuned, jac=True, bounds=_BOUNDS, tol=1e-5)
        self.tuned = Tuned(*best.x.tolist())
        return self

    @checks_its_parts
    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        events = Events.of(sentences, self.vocab)
        log_q = torch.tensor(checked_log_probs(self.model, events.sentences))
        with scoring():
            for rows, cosines, same in self._blocks(events):
                log_q[rows] = _log_probs(log_q[rows], cosines, same, torch.tensor(self.tuned))
        return log_q.numpy()

    @property
    def n_parameters(self) -> int:
        """The network's, and the four of the cache."""
        return self.model.n_parameters + len(Tuned())

    def _keys(self, events: Events) -> Tensor:
        """(N, width) each event's state, at length 1 and on the CPU."""
        keys, batches = torch.empty(0), self.model.batches(events, SCORING_BATCH, None)
        with scoring():
            for batch, q in predictions(self.model._module, batches):
                found = q.keys().cpu().float()[batch.targets != PADDING]
                keys = keys if len(keys) else torch.empty(len(events), found.shape[1])
                keys[batch.places] = found
        return keys

    def _remember(self, text: Text) -> tuple[Tensor, Ints]:
        """The keys and words of the last `window` + 1 events."""
        if not self.model._reads_across:  # Then older sentences sway no key.
            reach = np.cumsum([len(words) + 1 for words in reversed(text)])
            text = text[-1 - int(np.searchsorted(reach, self.window + 1)) :]
        events = Events.of(text, self.vocab)
        return self._keys(events)[-self.window - 1 :], events.targets[-self.window - 1 :]

    def _blocks(
        self, events: Events, most: int | None = None
    ) -> Iterator[tuple[slice, Tensor, Tensor]]:
        """Runs of the events after the first, or `most` of those runs, evenly spread.

        Each has two (events, window) tensors, whose last column is the event just before: the
        cosines, which are NaN before the text's start, and whether the word there was the same.
        """
        window = min(self.window, len(events) - 1)
        if window < 1:
            return
        keys, words = self._keys(events), torch.from_numpy(events.targets)
        size = max(min(_PAIRS_AT_ONCE // window, 256), 1)
        starts = range(1, len(events), size)
        for start in starts[:: -(-len(starts) // most) if most else 1]:
            rows = slice(start, min(start + size, len(events)))
            reach = torch.arange(start - window, rows.stop - 1)
            every = (keys[rows] @ keys[reach].T).masked_fill(reach < 0, torch.nan)
            cosines = every.as_strided((len(every), window), (len(reach) + 1, 1))  # The band.
            yield rows, cosines, words[reach].unfold(0, window, 1) == words[rows, None]

    def _reader(self, earlier: Text) -> Reader:
        if not has_fast_path(self.model, "_reader"):
            return super()._reader(earlier)
        predict = self.model._predictor(earlier)
        keys, words = self._remember([*earlier, []])
        keys, words, done = keys[:-1], words[:-1], 0

        @scoring()
        def next_word_probs(context: list[str]) -> Floats:
            nonlocal keys, words, done
            for length in range(done, len(context) + 1):
                q = predict(context[:length])
                keys = torch.cat([keys[-self.window :], q.keys()[-1:].cpu().float()])
                if length:
                    words = np.append(words, self.vocab[context[length - 1]])[-self.window :]
            done = len(context) + 1
            return self._mixed(q.last_probs(), keys, words)

        return next_word_probs

    def __post_init__(self) -> None:
        if not isinstance(self.model, TrainedLM):
            raise bad_argument(
                "model",
                "must be a trained network, whose states the cache compares, as in "
                f"CacheLM(RNNLM().fit(corpus)), not {self.model!r:.60}.",
            )
        self.model.require_fitted()
        check_whole("window", self.window)
        self.model, self.window = deepcopy(self.model), int(self.window)
        self.reads_spelling = self.model.reads_spelling

    def _parts(self) -> Parts:
        description, arrays = describe(self.model)
        settings = {"model": description, "window": self.window}
        return settings, {"tuned": np.array(self.tuned), **prefixed(0, arrays)}

    @classmethod
    def _from_parts(cls, stored: Stored) -> Self:
        network = stored.restore(stored.settings["model"], stored.under(0))
        model = cls(network, window=stored.settings["window"])
        require(are_finite(stored.arrays["tuned"]))
        model.tuned = Tuned._make(stored.arrays["tuned"].tolist())
        return model


def _attend(cosines: Tensor, tuned: Tensor) -> tuple[Tensor, Tensor]:
    """The weights a, shaped as the (..., earlier events) cosines, and the cache's weight."""
    sharpness, fading, trust, bias = tuned.to(cosines.dtype)
    distance = torch.arange(cosines.shape[-1], 0, -1, dtype=cosines.dtype)
    s = sharpness * (cosines.nan_to_num() - 1) - fading * distance.log()
    s = s.masked_fill(cosines.isnan(), -torch.inf)
    return s.softmax(-1), _LARGEST_WEIGHT * torch.sigmoid(bias + trust * s.logsumexp(-1))


def _log_probs(log_q_network: Tensor, cosines: Tensor, same: Tensor, tuned: Tensor) -> Tensor:
    """ln q(y | x) for the events of one block."""
    a, weight = _attend(cosines, tuned)
    q = (1 - weight) * log_q_network.exp() + weight * (a * same).sum(-1)
    return q.clamp(min=torch.finfo(q.dtype).tiny).log()
