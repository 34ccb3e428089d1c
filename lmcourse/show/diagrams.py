"""Diagrams of the course and of its models."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from lmcourse.show.boxes import BARE, COMPUTED, GIVEN, LEARNED, RESULT, Arrow, Box, diagram
from lmcourse.show.style import ROSE, Picture, literal
from lmcourse.text.vocab import START, STOP


def course_map() -> Picture:
    """The lessons, with a column for each of six lectures and one for the three optional ones."""
    columns = {
        "probability": ["start\nhere", "probability\nand STOP", "Zipf's\nlaw"],
        "counts": ["counting\nn-grams", "feature\ntemplates"],
        "gradients": ["gradient\ndescent", "log-linear\nand SGD"],
        "generalising": ["regular-\nisation", "word\nvectors"],
        "networks": ["back-\npropagation", "Bengio's\nmodel"],
        "memory": ["inside the\nvectors", "recurrent\nmodels", "all models\ntogether"],
        "going further": ["attention\nand a cache", "the\nTransformer", "subwords\nand bits"],
    }
    fills = (GIVEN, GIVEN, LEARNED, LEARNED, COMPUTED, COMPUTED, RESULT)
    lectures = [*(f"Lecture {n}" for n in range(1, 7)), "Lectures 7-9"]
    boxes: dict[object, Box] = {}
    arrows, spans, number = [], [], 0
    for column, (theme, lessons) in enumerate(columns.items()):
        x = 1.62 * column
        boxes[theme] = Box(x, 0.95, f"{lectures[column]}\n{theme}", BARE)
        spans.append(f"{theme} in lessons {number} to {number + len(lessons) - 1}")
        for row, lesson in enumerate(lessons):
            boxes[number] = Box(x, -1.3 * row, f"{number}\n{lesson}", fills[column])
            if row:
                arrows.append(Arrow(number - 1, number))
            number += 1
    alt = f"A map of the course's nine lectures: {', '.join(spans)}."
    return diagram(boxes, arrows, alt=alt, margin=(0.8, 0.55), font_size=15)


def sentence_tree(
    next_words: Callable[[list[str]], Mapping[str, float]], *, depth: int, alt: str
) -> Picture:
    """Every way to begin a sentence, `depth` choices deep. A STOP shows its path's probability."""
    boxes: dict[object, Box] = {}
    arrows = []
    leaves = 0

    def grow(words: list[str], probability: float) -> float:
        nonlocal leaves
        stopped = words[-1:] == [STOP]
        heights = []
        for y, q in ({} if stopped or len(words) == depth else next_words(words)).items():
            heights.append(grow([*words, y], probability * q))
            arrows.append(Arrow(tuple(words), (*words, y), f"{q:.2f}"))
        leaves += not heights
        height = sum(heights) / len(heights) if heights else -0.5 * leaves
        text = f"STOP  {probability:.3f}" if stopped else literal([START, *words][-1])
        text += " ..." if len(words) == depth and not stopped else ""
        boxes[tuple(words)] = Box(2.3 * len(words), height, text, RESULT if stopped else GIVEN)
        return height

    grow([], 1.0)
    return diagram(boxes, arrows, alt=alt, margin=(0.8, 0.3))


def window_network(words: Sequence[str], stages: Sequence[tuple[str, str]], *, alt: str) -> Picture:
    """Words looked up in E and joined, then each stage: (what the arrow does, what comes out)."""
    boxes: dict[object, Box] = {}
    arrows = []
    for i, word in enumerate(words):
        height = 0.62 * ((len(words) - 1) / 2 - i)
        boxes["word", i] = Box(0, height, literal(word), GIVEN)
        boxes["vector", i] = Box(1.5, height, f"$E_{{x[{i - len(words)}]}}$", LEARNED)
        arrows += [Arrow(("word", i), ("vector", i)), Arrow(("vector", i), 0)]
    for i, (operation, result) in enumerate(stages):
        boxes[i] = Box(3.0 + 2.05 * i, 0, result, RESULT if i == len(stages) - 1 else COMPUTED)
        boxes["operation", i] = Box(3.0 + 2.05 * i, 0.68, operation, BARE)
        if i:
            arrows.append(Arrow(i - 1, i))
    return diagram(boxes, arrows, alt=alt, margin=(0.75, 0.4))


def unrolled(words: Sequence[str], *, alt: str) -> Picture:
    """A recurrent network unrolled over a sentence, with the last loss's gradient flowing back."""
    boxes: dict[object, Box] = {("h", 0): Box(0.2, 0, "$h_0 = 0$", GIVEN)}
    arrows = []
    for t, (x, y) in enumerate(pairwise([START, *words, STOP]), start=1):
        boxes["x", t] = Box(1.5 * t, -1.15, literal(x), GIVEN)
        boxes["h", t] = Box(1.5 * t, 0, f"$h_{t}$")
        boxes["y", t] = Box(1.5 * t, 1.15, f"$q$({literal(y)})", RESULT)
        arrows += [
            Arrow(("x", t), ("h", t), "$W$"),
            Arrow(("h", t - 1), ("h", t), "$U$"),
            Arrow(("h", t), ("y", t), "$V$"),
        ]
        if t > 1:
            arrows.append(Arrow(("h", t), ("h", t - 1), bend=-0.5, color=ROSE))
    arrows.append(Arrow(("y", len(words) + 1), ("h", len(words) + 1), bend=-0.6, color=ROSE))
    return diagram(boxes, arrows, alt=alt, margin=(0.7, 0.3))


def lstm_cell() -> Picture:
    """One step of an LSTM."""
    boxes: dict[object, Box] = {
        "c in": Box(0, 2.8, "$c_{t-1}$", GIVEN),
        "keep": Box(1.6, 2.8, "×"),
        "add": Box(4.0, 2.8, "+"),
        "c": Box(6.6, 2.8, "$c_t$", RESULT),
        "write": Box(4.0, 2.0, "×"),
        "read": Box(6.6, 1.75, "×"),
        "h": Box(7.9, 1.75, "$h_t$", RESULT),
        "f": Box(1.6, 1.0, "forget\ngate $f_t$", LEARNED),
        "i": Box(3.25, 1.0, "input\ngate $i_t$", LEARNED),
        "g": Box(4.75, 1.0, "candidate\n$g_t$", LEARNED),
        "o": Box(6.6, 0.85, "output\ngate $o_t$", LEARNED),
        "in": Box(4.0, -0.2, "$h_{t-1}$ and the word's vector $e_t$", GIVEN),
    }
    plain = [
        ("f", "keep"),
        ("i", "write"),
        ("g", "write"),
        ("write", "add"),
        ("o", "read"),
        ("read", "h"),
    ]
    arrows = [Arrow(*ends) for ends in plain] + [Arrow("in", gate) for gate in "figo"]
    arrows += [Arrow(*ends, color=ROSE) for ends in pairwise(["c in", "keep", "add", "c"])]
    arrows.append(Arrow("c", "read", "tanh"))
    alt = (
        "One LSTM step. The memory c runs along the top, where it is multiplied by the forget gate "
        "and has the gated candidate added to it. The output gate then reads it into the state h."
    )
    return diagram(boxes, arrows, alt=alt, margin=(0.5, 0.35))
