"""Comparing a student's result with the right one, and naming the mistake if it is a known one."""

import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lmcourse.course.homework.place import beside_the_answers
from lmcourse.models.events import Floats

UNKNOWN = "That is not right, and not a mistake that this check knows."
_GRADIENTS = (
    "lmcourse.autodiff.Tensor.backward",
    "lmcourse.optimize.numerical_gradient",
    "torch.autograd.backward",
    "torch.autograd.grad",
)


class MistakeError(Exception):
    """What is wrong with an answer, in words meant for the student."""

    def __init__(self, hint: str, *, seen: str = "") -> None:
        super().__init__(f"{seen} {hint}".strip())
        self.hint = hint  # The same for everybody who made this mistake.
        self.seen = seen


class Check:
    """What a check function is given, to make its comparisons with."""

    def __init__(self) -> None:
        self.kept: dict[str, Any] = {}  # What one part of a question leaves for the next.

    def close(
        self,
        what: str,
        found: Any,
        right: ArrayLike,
        mistakes: Mapping[str, ArrayLike] | None = None,
        *,
        tolerance: float = 1e-3,
    ) -> None:
        """`found` must be near `right`. `mistakes` gives the hint for each known wrong result.

        The tolerance is relative for numbers larger than 1, and absolute for smaller ones.
        """
        value, target = _numbers(what, found), np.asarray(right, dtype=np.float64)

        def equals(other: ArrayLike) -> bool:
            other = np.asarray(other, dtype=np.float64)
            if other.shape != value.shape:
                return False
            with np.errstate(invalid="ignore"):
                near = np.abs(value - other) <= tolerance * np.maximum(1, np.abs(other))
            return bool(np.where(np.isfinite(other), near, value == other).all())

        if equals(target):
            return
        usual = {
            "The sign is flipped.": -target,
            "This uses logarithms to base 2, where natural ones are wanted.": target / np.log(2),
            "This uses logarithms to base 10, where natural ones are wanted.": target / np.log(10),
        }
        hints = (hint for hint, wrong in {**(mistakes or {}), **usual}.items() if equals(wrong))
        hint = next(hints, UNKNOWN)
        if hint == UNKNOWN and value.shape != target.shape:
            hint = f"Its shape is {value.shape}, and should be {target.shape}."
        elif hint == UNKNOWN and not np.isfinite(value).all():
            hint = "Has an exponential overflowed, or a logarithm or a division been given 0?"
        raise MistakeError(hint, seen=f"For {what}, you have {as_text(value)}.")

    def that(self, condition: Any, hint: str) -> None:
        """`condition` must hold."""
        if not condition:
            raise MistakeError(hint)

    def parts(self, found: Any, *names: str) -> tuple[Any, ...]:
        """The parts of a result that must have one for each of `names`."""
        if not isinstance(found, tuple | list) or len(found) != len(names):
            raise MistakeError(f"The result must have {len(names)} parts: {', '.join(names)}.")
        return tuple(found)

    def by_hand(self) -> AbstractContextManager[None]:
        """Inside this, a gradient may not come from autodiff or the package's differences."""
        return _refusing(_GRADIENTS, "Write this gradient by hand. Use autodiff only to check it.")

    def without(self, *functions: str) -> AbstractContextManager[None]:
        """Inside this, an answer may not call these, each named in full where it is defined."""
        return _refusing(functions, "Write this yourself, and do not call the package's version.")


@beside_the_answers
@contextmanager
def _refusing(functions: Collection[str], hint: str) -> Iterator[None]:
    """Watches the calls themselves, so that importing a function under a new name is no help."""

    def watch(frame: FrameType, event: str, _: Any) -> None:
        name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}"
        if event == "call" and name in functions:
            raise MistakeError(hint)

    before = sys.getprofile()
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(before)


def as_text(value: Floats) -> str:
    """Numbers on one short line."""
    return " ".join(np.array2string(value, precision=4, threshold=12).split()).rstrip(".")


def _numbers(what: str, found: Any) -> Floats:
    if found is None:
        raise MistakeError("Is a `return` missing?", seen=f"For {what}, you have None.")
    try:
        return np.asarray(found, dtype=np.float64)
    except (TypeError, ValueError, RuntimeError):
        raise MistakeError(
            "It should be a number, or an array of numbers.",
            seen=f"For {what}, you have {found!r:.80}.",
        ) from None
