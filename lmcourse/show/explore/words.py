"""Explorers for trained models: a word's neighbours, and what comes next."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from lmcourse.embeddings import WordVectors
from lmcourse.errors import CourseError
from lmcourse.models.base import LanguageModel, at_temperature
from lmcourse.show.charts import ranking
from lmcourse.show.explore.controls import choice, slider, text, typed_context, typed_word
from lmcourse.show.explore.explorer import Explorer
from lmcourse.show.style import INDIGO, Picture, literal, model_color, percent
from lmcourse.text.subwords import Subwords
from lmcourse.text.vocab import UNK

_LONGEST_PREFIX = 60
_SAMPLED = 20


def neighbors(vectors: WordVectors, word: str = "france") -> Explorer:
    """The words whose embeddings are nearest to that of a word that you type."""

    def draw(typed: str, count: int) -> Picture:
        query = typed.strip()
        if query not in vectors.vocab or isinstance(vectors.vocab, Subwords):
            query = typed_word(typed, word, vocab=vectors.vocab)
        found = dict(vectors.neighbors(query, count))
        picture = ranking(
            found,
            xlabel="cosine similarity",
            title=f"nearest to {literal(query)}",
            format="{:.2f}",
            upto=1.08,
            alt=f"The {len(found)} nearest neighbours of {query!r}, with their cosines.",
        )
        rank, size = vectors.vocab[query] - 1, len(vectors.vocab) - 2
        caption = f"{query!r} is number {rank:,} of {size:,} words by frequency."
        return Picture(
            picture.panels, picture.alt, (8, 4), caption if rank > 0 else f"{query} is not a word."
        )

    return Explorer(draw, {"typed": text("word", word), "count": slider("neighbours", 1, 12, 8)})


def next_words(models: Mapping[str, LanguageModel], prefix: str = "we must") -> Explorer:
    """Each model's likeliest words after a prefix, and one model's sample from there."""
    if len({model.vocab for model in models.values()}) != 1:
        raise CourseError("Give one or more trained models, all with the same vocabulary.")
    first = next(iter(models.values()))
    record = first._fit_record
    vocab, joiner = first.vocab, "" if first.tokenization == "char" else " "
    join = Subwords.decode if isinstance(vocab, Subwords) else joiner.join
    columns, listed = min(5, len(models)), 4
    rows = math.ceil(len(models) / columns)

    def draw(typed: str, temperature: float, writer: str, seed: int) -> Picture:
        words = typed_context(typed, first.tokenization, vocab, record.language, record.edition)
        if len(words) > _LONGEST_PREFIX:
            raise CourseError(f"That is {len(words)} tokens. Keep to {_LONGEST_PREFIX}.")
        probs = {
            name: at_temperature(model.next_word_probs(words), temperature)
            for name, model in models.items()
        }
        top = {name: np.argsort(-q, kind="stable")[:listed] for name, q in probs.items()}
        longest = max(q.max() for q in probs.values())

        def panel(ax: Axes) -> None:  # One set of axes for all, as ten would be slow to draw.
            boxes, fills = [], []
            for i, (name, q) in enumerate(probs.items()):
                x, y = i % columns, i // columns * (listed + 1.5)
                ax.text(x, y, literal(name, 22), weight="bold", va="center", size=12)
                for line, j in enumerate(top[name][q[top[name]] > 0], start=1):
                    end, up, down = x + 0.92 * q[j] / longest, y + line - 0.45, y + line + 0.4
                    boxes.append([(x, up), (end, up), (end, down), (x, down)])
                    fills.append(model_color(name) or INDIGO)
                    label = f"{percent(q[j])}  {literal(vocab.words[j], 15)}"
                    ax.text(x + 0.02, y + line, label, va="center")
            ax.add_collection(PolyCollection(boxes, facecolors=fills, alpha=0.35))
            ax.set(xlim=(0, columns), ylim=(rows * (listed + 1.5) - 1, -0.8))
            ax.set_title(f"after: {literal(join(words), 70) or 'the start of a sentence'}")
            ax.set_axis_off()

        sample = models[writer].sample(
            seed=seed, temperature=temperature, prefix=words, max_length=len(words) + _SAMPLED
        )
        cut = " ..." if len(sample) == len(words) + _SAMPLED else ""
        caption = f"{writer} at temperature {temperature:.1f}: {join(sample)}{cut}"
        if unknown := [word for word in dict.fromkeys(words) if word not in vocab]:
            named = ", ".join(map(repr, unknown[:3])) + " and others" * (len(unknown) > 3)
            caption = f"The models see {named} as {UNK}. {caption}"
        alt = f"The likeliest next words under each of {len(models)} models."
        return Picture((panel,), alt, (max(6, 2.1 * columns), 0.4 + 1.65 * rows), caption)

    controls = {
        "typed": text("prefix", prefix),
        "temperature": slider("temperature", 0, 3, 1, 0.1),
        "writer": choice("sample from", list(models), list(models)[-1]),
        "seed": slider("seed", 0, 99, 0),
    }
    again = {"Sample again": lambda values: {"seed": (values["seed"] + 1) % 100}}
    return Explorer(draw, controls, buttons=again)
