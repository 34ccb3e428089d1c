"""What the neural models share: their settings, `fit`, and scoring."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from lmcourse.errors import CourseError, check_choice, check_flag, check_number, check_whole
from lmcourse.models.base import LanguageModel, Place, Reader, Text
from lmcourse.models.contract import all_or_nothing, fitting, with_known_words
from lmcourse.models.defaults import (
    STEPS_PER_EPOCH,
    Settings,
    TextSize,
    choose_settings,
    given_settings,
)
from lmcourse.models.events import Events, Floats, Ints
from lmcourse.models.modelfile import Parts, Stored, are_finite, require
from lmcourse.models.neural import batching, training
from lmcourse.models.neural.optimizers import ParamGroup
from lmcourse.models.neural.runtime import scoring, seeded, within_quota
from lmcourse.models.progress import Monitor, progress_bar
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Sentence

FEWEST_STEPS = 400  # That the default epochs add up to, on any text.
_SIZES = ("embedding_size", "hidden_size", "context", "heads", "window")
# What each setting must be, in every network that has it.
_CHECKS: dict[str, Callable[[str, Any], None]] = {
    **dict.fromkeys([*_SIZES, "layers", "truncation"], check_whole),
    **dict.fromkeys(["epochs", "batch_size", "patience"], check_whole),
    **dict.fromkeys(["learning_rate", "clip"], check_number),
    **dict.fromkeys(["across_sentences", "gated", "low_precision"], check_flag),
    "seed": partial(check_whole, least=0, below=2**62),
    "weight_decay": partial(check_number, zero=True, below=STEPS_PER_EPOCH),
    "cell_decay": partial(check_number, zero=True, below=10),
    "dropout": partial(check_number, zero=True, below=1),
    "output": partial(check_choice, choices=("banded", "full")),
}


@dataclass(eq=False, repr=False, kw_only=True)
class TrainedLM(LanguageModel):
    """The training settings of every network, yours included.

    Your settings stay as you gave them. `fit` chooses a value for each whose default of None you
    left, by the family's `default_settings`. `model.chosen` and the repr then show all that it
    used. The loop is in `lmcourse.models.neural.training`, and the model ends with a moving average
    of the weights that the loop went through.

    Args:
        epochs: passes over the text.
        batch_size: about how many events are in each step, padding included.
        learning_rate: AdamW's learning rate, at its peak. `param_groups` gives some parameters
            only a fraction of it, and says which ones decay.
        weight_decay: how fast the embeddings shrink. Unlike torch's, it is for an epoch, or for
            100 steps if an epoch has fewer: at the peak learning rate they would shrink by a factor
            of about exp(weight_decay) in that time.
        early_stopping: keep the epoch that is best on validation text.
        patience: with early stopping, stop once this many epochs have not beaten the best.
        seed: for the first weights, the shuffles and dropout.
        device: where torch computes, such as "cpu", "cuda" or "mps".
        low_precision: train with 16-bit matrix products, if the CPU has instructions for them.
            The weights and all scoring keep 32 bits. It is on in the package's own networks.
    """

    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    early_stopping: bool = True
    patience: int = 3
    seed: int = 0
    device: str = "cpu"
    low_precision: bool = False

    @with_known_words
    def next_word_probs(self, context: Sentence, *, earlier: Text = ()) -> Floats:
        with scoring():
            q, _ = self._advance(self._events([*earlier, context]).previous, None)
            return np.asarray(q.last_probs())

    @fitting
    @all_or_nothing  # For an interrupt that comes before the monitor has anything to keep.
    def fit(self, corpus: Corpus) -> Self:
        self.chosen = settings = choose_settings(self, TextSize.of(corpus))
        events, valid = Events.of(corpus.train, self.vocab), Events.of(corpus.valid, self.vocab)
        bar = progress_bar(settings.epochs * len(events), type(self).__name__)
        monitor = Monitor[nn.Module](self._fit_record, bar, settings)
        # Dropout gets a random stream of its own, apart from the one that draws the first weights.
        with monitor, within_quota(), seeded(settings.seed + 1, settings.device):
            module = self._new_module(events)
            self._module: Any = module
            training.train(
                module, self.param_groups(), self.batches, events, valid, settings, monitor
            )
        assert monitor.kept is not None
        module.load_state_dict(monitor.kept.state_dict())  # The best epoch's averaged weights.
        module.eval().zero_grad()
        return self

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        events = Events.of(sentences, self.vocab)
        return training.log_probs(self._module, self.batches, events)

    @property
    def network(self) -> Any:
        """The trained torch module."""
        self.require_fitted()
        return self._module

    @property
    def n_parameters(self) -> int:
        """The number of weights and biases."""
        return sum(parameter.numel() for parameter in self.network.parameters())

    @abstractmethod
    def default_settings(self, text: TextSize) -> dict[str, Any]:
        """The value that `fit` gives each setting that is None, on a text of this size."""

    def default_schedule(self, text: TextSize, largest_batch: int) -> dict[str, Any]:
        """Four epochs. A small text gets smaller batches and more epochs, for enough steps."""
        batch_size = self.batch_size or min(largest_batch, max(32, text.events // STEPS_PER_EPOCH))
        steps_per_epoch = math.ceil(text.events / batch_size)
        # With many events for each vocabulary entry, as in letters, the risk is undertraining.
        fewest_steps = 5 * FEWEST_STEPS if text.events > 500 * text.vocab_size else FEWEST_STEPS
        epochs = max(4, math.ceil(fewest_steps / steps_per_epoch))
        return {"batch_size": batch_size, "epochs": epochs}

    @abstractmethod
    def param_groups(self) -> list[ParamGroup]:
        """The parameters that get weight decay, or a learning rate of their own."""

    def batches(
        self, events: Events, batch_size: int, rng: Generator | None
    ) -> Iterator[batching.Batch]:
        """The text, as the network is given it."""
        cut = batching.of_running_text if self._reads_across else batching.of_sentences
        return cut(events, batch_size, rng, self.chosen.truncation)

    def __post_init__(self) -> None:
        self.check_settings()

    def check_settings(self) -> None:
        """Refuse a setting that no network could be trained with."""
        for name, value in vars(given_settings(self)).items():
            may_be_none = name == "clip" or getattr(type(self), name, None) is None
            if name in _CHECKS and not (value is None and may_be_none):
                _CHECKS[name](name, value)
        try:
            torch.ones(1, device=self.device).item()
        except (RuntimeError, AssertionError, TypeError, ImportError) as error:
            raise CourseError(
                f"torch cannot use device={self.device!r} here. Try 'cpu'.", argument="device"
            ) from error

    @abstractmethod
    def _new_module(self, events: Events) -> nn.Module:
        """An untrained module for these training events."""

    def _advance(self, ids: Ints, state: Any) -> tuple[Any, Any]:
        """The prediction after these further inputs, and a state to go on from. None starts."""
        module = self._module.eval()
        for piece in training.to_tensor(ids, module).split(batching.LONGEST_CALL):
            q, state = module(piece[None], state)
        return q, state

    def _events(self, text: Text) -> Events:
        """Those that the module reads, up to the end of the text's last sentence."""
        return Events.of(text if self._reads_across else text[-1:], self.vocab)

    def _predictor(self, earlier: Text) -> Callable[[Sentence], Any]:
        """The prediction after a sentence as it grows. Each word is read only once."""
        pending_ids, words_read, state = self._events([*earlier, []]).previous.tolist(), 0, None

        def predict(words: Sentence) -> Any:
            nonlocal pending_ids, words_read, state
            ids = pending_ids + self.vocab.ids(words[words_read:])
            q, state = self._advance(np.array(ids), state)
            pending_ids, words_read = [], len(words)
            return q

        return predict

    def _reader(self, earlier: Text) -> Reader:
        predict = self._predictor(earlier)

        def next_word_probs(words: Sentence) -> Any:
            with scoring():
                return predict(words).last_probs()

        return next_word_probs

    def _distributions(self, text: Text, places: Sequence[Place]) -> Iterator[Floats]:
        if not self._reads_across:
            yield from super()._distributions(text, places)
            return
        events, read, state = self._events(text), 0, None
        for number, position in places:
            end = events.starts[number] + position + 1
            with scoring():
                q, state = self._advance(events.previous[read:end], state)
                probs, read = q.last_probs(), end
            yield probs

    @property
    def _reads_across(self) -> bool:
        chosen = vars(self).get("chosen")
        return bool(getattr(chosen, "across_sentences", self.across_sentences))

    def _stored_settings(self) -> dict[str, Any]:
        """All but the device, which belongs to the machine."""
        return {name: value for name, value in vars(self.chosen).items() if name != "device"}


