"""The output layer: from a vector h to a distribution over the vocabulary.

The plain softmax scores every word for every event, and that is most of a small model's work. The
*banded* softmax makes the choice in two steps. The first picks either one of the commonest words
or a band of rarer ones, and the second picks a word within that band:

    q(y | h) = q(the band of y | h) q(y | its band, h)

Both steps are ordinary softmaxes, so the whole sums to exactly 1. To score a known y we need only
the first step and y's own band, and by Zipf's law most events end at the first step. With a single
band, this is the plain softmax.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear

INITIAL_SPREAD = 0.1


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


class Output(nn.Module):
    """A softmax in bands. It is handed the words' (|V|, d) vectors, so that they can be tied."""

    def __init__(self, counts: Tensor, width: int, *, banded: bool) -> None:
        """The biases start at the log of each word's count, so training begins from a unigram."""
        super().__init__()
        self.edges = band_edges(len(counts)) if banded else [0, len(counts)]
        self.sizes = [end - start for start, end in pairwise(self.edges)]
        shares = (counts + 0.5) / (counts + 0.5).sum()
        band_shares = torch.tensor([band.sum() for band in shares.split(self.sizes)[1:]])
        self.bias = nn.Parameter(shares.log())
        self.band_bias = nn.Parameter(band_shares.log())
        self.band_vectors = nn.Parameter(INITIAL_SPREAD * torch.randn(len(band_shares), width))

    def _steps(self, vectors: Tensor) -> list[tuple[Tensor, Tensor]]:
        """The matrix and bias of the first step, and then of each rarer band."""
        if len(self.sizes) == 1:
            return [(vectors, self.bias)]
        (common, bias), *rare = zip(
            vectors.split(self.sizes), self.bias.split(self.sizes), strict=True
        )
        return [(torch.cat([common, self.band_vectors]), torch.cat([bias, self.band_bias])), *rare]

    def losses(self, h: Tensor, targets: Tensor, vectors: Tensor) -> Tensor:
        """(n,) -ln q(y | h) for (n, d) vectors h and their (n,) targets."""
        first, *rare = self._steps(vectors)
        band = torch.bucketize(targets, targets.new_tensor(self.edges[1:]), right=True)
        choices = torch.where(band == 0, targets, self.sizes[0] + band - 1)
        losses = cross_entropy(linear(h, *first), choices, reduction="none")
        for number, step in enumerate(rare, start=1):
            members = (band == number).nonzero()[:, 0]
            scores = linear(h.index_select(0, members), *step)
            within = cross_entropy(scores, targets[members] - self.edges[number], reduction="none")
            losses = losses.index_add(0, members, within)
        return losses

    def distribution(self, h: Tensor, vectors: Tensor) -> Tensor:
        """(|V|,) q(y | h) for one (d,) vector, normalised in double precision."""
        first, *rare = (linear(h, *step).cpu().double().softmax(0) for step in self._steps(vectors))
        common, bands = first[: self.sizes[0]], first[self.sizes[0] :]
        return torch.cat([common, *(share * band for share, band in zip(bands, rare, strict=True))])
