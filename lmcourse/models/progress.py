"""What training shows and remembers: a progress bar, a history, and the best epoch so far."""

import math
import sys
import time
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from lmcourse.errors import CourseError

WIDGET = "application/vnd.jupyter.widget-view+json"
INTERRUPTED = "Training was interrupted."
State = TypeVar("State")


class Interruption(str):
    """The note that training was cut short."""


class Epoch(NamedTuple):
    """One row of `model.history`. `train` and `valid` are perplexities.

    A network's `train` is gathered during the epoch, with dropout on, and its `valid` is that of
    the averaged weights at the end.
    """

    epoch: int
    train: float
    valid: float | None
    seconds: float  # Since training began.


def perplexity_of(mean_loss: float) -> float:
    """exp(mean_loss), with infinity in place of an overflow."""
    return math.inf if mean_loss > 700 else math.exp(mean_loss)


def in_notebook() -> bool:
    """Whether this is a Jupyter kernel."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def view_of(widget: Any) -> dict[str, Any]:
    """The data that shows a widget, in any version of ipywidgets."""
    return {WIDGET: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}


def progress_bar(total: int, label: str) -> Any:
    """A bar that is a widget in a notebook, text on a terminal and silent in a pipe."""
    shape = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    if not in_notebook():
        from tqdm import tqdm

        return tqdm(total=total, desc=label, bar_format=shape, leave=False, disable=None)
    from IPython.display import display
    from tqdm.notebook import tqdm as widget

    bar = widget(
        total=total, desc=label, bar_format=shape, leave=False, display=False, mininterval=0.5
    )
    display(view_of(bar.container), raw=True)  # With no text form, it leaves no trace when saved.
    return bar


@dataclass
class Monitor(Generic[State]):
    """Records each epoch and keeps the parameters to end with.

    With early stopping those are the ones with the lowest validation loss, and `record` says to
    stop once `patience` epochs have not improved on them. Otherwise they are the latest.
    As a context manager it closes the bar, and turns an interrupt into an early end. Until an
    epoch is over, that keeps `so_far`, if the training loop has set it.
    """

    log: Any  # The model's `FitRecord`, whose history and notes this adds to.
    bar: Any
    settings: Any  # With `early_stopping` and `patience`.
    kept: State | None = None
    so_far: State | None = None
    kept_epoch: int = 0
    _best_loss: float = math.inf
    _began: float = field(default_factory=time.perf_counter)

    def record(self, train: float, valid: float | None, state: State) -> bool:
        """Take an epoch's mean losses and the parameters after it, and return whether to stop."""
        epoch = len(self.log.history) + 1
        check_not_diverged(train)
        valid_perplexity = None
        if valid is not None:
            check_not_diverged(valid)
            valid_perplexity = perplexity_of(valid)
            self.bar.set_postfix_str(f"validation perplexity {valid_perplexity:.1f}", refresh=False)
        seconds = time.perf_counter() - self._began
        self.log.history.append(Epoch(epoch, perplexity_of(train), valid_perplexity, seconds))
        if valid is None or not self.settings.early_stopping:
            self.kept, self.kept_epoch = deepcopy(state), epoch
        elif valid < self._best_loss:
            self.kept, self.kept_epoch, self._best_loss = deepcopy(state), epoch, valid
        return bool(epoch - self.kept_epoch >= self.settings.patience)

    def __enter__(self) -> "Monitor[State]":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        self.bar.update(self.bar.total - self.bar.n)  # A widget closed short of its end turns red.
        self.bar.close()
        while isinstance(error, SystemError):  # Compiled code reports an interrupt inside one.
            error = error.__cause__
        if isinstance(error, KeyboardInterrupt):
            if self.kept is not None:
                self.log.notes.append(Interruption(f"{INTERRUPTED} Kept epoch {self.kept_epoch}."))
            elif self.so_far is not None:
                self.kept = self.so_far
                self.log.notes.append(
                    Interruption(f"{INTERRUPTED} Kept a part of the first epoch.")
                )
            else:
                raise error
            return True
        if self.kept_epoch < len(self.log.history):
            self.log.notes.append(
                f"Early stopping kept epoch {self.kept_epoch} of {len(self.log.history)}, "
                "the best on validation text."
            )
        return False


def check_not_diverged(mean_loss: float) -> None:
    """Refuse a loss that is NaN, or so large that its perplexity overflows."""
    if not math.isfinite(perplexity_of(mean_loss)):
        raise CourseError(
            "Training diverged: the loss blew up. Try a smaller learning_rate.",
            argument="learning_rate",
        )
