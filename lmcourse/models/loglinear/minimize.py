"""The ways to minimise J(w) + sum(l2_i w_i ** 2) + l1 sum(|w_i|), starting from w = 0."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from lmcourse.models.defaults import Settings
from lmcourse.models.events import Floats
from lmcourse.optimize import shrink

if TYPE_CHECKING:
    from lmcourse.models.loglinear.objective import Objective

EPOCHS = {"lbfgs": 30, "gd": 200, "sgd": 5}
RATES = {"gd": 1.0, "sgd": 0.1}
_EVENTS_PER_PENALTY = 1024
Report = Callable[[Floats, float], bool]  # Takes w and J(w) after an epoch; says whether to stop.


def gradient_descent(train: "Objective", l2: Floats, settings: Settings, report: Report) -> None:
    """Steps down the gradient of J, each followed by the penalties' proximal step."""
    w, rate = np.zeros(len(train.features)), settings.learning_rate
    _, gradient = train.loss_and_gradient(w)
    for _ in range(settings.epochs):
        w = shrink(w - rate * gradient, rate, l1=settings.l1, l2=l2)
        loss, gradient = train.loss_and_gradient(w)
        if report(w, loss):
            break


def sgd(train: "Objective", l2: Floats, settings: Settings, report: Report) -> Iterator[Floats]:
    """A step for each `batch_size` events, in a new order each epoch. It yields w as it goes.

    The penalties touch all d weights, so about a thousand events pass, and then the proximal step
    is taken for all of them at once.
    """
    rng = np.random.default_rng(settings.seed)
    rate, batch_size = settings.learning_rate, settings.batch_size
    w = np.zeros(len(train.features))
    stride = batch_size * max(1, _EVENTS_PER_PENALTY // batch_size)
    for _ in range(settings.epochs):
        for part in np.split(rng.permutation(len(train)), range(stride, len(train), stride)):
            train.sgd(w, part, batch_size, rate)
            w = shrink(w, rate * math.ceil(len(part) / batch_size), l1=settings.l1, l2=l2)
            yield w
        if report(w, train.loss_and_gradient(w)[0]):
            break


def lbfgs(train: "Objective", l2: Floats, settings: Settings, report: Report) -> None:
    """Minimise with scipy's L-BFGS, in rescaled variables v = w / scale.

    Along a weight, J curves about as much as its feature is frequent, and the frequencies span
    five orders of magnitude. Dividing that out makes the bowl rounder, and the walk much shorter.
    L1 has a corner at 0, so with it we write v as the difference of two vectors that are bounded
    below by 0. The penalty is linear in those, and a weight at both bounds is exactly 0.
    """
    from scipy.optimize import Bounds, minimize  # Here, as it is slow to import.

    n, d, l1 = len(train), len(train.features), settings.l1
    scale = 1 / np.sqrt(train.observed + 2 * l2 * n)
    latest: list[Any] = []

    def penalized(v: Floats) -> tuple[float, Floats]:
        w = scale * (v[:d] - v[d:] if l1 else v)
        loss, gradient = train.loss_and_gradient(w)
        latest[:] = w, loss
        value, slope = loss + l2 @ w**2, scale * (gradient + 2 * l2 * w)
        if l1:
            value += l1 * (scale @ (v[:d] + v[d:]))
            slope = np.concatenate([l1 * scale + slope, l1 * scale - slope])
        return n * float(value), n * slope

    def after_step(_: Floats) -> None:
        if report(*latest):
            raise StopIteration

    minimize(
        penalized,
        np.zeros(2 * d if l1 else d),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(0, np.inf) if l1 else None,
        callback=after_step,
        options={"maxiter": settings.epochs, "maxcor": 5},
    )
