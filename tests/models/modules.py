"""Networks as students would write them, for `TorchLM`."""

import numpy as np
import torch
from torch import nn

from lmcourse.models.defaults import TextSize, choose_settings


class Gru(nn.Module):
    def __init__(self, size, hidden=12, **options):
        super().__init__()
        self.E, self.drop = nn.Embedding(size + 1, 8), nn.Dropout(0.1)
        self.cell = nn.GRU(8, hidden, **{"batch_first": True} | options)
        self.V = nn.LazyLinear(size)

    def forward(self, ids):
        return self.V(self.cell(self.drop(self.E(ids)))[0])


class Attention(nn.Module):
    """With a table of positions, a mask that holds -inf, and a buffer of booleans."""

    def __init__(self, size, places=16, masked=True):
        super().__init__()
        self.E, self.P = nn.Embedding(size + 1, 8), nn.Embedding(places, 8)
        self.layer, self.V = nn.MultiheadAttention(8, 2, batch_first=True), nn.Linear(8, size)
        self.register_buffer("later", torch.ones(places, places, dtype=torch.bool).triu(1) & masked)
        self.register_buffer(
            "mask", torch.zeros(places, places).masked_fill(self.later, -torch.inf)
        )

    def forward(self, ids):
        n = ids.shape[1]
        x = self.E(ids) + self.P(torch.arange(n, device=ids.device))
        return self.V(x + self.layer(x, x, x, attn_mask=self.mask[:n, :n])[0])


class Bigram(nn.Module):
    """`inside` changes the word vectors, and `after` the scores."""

    def __init__(self, size, inside=lambda x: x, after=lambda scores: scores):
        super().__init__()
        self.E, self.V = nn.Embedding(size + 1, 8), nn.Linear(8, size)
        self.inside, self.after = inside, after

    def forward(self, ids):
        return self.after(self.V(self.inside(self.E(ids))))


def untrained(model, corpus):
    """The module with which `model.fit(corpus)` would begin."""
    targets = [i for words in corpus.train for i in corpus.vocab.ids([*words, "</s>"])]
    counts = np.bincount(targets, minlength=len(corpus.vocab))
    return model._build(counts, choose_settings(model, TextSize.of(corpus)))


def scrambled(model):
    """The fitted network with large random weights, so that every input sways its scores."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for parameter in model.network.parameters():
            parameter.copy_(0.5 * torch.randn(parameter.shape, generator=generator))
    return model
