"""The output layer: from a vector h to a distribution over the vocabulary.

The plain softmax scores every word for every event, and that is most of a small model's work. The
*banded* softmax, a hierarchical softmax of two levels, makes the choice in two steps. The first
picks either one of the commonest words or a band of rarer ones, and the second picks a word within
that band:

    q(y | h) = q(the band of y | h) q(y | its band, h)

A word's logit is its entry of V h + b. Each rare band has a learned vector and bias of its own, and
competes in the first step as if it were a word. So this is not the plain softmax's distribution,
but both steps are ordinary softmaxes, and the whole sums to exactly 1. To score a known y we need
only the first step and y's own band, and by Zipf's law most events end at the first step. With a
single band, this is the plain softmax.
"""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, normalize, pad

from lmcourse.models.events import Floats


def band_edges(size: int) -> list[int]:
    """The ids at which bands begin and end. Ids run from common words to rare ones.

    >>> band_edges(4000), band_edges(300)
    ([0, 250, 1000, 2500, 4000], [0, 300])
    """
    edges = [0]
    for edge in (250, 1000, 2500, *range(5000, size, 5000)):
        if size >= edge + 250:
            edges.append(edge)
    return [*edges, size]


def linear_in_few_shapes(h: Tensor, V: Tensor, b: Tensor) -> Tensor:
    """`linear(h, V, b)`, computed on a multiple of 16 rows.

    torch builds a 16-bit kernel for each new shape, and keeps it. A band has another number of
    events in every batch, so those kernels would cost much time, and gigabytes.
    """
    return linear(pad(h, (0, 0, 0, -len(h) % 16)), V, b)[: len(h)]


@dataclass
class Prediction:
    """q(y | x) at each of n positions. Only the logits that a method needs are computed."""

    h: Tensor  # (n, width) the vectors that V scores.
    layers: list[tuple[Tensor, Tensor]]  # The first step's matrix and bias, then each rare band's.
    edges: list[int]

    def cross_entropy(self, targets: Tensor) -> Tensor:
        """(n,) -ln q(y | x) for each target y, and 0 where the target is padding."""
        first, *rare = self.layers
        band = torch.bucketize(targets, targets.new_tensor(self.edges[1:]), right=True)
        choices = torch.where(band == 0, targets, self.edges[1] + band - 1)
        losses = cross_entropy(linear(self.h, *first), choices, reduction="none")
        for number, layer in enumerate(rare, start=1):
            rows = (band == number).nonzero()[:, 0]
            if len(rows):  # On Apple's GPUs, index_add with no rows returns unset memory.
                logits = linear_in_few_shapes(self.h.index_select(0, rows), *layer)
                within = cross_entropy(logits, targets[rows] - self.edges[number], reduction="none")
                losses = losses.index_add(0, rows, within)
        return losses

    def last_probs(self) -> Floats:
        """(|V|,) the distribution at the last position, normalised in double precision."""
        first, *rare = (
            linear(self.h[-1], *layer).cpu().double().softmax(0) for layer in self.layers
        )
        common, bands = first[: self.edges[1]], first[self.edges[1] :]
        within_bands = [share * probs for share, probs in zip(bands, rare, strict=True)]
        return torch.cat([common, *within_bands]).numpy()

    def keys(self) -> Tensor:
        """(n, width) the vectors that a cache compares, at length 1."""
        return normalize(self.h, dim=-1)


class BandedSoftmax(nn.Module):
    """It holds b and the bands' vectors. It is handed V, so that V can be the embeddings."""

    def __init__(self, counts: Tensor, width: int, *, banded: bool) -> None:
        """The biases start at the log of each word's frequency, so training begins at a unigram."""
        super().__init__()
        self.edges = band_edges(len(counts)) if banded else [0, len(counts)]
        self.sizes = [end - start for start, end in pairwise(self.edges)]
        shares = (counts + 0.5) / (counts + 0.5).sum()
        band_shares = torch.tensor([band.sum() for band in shares.split(self.sizes)[1:]])
        self.bias = nn.Parameter(shares.log())
        self.band_bias = nn.Parameter(band_shares.log())
        self.band_vectors = nn.Parameter(0.1 * torch.randn(len(band_shares), width))

    def forward(self, h: Tensor, V: Tensor) -> Prediction:
        """The distributions for (..., width) vectors h, under the (|V|, width) matrix V."""
        layers: list[tuple[Tensor, Tensor]] = [(V, self.bias)]
        if len(self.sizes) > 1:
            layers = list(zip(V.split(self.sizes), self.bias.split(self.sizes), strict=True))
            common, bias = layers[0]
            layers[0] = torch.cat([common, self.band_vectors]), torch.cat([bias, self.band_bias])
        return Prediction(h.flatten(0, -2), layers, self.edges)
