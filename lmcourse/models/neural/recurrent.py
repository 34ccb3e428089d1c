"""The recurrent models, which see the whole sentence so far."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from lmcourse.errors import check_choice
from lmcourse.models.defaults import Settings, TextSize
from lmcourse.models.neural.base import NeuralLM
from lmcourse.models.neural.layers import (
    TIED_INPUT_SCALE,
    FastDropout,
    State,
    output_layers,
    word_vectors,
)
from lmcourse.models.neural.optimizers import ParamGroup
from lmcourse.models.neural.output import Prediction

CELLS = {"lstm": nn.LSTM, "gru": nn.GRU, "elman": nn.RNN}
# A cell's weights act again at every word, so they get a fraction of the learning rate. The fewer
# gates there are to steady the cell, the smaller the fraction.
CELL_LR_SCALE = {"lstm": 0.6, "gru": 0.4, "elman": 0.1}


@dataclass(eq=False, repr=False, kw_only=True)
class RNNLM(NeuralLM):
    """A recurrent model, which carries a state through the sentence, starting from zero.

    With the default settings, for `<s>` and then for each word x[-1] in turn::

        e = 4 E[x[-1]]
        h, c = LSTM(e, h, c)
        q(y | x) = banded_softmax(E P [h; e] + b)

    [h; e] is the state beside the word's own vector, which is the direct connection. P projects
    that down to the length of a word's vector, so that E can score the words too. E is small for
    that job, so the factor of 4 strengthens the input. In training, dropout acts on e and h.
    The textbook's softmax(V h + b) has `direct=False, tied=False`.

    The banded softmax first picks a common word or a band of rare ones, and then a word within the
    band: see `lmcourse.models.neural.output`. `output="full"` gives the plain softmax.

    In the cells, A stands for W e + U h + b, with other weights each time, and `*` multiplies
    entry by entry::

        lstm    i, f, o = sigmoid(A), sigmoid(A), sigmoid(A)
                c' = f * c + i * tanh(A)
                h' = o * tanh(c')
        gru     r, z = sigmoid(A), sigmoid(A)
                h' = z * h + (1 - z) * tanh(W e + b + r * (U h + b'))
        elman   h' = tanh(A)

    Args:
        cell: "lstm", "gru" or "elman".
        truncation: the most steps that the gradient flows back. The state is never cut short.
            Across sentences it is also at most batch_size / 24, and so 32 by default.
        clip: the greatest norm of the gradient. None turns clipping off.
        across_sentences: carry the state from each sentence into the next.
        cell_decay: the weight decay of the cell's weights, as a multiple of `weight_decay`.

    For the other settings see `NeuralLM`, and `TrainedLM`, which has `fit`, in
    `lmcourse.models.neural.base`.

    >>> import lmcourse as lm
    >>> model = RNNLM().fit(lm.load_corpus("toy"))
    >>> model.sample(prefix=["the", "cat"], temperature=0)
    ['the', 'cat', 'chased', 'the', 'mouse']
    >>> model.hidden_size, model.chosen.hidden_size  # As it was given, and as `fit` chose it.
    (None, 192)
    """

    cell: str = "lstm"
    direct: bool = True
    truncation: int | None = None
    clip: float | None = 1.0
    across_sentences: bool = False
    cell_decay: float | None = None

    class Network(nn.Module):
        """The torch module, which after `fit` is `model.network`."""

        def __init__(self, counts: Tensor, settings: Settings) -> None:
            """`counts` has how often each vocabulary entry occurs in the training text."""
            super().__init__()
            self.tied, self.direct = settings.tied, settings.direct
            d, hidden, layers = settings.embedding_size, settings.hidden_size, settings.layers
            width = hidden + d if self.direct else hidden
            self.E = word_vectors(len(counts), d)
            self.project, self.V, self.output = output_layers(counts, width, settings)
            between_layers = settings.dropout if layers > 1 else 0.0
            self.cell = CELLS[settings.cell](d, hidden, layers, dropout=between_layers)
            self.dropout = FastDropout(settings.dropout)
            if settings.cell == "lstm":  # The forget gates start mostly open, with a bias of 1.
                for layer in range(layers):
                    nn.init.ones_(getattr(self.cell, f"bias_ih_l{layer}")[hidden : 2 * hidden])

        def forward(self, ids: Tensor, state: State = None) -> tuple[Prediction, State]:
            """From (batch, time) ids to the distribution after each, and the cell's last state."""
            scale = TIED_INPUT_SCALE if self.tied else 1.0
            e = self.dropout(scale * embedding(ids.T, self.E))  # (time, batch, d)
            h, state = self.cell(e, state)  # (time, batch, hidden_size). torch loops over time.
            h = self.dropout(h)
            if self.direct:
                h = torch.cat([h, e], dim=-1)
            h = h.transpose(0, 1)  # (batch, time, width)
            if self.tied:
                return self.output(self.project(h), self.E[:-1]), state  # <s> is never predicted.
            return self.output(h, self.V), state

    def default_settings(self, text: TextSize) -> dict[str, Any]:
        """The value that `fit` gives each setting that is None, on a text of this size."""
        many_letters = text.in_letters and text.is_large
        settings = self.default_schedule(text, largest_batch=1024 if many_letters else 768)
        settings.update(embedding_size=128, hidden_size=192, layers=1, truncation=64)
        settings.update(dropout=0.0, weight_decay=text.weight_decay, cell_decay=0.2)
        settings.update(learning_rate=0.012)
        if self.across_sentences:  # Running text is slower to learn from, and easier to overfit.
            settings.update(epochs=max(settings["epochs"], 6), cell_decay=0.5)
        if text.in_letters:  # Nearly all the weights are the cell's.
            settings.update(embedding_size=64, hidden_size=256, truncation=32, cell_decay=0.6)
        if many_letters:
            settings.update(learning_rate=0.01, epochs=6)
        elif text.is_large:
            settings.update(hidden_size=288, learning_rate=0.008)
        return settings

    def param_groups(self) -> list[ParamGroup]:
        """The embeddings, and the cell, which has its own learning rate and weight decay."""
        cell, chosen = list(self.network.cell.parameters()), self.chosen
        return [
            *super().param_groups(),
            ParamGroup(cell, lr_scale=CELL_LR_SCALE[chosen.cell], decay_scale=chosen.cell_decay),
        ]

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("cell", self.cell, CELLS)
