"""What checking a model adds to scoring, and how the time of sampling grows with length.

    python -m benchmarks.overheads [--attention]

With --attention it measures the time of a late sampled word over an early one's instead, for the
Transformer, the cache and the networks that read across sentences.
"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from time import perf_counter
from unittest.mock import patch

import numpy as np
from torch import Tensor, nn

import lmcourse as lm
from benchmarks.peers import seconds
from lmcourse.cli import report_errors
from lmcourse.models import base
from lmcourse.models.checking import checked_log_probs
from lmcourse.models.events import Floats
from lmcourse.show.tables import Table, table
from lmcourse.text.vocab import STOP_ID

# Words of one sample: at its start, once the longest window is full, and far beyond that.
STRETCHES = [range(1, 101), range(2101, 2601), range(5501, 6001)]


class Gru(nn.Module):
    """The module of docs/package.md."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.embed, self.out = nn.Embedding(size + 1, 64), nn.Linear(128, size)
        self.gru = nn.GRU(64, 128, batch_first=True)

    def forward(self, ids: Tensor) -> Tensor:
        scores: Tensor = self.out(self.gru(self.embed(ids))[0])
        return scores


def never_stopping() -> AbstractContextManager[object]:
    """Sampling then gives STOP no chance."""
    usual = base.at_temperature

    def without_stop(probs: Floats, temperature: float) -> Floats:
        return usual(probs * (np.arange(len(probs)) != STOP_ID), temperature)

    return patch.object(base, "at_temperature", without_stop)


def seconds_a_word(model: base.LanguageModel) -> list[float]:
    """The median time that `sample` takes for a word, in each of the stretches."""
    times = [perf_counter()]
    with never_stopping():
        usual = base.at_temperature

        def timed(probs: Floats, temperature: float) -> Floats:
            times.append(perf_counter())
            return usual(probs, temperature)

        with patch.object(base, "at_temperature", timed):
            model.sample(seed=0, max_length=STRETCHES[-1][-1])
    return [float(np.median([times[n] - times[n - 1] for n in words])) for words in STRETCHES]


def attention(corpus: lm.Corpus) -> Table:
    """Each figure is the best of two runs."""
    across = lm.RNNLM(across_sentences=True, epochs=1).fit(corpus)
    models: dict[str, base.LanguageModel] = {
        "LSTM": lm.RNNLM(epochs=1).fit(corpus),
        "LSTM, across": across,
        "LSTM, across, with a cache": lm.CacheLM(across).fit(corpus),
        "Transformer": lm.TransformerLM(epochs=1).fit(corpus),
        "Transformer, across": lm.TransformerLM(across_sentences=True, epochs=1).fit(corpus),
        "TorchLM, a GRU, across": lm.TorchLM(Gru, across_sentences=True, epochs=1).fit(corpus),
    }
    words = []
    for name, model in models.items():
        early, full, late = np.min([seconds_a_word(model) for _ in range(2)], axis=0).tolist()
        words.append((name, 1000 * early, late / early, late / full))
    spans = (f"{stretch[0]:,} to {stretch[-1]:,}" for stretch in STRETCHES)
    caption = "Sampling. Early is words {}, a full window {}, and late {}.".format(*spans)
    columns = ["Model", "Milliseconds a word, early", "Late over early", "Late over a full window"]
    return table(columns, words, caption=caption, digits=2)


def checking(corpus: lm.Corpus) -> Table:
    models: dict[str, base.LanguageModel] = {
        "Kneser-Ney 5-gram": lm.NGramLM(order=5),
        "Bengio": lm.BengioLM(epochs=1),
        "LSTM": lm.RNNLM(epochs=1),
        "LSTM, across": lm.RNNLM(epochs=1, across_sentences=True),
        "TorchLM, a GRU": lm.TorchLM(Gru, epochs=1),
    }
    rows = []
    for name, model in models.items():
        model.fit(corpus)
        with never_stopping():
            short, long = (seconds(partial(model.sample, max_length=n), 3) for n in (100, 1000))
        bare = seconds(partial(model.log_probs, corpus.valid), 7)
        checked = seconds(partial(checked_log_probs, model, corpus.valid), 7)
        rows.append((name, bare, checked / bare, long / short))
    columns = ["Model", "Seconds to score", "Checked over bare", "1,000 words over 100"]
    return table(columns, rows, digits=2)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--attention", action="store_true")
    options, corpus = parser.parse_args(argv), lm.load_corpus("sotu")
    print((attention if options.attention else checking)(corpus).aligned())


if __name__ == "__main__":
    sys.exit(report_errors(main))
