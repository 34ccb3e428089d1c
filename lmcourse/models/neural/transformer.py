"""The Transformer, in which each word looks directly at the words before it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import embedding, silu

from lmcourse.errors import bad_argument
from lmcourse.models.defaults import Settings, TextSize
from lmcourse.models.events import Events
from lmcourse.models.modelfile import Stored
from lmcourse.models.neural.base import NeuralLM
from lmcourse.models.neural.batching import Batch, of_packed_sentences
from lmcourse.models.neural.layers import TIED_INPUT_SCALE, FastDropout, output_layers, word_vectors
from lmcourse.models.neural.optimizers import ParamGroup
from lmcourse.models.neural.output import Prediction

# What is still within the window: each block's keys and its values, and last of all the ids.
KVCache = tuple[Tensor, ...]
BIAS_SCALE = 4.0  # B is stored divided by this, so that AdamW moves it this many times as fast.


@dataclass(eq=False, repr=False, kw_only=True)
class TransformerLM(NeuralLM):
    """A Transformer decoder. Each position starts as its word's vector, and each block adds to it.

    With the default settings, at every position::

        h = e = 4 E[word]
        h = h + attention(norm(h))      in each block
        h = h + feedforward(norm(h))
        q(y | x) = banded_softmax(E P [norm(h); e] + b)

        attention(x)     W (sigmoid(G x) * A), where A is the heads' outputs end to end
        a head           softmax(Q K^T / sqrt(d / heads) + B) V
        feedforward(x)   W3 (silu(W1 x) * W2 x), which is called SwiGLU

    `*` multiplies entry by entry. So sigmoid(G x) is a gate, by which a position can ignore what a
    head has found. There is no table of positions. B is a learned number for each block, head and
    distance back. It is minus infinity for later words, for those beyond the window, and for those
    of another sentence, so that in training the sentences can lie end to end with no padding.

    [norm(h); e] is the result beside the word's own vector, which is the direct connection. P
    projects that down to the length of a word's vector, so that E can score the words too. E is
    small for that job, so the factor of 4 strengthens the input.

    The banded softmax first picks a common word or a band of rare ones, and then a word within the
    band: see `lmcourse.models.neural.output`. `output="full"` gives the plain softmax.

    Args:
        layers: the number of blocks.
        heads: the number of attention heads. It must divide `embedding_size`, which is d.
        hidden_size: the width inside the feedforward layer. h itself has d numbers.
        window: how many positions each block sees, its own included. It slides along the text.
        gated: whether attention has its gate.
        truncation: the most positions that are trained at once. Earlier ones are seen through the
            key-value cache, but get no gradient. It is also at most the larger of
            batch_size / 24 and 16.
        clip: the greatest norm of the gradient. None turns clipping off.
        across_sentences: let the window run on from each sentence into the next.

    For the other settings see `NeuralLM`, and `TrainedLM`, which has `fit`, in
    `lmcourse.models.neural.base`.

    >>> import lmcourse as lm
    >>> model = TransformerLM(embedding_size=16, hidden_size=16).fit(lm.load_corpus("toy"))
    >>> model.sample(prefix=["the", "cat"], temperature=0)
    ['the', 'cat', 'chased', 'the', 'mouse']
    """

    heads: int = 4
    window: int | None = None
    gated: bool = True
    direct: bool = True
    truncation: int | None = None
    clip: float | None = 1.0
    across_sentences: bool = False

    class Network(nn.Module):
        """The torch module, which after `fit` is `model.network`."""

        def __init__(self, counts: Tensor, settings: Settings) -> None:
            """`counts` has how often each vocabulary entry occurs in the training text."""
            super().__init__()
            self.tied, self.direct = settings.tied, settings.direct
            self.window, self.across = settings.window, settings.across_sentences
            d = settings.embedding_size
            width = 2 * d if self.direct else d
            self.E = word_vectors(len(counts), d, spread=0.05)
            self.project, self.V, self.output = output_layers(counts, width, settings)
            self.blocks = nn.ModuleList(
                TransformerLM.Block(settings) for _ in range(settings.layers)
            )
            self.norm = nn.LayerNorm(d)
            self.dropout = FastDropout(settings.dropout)

        def forward(self, ids: Tensor, past: KVCache | None = None) -> tuple[Prediction, KVCache]:
            """From (batch, time) ids to the distribution after each, and the key-value cache."""
            seen = torch.cat([past[-1], ids], dim=1) if past else ids  # (batch, keys)
            distance, mask = self.mask(seen, ids.shape[1])
            oldest = max(seen.shape[1] - self.window + 1, 0)  # The oldest key that stays in view.

            scale = TIED_INPUT_SCALE if self.tied else 1.0
            h = e = self.dropout(scale * embedding(ids, self.E))  # (batch, time, d)
            cache = []
            for i, block in enumerate(self.blocks):
                h, K, V = block(h, past[2 * i : 2 * i + 2] if past else (), distance, mask)
                cache += [K[:, :, oldest:], V[:, :, oldest:]]
            cache.append(seen[:, oldest:])
            h = self.dropout(self.norm(h))
            if self.direct:
                h = torch.cat([h, e], dim=-1)
            if self.tied:
                return self.output(self.project(h), self.E[:-1]), tuple(cache)  # Without <s>.
            return self.output(h, self.V), tuple(cache)

        def mask(self, seen: Tensor, time: int) -> tuple[Tensor, Tensor]:
            """From each of the last `time` ids to every id: the distance back, and 0 or -inf."""
            positions = torch.arange(seen.shape[1], device=seen.device)
            distance = positions[-time:, None] - positions  # (time, keys)
            hidden = (distance < 0) | (distance >= self.window)
            if not self.across:
                sentence = (seen == len(self.E) - 1).cumsum(dim=1)  # Each <s> begins another.
                hidden = hidden | (sentence[:, None, -time:, None] != sentence[:, None, None])
            return distance.clamp(0, self.window - 1), torch.where(hidden, -torch.inf, 0.0)

    class Block(nn.Module):
        """One layer: attention, and then a feedforward layer, each added to its own input."""

        def __init__(self, settings: Settings) -> None:
            super().__init__()
            d, hidden, self.heads = settings.embedding_size, settings.hidden_size, settings.heads
            self.before_attention, self.before_feedforward = nn.LayerNorm(d), nn.LayerNorm(d)
            self.qkv = nn.Linear(d, 3 * d, bias=False)
            self.gate = nn.Linear(d, d, bias=False) if settings.gated else None
            self.mix = nn.Linear(d, d, bias=False)  # Attention's output projection.
            self.widen = nn.Linear(d, 2 * hidden, bias=False)  # W1 and W2.
            self.narrow = nn.Linear(hidden, d, bias=False)  # W3.
            self.dropout = FastDropout(settings.dropout)
            nn.init.zeros_(self.mix.weight)  # So that at first a block changes nothing.
            nn.init.zeros_(self.narrow.weight)
            # At first, attention falls as a power of the distance: 2, 1, 1/2, 1/4 for four heads.
            powers = 2 * 0.5 ** (torch.arange(self.heads)[:, None] * 4 / self.heads)
            B = -powers * torch.arange(settings.window).log1p()  # (heads, distance)
            self.bias = nn.Parameter(B / BIAS_SCALE)

        def forward(
            self, h: Tensor, past: Sequence[Tensor], distance: Tensor, mask: Tensor
        ) -> tuple[Tensor, Tensor, Tensor]:
            """The new (batch, time, d) h, and the keys and values so far."""
            batch, time, d = h.shape
            x = self.before_attention(h)
            parts = self.qkv(x).view(batch, time, 3, self.heads, -1).unbind(2)
            Q, K, V = (part.transpose(1, 2) for part in parts)  # (batch, heads, time, d / heads)
            if past:
                K, V = torch.cat([past[0], K], dim=2), torch.cat([past[1], V], dim=2)
            B = BIAS_SCALE * self.bias[:, distance] + mask
            attended = attention(Q, K, V, B).transpose(1, 2).reshape(batch, time, d)
            if self.gate is not None:
                attended = attended * self.gate(x).sigmoid()
            h = h + self.dropout(self.mix(attended))

            W1x, W2x = self.widen(self.before_feedforward(h)).chunk(2, dim=-1)
            h = h + self.dropout(self.narrow(silu(W1x) * W2x))
            return h, K, V

    def default_settings(self, text: TextSize) -> dict[str, Any]:
        """The value that `fit` gives each setting that is None, on a text of this size.

        One number sets the size and the schedule. It is 1 up to 180,000 events, and is 2 at 16
        times as many, where it stops so that a laptop can still finish.
        """
        growth = min(max(text.events / 180_000, 1), 16) ** 0.25
        d, layers = 32 * round(4 * growth**0.3), round(2 * growth)
        settings = self.default_schedule(text, largest_batch=1024 * round(growth**2.25))
        if text.in_letters:  # It takes layers and time to make words of letters.
            d, layers = 96, layers + 2
            settings.update(epochs=max(2 * settings["epochs"] // 3, 6))
        elif text.events > 1_500_000:
            settings.update(epochs=3)
        return settings | {
            "embedding_size": self.heads * max(round(d / self.heads), 1),  # The heads share d.
            "hidden_size": 32 * round(4 * growth),
            "layers": layers,
            "window": 64 if self.across_sentences else 32,
            "truncation": 32,
            "learning_rate": round(0.012 / growth**0.5, 4),
            "weight_decay": text.weight_decay,
            "dropout": 0.0,
        }

    def param_groups(self) -> list[ParamGroup]:
        """The embeddings, and the other matrices, which take Muon's steps and decay more slowly."""
        matrices = [m.weight for m in self.network.modules() if isinstance(m, nn.Linear)]
        return [*super().param_groups(), ParamGroup(matrices, 0.8, decay_scale=0.55, muon=True)]

    def batches(self, events: Events, batch_size: int, rng: Generator | None) -> Iterator[Batch]:
        """The text, as the network is given it."""
        if rng is None or self._reads_across:
            return super().batches(events, batch_size, rng)
        return of_packed_sentences(events, batch_size, rng, self.chosen.truncation)

    def check_settings(self) -> None:
        super().check_settings()
        if (d := self.embedding_size) and d % self.heads:
            raise bad_argument("heads", f"must divide embedding_size={d}: {self.heads} does not.")

    @classmethod
    def _from_parts(cls, stored: Stored) -> Self:
        """A file of format 2 has no `gated`, and no gates."""
        return super()._from_parts(replace(stored, settings={"gated": False} | stored.settings))


def attention(Q: Tensor, K: Tensor, V: Tensor, B: Tensor) -> Tensor:
    """`scaled_dot_product_attention(Q, K, V, B)`, which is no faster on so short a window."""
    return torch.softmax(Q / math.sqrt(Q.shape[-1]) @ K.mT + B, dim=-1) @ V
