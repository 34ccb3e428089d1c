"""Muon takes torch's steps, and each parameter goes to the optimiser that its group names."""

import pytest
import torch
from torch import nn

import lmcourse as lm
from lmcourse.models.neural import optimizers
from lmcourse.models.neural.optimizers import Muon, optimizers_for, orthogonalized

SHAPES = [(12, 8), (8, 8), (12, 8), (5, 20), (1, 6)]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_muon_takes_the_steps_of_torchs(dtype):
    torch.manual_seed(0)
    first = [torch.randn(shape) for shape in SHAPES]
    ours, theirs = ([nn.Parameter(W.clone()) for W in first] for _ in range(2))
    both = [
        Muon([{"params": ours, "lr": 0.1, "weight_decay": 0.3}], dtype),
        torch.optim.Muon(
            theirs,
            lr=0.1,
            weight_decay=0.3,
            momentum=optimizers.MUON_MOMENTUM,
            ns_steps=optimizers.NEWTON_SCHULZ_STEPS,
            adjust_lr_fn="match_rms_adamw",
        ),
    ]
    for _ in range(5):
        for i, (one, other) in enumerate(zip(ours, theirs, strict=True)):
            one.grad = other.grad = 10.0**i * torch.randn(one.shape)
        for optimizer in both:
            optimizer.step()
    for W, one, other in zip(first, ours, theirs, strict=True):
        moved = other - 0.97**5 * W  # Apart from the decay.
        assert (one - other).norm() < 0.05 * moved.norm()  # torch's products keep three digits.


@pytest.mark.parametrize("tall", [False, True])
def test_orthogonalizing_keeps_the_directions_and_evens_out_their_sizes(tall):
    torch.manual_seed(0)
    U, V = (torch.linalg.qr(torch.randn(rows, 4)).Q for rows in ((9, 4) if tall else (4, 9)))
    X = U * torch.tensor([30.0, 10, 3, 1]) @ V.T
    found, of_zero = orthogonalized(torch.stack([X, 0 * X]))
    sizes = (U.T @ found @ V).diag()
    torch.testing.assert_close(found, U * sizes @ V.T, atol=1e-4, rtol=0)
    assert 0.65 < sizes.min() < sizes.max() < 1.25
    assert not of_zero.any()


@pytest.mark.parametrize("tied", [False, True])
def test_a_transformers_matrices_go_to_muon_and_the_rest_to_adamw(toy, tied):
    model = lm.TransformerLM(embedding_size=8, layers=1, epochs=1, tied=tied).fit(toy)
    names = {p: name for name, p in model.network.named_parameters()}
    adamw, muon = (
        [names[p] for group in optimizer.param_groups for p in group["params"]]
        for optimizer in optimizers_for(
            model.network, model.param_groups(), model.chosen, 1, torch.float32
        )
    )
    matrices = {f"blocks.0.{name}.weight" for name in ("qkv", "gate", "mix", "widen", "narrow")}
    assert set(muon) == matrices | ({"project.weight"} if tied else set())
    assert sorted(adamw + muon) == sorted(names.values())
