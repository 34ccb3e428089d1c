"""The one training loop: minibatch gradient descent, with what practice adds to it.

- AdamW gives each parameter its own learning rate, and weight decay shrinks some at every step. A
  Transformer's matrices take Muon's steps instead: see `optimizers`.
- The learning rate warms up from zero, and then falls in a straight line to 30% of its peak.
- The gradient's norm can be clipped.
- What is scored and kept is a moving average of the parameters, which cancels much of the noise
  that minibatches leave in them.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from lmcourse.models.defaults import Settings
from lmcourse.models.events import Events, Floats, Ints
from lmcourse.models.neural.batching import PADDING, Batch
from lmcourse.models.neural.layers import State
from lmcourse.models.neural.optimizers import ParamGroup, optimizers_for
from lmcourse.models.neural.runtime import has_bfloat16, scoring
from lmcourse.models.progress import Monitor, check_not_diverged

Batcher = Callable[[Events, int, Generator | None], Iterator[Batch]]
WARM_UP = 0.03  # The fraction of training over which the learning rate rises.
FINAL_LR = 0.3  # As a fraction of the peak.
AVERAGE_SPAN = 0.15  # The average reaches back over about this fraction of the steps so far.
AVERAGE_EVERY = 4  # Steps.
SCORING_BATCH = 1024


def train(
    network: nn.Module,
    groups: list[ParamGroup],
    batches: Batcher,
    events: Events,
    valid: Events,
    settings: Settings,
    monitor: Monitor[nn.Module],
) -> None:
    """Train `network` on `events`, and leave the averaged network to keep in `monitor`."""
    rng = np.random.default_rng(settings.seed)
    batch_size = min(settings.batch_size, len(events))
    in_16_bits = settings.low_precision and has_bfloat16(settings.device)
    dtype = torch.bfloat16 if in_16_bits else torch.float32
    steps_per_epoch = math.ceil(len(events) / batch_size)
    optimizers = optimizers_for(network, groups, settings, steps_per_epoch, dtype)
    clip = getattr(settings, "clip", None)  # The feedforward models have none.
    average = deepcopy(network)
    seen, steps, state = 0, 0, None

    network.train()
    for _ in range(settings.epochs):
        total_loss = 0.0
        for batch in batches(events, batch_size, rng):
            seen, steps = seen + len(batch.places), steps + 1
            inputs, targets = to_tensor(batch.inputs, network), to_tensor(batch.targets, network)
            state = detach(state) if batch.continues else None  # The gradient is truncated here.

            with torch.autocast("cpu", torch.bfloat16, enabled=in_16_bits):
                q, state = network(inputs, state)
                loss = q.cross_entropy(targets).sum()
            network.zero_grad()
            (loss / batch_size).backward()  # A fixed divisor gives every event the same weight.
            if clip is not None:
                nn.utils.clip_grad_norm_(network.parameters(), clip)
            for optimizer in optimizers:
                set_learning_rate(optimizer, progress=seen / (settings.epochs * len(events)))
                optimizer.step()

            epoch_is_over = seen % len(events) == 0
            if steps % AVERAGE_EVERY == 0 or epoch_is_over:
                update_average(average, network, min(1.0, AVERAGE_EVERY / (AVERAGE_SPAN * steps)))
                monitor.so_far = average
            total_loss += loss.item()
            check_not_diverged(loss.item() / len(batch.places))
            monitor.bar.update(len(batch.places))

        valid_loss = float(-log_probs(average, batches, valid).mean()) if valid else None
        if monitor.record(total_loss / len(events), valid_loss, average):
            break  # Early stopping.


def set_learning_rate(optimizer: torch.optim.Optimizer, progress: float) -> None:
    """`progress` runs from 0 to 1 over the whole of training."""
    for group in optimizer.param_groups:
        group["lr"] = group["peak_lr"] * min(progress / WARM_UP, 1 - (1 - FINAL_LR) * progress)


@torch.no_grad()
def update_average(average: nn.Module, network: nn.Module, weight: float) -> None:
    """Move the average's parameters this fraction of the way to the network's."""
    for mean, latest in zip(average.parameters(), network.parameters(), strict=True):
        mean.lerp_(latest, weight)
    for old, new in zip(average.buffers(), network.buffers(), strict=True):
        old.copy_(new)  # Such as batch normalisation's running means.


def log_probs(
    network: nn.Module, batches: Batcher, events: Events, batch_size: int = SCORING_BATCH
) -> Floats:
    """(N,) ln q(y | x) for each event."""
    found = np.empty(len(events))
    if events:
        with scoring():
            for batch, q in predictions(network, batches(events, batch_size, None)):
                losses = q.cross_entropy(to_tensor(batch.targets, network)).cpu().numpy()
                found[batch.places] = -losses[batch.targets != PADDING]
    return found


def predictions(network: nn.Module, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Any]]:
    """Each batch with the network's prediction for it, with dropout off."""
    network.eval()
    state = None
    for batch in batches:
        q, state = network(to_tensor(batch.inputs, network), state if batch.continues else None)
        yield batch, q


def to_tensor(ids: Ints, network: nn.Module) -> Tensor:
    """The ids, on the network's device."""
    return torch.tensor(ids, device=next(network.parameters()).device)


def detach(state: State) -> State:
    """The same state, through which no gradient flows."""
    if isinstance(state, tuple):
        return tuple(part.detach() for part in state)
    return None if state is None else state.detach()
