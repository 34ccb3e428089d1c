"""Drawings of computation graphs."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from lmcourse.autodiff import Tensor
from lmcourse.errors import CourseError
from lmcourse.show.boxes import COMPUTED, LEARNED, RESULT, Arrow, Box, diagram
from lmcourse.show.style import GREY, INDIGO, ROSE, Picture, literal

_MOST_NODES = 40
_FOCUS = "#FFE9A8"


def graph(
    result: Tensor,
    *,
    alt: str,
    values: Collection[Tensor] | None = None,
    gradients: Collection[Tensor] | None = None,
    focus: Tensor | None = None,
) -> Picture:
    """The graph that computed `result`. Each node shows its value or shape, and any gradient.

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

    step = min(1.9, 10.4 / len(columns))
    boxes: dict[object, Box] = {}
    for x, members in columns.items():
        for i, node in enumerate(members):
            fill = RESULT if node is result else COMPUTED if node.inputs else LEARNED
            label = _label(node, *(known is None or node in known for known in (values, gradients)))
            height = 1.15 * ((len(members) - 1) / 2 - i)
            boxes[node] = Box(step * x, height, label, _FOCUS if node is focus else fill)
    arrows = []
    for node in nodes:
        for source, _ in node.inputs:
            span = column[node] - column[source]
            side = 1 if boxes[source].y <= boxes[node].y else -1
            bend = 0 if span == 1 else side * 0.75 / span
            if gradients and source is focus:
                arrows.append(Arrow(node, source, bend=-bend, color=ROSE))
            else:
                lit = node is focus and not gradients
                arrows.append(Arrow(source, node, bend=bend, color=INDIGO if lit else GREY))
    return diagram(boxes, arrows, alt=alt, margin=(0.7, 0.55), font_size=12 if step > 1.4 else 11)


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
