"""The lessons' tasks as they run: the blank, the check under it, and whose code this is.

    # @title Check: perplexity
    @course.check_task
    def check_perplexity(check):
        '''The hint, which the workbook folds away below this cell.'''
        check.close("the toy corpus", perplexity(q, toy), 1.817, {"STOP is left out.": 1.552})

`lmcourse.course.workbook` makes the workbook from cells such as this one.
"""

import sys
import textwrap
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lmcourse.course.homework.checks import attempt, explain
from lmcourse.course.homework.mistakes import UNKNOWN, Check, MistakeError, as_text

PASSED = "The check passes."


class Stop(Exception):
    """Ends a cell, and Run All Cells, with a short message where an error has a traceback."""

    def _render_traceback_(self) -> list[str]:
        return textwrap.wrap(str(self), 110)  # JupyterLab would break a long line inside a word.


class Blank(Stop):
    """Stands in the workbook where the student's code is to go."""

    def __init__(self, name: str) -> None:
        super().__init__(f"Your turn: in {name}, replace the YOUR CODE HERE line and run it again.")


@dataclass
class Progress:
    """What this kernel has run."""

    in_workbook: bool = False
    failing: set[str] = field(default_factory=set)  # The checks that failed when last run.


progress = Progress()


def start_workbook() -> None:
    """Say that the code in this notebook is the student's, so its leaderboard rows are theirs."""
    progress.in_workbook = True


class TaskCheck(Check):
    """A homework's check that also takes tensors, and tells the student what it expected."""

    def close(
        self,
        what: str,
        found: Any,
        right: ArrayLike,
        mistakes: Mapping[str, ArrayLike] | None = None,
        *,
        tolerance: float = 1e-3,
    ) -> None:
        """`found` must be near `right`. `mistakes` gives the hint for each known wrong result."""
        known = {hint: _untracked(wrong) for hint, wrong in (mistakes or {}).items()}
        right = _untracked(right)
        try:
            super().close(what, _untracked(found), right, known, tolerance=tolerance)
        except MistakeError as error:
            if error.hint != UNKNOWN:
                raise
            expected = f"It should be {as_text(np.asarray(right, dtype=np.float64))}."
            raise MistakeError(expected, seen=error.seen) from None

    def equal(
        self, what: str, found: Any, right: Any, mistakes: Mapping[str, Any] | None = None
    ) -> None:
        """As `close`, for words, lists and dictionaries, which must be exactly equal."""
        if _same(found, right):
            return
        known = {"Is a `return` missing?": None, **(mistakes or {})}
        hints = (hint for hint, wrong in known.items() if _same(found, wrong))
        hint = next(hints, f"It should be {right!r:.300}.")
        raise MistakeError(hint, seen=f"For {what}, you have {found!r:.300}.")


def check_task(checks: Callable[[TaskCheck], object]) -> None:
    """Decorate a function of a `TaskCheck`, to run it at once. If it fails, the notebook stops.

    It leaves torch's random numbers as it found them, so that checking twice changes no result.
    """
    torch = sys.modules.get("torch")
    with torch.random.fork_rng(devices=[]) if torch else nullcontext():
        error = attempt(lambda: checks(TaskCheck()))
    name = checks.__name__
    if error is None:
        progress.failing.discard(name)
        print(PASSED)
        return
    progress.failing.add(name)
    raise error if isinstance(error, Blank) else Stop(f"Not yet. {explain(error)}")


def _untracked(value: Any) -> Any:
    """numpy refuses a tensor that has a gradient."""
    if isinstance(value, list | tuple):
        return [_untracked(item) for item in value]
    return value.detach().numpy() if hasattr(value, "detach") else value


def _same(found: Any, other: Any) -> bool:
    return bool((found.tolist() if hasattr(found, "tolist") else found) == other)
