"""How near the machine's limit training runs, and what each trick for speed is worth.

    python -m benchmarks.rates [CORPUS]

The limit is the best measured rate of a large matrix product. A network's rate counts only the
products that its real events need, forward and backward, over the whole time of an epoch. So
padding, dropout, the softmax and the optimiser all count against it.
Each time is the best of three.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import nn

import lmcourse as lm
from benchmarks.peers import seconds, warm_up
from lmcourse.cli import report_errors
from lmcourse.models.events import Events
from lmcourse.models.neural import training
from lmcourse.models.neural.batching import group_by_length
from lmcourse.models.neural.layers import FastDropout
from lmcourse.show.tables import Table, table
from lmcourse.teach.record import describe_machine

REPEAT = 3
MODELS: dict[str, Callable[..., Any]] = {
    "LSTM": lm.RNNLM,
    "LSTM, across": partial(lm.RNNLM, across_sentences=True),
    "Transformer": lm.TransformerLM,
    "Bengio": lm.BengioLM,
}


def machine_rate(size: int = 1536) -> float:
    """Operations a second, counting a multiplication and an addition as two."""
    a, b = torch.randn(2, size, size)
    return 2 * size**3 / seconds(lambda: a @ b, 20)


def operations(model: Any, events: Events) -> float:
    """For one epoch. The backward pass takes two products for each of the forward pass's."""
    network, output = model.network, model.network.output
    shares = np.histogram(events.targets, output.edges)[0] / len(events)
    scores = output.sizes[0] + len(output.band_bias) + shares[1:] @ output.sizes[1:]
    each = scores * output.band_vectors.shape[1]
    each += sum(p.numel() for name, p in network.named_parameters() if _is_matrix(name, p))
    if isinstance(model, lm.TransformerLM):  # A key and a value for each place that is seen.
        seen = np.minimum(events.positions + 1, model.window).mean()
        each += 2 * model.chosen.layers * model.chosen.embedding_size * seen
    return float(2 * 3 * each * len(events))


def _is_matrix(name: str, parameter: torch.Tensor) -> bool:
    return "weight" in name and parameter.ndim == 2


@contextmanager
def _unfused() -> Iterator[None]:
    adam: Any = torch.optim.AdamW
    with patch("torch.optim.AdamW", lambda *a, **k: adam(*a, **k | {"fused": False})):
        yield


def _vectors_left_alone(network: Any, *others: Any, adamw: Any = training.optimizers_for) -> Any:
    """The gradient of the word vectors is still found, but never applied."""
    network.E.register_post_accumulate_grad_hook(lambda p: setattr(p, "grad", None))
    return adamw(network, *others)


# Each is a way to change the package for a while, and some settings.
VARIANTS: dict[str, tuple[Callable[[], AbstractContextManager[Any]], dict[str, Any]]] = {
    "as it is": (nullcontext, {}),
    "AdamW not fused": (_unfused, {}),
    "torch's dropout": (partial(patch.object, FastDropout, "forward", nn.Dropout.forward), {}),
    "no dropout": (nullcontext, {"dropout": 0.0}),
    "word vectors not updated": (
        partial(patch.object, training, "adamw", _vectors_left_alone),
        {},
    ),
    "low_precision=True": (nullcontext, {"low_precision": True}),
}


def networks(corpus: lm.Corpus) -> Table:
    """A column for each network. The variants take turns, so that a drift in speed slows all."""
    corpus, limit = replace(corpus, valid=[]), machine_rate()
    events, columns = Events.of(corpus.train, corpus.vocab), []
    for make in MODELS.values():
        best = dict.fromkeys(VARIANTS, np.inf)
        for _ in range(REPEAT):
            for name, (changed, settings) in VARIANTS.items():
                with changed():
                    model = make(epochs=1, **settings).fit(corpus)
                best[name] = min(best[name], model.seconds)
        plain, *others = best.values()
        share = operations(model, events) / plain / limit
        columns.append([plain, f"{share:.0%}", *(other / plain for other in others)])
    names = ["Seconds an epoch", "Share of the limit", *list(VARIANTS)[1:]]
    lengths, lstm = events.lengths, lm.RNNLM(epochs=1).fit(corpus)
    batches = group_by_length(lengths, lstm.chosen.batch_size, None)
    padding = 1 - len(events) / sum(len(batch) * lengths[batch].max() for batch in batches)
    return table(
        ["", *MODELS],
        zip(names, *columns, strict=True),
        digits=2,
        caption=f"The limit is {limit / 1e9:.0f} billion operations a second. The later rows are "
        f"times, over the first row's. Padding is {padding:.1%} of the LSTM's batches.",
    )


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", nargs="?", default="sotu")
    corpus = lm.load_corpus(parser.parse_args(argv).corpus)
    print(corpus, f"{torch.get_num_threads()} threads on {describe_machine()}", sep="\n")
    warm_up()
    print("", networks(corpus).aligned(), sep="\n")


if __name__ == "__main__":
    sys.exit(report_errors(main))
