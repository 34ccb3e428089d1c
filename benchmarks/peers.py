"""Each model's quality and speed beside its peer's, in one run on the same threads.

    python -m benchmarks.peers CORPUS [--test] [--threads N]

The peers are NLTK's Kneser-Ney trigram and the PyTorch example's LSTM recipe (`recipe.py`).
"""

import argparse
import math
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from statistics import median

import torch
from nltk.lm import KneserNeyInterpolated
from nltk.lm.preprocessing import padded_everygram_pipeline

import lmcourse as lm
from benchmarks import recipe
from lmcourse.cli import report_errors
from lmcourse.errors import check_whole
from lmcourse.models.events import Events
from lmcourse.models.loglinear.features import spell
from lmcourse.models.progress import Epoch
from lmcourse.models.threads import usable_cores
from lmcourse.show.tables import Table, table
from lmcourse.teach.record import describe_machine

NLTK_EVENTS = 300  # It scores so slowly that a sample must do.


def seconds(action: Callable[[], object], repeat: int = 1) -> float:
    """The shortest of `repeat` timings."""
    found = []
    for _ in range(repeat):
        began = time.perf_counter()
        action()
        found.append(time.perf_counter() - began)
    return min(found)


def warm_up() -> None:
    """Pay for imports and numba's compilation, which happen once, before anything is timed."""
    toy = lm.load_corpus("toy")
    lm.LogLinearLM(optimizer="sgd", epochs=1).fit(toy)
    lm.RNNLM(epochs=1).fit(toy)


def against_nltk(corpus: lm.Corpus) -> Table:
    """Fitting and scoring a Kneser-Ney trigram. Each side's time is its best of three."""
    known = [corpus.vocab.known(sentence) for sentence in corpus.train]
    ours, theirs = lm.NGramLM(order=3), KneserNeyInterpolated(3)

    def fit_theirs() -> None:
        nonlocal theirs
        theirs = KneserNeyInterpolated(3)
        theirs.fit(*padded_everygram_pipeline(3, known))

    fits = seconds(partial(ours.fit, corpus), 3), seconds(fit_theirs, 3)
    events = Events.of(corpus.valid, corpus.vocab)
    words = [corpus.vocab.words[y] for y in events.targets]
    pairs = zip(words, spell(events.contexts(2), corpus.vocab), strict=True)
    sample = list(islice(pairs, 0, None, max(1, len(events) // NLTK_EVENTS)))
    per_event = (
        seconds(partial(ours.log_probs, corpus.valid), 3) / len(events),
        seconds(lambda: [theirs.score(y, x) for y, x in sample], 3) / len(sample),
    )
    return table(
        ["Kneser-Ney trigram", "ours", "NLTK", "times as fast"],
        [
            ("seconds to fit", *fits, f"{fits[1] / fits[0]:,.1f}"),
            (
                "events scored a second",
                *(round(1 / t) for t in per_event),
                round(per_event[1] / per_event[0]),
            ),
        ],
    )


def time_to_reach(curve: Sequence[Epoch], perplexity: float) -> Epoch:
    """The recipe's first epoch that is as good as `perplexity`, or its last if none is."""
    return next((e for e in curve if e.valid is not None and e.valid <= perplexity), curve[-1])


def against_recipe(corpus: lm.Corpus, *, epochs: int, test: bool) -> Table:
    """Default models against Kneser-Ney for quality, and against the recipe for time.

    Our models are fitted at even intervals among the recipe's epochs, three times each, so that a
    machine whose speed drifts slows both sides. The median time is reported.
    """
    models = {"Log-linear": lm.LogLinearLM(), "Bengio": lm.BengioLM(), "LSTM": lm.RNNLM()}
    models["Transformer"] = lm.TransformerLM()
    times: dict[str, list[float]] = {name: [] for name in models}
    curve: list[Epoch] = []
    for epoch in recipe.epochs(corpus, epochs):
        curve.append(epoch)
        print(
            f"recipe {epoch.epoch}: validation {epoch.valid:.1f}, {epoch.seconds:.0f} s",
            flush=True,
        )
        if epoch.epoch in {math.ceil(epochs * share) for share in (1 / 6, 1 / 2, 5 / 6)}:
            for name, model in models.items():
                times[name].append(seconds(partial(model.fit, corpus)))

    baseline = lm.NGramLM(order=5).fit(corpus)
    fitted = {"Kneser-Ney 5-gram": baseline, **models}
    fitted["Mixture of all"] = lm.Mixture(list(fitted.values())).fit(corpus)
    splits = {"validation": corpus.valid} | ({"test": corpus.test} if test else {})
    one_epoch = curve[-1].seconds / len(curve)
    rows = []
    for name, fitted_model in fitted.items():
        row: list[object] = [name]
        for sentences in splits.values():
            perplexity = lm.perplexity(fitted_model, sentences)
            row += [f"{perplexity:.2f}", perplexity / lm.perplexity(baseline, sentences)]
        took = median(times[name]) if name in times else None
        rows.append([*row, *((f"{took:.1f}", f"{took / one_epoch:.2f}") if took else (None, None))])

    matched = time_to_reach(curve, lm.perplexity(models["LSTM"], corpus.valid))
    caption = (
        f"One recipe epoch takes {one_epoch:.1f} s. To match our LSTM, or else finish, the recipe "
        f"ran {matched.epoch} epochs, to validation {matched.valid:.1f}, in "
        f"{matched.seconds:.0f} s: {matched.seconds / median(times['LSTM']):.1f} times our fit."
    )
    headings = [text for split in splits for text in (split, "/ Kneser-Ney")]
    return table(["Model", *headings, "seconds", "recipe epochs"], rows, caption=caption)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", help="a name or path, as for load_corpus")
    parser.add_argument("--test", action="store_true", help="report on test text too")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--recipe-epochs", type=int, default=20)
    options = parser.parse_args(argv)
    check_whole("--threads", options.threads)
    check_whole("--recipe-epochs", options.recipe_epochs)
    corpus = lm.load_corpus(options.corpus)
    if not corpus.valid or (options.test and not corpus.test):
        raise lm.CourseError(f"{options.corpus} lacks held-out text. Choose another corpus.")
    threads = min(options.threads, usable_cores())
    torch.set_num_threads(threads)
    print(corpus, f"{threads} threads on {describe_machine()}", sep="\n", flush=True)
    warm_up()
    print(against_nltk(corpus).aligned(), end="\n\n", flush=True)
    print(
        "",
        against_recipe(corpus, epochs=options.recipe_epochs, test=options.test).aligned(),
        sep="\n",
    )


if __name__ == "__main__":
    sys.exit(report_errors(main))
