"""Pictures of optimisation: slopes, paths on a curve or a contour map, and decision boundaries."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from lmcourse.errors import bad_argument
from lmcourse.optimize import Floats, Trace
from lmcourse.show.charts import label_axes
from lmcourse.show.style import GREY, INDIGO, INK, ROSE, SAND, TEAL, WINE, Picture, colors

Range = tuple[float, float]
OUTCOME_COLORS = {
    "converged": TEAL,
    "still moving": "#DDDDDD",
    "oscillating": SAND,
    "ran away": WINE,
}


def descent_on_curve(
    function: Callable[[Any], Any],
    trace: Trace,
    *,
    xlim: Range,
    ylim: Range,
    alt: str,
    title: str = "",
) -> Picture:
    """A function of one variable, with the points of `trace` joined in order."""

    def draw(ax: Axes) -> None:
        xs = np.linspace(*xlim, 400)
        ax.plot(xs, function(xs), color=GREY, linewidth=2)
        path = np.column_stack([trace.points, trace.values])
        ax.plot(*path.T, "o-", color=INDIGO, linewidth=1.2, markersize=5, label="steps")
        ax.plot(*path[0], "o", color=ROSE, markersize=11, label="start")
        ax.set(xlim=xlim, ylim=ylim)
        label_axes(ax, "$x$", "$f(x)$", f"{title}: {trace.outcome}" if title else trace.outcome)
        ax.legend(loc="upper center", ncols=2, handlelength=1, columnspacing=0.8, handletextpad=0.4)

    return Picture((draw,), alt)


def descent_on_contours(
    function: Callable[[Floats], float],
    paths: Mapping[str, ArrayLike],
    *,
    xlim: Range,
    ylim: Range,
    xlabel: str,
    ylabel: str,
    alt: str,
    title: str = "",
    minimum: ArrayLike | None = None,
) -> Picture:
    """The contours of a function of two variables, with (steps, 2) paths across them."""

    def draw(ax: Axes) -> None:
        xs, ys = np.linspace(*xlim, 120), np.linspace(*ylim, 120)
        heights = np.array([[function(np.array([x, y])) for x in xs] for y in ys])
        rises = np.linspace(0, 1, 14)[1:] ** 2  # Evenly spaced rings, if the function is a bowl.
        levels = heights.min() + np.ptp(heights) * rises
        ax.contour(xs, ys, heights, levels, colors="#BBBBBB", linewidths=1, linestyles="solid")
        for (label, path), color in zip(paths.items(), colors(paths), strict=True):
            ax.plot(
                *np.asarray(path).T, "o-", color=color, label=label, linewidth=1.5, markersize=4
            )
        if minimum is not None:
            ax.plot(
                *np.asarray(minimum), "*", color=INK, markersize=18, label="minimum", zorder=1.9
            )
        ax.set(xlim=xlim, ylim=ylim, aspect="equal")
        label_axes(ax, xlabel, ylabel, title)
        ax.legend(loc="lower right", frameon=True, framealpha=1, edgecolor="none")

    return Picture((draw,), alt, (6.5, 4.6))


def directional_slopes(
    function: Callable[[Floats], float],
    point: ArrayLike,
    directions: ArrayLike,
    slopes: Sequence[float],
    *,
    alt: str,
) -> Picture:
    """Arrows from a point of a contour map, one for each of (n, 2) `directions`, with its slope.

    The arrows with the highest and the lowest slope are named. The thick contour is the point's.

    >>> directional_slopes(lambda p: p @ p, [1, 0], [[1, 0], [-1, 0]], [2, -2], alt="Two.")
    <Figure: Two.>
    """
    here, arrows = np.asarray(point, dtype=float), np.asarray(directions, dtype=float)
    if not len(slopes) or arrows.shape != (len(slopes), 2):
        raise bad_argument("directions", "must have a row of two numbers for each of `slopes`.")
    names = {int(np.argmax(slopes)): "steepest up", int(np.argmin(slopes)): "steepest down"}

    def draw(ax: Axes) -> None:
        xs, ys = here[0] + np.linspace(-3.2, 3.2, 80), here[1] + np.linspace(-1.7, 1.7, 50)
        heights = np.array([[function(np.array([x, y])) for x in xs] for y in ys])
        levels = heights.min() + np.ptp(heights) * np.linspace(0, 1, 12)[1:] ** 2
        ax.contour(xs, ys, heights, levels, colors="#DDDDDD", linewidths=1, linestyles="solid")
        ax.contour(xs, ys, heights, [function(here)], colors=SAND, linewidths=2.5)
        for i, (u, slope) in enumerate(zip(arrows, slopes, strict=True)):
            level = abs(slope) < 0.005
            color = GREY if level else WINE if slope > 0 else INDIGO
            shaft = {"arrowstyle": "-|>", "color": color, "linewidth": 4 if i in names else 1.5}
            ax.annotate("", tuple(here + u), tuple(here), arrowprops=shaft)
            number = "0" if level else f"{slope:+.2f}"
            across, up = np.sign(u.round(1)).astype(int)
            x, y = here + 1.05 * u
            ax.text(
                x,
                y,
                f"{number}, {names[i]}" if i in names else number,
                ha=("center", "left", "right")[across],
                va=("center", "bottom", "top")[up],
                color=color,
                size=14,
                weight="bold" if i in names else "normal",
                bbox={"facecolor": "white", "edgecolor": "none", "pad": 1.5},
            )
        ax.plot(*here, "o", color=INK, markersize=9, zorder=4)
        ax.set_aspect("equal")
        label_axes(ax, r"$\theta_1$", r"$\theta_2$", "")

    return Picture((draw,), alt, (8.6, 4.6))


def outcome_map(
    starts: Floats, step_sizes: Floats, outcomes: Sequence[Sequence[str]], *, alt: str
) -> Picture:
    """What became of descent for each step size (the rows of `outcomes`) and each start."""
    names = list(OUTCOME_COLORS)

    def draw(ax: Axes) -> None:
        codes = [[names.index(outcome) for outcome in row] for row in outcomes]
        shades = ListedColormap(list(OUTCOME_COLORS.values()))
        ax.pcolormesh(starts, step_sizes, codes, cmap=shades, vmin=-0.5, vmax=len(names) - 0.5)
        label_axes(ax, "start", "step size η", "")
        keys = [Patch(color=color, label=name) for name, color in OUTCOME_COLORS.items()]
        ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))

    return Picture((draw,), alt)


def decision_boundary(
    probability: Callable[[Floats], ArrayLike],
    points: Floats,
    labels: ArrayLike,
    *,
    alt: str,
    title: str = "",
) -> Picture:
    """Points of class 0 and 1 over a map of `probability`: (n, 2) points to q(1 | x)."""
    reach = 1.1 * np.abs(points).max()
    xs = np.linspace(-reach, reach, 120)
    mesh = np.stack(np.meshgrid(xs, xs), axis=-1)
    chance = np.asarray(probability(mesh.reshape(-1, 2))).reshape(len(xs), len(xs))

    def draw(ax: Axes) -> None:
        shades = LinearSegmentedColormap.from_list("classes", ["#EBC2C9", "white", "#BDB7D9"])
        ax.contourf(xs, xs, chance, np.linspace(-1e-6, 1 + 1e-6, 10), cmap=shades)
        if chance.min() < 0.5 < chance.max():
            ax.contour(xs, xs, chance, [0.5], colors=INK, linewidths=1.5)
        for label, (color, marker) in enumerate([(WINE, "x"), (INDIGO, "o")]):
            ax.plot(*points[np.asarray(labels) == label].T, marker, color=color, markersize=4.5)
        ax.set_aspect("equal")
        label_axes(ax, "$x_1$", "$x_2$", title)

    return Picture((draw,), alt, (4.6, 3.8))
