"""Explorers for the log-linear lessons: templates, finding weights by hand, and penalties."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.optimize import minimize

from lmcourse.errors import CourseError
from lmcourse.evaluate import perplexity
from lmcourse.models.base import softmax
from lmcourse.models.events import Events, Floats, Ints
from lmcourse.models.loglinear import templates as built_in
from lmcourse.models.loglinear.features import spell
from lmcourse.models.loglinear.model import LogLinearLM
from lmcourse.show.charts import label_axes, lines, ranking
from lmcourse.show.explore.controls import scale, slider, text, tick, typed_context, typed_word
from lmcourse.show.explore.explorer import Explorer, Values
from lmcourse.show.style import GREY, INDIGO, INK, ROSE, TEAL, Picture, literal, side_by_side
from lmcourse.text.corpus import Corpus
from lmcourse.text.loading import TOY, load_corpus
from lmcourse.text.vocab import START, STOP, UNK, Vocabulary

_TEMPLATES = {
    "x[-1]": built_in.previous_word,
    "x[-2]": built_in.second_last_word,
    "x[-2], x[-1]": built_in.previous_two_words,
    "suffix of x[-1]": built_in.previous_suffix,
    "y alone": built_in.word_alone,
}
LEARNING_RATE, REACH = 3.0, 4.0  # For `be_the_optimizer`, whose sliders go this far from 0.


def templates() -> Explorer:
    """A corpus to edit and templates to tick: d, an event's active features, and q(y | x)."""

    def draw(corpus: str, x: str, y: str, weight: float, **ticked: bool) -> Picture:
        typed_context(corpus)  # Refuses a text too long to redraw quickly.
        sentences = [words for line in corpus.splitlines() if (words := typed_context(line))]
        chosen = {label: t for label, t in _TEMPLATES.items() if ticked[t.__name__]}
        if not sentences:
            raise CourseError("The corpus is empty. Type a few sentences, one to a line.")
        vocab = Vocabulary.from_sentences(sentences)
        events = Events.of(sentences, vocab)
        training = zip(spell(events.contexts(2), vocab), events.targets, strict=True)
        known = {(label, t(c), vocab.words[i]) for c, i in training for label, t in chosen.items()}
        context, word = (START, START, *typed_context(x))[-2:], typed_word(y, sentences[0][0])
        if word == START:
            raise CourseError(f"{START} is never predicted. Try a word, or {STOP}.")
        [target] = vocab.known([word])
        keys = {label: t(context) for label, t in chosen.items()}
        active = np.array([sum((*key, v) in known for key in keys.items()) for v in vocab])
        q = softmax(weight * active)

        def listing(ax: Axes) -> None:
            ax.set(xlim=(0, 1), ylim=(len(_TEMPLATES), -0.2), title=f"d = {len(known):,} features")
            ax.set_axis_off()
            for row, (label, key) in enumerate(keys.items()):
                on = (label, key, target) in known
                seen = " ".join(key) if isinstance(key, tuple) else key
                ax.text(0, row + 0.25, f"{label}: {'active' if on else 'never seen'}", color=GREY)
                feature = literal(f"{seen} → {target}".strip(), 34)
                ax.text(
                    0.04,
                    row + 0.72,
                    feature,
                    color=INDIGO if on else GREY,
                    weight="bold" if on else None,
                )

        top = dict.fromkeys([*np.argsort(-q, kind="stable")[:7], vocab[target]])
        right = ranking(
            {vocab.words[i]: q[i] for i in top},
            xlabel="q(y | x)",
            title=f"after {literal(' '.join(context), 30)}",
            format="{:.2f}",
            upto=1.15,
            alt="The probabilities of the next word.",
        )
        on = active[vocab[target]]
        caption = (
            f"{target!r} has {on} active {'feature' if on == 1 else 'features'}, so its score is "
            f"{on * weight + 0:.1f} and its probability {q[vocab[target]]:.3f}."
        )
        if target != word:
            caption = f"{word!r} is not in this corpus, so it counts as {UNK}. {caption}"
        if not chosen:
            caption = f"With no template switched on, every word scores 0. {caption}"
        left = Picture((listing,), "The feature that each template gives the event.", (5, 3.6))
        return replace(side_by_side(left, right), size=(10.5, 3.6)).captioned(caption)

    controls = {
        "corpus": text("corpus", TOY, rows=3),
        "x": text("context x", "mouse kicked"),
        "y": text("next word y", "the"),
        "weight": slider("every weight", -2, 3, 0.5, 0.1),
    }
    for label, template in _TEMPLATES.items():
        controls[template.__name__] = tick(label, template in built_in.LECTURE_TEMPLATES)
    return Explorer(draw, controls)


def four_features() -> tuple[list[str], Floats, Ints]:
    """Their names, phi as (events, words, features) on the toy corpus, and each event's word."""
    toy = load_corpus("toy")
    events = Events.of(toy.train, toy.vocab)
    contexts = spell(events.contexts(1), toy.vocab)
    # Each is a previous word, or None for any, and a next word. They overlap, and none is certain.
    rules = [(None, "the"), (None, "chased"), ("dog", "chased"), ("the", "cat")]
    phi = [[[p in (None, x) and y == v for p, y in rules] for v in toy.vocab] for (x,) in contexts]
    names = [f"{previous or 'any'} → {y}" for previous, y in rules]
    return names, np.array(phi, dtype=float), events.targets


