"""Drawings of computation graphs."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from lmcourse.autodiff import Rule, Tensor
from lmcourse.errors import CourseError, bad_argument
from lmcourse.show.boxes import BARE, COMPUTED, LEARNED, RESULT, Arrow, Box, diagram
from lmcourse.show.style import GREY, INDIGO, WINE, Picture, literal

_MOST_NODES = 40
_FOCUS = "#FFE9A8"


def graph(
    result: Tensor,
    *,
    alt: str,
    values: Collection[Tensor] | None = None,
    gradients: Collection[Tensor] | None = None,
    focus: Tensor | None = None,
    products: bool = False,
) -> Picture:
    """The graph that computed `result`. Each node shows its value or shape, and any gradient.

    An arrow points forward until a gradient has come back along it, and then it points backward.
    With `products`, a backward arrow between two single numbers shows what it brings: the gradient
    at its tail times the local derivative.

    To show a pass part-way, name the nodes whose `values` and `gradients` are known so far.
    `focus` is highlighted, with the arrows along which its latest number came.
    """
    nodes = result.graph()
    if len(nodes) > _MOST_NODES:
        raise CourseError(f"This graph has {len(nodes)} nodes. Draw one of {_MOST_NODES} or fewer.")
    # A node stands one column to the left of the leftmost node that uses it.
    column = dict.fromkeys(nodes, 0)
    for node in reversed(nodes):
        for source, _ in node.inputs:
            column[source] = min(column[source], column[node] - 1)
    columns = defaultdict(list)
    for node in nodes:
        columns[column[node]].append(node)

    step = min(2.6 if products else 1.9, 10.4 / len(columns))
    boxes: dict[object, Box] = {}
    for x, members in columns.items():
        for i, node in enumerate(members):
            fill = RESULT if node is result else COMPUTED if node.inputs else LEARNED
            label = _label(node, *(known is None or node in known for known in (values, gradients)))
            height = 1.15 * ((len(members) - 1) / 2 - i)
            boxes[node] = Box(step * x, height, label, _FOCUS if node is focus else fill)
    arrows = []
    for node in nodes:
        for source, rule in node.inputs:
            span = column[node] - column[source]
            side = 1 if boxes[source].y <= boxes[node].y else -1
            bend = 0 if span == 1 else side * (0.55 if products else 0.75) / span
            if source.grad is not None and (gradients is None or source in gradients):
                text = _product(node, rule) if products and not (node.shape or source.shape) else ""
                color = WINE if focus is None or source is focus else GREY
                arrows.append(Arrow(node, source, text, -bend, color))
            else:
                lit = node is focus and not gradients
                arrows.append(Arrow(source, node, bend=bend, color=INDIGO if lit else GREY))
    return diagram(boxes, arrows, alt=alt, margin=(0.7, 0.55), font_size=12 if step > 1.4 else 11)


def lookup_gradient(words: Sequence[str], gradients: Sequence[float], *, alt: str) -> Picture:
    """The backward pass of a lookup, in a table with one number for each word.

    Each of `words` was looked up, and its copy has one of the `gradients`. An arrow takes that
    gradient back to the word's row, which shows the sum.

    >>> lookup_gradient(["the", "dog", "the"], [1, 2, 3], alt="The gets 4.")
    <Figure: The gets 4.>
    """
    if not len(words) or len(words) != len(gradients):
        raise bad_argument("gradients", "must have one number for each of one or more words.")
    received = defaultdict(list)
    for word, gradient in zip(words, gradients, strict=True):
        received[word].append(gradient)
    boxes: dict[object, Box] = {
        ("heading", "E"): Box(0, 0.6, "rows of $E$", BARE),
        ("heading", "C"): Box(4.6, 0.6, "their copies in $C$", BARE),
    }
    for row, (word, terms) in enumerate(received.items()):
        added = f"{' + '.join(map(amount, terms))} = " if len(terms) > 1 else ""
        label = f"{literal(word, 16)}:  grad {added}{amount(sum(terms))}"
        boxes[word] = Box(0, -0.6 * row, label, LEARNED)
    arrows = []
    for place, (word, gradient) in enumerate(zip(words, gradients, strict=True)):
        boxes[place] = Box(4.6, -0.6 * place, f"{literal(word, 16)}:  grad {amount(gradient)}")
        arrows.append(Arrow(place, word, color=WINE if len(received[word]) > 1 else GREY))
    return diagram(boxes, arrows, alt=alt, margin=(1.5, 0.35), font_size=14)


def _product(node: Tensor, rule: Rule) -> str:
    if node.grad is None:
        return ""
    local = rule(np.ones(()))
    return f"{amount(node.grad)} × {amount(local)} = {amount(node.grad * local)}"


def _label(node: Tensor, value: bool, gradient: bool) -> str:
    heading = f"{node.name}  ({node.op})" if node.name and node.op else node.name or node.op
    kind = "shape" if node.shape else "value"
    lines = [literal(heading), f"{kind} {amount(node.data) if value else '?'}"]
    if node.grad is not None:
        lines.append(f"grad {amount(node.grad) if gradient else '?'}")
    return "\n".join(filter(None, lines))


def amount(array: Any) -> str:
    """A number as a reader would write it, or an array's shape."""
    if np.ndim(array):
        return "×".join(map(str, array.shape))
    return f"{float(array) + 0:.4g}".replace("-", "−")
