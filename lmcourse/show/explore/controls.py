"""The controls that explorers are made of, and the reading of what is typed into them."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import ipywidgets as widgets

from lmcourse.errors import CourseError
from lmcourse.text.cutting import to_sentences
from lmcourse.text.sentences import EDITION
from lmcourse.text.subwords import SPACE, Subwords
from lmcourse.text.vocab import START, STOP, UNK, Vocabulary

Control = Any  # An ipywidgets widget with a `value`.
_LONGEST_TEXT = 2_000


def _look(label: str, width: str = "31%") -> dict[str, Any]:
    least = f"{13 + len(label) // 2}em"  # Room for the whole label, the slider and its number.
    layout = widgets.Layout(width=width, min_width=least)
    return {"description": label, "style": {"description_width": "initial"}, "layout": layout}


def slider(label: str, low: float, high: float, value: float, step: float = 1) -> Control:
    """A slider over whole numbers if `step` is an int, and over real ones otherwise."""
    kind = widgets.IntSlider if isinstance(step, int) else widgets.FloatSlider
    return kind(value=value, min=low, max=high, step=step, **_look(label))


def scale(label: str, values: Sequence[float], value: float | tuple[float, float]) -> Control:
    """A slider that stops only at `values`. With a pair for `value`, it has two handles."""
    pair = isinstance(value, tuple)
    kind = widgets.SelectionRangeSlider if pair else widgets.SelectionSlider
    options = [(f"{v:,g}", v) for v in values]
    return kind(options=options, value=value, **_look(label, "47%" if pair else "31%"))


def choice(label: str, options: Sequence[str], value: str) -> Control:
    """One of several names."""
    return widgets.Dropdown(options=list(options), value=value, **_look(label))


def tick(label: str, value: bool) -> Control:
    """A box to tick."""
    layout = widgets.Layout(width="auto", margin="2px 1em 2px 2px")
    return widgets.Checkbox(value=value, description=label, indent=False, layout=layout)


def text(label: str, value: str, *, rows: int = 1) -> Control:
    """A box to type in."""
    if rows > 1:
        return widgets.Textarea(value=value, rows=rows, **_look(label))
    return widgets.Text(value=value, **_look(label))


def typed_tokens(
    typed: str, tokenization: str = "word", language: str | None = None, edition: int = EDITION
) -> list[str]:
    """What was typed, cut into tokens as a corpus with this `tokenization` and `language` was."""
    if len(typed) > _LONGEST_TEXT:
        raise CourseError(f"That is {len(typed):,} characters. Keep to {_LONGEST_TEXT:,}.")
    if tokenization == "char":
        found = [*chain(*to_sentences(" ".join(typed.split()), "lines", "char", language, edition))]
        return [*found, " "] if found and typed[-1].isspace() else found
    tokens: list[str] = []
    for piece in typed.split():
        if tokenization == "given" or piece in (START, STOP, UNK):
            tokens.append(piece)
        else:
            tokens += chain(*to_sentences(piece, "lines", "word", language, edition))
    return tokens


def typed_word(
    typed: str,
    example: str,
    tokenization: str = "word",
    vocab: Vocabulary | None = None,
    language: str | None = None,
) -> str:
    """The one token that was typed. Among subwords that is a word's piece, or else any piece."""
    tokens, unit = typed_tokens(typed, tokenization, language), "words"
    if isinstance(vocab, Subwords) and tokens not in ([START], [STOP]):
        tokens, unit = vocab.encode(" ".join(tokens)), "pieces"
        if typed.strip() in vocab and (len(tokens) != 1 or SPACE in typed):
            tokens = [typed.strip()]
    if len(tokens) != 1:
        count = f"That is {len(tokens)} {unit}. " if tokens else ""
        raise CourseError(f"{count}Type one word, such as {example!r}.")
    return tokens[0]


def typed_context(
    typed: str,
    tokenization: str = "word",
    vocab: Vocabulary | None = None,
    language: str | None = None,
    edition: int = EDITION,
) -> list[str]:
    """The start of a sentence, which may be empty. A `vocab` of subwords cuts it into pieces."""
    tokens = typed_tokens(typed, tokenization, language, edition)
    if START in tokens or STOP in tokens:
        raise CourseError(f"Leave out {START} and {STOP}. The model adds those markers itself.")
    return vocab.encode(" ".join(tokens)) if isinstance(vocab, Subwords) else tokens
