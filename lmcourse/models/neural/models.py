"""The neural language models: their settings, and the contract that they keep."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from lmcourse.errors import CourseError, check_choice, check_number, check_whole
from lmcourse.models.base import LanguageModel
from lmcourse.models.events import Events, Floats, Ints
from lmcourse.models.neural import training
from lmcourse.models.neural.networks import CELLS, Feedforward, Network, Recurrent, Shape
from lmcourse.models.progress import Monitor, progress_bar
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Sentence

# A small text gets smaller batches and more epochs, so that it still gets enough steps.
STEPS_PER_EPOCH = 100
SMALLEST_BATCH = 32
FEWEST_STEPS = 400
# With this many events for each vocabulary entry, as in text cut into characters, the danger is
# too little training and not too much, so it gets more steps again.
PLENTY, FEWEST_STEPS_IF_PLENTY = 500, 2000
# A cell's weights act again at every word, so they take smaller steps than the rest of the network,
# and the fewer gates there are to steady it, the smaller.
CELL_RATES = {"lstm": 0.6, "gru": 0.4, "elman": 0.1}


@dataclass(eq=False, kw_only=True)
class NeuralLM(LanguageModel):
    """The settings that the neural models share.

    embedding_size: d, the length of a word's vector.
    hidden_size, layers: the width and number of the hidden layers.
    direct: let the output layer see the word vectors as well as the last hidden layer.
    tied: use E for the output layer too.
    output: "banded" or "full". Both are exact; see `lmcourse.models.neural.output`.
    dropout: the share of word-vector and hidden entries set to 0 in each training step.
    weight_decay: how fast the word vectors shrink. At the peak learning rate, they would lose a
        factor of exp(weight_decay) in each epoch.
    epochs, batch_size: passes over the text and events a step. The defaults suit the text's size.
    learning_rate: Adam's step size, at its peak.
    early_stopping: keep the epoch that is best on validation text, and stop once `patience` more
        have not beaten it.
    seed: for the first weights, the shuffles and dropout.
    device: where torch computes, such as "cpu", "cuda" or "mps".
    """

    embedding_size: int = 96
    hidden_size: int = 192
    layers: int = 1
    direct: bool = False
    tied: bool = True
    output: str = "banded"
    dropout: float = 0.1
    weight_decay: float = 1.0
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float = 0.01
    early_stopping: bool = True
    patience: int = 3
    seed: int = 0
    device: str = "cpu"

    _label: ClassVar[str]
    _usual_epochs: ClassVar[int] = 4
    _usual_batch: ClassVar[int] = 1024
    _fewest_layers: ClassVar[int] = 1

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if isinstance(value, np.generic):  # Such as from a sweep over np.arange.
                setattr(self, name, value.item())
        for name in ("embedding_size", "hidden_size", "patience"):
            check_whole(name, getattr(self, name))
        for name in ("epochs", "batch_size"):
            if getattr(self, name) is not None:
                check_whole(name, getattr(self, name))
        check_whole("layers", self.layers, least=self._fewest_layers)
        check_whole("seed", self.seed, least=0)
        check_number("seed", self.seed, zero=True, below=2**62)
        check_choice("output", self.output, ("banded", "full"))
        check_number("dropout", self.dropout, zero=True, below=1)
        check_number("weight_decay", self.weight_decay, zero=True, below=STEPS_PER_EPOCH)
        check_number("learning_rate", self.learning_rate)
        try:
            torch.ones(1, device=self.device).item()
        except (RuntimeError, AssertionError, TypeError, ImportError) as error:
            raise CourseError(
                f"torch cannot use device={self.device!r} here. Try 'cpu'."
            ) from error

    @abstractmethod
    def _network(self, counts: Tensor, shape: Shape) -> Network:
        """An untrained network of this family."""

    def build(self, counts: Floats | Ints) -> Network:
        """An untrained network for a vocabulary with these training counts."""
        sizes = self.embedding_size, self.hidden_size, self.layers
        shape = Shape(*sizes, bool(self.direct), self.tied, self.dropout, self.output == "banded")
        try:
            with training.seeded(self.seed, torch.device("cpu")):
                network = self._network(torch.tensor(counts, dtype=torch.float32), shape)
            return network.to(self.device)
        except (RuntimeError, MemoryError) as error:
            raise CourseError("This network does not fit in memory. Try smaller sizes.") from error

    def plan(self, events: int) -> training.Plan:
        """How this model would train on a text of this many events."""
        suitable = min(self._usual_batch, max(SMALLEST_BATCH, events // STEPS_PER_EPOCH))
        batch_size = min(self.batch_size or suitable, events)
        steps = math.ceil(events / batch_size)
        fewest = FEWEST_STEPS_IF_PLENTY if events > PLENTY * len(self.vocab) else FEWEST_STEPS
        epochs = self.epochs or max(self._usual_epochs, math.ceil(fewest / steps))
        decay = self.weight_decay / max(steps, STEPS_PER_EPOCH)
        return training.Plan(epochs, batch_size, self.learning_rate, decay, self.seed)

    def fit(self, corpus: Corpus) -> Self:
        events = Events.of(corpus.train, self.vocab)
        valid = Events.of(corpus.valid, self.vocab) if corpus.valid else None
        plan = self.plan(len(events))
        bar = progress_bar(plan.epochs * len(events), self._label)
        monitor = Monitor[training.Parameters](
            self.history, self.notes, bar, self.early_stopping, self.patience
        )
        # Dropout gets a stream of its own, apart from the one that drew the first weights.
        with (
            monitor,
            training.within_quota(),
            training.seeded(self.seed + 1, torch.device(self.device)),
        ):
            self.network = self.build(np.bincount(events.targets, minlength=len(self.vocab)))
            training.train(self.network, events, valid, plan, monitor)
        assert monitor.kept is not None
        self.network.load_state_dict(monitor.kept)
        self.network.eval().zero_grad()
        return self

    def next_word_probs(self, context: Sentence) -> Floats:
        events = Events.of([context], self.vocab)
        with torch.no_grad(), training.within_quota():
            h = self.network.read_last(events)
            return self.network.output.distribution(h, self.network.output_vectors()).numpy()

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        events = Events.of(sentences, self.vocab)
        with training.within_quota():
            return training.log_probs(self.network, events)

    @property
    def embeddings(self) -> Floats:
        """(|V|, d) the word vectors, in vocabulary order."""
        self.require_fitted()
        return self.network.E[:-1].detach().cpu().double().numpy()

    @property
    def n_parameters(self) -> int:
        """The number of weights and biases."""
        self.require_fitted()
        return sum(parameter.numel() for parameter in self.network.parameters())


@dataclass(eq=False, kw_only=True)
class BengioLM(NeuralLM):
    """The feedforward model of Bengio et al. (2003).

        q(y | x) = softmax(V tanh(W [E_x[-n]; ...; E_x[-1]]))

    `context` is n. For the other settings, see `lmcourse.models.neural.NeuralLM`.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> model = BengioLM().fit(toy)
    >>> model.sample(prefix=["the", "dog"], temperature=0)
    ['the', 'dog', 'chased', 'the', 'cat']
    """

    context: int = 4

    _label = "Bengio"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("context", self.context)

    def _network(self, counts: Tensor, shape: Shape) -> Network:
        return Feedforward(counts, shape, self.context)


@dataclass(eq=False, kw_only=True)
class EmbeddingLM(BengioLM):
    """The simple model, which is Bengio's with no hidden layer.

    q(y | x) = softmax(W [E_x[-2]; E_x[-1]])
    """

    context: int = 2
    embedding_size: int = 48
    layers: int = 0
    tied: bool = False
    weight_decay: float = 0.25
    learning_rate: float = 0.02

    _label = "Embedding"
    _fewest_layers = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layers or self.direct or self.hidden_size != NeuralLM.hidden_size:
            raise CourseError("EmbeddingLM has no hidden layer. For its settings, use BengioLM.")


@dataclass(eq=False, kw_only=True)
class RNNLM(NeuralLM):
    """A recurrent model, which carries a state through the sentence.

    cell: "lstm", "gru" or "elman".
    truncation: how many steps back the gradient flows. The state itself is never cut short.
    clip: the greatest length of the gradient, or None for no clipping.

    For the other settings, see `lmcourse.models.neural.NeuralLM`.

    >>> import lmcourse as lm
    >>> toy = lm.load_corpus("toy")
    >>> model = RNNLM().fit(toy)
    >>> model.sample(prefix=["the", "cat"], temperature=0)
    ['the', 'cat', 'chased', 'the', 'mouse']
    """

    cell: str = "lstm"
    direct: bool = True
    dropout: float = 0.12
    weight_decay: float = 0.8
    learning_rate: float = 0.012
    truncation: int = 64
    clip: float | None = 1.0

    _label = "Recurrent"
    _usual_batch = 768

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("cell", self.cell, CELLS)
        check_whole("truncation", self.truncation)
        if self.clip is not None:
            check_number("clip", self.clip)

    def _network(self, counts: Tensor, shape: Shape) -> Network:
        return Recurrent(counts, shape, self.cell, self.truncation)

    def plan(self, events: int) -> training.Plan:
        return super().plan(events)._replace(clip=self.clip, cell_rate=CELL_RATES[self.cell])
