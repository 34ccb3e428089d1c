"""How near the machine's limit training runs, and what each choice is worth.

    python -m benchmarks.rates [CORPUS] [--scores]

The limit is the best measured rate of a large matrix product. A network's rate counts only the
products that its real events need, forward and backward, over the whole time of an epoch. So
padding, the softmax and the optimiser, Muon's products included, all count against it.

Two things that are compared take turns, and each goes first in every other pair. A figure is the
median over the pairs, and a difference is real only if its range leaves out 1.
With --scores, each design is trained in full instead, and scored on the validation text.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

import lmcourse as lm
from benchmarks.peers import seconds
from benchmarks.variants import DESIGNS, NETWORKS, TRICKS, Variant
from lmcourse.cli import report_errors
from lmcourse.models.events import Events, Floats
from lmcourse.show.tables import Table, table
from lmcourse.teach.record import describe_machine

PAIRS = 7
PARTS = {
    "aten::mm": "The layers' and the output's products",
    "aten::addmm": "The layers' and the output's products",
    "aten::bmm": "Attention's products",
    "Optimizer.step#Muon.step": "Muon",
}


def machine_rate(dtype: torch.dtype, size: int = 1536) -> float:
    """Operations a second, counting a multiplication and an addition as two."""
    a, b = torch.randn(2, size, size, dtype=dtype)
    return 2 * size**3 / seconds(lambda: a @ b, 20)


def operations(model: Any, events: Events) -> float:
    """For one epoch. The backward pass takes two products for each of the forward pass's."""
    network, output = model.network, model.network.output
    shares = np.histogram(events.targets, output.edges)[0] / len(events)
    scores = output.sizes[0] + len(output.band_bias) + shares[1:] @ output.sizes[1:]
    each = scores * output.band_vectors.shape[1]
    each += sum(p.numel() for name, p in network.named_parameters() if _is_matrix(name, p))
    if isinstance(model, lm.TransformerLM):  # A key and a value for each place that is seen.
        seen = np.minimum(events.positions + 1, model.chosen.window).mean()
        each += 2 * model.chosen.layers * model.chosen.embedding_size * seen
    return float(2 * 3 * each * len(events))


def _is_matrix(name: str, parameter: torch.Tensor) -> bool:
    return "weight" in name and parameter.ndim == 2


def fitted(variant: Variant, corpus: lm.Corpus, **settings: Any) -> Any:
    with variant.patched():
        return NETWORKS[variant.network](**variant.settings, **settings).fit(corpus)


def in_pairs(first: Callable[[], object], second: Callable[[], object]) -> Floats:
    """(PAIRS, 2) their seconds. A pair comes before these, in which torch prepares its kernels."""
    found = np.empty((PAIRS + 1, 2))
    for turn, times in enumerate(found):
        for side in (turn % 2, 1 - turn % 2):
            times[side] = seconds((first, second)[side])
    return found[1:]


def _ratio(times: Floats) -> tuple[float, str]:
    """The second's time over the first's: the median, and the range."""
    ratios = times[:, 1] / times[:, 0]
    return float(np.median(ratios)), f"{ratios.min():.2f} to {ratios.max():.2f}"


def shares(corpus: lm.Corpus) -> Table:
    events, rows = Events.of(corpus.train, corpus.vocab), []
    limit, limit_16 = machine_rate(torch.float32), machine_rate(torch.bfloat16)
    for name, family in NETWORKS.items():
        usual, in_32 = family(epochs=1), family(epochs=1, low_precision=False)
        times = in_pairs(partial(usual.fit, corpus), partial(in_32.fit, corpus))
        rate, rate_32 = operations(usual, events) / np.median(times, axis=0)
        found = (f"{share:.0%}" for share in (rate / limit, rate / limit_16, rate_32 / limit))
        rows.append((name, np.median(times[:, 0]), *found))
    columns = ["Seconds an epoch", "Of the 32-bit limit", "Of the 16-bit limit", "With 32-bit only"]
    caption = f"Limits: {limit / 1e9:.0f} and {limit_16 / 1e9:.0f} billion operations a second."
    return table(["Network", *columns], rows, digits=1, caption=caption)


def parts(corpus: lm.Corpus) -> Table:
    """Where a Transformer's epoch goes with 32-bit products, by torch's profiler."""
    model = lm.TransformerLM(epochs=1, low_precision=False).fit(corpus)
    with torch.profiler.profile() as profile:
        model.fit(corpus)
    taken = Counter[str]()
    for event in profile.events():
        outermost = event
        while outermost.cpu_parent is not None:
            outermost = outermost.cpu_parent
        part = PARTS.get(outermost.name) or PARTS.get(event.name, "The rest")
        taken[part] += event.self_cpu_time_total
    rows = [(part, f"{time / taken.total():.0%}") for part, time in taken.most_common()]
    return table(["The Transformer, in 32 bits", "Share of torch's time"], rows)


def changes(corpus: lm.Corpus) -> Table:
    rows = []
    for variant in [*TRICKS, *DESIGNS]:
        both = Variant(variant.network, "Nothing"), variant
        times = in_pairs(*(partial(fitted, side, corpus, epochs=1) for side in both))
        rows.append((variant.network, variant.change, *_ratio(times)))
    return table(["Network", "Change", "Time, over the default's", "Range"], rows, digits=2)


def whole_fits(corpus: lm.Corpus) -> Table:
    times = in_pairs(partial(lm.RNNLM().fit, corpus), partial(lm.TransformerLM().fit, corpus))
    row = (*np.median(times, axis=0), *_ratio(times))
    return table(["LSTM's fit, seconds", "Transformer's", "Ratio", "Range"], [row], digits=2)


def scores(corpus: lm.Corpus) -> Table:
    rows = []
    for variant in [*(Variant(network, "Nothing") for network in NETWORKS), *DESIGNS]:
        models = (fitted(variant, corpus, seed=seed) for seed in range(3))
        found = [lm.perplexity(model, corpus.valid) for model in models]
        rows.append((variant.network, variant.change, np.mean(found), np.ptp(found)))
    return table(["Network", "Change", "Mean of three seeds", "Seeds' range"], rows, digits=1)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", nargs="?", default="sotu")
    parser.add_argument("--scores", action="store_true")
    options = parser.parse_args(argv)
    corpus = lm.load_corpus(options.corpus)
    print(corpus, describe_machine(), sep="\n")
    unscored = replace(corpus, valid=[])
    timings = [(shares, unscored), (parts, unscored), (whole_fits, corpus), (changes, unscored)]
    for measure, text in [(scores, corpus)] if options.scores else timings:
        print("", measure(text).aligned(), sep="\n", flush=True)


if __name__ == "__main__":
    sys.exit(report_errors(main))
