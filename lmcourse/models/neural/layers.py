"""What the networks' modules are built from, besides torch's own layers."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from lmcourse.models.defaults import Settings
from lmcourse.models.neural.output import BandedSoftmax

State = Tensor | tuple[Tensor, ...] | None  # What a network carries from one call to the next.
# A tied E must be small for the output layer, where it multiplies large vectors. Rows so small
# are a faint input, so the input is multiplied by this.
TIED_INPUT_SCALE = 4.0


def word_vectors(vocab_size: int, d: int, spread: float = 0.1) -> nn.Parameter:
    """E, with a row for each vocabulary entry and a last row for `<s>`."""
    return nn.Parameter(spread * torch.randn(vocab_size + 1, d))


def output_layers(counts: Tensor, width: int, settings: Settings) -> tuple[Any, Any, BandedSoftmax]:
    """The projection P, the output matrix V and the softmax, for vectors of this width.

    A tied network scores the words with E, so its V is None. An untied one has None for P.
    """
    banded, d = settings.output == "banded", settings.embedding_size
    if settings.tied:
        return nn.Linear(width, d, bias=False), None, BandedSoftmax(counts, d, banded=banded)
    V = nn.Parameter(torch.randn(len(counts), width) * 0.3 / width**0.5)
    return None, V, BandedSoftmax(counts, width, banded=banded)


class FastDropout(nn.Dropout):
    """It does what `nn.Dropout` does, only faster on a CPU.

    Drawing random numbers is the slow part there, so each 64-bit draw is cut into four of 16 bits.
    """

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0 or x.device.type != "cpu":
            return super().forward(x)
        draws = x.new_empty(math.ceil(x.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
        numbers = draws.view(torch.int16)[: x.numel()].view_as(x).to(x.dtype)
        return x * numbers.ge_(self.p * 2**16 - 2**15).mul_(1 / (1 - self.p))
