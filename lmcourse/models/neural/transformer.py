"""The Transformer, in which each word looks directly at the words before it."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, scaled_dot_product_attention, silu

from lmcourse.errors import bad_argument
from lmcourse.models.defaults import Settings, TextSize
from lmcourse.models.neural.base import NeuralLM
from lmcourse.models.neural.layers import TIED_INPUT_SCALE, FastDropout, output_layers, word_vectors
from lmcourse.models.neural.output import Prediction
from lmcourse.models.neural.training import ParamGroup

# Each block's keys and values within the window, as (2, batch, heads, positions, d / heads).
KVCache = tuple[Tensor, ...]
BIAS_SCALE = 4.0  # B is stored divided by this, so that AdamW moves it this many times as fast.
EMBEDDING_SIZE = 96


@dataclass(eq=False, repr=False, kw_only=True)
class TransformerLM(NeuralLM):
    """A Transformer decoder. Each position starts as its word's vector, and each block adds to it.

    With the default settings, at every position::

        h = e = 4 E[word]
        h = h + attention(norm(h))      in each block
        h = h + feedforward(norm(h))
        q(y | x) = banded_softmax(E P [norm(h); e] + b)

        attention     softmax(Q K^T / sqrt(d / heads) + B) V for each head, joined, times a matrix
        feedforward   W3 (silu(W1 h) * W2 h), which is called SwiGLU

    There is no table of positions. B is a learned number for each block, head and distance back,
    and is minus infinity for later words and for those beyond the window.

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
        truncation: the most positions that are trained at once. Earlier ones are seen through the
            key-value cache, but get no gradient. Across sentences it is also at most
            batch_size / 24, and so 32 by default.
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
    window: int = 128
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
            d = settings.embedding_size
            width = 2 * d if self.direct else d
            self.E = word_vectors(len(counts), d)
            self.project, self.V, self.output = output_layers(counts, width, settings)
            self.blocks = nn.ModuleList(
                TransformerLM.Block(settings) for _ in range(settings.layers)
            )
            self.norm = nn.LayerNorm(d)
            self.dropout = FastDropout(settings.dropout)

        def forward(self, ids: Tensor, past: KVCache | None = None) -> tuple[Prediction, KVCache]:
            """From (batch, time) ids to the distribution after each, and the key-value cache."""
            scale = TIED_INPUT_SCALE if self.tied else 1.0
            h = e = self.dropout(scale * embedding(ids, self.E))  # (batch, time, d)
            cache = []
            for i, block in enumerate(self.blocks):
                h, keys_and_values = block(h, past[i] if past else None)
                cache.append(keys_and_values)
            h = self.dropout(self.norm(h))
            if self.direct:
                h = torch.cat([h, e], dim=-1)
            if self.tied:
                return self.output(self.project(h), self.E[:-1]), tuple(cache)  # Without <s>.
            return self.output(h, self.V), tuple(cache)

    class Block(nn.Module):
        """One layer: attention, and then a feedforward layer, each added to its own input."""

        def __init__(self, settings: Settings) -> None:
            super().__init__()
            d, hidden = settings.embedding_size, settings.hidden_size
            self.heads, self.window = settings.heads, settings.window
            self.before_attention, self.before_feedforward = nn.LayerNorm(d), nn.LayerNorm(d)
            self.qkv = nn.Linear(d, 3 * d, bias=False)
            self.mix = nn.Linear(d, d, bias=False)  # Attention's output projection.
            self.widen = nn.Linear(d, 2 * hidden, bias=False)  # W1 and W2.
            self.narrow = nn.Linear(hidden, d, bias=False)  # W3.
            self.dropout = FastDropout(settings.dropout)
            # At first, attention falls as a power of the distance: 2, 1, 1/2, 1/4 for four heads.
            powers = 2 * 0.5 ** (torch.arange(self.heads)[:, None] * 4 / self.heads)
            B = -powers * torch.arange(self.window).log1p()  # (heads, distance)
            self.bias = nn.Parameter(B / BIAS_SCALE)

        def forward(self, h: Tensor, past: Tensor | None) -> tuple[Tensor, Tensor]:
            """The new (batch, time, d) h, and the keys and values that later positions need."""
            batch, time, d = h.shape
            qkv = self.qkv(self.before_attention(h)).view(batch, time, 3, self.heads, -1)
            Q, K, V = qkv.permute(2, 0, 3, 1, 4)  # Each is (batch, heads, time, d / heads).
            if past is not None:
                K, V = torch.cat([past[0], K], dim=2), torch.cat([past[1], V], dim=2)

            positions = torch.arange(K.shape[2], device=h.device)
            distance = positions[-time:, None] - positions  # From each query back to each key.
            B = BIAS_SCALE * self.bias[:, distance.clamp(0, self.window - 1)]
            B = B.masked_fill((distance < 0) | (distance >= self.window), -torch.inf)
            attended = scaled_dot_product_attention(Q, K, V, attn_mask=B[None])
            h = h + self.dropout(self.mix(attended.transpose(1, 2).reshape(batch, time, d)))

            gate, value = self.widen(self.before_feedforward(h)).chunk(2, dim=-1)
            h = h + self.dropout(self.narrow(silu(gate) * value))

            oldest = max(len(positions) - self.window + 1, 0)  # The oldest key that stays in view.
            return h, torch.stack([K[:, :, oldest:], V[:, :, oldest:]])

    def default_settings(self, text: TextSize) -> dict[str, Any]:
        """The value that `fit` gives each setting that is None, on a text of this size."""
        settings = self.default_schedule(text, largest_batch=768)
        settings.update(embedding_size=EMBEDDING_SIZE, hidden_size=128, layers=2, truncation=64)
        settings.update(dropout=0.0, weight_decay=1.3, learning_rate=0.01)
        return settings

    def param_groups(self) -> list[ParamGroup]:
        """The embeddings, and the blocks' matrices, which learn and decay more slowly."""
        matrices = [m.weight for m in self.network.blocks.modules() if isinstance(m, nn.Linear)]
        return [*super().param_groups(), ParamGroup(matrices, lr_scale=0.25, decay_scale=0.35)]

    def check_settings(self) -> None:
        super().check_settings()
        d = self.embedding_size or EMBEDDING_SIZE
        if d % self.heads:
            raise bad_argument("heads", f"must divide embedding_size={d}: {self.heads} does not.")
