"""The feedforward models, which see a fixed number of words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import embedding

from lmcourse.errors import CourseError
from lmcourse.models.base import Text
from lmcourse.models.defaults import Settings, TextSize
from lmcourse.models.events import Events, Ints
from lmcourse.models.modelfile import Stored
from lmcourse.models.neural.base import NeuralLM
from lmcourse.models.neural.batching import Batch, of_contexts
from lmcourse.models.neural.layers import TIED_INPUT_SCALE, FastDropout, output_layers, word_vectors
from lmcourse.models.neural.output import Prediction
from lmcourse.models.neural.training import to_tensor


@dataclass(eq=False, repr=False, kw_only=True)
class BengioLM(NeuralLM):
    """The feedforward model of Bengio et al. (2003), with its output layer tied to E.

    With the default settings::

        e = 4 [E[x[-n]]; ...; E[x[-1]]]
        h = tanh(W e + a)
        q(y | x) = banded_softmax(E P h + b)

    e is the vectors of the last n words, end to end, and each further layer is like h's. P projects
    h down to the length of a word's vector, so that E can score the words too. E is small for that
    job, so the factor of 4 strengthens the input.
    `direct=True` puts [h; e] in place of h. In training, dropout acts on e and h.

    The banded softmax first picks a common word or a band of rare ones, and then a word within the
    band: see `lmcourse.models.neural.output`. The paper's model, with softmax(V h + b) and no
    factor of 4, is `BengioLM(tied=False, output="full")`.

    Args:
        context: n, the number of words that it sees.

    For the other settings see `NeuralLM`, and `TrainedLM`, which has `fit`, in
    `lmcourse.models.neural.base`.

    >>> import lmcourse as lm
    >>> model = BengioLM().fit(lm.load_corpus("toy"))
    >>> model.sample(prefix=["the", "dog"], temperature=0)
    ['the', 'dog', 'chased', 'the', 'cat']
    """

    context: int | None = None

    class Network(nn.Module):
        """The torch module, which after `fit` is `model.network`."""

        def __init__(self, counts: Tensor, settings: Settings) -> None:
            """`counts` has how often each vocabulary entry occurs in the training text."""
            super().__init__()
            self.tied, self.direct = settings.tied, settings.direct
            sizes = [settings.context * settings.embedding_size]
            sizes += [settings.hidden_size] * (settings.layers or 0)
            width = sizes[-1] + sizes[0] if self.direct else sizes[-1]
            self.E = word_vectors(len(counts), settings.embedding_size)
            self.project, self.V, self.output = output_layers(counts, width, settings)
            self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
            self.dropout = FastDropout(settings.dropout)

        def forward(self, ids: Tensor, state: None = None) -> tuple[Prediction, None]:
            """From (batch, n) ids to the distribution after each row. It carries no state."""
            scale = TIED_INPUT_SCALE if self.tied else 1.0
            h = e = self.dropout(scale * embedding(ids, self.E)).flatten(1)  # (batch, n d)
            for layer in self.hidden:
                h = self.dropout(torch.tanh(layer(h)))  # (batch, hidden_size)
            if self.direct:
                h = torch.cat([h, e], dim=-1)
            if self.tied:
                return self.output(self.project(h), self.E[:-1]), None  # <s> is never predicted.
            return self.output(h, self.V), None

    def default_settings(self, text: TextSize) -> dict[str, Any]:
        """The value that `fit` gives each setting that is None, on a text of this size."""
        settings = self.default_schedule(text, largest_batch=1024)
        if text.in_letters:  # A letter says little: short vectors, a long context and more layers.
            settings.update(embedding_size=24, hidden_size=256, weight_decay=0.1)
            if text.events < 150_000:
                settings.update(context=5, layers=2, dropout=0.05, learning_rate=0.005)
            else:
                settings.update(context=8, layers=3, dropout=0.0, learning_rate=0.003)
            if text.is_large:
                settings.update(epochs=6)
        elif text.is_large:
            settings.update(context=6, embedding_size=96, hidden_size=384, layers=1)
            settings.update(dropout=0.05, weight_decay=0.6, learning_rate=0.004)
        else:
            settings.update(context=4, embedding_size=96, hidden_size=192, layers=1)
            settings.update(dropout=0.1, weight_decay=1.0, learning_rate=0.01)
        return settings

    def batches(self, events: Events, batch_size: int, rng: Generator | None) -> Iterator[Batch]:
        """The text, as the network is given it."""
        return of_contexts(events, batch_size, rng, self.chosen.context)

    def _events(self, text: Text) -> Events:
        """The window never leaves its sentence, even in a subclass that reads earlier ones."""
        return Events.of(text[-1:], self.vocab)

    def _advance(self, ids: Ints, state: Ints | None) -> tuple[Prediction, Ints]:
        """The state is the last n inputs, which at first are all `<s>`."""
        before = np.full(self.chosen.context, len(self.vocab)) if state is None else state
        window = np.append(before, ids)[-len(before) :]
        q, _ = self._module.eval()(to_tensor(window[None], self._module))
        return q, window


@dataclass(eq=False, repr=False, kw_only=True)
class EmbeddingLM(BengioLM):
    """The simple model, which is Bengio's with no hidden layer and no tying.

    With the default settings::

        e = [E[x[-2]]; E[x[-1]]]
        q(y | x) = banded_softmax(V e + b)

    It has the settings of `BengioLM`, other than those of the hidden layer, and its module, in
    which the loop over hidden layers is empty. `output="full"` gives the plain softmax.

    >>> import lmcourse as lm
    >>> EmbeddingLM(embedding_size=2, epochs=1).fit(lm.load_corpus("toy")).embeddings.shape
    (7, 2)
    """

    tied: bool = False

    def default_settings(self, text: TextSize) -> dict[str, Any]:
        """The value that `fit` gives each setting that is None, on a text of this size."""
        settings = self.default_schedule(text, largest_batch=1024)
        settings.update(context=2, embedding_size=48)
        settings.update(dropout=0.1, weight_decay=0.25, learning_rate=0.02)
        return settings

    def check_settings(self) -> None:
        for name in ("hidden_size", "layers", "direct"):
            if getattr(self, name):
                raise CourseError(
                    "EmbeddingLM has no hidden layer. For its settings, use BengioLM.",
                    argument=name,
                )
        super().check_settings()

    def _stored_settings(self) -> dict[str, Any]:
        return _without_hidden_layer(super()._stored_settings())

    @classmethod
    def _from_parts(cls, stored: Stored) -> Self:
        return super()._from_parts(replace(stored, settings=_without_hidden_layer(stored.settings)))


def _without_hidden_layer(settings: dict[str, Any]) -> dict[str, Any]:
    """A model file may hold values for these two, which mean nothing to an `EmbeddingLM`."""
    return {name: settings[name] for name in settings if name not in ("hidden_size", "layers")}
