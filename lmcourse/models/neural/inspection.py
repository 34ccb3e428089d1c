"""Trying a user's module on made-up ids, so that a fault is named before it costs any training."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from lmcourse.errors import CourseError, bad_argument
from lmcourse.models.checking import FLOOR, TOLERANCE
from lmcourse.models.events import Floats, Ints
from lmcourse.models.neural.adapter import Adapter, module_error, nan_error, one_line
from lmcourse.models.neural.runtime import scoring, seeded
from lmcourse.models.neural.training import to_tensor

_ROWS = 2
_HOW_TO_REGISTER = (
    "Set each layer on self in __init__, and hold a list of layers in an nn.ModuleList, and a "
    "tensor of weights in an nn.Parameter."
)
_TRAINED = WeakIdKeyDictionary()  # The parameters that some model has taken.


def built(build: Callable[[int], nn.Module], size: int) -> nn.Module:
    """`build(size)`, refused unless it is a module with something to learn."""
    try:
        module = build(size)
    except Exception as error:
        raise CourseError(
            f"build({size}) failed: {one_line(error)}. It must take the vocabulary's size, and "
            "return an nn.Module.",
            argument="build",
        ) from error
    if not isinstance(module, nn.Module):
        raise bad_argument("build", f"must return an nn.Module, not {module!r:.60}.")
    if not any(parameter.requires_grad for parameter in module.parameters()):
        raise module_error(f"has no parameters to train. {_HOW_TO_REGISTER}")
    if any(getattr(layer, "sparse", False) is True for layer in module.modules()):
        raise module_error("has sparse gradients, which AdamW cannot use. Leave out sparse=True.")
    return module


def claim(module: nn.Module) -> None:
    """Refuse weights that another model has: giving them new values would change that one too."""
    trainable = [parameter for parameter in module.parameters() if parameter.requires_grad]
    if any(parameter in _TRAINED for parameter in trainable):
        raise bad_argument(
            "build",
            "gave weights that an earlier model holds. It must make a new module at each call. To "
            "go on from a trained one, return copy.deepcopy(module).",
        )
    _TRAINED.update(dict.fromkeys(trainable, True))


def check_table_sizes(adapter: Adapter) -> None:
    """Refuse, on the CPU, a module that looks up a row that its table lacks.

    On a GPU that fault has no clear message, and leaves the GPU unusable until Python restarts.
    Any other fault is left for the checks on the device, to which the module may be tied.
    """
    try:
        probe(adapter.cpu())
    except CourseError as error:
        if isinstance(error.__cause__, IndexError):
            raise


def check_causal(adapter: Adapter) -> None:
    """Refuse a module unless each position's logits depend only on its own row, up to there."""
    ids = _made_up(adapter, seed=0)
    in_eval, in_training = partial(_log_probs, adapter), partial(_log_probs_in_training, adapter)
    if _differ(in_eval(ids), in_eval(ids)):
        raise module_error(
            "gives other scores each time, even in eval mode. Make every layer, nn.Dropout too, in "
            "__init__, and keep no state from one call to the next."
        )
    _refuse_leaks(adapter, in_eval, training=False)
    if not _differ(in_training(ids), in_training(ids)):  # Noise that no seed fixes hides a leak.
        _refuse_leaks(adapter, in_training, training=True)


def _refuse_leaks(adapter: Adapter, run: Callable[[Ints], Floats], *, training: bool) -> None:
    ids, others = _made_up(adapter, seed=0), _made_up(adapter, seed=1)
    expected, when = run(ids), " in training mode" if training else ""
    first_row = run(np.vstack([ids[:1], others[1:]]))[0]
    last_row = run(np.vstack([others[:-1], ids[-1:]]))[-1]
    if _differ(first_row, expected[0]) or _differ(last_row, expected[-1]):
        raise module_error(
            f"mixes the sentences of a batch{when}: one row's scores change with another row. Its "
            "input is (batch, time), so give recurrent and attention layers batch_first=True."
        )
    last = ids.shape[1] - 1
    for t in [t for t in range(1, last + 1) if t < 6 or t == last or t.bit_count() == 1]:
        trials = [np.hstack([ids[:, :t], others[:, t:]])]
        if not training:  # In training, a shorter input would get other dropout.
            trials.append(ids[:, :t])
        if any(_differ(run(trial)[:, :t], expected[:, :t]) for trial in trials):
            raise module_error(
                f"looks ahead{when}: its scores up to position {t - 1} change with the inputs "
                "after it, which hold the words to predict. Give attention a causal mask, pad a "
                "convolution on the left only, and use no bidirectional layer, and no mean or norm "
                "over time."
            )


