"""Gradient descent, a check for gradients, and the proximal step for penalties.

A step of descent is::

    theta <- theta - step_size * grad J(theta)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lmcourse.errors import CourseError, check_number, check_whole

Floats = NDArray[np.float64]
Function = Callable[[Any], Any]
FAR = 1e12  # A run that gets this many times further out than it began has run away.


@dataclass(frozen=True)
class Trace:
    """Where descent went. `points[0]` is the start, and `values[t]` is J at `points[t]`.

    `outcome` is "converged" (the gradient has all but vanished), "ran away", "oscillating" (the
    last steps reverse one another without shrinking) or "still moving".
    """

    points: Floats
    values: Floats
    outcome: str

    @property
    def final(self) -> Any:
        """The last point."""
        return self.points[-1]


def gradient_descent(
    function: Function,
    gradient: Function,
    start: ArrayLike,
    *,
    step_size: float,
    steps: int = 100,
    tolerance: float = 1e-6,
) -> Trace:
    """Take `steps` steps from `start`, a number or an array. A runaway stops early, and quietly.

    >>> trace = gradient_descent(lambda x: x**2, lambda x: 2 * x, 1.0, step_size=0.25)
    >>> trace.points[:3].tolist(), trace.outcome
    ([1.0, 0.5, 0.25], 'converged')
    """
    check_number("step_size", step_size)
    check_whole("steps", steps, least=0)
    point = np.array(start, dtype=np.float64)[()]
    with np.errstate(all="ignore"):
        points, values = [point], [float(function(point))]
        if not np.isfinite(values[0]):
            raise CourseError(f"The function is {values[0]} at the start. Start somewhere else.")
        limit = FAR * max(1.0, float(np.linalg.norm(point)))
        for _ in range(steps):
            point = point - step_size * _gradient_at(gradient, point)
            try:
                value = float(function(point)) if np.linalg.norm(point) < limit else np.nan
            except OverflowError:
                value = np.nan
            if not np.isfinite(value):
                return Trace(np.array(points), np.array(values), "ran away")
            points.append(point)
            values.append(value)
        settled = np.linalg.norm(_gradient_at(gradient, point)) <= tolerance
    path = np.array(points)
    return Trace(path, np.array(values), "converged" if settled else _motion(path))


def _motion(points: Floats) -> str:
    moves = np.diff(points.reshape(len(points), -1), axis=0)
    moves = moves[len(moves) // 2 :][-40:]  # The first steps may be long ones, from far away.
    if len(moves) < 4:
        return "still moving"
    reversals = (moves[1:] * moves[:-1]).sum(axis=1) < 0
    earlier, later = (half.max() for half in np.array_split(np.linalg.norm(moves, axis=1), 2))
    return "oscillating" if reversals.mean() >= 0.4 and later > 0.8 * earlier else "still moving"


def _gradient_at(gradient: Function, point: Any) -> Floats:
    found = np.asarray(gradient(point), dtype=np.float64)
    if found.shape != np.shape(point):
        raise CourseError(
            f"The gradient has shape {found.shape}. It needs the point's, {np.shape(point)}."
        )
    return found


def numerical_gradient(function: Function, point: ArrayLike, *, epsilon: float = 1e-5) -> Floats:
    """The gradient by central differences, at two evaluations for each coordinate.

    >>> numerical_gradient(lambda x: (x**2).sum(), [1.0, 3.0]).round(6)
    array([2., 6.])
    """
    check_number("epsilon", epsilon)
    center = np.array(point, dtype=np.float64)
    gradient = np.empty_like(center)
    for index in np.ndindex(center.shape):
        nudge = np.zeros_like(center)
        nudge[index] = epsilon
        gradient[index] = (function(center + nudge) - function(center - nudge)) / (2 * epsilon)
    return gradient


def gradient_error(function: Function, gradient: Function, point: ArrayLike) -> float:
    """The largest gap between `gradient` and central differences, relative where they exceed 1.

    A right gradient gives about 1e-9. Anything above 1e-6 deserves a look.

    >>> gradient_error(np.sin, np.cos, 1.0) < 1e-9, gradient_error(np.sin, np.sin, 1.0) < 1e-9
    (True, False)
    """
    claimed = _gradient_at(gradient, np.array(point, dtype=np.float64)[()])
    measured = numerical_gradient(function, point)
    size = np.maximum(1, np.maximum(np.abs(claimed), np.abs(measured)))
    return float(np.max(np.abs(claimed - measured) / size))


def shrink(w: Floats, step_size: float, *, l1: float = 0.0, l2: float | Floats = 0.0) -> Floats:
    """The proximal step: the v that minimises `l1 |v| + l2 v^2 + (v - w)^2 / (2 step_size)`.

    >>> shrink(np.array([-2.0, 0.25, 1.0]), 1.0, l1=0.5)
    array([-1.5,  0. ,  0.5])
    """
    return (w - np.clip(w, -step_size * l1, step_size * l1)) / (1 + 2 * step_size * l2)