@dataclass(eq=False, repr=False, kw_only=True)
class NeuralLM(TrainedLM):
    """The settings that shape the package's own networks. `TrainedLM` has those for training.

    Args:
        embedding_size: d, the length of a word's vector.
        hidden_size: the width of a hidden layer.
        layers: the number of hidden layers.
        direct: let the output layer see the embeddings as well as the last hidden layer.
        tied: score the words with E, after a projection down to d numbers. If False, the output
            layer has a matrix V of its own, with no projection, and the input is not scaled.
        output: "full" for the plain softmax, or "banded" for a faster one in two steps.
        dropout: the fraction of embedding and hidden entries set to 0 in each training step.
    """

    embedding_size: int | None = None
    hidden_size: int | None = None
    layers: int | None = None
    direct: bool = False
    tied: bool = True
    output: str = "banded"
    dropout: float | None = None
    low_precision: bool = True

    Network: ClassVar[Any]  # The family's torch module.

    @property
    def embeddings(self) -> Floats:
        """(|V|, d) the embeddings, in vocabulary order."""
        return np.asarray(self.network.E[:-1].detach().cpu().double())

    def param_groups(self) -> list[ParamGroup]:
        """The embeddings are most of the parameters and have the least evidence, so decay."""
        return [ParamGroup([p for p in (self.network.E, self.network.V) if p is not None])]

    def _new_module(self, events: Events) -> nn.Module:
        return self._build(np.bincount(events.targets, minlength=len(self.vocab)), self.chosen)

    @classmethod
    def _build(cls, counts: Ints, settings: Settings) -> nn.Module:
        try:
            with seeded(settings.seed):
                module: nn.Module = cls.Network(torch.tensor(counts).float(), settings)
            return module.to(settings.device)
        except (RuntimeError, MemoryError) as error:
            raise CourseError("This network does not fit in memory. Try smaller sizes.") from error

    def _parts(self) -> Parts:
        weights = {name: w.cpu().numpy() for name, w in self.network.state_dict().items()}
        return self._stored_settings(), weights

    @classmethod
    def _from_parts(cls, stored: Stored) -> Self:
        settings: dict[str, Any] = {"low_precision": False} | stored.settings  # Before format 3.
        model, arrays = cls(**settings), stored.arrays
        # Damaged settings must not make us build a far larger network than the file holds.
        longest = max(length for array in arrays.values() for length in array.shape)
        require(all(stored.settings.get(name, 0) <= longest for name in _SIZES))
        require(stored.settings.get("layers", 0) <= len(arrays) and are_finite(*arrays.values()))
        model.chosen = given_settings(model)
        model._module = cls._build(np.ones(len(stored.vocab), np.int64), model.chosen).eval()
        model._module.load_state_dict({name: torch.tensor(a) for name, a in arrays.items()})
        return model
