"""torch's global state, set for a while and then put back: threads, seeds and precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from lmcourse.models.threads import usable_cores


@contextmanager
def within_quota() -> Iterator[None]:
    """Use no more threads than this process has cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(before, usable_cores()))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def scoring() -> Iterator[None]:
    """Compute with no gradients, and not with cuDNN, whose products keep only three digits."""
    with torch.no_grad(), within_quota(), torch.backends.cudnn.flags(enabled=False):
        yield


@contextmanager
def seeded(seed: int, device: str | torch.device = "cpu") -> Iterator[None]:
    """Seed torch's generators for the CPU and for `device`."""
    device = torch.device(device)
    others = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(others, device_type=device.type if others else "cuda"):
        torch.default_generator.manual_seed(seed)
        for other in others:
            state = torch.Generator(other).manual_seed(seed).get_state()
            torch.get_device_module(other).set_rng_state(state, other)
        yield


@contextmanager
def bfloat16() -> Iterator[None]:
    """Multiply matrices in 16 bits on the CPU. The weights and the losses keep 32."""
    onednn: Any = torch.backends.mkldnn
    enabled = onednn.enabled
    # autocast hands an LSTM to oneDNN even on a processor where oneDNN has no bfloat16.
    if onednn.is_available() and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        onednn.enabled = False
    try:
        with torch.autocast("cpu", torch.bfloat16):
            yield
    finally:
        onednn.enabled = enabled
