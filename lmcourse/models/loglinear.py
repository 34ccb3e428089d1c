"""The log-linear language model.

    q(y | x) = exp(w . phi(x, y)) / sum over y' of exp(w . phi(x, y'))

Training minimises J(w) + l2 sum(w_i ** 2) + l1 sum(|w_i|), where J is the mean loss. `features`
builds phi, `objective` computes J, and this module holds the model and the ways to minimise.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from lmcourse.errors import CourseError, check_choice, check_number, check_whole
from lmcourse.models.base import LanguageModel, softmax
from lmcourse.models.events import Events, Floats, Ints
from lmcourse.models.features import (
    DEFAULT_TEMPLATES,
    Feature,
    Features,
    Template,
    check_templates,
    name_of,
)
from lmcourse.models.progress import Epoch, Monitor, progress_bar
from lmcourse.optimize import shrink
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Sentence

if TYPE_CHECKING:
    from lmcourse.models.objective import Objective

EPOCHS = {"lbfgs": 30, "gd": 200, "sgd": 5}
RATES = {"gd": 1.0, "sgd": 0.1}
# The default L2 weights are these over the number of events, and 1 over it for other templates.
# That is a normal prior on each weight, of the same width whatever the amount of text.
L2_TIMES_EVENTS = {
    "word_alone": 0.1,
    "previous_word": 0.3,
    "previous_two_words": 0.4,
    "previous_suffix": 0.5,
}
_EVENTS_PER_PENALTY = 1024
Report = Callable[[Floats, float], bool]  # Takes w and J(w) after an epoch; says whether to stop.


@dataclass(eq=False, kw_only=True)
class LogLinearLM(LanguageModel):
    """A log-linear model over binary features.

    templates: functions of the context; see `lmcourse.models.features`.
    context: how many words they are shown.
    l1, l2: the penalties' weights. l2 may also be a list, with one for each template. If neither
        is given, each template gets an l2 of about 1 / N, for N training events.
    optimizer: "lbfgs" or "gd" (full batch), or "sgd" with `batch_size` events a step.
    epochs: passes over the text, at most. The default suits the optimizer.
    learning_rate: the step size of "gd" and "sgd".
    early_stopping: keep the epoch that is best on validation text, and stop once `patience` more
        have not beaten it.
    seed: for the shuffles of "sgd". The weights start at 0.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> model = LogLinearLM(templates=lm.LECTURE_TEMPLATES, l2=0).fit(toy)
    >>> model.n_parameters, round(lm.perplexity(model, toy.train), 3)
    (50, 1.817)
    """

    templates: Sequence[Template] = DEFAULT_TEMPLATES
    context: int = 4
    l1: float = 0.0
    l2: float | Sequence[float] | None = None
    optimizer: str = "lbfgs"
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int = 1
    early_stopping: bool = True
    patience: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        self.templates = check_templates(self.templates)
        check_choice("optimizer", self.optimizer, EPOCHS)
        for name in ("context", "batch_size", "patience"):
            check_whole(name, getattr(self, name))
        if self.context < 3 and self.templates == DEFAULT_TEMPLATES:
            raise CourseError("The default templates need context=3 or more. Give templates= too.")
        check_whole("seed", self.seed, least=0)
        check_number("l1", self.l1, zero=True)
        if self.l2 is not None:
            values = np.array(self.l2, dtype=object)
            if values.shape not in ((), (len(self.templates),)):
                raise CourseError(
                    f"l2 must be one number, or {len(self.templates)}: one a template."
                )
            for value in values.flat:
                check_number("l2", value, zero=True)
        if self.epochs is not None:
            check_whole("epochs", self.epochs)
        if self.learning_rate is not None:
            check_number("learning_rate", self.learning_rate)
            if self.optimizer == "lbfgs":
                raise CourseError(
                    "L-BFGS finds its own step. For a learning_rate, add optimizer='sgd'."
                )
        if self.batch_size != 1 and self.optimizer != "sgd":
            raise CourseError(
                f"{self.optimizer!r} is full-batch. For a batch_size, add optimizer='sgd'."
            )

    def fit(self, corpus: Corpus) -> Self:
        events = Events.of(corpus.train, self.vocab)
        self.features, rows = Features.with_rows(events, self.vocab, self.templates, self.context)
        train = self._objective(events, rows)
        valid = self._objective(Events.of(corpus.valid, self.vocab)) if corpus.valid else None
        l2 = self._l2_by_feature(len(events))
        # A tiny text can afford more passes, and SGD needs them.
        epochs = self.epochs or max(EPOCHS[self.optimizer], min(200, 20_000 // len(events)))

        bar = progress_bar(epochs, "Log-linear")
        monitor = Monitor[Floats](self.history, self.notes, bar, self.early_stopping, self.patience)

        def report(w: Floats, loss: float) -> bool:
            bar.update()
            return monitor.record(loss, valid.loss(w) if valid else None, w.copy)

        with monitor, threadpool_limits(1, "blas"):  # Threads only slow these short vectors down.
            if self.optimizer == "lbfgs":
                _lbfgs(train, self.l1, l2, epochs, report)
            else:
                self._descend(train, l2, epochs, report, monitor)
        if monitor.kept_epoch:
            self._compare_with_uniform(self.history[monitor.kept_epoch - 1])
        # With nothing kept, the start was already a minimum, as under a heavy L1 penalty.
        self.weights = np.zeros(len(self.features)) if monitor.kept is None else monitor.kept
        return self

    def _compare_with_uniform(self, kept: Epoch) -> None:
        """Training starts from the uniform model. Too large a step leaves J finite, but higher."""
        uniform = 1.01 * len(self.vocab)
        if kept.train > uniform:
            raise CourseError("Training diverged: the loss went up. Try a smaller learning_rate.")
        if kept.valid and kept.valid > uniform:
            self.notes.append(
                "On validation text the model is worse than a uniform guess. Try a smaller "
                "learning_rate, or a larger l2."
            )

    def _l2_by_feature(self, events: int) -> Floats:
        l2 = self.l2
        if l2 is None:
            l2 = (
                0.0
                if self.l1
                else [L2_TIMES_EVENTS.get(name_of(t), 1.0) / events for t in self.templates]
            )
        by_template = np.full(len(self.templates), l2, dtype=np.float64)
        return np.repeat(by_template, self.features.per_template())

    def _objective(self, events: Events, rows: Ints | None = None) -> "Objective":
        from lmcourse.models.objective import Objective  # Here, as numba is slow to import.

        return Objective(self.features, events, rows)

    def _descend(
        self, train: "Objective", l2: Floats, epochs: int, report: Report, monitor: Monitor[Floats]
    ) -> None:
        """Gradient steps on J, each followed by the penalties' proximal step.

        The penalties touch all d weights, so SGD lets about a thousand events pass and then
        applies them for all those steps at once.
        """
        rate = self.learning_rate or RATES[self.optimizer]
        rng = np.random.default_rng(self.seed)
        w = np.zeros(len(self.features))
        _, gradient = train.loss_and_gradient(w)
        stride = self.batch_size * max(1, _EVENTS_PER_PENALTY // self.batch_size)
        for _ in range(epochs):
            if self.optimizer == "gd":
                w = shrink(w - rate * gradient, rate, l1=self.l1, l2=l2)
            else:
                for part in np.split(
                    rng.permutation(len(train)), range(stride, len(train), stride)
                ):
                    train.sgd(w, part, self.batch_size, rate)
                    steps = math.ceil(len(part) / self.batch_size)
                    w = shrink(w, rate * steps, l1=self.l1, l2=l2)
                    monitor.so_far = w.copy
            loss, gradient = train.loss_and_gradient(w)
            if report(w, loss):
                break

    def next_word_probs(self, context: Sentence) -> Floats:
        events = Events.of([context], self.vocab)
        scores = np.zeros(len(self.vocab))
        for row in self.features.rows(events, slice(-1, None))[0]:
            if row >= 0:
                on = slice(*self.features.bounds[row : row + 2])
                scores[self.features.words[on]] += self.weights[on]
        return softmax(scores)

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        return self._objective(Events.of(sentences, self.vocab)).log_probs(self.weights)

    def largest_weights(self, count: int = 10) -> list[tuple[Feature, float]]:
        """The features with the largest weights, largest first."""
        self.require_fitted()
        check_whole("count", count)
        top = np.argsort(-self.weights, kind="stable")[:count]
        return list(zip(self.features.describe(top), self.weights[top].tolist(), strict=True))

    @property
    def n_parameters(self) -> int:
        """The number of weights that are not 0."""
        self.require_fitted()
        return int(np.count_nonzero(self.weights))


def _lbfgs(train: "Objective", l1: float, l2: Floats, epochs: int, report: Report) -> None:
    """Minimise with scipy's L-BFGS, in rescaled variables v = w / scale.

    Along a weight, J curves about as much as its feature is frequent, and the frequencies span
    five orders of magnitude. Dividing that out makes the bowl rounder, and the walk much shorter.
    L1 has a corner at 0, so with it we write v as the difference of two vectors that are bounded
    below by 0. The penalty is linear in those, and a weight at both bounds is exactly 0.
    """
    from scipy.optimize import Bounds, minimize  # Here, as it is slow to import.

    n, d = len(train), len(train.features)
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
        options={"maxiter": epochs, "maxcor": 5},
    )
