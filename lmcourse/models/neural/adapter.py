"""A user's module, made to look like the package's networks, with each result checked."""

import traceback
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from lmcourse.errors import CourseError
from lmcourse.models.events import Floats

_KEY_SIZE = 256


@dataclass
class Logits:
    """q(y | x) at each of n positions, with the methods of `output.Prediction`."""

    logits: Tensor  # (n, |V|)

    def cross_entropy(self, targets: Tensor) -> Tensor:
        losses = cross_entropy(self.logits, targets, reduction="none")
        if losses.isnan().any():
            raise nan_error()
        return losses

    def last_probs(self) -> Floats:
        return self.logits[-1].cpu().double().softmax(0).numpy()

    def keys(self) -> Tensor:
        """A module shows only its logits, so a key is the root of its distribution, folded up."""
        n, size = self.logits.shape
        padded = pad(self.logits.softmax(-1), (0, -size % _KEY_SIZE))
        return padded.view(n, -1, _KEY_SIZE).sum(1).sqrt()


class Adapter(nn.Module):
    """`module` takes (batch, time) ids, with time at most `window`, to `size` logits for each.

    `longest` is the most time steps that the training text needs.
    """

    def __init__(self, module: nn.Module, size: int, window: int, longest: int) -> None:
        super().__init__()
        self.module, self.size, self.window, self.longest = module, size, window, longest

    def forward(self, ids: Tensor, state: None = None) -> tuple[Logits, None]:
        return Logits(self.logits(ids).flatten(0, 1)), None

    def logits(self, ids: Tensor) -> Tensor:
        """The module's result, refused unless it has the right shape."""
        shape = tuple(ids.shape)
        try:
            logits = self.module(ids)
        except Exception as error:
            expected = f"It must take (batch, time) ids, with time up to window={self.window}."
            if isinstance(error, IndexError):
                expected += f" <s> is {self.size}, so an embedding needs size + 1 rows."
            fault = f"failed on ids of shape {shape}{_line_of(error)}: {one_line(error)}."
            raise module_error(f"{fault} {expected}") from error
        if not isinstance(logits, Tensor) or not logits.is_floating_point():
            kind = logits.dtype if isinstance(logits, Tensor) else type(logits).__name__
            raise module_error(
                f"returned a {kind}. It must return one tensor of real scores, of shape (batch, "
                "time, size). A recurrent layer returns (outputs, state): use the first."
            )
        if logits.shape != (*shape, self.size):
            raise module_error(
                f"returned shape {tuple(logits.shape)} for ids of shape {shape}. It must return "
                f"(batch, time, size) = {(*shape, self.size)}: at each position, a score for each "
                "vocabulary entry, and none for <s>."
            )
        return logits.to(torch.promote_types(logits.dtype, torch.float32))


def module_error(complaint: str) -> CourseError:
    """The error that begins "Your module"."""
    return CourseError(f"Your module {complaint}", argument="build")


def nan_error() -> CourseError:
    """The error for scores that are not numbers."""
    return module_error(
        "gave NaN or infinite scores, where it must give real numbers. Look for a log, a root or "
        "a division of 0, or for a mask that hides a whole row. If it began well, try a smaller "
        "learning_rate."
    )


def one_line(error: BaseException) -> str:
    """An exception's type and message."""
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}".rstrip(". :")


def _line_of(error: BaseException) -> str:
    """The last line of the user's own that ran, as ", at `line`"."""
    libraries = (str(Path(torch.__file__).parent), __file__)
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame.line for frame in frames if frame.line and not frame.filename.startswith(libraries)
    ]
    return f", at `{own[-1]}`" if own else ""
