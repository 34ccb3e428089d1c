"""The log-linear language model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from lmcourse.errors import CourseError, bad_argument, check_choice, check_number, check_whole
from lmcourse.models.base import LanguageModel, Reader, Text, softmax
from lmcourse.models.contract import all_or_nothing, fitting, with_known_words
from lmcourse.models.defaults import TextSize, choose_settings, given_settings
from lmcourse.models.events import Events, Floats, Ints
from lmcourse.models.loglinear import minimize, penalties, saving
from lmcourse.models.loglinear.cells import MOST_CALLS
from lmcourse.models.loglinear.classes import MOST_CLASSES, WordClasses
from lmcourse.models.loglinear.features import Feature, Features
from lmcourse.models.loglinear.minimize import EPOCHS, RATES
from lmcourse.models.loglinear.templates import (
    DEFAULT_TEMPLATES,
    LETTER_TEMPLATES,
    AnyTemplate,
    check_templates,
    mistaken_for_y,
)
from lmcourse.models.modelfile import Parts, Stored, are_finite, require
from lmcourse.models.progress import Epoch, Monitor, progress_bar
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Sentence, as_sentences

if TYPE_CHECKING:
    from lmcourse.models.loglinear.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class LogLinearLM(LanguageModel):
    """A model that adds up the weights of a word's features, and takes the softmax.

    ::

        q(y | x) = exp(w . phi(x, y)) / sum over y' of exp(w . phi(x, y'))

    Training minimises `J(w) + l2 sum(w_i ** 2) + l1 sum(|w_i|)`, where J is the mean of
    -ln q(y | x). `fit` chooses the settings that are None, and keeps all in `model.chosen`.

    Args:
        templates: what phi looks at: functions of x, `Template` objects, or functions of x and y.
            See `lmcourse.models.loglinear.templates`.
        classes: sort the training text's words into this many classes, and add templates over
            them. `word_classes` then holds the result. None adds no classes.
        context: how many words the templates are shown.
        l1: the weight of the L1 penalty.
        l2: the weight of the L2 penalty, or a list with one for each of `templates`. With None
            and no l1, each template gets about 1 / N, for N training events.
        optimizer: "lbfgs" or "gd" (full batch), or "sgd".
        epochs: passes over the text, at most.
        learning_rate: for "gd" and "sgd".
        batch_size: events in each step of "sgd".
        early_stopping: keep the epoch that is best on validation text.
        patience: with early stopping, stop once this many epochs have not beaten the best.
        seed: for the shuffles of "sgd". The weights start at 0.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> model = LogLinearLM(templates=lm.LECTURE_TEMPLATES, l2=0).fit(toy)
    >>> model.n_parameters, round(lm.perplexity(model, toy.train), 3)
    (50, 1.817)
    """

    templates: Sequence[AnyTemplate] | None = None
    classes: int | None = None
    context: int | None = None
    l1: float = 0.0
    l2: float | Sequence[float] | None = None
    optimizer: str = "lbfgs"
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int = 1
    early_stopping: bool = True
    patience: int = 10
    seed: int = 0

    @with_known_words
    def next_word_probs(self, context: Sentence) -> Floats:
        scores = np.zeros(len(self.vocab))
        for feature in self.features.turned_on(context):  # One template's, for each y, or -1.
            scores += np.where(feature >= 0, self.weights[feature], 0)
        return softmax(scores)

    @fitting
    @all_or_nothing
    def fit(self, corpus: Corpus) -> Self:
        self.chosen = chosen = choose_settings(self, TextSize.of(corpus))
        events = Events.of(corpus.train, self.vocab)
        templates, self.word_classes = [*chosen.templates], None
        if chosen.classes:
            self.word_classes = WordClasses.learn(events, self.vocab, chosen.classes)
            templates += self.word_classes.templates(chosen.context)
        self.features, rows = Features.of(events, self.vocab, templates, chosen.context)
        train = self._objective(events, rows)
        valid = self._objective(Events.of(corpus.valid, self.vocab)) if corpus.valid else None
        l2 = penalties.by_template(self.features, events, chosen)
        if chosen.l2 is None:
            chosen.l2 = l2[: len(chosen.templates)].tolist()
        self.weights = self._minimize(train, valid, np.repeat(l2, self.features.per_template()))
        self._fit_record.notes += mistaken_for_y(chosen.templates)
        return self

    def default_settings(self, text: TextSize) -> dict[str, Any]:
        """The value that `fit` gives each setting that is None. `penalties` has the rule for l2."""
        # A tiny text can afford more passes, and SGD needs them.
        epochs = max(EPOCHS[self.optimizer], min(200, 20_000 // text.events))
        settings: dict[str, Any] = {"epochs": epochs, "learning_rate": RATES.get(self.optimizer)}
        settings.update(templates=DEFAULT_TEMPLATES, context=4)
        # A given context, or a list of l2, counts on the eight default templates.
        if text.in_letters and not (self.templates or self.context or np.iterable(self.l2)):
            settings.update(templates=LETTER_TEMPLATES, context=6)
        return settings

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

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        self.require_fitted()
        text = as_sentences(sentences)
        too_many = (sum(map(len, text)) + len(text)) * len(self.vocab) > MOST_CALLS
        if too_many and any(template.takes_both for template in self.features.forms):
            return super().log_probs(text)  # As slow, and in little memory.
        return self._objective(Events.of(text, self.vocab)).log_probs(self.weights)

    def _objective(self, events: Events, rows: Ints | None = None) -> "Objective":
        from lmcourse.models.loglinear.objective import Objective  # numba is slow to import.

        return Objective(self.features, events, rows)

    def _minimize(self, train: "Objective", valid: "Objective | None", l2: Floats) -> Floats:
        """Run the optimizer, record each epoch, and return the weights to keep."""
        chosen = self.chosen
        bar = progress_bar(chosen.epochs, type(self).__name__)
        monitor = Monitor[Floats](self._fit_record, bar, chosen)

        def report(w: Floats, loss: float) -> bool:
            bar.update()
            return monitor.record(loss, valid.loss(w) if valid else None, w)

        with monitor, threadpool_limits(1, "blas"):  # Threads only slow these short vectors down.
            if chosen.optimizer == "lbfgs":
                minimize.lbfgs(train, l2, chosen, report)
            elif chosen.optimizer == "gd":
                minimize.gradient_descent(train, l2, chosen, report)
            else:
                for w in minimize.sgd(train, l2, chosen, report):
                    monitor.so_far = w
        if monitor.kept_epoch:
            self._compare_with_uniform(self._fit_record.history[monitor.kept_epoch - 1])
        # With nothing kept, the start was already a minimum, as under a heavy L1 penalty.
        return np.zeros(len(self.features)) if monitor.kept is None else monitor.kept

    def _compare_with_uniform(self, kept: Epoch) -> None:
        """Training starts from the uniform model. Too large a step leaves J finite, but higher."""
        uniform = 1.01 * len(self.vocab)
        if kept.train > uniform:
            raise CourseError(
                "Training diverged: the loss went up. Try a smaller learning_rate.",
                argument="learning_rate",
            )
        if kept.valid and kept.valid > uniform:
            self._fit_record.notes.append(
                "On validation text the model is worse than a uniform guess. Try a smaller "
                "learning_rate, or a larger l2."
            )

    def __post_init__(self) -> None:
        self.check_settings()

    def check_settings(self) -> None:
        """Refuse settings that no model could be trained with."""
        if self.templates is not None:
            self.templates = check_templates(self.templates)
        templates = self.templates or DEFAULT_TEMPLATES
        check_choice("optimizer", self.optimizer, EPOCHS)
        check_whole("batch_size", self.batch_size)
        check_whole("patience", self.patience)
        for name in ("context", "epochs"):
            if getattr(self, name) is not None:
                check_whole(name, getattr(self, name))
        if self.context in (1, 2) and templates == DEFAULT_TEMPLATES:
            raise CourseError(
                "The default templates need context=3 or more. Give templates= too.",
                argument="context",
            )
        if self.classes is not None:
            check_whole("classes", self.classes, least=2, below=MOST_CLASSES)
        check_whole("seed", self.seed, least=0)
        check_number("l1", self.l1, zero=True)
        if self.l2 is not None:
            values = np.array(self.l2, dtype=object)
            if values.shape not in ((), (len(templates),)):
                raise bad_argument(
                    "l2", f"must be one number, or {len(templates)}: one a template."
                )
            for value in values.flat:
                check_number("l2", value, zero=True)
        if self.learning_rate is not None:
            check_number("learning_rate", self.learning_rate)
            if self.optimizer == "lbfgs":
                raise CourseError(
                    "L-BFGS finds its own step. For a learning_rate, add optimizer='sgd'.",
                    argument="learning_rate",
                )
        if self.batch_size != 1 and self.optimizer != "sgd":
            raise CourseError(
                f"{self.optimizer!r} is full-batch. For a batch_size, add optimizer='sgd'.",
                argument="batch_size",
            )

    @property
    def reads_spelling(self) -> bool:  # type: ignore[override]
        return any(template.spelled for template in self.features.forms)

    def _reader(self, earlier: Text) -> Reader:
        return lambda words: self._distribution(words[-self.features.width :])

    def _parts(self) -> Parts:
        given = len(self.chosen.templates)
        settings, arrays = saving.parts(self.features, given, self.word_classes)
        return {**vars(self.chosen), **settings}, {**arrays, "weights": self.weights}

    @classmethod
    def _from_parts(cls, stored: Stored) -> Self:
        features, classes = saving.restore(stored)
        settings = {name: value for name, value in stored.settings.items() if name != "spellings"}
        settings["templates"] = features.templates[: len(settings["templates"])]
        model = cls(**settings)
        model.chosen = given_settings(model)
        model.features, model.word_classes = features, classes
        model.weights = stored.arrays["weights"].astype(np.float64)
        require(are_finite(model.weights) and model.weights.shape == features.pairs.shape)
        return model
