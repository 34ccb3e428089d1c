"""Explorers for attention: where a cache looks, and where each of a Transformer's heads does."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from lmcourse.errors import CourseError
from lmcourse.show.attention import shaded_text
from lmcourse.show.charts import grid
from lmcourse.show.explore.controls import slider, text, typed_context
from lmcourse.show.explore.explorer import Explorer
from lmcourse.show.style import Picture, percent
from lmcourse.text.vocab import START, STOP, UNK, Vocabulary

_MOST_IN_A_TEXT, _MOST_IN_A_SENTENCE = 80, 16


def look_back(
    states_of: Callable[[list[list[str]]], ArrayLike], vocab: Vocabulary, typed: str, back: int = 1
) -> Explorer:
    """The earlier words that a cache would propose in place of one word of a text that you type.

    `states_of(sentences)` gives a state for each event. `back` counts words from the text's end.
    """

    def draw(typed: str, back: int, sharpness: int) -> Picture:
        words = _words(typed, vocab, 2, _MOST_IN_A_TEXT)
        sentences: list[list[str]] = [[]]
        for word in words:
            if sentences[-1][-1:] in (["."], ["?"], ["!"]):
                sentences.append([])
            sentences[-1].append(word)
        targets = np.array([word for sentence in sentences for word in [*sentence, STOP]])
        now = np.flatnonzero(targets != STOP)[max(len(words) - 1 - back, 1)]
        states = np.asarray(states_of(sentences), dtype=float)
        keys = states / np.linalg.norm(states, axis=1, keepdims=True)
        weights = softmax(sharpness * keys[:now] @ keys[now])
        right = weights[targets[:now] == targets[now]].sum()
        picture = shaded_text(
            targets[:-1].tolist(),
            {"the deeper the shade, the more weight the cache gives that word": weights},
            alt="A text, with the earlier words shaded by their weight when one word is predicted.",
        )
        caption = (
            f"Predicting the boxed word, the cache gives it {percent(right)}. "
            f"With equal weights it would give {percent(np.mean(targets[:now] == targets[now]))}."
        )
        if UNK in words:
            caption = f"Unknown words all match each other, as {UNK}. {caption}"
        return picture.captioned(caption)

    controls = {
        "typed": text("text", typed, rows=3),
        "back": slider("words from the end", 0, 30, back),
        "sharpness": slider("inverse temperature", 0, 30, 8),
    }
    return Explorer(draw, controls)


def heads(
    weights_of: Callable[[list[str]], ArrayLike],
    vocab: Vocabulary,
    typed: str,
    *,
    start: str = START,
) -> Explorer:
    """Where each head looks from one word of a sentence that you type.

    `weights_of(words)` gives (layers, heads, inputs, inputs), where the first input is `start`.
    """

    def draw(typed: str, back: int) -> Picture:
        words = _words(typed, vocab, 1, _MOST_IN_A_SENTENCE)
        words = words[: max(len(words) - back, 1)]
        weights = np.asarray(weights_of(words), dtype=float)[:, :, -1]
        picture = grid(
            weights.reshape(-1, len(words) + 1),
            [f"layer {i + 1}, head {j + 1}" for i, j in np.ndindex(weights.shape[:2])],
            [start, *(word if len(word) <= 14 else f"{word[:13]}…" for word in words)],
            xlabel="the word looked at",
            ylabel="",
            format="{:.1f}",
            darkest=1,
            alt="For each head, the weight that it gives to each word so far.",
        ).then(lambda ax: ax.tick_params(axis="x", labelrotation=35 if len(words) > 6 else 0))
        caption = f"The heads at {words[-1]!r}, as the model predicts the word after it."
        return Picture(picture.panels, picture.alt, (9.5, 3.8), caption)

    controls = {
        "typed": text("sentence", typed),
        "back": slider("words from the end", 0, _MOST_IN_A_SENTENCE - 1, 0),
    }
    return Explorer(draw, controls)


def _words(typed: str, vocab: Vocabulary, least: int, most: int) -> list[str]:
    """What was typed, as the model sees it, with `<unk>` for each word that it does not know."""
    words = [word if word in vocab else UNK for word in typed_context(typed)]
    if not least <= len(words) <= most:
        raise CourseError(f"Type from {least} to {most} words and marks. That is {len(words)}.")
    return words
