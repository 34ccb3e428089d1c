"""What the processor offers, and torch's global state, set for a while and then put back."""

from collections.abc import Iterator
from contextlib import contextmanager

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


def has_bfloat16(device: str) -> bool:
    """Whether this is a CPU with instructions for 16-bit products. Any other does them slowly."""
    if torch.device(device).type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    usable = torch.ops.mkldnn._is_mkldnn_bf16_supported()  # Also true where they are emulated.
    return bool(usable and torch.cpu._is_avx512_bf16_supported())
