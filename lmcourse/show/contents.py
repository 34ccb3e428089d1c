"""What a figure shows, as a few lines of text.

Pixels differ between machines and between versions of matplotlib, and the data should not. Each
stored figure carries this summary, and the notebook tests compare it with that of a fresh run.
"""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver
from matplotlib.ticker import FixedLocator
from numpy.typing import ArrayLike

_MOST_NUMBERS = 16


def contents(figure: Figure) -> list[str]:
    """A line for each series, "x: ...", "y: ..." or "z: ...", and one for each panel's words.

    A long series is cut into 16 runs, and each run gives its mean.

    >>> from lmcourse.show import lines
    >>> contents(lines({"a": ([1, 2], [5, 7])}, xlabel="n", ylabel="m", alt="Up.").figure)
    ['x: 1 2', 'y: 5 7', 'words: n | m']
    """
    found = []
    for ax in figure.axes:
        found += [f"{axis}: {_summary(values)}" for axis, values in _series(ax)]
        found.append(f"words: {' | '.join(filter(None, _words(ax)))}")
    return found


def _series(ax: Axes) -> Iterator[tuple[str, ArrayLike]]:
    for line in ax.lines:
        yield from zip("xy", line.get_data(), strict=True)
    for bars in ax.containers:
        if isinstance(bars, BarContainer):
            yield "y" if bars.orientation == "vertical" else "x", np.asarray(bars.datavalues)
    for shapes in ax.collections:
        if isinstance(shapes, Quiver):
            yield "x", shapes.U
        elif isinstance(shapes, QuadMesh):
            yield "z", np.asarray(shapes.get_array())
        elif isinstance(shapes, ContourSet):
            yield "z", np.asarray(shapes.levels)
        elif isinstance(shapes, PolyCollection):
            yield "x", [path.get_extents().width for path in shapes.get_paths()]


def _words(ax: Axes) -> Iterator[str]:
    yield from (ax.get_title("left"), ax.get_xlabel(), ax.get_ylabel())
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(axis.get_major_locator(), FixedLocator):  # Names, and not a scale.
            yield from (label.get_text() for label in axis.get_ticklabels())
    legend = ax.get_legend()
    yield from (text.get_text() for text in [*(legend.get_texts() if legend else ()), *ax.texts])


def _summary(values: ArrayLike) -> str:
    flat = np.asarray(values, dtype=np.float64).ravel()
    runs = np.array_split(flat, min(len(flat), _MOST_NUMBERS)) if len(flat) else []
    with np.errstate(all="ignore"):
        return " ".join(f"{run.mean():.5g}" for run in runs)
