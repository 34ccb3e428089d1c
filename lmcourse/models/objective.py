"""The log-linear model's loss on some events, and its gradient.

J(w)      = (1 / N) sum of [ ln Z(x) - w . phi(x, y) ]
grad J(w) = (expected feature counts - observed feature counts) / N
"""

from functools import cached_property

import numpy as np
from numba import njit

from lmcourse.models.events import Events, Floats, Ints
from lmcourse.models.features import Features
from lmcourse.models.normalizer import ContextTree, walk


class Objective:
    """J for these features on these events. `rows` is `features.rows(events)`, if already known."""

    def __init__(self, features: Features, events: Events, rows: Ints | None = None) -> None:
        self.features = features
        self.targets = events.targets
        self.rows = features.rows(events) if rows is None else rows
        self.active = features.active(self.rows, self.targets)
        # Templates with few keys go near the root, where their long rows are visited least.
        magnitudes = [round(np.log10(1 + len(keys))) for keys in features.keys]
        self.tree = ContextTree(self.rows, np.argsort(magnitudes, kind="stable"))

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def observed(self) -> Floats:
        """(d,) how often each feature is on."""
        on = self.active[self.active >= 0]
        return np.bincount(on, minlength=len(self.features)).astype(np.float64)

    def _walk(self, w: Floats) -> tuple[Floats, Floats]:
        tree, table = self.tree, self.features
        with np.errstate(over="ignore"):
            factors = np.exp(w)
        log_z, expected = walk(
            tree.leaves, tree.counts, table.bounds, table.words, factors, len(table.vocab)
        )
        return log_z, expected

    def log_probs(self, w: Floats) -> Floats:
        """(N,) ln q(y | x) for each event."""
        scores: Floats = np.where(self.active >= 0, w[self.active], 0).sum(axis=1)
        return scores - self._walk(w)[0][self.tree.leaf_of]

    def loss(self, w: Floats) -> float:
        """J(w)."""
        return float(-self.log_probs(w).mean())

    def loss_and_gradient(self, w: Floats) -> tuple[float, Floats]:
        """J(w) and its (d,) gradient."""
        log_z, expected = self._walk(w)
        loss = self.tree.counts @ log_z - self.observed @ w
        return float(loss) / len(self), (expected - self.observed) / len(self)

    def sgd(self, w: Floats, order: Ints, batch_size: int, rate: float) -> None:
        """Change `w` by one SGD step for each `batch_size` of the events listed in `order`."""
        table = self.features
        size = len(table.vocab)
        for_order = self.rows[order], self.targets[order]
        _sgd(w, *for_order, table.bounds, table.words, size, batch_size, rate)


@njit(cache=True, error_model="numpy", fastmath={"reassoc"})
def _sgd(
    w: Floats,
    rows: Ints,
    targets: Ints,
    bounds: Ints,
    words: Ints,
    size: int,
    batch_size: int,
    rate: float,
) -> None:
    scores, shares = np.zeros(size), np.empty(size)
    # A whole batch is scored by the same weights, so its steps wait in `pending` until its end.
    pending = w if batch_size == 1 else np.zeros_like(w)
    for start in range(0, len(targets), batch_size):
        stop = min(start + batch_size, len(targets))
        for event in range(start, stop):
            spans = [slice(bounds[row], bounds[row + 1]) for row in rows[event] if row >= 0]
            for span in spans:
                weights = w[span]
                for j, y in enumerate(words[span]):
                    scores[y] += weights[j]
            # The softmax. Most words have no feature here, and share one exponential.
            top = scores.max()
            shares[:] = np.exp(-top)
            for span in spans:
                for y in words[span]:
                    if scores[y] != 0:
                        shares[y], scores[y] = np.exp(scores[y] - top), 0
            total = shares.sum()
            shares[targets[event]] -= total  # Now shares / total is expected minus observed.
            step = rate / (stop - start) / total
            for span in spans:
                steps = pending[span]
                for j, y in enumerate(words[span]):
                    steps[j] -= step * shares[y]
        if batch_size > 1:
            for row in np.unique(rows[start:stop]):
                if row >= 0:
                    span = slice(bounds[row], bounds[row + 1])
                    w[span] += pending[span]
                    pending[span] = 0
