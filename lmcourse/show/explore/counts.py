"""Explorers for the lessons on counting: STOP, Zipf's law and smoothing."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from scipy.special import zeta

from lmcourse.errors import CourseError
from lmcourse.models.base import log
from lmcourse.models.events import Events, Floats
from lmcourse.show.charts import bars, lines
from lmcourse.show.explore.controls import choice, scale, slider, text, typed_word
from lmcourse.show.explore.explorer import Explorer
from lmcourse.show.style import INK, Picture, literal, side_by_side
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import START, STOP


def stop() -> Explorer:
    """The probability of each length, when STOP has chance / (1 + words so far) ** decay."""

    def draw(chance: float, decay: float, longest: int) -> Picture:
        lengths = np.arange(longest + 1)
        total = 1 - np.cumprod(1 - chance / (1 + lengths) ** decay)
        lost = _never_stops(chance, decay)
        ending = (
            f"The limit is below 1: {100 * lost:.3g}% never ends." if lost else "The limit is 1."
        )
        if not chance:
            ending = "This model never stops, so no sentence gets any probability."
        formula = f"{chance:.2f} / (1 + t)^{decay:g}" if decay > 0 else f"{chance:.2f}"
        return side_by_side(
            lines(
                {"one length": (lengths, np.diff(total, prepend=0))},
                xlabel="words in the sentence",
                ylabel="probability of that length",
                title=f"Lengths, if q(STOP) = {formula}",
                alt="The probability of each length of sentence.",
            ).then(lambda ax: ax.set_ylim(bottom=0)),
            lines(
                {"total": (lengths, total)},
                levels={"its limit": 1 - lost},
                xlabel="longest sentence counted",
                ylabel="total probability",
                title="Their running total",
                ylim=(-0.02, 1.05),
                alt="Their running total, and the limit that it approaches.",
            ),
        ).captioned(f"Sentences of up to {longest} words hold {total[-1]:.1%}. {ending}")

    controls = {
        "chance": slider("STOP at first", 0, 1, 0.2, 0.01),
        "decay": slider("decay", 0, 3, 0, 0.1),
        "longest": slider("longest", 1, 200, 30),
    }
    return Explorer(draw, controls)


def _never_stops(chance: float, decay: float) -> float:
    """The product of 1 - chance / n ** decay over all n. It is 0 if those chances' sum diverges."""
    if not chance:
        return 1.0
    if decay < 1 + 1e-9:
        return 0.0
    terms = 1000  # Beyond these, the log of the product is all but a sum that zeta gives.
    head = np.prod(1 - chance / np.arange(1, terms + 1) ** decay)
    return float(head * np.exp(-chance * zeta(decay, terms + 1)))


def zipf(counts: Iterable[int]) -> Explorer:
    """A power law of any exponent, laid over the words with these counts in a range of ranks."""
    ranked = np.sort(np.fromiter(counts, float))[::-1]
    if len(ranked) < 2 or ranked[-1] <= 0:
        raise CourseError("Give the counts of two or more words, each above 0.")
    probs, n = ranked / ranked.sum(), len(ranked)
    stops = [r for power in range(7) for m in (1, 2, 5) if (r := m * 10**power) < n] + [n]
    shown = np.unique(np.geomspace(1, n, 400).round().astype(int))
    early = np.arange(1, min(n, 40) + 1)

    def draw(exponent: float, ranks: tuple[int, int]) -> Picture:
        first, last = ranks
        if first == last:
            raise CourseError("A line needs two points. Pull the two rank handles apart.")
        x, y = np.log(np.arange(first, last + 1)), np.log(probs[first - 1 : last])
        gaps = y + exponent * x  # The line's height is set so that these average 0.
        ends = np.array([1, n])
        return (
            lines(
                {
                    "corpus": (shown, probs[shown - 1]),
                    f"power law, s = {exponent:.2f}": (ends, np.exp(gaps.mean()) / ends**exponent),
                    "halving law": (early, 0.5**early),
                },
                dots=["corpus"],
                dashed=[f"power law, s = {exponent:.2f}", "halving law"],
                xlabel="rank",
                ylabel="relative frequency",
                log="xy",
                ylim=(probs[-1] / 3, 1),
                alt="Word frequencies on logarithmic axes, with a power law and the halving law.",
            )
            .then(lambda ax: ax.axvspan(first, last, color="#F3EFD8", zorder=0))
            .captioned(
                f"On ranks {first:,} to {last:,}, this line typically misses by a factor of "
                f"{np.exp(gaps.std()):.2f}. A perfect fit would give 1."
            )
        )

    controls = {
        "exponent": slider("exponent s", 0, 3, 1, 0.02),
        "ranks": scale("ranks to fit", stops, (10, 1000) if n > 1000 else (1, n)),
    }
    return Explorer(draw, controls)


