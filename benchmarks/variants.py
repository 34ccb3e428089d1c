"""The default networks, each with one thing changed, for `benchmarks.rates` to measure."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

import lmcourse as lm
from lmcourse.models.neural import transformer
from lmcourse.models.neural.base import TrainedLM
from lmcourse.models.neural.layers import FastDropout
from lmcourse.models.neural.optimizers import ParamGroup

NETWORKS: dict[str, Any] = {
    "Transformer": lm.TransformerLM,
    "LSTM": lm.RNNLM,
    "Bengio": lm.BengioLM,
}


class Variant(NamedTuple):
    """A network's name, what differs, and the settings or the patch that make it so."""

    network: str
    change: str
    settings: dict[str, Any] = {}  # noqa: RUF012
    patched: Callable[[], AbstractContextManager[Any]] = nullcontext


def _attending(attention: Callable[..., Tensor]) -> Callable[[], AbstractContextManager[Any]]:
    return partial(patch.object, transformer, "attention", attention)


def _with_a_fixed_bias(Q: Tensor, K: Tensor, V: Tensor, B: Tensor) -> Tensor:
    """torch's fused kernel is used only if B needs no gradient."""
    return scaled_dot_product_attention(Q, K, V, B.detach())


def _rotary(Q: Tensor, K: Tensor, V: Tensor, B: Tensor) -> Tensor:
    """Rotary positions, which leave only the mask of B."""
    half = Q.shape[-1] // 2
    angles = torch.arange(K.shape[2])[:, None] / 200 ** (torch.arange(half) / half)

    def rotated(x: Tensor) -> Tensor:
        (a, b), by = x.chunk(2, dim=-1), angles[-x.shape[2] :]
        return torch.cat([a * by.cos() - b * by.sin(), a * by.sin() + b * by.cos()], -1).to(x.dtype)

    mask = torch.where(B.isinf(), -torch.inf, 0.0)
    return scaled_dot_product_attention(rotated(Q), rotated(K), V, mask)


def _matrices(
    network: str, lr_scale: float, *, muon: bool
) -> Callable[[], AbstractContextManager[Any]]:
    """The other optimiser, at the best of the rates that were tried, and the same decay."""
    usual = NETWORKS[network].param_groups

    def groups(model: Any) -> list[ParamGroup]:
        vectors, group = usual(model)
        matrices = [p for p in group.params if p.ndim == 2]
        return [vectors, ParamGroup(matrices, lr_scale, group.decay_scale, muon)]

    return partial(patch.object, NETWORKS[network], "param_groups", groups)


def _unfused() -> AbstractContextManager[Any]:
    adamw: Any = torch.optim.AdamW
    return patch("torch.optim.AdamW", lambda *a, **k: adamw(*a, **k | {"fused": False}))


_unpacked = partial(patch.object, lm.TransformerLM, "batches", TrainedLM.batches)
_torchs_dropout = partial(patch.object, FastDropout, "forward", nn.Dropout.forward)

# These change what is learned, or might.
DESIGNS = [
    *(Variant(network, "32-bit products", {"low_precision": False}) for network in NETWORKS),
    Variant("Transformer", "Sentences grouped by length, not packed", patched=_unpacked),
    Variant("Transformer", "AdamW, not Muon", patched=_matrices("Transformer", 0.25, muon=False)),
    Variant("Transformer", "No gate", {"gated": False}),
    Variant("Transformer", "A fixed bias, fused kernel", patched=_attending(_with_a_fixed_bias)),
    Variant("Transformer", "Rotary positions, fused kernel", patched=_attending(_rotary)),
    Variant("LSTM", "Muon, not AdamW", patched=_matrices("LSTM", 1.25, muon=True)),
    Variant("LSTM", "The plain softmax", {"output": "full"}),
]
# These compute the same in another way. The first is the control, which shows the noise.
TRICKS = [
    Variant("Transformer", "Nothing"),
    Variant("Transformer", "torch's attention", patched=_attending(scaled_dot_product_attention)),
    Variant("LSTM", "AdamW not fused", patched=_unfused),
    Variant("Bengio", "torch's dropout", patched=_torchs_dropout),
]
