"""How time and memory grow from one corpus to a larger one.

    python -m benchmarks.growth [SMALL LARGE]

Each model trains for one epoch (ten for L-BFGS, to fill its memory) in a process of its own, so
that the peak memory is that model's, with the text and all the libraries. "Work" counts what the
algorithm must do, so a time that grows faster than it points to a fault:

    counting     N log N, for sorting the N events
    log-linear   the table entries that one walk of the context tree visits
    networks     the multiplications of one epoch, and the optimiser's pass over the parameters

A second table times the learning of 2,000 merges, whose work is the characters of the text.
"""

import argparse
import math
import resource
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np

import lmcourse as lm
from benchmarks.peers import seconds, warm_up
from lmcourse.cli import report_errors
from lmcourse.course.lineup import LINEUP
from lmcourse.models.defaults import TextSize, choose_settings
from lmcourse.models.events import Events
from lmcourse.models.loglinear.objective import Objective
from lmcourse.show.tables import Table, table
from lmcourse.text.subwords import SMALLEST, Subwords

MODELS = ("Kneser-Ney 5-gram", "Log-linear, SGD", "Log-linear, L2", "Embedding", "Bengio", "LSTM")


class Cost(NamedTuple):
    work: float
    epoch_seconds: float
    gigabytes: float


def work(model: Any, events: Events) -> float:
    if isinstance(model, lm.NGramLM):
        return len(events) * math.log(len(events))
    if isinstance(model, lm.LogLinearLM):
        objective = Objective(model.features, events)
        lengths = np.append(np.diff(model.features.bounds), 0)
        if model.optimizer == "sgd":  # The rows that apply, and a softmax over the vocabulary.
            return float(lengths[objective.rows].sum() + len(events) * len(model.vocab))
        leaves = objective.tree.leaves
        is_new = np.diff(leaves, axis=0, prepend=-2).astype(bool).cumsum(axis=1) > 0
        return float(lengths[leaves][is_new].sum())
    output, named = model.network.output, dict(model.network.named_parameters())
    shares = np.histogram(events.targets, output.edges)[0] / len(events)
    scores = output.sizes[0] + shares[1:] @ output.sizes[1:]
    inner = sum(p.numel() for name, p in named.items() if name not in ("E", "V") and p.ndim == 2)
    each_event = 3 * (inner + scores * output.band_vectors.shape[1])
    each_step = 10 * model.n_parameters
    return float(len(events) * (each_event + each_step / model.chosen.batch_size))


def measure(name: str, source: str) -> Cost:
    warm_up()
    corpus = lm.load_corpus(source)
    model: Any = LINEUP[name]()
    # The settings that suit the course's text, so that they stay the same as the text grows.
    model = replace(model, **vars(choose_settings(model, TextSize.of(lm.load_corpus("sotu")))))
    if isinstance(model, lm.NGramLM):
        epoch = seconds(lambda: model.fit(corpus), 3)
    else:
        model.epochs = 10 if getattr(model, "optimizer", "") == "lbfgs" else 1
        epoch = model.fit(corpus).history[-1].seconds / len(model.history)
    lm.perplexity(model, corpus.valid)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return Cost(work(model, Events.of(corpus.train, corpus.vocab)), epoch, peak / 1e9)


def merging(small: lm.Corpus, large: lm.Corpus, merges: int = 2_000) -> Table:
    """The time to learn merges from each corpus's training words, and the ratios."""
    rows = []
    for corpus in (small, large):
        texts = [" ".join(words) for words in corpus.train]
        learn = partial(Subwords.learn, texts, SMALLEST + merges)
        rows.append((corpus.name, sum(map(len, texts)), seconds(learn, 3)))
    (_, characters, taken), (_, more, longer) = rows
    columns = [f"Learning {merges:,} merges", "characters", "seconds"]
    return table(columns, [*rows, ("ratio", more / characters, longer / taken)], digits=1)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("small", nargs="?", default="sotu")
    parser.add_argument("large", nargs="?", default="sotu-full")
    options = parser.parse_args(argv)
    rows = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in MODELS:
            small, large = pool.map(measure, [name] * 2, [options.small, options.large])
            growth = large.work / small.work, large.epoch_seconds / small.epoch_seconds
            rows.append(
                (
                    name,
                    *growth,
                    small.epoch_seconds,
                    large.epoch_seconds,
                    small.gigabytes,
                    large.gigabytes,
                )
            )
            print(f"measured {name}", file=sys.stderr)
    columns = [
        "Model",
        "work ×",
        "epoch time ×",
        "epoch s, small",
        "epoch s, large",
        "GB, small",
        "GB, large",
    ]
    print(table(columns, rows, digits=1).aligned(), end="\n\n")
    print(merging(lm.load_corpus(options.small), lm.load_corpus(options.large)).aligned())


if __name__ == "__main__":
    sys.exit(report_errors(main))