def smoothing(corpus: Corpus, word: str = "our") -> Explorer:
    """What follows `word`, as probability moves from the words seen after it to all the others."""
    vocab, size = corpus.vocab, len(corpus.vocab)
    train, valid = (Events.of(part, vocab) for part in (corpus.train, corpus.valid))
    before, valid_before = train.back(1), valid.back(1)
    pairs = np.unique(before * size + train.targets)
    # Half a count keeps a word possible even if training never saw it.
    ways = {
        "evenly": np.ones(size),
        "by frequency": np.maximum(np.bincount(train.targets, minlength=size), 0.5),
        "by continuation count": np.maximum(np.bincount(pairs % size, minlength=size), 0.5),
    }

    def draw(typed: str, moved: float, way: str) -> Picture:
        x = typed_word(typed, word, corpus.tokenization, vocab, corpus.language)
        if x == STOP:
            raise CourseError(f"Nothing follows {STOP}. Try {START}, or a word.")
        x_id = size if x == START else vocab.find(x)
        counts = np.bincount(train.targets[before == x_id], minlength=size)
        if counts.all() or not counts.any():
            which = "Every" if counts.all() else "No"
            raise CourseError(
                f"{which} word follows {x!r} in training. Try another, like {word!r}."
            )
        seen, unseen = counts / counts.sum(), np.where(counts, 0, ways[way])
        unseen = unseen / unseen.sum()
        held_out = valid.targets[valid_before == x_id]

        def perplexity(mass: float) -> float:
            return float(np.exp(-log((1 - mass) * seen[held_out] + mass * unseen[held_out]).mean()))

        # The commonest seen words, and the unseen ones that validation text has most.
        new = np.where(counts, -1, np.bincount(held_out, minlength=size))
        old_ids, new_ids = (np.argsort(-c, kind="stable")[:4] for c in (counts, new))
        ids = [*old_ids[counts[old_ids] > 0], *new_ids[counts[new_ids] == 0]]
        left = bars(
            [vocab.words[i] for i in ids],
            {"seen": (1 - moved) * seen[ids], "unseen": moved * unseen[ids]},
            xlabel="",
            ylabel="probability",
            title=f"after {literal(x)}",
            ylim=(1e-7, 5),
            log=True,
            overlaid=True,
            slanted=True,
            alt="The probabilities of some words that were seen in the context, and some unseen.",
        )
        summary = (
            f"{x!r} has {counts.sum():,} training events, with {np.count_nonzero(counts):,} "
            f"different next words; {(counts == 1).sum():,} of those came once."
        )
        if not len(held_out):
            return left.captioned(f"{summary} It is not in the validation text, so has no score.")
        grid = np.linspace(0.01, 0.99, 50)
        curve: Floats = np.array([perplexity(mass) for mass in grid])
        found = perplexity(moved)

        def point(ax: Axes) -> None:
            ax.axvline(moved, color=INK, linewidth=1.2)

        right = lines(
            {"perplexity": (grid, curve)},
            xlabel="probability moved to unseen words",
            ylabel="validation perplexity",
            title=f"{moved:.0%} moved, {way}",
            ylim=(0, 2.5 * curve.min()),
            alt="Validation perplexity in this context, against the probability moved.",
        ).then(point)
        score = f"{found:,.1f}" if np.isfinite(found) else "infinite, as one has probability 0"
        return side_by_side(left, right).captioned(
            f"{summary} The perplexity of its {len(held_out):,} validation events is {score}."
        )

    controls = {
        "typed": text("previous word", word),
        "moved": slider("probability", 0, 1, 0.05, 0.01),
        "way": choice("divided", list(ways), "by frequency"),
    }
    return Explorer(draw, controls)
