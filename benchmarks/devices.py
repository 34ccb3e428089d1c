"""Each default network's `fit` on the CPU and on another device, in one run.

    python -m benchmarks.devices DEVICE [CORPUS] [--threads N]

The two round differently, so their perplexities, which are on validation text, need not be equal.
"""

import argparse
import sys
from collections.abc import Sequence

import torch

import lmcourse as lm
from benchmarks.options import start
from benchmarks.variants import NETWORKS
from lmcourse.cli import report_errors
from lmcourse.show.tables import Table, table
from lmcourse.teach.record import describe_machine


def measure(corpus: lm.Corpus, device: str) -> Table:
    """A first small `fit` on each side pays for loading its kernels."""
    rows = []
    for name, family in NETWORKS.items():
        models = [family(device=place) for place in ("cpu", device)]
        for model in models:
            family(device=model.device, epochs=1).fit(corpus.subset(every=50))
            model.fit(corpus)
        scores = [f"{lm.perplexity(model, corpus.valid):.1f}" for model in models]
        here, there = (model.seconds for model in models)
        rows.append([name, *scores, f"{here:.1f}", f"{there:.1f}", f"{here / there:.1f}"])
    headings = [
        f"{what}, {place}" for what in ("Perplexity", "Seconds") for place in ("cpu", device)
    ]
    return table(["Network", *headings, "Times as fast"], rows)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("device", help='such as "cuda" or "mps"')
    parser.add_argument("corpus", nargs="?", default="sotu")
    parser.add_argument("--threads", type=int, default=2, help="the CPU's (default: %(default)s)")
    options = start(parser, argv)
    print(f"{torch.get_num_threads()} threads on {describe_machine()}", flush=True)
    print(measure(lm.load_corpus(options.corpus), options.device).aligned())


if __name__ == "__main__":
    sys.exit(report_errors(main))
