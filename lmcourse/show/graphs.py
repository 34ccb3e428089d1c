"""Drawings of computation graphs."""

from collections import defaultdict

import numpy as np

from lmcourse.autodiff import Array, Tensor
from lmcourse.errors import CourseError
from lmcourse.show.boxes import COMPUTED, LEARNED, RESULT, Arrow, Box, diagram
from lmcourse.show.style import Picture, literal

_MOST_NODES = 40


def graph(result: Tensor, *, alt: str) -> Picture:
    """The graph that computed `result`. Each node shows its value or shape, and any gradient."""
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
            boxes[node] = Box(step * x, 1.15 * ((len(members) - 1) / 2 - i), _label(node), fill)
    arrows = []
    for node in nodes:
        for source, _ in node.inputs:
            span = column[node] - column[source]
            side = 1 if boxes[source].y <= boxes[node].y else -1
            arrows.append(Arrow(source, node, bend=0 if span == 1 else side * 0.75 / span))
    return diagram(boxes, arrows, alt=alt, margin=(0.7, 0.55), font_size=12 if step > 1.4 else 11)


def _label(node: Tensor) -> str:
    heading = f"{node.name}  ({node.op})" if node.name and node.op else node.name or node.op
    lines = [literal(heading), f"{'shape' if node.shape else 'value'} {_amount(node.data)}"]
    if node.grad is not None:
        lines.append(f"grad {_amount(node.grad)}")
    return "\n".join(filter(None, lines))


def _amount(array: Array) -> str:
    if np.ndim(array):
        return "×".join(map(str, array.shape))
    return f"{float(array):.3g}".replace("-", "−")
