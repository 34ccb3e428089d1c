"""How a gradient becomes a step: AdamW for most parameters, and Muon for those that ask for it."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from lmcourse.models.defaults import STEPS_PER_EPOCH, Settings

ADAM_BETAS = (0.8, 0.999)
MUON_MOMENTUM = 0.95
NEWTON_SCHULZ_STEPS = 3


class ParamGroup(NamedTuple):
    """Parameters that get these multiples of the model's `learning_rate` and `weight_decay`."""

    params: list[Any]
    lr_scale: float = 1.0
    decay_scale: float = 1.0
    muon: bool = False


def optimizers_for(
    network: nn.Module,
    groups: list[ParamGroup],
    settings: Settings,
    steps_per_epoch: int,
    dtype: torch.dtype,
) -> list[Optimizer]:
    """A parameter that is in none of the groups gets AdamW's full learning rate, and no decay."""
    grouped = {parameter for group in groups for parameter in group.params}
    rest = ParamGroup([p for p in network.parameters() if p not in grouped], decay_scale=0.0)
    # A tiny text has many epochs of few steps, so there the decay is for STEPS_PER_EPOCH steps.
    decay_per_step = settings.weight_decay / max(steps_per_epoch, STEPS_PER_EPOCH)
    for_adamw: list[dict[str, Any]] = []
    for_muon: list[dict[str, Any]] = []
    for params, lr_scale, decay_scale, muon in [*groups, rest]:
        lr = lr_scale * settings.learning_rate
        decay = decay_scale * decay_per_step / lr  # Both multiply this by the learning rate.
        options = {"params": params, "peak_lr": lr, "weight_decay": decay}
        (for_muon if muon else for_adamw).append(options)
    adamw = torch.optim.AdamW(for_adamw, betas=ADAM_BETAS, fused=True)
    return [adamw, Muon(for_muon, dtype)] if for_muon else [adamw]


class Muon(Optimizer):
    """Momentum for a matrix, with each step made nearly orthogonal (Jordan et al., 2024).

    A matrix's gradient is large in a few directions and faint in the rest. Muon moves about as far
    in each, where AdamW moves about as far in each *entry*.

    The steps are those of `torch.optim.Muon`, which always multiplies in 16 bits, and so is very
    slow on a processor with no instructions for that. This one multiplies in `dtype`. It also
    stacks the matrices of one shape, and treats them together.
    """

    def __init__(self, groups: list[dict[str, Any]], dtype: torch.dtype) -> None:
        stacks = []
        for group in groups:
            for shape in dict.fromkeys(W.shape for W in group["params"]):
                matrices = [W for W in group["params"] if W.shape == shape]
                momentum = torch.zeros_like(torch.stack(matrices))
                stacks.append(group | {"params": matrices, "momentum": momentum})
        super().__init__(stacks, {})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for stack in self.param_groups:
            gradients = torch.stack([W.grad for W in stack["params"]])
            stack["momentum"].lerp_(gradients, 1 - MUON_MOMENTUM)
            ahead = gradients.lerp_(stack["momentum"], MUON_MOMENTUM)  # Nesterov's look ahead.
            for W, step in zip(stack["params"], orthogonalized(ahead.to(self.dtype)), strict=True):
                size = 0.2 * max(W.shape) ** 0.5  # So that an entry moves about as far as by AdamW.
                W.mul_(1 - stack["lr"] * stack["weight_decay"]).sub_(step, alpha=stack["lr"] * size)


def orthogonalized(X: Tensor) -> Tensor:
    """A stack of matrices with their singular values moved towards 1, by Newton-Schulz iteration.

    Each pass turns a singular value s into 3.4445 s - 4.775 s^3 + 2.0315 s^5.
    """
    if X.shape[1] > X.shape[2]:
        return orthogonalized(X.mT).mT  # X X^T is then the smaller square.
    X = X / X.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        A = X @ X.mT
        X = torch.baddbmm(X, torch.baddbmm(A, A, A, beta=-4.775, alpha=2.0315), X, beta=3.4445)
    return X