def be_the_optimizer() -> Explorer:
    """Four weights to set by hand, until each feature's expected count meets its observed count."""
    names, phi, targets = four_features()
    observed = phi[np.arange(len(targets)), targets].sum(axis=0)
    keys = [f"w{i}" for i in range(1, len(names) + 1)]

    def loss(w: Floats) -> float:
        return float(-np.log(softmax(phi @ w)[np.arange(len(targets)), targets]).mean())

    def expected(w: Floats) -> Floats:
        return np.asarray(np.einsum("ly,lyi->i", softmax(phi @ w), phi))

    def gradient(w: Floats) -> Floats:
        return np.asarray((expected(w) - observed) / len(targets))

    def draw(**values: float) -> Picture:
        w, rows = np.array([values[key] for key in keys]), np.arange(len(names))

        def counts(ax: Axes) -> None:
            for shift, (label, found, color) in zip(
                (-0.2, 0.2),
                [("observed", observed, INDIGO), ("expected", expected(w), ROSE)],
                strict=True,
            ):
                ax.bar_label(
                    ax.barh(rows + shift, found, 0.4, color=color, label=label), fmt=" %.2f"
                )
            ax.set(xlim=(0, max(9, 1.2 * expected(w).max())), ylim=(len(rows) - 0.5, -0.5))
            label_axes(ax, "count", "", "")
            ax.set_yticks(rows, names)
            ax.legend(loc="lower right")

        def arrows(ax: Axes) -> None:
            ax.axvline(0, color=GREY, linewidth=1)
            ax.plot(w, rows, "o", color=INK, markersize=8)
            move = -15 * gradient(w)
            units: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1}
            ax.quiver(w, rows, move, 0 * move, color=TEAL, width=0.01, minlength=0, **units)
            ax.set(xlim=(-REACH - 0.3, REACH + 0.3), ylim=(len(rows) - 0.5, -0.5), yticks=[])
            label_axes(ax, "weight", "", "arrows: minus the gradient")

        gap = np.abs(expected(w) - observed).max()
        verdict = "The counts match." if gap < 0.05 else f"The largest difference is {gap:.2f}."
        alt = "Observed and expected counts of four features, and an arrow on each weight."
        return Picture((counts, arrows), alt, (10.5, 3.6), f"J = {loss(w):.4f}. {verdict}")

    def step(values: Values) -> Values:
        w = np.array([values[key] for key in keys])
        return dict(zip(keys, w - LEARNING_RATE * gradient(w), strict=True))

    def solve(_: Values) -> Values:
        best = minimize(loss, np.zeros(len(keys)), jac=gradient, tol=1e-9).x
        return dict(zip(keys, best, strict=True))

    controls = {
        k: slider(name, -REACH, REACH, 0, 0.02) for k, name in zip(keys, names, strict=True)
    }
    buttons = {"Step": step, "Solve": solve, "Reset": lambda _: dict.fromkeys(keys, 0.0)}
    return Explorer(draw, controls, buttons=buttons)


def penalty_paths(corpus: Corpus) -> Explorer:
    """How five weights of a bigram model shrink under L2 and under L1, as their strength rises.

    It trains 26 small models when it is made, so give it a small corpus.
    """
    if not corpus.valid:
        raise CourseError("This explorer needs validation text. Try a subset of 'sotu'.")
    strengths = [0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 30]
    events = Events.of(corpus.train, corpus.vocab)
    training = replace(corpus, valid=[])
    used = [built_in.word_alone, built_in.previous_word]

    def fit(penalty: str, strength: float) -> LogLinearLM:
        setting: dict[str, Any] = {penalty.lower(): strength / len(events)}
        return LogLinearLM(templates=used, epochs=100, **setting).fit(training)

    models = {name: [fit(name, strength) for strength in strengths] for name in ("L2", "L1")}
    scores = {name: [perplexity(m, corpus.valid) for m in path] for name, path in models.items()}
    table = models["L2"][0].features
    active = table.active(table.rows(events), events.targets)[:, 1]
    counts = np.bincount(active, minlength=len(table))
    # For each count, the pair of words that wants the largest weight.
    eager = np.argsort(-models["L2"][0].weights, kind="stable")
    picks = [
        int(eager[counts[eager] == c][0])
        for c in dict.fromkeys(
            counts[counts >= least].min(initial=counts.max()) for least in (1, 2, 4, 8, 20)
        )
    ]
    labels = [
        f"{key!s:.12} → {y:.12} ({counts[i]})"
        for i, (_, key, y) in zip(picks, table.describe(picks), strict=True)
    ]
    paths = {name: np.array([m.weights[picks] for m in path]).T for name, path in models.items()}
    top = 1.05 * max(path.max() for path in paths.values())

    def draw(strength: float) -> Picture:
        def finish(ax: Axes) -> None:
            ax.axvline(strength, color=INK, linewidth=1.2)
            if legend := ax.get_legend():
                legend.remove()

        def panel(name: str) -> Picture:
            return lines(
                {label: (strengths, path) for label, path in zip(labels, paths[name], strict=True)},
                xlabel="N λ",
                ylabel="weight",
                title=name,
                log="x",
                ylim=(-0.04 * top, top),
                alt=f"Five weights against the strength of the {name} penalty.",
            ).then(finish)

        def key(ax: Axes) -> None:
            ax.legend(title="pair (times seen)", loc="upper left", bbox_to_anchor=(1, 1))

        i = strengths.index(strength)
        found = (
            f"{name} keeps {path[i].n_parameters:,} weights, for perplexity {scores[name][i]:.1f}"
            for name, path in models.items()
        )
        return side_by_side(panel("L2"), panel("L1").then(key)).captioned(
            f"At N λ = {strength:g}, {'; '.join(found)}."
        )

    return Explorer(draw, {"strength": scale("N λ", strengths, 0.3)})