def _differ(first: Floats, second: Floats) -> bool:
    return not np.allclose(first, second, rtol=0, atol=TOLERANCE)


def check_gradients(adapter: Adapter) -> None:
    """Refuse a module whose output is not scores, or through which a gradient cannot flow."""
    try:
        trial = deepcopy(adapter).train()  # A copy, as a module may keep parts of its last graph.
    except Exception as error:
        raise module_error(
            f"cannot be copied, which averaging its weights needs: {one_line(error)}."
        ) from error
    trial.to(next(trial.parameters()).device)  # This packs a recurrent layer's weights for cuDNN.
    with torch.enable_grad():
        scores = trial.logits(to_tensor(_made_up(adapter, seed=0), trial))
        if not scores.requires_grad:
            raise module_error(
                "gives scores that have no gradient. Compute them from its parameters, with no "
                ".detach(), .numpy(), .item() or torch.no_grad() on the way."
            )
        if set(_leaves(scores)) - {*trial.parameters(), *adapter.parameters()}:
            raise module_error(
                "uses weights that are not among its parameters, so they would never be trained. "
                + _HOW_TO_REGISTER
            )
        try:
            scores.sum().backward()
        except RuntimeError as error:
            raise module_error(
                f"failed in backpropagation: {one_line(error)}. Write h = h + x, and not h += x."
            ) from error
    if scores.min() >= 0 and (scores.sum(-1) - 1).abs().max() < 1e-4:
        raise module_error("returns probabilities. Return the scores: TorchLM takes the softmax.")


def _leaves(result: Tensor) -> Iterator[Tensor]:
    """The tensors that `backward` would give a gradient."""
    waiting: list[Any] = [result.grad_fn]
    seen = {None}
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            waiting += [source for source, _ in node.next_functions]
            if hasattr(node, "variable"):
                yield node.variable


def probe(adapter: Adapter) -> Floats:
    """Some log-probabilities, by which to recognise the module again."""
    return _log_probs(adapter, _made_up(adapter, seed=0))[..., :20]


def _made_up(adapter: Adapter, seed: int) -> Ints:
    """Common words, by a rule that never changes. Seeds 0 and 1 differ at every place but <s>."""
    places = np.arange(_ROWS * adapter.longest).reshape(_ROWS, -1)
    ids: Ints = 1 + (places * (places + 1) // 2 + seed) % min(adapter.size - 1, 97)
    ids[:, 0] = adapter.size
    return ids


def _log_probs(adapter: Adapter, ids: Ints, *, training: bool = False) -> Floats:
    adapter.train(training)
    for layer in adapter.modules():
        if isinstance(layer, nn.modules.batchnorm._BatchNorm):
            layer.eval()  # Its statistics pool the whole batch, which is no leak worth refusing.
    with scoring():
        logits = adapter.logits(to_tensor(ids, adapter))
    found: Floats = logits.cpu().double().log_softmax(-1).numpy()
    if np.isnan(found).any():
        raise nan_error()
    return np.maximum(found, FLOOR)


def _log_probs_in_training(adapter: Adapter, ids: Ints) -> Floats:
    """In training mode, with the same dropout at every call, and leaving the module as it was."""
    weights = deepcopy(adapter.state_dict())
    with seeded(0, next(adapter.parameters()).device), _other_generators_seeded():
        found = _log_probs(adapter, ids, training=True)
    adapter.eval().load_state_dict(weights)
    return found


@contextmanager
def _other_generators_seeded() -> Iterator[None]:
    """A module may draw from Python's or numpy's global generator, as to skip a layer."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
