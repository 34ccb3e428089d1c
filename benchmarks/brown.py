"""The comparison of Bengio et al. (2003) on the Brown corpus, with our models added.

    python -m benchmarks.brown [--validation-only] [--rows NAME ...] [--threads N]

Each finished model is kept in the work folder, so a run that is stopped goes on where it left off.
Choose settings with --validation-only, which neither scores the test text nor writes the results.
"""

import sys
from collections.abc import Sequence

import lmcourse as lm
from benchmarks.options import recording_parser, report, start
from benchmarks.training import Mixed, Recipes, Trainer
from lmcourse.cli import report_errors
from lmcourse.course.published import BASELINE
from lmcourse.course.results import BROWN
from lmcourse.teach.record import write_results

TRIGRAM = "Interpolated trigram"
RECIPES: Recipes = {
    TRIGRAM: lambda: lm.NGramLM(order=3, smoothing="interpolated"),
    BASELINE: lambda: lm.NGramLM(order=5),
    "MLP9": lambda: lm.BengioLM(
        context=4,
        embedding_size=30,
        hidden_size=100,
        tied=False,
        dropout=0.15,
        weight_decay=1.0,
        learning_rate=0.01,
        epochs=6,
    ),
    "MLP9 mixed with the trigram": Mixed(("MLP9", TRIGRAM)),
    "Bengio, larger": lambda: lm.BengioLM(
        context=6,
        embedding_size=128,
        hidden_size=384,
        dropout=0.15,
        weight_decay=1.2,
        learning_rate=0.01,
        epochs=6,
        batch_size=2048,
    ),
    "Bengio, larger, mixed with the trigram": Mixed(("Bengio, larger", TRIGRAM)),
    "Log-linear": lambda: lm.LogLinearLM(),
    "LSTM": lambda: lm.RNNLM(
        embedding_size=192,
        hidden_size=288,
        dropout=0.25,
        weight_decay=1.5,
        learning_rate=0.012,
        epochs=8,
        batch_size=1536,
    ),
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = recording_parser(__doc__, BROWN)
    parser.add_argument(
        "--rows", nargs="+", choices=RECIPES, metavar="NAME", help="only these, on validation"
    )
    options = start(parser, argv)
    trainer = Trainer(RECIPES, lm.load_corpus("brown"), options.work)
    final = not (options.validation_only or options.rows)
    rows = report(trainer.result(name, test=final) for name in options.rows or RECIPES)
    if final:
        write_results(options.out, rows)


if __name__ == "__main__":
    sys.exit(report_errors(main))
