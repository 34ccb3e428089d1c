"""The peer for the neural models: a plain LSTM, trained by the PyTorch example's recipe.

The settings are those of `word_language_model` in pytorch/examples with `--tied`: two LSTM layers
of 200, embeddings of 200 tied to a full softmax, dropout 0.2, and SGD at rate 20, divided by 4
whenever validation fails to improve, with the gradient's norm clipped at 0.25. The text is one
stream cut into 20 columns and read 35 steps at a time, so unlike the course's models it carries
its state from one sentence to the next. It predicts the same events as they do.
"""

import math
import time
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from lmcourse import Corpus
from lmcourse.models.events import Events
from lmcourse.models.progress import Epoch

WIDTH, DROPOUT, RATE, CLIP, STEPS = 200, 0.2, 20.0, 0.25, 35
State = tuple[Tensor, Tensor] | None


class Network(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(size, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH, num_layers=2, dropout=DROPOUT)
        self.drop = nn.Dropout(DROPOUT)
        self.bias = nn.Parameter(torch.zeros(size))
        nn.init.uniform_(self.embed.weight, -0.1, 0.1)

    def forward(self, words: Tensor, state: State) -> tuple[Tensor, State]:
        hidden, (h, c) = self.lstm(self.drop(self.embed(words)), state)
        scores = nn.functional.linear(self.drop(hidden), self.embed.weight, self.bias)
        return scores.flatten(0, 1), (h.detach(), c.detach())


def columns(events: Events, count: int) -> Tensor:
    stream = torch.from_numpy(events.targets)
    return stream[: len(stream) // count * count].view(count, -1).T.contiguous()


def read(network: Network, text: Tensor, *, rate: float | None) -> float:
    """The perplexity over one pass, with a step after each window if there is a rate."""
    network.train(rate is not None)
    state, total = None, 0.0
    for start in range(0, len(text) - 1, STEPS):
        window = text[start : start + STEPS + 1]
        with torch.set_grad_enabled(rate is not None):
            scores, state = network(window[:-1], state)
            loss = nn.functional.cross_entropy(scores, window[1:].flatten())
        total += loss.item() * (len(window) - 1)
        if rate is not None:
            network.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), CLIP)
            with torch.no_grad():
                for parameter in network.parameters():
                    assert parameter.grad is not None
                    parameter.add_(parameter.grad, alpha=-rate)
    return math.exp(total / (len(text) - 1))


def epochs(corpus: Corpus, count: int = 20, seed: int = 1111) -> Iterator[Epoch]:
    """Train, and report after each epoch. The times include validation, as `fit`'s do."""
    torch.manual_seed(seed)
    train = columns(Events.of(corpus.train, corpus.vocab), 20)
    valid = columns(Events.of(corpus.valid, corpus.vocab), 10)
    network, rate, best = Network(len(corpus.vocab)), RATE, math.inf
    elapsed = 0.0
    for epoch in range(1, count + 1):
        began = time.perf_counter()
        on_train, on_valid = read(network, train, rate=rate), read(network, valid, rate=None)
        if on_valid >= best:
            rate /= 4
        best = min(best, on_valid)
        elapsed += time.perf_counter() - began
        yield Epoch(epoch, on_train, on_valid, elapsed)
