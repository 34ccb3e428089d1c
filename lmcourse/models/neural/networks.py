"""The networks, which turn each context into a vector for the output layer.

    feedforward   h = tanh(W [E_x[-n]; ...; E_x[-1]] + b), with any number of such layers
    recurrent     h_t = cell(h_(t-1), E_x[-1]), from h_0 = 0 at the start of each sentence

With *direct* connections the output layer sees the word vectors as well as h. With *tying* it
scores each word by that word's own row of E, after a projection down to E's width.
"""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lmcourse.models.events import Events, Ints
from lmcourse.models.neural.output import INITIAL_SPREAD, Output

CELLS = {"lstm": nn.LSTM, "gru": nn.GRU, "elman": nn.RNN}
# A tied E must be small for the output layer, where it multiplies large vectors, and that is too
# faint a signal for the input. So the input is turned up.
TIED_INPUT_GAIN = 4.0
FORGET_BIAS = 1.0


class Shape(NamedTuple):
    """The settings that every network has."""

    embedding_size: int
    hidden_size: int
    layers: int
    direct: bool
    tied: bool
    dropout: float
    banded: bool


class Network(nn.Module, ABC):
    """The word vectors at one end and the output layer at the other. Subclasses fill the middle."""

    def __init__(self, counts: Tensor, shape: Shape, input_size: int) -> None:
        super().__init__()
        self.shape = shape
        size, d = len(counts), shape.embedding_size
        width = shape.hidden_size + shape.direct * input_size if shape.layers else input_size
        self.E = nn.Parameter(INITIAL_SPREAD * torch.randn(size + 1, d))  # The last row is <s>.
        self.project = nn.Linear(width, d, bias=False) if shape.tied else nn.Identity()
        self.V = None if shape.tied else nn.Parameter(torch.randn(size, width) * 0.3 / width**0.5)
        self.output = Output(counts, d if shape.tied else width, banded=shape.banded)

    @abstractmethod
    def read(
        self, events: Events, batch_size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Ints, Tensor]]:
        """Each batch's event indices and their (n, width) vectors. `rng` shuffles them."""

    @abstractmethod
    def read_last(self, events: Events) -> Tensor:
        """The (width,) vector for the last event of a single sentence."""

    def losses(
        self, events: Events, batch_size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Ints, Tensor]]:
        """Each batch's event indices and their -ln q(y | x), computed when it is asked for."""
        for batch, h in self.read(events, batch_size, rng):
            yield (
                batch,
                self.output.losses(h, self.tensor(events.targets[batch]), self.output_vectors()),
            )

    def output_vectors(self) -> Tensor:
        """(|V|, width) the vectors that score the words."""
        return self.E[:-1] if self.V is None else self.V

    def tensor(self, ids: Ints) -> Tensor:
        """An array as a tensor on this network's device."""
        return torch.from_numpy(ids).to(self.E.device)

    def embed(self, ids: Ints) -> Tensor:
        """The rows of E for these ids, after dropout."""
        gain = TIED_INPUT_GAIN if self.shape.tied else 1.0
        return self.drop(nn.functional.embedding(self.tensor(ids), self.E), gain)

    def drop(self, x: Tensor, gain: float = 1.0) -> Tensor:
        """Dropout, times `gain`.

        Drawing random numbers is the slow part, so each 64-bit draw is cut into four of 16 bits.
        """
        rate = self.shape.dropout
        if not (self.training and rate):
            return x if gain == 1 else x * gain
        draws = x.new_empty(math.ceil(x.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
        numbers = draws.view(torch.int16)[: x.numel()].view_as(x).to(x.dtype)
        return x * numbers.ge_(rate * 2**16 - 2**15).mul_(gain / (1 - rate))

    def finish(self, hidden: Tensor, inputs: Tensor) -> Tensor:
        """What the output layer is given."""
        h: Tensor = self.project(torch.cat([hidden, inputs], -1) if self.shape.direct else hidden)
        return h


class Feedforward(Network):
    """Sees the last `context` words. With no layers, it is the simple embedding model."""

    def __init__(self, counts: Tensor, shape: Shape, context: int) -> None:
        sizes = [context * shape.embedding_size, *[shape.hidden_size] * shape.layers]
        super().__init__(counts, shape, sizes[0])
        self.context = context
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))

    def forward(self, contexts: Ints) -> Tensor:
        """(n, context) ids to (n, width) vectors."""
        h = inputs = self.embed(contexts).flatten(1)
        for layer in self.hidden:
            h = self.drop(torch.tanh(layer(h)))
        return self.finish(h, inputs)

    def read(
        self, events: Events, batch_size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Ints, Tensor]]:
        contexts = events.contexts(self.context)
        order = rng.permutation(len(events)) if rng else np.arange(len(events))
        for batch in np.array_split(order, math.ceil(len(events) / batch_size)):
            yield batch, self(contexts[batch])

    def read_last(self, events: Events) -> Tensor:
        return self.forward(events.contexts(self.context)[-1:])[0]


class Recurrent(Network):
    """Sees the whole sentence so far. Gradients flow back through at most `truncation` words."""

    def __init__(self, counts: Tensor, shape: Shape, cell: str, truncation: int) -> None:
        super().__init__(counts, shape, shape.embedding_size)
        self.truncation = truncation
        between = shape.dropout if shape.layers > 1 else 0.0
        self.cell = CELLS[cell](
            shape.embedding_size, shape.hidden_size, shape.layers, dropout=between
        )
        if cell == "lstm":  # Start with the forget gates leaning open.
            for name, bias in self.cell.named_parameters():
                if name.startswith("bias_ih"):
                    nn.init.constant_(bias.chunk(4)[1], FORGET_BIAS)

    def read(
        self, events: Events, batch_size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Ints, Tensor]]:
        previous = events.back(1)
        for sentences in batches_by_length(events.lengths, batch_size, rng):
            starts, lengths = events.starts[sentences], events.lengths[sentences]
            state = None
            for first in range(0, lengths.max(), self.truncation):
                steps = np.arange(first, min(first + self.truncation, lengths.max()))[:, None]
                real = steps < lengths  # (steps, sentences): False for the padding after an end.
                indices = np.where(real, starts + steps, 0)
                inputs = self.embed(previous[indices])
                hidden, state = self.cell(inputs, state)
                state = (
                    tuple(s.detach() for s in state) if isinstance(state, tuple) else state.detach()
                )
                h = self.finish(self.drop(hidden), inputs).flatten(0, 1)
                yield indices[real], h.index_select(0, self.tensor(np.flatnonzero(real)))

    def read_last(self, events: Events) -> Tensor:
        [(_, h)] = deque(self.read(events, len(events)), maxlen=1)
        return h[-1]


def batches_by_length(
    lengths: Ints, batch_size: int, rng: np.random.Generator | None
) -> list[Ints]:
    """Group sentences of like length, so that little of a batch is padding.

    A batch has about `batch_size` places, padding included, or else is one longer sentence.

    >>> [batch.tolist() for batch in batches_by_length(np.array([9, 2, 3, 2]), 6, None)]
    [[1, 3], [2], [0]]
    """
    order = rng.permutation(len(lengths)) if rng else np.arange(len(lengths))
    order = order[np.argsort(lengths[order], kind="stable")]
    cuts = [0]
    for i, length in enumerate(lengths[order].tolist()):
        if i > cuts[-1] and (i + 1 - cuts[-1]) * length > batch_size:
            cuts.append(i)
    batches = np.split(order, cuts[1:])
    return [batches[i] for i in rng.permutation(len(batches))] if rng else batches
